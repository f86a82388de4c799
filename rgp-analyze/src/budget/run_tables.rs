//! A run's tables as a budget sees them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rgp_format::diagnostic::Severity;
use rgp_format::occupancy::Limiter;

use crate::budget::section::{self, BudgetSection, CaptureNeed};
use crate::columns::{Row, Table, Value};
use crate::error::Error;
use crate::store::{Run, Snapshot};
use crate::tables::{Diagnostic, Dispatch, Event, EventStage, FrameSummary, Region, Shader};

/// One table for each section, with a column `capture` and those that the section borrows. Release 0.1.0 stored a run
/// file by file, so its tables are put together here, and `summary` then has several rows.
pub(super) struct RunTables {
    pub(super) name: Arc<str>,
    snapshots: Vec<Snapshot>,
    tables: HashMap<&'static str, Table>,
}

/// The tables that sections are made from.
pub(super) fn tables_for<'a>(sections: impl IntoIterator<Item = &'a BudgetSection>) -> Vec<&'static str> {
    let mut names = BTreeSet::from([Region::TABLE, FrameSummary::TABLE]);
    for section in sections {
        names.insert(section.table);
        names.extend(section.needs.witness());
        names.extend(section.event_column().filter(|_| section.table != Region::TABLE).map(|_| Event::TABLE));
        names.extend(section.borrows_name().then_some(Shader::TABLE));
        if section.table == Shader::TABLE {
            names.extend([EventStage::TABLE, Dispatch::TABLE]);
        }
    }
    names.into_iter().collect()
}

impl RunTables {
    /// An incomplete run fails.
    pub(super) fn load(run: &Run, sections: &[&'static BudgetSection]) -> Result<Self, Error> {
        let snapshots = run.load_only(&tables_for(sections.iter().copied()))?;
        for snapshot in &snapshots {
            snapshot.require_complete()?;
        }
        let mut tables = HashMap::new();
        for section in sections.iter().copied().chain([&BudgetSection::REGIONS]) {
            if tables.contains_key(section.table) {
                continue;
            }
            let parts: Option<Vec<_>> =
                snapshots.iter().map(|snapshot| prepared(snapshot, section)).collect::<Result<_, _>>()?;
            tables.extend(parts.and_then(|parts| Table::concat(&parts)).map(|table| (section.table, table)));
        }
        Ok(Self { name: run.name().into(), snapshots, tables })
    }

    /// `None` if its store lacks the table.
    pub(super) fn table(&self, name: &str) -> Option<&Table> {
        self.tables.get(name)
    }

    /// The table `frames`, if the run has more than one.
    pub(super) fn frames(&self) -> Option<&Table> {
        let [snapshot] = &self.snapshots[..] else { return None };
        snapshot.table(FrameSummary::TABLE).filter(|frames| frames.len() > 1)
    }

    /// Whether its store lacks the table `frames`, and its events may be of several.
    pub(super) fn hides_frames(&self) -> bool {
        let has_presents = |snapshot: &Snapshot| snapshot.summary().frame_ns.is_some();
        self.snapshots.iter().any(|snapshot| snapshot.table(FrameSummary::TABLE).is_none() && has_presents(snapshot))
    }

    pub(super) fn has_clock(&self) -> bool {
        self.snapshots.iter().any(|snapshot| snapshot.summary().busy_ns.is_some())
    }

    /// What the run lacks for a section's rows to be known.
    pub(super) fn lacks(&self, section: &BudgetSection) -> Option<&'static str> {
        let tables = |name| self.snapshots.iter().filter_map(move |snapshot| snapshot.table(name));
        let mut witnesses = section.needs.witness().into_iter().flat_map(tables);
        let is_witness = |table: &Table| match section.needs {
            CaptureNeed::DrawContexts => numbers(table, "context_roll").any(|roll| roll.is_some()),
            _ => !table.is_empty(),
        };
        if tables(section.table).any(|table| !table.is_empty()) || witnesses.any(is_witness) {
            return None;
        }
        let draws: u64 = self.snapshots.iter().map(|snapshot| snapshot.summary().draws).sum();
        match section.needs {
            CaptureNeed::Nothing => None,
            CaptureNeed::Waves => Some("waves"),
            CaptureNeed::GraphicsState => (draws > 0).then_some("the state of its draws"),
            CaptureNeed::DrawContexts => (draws > 1).then_some("the context of its draws"),
            CaptureNeed::InstructionTiming => Some("instruction timing"),
            CaptureNeed::WaveSlots => Some("waves, or the size of its GPU"),
        }
    }

    /// One for each code.
    pub(super) fn warnings(&self) -> Result<Vec<String>, Error> {
        let mut warnings = Vec::new();
        let mut codes = BTreeSet::new();
        for snapshot in &self.snapshots {
            let grave = snapshot.rows::<Diagnostic>()?.into_iter().filter(|row| row.severity > Severity::Info);
            let new = grave.filter(|warning| codes.insert(warning.code.clone()));
            warnings.extend(new.map(|warning| format!("{}: {}", snapshot.name(), warning.message)));
        }
        Ok(warnings)
    }
}

fn prepared(snapshot: &Snapshot, section: &BudgetSection) -> Result<Option<Table>, Error> {
    let Some(own) = snapshot.table(section.table) else { return Ok(None) };
    let mut table = if section.table == Shader::TABLE { shaders_as_launched(snapshot)? } else { own.clone() };
    if let Some(column) = section.event_column() {
        let events = snapshot.table(Event::TABLE);
        if section.borrows_region() {
            table = table.with_last(&section::REGION, look_up(own, column, events, "region").map(name));
        }
        if !own.has_column("frame") {
            let frames = look_up(own, column, events, "frame").map(integer);
            table = table.with_last(&section::FRAME, frames);
        }
    }
    if section.borrows_name() {
        let names = look_up(own, "shader", snapshot.table(Shader::TABLE), "name").map(name);
        table = table.with_last(&section::NAME, names);
    }
    Ok(Some(if table.has_column("capture") { table } else { table.with_capture(snapshot.name()) }))
}

/// For each row of `table`, the value in `wanted` of the row of `other` that `key` numbers.
fn look_up<'a>(
    table: &'a Table,
    key: &str,
    other: Option<&'a Table>,
    wanted: &str,
) -> impl Iterator<Item = Value<'a>> + use<'a> {
    let values: Vec<_> = other.iter().flat_map(|other| cells(other, wanted)).collect();
    let value = move |row| integer(row).and_then(|row| values.get(row as usize).copied()).unwrap_or(Value::Null);
    cells(table, key).map(value)
}

/// What one launch of a shader took, and what that allowed.
#[derive(Clone, Copy)]
struct LaunchedResources {
    lds_bytes: Option<u64>,
    waves_per_simd: Option<u64>,
    occupancy_limit: Option<f64>,
    limiter: Option<Limiter>,
}

/// A launch can add LDS, which the code object does not know of. So a shader that ran is held to its worst launch.
fn shaders_as_launched(snapshot: &Snapshot) -> Result<Table, Error> {
    let mut shaders = snapshot.rows::<Shader>()?.to_vec();
    let mut add = |shader: Option<u32>, launch: LaunchedResources| {
        let Some(shader) = shader.and_then(|shader| shaders.get_mut(shader as usize)) else { return };
        shader.lds_bytes = shader.lds_bytes.max(launch.lds_bytes);
        if launch.waves_per_simd.is_some_and(|waves| shader.waves_per_simd.is_none_or(|known| waves < known)) {
            shader.waves_per_simd = launch.waves_per_simd;
            shader.occupancy_limit = launch.occupancy_limit;
            shader.limiter = launch.limiter;
        }
    };
    for EventStage { shader, lds_bytes, waves_per_simd, occupancy_limit, limiter, .. } in snapshot.rows()? {
        add(shader, LaunchedResources { lds_bytes, waves_per_simd, occupancy_limit, limiter });
    }
    // In a store of release 0.1.0, only this table has the launch's LDS.
    for Dispatch { shader, lds_bytes, waves_per_simd, occupancy_limit, limiter, .. } in snapshot.rows()? {
        add(shader, LaunchedResources { lds_bytes, waves_per_simd, occupancy_limit, limiter });
    }
    let are_launches_known = snapshot.table(EventStage::TABLE).or(snapshot.table(Dispatch::TABLE)).is_some();
    let table = Table::from_rows(shaders);
    Ok(if are_launches_known { table } else { table.without(&["lds_bytes", "waves_per_simd", "occupancy_limit"]) })
}

/// The values of a column, which are null if a store from an earlier release lacks it.
pub(super) fn cells<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
    table.values(column).into_iter().flatten().chain(std::iter::repeat(Value::Null)).take(table.len())
}

pub(super) fn texts<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Option<&'a str>> + use<'a> {
    cells(table, column).map(|value| if let Value::Text(text) = value { Some(text) } else { None })
}

/// A boolean is 0 or 1.
pub(super) fn numbers<'a>(table: &'a Table, column: &str) -> impl Iterator<Item = Option<f64>> + use<'a> {
    cells(table, column).map(|value| if let Value::Bool(truth) = value { Some(truth.into()) } else { value.as_f64() })
}

pub(super) fn integer(value: Value) -> Option<i64> {
    if let Value::Int(number) = value { Some(number) } else { None }
}

fn name(value: Value) -> Option<Arc<str>> {
    if let Value::Text(text) = value { Some(text.into()) } else { None }
}
