//! From the text of a log to lines and fields.

use std::io::{Cursor, SeekFrom};

use csv::StringRecord;

/// Rows have about 130 characters.
const MAX_LINE_BYTES: usize = 4096;

/// The pieces of `text` that are not blank, with their line numbers. Launchers leave runs of NUL between them.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = (1..).zip(text.split('\n'));
    let pieces = numbered.flat_map(|(number, line)| line.split(['\r', '\0']).map(move |piece| (number, piece)));
    pieces.filter(|(_, piece)| !piece.is_empty())
}

/// Splits single lines into fields, so that a stray quote in the program's own output cannot swallow the next.
pub(super) struct FieldSplitter<'a> {
    reader: csv::Reader<Cursor<&'a [u8]>>,
    pub(super) delimiter: u8,
    fields: StringRecord,
}

impl<'a> FieldSplitter<'a> {
    pub(super) fn new(delimiter: u8) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(Cursor::new(&[])), delimiter, fields: StringRecord::new() }
    }

    /// `None` for a line that is too long for a row, or has only one field.
    pub(super) fn split(&mut self, line: &'a str) -> Option<&StringRecord> {
        if line.len() > MAX_LINE_BYTES || !line.as_bytes().contains(&self.delimiter) {
            return None;
        }
        *self.reader.get_mut() = Cursor::new(line.as_bytes());
        self.reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).ok()?;
        let has_record = self.reader.read_record(&mut self.fields).ok()?;
        has_record.then_some(&self.fields)
    }
}
