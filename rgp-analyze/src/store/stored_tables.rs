//! The tables that a store holds. A line here is all that a further one needs.

use crate::capture::Capture;
use crate::columns::Table;
use crate::error::Error;
use crate::query::Query;

/// How often a store has a table's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StoredOnce {
    PerCapture,
    /// For each shader's code among the captures with the same tags: a build's repeats say much the same.
    PerShaderAndTags,
}

#[derive(Debug)]
pub(super) struct StoredTable {
    /// Its folder.
    pub(super) name: &'static str,
    /// The capture's table that it is.
    pub(super) source: &'static str,
    /// The value of that table's option `by`.
    pub(super) by: Option<&'static str>,
    /// Making it takes a second pass over the tokens, if instructions were traced.
    pub(super) needs_instructions: bool,
    pub(super) once: StoredOnce,
}

impl StoredTable {
    const fn plain(name: &'static str) -> Self {
        Self { name, source: name, by: None, needs_instructions: false, once: StoredOnce::PerCapture }
    }

    const fn timed(name: &'static str) -> Self {
        Self { needs_instructions: true, ..Self::plain(name) }
    }

    pub(super) fn make(&self, capture: &Capture) -> Result<Table, Error> {
        let query = match self.by {
            Some(by) => Query::default().set("by", by)?,
            None => Query::default(),
        };
        // A store has keys of its own.
        let table = capture.table(self.source, &query)?;
        Ok(if capture.is_run() { table.without(&["capture"]) } else { table })
    }
}

/// Those that are stored for each capture come first. `diagnostics` follows the timed ones, whose work it can use.
pub(super) const STORED_TABLES: &[StoredTable] = &[
    StoredTable::plain("summary"),
    StoredTable::plain("events"),
    StoredTable::plain("dispatches"),
    StoredTable::plain("draws"),
    StoredTable::plain("stages"),
    StoredTable::plain("barriers"),
    StoredTable::plain("regions"),
    StoredTable::plain("pipelines"),
    StoredTable::plain("shaders"),
    StoredTable::plain("submits"),
    StoredTable::plain("passes"),
    StoredTable::plain("targets"),
    StoredTable::plain("context_rolls"),
    StoredTable::plain("ledger"),
    StoredTable::plain("queues"),
    StoredTable { by: Some("capture"), ..StoredTable::plain("counters") },
    StoredTable { source: "counters", by: Some("region"), ..StoredTable::plain("region_counters") },
    StoredTable::timed("mix"),
    StoredTable::timed("kernels"),
    StoredTable::timed("states"),
    StoredTable::timed("pipes"),
    StoredTable::timed("loops"),
    StoredTable::timed("lines"),
    StoredTable::timed("diagnostics"),
    StoredTable { by: Some("shader"), once: StoredOnce::PerShaderAndTags, ..StoredTable::timed("instructions") },
];

const PER_CAPTURE: usize = {
    let mut count = 0;
    while matches!(STORED_TABLES[count].once, StoredOnce::PerCapture) {
        count += 1;
    }
    count
};

/// The tables of a [`Snapshot`](super::Snapshot), which a store has for each capture. `counters` is that table by
/// capture, and `region_counters` by region.
pub const TABLES: &[&str] = &{
    let mut names = [""; PER_CAPTURE];
    let mut index = 0;
    while index < PER_CAPTURE {
        names[index] = STORED_TABLES[index].name;
        index += 1;
    }
    names
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_is_stored_or_left_out_on_purpose() {
        // These follow the size of the trace, or are made from the others.
        let left_out = ["occupancy", "waves", "chunks", "tokens", "steps", "pieces", "shader_data", "explain"];
        for info in crate::tables::all().filter(|info| !left_out.contains(&info.name)) {
            assert!(STORED_TABLES.iter().any(|table| table.source == info.name), "add `{}` to the store", info.name);
        }
    }
}
