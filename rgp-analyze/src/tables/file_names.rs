//! The column `capture` of a run's tables.

use crate::columns::{Row, Table, Value};
use crate::context::Context;
use crate::error::Error;
use crate::tables::explain::finding::Finding;

/// Names each row's file, by its index among the time line's. Only a run has the column.
pub(super) fn name_files(
    context: &Context,
    table: Table,
    files: impl IntoIterator<Item = Option<usize>>,
) -> Result<Table, Error> {
    if !context.input().is_run() {
        return Ok(table);
    }
    let timeline = context.timeline()?;
    let name = |file: Option<usize>| match file {
        Some(file) => &*context.input().files[timeline.files[file].input].name,
        None => context.name(),
    };
    Ok(table.with_captures(files.into_iter().map(name)))
}

/// One table of `parts`, each with the index of its file.
pub(super) fn join_parts<R: Row>(context: &Context, parts: Vec<(usize, Table)>) -> Result<Table, Error> {
    let (files, parts): (Vec<usize>, Vec<Table>) = parts.into_iter().unzip();
    let table = Table::concat(&parts).unwrap_or_else(|| Table::from_rows::<R>([]));
    let files = files.into_iter().zip(&parts).flat_map(|(file, part)| std::iter::repeat_n(Some(file), part.len()));
    name_files(context, table, files)
}

/// Gives a run's table the column if it has none yet. A row is from its event's file, or without one from the run.
pub(crate) fn name_files_by_event(context: &Context, table: Table) -> Result<Table, Error> {
    if !context.input().is_run() || table.has_column("capture") {
        return Ok(table);
    }
    let column = ["event", "first_event"].into_iter().find(|column| table.has_column(column));
    // A finding's event is only its best example.
    let Some(column) = column.filter(|_| table.name() != Finding::TABLE) else {
        return Ok(table.with_capture(context.name()));
    };
    let events = &context.timeline()?.events;
    let file_of = |event| match event {
        Value::Int(number) => Some(events.get(number as usize)?.file as usize),
        _ => None,
    };
    name_files(context, table.clone(), table.values(column)?.map(file_of))
}
