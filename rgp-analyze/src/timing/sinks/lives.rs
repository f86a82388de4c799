//! Adds up the lives of the whole waves of one listing: by state, by instruction and by what each wait awaited.

use std::collections::{BTreeMap, BTreeSet};

use rgp_format::code::pipes::{Pipe, StepClass};
use rgp_format::sqtt::scan::ScanKernel;

use super::costs::ExecutionCosts;
use super::life_page::{ChargedInstruction, LifePage, PageSteps, WaitProfile};
use super::simd_use::{Residence, SimdActivity, TracedSimd, WaveSpan};
use crate::code::flow_graph::{FlowGraph, FlowNode, Jump};
use crate::code::function::{Functions, InstructionId, PAGE};
use crate::code::token_kinds::TokenKinds;
use crate::timing::life::{StateCycles, WaveLife};
use crate::timing::path::{PathStretch, WavePath};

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

impl LifeSums {
    pub(super) fn new(finds_hidden: bool) -> Self {
        Self { activity: finds_hidden.then(BTreeMap::new), ..Self::default() }
    }

    /// Adds the next stretch of a wave that is whole, or may still turn out so. It is quicker with the `measured`
    /// costs of the path.
    pub(super) fn add(
        &mut self,
        path: &WavePath,
        wave: WaveFacts,
        progress: &mut LifeInProgress,
        functions: Functions,
        measured: Option<(ScanKernel, &mut ExecutionCosts)>,
    ) {
        if wave.is_first_stretch {
            progress.life.begin(path);
            progress.jumped_from = None;
            self.entries.extend(path.runs[0].first);
        }
        progress.life.enter(path);
        let measured = measured.filter(|_| progress.life.is_within(path)).and_then(|(kernel, costs)| {
            let is_in_order = kernel.run(
                #[inline(always)]
                || costs.measure_charges(),
            );
            is_in_order.then_some((kernel, &*costs))
        });
        for run in path.placed() {
            if let Some(from) = progress.jumped_from.take() {
                *self.indirect_jumps.entry((from, run.first)).or_default() += 1;
            }
            let last = run.first.after(run.executions.len() as u32 - 1);
            let ends_in_branch = run.ends_taken && path.executions()[run.executions.end - 1].kind == TokenKinds::TAKEN;
            if run.ends_taken && !ends_in_branch {
                progress.jumped_from = Some(last);
            }
            let run = PathStretch { ends_taken: ends_in_branch, ..run };
            match measured {
                Some((kernel, costs)) => kernel.run(
                    #[inline(always)]
                    || self.add_measured_run(path, run, costs, &mut progress.life, functions),
                ),
                None if self.activity.is_some() => self.add_run::<true>(path, run, wave, &mut progress.life, functions),
                None => self.add_run::<false>(path, run, wave, &mut progress.life, functions),
            }
        }
        if !path.goes_on {
            let WaveLife { start, cursor: end, .. } = progress.life;
            self.spans.push(WaveSpan { simd: wave.simd, start, end, stage: wave.stage });
        }
    }

    /// The plain twin of [`add_measured_run`](Self::add_measured_run).
    fn add_run<const FINDS_HIDDEN: bool>(
        &mut self,
        path: &WavePath,
        run: PathStretch,
        wave: WaveFacts,
        life: &mut WaveLife,
        functions: Functions,
    ) {
        let function = functions.get(run.first.function);
        let workloads = if FINDS_HIDDEN { functions.workloads(run.first.function, wave.wave_size) } else { &[] };
        let mut activity = self.activity.as_mut().map(|by_simd| by_simd.entry(wave.simd).or_default());
        for part in run.by_page() {
            let steps = PageSteps { function, path, life, states: &mut self.states };
            let page = self.pages.entry(part.page()).or_default();
            page.add_plainly::<FINDS_HIDDEN>(&part, steps, activity.as_deref_mut(), workloads);
        }
    }

    #[inline(always)]
    fn add_measured_run(
        &mut self,
        path: &WavePath,
        run: PathStretch,
        costs: &ExecutionCosts,
        life: &mut WaveLife,
        functions: Functions,
    ) {
        let function = functions.get(run.first.function);
        let mut steps = PageSteps { function, path, life, states: &mut self.states };
        for part in run.by_page() {
            self.pages.entry(part.page()).or_default().add(&part, &mut steps, costs);
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        for (first, other) in other.pages {
            self.pages.entry(first).or_default().merge(*other);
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
    pub(super) fn finish(mut self, functions: Functions) -> Option<Lives> {
        if self.spans.is_empty() {
            return None;
        }
        let mut instructions = Vec::with_capacity(self.pages.len() * PAGE);
        let mut waits = Vec::new();
        let mut jumps: Vec<_> =
            self.indirect_jumps.into_iter().map(|((from, to), count)| Jump { from, to, count }).collect();
        for (first, page) in self.pages {
            let function = functions.get(first.function);
            for (charged, taken) in page.instructions(first) {
                instructions.push(charged);
                if taken > 0
                    && let Some(row) = function.rows[charged.id.row as usize].target
                {
                    jumps.push(Jump { from: charged.id, to: InstructionId { row, ..first }, count: taken });
                }
            }
            page.add_measured_states(&function.facts[first.row as usize..], &mut self.states);
            page.add_wait_profiles(first.function, &mut waits);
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
