//! The two versions of a shader, line by line.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::isa::Isa;

use super::align::common;
use super::pairing::Pairing;
use super::work::digest;
use super::{Comparison, ListingLine};
use crate::query::RegionPattern;
use crate::store::Run;
use crate::tables::{EventStage, Instruction, Stage};
use crate::{Capture, Error, ErrorKind, Hash, Query, Rows};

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
    let (mut pairs, mut places) = (Vec::new(), HashMap::new());
    for link in pairing.links(&pairing.subjects[0]) {
        let (Some(base), Some(_)) = link else { continue };
        let (base, new) = (&pairing.base.slots[base].step, pairing.step(link));
        // Of the stages of a draw, the last is the likeliest to be meant.
        for program in new.programs.iter().rev() {
            let old = base.programs.iter().find(|old| old.stage == program.stage).and_then(|old| old.code_hash);
            let Some(code_hashes) = old.zip(program.code_hash).map(<[Hash; 2]>::from) else { continue };
            let place = *places.entry((code_hashes, new.region)).or_insert_with(|| {
                let regions = pairing
                    .labels
                    .lineage(new.region)
                    .flat_map(|region| [pairing.paths[region].to_string(), pairing.labels.name(region)]);
                let hashes =
                    [new.pipeline, base.pipeline].into_iter().flatten().chain(code_hashes).map(|hash| hash.to_string());
                let names = new.name.iter().map(|name| name.to_string()).chain(regions).chain(hashes).collect();
                pairs.push(ShaderPair { stage: program.stage, code_hashes, names, lost_ns: 0.0 });
                pairs.len() - 1
            });
            pairs[place].lost_ns += pairing.lost_ns(link);
        }
    }
    pairs.sort_by_key(|pair| (pair.code_hashes[0] == pair.code_hashes[1], std::cmp::Reverse(pair.lost_ns as i64)));
    pairs
}

/// One instruction of one side.
struct Line {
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
        let sources = [open(self.base_run(), pair.code_hashes[0])?, open(self.new_run(), pair.code_hashes[1])?];
        let mut lines = [executed(&sources[0])?, executed(&sources[1])?];
        let is_timed = lines.iter().all(|lines| !lines.is_empty());
        if !is_timed {
            lines = [whole(&sources[0])?, whole(&sources[1])?];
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
fn open(run: &Run, code_hash: Hash) -> Result<(Capture, u32), Error> {
    let (snapshots, mut uses) = (run.load()?, Vec::new());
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
    if capture.code()?.shaders.get(shader as usize).is_none_or(|shader| shader.code_hash() != code_hash.0) {
        return Err(
            capture.error(ErrorKind::Changed, "the file is not the capture that was compared; compare the files")
        );
    }
    Ok((capture, shader))
}

fn executed((capture, shader): &(Capture, u32)) -> Result<Vec<Line>, Error> {
    let rows = capture.table("instructions", &Query::default().set("by", "shader")?)?.rows::<Instruction>()?;
    let line = |row: Instruction| {
        let per_wave = |sum: u64| sum as f64 / row.waves.max(1) as f64;
        Line { offset: row.offset, cost: Some((per_wave(row.hits), per_wave(row.interval_cycles))), text: row.text }
    };
    Ok(rows.iter().filter(|row| row.shader == *shader).map(line).collect())
}

fn whole((capture, shader): &(Capture, u32)) -> Result<Vec<Line>, Error> {
    let unknown =
        || capture.error(ErrorKind::Unsupported, "its GPU's generation is unknown, so its code cannot be listed");
    let (gfx, code) = (capture.context().timeline()?.gfx.ok_or_else(unknown)?, capture.code()?);
    let instructions = Isa::new(gfx, code.target()).instructions(&code.shaders[*shader as usize].code);
    let lines = instructions.map(|(offset, one)| Line { offset, text: one.to_string().into(), cost: None });
    Ok(lines.filter(|line| &*line.text != "s_code_end").collect())
}

/// Lines are paired by mnemonic, since a change renames most registers.
fn interleave([base, new]: &[Vec<Line>; 2]) -> Rows<ListingLine> {
    let keys = |lines: &[Line]| {
        lines.iter().map(|line| digest(line.text.split_whitespace().next())).enumerate().collect::<Vec<_>>()
    };
    let row = |base: Option<&Line>, new: Option<&Line>| {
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
    let (mut rows, mut next) = (Vec::new(), (0, 0));
    for (from, to) in common(&keys(base), &keys(new)).into_iter().chain([(base.len(), new.len())]) {
        rows.extend(base[next.0..from].iter().map(|line| row(Some(line), None)));
        rows.extend(new[next.1..to].iter().map(|line| row(None, Some(line))));
        rows.extend(base.get(from).map(|line| row(Some(line), new.get(to))));
        next = (from + 1, to + 1);
    }
    rows.into_iter().collect()
}
