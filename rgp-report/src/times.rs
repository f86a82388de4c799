//! Times on the time line, which counts nanoseconds, or shader clocks if the capture has no clock.

use std::ops::Range;

use rgp_analyze::{Error, Table, Value};

/// The column `NAME_ns`, or where cycles have replaced it, `NAME_cycles`.
pub(crate) fn column(table: &Table, name: &str) -> Result<Vec<Option<i64>>, Error> {
    let ns = format!("{name}_ns");
    let has_ns = table.columns().iter().any(|column| column.name() == ns);
    integers(table, &if has_ns { ns } else { format!("{name}_cycles") })
}

/// The start and end of each row. One without an end is an instant.
pub(crate) fn spans(table: &Table) -> Result<Vec<Option<Range<i64>>>, Error> {
    let span = |(start, end): (Option<i64>, Option<i64>)| {
        let start = start?;
        Some(start..end.unwrap_or(start).max(start))
    };
    Ok(column(table, "start")?.into_iter().zip(column(table, "end")?).map(span).collect())
}

pub(crate) fn integers(table: &Table, column: &str) -> Result<Vec<Option<i64>>, Error> {
    let integer = |value| match value {
        Value::Int(number) => Some(number),
        _ => None,
    };
    Ok(table.values(column)?.map(integer).collect())
}
