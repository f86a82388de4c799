//! Adds up the lives of the whole waves of one listing: by state, by instruction and by what each wait awaited.

use std::collections::{BTreeMap, BTreeSet};

use rgp_format::code::pipes::{Cost, Pipe, StepClass, Workload};

use super::simd_use::{Residence, SimdActivity, TracedSimd, WaveSpan};
use crate::code::flow_graph::{FlowGraph, FlowNode, Jump};
use crate::code::function::{Functions, InstructionId};
use crate::code::token_kinds::TokenKinds;
use crate::timing::life::{LifePiece, PieceSink, StateCause, StateCycles, WaveLife, WaveState};
use crate::timing::path::{PlacedRun, WavePath};
use crate::timing::waits::PendingStep;

/// Rows that get their memory together, so that the cost follows the code that ran and not the size of the shader.
const PAGE: usize = 64;

/// The lives of the whole waves of one listing.
pub(crate) struct Lives {
    pub(crate) waves: u64,
    pub(crate) residence: Residence,
    pub(crate) states: StateCycles,
    /// In order of their ids.
    pub(crate) instructions: Vec<ChargedInstruction>,
    /// In order of their ids.
    pub(crate) waits: Vec<WaitProfile>,
    /// By pipe, the clocks of the waits on it in which the SIMD worked; `None` unless that was asked for.
    pub(crate) hidden: Option<[u64; Pipe::ALL.len()]>,
    jumps: Vec<Jump>,
    entries: Vec<InstructionId>,
}

/// An executed instruction, with the part of the waves' lives that is its own.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChargedInstruction {
    pub(crate) id: InstructionId,
    pub(crate) hits: u64,
    pub(crate) cycles: u64,
    /// The clocks that its tokens say it took to issue.
    pub(crate) token_cycles: u64,
}

/// What a wait instruction mostly waited for.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WaitProfile {
    pub(crate) id: InstructionId,
    pub(crate) on: Option<Pipe>,
    pub(crate) awaited: Option<AwaitedInstruction>,
}

/// The instruction that a wait awaited for the most clocks. The means are over the times that it did.
#[derive(Clone, Copy, Debug)]
pub(crate) struct AwaitedInstruction {
    pub(crate) id: InstructionId,
    /// From its issue to the wait's start.
    pub(crate) mean_lead: f64,
    /// From its issue to the wait's end.
    pub(crate) mean_latency: f64,
}

impl Lives {
    /// The executed graph. Its nodes are the `instructions`.
    pub(crate) fn flow_graph(&self, functions: Functions) -> FlowGraph {
        let node = |charged: &ChargedInstruction| FlowNode {
            id: charged.id,
            hits: charged.hits,
            is_end: functions.class(charged.id) == StepClass::End,
        };
        FlowGraph::new(&self.instructions.iter().map(node).collect::<Vec<_>>(), &self.jumps, &self.entries)
    }

    /// Those of the `instructions`.
    pub(crate) fn ids(&self) -> Vec<InstructionId> {
        self.instructions.iter().map(|charged| charged.id).collect()
    }

    /// The part of the waves' lives that so many clocks are.
    pub(crate) fn share(&self, cycles: u64) -> f64 {
        cycles as f64 / self.residence.wave_cycles.max(1) as f64
    }

    pub(crate) fn per_wave(&self, total: u64) -> f64 {
        total as f64 / self.waves as f64
    }
}

#[derive(Clone, Copy, Default)]
struct RowSums {
    hits: u64,
    cycles: u64,
    token_cycles: u64,
    /// The times that it branched to its row's target.
    taken: u64,
}

/// The executions of one wait that awaited one instruction, or none.
#[derive(Clone, Copy)]
struct WaitSums {
    row: u32,
    awaited: Option<(InstructionId, Pipe)>,
    hits: u64,
    cycles: u64,
    lead: u64,
}

struct LifePage {
    rows: [RowSums; PAGE],
    waits: Vec<WaitSums>,
}

impl Default for LifePage {
    fn default() -> Self {
        Self { rows: [RowSums::default(); PAGE], waits: Vec::new() }
    }
}

fn add_wait(waits: &mut Vec<WaitSums>, more: WaitSums) {
    match waits.iter_mut().find(|known| known.row == more.row && known.awaited == more.awaited) {
        Some(known) => {
            known.hits += more.hits;
            known.cycles = known.cycles.wrapping_add(more.cycles);
            known.lead = known.lead.wrapping_add(more.lead);
        }
        None => waits.push(more),
    }
}

/// What is kept of a wave between its stretches.
#[derive(Default)]
pub(super) struct LifeInProgress {
    life: WaveLife,
    /// The indirect jump that it has just made.
    jumped_from: Option<InstructionId>,
}

/// The wave that a stretch is of.
#[derive(Clone, Copy)]
pub(super) struct WaveFacts {
    pub(super) simd: TracedSimd,
    pub(super) stage: u32,
    pub(super) wave_size: u8,
    pub(super) is_first_stretch: bool,
}

/// The sums of one listing so far.
#[derive(Default)]
pub(super) struct LifeSums {
    /// By their first row.
    pages: BTreeMap<InstructionId, Box<LifePage>>,
    states: StateCycles,
    /// By source and target. Branches are counted in their rows.
    indirect_jumps: BTreeMap<(InstructionId, InstructionId), u64>,
    entries: BTreeSet<InstructionId>,
    spans: Vec<WaveSpan>,
    /// `None` unless the hidden part of the waits is asked for.
    activity: Option<BTreeMap<TracedSimd, SimdActivity>>,
}

/// Takes the pieces of the steps in one page. Only with `FINDS_HIDDEN` does it have an `activity`.
struct PageSink<'a, const FINDS_HIDDEN: bool> {
    states: &'a mut StateCycles,
    waits: &'a mut Vec<WaitSums>,
    activity: Option<&'a mut SimdActivity>,
    /// For each row of the function; empty without an `activity`.
    workloads: &'a [Workload],
    row: u32,
}

impl<const FINDS_HIDDEN: bool> PieceSink for PageSink<'_, FINDS_HIDDEN> {
    #[inline(always)]
    fn piece(&mut self, piece: LifePiece) {
        self.states.add(piece);
        if FINDS_HIDDEN
            && piece.state == WaveState::Issue
            && let Some(activity) = &mut self.activity
        {
            // A matrix unit works on long after the instruction has issued.
            let end = match (piece.on, self.workloads[self.row as usize].cost) {
                (Some(StateCause::Matrix), Cost::Cycles(cost)) => piece.start.saturating_add(cost.into()),
                _ => piece.end,
            };
            activity.work(piece.start, end);
        }
    }

    fn waited(&mut self, piece: LifePiece, awaited: Option<PendingStep>) {
        let lead = awaited.map_or(0, |step| piece.start.saturating_sub(step.issue));
        let awaited = awaited.and_then(|step| Some((step.id, step.pipe?)));
        add_wait(self.waits, WaitSums { row: self.row, awaited, hits: 1, cycles: piece.cycles(), lead });
        if let (Some(activity), Some((_, on))) = (&mut self.activity, awaited) {
            activity.wait(piece.start, piece.end, on);
        }
    }
}

impl LifeSums {
    pub(super) fn new(finds_hidden: bool) -> Self {
        Self { activity: finds_hidden.then(BTreeMap::new), ..Self::default() }
    }

    /// Adds the next stretch of a wave that is whole, or may still turn out so.
    pub(super) fn add(
        &mut self,
        path: &WavePath,
        wave: WaveFacts,
        progress: &mut LifeInProgress,
        functions: Functions,
    ) {
        if wave.is_first_stretch {
            progress.life.begin(path);
            progress.jumped_from = None;
            self.entries.extend(path.runs[0].first);
        }
        progress.life.enter(path);
        for run in path.placed() {
            if let Some(from) = progress.jumped_from.take() {
                *self.indirect_jumps.entry((from, run.first)).or_default() += 1;
            }
            let last = run.first.after(run.executions.len() as u32 - 1);
            let ends_in_branch = run.ends_taken && path.executions()[run.executions.end - 1].kind == TokenKinds::TAKEN;
            if run.ends_taken && !ends_in_branch {
                progress.jumped_from = Some(last);
            }
            let run = PlacedRun { ends_taken: ends_in_branch, ..run };
            if self.activity.is_some() {
                self.add_run::<true>(path, run, wave, &mut progress.life, functions);
            } else {
                self.add_run::<false>(path, run, wave, &mut progress.life, functions);
            }
        }
        if !path.goes_on {
            let WaveLife { start, cursor: end, .. } = progress.life;
            self.spans.push(WaveSpan { simd: wave.simd, start, end, stage: wave.stage });
        }
    }

    fn add_run<const FINDS_HIDDEN: bool>(
        &mut self,
        path: &WavePath,
        run: PlacedRun,
        wave: WaveFacts,
        life: &mut WaveLife,
        functions: Functions,
    ) {
        let function = functions.get(run.first.function);
        let workloads = if FINDS_HIDDEN { functions.workloads(run.first.function, wave.wave_size) } else { &[] };
        let mut activity = self.activity.as_mut().map(|by_simd| by_simd.entry(wave.simd).or_default());
        let mut id = run.first;
        let mut executions = run.executions;
        while !executions.is_empty() {
            let first_row = id.row as usize % PAGE;
            let count = executions.len().min(PAGE - first_row);
            let page = self.pages.entry(InstructionId { row: id.row - first_row as u32, ..id }).or_default();
            let mut sink = PageSink::<FINDS_HIDDEN> {
                states: &mut self.states,
                waits: &mut page.waits,
                activity: activity.as_deref_mut(),
                workloads,
                row: id.row,
            };
            let steps = path.executions()[executions.start..=executions.start + count].array_windows();
            let rows = page.rows[first_row..].iter_mut().zip(&function.facts[id.row as usize..]);
            for (&[execution, next], (sums, &facts)) in steps.zip(rows) {
                let before = life.cursor;
                sink.row = id.row;
                life.step(function, id, facts, execution, next, &mut sink);
                sums.hits += 1;
                sums.cycles = sums.cycles.wrapping_add(life.cursor - before);
                sums.token_cycles += u64::from(execution.cycles);
                id.row += 1;
            }
            executions.start += count;
            if run.ends_taken && executions.is_empty() {
                page.rows[first_row + count - 1].taken += 1;
            }
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (first, other) in other.pages {
            let page = self.pages.entry(first).or_default();
            for (sums, more) in page.rows.iter_mut().zip(other.rows) {
                sums.hits += more.hits;
                sums.cycles = sums.cycles.wrapping_add(more.cycles);
                sums.token_cycles += more.token_cycles;
                sums.taken += more.taken;
            }
            for more in other.waits {
                add_wait(&mut page.waits, more);
            }
        }
        self.states.merge(&other.states);
        for (jump, count) in other.indirect_jumps {
            *self.indirect_jumps.entry(jump).or_default() += count;
        }
        self.entries.extend(other.entries);
        self.spans.extend(other.spans);
        if let (Some(by_simd), Some(others)) = (&mut self.activity, other.activity) {
            for (simd, activity) in others {
                by_simd.entry(simd).or_default().merge(activity);
            }
        }
    }

    /// `None` if no wave was whole.
    pub(super) fn finish(self, functions: Functions) -> Option<Lives> {
        if self.spans.is_empty() {
            return None;
        }
        let mut instructions = Vec::with_capacity(self.pages.len() * PAGE);
        let mut waits = Vec::new();
        let mut jumps: Vec<_> =
            self.indirect_jumps.into_iter().map(|((from, to), count)| Jump { from, to, count }).collect();
        for (first, mut page) in self.pages {
            for (row, sums) in (first.row..).zip(&page.rows).filter(|(_, sums)| sums.hits > 0) {
                let id = InstructionId { row, ..first };
                instructions.push(ChargedInstruction {
                    id,
                    hits: sums.hits,
                    cycles: sums.cycles,
                    token_cycles: sums.token_cycles,
                });
                if sums.taken > 0
                    && let Some(row) = functions.row(id).target
                {
                    jumps.push(Jump { from: id, to: InstructionId { row, ..first }, count: sums.taken });
                }
            }
            // The order decides between equals, and must not depend on the threads.
            page.waits.sort_unstable_by_key(|sums| (sums.row, sums.awaited));
            waits.extend(page.waits.chunk_by(|a, b| a.row == b.row).map(|sums| profile_of_wait(first.function, sums)));
        }
        instructions.shrink_to_fit();
        let hidden = self.activity.map(|by_simd| {
            let mut hidden = [0; _];
            by_simd.into_values().for_each(|activity| activity.add_hidden(&mut hidden));
            hidden
        });
        Some(Lives {
            waves: self.spans.len() as u64,
            residence: Residence::of(self.spans),
            states: self.states,
            instructions,
            waits,
            hidden,
            jumps,
            entries: self.entries.into_iter().collect(),
        })
    }
}

/// From all the sums of one wait.
fn profile_of_wait(function: u32, all: &[WaitSums]) -> WaitProfile {
    let mut by_pipe = BTreeMap::<Option<Pipe>, u64>::new();
    for sums in all {
        let cycles = by_pipe.entry(sums.awaited.map(|(_, pipe)| pipe)).or_default();
        *cycles = cycles.saturating_add(sums.cycles);
    }
    let on = by_pipe.into_iter().max_by_key(|&(_, cycles)| cycles).and_then(|(pipe, _)| pipe);
    let longest = all.iter().filter_map(|sums| Some((sums.awaited?.0, sums))).max_by_key(|(_, sums)| sums.cycles);
    let awaited = longest.map(|(id, sums)| AwaitedInstruction {
        id,
        mean_lead: sums.lead as f64 / sums.hits as f64,
        mean_latency: (sums.lead as f64 + sums.cycles as f64) / sums.hits as f64,
    });
    WaitProfile { id: InstructionId { function, row: all[0].row }, on, awaited }
}
