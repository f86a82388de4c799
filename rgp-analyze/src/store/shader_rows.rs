//! The rows that a store has once for each shader, and not for each capture that ran it.

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash as _, Hasher};
use std::path::Path;
use std::sync::Mutex;

use crate::capture::Capture;
use crate::columns::{Cell, Column, Hash, Table, Value};
use crate::error::Error;
use crate::parallel;
use crate::query::Query;
use crate::store::snapshot::Snapshot;
use crate::store::stored_tables::{OncePer, StoredTable};
use crate::store::tags::Tags;
use crate::tables::{EventStage, Mix};

/// The column by which such rows are found again.
const CODE_HASH: &str = "code_hash";

/// The rows of some shaders in one table.
pub(super) struct ShaderRows {
    pub(super) table: &'static str,
    pub(super) code_hashes: Vec<Hash>,
    /// `None` if there are no shaders.
    pub(super) rows: Option<Table>,
}

/// Stands for one table and the captures that share a shader's rows in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ShaderScope(u64);

impl ShaderScope {
    pub(super) fn of(table: &StoredTable, tags: &Tags, run_path: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        table.name.hash(&mut hasher);
        if table.once == OncePer::ShaderAndBuild {
            (tags, Path::new(run_path).parent()).hash(&mut hasher);
        }
        Self(hasher.finish())
    }
}

/// The shaders whose rows a store has or is about to get.
#[derive(Default)]
pub(super) struct KnownShaders(Mutex<HashSet<(ShaderScope, Hash)>>);

impl KnownShaders {
    /// Whether the shader was not known yet. The caller then brings its rows.
    pub(super) fn insert(&self, scope: ShaderScope, code_hash: Hash) -> bool {
        parallel::lock(&self.0).insert((scope, code_hash))
    }

    pub(super) fn has(&self, scope: ShaderScope, code_hash: Hash) -> bool {
        parallel::lock(&self.0).contains(&(scope, code_hash))
    }
}

/// Each code of which the capture has rows for `table`, with its `shader`. Several pipelines can hold one code, and
/// the one that ran it the longest stands for all.
pub(super) fn offered_shaders(table: &StoredTable, snapshot: &Snapshot) -> Result<BTreeMap<Hash, u32>, Error> {
    let stages = snapshot.rows::<EventStage>()?.into_iter();
    let mut uses: Vec<_> = stages.filter_map(|row| Some((row.duration_ns, row.code_hash?, row.shader?))).collect();
    if table.needs_instructions {
        let timed: HashSet<_> = snapshot.rows::<Mix>()?.iter().map(|row| row.shader).collect();
        uses.retain(|(_, _, shader)| timed.contains(shader));
    }
    uses.sort_unstable();
    Ok(uses.into_iter().map(|(_, code_hash, shader)| (code_hash, shader)).collect())
}

impl ShaderRows {
    /// The rows of these shaders of a capture.
    pub(super) fn make(table: &StoredTable, capture: &Capture, shaders: &BTreeMap<Hash, u32>) -> Result<Self, Error> {
        let hashes: BTreeMap<u32, Hash> = shaders.iter().map(|(&code_hash, &shader)| (shader, code_hash)).collect();
        let mut tables = Vec::new();
        if table.once == OncePer::Shader {
            // A capture can hold a whole library, of which little ran.
            for shader in hashes.keys() {
                tables.push(capture.table(table.source, &Query::default().set("shader", shader)?)?);
            }
        } else if !hashes.is_empty() {
            let all = table.make(capture)?;
            let is_wanted = |shader: Option<u32>| shader.is_some_and(|shader| hashes.contains_key(&shader));
            tables.push(all.filter(shader_numbers(&all).map(is_wanted))?);
        }
        let rows = Table::concat(&tables).map(|rows| with_code_hashes(&rows, &hashes));
        Ok(Self { table: table.name, code_hashes: shaders.keys().copied().collect(), rows })
    }
}

fn with_code_hashes(rows: &Table, hashes: &BTreeMap<u32, Hash>) -> Table {
    let column = Column::new(CODE_HASH, <Option<Hash>>::TYPE, None, "As in `shaders`.");
    rows.with_last(&column, shader_numbers(rows).map(|shader| hashes.get(&shader?).copied()))
}

fn shader_numbers(table: &Table) -> impl Iterator<Item = Option<u32>> {
    let values = table.values("shader").into_iter().flatten();
    values.map(|value| value.as_f64().map(|shader| shader as u32))
}

/// The `code_hash` of each row of a stored table.
pub(super) fn row_hashes(table: &Table) -> impl Iterator<Item = Option<Hash>> {
    let values = table.values(CODE_HASH).into_iter().flatten();
    values.map(|value| if let Value::Text(text) = value { Hash::parse(text) } else { None })
}
