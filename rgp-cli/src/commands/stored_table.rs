//! `rgp TABLE STORE...`

use std::collections::BTreeSet;
use std::path::PathBuf;

use rgp_analyze::{Column, Error, ErrorKind, Query, Table, store};

use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, Output};
use crate::terminal;

pub(super) fn run(table: &str, query: &Query, stores: &[PathBuf], strict: bool, output: &Output) -> Outcome {
    if let Some(capture) = stores.iter().find(|path| !store::is_store(path)) {
        let message = "it is not a store, and another argument is; ingest it, or ask for each by itself";
        return Err(Failure::new(format!("{}: {message}", capture.display())));
    }
    let mut tables = Vec::new();
    let mut status = Status::Done;
    for path in stores {
        let rows = store::read_with(path, table, query)?;
        for note in rows.notes().iter().collect::<BTreeSet<_>>() {
            terminal::note(&format!("{}: {note}", path.display()));
        }
        tables.push(rows);
        match store::require_complete(path) {
            Ok(()) => {}
            Err(error) if error.kind() == ErrorKind::Incomplete => {
                terminal::warning(&error.to_string());
                if strict {
                    status = Status::Incomplete;
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    if let Some(table) = Table::concat(&tables) {
        let is_for_people = output.format() == Format::Table && output.shape.names_no_column();
        output.write(if is_for_people { without_ids(&table)? } else { table })?;
    }
    Ok(status)
}

/// These are for joining, and would take the room of the figures.
fn without_ids(table: &Table) -> Result<Table, Error> {
    let names = table.columns().iter().map(Column::name);
    table.select(&names.filter(|name| !["run", "capture_id"].contains(name)).collect::<Vec<_>>())
}
