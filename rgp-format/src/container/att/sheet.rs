//! rocprofv3's CSV files, as it writes them or as a spreadsheet saves them again.

use csv::StringRecord;

use crate::container::intel::number;

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// A title may stand above the header.
const MAX_LINES_BEFORE_HEADER: usize = 64;

/// One row, whose cells are found by the name of their column.
pub(super) struct SheetRow<'a> {
    header: &'a StringRecord,
    cells: &'a StringRecord,
}

impl SheetRow<'_> {
    /// `None` if there is no such column, or the cell is empty.
    pub(super) fn text(&self, column: &str) -> Option<&str> {
        let index = self.header.iter().position(|name| is_named(name, column))?;
        self.cells.get(index).map(str::trim).filter(|text| !text.is_empty())
    }

    /// Like [`text`](Self::text). A cell that holds anything but an exact whole number is an error, which names it.
    pub(super) fn number<T: TryFrom<u64>>(&self, column: &str) -> Result<Option<T>, String> {
        let Some(text) = self.text(column) else { return Ok(None) };
        match number::integer(text, None).and_then(|number| T::try_from(number).ok()) {
            Some(number) => Ok(Some(number)),
            None => Err(format!("{column} is {:?}, which is not an exact whole number", shortened(text))),
        }
    }
}

/// Calls `visit` for each row below the header that has the column `key`. The error is why there is no such header.
pub(super) fn for_each_row(bytes: &[u8], key: &str, mut visit: impl FnMut(&SheetRow<'_>)) -> Result<(), String> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    for delimiter in DELIMITERS {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        let mut lines = reader.records().take(MAX_LINES_BEFORE_HEADER).map_while(Result::ok);
        let Some(header) = lines.find(|line| line.len() > 1 && line.iter().any(|name| is_named(name, key))) else {
            continue;
        };
        let named = header.len() - header.iter().rev().take_while(|name| name.trim().is_empty()).count();
        let mut cells = StringRecord::new();
        while reader.read_record(&mut cells).unwrap_or(false) {
            // A shorter row was cut, perhaps in the middle of a number. A longer one has cells under the wrong names.
            if cells.len() >= named && cells.iter().skip(header.len()).all(|cell| cell.trim().is_empty()) {
                visit(&SheetRow { header: &header, cells: &cells });
            }
        }
        return Ok(());
    }
    Err(format!("it has no header with the column {key}"))
}

fn is_named(heading: &str, column: &str) -> bool {
    let heading = heading.trim().trim_matches('"');
    let same = |(own, wanted): (u8, u8)| own.eq_ignore_ascii_case(&wanted) || (own, wanted) == (b' ', b'_');
    heading.len() == column.len() && heading.bytes().zip(column.bytes()).all(same)
}

fn shortened(text: &str) -> String {
    text.chars().take(40).collect()
}
