//! Tables as CSV and JSON, with every row and exact numbers.

use std::io::{self, Write};
use std::ops::Range;

use arrow_array::{Array, RecordBatch};

use super::formulas::without_formulas;
use crate::columns::value::CellData;
use crate::columns::{Cells, Table};
use crate::parallel;

/// A way to write a table as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextFormat {
    /// CSV. Null is an empty field, and empty text is `""`. Text that would run as a formula gets an apostrophe.
    Csv,
    /// The same with a byte order mark, without which Excel misreads UTF-8, and with all text quoted.
    Spreadsheet,
    /// One JSON array with an object for each row.
    Json,
}

/// Rows that a thread writes at a time: few enough for their text to stay in the cache.
const ROWS_PER_TASK: usize = 512;

impl Table {
    /// Writes the table as text. It buffers by itself.
    pub fn write_text(&self, format: TextFormat, out: &mut (dyn Write + Send)) -> io::Result<()> {
        Self::write_parts_as_text([Ok(self.clone())], format, out)
    }

    /// Writes tables with the same columns as one, such as those of [`table_parts`](crate::Capture::table_parts). It
    /// stops at the first error.
    pub fn write_parts_as_text(
        parts: impl IntoIterator<Item = io::Result<Self>>,
        format: TextFormat,
        out: &mut (dyn Write + Send),
    ) -> io::Result<()> {
        let mut parts = parts.into_iter();
        let Some(first) = parts.next().transpose()? else { return Ok(()) };
        let names: Vec<_> = first.columns.iter().map(|column| escape(column.name(), format)).collect();
        match format {
            TextFormat::Json => out.write_all(b"[")?,
            TextFormat::Csv => out.write_all(&csv_header(&names))?,
            TextFormat::Spreadsheet => out.write_all(&["\u{FEFF}".as_bytes(), &csv_header(&names)].concat())?,
        }
        let prefixes: Vec<_> = names.iter().enumerate().map(|(index, name)| prefix(index, name, format)).collect();
        let mut has_rows = false;
        for part in [Ok(first)].into_iter().chain(parts) {
            let part = part?;
            part.write_rows(&prefixes, format, has_rows, out)?;
            has_rows |= !part.is_empty();
        }
        if format == TextFormat::Json {
            out.write_all(b"\n]\n")?;
        }
        Ok(())
    }

    fn write_rows(
        &self,
        prefixes: &[Vec<u8>],
        format: TextFormat,
        follows_rows: bool,
        out: &mut (dyn Write + Send),
    ) -> io::Result<()> {
        let layouts: Vec<_> = self.batches().iter().map(|batch| BatchLayout::new(batch, prefixes, format)).collect();
        let mut tasks = Vec::new();
        for (batch, layout) in self.batches().iter().zip(&layouts) {
            for first in (0..batch.num_rows()).step_by(ROWS_PER_TASK) {
                tasks.push((batch, layout, first..batch.num_rows().min(first + ROWS_PER_TASK)));
            }
        }
        let render = |task: usize, text: &mut TextBuffer| {
            let (batch, layout, rows) = &tasks[task];
            layout.write(batch, rows.clone(), text);
        };
        let write = |task: usize, text: &mut TextBuffer| {
            // The first row of JSON has no comma before it.
            let start = if task == 0 && !follows_rows && format == TextFormat::Json { 1 } else { 0 };
            out.write_all(&text.room[start..text.len])
        };
        parallel::in_order(tasks.len(), self.len() > 8 * ROWS_PER_TASK, render, write)
    }
}

fn csv_header(names: &[Vec<u8>]) -> Vec<u8> {
    let mut header = names.join(&b',');
    header.push(b'\n');
    header
}

/// What stands before the value of column `index` in every row.
fn prefix(index: usize, name: &[u8], format: TextFormat) -> Vec<u8> {
    match (format, index) {
        (TextFormat::Json, 0) => [b",\n{", name, b":"].concat(),
        (TextFormat::Json, _) => [b",", name, b":"].concat(),
        (_, 0) => Vec::new(),
        _ => b",".to_vec(),
    }
}

/// Bytes that are copied at a time. A copy of a fixed size takes a few instructions, and one of any size a call.
const BLOCK_BYTES: usize = 32;

/// Text that is written many times, padded to whole blocks.
struct PaddedText {
    first: [u8; BLOCK_BYTES],
    rest: Vec<[u8; BLOCK_BYTES]>,
    len: usize,
}

impl PaddedText {
    fn new(text: &[u8]) -> Self {
        let mut blocks =
            text.chunks(BLOCK_BYTES).map(|part| std::array::from_fn(|at| part.get(at).copied().unwrap_or(0)));
        Self { first: blocks.next().unwrap_or_default(), rest: blocks.collect(), len: text.len() }
    }

    /// Writes it at the start of `room`, and gives its length.
    #[inline(always)]
    fn write(&self, room: &mut [u8]) -> usize {
        room[..BLOCK_BYTES].copy_from_slice(&self.first);
        for (index, block) in self.rest.iter().enumerate() {
            room[(index + 1) * BLOCK_BYTES..][..BLOCK_BYTES].copy_from_slice(block);
        }
        self.len
    }
}

/// What is the same in all rows of a batch.
struct BatchLayout {
    format: TextFormat,
    /// Columns of nothing but nulls have none: they are part of the text between the others.
    fields: Vec<FieldLayout>,
    null: PaddedText,
    end: PaddedText,
    /// The most bytes that writing a row touches, apart from those of its `Text` columns.
    row_bytes: usize,
}

struct FieldLayout {
    column: usize,
    prefix: PaddedText,
    /// Its dictionary as it is written.
    names: Vec<PaddedText>,
}

/// Rows as text: the first `len` bytes of `room`.
#[derive(Default)]
struct TextBuffer {
    room: Vec<u8>,
    len: usize,
}

impl BatchLayout {
    fn new(batch: &RecordBatch, prefixes: &[Vec<u8>], format: TextFormat) -> Self {
        let (null, end): (&[u8], u8) = if format == TextFormat::Json { (b"null", b'}') } else { (b"", b'\n') };
        let mut fields = Vec::new();
        let mut between = Vec::new();
        for (column, (array, prefix)) in batch.columns().iter().zip(prefixes).enumerate() {
            between.extend(prefix);
            if array.null_count() == array.len() {
                between.extend(null);
                continue;
            }
            let names = match Cells::new(Some(array)).data {
                CellData::Enum(_, names) | CellData::Name(_, names) => {
                    (0..names.len()).map(|name| PaddedText::new(&escape(names.value(name), format))).collect()
                }
                _ => Vec::new(),
            };
            fields.push(FieldLayout { column, prefix: PaddedText::new(&std::mem::take(&mut between)), names });
        }
        between.push(end);
        let longest = |field: &FieldLayout| {
            field.prefix.len + field.names.iter().map(|name| name.len).fold(BLOCK_BYTES, usize::max)
        };
        let row_bytes = fields.iter().map(longest).sum::<usize>() + between.len() + BLOCK_BYTES;
        Self { format, fields, null: PaddedText::new(null), end: PaddedText::new(&between), row_bytes }
    }

    fn write(&self, batch: &RecordBatch, rows: Range<usize>, text: &mut TextBuffer) {
        let columns: Vec<_> =
            self.fields.iter().map(|field| (field, Cells::new(Some(batch.column(field.column))))).collect();
        let mut len = 0;
        for row in rows {
            let mut room = grown(&mut text.room, len + self.row_bytes);
            for (field, cells) in &columns {
                len += field.prefix.write(&mut room[len..]);
                let rest = &mut room[len..];
                len += match cells.data {
                    _ if cells.is_null(row) => self.null.write(rest),
                    CellData::I64(values) => write_integer(values[row], rest),
                    CellData::U32(values) => write_integer(values[row].into(), rest),
                    CellData::U8(values) => write_integer(values[row].into(), rest),
                    CellData::Enum(keys, _) => field.names[usize::from(keys[row])].write(rest),
                    CellData::Name(keys, _) => field.names[keys[row] as usize].write(rest),
                    CellData::Bool(values) => write_bytes(if values.value(row) { b"true" } else { b"false" }, rest),
                    CellData::F64(values) if values[row].is_finite() => {
                        write_bytes(zmij::Buffer::new().format_finite(values[row]).as_bytes(), rest)
                    }
                    CellData::Text(texts) => {
                        let escaped = escape(texts.value(row), self.format);
                        room = grown(&mut text.room, len + escaped.len() + self.row_bytes);
                        write_bytes(&escaped, &mut room[len..])
                    }
                    CellData::F64(_) | CellData::Absent => self.null.write(rest),
                };
            }
            len += self.end.write(&mut room[len..]);
        }
        text.len = len;
    }
}

#[inline(always)]
fn grown(room: &mut Vec<u8>, min_len: usize) -> &mut [u8] {
    if room.len() < min_len {
        room.resize(min_len + min_len / 2, 0);
    }
    room
}

fn write_bytes(bytes: &[u8], room: &mut [u8]) -> usize {
    room[..bytes.len()].copy_from_slice(bytes);
    bytes.len()
}

/// Most numbers have up to eight digits. Those are split in one word, with no branch on how many there are.
#[inline(always)]
fn write_integer(value: i64, room: &mut [u8]) -> usize {
    let Ok(value @ ..100_000_000) = u64::try_from(value) else {
        return write_bytes(itoa::Buffer::new().format(value).as_bytes(), room);
    };
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = (fours * 10_486) >> 20 & 0x7F_0000_007F;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = (twos * 103) >> 10 & 0x000F_000F_000F_000F;
    let digits = tens | (twos - tens * 10) << 8;
    let leading_zeros = (digits | 1 << 56).trailing_zeros() / 8;
    room[..8].copy_from_slice(&((digits | 0x3030_3030_3030_3030) >> (8 * leading_zeros)).to_le_bytes());
    8 - leading_zeros as usize
}

fn escape(text: &str, format: TextFormat) -> Vec<u8> {
    if format == TextFormat::Json {
        return serde_json::Value::from(text).to_string().into_bytes();
    }
    let text = without_formulas(text);
    if format == TextFormat::Spreadsheet || text.is_empty() || text.contains([',', '"', '\n', '\r']) {
        format!("\"{}\"", text.replace('"', "\"\"")).into_bytes()
    } else {
        text.into_owned().into_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_are_written_as_the_standard_library_does() {
        let fours = (0..10_000).flat_map(|value| [value, value * 10_000, value * 10_001]);
        for value in fours.chain([100_000_000, -1, i64::MIN, i64::MAX]) {
            let mut room = [0; BLOCK_BYTES];
            let len = write_integer(value, &mut room);
            assert_eq!(&room[..len], value.to_string().as_bytes());
        }
    }
}
