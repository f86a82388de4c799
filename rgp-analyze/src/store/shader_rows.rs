//! The rows that a store has once for each shader, and not for each capture that ran it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

use arrow_array::ArrayRef;

use crate::capture::Capture;
use crate::columns::{Cell, Column, Hash, Row, Table, Value};
use crate::error::Error;
use crate::parallel;
use crate::store::snapshot::Snapshot;
use crate::store::stored_tables::{StoredOnce, StoredTable};
use crate::store::tags::Tags;
use crate::tables::{EventStage, Mix, Shader};

/// The column by which such rows are found again.
const CODE_HASH: &str = "code_hash";

/// The rows of some shaders in one table.
pub(super) struct ShaderRows {
    pub(super) table: &'static str,
    pub(super) code_hashes: Vec<Hash>,
    pub(super) rows: Table,
}

/// The shaders whose rows a store has or is about to get, by table and tags.
#[derive(Default)]
pub(super) struct KnownShaders(Mutex<HashMap<(&'static str, Tags), HashSet<Hash>>>);

impl KnownShaders {
    /// Gives those of the hashes that were not known yet.
    pub(super) fn insert(&self, table: &StoredTable, tags: &Tags, mut code_hashes: Vec<Hash>) -> Vec<Hash> {
        if code_hashes.is_empty() {
            return code_hashes;
        }
        let scope = if table.once == StoredOnce::PerShaderAndTags { tags.clone() } else { Tags::new() };
        let mut known = parallel::lock(&self.0);
        let known = known.entry((table.name, scope)).or_default();
        code_hashes.retain(|&hash| known.insert(hash));
        code_hashes
    }

    /// The rows of the capture's shaders that the store lacks, which count as known from here on.
    pub(super) fn new_rows(
        &self,
        table: &StoredTable,
        capture: &Capture,
        snapshot: &Snapshot,
        tags: &Tags,
    ) -> Result<Option<ShaderRows>, Error> {
        // The `shader` of a table whose rows say that a shader has some in this one.
        let witness = if table.needs_instructions { Mix::TABLE } else { EventStage::TABLE };
        let used: HashSet<_> = shader_numbers(snapshot.table(witness)).flatten().collect();
        if used.is_empty() {
            return Ok(None);
        }
        let all = code_hashes(snapshot)?;
        let offered: BTreeSet<_> =
            all.iter().filter(|(shader, _)| used.contains(*shader)).map(|(_, hash)| *hash).collect();
        let code_hashes = self.insert(table, tags, offered.into_iter().collect());
        if code_hashes.is_empty() {
            return Ok(None);
        }
        // Several pipelines can hold one code, and the first that ran it stands for all.
        let mut wanted: HashSet<_> = code_hashes.iter().copied().collect();
        let chosen: HashMap<_, _> =
            all.into_iter().filter(|(shader, hash)| used.contains(shader) && wanted.remove(hash)).collect();
        let rows = table.make(capture)?;
        let rows = rows.filter(
            shader_numbers(Some(&rows)).map(|shader| shader.is_some_and(|shader| chosen.contains_key(&shader))),
        )?;
        let mut hashes = shader_numbers(Some(&rows)).map(|shader| chosen.get(&shader?).copied());
        let mut columns = rows.columns().to_vec();
        columns.push(Column::new(CODE_HASH, <Option<Hash>>::TYPE, None, "As in `shaders`."));
        let mut batches: Vec<Vec<ArrayRef>> = Vec::new();
        for batch in rows.batches() {
            let own = Option::<Hash>::array(hashes.by_ref().take(batch.num_rows()));
            batches.push(batch.columns().iter().cloned().chain([own]).collect());
        }
        Ok(Some(ShaderRows {
            table: table.name,
            code_hashes,
            rows: Table::from_arrays(rows.name(), columns.into(), batches),
        }))
    }
}

fn shader_numbers(table: Option<&Table>) -> impl Iterator<Item = Option<u32>> {
    let values = table.and_then(|table| table.values("shader").ok()).into_iter().flatten();
    values.map(|value| value.as_f64().map(|shader| shader as u32))
}

fn code_hashes(snapshot: &Snapshot) -> Result<BTreeMap<u32, Hash>, Error> {
    Ok(snapshot.rows::<Shader>()?.iter().map(|row| (row.shader, row.code_hash)).collect())
}

/// The `code_hash` of each row of a stored table.
pub(super) fn row_hashes(table: &Table) -> impl Iterator<Item = Option<Hash>> {
    let values = table.values(CODE_HASH).into_iter().flatten();
    values.map(|value| if let Value::Text(text) = value { parse_hash(text) } else { None })
}

pub(super) fn parse_hash(text: &str) -> Option<Hash> {
    u64::from_str_radix(text.strip_prefix("0x")?, 16).ok().map(Hash)
}
