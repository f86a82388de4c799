//! The part of the waves' lives that a page of rows is charged with.
//!
//! Most instructions are ordinary: their charge follows from their neighbours' times alone, and is added in vectors. The
//! others are *stepped*, one at a time, by [`WaveLife::step`], which the plain twin uses for all. A wait, and an instruction
//! that it may wait for, is ordinary but for the counters.

use std::collections::BTreeMap;

use rgp_format::code::pipes::{Cost, Pipe, StepClass, Workload};

use super::costs::ExecutionCosts;
use super::row_sums::RowSums;
use super::simd_use::SimdActivity;
use crate::code::function::{Function, InstructionId, PAGE, StepFacts};
use crate::timing::life::{LifePiece, PieceSink, StateCause, StateCycles, WaveLife, WaveState};
use crate::timing::path::{PathStretch, WavePath};
use crate::timing::waits::PendingStep;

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

/// The executions of one wait that awaited one instruction, or none.
#[derive(Clone, Copy)]
struct WaitSums {
    row: u32,
    awaited: Option<(InstructionId, Pipe)>,
    hits: u64,
    cycles: u64,
    lead: u64,
}

/// The waits of a page.
struct PageWaits {
    sums: Vec<WaitSums>,
    /// By row, the sums that it last added to. A wait mostly awaits the same again.
    last: [u32; PAGE],
}

impl PageWaits {
    #[inline(always)]
    fn add(&mut self, more: WaitSums) {
        let is_same = |known: &WaitSums| known.row == more.row && known.awaited == more.awaited;
        let last = &mut self.last[more.row as usize % PAGE];
        if !self.sums.get(*last as usize).is_some_and(is_same) {
            *last = self.sums.iter().position(is_same).unwrap_or(self.sums.len()) as u32;
        }
        let Some(known) = self.sums.get_mut(*last as usize) else { return self.sums.push(more) };
        known.hits += more.hits;
        known.cycles = known.cycles.wrapping_add(more.cycles);
        known.lead = known.lead.wrapping_add(more.lead);
    }
}

// The sums of a row. The first three are as in `ExecutionCosts`, and leave out the executions that were stepped.
const CHARGED: usize = 0;
const HELD: usize = 1;
const ISSUING: usize = 2;
const TOKEN_CYCLES: usize = 3;

pub(super) struct LifePage {
    sums: RowSums<4>,
    /// By row, how many more hits it has than the one before.
    more_hits: [u64; PAGE + 1],
    /// The times that it branched to its row's target.
    taken: [u64; PAGE],
    /// The charges of the executions that were stepped. Their states have been counted.
    stepped: [u64; PAGE],
    waits: PageWaits,
}

impl Default for LifePage {
    fn default() -> Self {
        let waits = PageWaits { sums: Vec::new(), last: [0; _] };
        Self { sums: RowSums::default(), more_hits: [0; _], taken: [0; _], stepped: [0; _], waits }
    }
}

/// What it takes to step through a part of a path.
pub(super) struct PageSteps<'a> {
    pub(super) function: &'a Function,
    pub(super) path: &'a WavePath,
    pub(super) life: &'a mut WaveLife,
    pub(super) states: &'a mut StateCycles,
}

/// Takes the pieces of a step. Only with `FINDS_HIDDEN` does it have an `activity`.
struct PageSink<'a, const FINDS_HIDDEN: bool> {
    states: &'a mut StateCycles,
    waits: &'a mut PageWaits,
    activity: Option<&'a mut SimdActivity>,
    /// For each row of the function; empty without an `activity`.
    workloads: &'a [Workload],
    row: u32,
}

impl<const FINDS_HIDDEN: bool> PieceSink for PageSink<'_, FINDS_HIDDEN> {
    #[inline(always)]
    fn piece(&mut self, piece: LifePiece) {
        self.states.add(piece.state, piece.on, piece.cycles());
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

    #[inline(always)]
    fn waited(&mut self, piece: LifePiece, awaited: Option<PendingStep>) {
        let lead = awaited.map_or(0, |step| piece.start.saturating_sub(step.issue));
        let awaited = awaited.and_then(|step| Some((step.id, step.pipe?)));
        self.waits.add(WaitSums { row: self.row, awaited, hits: 1, cycles: piece.cycles(), lead });
        if FINDS_HIDDEN && let (Some(activity), Some((_, on))) = (&mut self.activity, awaited) {
            activity.wait(piece.start, piece.end, on);
        }
    }
}

impl LifePage {
    /// Adds a run that lies in this page. The plain twin of [`add`](Self::add).
    pub(super) fn add_plainly<const FINDS_HIDDEN: bool>(
        &mut self,
        run: &PathStretch,
        PageSteps { function, path, life, states }: PageSteps,
        activity: Option<&mut SimdActivity>,
        workloads: &[Workload],
    ) {
        self.count(run);
        let mut sink = PageSink::<FINDS_HIDDEN> { states, waits: &mut self.waits, activity, workloads, row: 0 };
        let executions = path.executions()[run.executions.start..=run.executions.end].array_windows();
        let mut id = run.first;
        for (&[execution, next], &facts) in executions.zip(&function.facts[id.row as usize..]) {
            let row = id.row as usize % PAGE;
            let before = life.cursor;
            sink.row = id.row;
            life.step(function, id, facts, execution, next, &mut sink);
            self.stepped[row] = self.stepped[row].wrapping_add(life.cursor - before);
            self.sums.add_one(TOKEN_CYCLES, row, execution.cycles.into());
            id.row += 1;
        }
    }

    /// `costs` have the charges of the path, which lies [within](WaveLife::is_within) the life.
    #[inline(always)]
    pub(super) fn add(&mut self, run: &PathStretch, steps: &mut PageSteps, costs: &ExecutionCosts) {
        self.count(run);
        let first_row = run.first.row as usize % PAGE;
        let first = run.executions.start;
        let count = run.executions.len();
        let values = [&costs.charged[..], &costs.held, &costs.issuing, &costs.cycles];
        self.sums.add(first_row, values, run.executions.clone(), costs.bound);

        let rows = steps.function.pages[run.first.row as usize / PAGE];
        let in_run = |rows: u64| rows >> first_row & u64::MAX >> (PAGE - count);
        let waits = in_run(rows.waits);
        // The first and the last of a stretch take the life over and hand it on.
        let is_last = run.executions.end + 1 == steps.path.executions().len();
        let ends = u64::from(first == 1) | u64::from(is_last) << (count - 1);
        let stepped = ends | in_run(rows.special) | costs.may_fetch(run.executions.clone()) & !waits;
        let mut left = stepped | waits | in_run(rows.counted);
        while left != 0 {
            let offset = left.trailing_zeros();
            left &= left - 1;
            let id = run.first.after(offset);
            let index = first + offset as usize;
            if stepped >> offset & 1 == 1 {
                self.step(id, index, steps, costs);
            } else if waits >> offset & 1 == 1 {
                self.wait(id, index, steps, costs.charged[index].into());
            } else {
                steps.life.issue(steps.function, id, steps.path.executions()[index]);
            }
        }
    }

    /// Steps the execution `index`, in place of its measured charge.
    #[inline(never)]
    fn step(&mut self, id: InstructionId, index: usize, steps: &mut PageSteps, costs: &ExecutionCosts) {
        let PageSteps { function, path, life, states } = steps;
        let &[before, execution, next] = &path.executions()[index - 1..=index + 1] else { return };
        if index > 1 {
            life.cursor = life.cursor.max(before.end().min(execution.start()));
        }
        let start = life.cursor;
        let mut sink =
            PageSink::<false> { states, waits: &mut self.waits, activity: None, workloads: &[], row: id.row };
        life.step(function, id, function.facts[id.row as usize], execution, next, &mut sink);
        let row = id.row as usize % PAGE;
        self.stepped[row] = self.stepped[row].wrapping_add(life.cursor - start);
        for (sum, values) in [(CHARGED, &costs.charged), (HELD, &costs.held), (ISSUING, &costs.issuing)] {
            self.sums.add_one(sum, row, u64::from(values[index]).wrapping_neg());
        }
    }

    /// Finds what the wait `index`, which is charged so many `cycles`, was for.
    #[inline(always)]
    fn wait(&mut self, id: InstructionId, index: usize, steps: &mut PageSteps, cycles: u64) {
        let PageSteps { function, path, life, states } = steps;
        let &[execution, next] = &path.executions()[index..=index + 1] else { return };
        let end = execution.end().min(next.start());
        let awaited = life.wait(function, id, execution, end);
        let on = awaited.and_then(|step| step.pipe).map(StateCause::from);
        let piece = LifePiece { state: WaveState::Wait, on, start: end - cycles, end };
        let mut sink =
            PageSink::<false> { states, waits: &mut self.waits, activity: None, workloads: &[], row: id.row };
        sink.piece(piece);
        sink.waited(piece, awaited);
    }

    #[inline(always)]
    fn count(&mut self, run: &PathStretch) {
        let first = run.first.row as usize % PAGE;
        let end = first + run.executions.len();
        self.more_hits[first] = self.more_hits[first].wrapping_add(1);
        self.more_hits[end] = self.more_hits[end].wrapping_sub(1);
        self.taken[end - 1] += u64::from(run.ends_taken);
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.sums.merge(&other.sums);
        let pairs = [
            (&mut self.more_hits[..], &other.more_hits[..]),
            (&mut self.taken, &other.taken),
            (&mut self.stepped, &other.stepped),
        ];
        for (sums, more) in pairs {
            sums.iter_mut().zip(more).for_each(|(sum, &more)| *sum = sum.wrapping_add(more));
        }
        other.waits.sums.into_iter().for_each(|more| self.waits.add(more));
    }

    /// The executed instructions of the page that begins at `first`, each with the times that it branched.
    pub(super) fn instructions(&self, first: InstructionId) -> impl Iterator<Item = (ChargedInstruction, u64)> {
        let mut hits = 0_u64;
        (0..PAGE).filter_map(move |row| {
            hits = hits.wrapping_add(self.more_hits[row]);
            let id = first.after(row as u32);
            let sums = self.sums.of(row);
            let cycles = self.stepped[row].wrapping_add(sums[CHARGED]);
            (hits > 0)
                .then(|| (ChargedInstruction { id, hits, cycles, token_cycles: sums[TOKEN_CYCLES] }, self.taken[row]))
        })
    }

    /// Counts the states of the executions that were not stepped. `facts` begin with the page's first row.
    pub(super) fn add_measured_states(&self, facts: &[StepFacts], states: &mut StateCycles) {
        for (row, facts) in facts.iter().enumerate().take(PAGE) {
            let [charged, held, issuing, _] = self.sums.of(row);
            match facts.class {
                StepClass::Pipe(pipe) => {
                    states.add(WaveState::Idle, None, charged.wrapping_sub(held).wrapping_sub(issuing));
                    states.add(WaveState::Stall, Some(pipe.into()), held);
                    states.add(WaveState::Issue, Some(pipe.into()), issuing);
                }
                StepClass::DependencyWait | StepClass::Filler => states.add(WaveState::Idle, None, charged),
                StepClass::Sleep => states.add(WaveState::Sleep, None, charged),
                // Their states were counted one at a time.
                StepClass::Wait | StepClass::Barrier | StepClass::End => {}
            }
        }
    }

    /// In order of their rows.
    pub(super) fn add_wait_profiles(mut self: Box<Self>, function: u32, profiles: &mut Vec<WaitProfile>) {
        let sums = &mut self.waits.sums;
        // The order decides between equals, and must not depend on the threads.
        sums.sort_unstable_by_key(|sums| (sums.row, sums.awaited));
        profiles.extend(sums.chunk_by(|a, b| a.row == b.row).map(|sums| profile_of_wait(function, sums)));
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
