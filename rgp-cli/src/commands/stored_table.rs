//! `rgp TABLE STORE...`

use std::path::PathBuf;

use rgp_analyze::{ErrorKind, Query, Table, store};

use crate::outcome::{Failure, Outcome, Status};
use crate::output::Output;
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
        for note in rows.notes() {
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
        output.write(table)?;
    }
    Ok(status)
}
