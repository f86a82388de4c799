//! Tables as CSV and JSON, with every row and exact numbers.

use std::io::{self, Write};
use std::ops::Range;

use arrow_array::{Array, RecordBatch};

use super::formulas::without_formulas;
use crate::columns::value::Data;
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
const RUN: usize = 512;

impl Table {
    /// Writes the table as text. It buffers by itself.
    pub fn write_text(&self, format: TextFormat, out: &mut (dyn Write + Send)) -> io::Result<()> {
        let names = self.columns.iter().map(|column| escape(column.name(), format));
        let (header, prefixes): (Vec<u8>, Vec<Vec<u8>>) = match format {
            TextFormat::Json => {
                let prefix = |(index, name): (usize, Vec<u8>)| {
                    [if index == 0 { &b",\n{"[..] } else { b"," }, &name, b":"].concat()
                };
                (b"[".to_vec(), names.enumerate().map(prefix).collect())
            }
            TextFormat::Csv | TextFormat::Spreadsheet => {
                let mark = if format == TextFormat::Spreadsheet { "\u{FEFF}" } else { "" };
                let header = [mark.as_bytes(), &names.collect::<Vec<_>>().join(&b','), b"\n"].concat();
                (header, (0..self.columns.len()).map(|index| if index == 0 { vec![] } else { vec![b','] }).collect())
            }
        };
        out.write_all(&header)?;
        let batches: Vec<_> = self.batches.iter().map(|batch| (batch, Layout::new(batch, &prefixes, format))).collect();
        let runs: Vec<_> = (batches.iter())
            .flat_map(|(batch, layout)| (0..batch.num_rows()).step_by(RUN).map(move |first| (*batch, layout, first)))
            .collect();
        let render = |run: usize, text: &mut Text| {
            let (batch, layout, first) = runs[run];
            layout.write(batch, first..batch.num_rows().min(first + RUN), text);
        };
        // The first row of JSON has no comma before it.
        let write = |run: usize, text: &mut Text| {
            out.write_all(&text.room[usize::from(run == 0 && format == TextFormat::Json)..text.len])
        };
        parallel::in_order(runs.len(), self.len() > 8 * RUN, render, write)?;
        out.write_all(if format == TextFormat::Json { b"\n]\n" } else { b"" })
    }
}

/// Bytes that are copied at a time. A copy of a fixed size takes a few instructions, and one of any size a call.
const BLOCK: usize = 32;

/// Text that is written many times, padded to whole blocks.
struct Piece {
    first: [u8; BLOCK],
    rest: Vec<[u8; BLOCK]>,
    len: usize,
}

impl Piece {
    fn new(text: &[u8]) -> Self {
        let mut blocks = text.chunks(BLOCK).map(|part| std::array::from_fn(|at| part.get(at).copied().unwrap_or(0)));
        Self { first: blocks.next().unwrap_or_default(), rest: blocks.collect(), len: text.len() }
    }

    /// Writes it at the start of `room`, and gives its length.
    #[inline(always)]
    fn write(&self, room: &mut [u8]) -> usize {
        room[..BLOCK].copy_from_slice(&self.first);
        for (index, block) in self.rest.iter().enumerate() {
            room[(index + 1) * BLOCK..][..BLOCK].copy_from_slice(block);
        }
        self.len
    }
}

/// What is the same in all rows of a batch.
struct Layout {
    format: TextFormat,
    /// Columns of nothing but nulls have none: they are part of the text between the others.
    fields: Vec<Field>,
    null: Piece,
    end: Piece,
    /// The most bytes that writing a row touches, apart from those of its `Text` columns.
    row_bytes: usize,
}

struct Field {
    column: usize,
    prefix: Piece,
    /// Its dictionary as it is written.
    names: Vec<Piece>,
}

/// Rows as text: the first `len` bytes of `room`.
#[derive(Default)]
struct Text {
    room: Vec<u8>,
    len: usize,
}

impl Layout {
    fn new(batch: &RecordBatch, prefixes: &[Vec<u8>], format: TextFormat) -> Self {
        let (null, end): (&[u8], u8) = if format == TextFormat::Json { (b"null", b'}') } else { (b"", b'\n') };
        let (mut fields, mut between) = (Vec::new(), Vec::new());
        for (column, (array, prefix)) in batch.columns().iter().zip(prefixes).enumerate() {
            between.extend(prefix);
            if array.null_count() == array.len() {
                between.extend(null);
                continue;
            }
            let names = match Cells::new(Some(array)).data {
                Data::Enum(_, names) | Data::Name(_, names) => {
                    (0..names.len()).map(|name| Piece::new(&escape(names.value(name), format))).collect()
                }
                _ => Vec::new(),
            };
            fields.push(Field { column, prefix: Piece::new(&std::mem::take(&mut between)), names });
        }
        between.push(end);
        let longest =
            |field: &Field| field.prefix.len + field.names.iter().map(|name| name.len).fold(BLOCK, usize::max);
        let row_bytes = fields.iter().map(longest).sum::<usize>() + between.len() + BLOCK;
        Self { format, fields, null: Piece::new(null), end: Piece::new(&between), row_bytes }
    }

    fn write(&self, batch: &RecordBatch, rows: Range<usize>, text: &mut Text) {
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
                    Data::I64(values) => write_integer(values[row], rest),
                    Data::U32(values) => write_integer(values[row].into(), rest),
                    Data::U8(values) => write_integer(values[row].into(), rest),
                    Data::Enum(keys, _) => field.names[usize::from(keys[row])].write(rest),
                    Data::Name(keys, _) => field.names[keys[row] as usize].write(rest),
                    Data::Bool(values) => write_bytes(if values.value(row) { b"true" } else { b"false" }, rest),
                    Data::F64(values) if values[row].is_finite() => {
                        write_bytes(zmij::Buffer::new().format_finite(values[row]).as_bytes(), rest)
                    }
                    Data::Text(texts) => {
                        let escaped = escape(texts.value(row), self.format);
                        room = grown(&mut text.room, len + escaped.len() + self.row_bytes);
                        write_bytes(&escaped, &mut room[len..])
                    }
                    Data::F64(_) | Data::Absent => self.null.write(rest),
                };
            }
            len += self.end.write(&mut room[len..]);
        }
        text.len = len;
    }
}

#[inline(always)]
fn grown(room: &mut Vec<u8>, least: usize) -> &mut [u8] {
    if room.len() < least {
        room.resize(least + least / 2, 0);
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
            let mut room = [0; BLOCK];
            let len = write_integer(value, &mut room);
            assert_eq!(&room[..len], value.to_string().as_bytes());
        }
    }
}
