//! Tables as CSV and JSON, with every row and exact numbers.

use std::io::{self, Write};

use arrow_array::{Array, RecordBatch, StringArray};

use super::value::Data;
use super::{Cells, Table};
use crate::parallel;

/// A way to write a table as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TextFormat {
    /// CSV for programs. Null is an empty field, and empty text is `""`.
    Csv,
    /// CSV for a spreadsheet: with a byte order mark, and an apostrophe before text that would run as a formula.
    Spreadsheet,
    /// One JSON array with an object for each row.
    Json,
}

/// Rows that a thread writes at a time: few enough for their text to stay in the cache.
const RUN: usize = 1024;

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
        let batches: Vec<_> = self.batches.iter().map(|batch| (batch, escape_names(batch, format))).collect();
        let runs: Vec<_> = (batches.iter())
            .flat_map(|(batch, names)| (0..batch.num_rows()).step_by(RUN).map(move |first| (*batch, names, first)))
            .collect();
        let render = |run: usize, text: &mut Vec<u8>| {
            let (batch, names, first) = runs[run];
            text.clear();
            write_rows(batch, names, first..batch.num_rows().min(first + RUN), &prefixes, format, text);
        };
        // The first row of JSON has no comma before it.
        let write = |run: usize, text: &mut Vec<u8>| {
            out.write_all(&text[usize::from(run == 0 && format == TextFormat::Json)..])
        };
        parallel::in_order(runs.len(), self.len() > 8 * RUN, render, write)?;
        out.write_all(if format == TextFormat::Json { b"\n]\n" } else { b"" })
    }
}

/// For each column, its dictionary as it is written.
fn escape_names(batch: &RecordBatch, format: TextFormat) -> Vec<Vec<Vec<u8>>> {
    let all = |names: &StringArray| (0..names.len()).map(|name| escape(names.value(name), format)).collect();
    let of_column = |array| match Cells::new(Some(array)).data {
        Data::Enum(_, names) | Data::Name(_, names) => all(names),
        _ => Vec::new(),
    };
    batch.columns().iter().map(|array| of_column(array.as_ref())).collect()
}

fn write_rows(
    batch: &RecordBatch,
    names: &[Vec<Vec<u8>>],
    rows: std::ops::Range<usize>,
    prefixes: &[Vec<u8>],
    format: TextFormat,
    text: &mut Vec<u8>,
) {
    let columns: Vec<_> = batch.columns().iter().map(|array| Cells::new(Some(array))).collect();
    let (null, end): (&[u8], u8) = if format == TextFormat::Json { (b"null", b'}') } else { (b"", b'\n') };
    let (mut integer, mut float) = (itoa::Buffer::new(), zmij::Buffer::new());
    for row in rows {
        for ((cells, prefix), names) in columns.iter().zip(prefixes).zip(names) {
            text.extend_from_slice(prefix);
            text.extend_from_slice(match cells.data {
                _ if cells.is_null(row) => null,
                Data::Bool(values) if values.value(row) => b"true",
                Data::Bool(_) => b"false",
                Data::U8(values) => integer.format(values[row]).as_bytes(),
                Data::U32(values) => integer.format(values[row]).as_bytes(),
                Data::I64(values) => integer.format(values[row]).as_bytes(),
                Data::F64(values) if values[row].is_finite() => float.format_finite(values[row]).as_bytes(),
                Data::Enum(keys, _) => &names[usize::from(keys[row])],
                Data::Name(keys, _) => &names[keys[row] as usize],
                Data::Text(texts) => {
                    text.extend(escape(texts.value(row), format));
                    continue;
                }
                Data::F64(_) | Data::Absent => null,
            });
        }
        text.push(end);
    }
}

fn escape(text: &str, format: TextFormat) -> Vec<u8> {
    let is_formula = || text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let quoted = |prefix: &str| format!("\"{prefix}{}\"", text.replace('"', "\"\"")).into_bytes();
    match format {
        TextFormat::Json => serde_json::Value::from(text).to_string().into_bytes(),
        // Always quoted, because a spreadsheet may split at semicolons or tabs too.
        TextFormat::Spreadsheet => quoted(if is_formula() { "'" } else { "" }),
        TextFormat::Csv if text.is_empty() || text.contains([',', '"', '\n', '\r']) => quoted(""),
        TextFormat::Csv => text.into(),
    }
}
