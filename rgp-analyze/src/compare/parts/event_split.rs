//! The parts of one event's change.
//!
//! By Little's law an event's time is its waves, times their mean life, over the waves in flight. A change of a product
//! is split by the logarithmic mean Divisia index (Ang, 2005): each factor gets the logarithm of its ratio, times the
//! logarithmic mean of the two products. That leaves no remainder, favours no factor, and only changes sign if the
//! sides are swapped.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use rgp_format::Stage;

use crate::compare::parts::part::{Part, PartDetail, PartKind};
use crate::compare::repeats::RepeatedEvent;
use crate::compare::wave_time::WaveTime;
use crate::ledger::cause::LedgerCause;

/// The time that goes to each part.
#[derive(Clone, Debug, Default)]
pub(in crate::compare) struct PartAmounts(pub(super) BTreeMap<Part, f64>);

impl PartAmounts {
    pub(super) fn add(&mut self, part: impl Into<Part>, ticks: f64) {
        *self.0.entry(part.into()).or_default() += ticks;
    }

    pub(super) fn of_kind(&self, kind: PartKind) -> f64 {
        self.0.iter().filter(|(part, _)| part.kind == kind).map(|(_, ticks)| ticks).sum()
    }
}

/// The waves of one event, or of several, in a typical run.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EventWaves {
    pub(super) ticks: f64,
    pub(super) waves: f64,
    /// The sum of their lives.
    pub(super) wave_ticks: f64,
}

impl EventWaves {
    pub(super) fn in_flight(self) -> f64 {
        self.wave_ticks / self.ticks
    }

    pub(super) fn life(self) -> f64 {
        self.wave_ticks / self.waves
    }
}

impl AddAssign for EventWaves {
    fn add_assign(&mut self, more: Self) {
        self.ticks += more.ticks;
        self.waves += more.waves;
        self.wave_ticks += more.wave_ticks;
    }
}

/// An event in a typical run: the sums over all its runs, scaled to its median time.
pub(super) struct TypicalEvent<'a> {
    repeated: &'a RepeatedEvent,
    pub(super) totals: EventWaves,
    /// Its time in all runs together.
    summed_ticks: f64,
}

/// One stage of it.
struct TypicalStage<'a> {
    waves: f64,
    wave_ticks: f64,
    time: &'a WaveTime,
}

impl<'a> TypicalEvent<'a> {
    pub(super) fn of(repeated: &'a RepeatedEvent) -> Self {
        let summed_ticks = repeated.readings.iter().map(|reading| reading.cost.time.ticks).sum();
        let mut event =
            Self { repeated, totals: EventWaves { ticks: repeated.ticks(), ..EventWaves::default() }, summed_ticks };
        for shader in &repeated.event.shaders {
            if let Some(stage) = event.stage(shader.stage) {
                event.totals.waves += stage.waves;
                event.totals.wave_ticks += stage.wave_ticks;
            }
        }
        event
    }

    /// `None` unless its waves took some time.
    fn stage(&self, stage: Stage) -> Option<TypicalStage<'a>> {
        let time = &self.repeated.event.shaders.iter().find(|shader| shader.stage == stage)?.time;
        let wave_ticks = time.ticks * self.totals.ticks / self.summed_ticks;
        (wave_ticks > 0.0).then(|| TypicalStage {
            waves: time.waves / self.repeated.readings.len() as f64,
            wave_ticks,
            time,
        })
    }

    /// All slots in its time, for each one that it filled. `None` without a ledger.
    fn slots_per_filled(&self) -> Option<f64> {
        Some(self.summed_ticks / self.repeated.event.empty_slots.running_ns()?)
    }
}

/// The logarithmic mean of two positive numbers: their difference over the difference of their logarithms.
fn log_mean(a: f64, b: f64) -> f64 {
    if (b / a - 1.0).abs() < 1e-9 { a } else { (b - a) / (b / a).ln() }
}

/// Adds the parts of an event that both sides have. `clock_ratio` is the new clock over the base's. Nothing is added
/// for an event whose waves are unknown.
pub(super) fn split_event(base: &TypicalEvent, new: &TypicalEvent, clock_ratio: f64, amounts: &mut PartAmounts) {
    if base.totals.wave_ticks <= 0.0 || new.totals.wave_ticks <= 0.0 {
        if base.totals.waves != new.totals.waves {
            amounts.add(PartKind::MoreWaves, new.totals.ticks - base.totals.ticks);
        }
        return;
    }
    let weight = log_mean(base.totals.ticks, new.totals.ticks);
    split_in_flight(base, new, weight, amounts);
    // The stages' lives add up, so each tick of them is worth the same.
    let worth = weight / log_mean(base.totals.wave_ticks, new.totals.wave_ticks);
    for &stage in Stage::ALL {
        match (base.stage(stage), new.stage(stage)) {
            (Some(base), Some(new)) => split_stage(&base, &new, worth, clock_ratio, amounts),
            (Some(base), None) => amounts.add(PartKind::MoreWaves, -worth * base.wave_ticks),
            (None, Some(new)) => amounts.add(PartKind::MoreWaves, worth * new.wave_ticks),
            (None, None) => {}
        }
    }
}

fn split_stage(base: &TypicalStage, new: &TypicalStage, worth: f64, clock_ratio: f64, amounts: &mut PartAmounts) {
    let weight = worth * log_mean(base.wave_ticks, new.wave_ticks);
    amounts.add(PartKind::MoreWaves, weight * (new.waves / base.waves).ln());
    amounts.add(PartKind::Clock, -weight * clock_ratio.ln());

    let base_life = base.wave_ticks / base.waves;
    let new_life_at_base_clock = new.wave_ticks / new.waves * clock_ratio;
    let per_tick_of_life = weight / log_mean(base_life, new_life_at_base_clock);
    if !base.time.has_states() || !new.time.has_states() {
        amounts.add(PartKind::LongerWaves, per_tick_of_life * (new_life_at_base_clock - base_life));
        return;
    }
    // The traced waves give the shares, and all waves the life that is shared out.
    for (side, life) in [(base, -base_life), (new, new_life_at_base_clock)] {
        for (state, share) in side.time.shares() {
            let part = Part { kind: PartKind::LongerWaves, detail: Some(PartDetail::State(state.state, state.on)) };
            amounts.add(part, per_tick_of_life * life * share);
        }
    }
}

/// The waves in flight are all slots over the slots for each filled one, and that is 1 plus a ratio for each cause.
fn split_in_flight(base: &TypicalEvent, new: &TypicalEvent, weight: f64, amounts: &mut PartAmounts) {
    let mut left = weight * (base.totals.in_flight() / new.totals.in_flight()).ln();
    let Some((base_slots, new_slots)) = base.slots_per_filled().zip(new.slots_per_filled()) else {
        amounts.add(PartKind::FewerInFlight, left);
        return;
    };
    let part = |cause| Part { kind: PartKind::FewerInFlight, detail: Some(PartDetail::Ledger(cause)) };
    let per_slot = weight / log_mean(base_slots, new_slots);
    let ratios = base.repeated.event.empty_slots.ratios().zip(new.repeated.event.empty_slots.ratios());
    for ((cause, base_ratio), (_, new_ratio)) in ratios {
        let ticks = per_slot * (new_ratio - base_ratio);
        amounts.add(part(cause), ticks);
        left -= ticks;
    }
    amounts.add(part(LedgerCause::Gap), left);
}
