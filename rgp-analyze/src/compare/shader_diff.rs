//! The two versions of a shader, line by line.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::Stage;

use crate::capture::Capture;
use crate::columns::{Hash, Rows};
use crate::compare::align::common_subsequence;
use crate::compare::comparison::Comparison;
use crate::compare::pairing::{EventPair, Pairing};
use crate::compare::rows::ListingLine;
use crate::compare::run_profile::{ComparedEvent, digest};
use crate::error::{Error, ErrorKind};
use crate::query::{Query, RegionPattern};
use crate::store::Run;
use crate::tables::CodeLine;
use crate::tables::{EventStage, Instruction};

/// A shader of the base and the one that took its place, under one label.
#[derive(Clone, Debug)]
pub(super) struct ShaderPair {
    stage: Stage,
    code_hashes: [Hash; 2],
    /// What it can be asked for by. The first says the most.
    names: Vec<String>,
    lost_ns: f64,
}

/// Those whose code changed come first, and then they go by time lost.
pub(super) fn shader_pairs(pairing: &Pairing) -> Vec<ShaderPair> {
    let mut pairs: Vec<ShaderPair> = Vec::new();
    let mut places = HashMap::new();
    for event_pair in pairing.pairs(pairing.whole()) {
        let EventPair::Both { base, new } = event_pair else { continue };
        let base = pairing.base.event(base);
        let new = pairing.new.event(new);
        // Of the stages of a draw, the last is the likeliest to be meant.
        for shader in new.shaders.iter().rev() {
            let old = base.shaders.iter().find(|old| old.stage == shader.stage).and_then(|old| old.code_hash);
            let Some(code_hashes) = old.zip(shader.code_hash).map(<[Hash; 2]>::from) else { continue };
            let place = *places.entry((code_hashes, new.region)).or_insert(pairs.len());
            if place == pairs.len() {
                let names = names_of(pairing, base, new, code_hashes);
                pairs.push(ShaderPair { stage: shader.stage, code_hashes, names, lost_ns: 0.0 });
            }
            pairs[place].lost_ns += pairing.lost_ns(event_pair);
        }
    }
    pairs.sort_by_key(|pair| (pair.code_hashes[0] == pair.code_hashes[1], Reverse(pair.lost_ns as i64)));
    pairs
}

fn names_of(pairing: &Pairing, base: &ComparedEvent, new: &ComparedEvent, code_hashes: [Hash; 2]) -> Vec<String> {
    let mut names = Vec::from_iter(new.name.as_deref().map(String::from));
    for region in pairing.labels.with_parents(new.region) {
        names.push(pairing.paths[region].to_string());
        names.push(pairing.labels.name(region));
    }
    names.extend(new.pipeline.iter().chain(&base.pipeline).chain(&code_hashes).map(Hash::to_string));
    names
}

/// One instruction of one side.
struct ListedInstruction {
    offset: u32,
    text: Arc<str>,
    /// Executions and clocks, per wave.
    cost: Option<(f64, f64)>,
}

impl Comparison {
    /// The two versions of a shader side by side, from the median runs, with what each instruction cost if both traced
    /// instructions. The table's notes say which shader it is.
    ///
    /// `pattern` is a label, a kernel's name or a hash, with `*` and `?` as wildcards. Of the shaders that it matches,
    /// one whose code changed is taken, and of those the one that lost the most time.
    pub fn listings(&self, pattern: &str) -> Result<Rows<ListingLine>, Error> {
        let wanted = RegionPattern::new(pattern);
        let is_wanted = |pair: &&ShaderPair| pair.names.iter().any(|name| wanted.matches(name, name));
        let Some(pair) = self.shader_pairs.iter().find(is_wanted) else {
            let some: Vec<_> = self.shader_pairs.iter().take(5).map(|pair| format!("`{}`", pair.names[0])).collect();
            let message = if some.is_empty() {
                "the captures hold no code of a shader that both builds ran".into()
            } else {
                format!("no shader of both builds has this label, name or hash; try {}", some.join(", "))
            };
            return Err(Error::new(ErrorKind::Usage, pattern, message));
        };
        let (base_capture, base_shader) = open_shader(self.base_run(), pair.code_hashes[0])?;
        let (new_capture, new_shader) = open_shader(self.new_run(), pair.code_hashes[1])?;
        let mut lines = [executed_lines(&base_capture, base_shader)?, executed_lines(&new_capture, new_shader)?];
        let is_timed = lines.iter().all(|lines| !lines.is_empty());
        if !is_timed {
            lines = [all_lines(&base_capture, base_shader)?, all_lines(&new_capture, new_shader)?];
        }
        let [base, new] = pair.code_hashes;
        let code = if base == new { "the same code".into() } else { format!("code {base} → {new}") };
        let table =
            interleave(&lines).into_table().with_note(format!("{} ({}), {code}", pair.names[0], pair.stage.name()));
        let untimed = "no wave of it was traced on both sides, so there are no costs; capture with instruction tracing";
        Ok(Rows::trusting(if is_timed { table } else { table.with_note(untimed) }))
    }
}

/// The capture of a run in which this code ran the longest, and its shader there.
fn open_shader(run: &Run, code_hash: Hash) -> Result<(Capture, u32), Error> {
    let snapshots = run.load()?;
    let mut uses = Vec::new();
    for snapshot in &snapshots {
        let stages = snapshot.rows::<EventStage>()?.iter().filter(|stage| stage.code_hash == Some(code_hash));
        uses.extend(stages.filter_map(|stage| Some((stage.duration_ns, snapshot, stage.shader?))));
    }
    let refuse = |message| Error::new(ErrorKind::NotFound, run.name(), message);
    let (_, snapshot, shader) = (uses.into_iter().max_by_key(|(ns, ..)| *ns))
        .ok_or_else(|| refuse("this run, the median, did not run the shader; compare two captures that did"))?;
    let path = snapshot
        .path()
        .ok_or_else(|| refuse("listings need the capture's file, which is not at hand; compare the files"))?;
    let capture = Capture::open(path)?;
    if capture.code_objects()?.shaders.get(shader as usize).is_none_or(|shader| shader.code_hash() != code_hash.0) {
        return Err(
            capture.error(ErrorKind::Changed, "the file is not the capture that was compared; compare the files")
        );
    }
    Ok((capture, shader))
}

fn executed_lines(capture: &Capture, shader: u32) -> Result<Vec<ListedInstruction>, Error> {
    let rows = capture.table("instructions", &Query::default().set("by", "shader")?)?.rows::<Instruction>()?;
    let line = |row: Instruction| {
        let per_wave = |sum: u64| sum as f64 / row.waves.max(1) as f64;
        ListedInstruction {
            offset: row.offset,
            cost: Some((per_wave(row.hits), per_wave(row.interval_cycles))),
            text: row.text,
        }
    };
    Ok(rows.iter().filter(|row| row.shader == shader).map(line).collect())
}

fn all_lines(capture: &Capture, shader: u32) -> Result<Vec<ListedInstruction>, Error> {
    let rows = capture.table("code", &Query::default().set("shader", shader)?)?.rows::<CodeLine>()?;
    let lines = rows.iter().map(|row| ListedInstruction { offset: row.offset, text: row.text, cost: None });
    Ok(lines.filter(|line| &*line.text != "s_code_end").collect())
}

/// Lines are paired by mnemonic, since a change renames most registers.
fn interleave([base, new]: &[Vec<ListedInstruction>; 2]) -> Rows<ListingLine> {
    let keys = |lines: &[ListedInstruction]| {
        lines.iter().map(|line| digest(line.text.split_whitespace().next())).enumerate().collect::<Vec<_>>()
    };
    let row = |base: Option<&ListedInstruction>, new: Option<&ListedInstruction>| {
        let [base_cost, new_cost] = [base, new].map(|line| line?.cost);
        ListingLine {
            base_offset: base.map(|line| line.offset),
            base_text: base.map(|line| line.text.clone()),
            base_hits: base_cost.map(|cost| cost.0),
            base_cycles: base_cost.map(|cost| cost.1),
            new_offset: new.map(|line| line.offset),
            new_text: new.map(|line| line.text.clone()),
            new_hits: new_cost.map(|cost| cost.0),
            new_cycles: new_cost.map(|cost| cost.1),
        }
    };
    let mut rows = Vec::new();
    let mut next_base = 0;
    let mut next_new = 0;
    let ends = (base.len(), new.len());
    for (in_base, in_new) in common_subsequence(&keys(base), &keys(new)).into_iter().chain([ends]) {
        rows.extend(base[next_base..in_base].iter().map(|line| row(Some(line), None)));
        rows.extend(new[next_new..in_new].iter().map(|line| row(None, Some(line))));
        if in_base < base.len() {
            rows.push(row(Some(&base[in_base]), Some(&new[in_new])));
        }
        next_base = in_base + 1;
        next_new = in_new + 1;
    }
    rows.into_iter().collect()
}
