//! The tables that a store holds. A line here is all that a further one needs.

use crate::capture::Capture;
use crate::columns::Table;
use crate::error::Error;
use crate::query::Query;

/// How often a store has a table's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OncePer {
    Capture,
    /// For each shader's code.
    Shader,
    /// For each code among the runs with the same tags in one folder: a build's repeats say much the same.
    ShaderAndBuild,
}

/// What a table's rows are about, which says how filters apply to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RowSource {
    Event,
    /// A part of an event's time, which a window of time would cut.
    EventTime,
    Labels,
    Pass,
    Pipeline,
    Shader,
    Code,
    /// All events that ran one code.
    CodeCosts,
    /// Sums over the capture, which filters would change.
    Whole,
    /// Facts to which filters do not apply.
    Unfiltered,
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
    pub(super) once: OncePer,
    pub(super) rows: RowSource,
}

impl StoredTable {
    const fn plain(name: &'static str, rows: RowSource) -> Self {
        Self { name, source: name, by: None, needs_instructions: false, once: OncePer::Capture, rows }
    }

    const fn timed(name: &'static str, rows: RowSource) -> Self {
        Self { needs_instructions: true, ..Self::plain(name, rows) }
    }

    pub(super) fn make(&self, capture: &Capture) -> Result<Table, Error> {
        let query = match self.by {
            Some(by) => Query::default().set("by", by)?,
            None => Query::default(),
        };
        capture.table(self.source, &query)
    }
}

/// Those that are stored for each capture come first. `diagnostics` follows the timed ones, whose work it can use.
pub(super) const STORED_TABLES: &[StoredTable] = &[
    StoredTable::plain("summary", RowSource::Whole),
    StoredTable::plain("frames", RowSource::Whole),
    StoredTable::plain("events", RowSource::Event),
    StoredTable::plain("dispatches", RowSource::Event),
    StoredTable::plain("draws", RowSource::Event),
    StoredTable::plain("stages", RowSource::Event),
    StoredTable::plain("barriers", RowSource::Event),
    StoredTable::plain("regions", RowSource::Labels),
    StoredTable::plain("pipelines", RowSource::Pipeline),
    StoredTable::plain("shaders", RowSource::Shader),
    StoredTable::plain("submits", RowSource::Whole),
    StoredTable::plain("passes", RowSource::Pass),
    StoredTable::plain("targets", RowSource::Whole),
    StoredTable::plain("context_rolls", RowSource::Event),
    StoredTable::plain("ledger", RowSource::EventTime),
    StoredTable::plain("queues", RowSource::Whole),
    StoredTable::plain("system", RowSource::Unfiltered),
    StoredTable { by: Some("capture"), ..StoredTable::plain("counters", RowSource::Whole) },
    StoredTable { source: "counters", by: Some("region"), ..StoredTable::plain("region_counters", RowSource::Labels) },
    StoredTable::timed("mix", RowSource::Event),
    StoredTable::timed("kernels", RowSource::Event),
    StoredTable::timed("states", RowSource::Event),
    StoredTable::timed("pipes", RowSource::Event),
    StoredTable::timed("loops", RowSource::Event),
    StoredTable::timed("lines", RowSource::Event),
    StoredTable::timed("diagnostics", RowSource::Whole),
    StoredTable {
        by: Some("shader"),
        once: OncePer::ShaderAndBuild,
        ..StoredTable::timed("instructions", RowSource::CodeCosts)
    },
    StoredTable { once: OncePer::Shader, ..StoredTable::plain("code", RowSource::Code) },
];

pub(super) fn index_of(table: &str) -> Option<usize> {
    STORED_TABLES.iter().position(|stored| stored.name == table)
}

const PER_CAPTURE: usize = {
    let mut count = 0;
    while matches!(STORED_TABLES[count].once, OncePer::Capture) {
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
