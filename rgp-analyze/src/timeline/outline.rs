//! The *outline* of a capture: a [`Timeline`] that lacks the edges of its waves, and each event's activity, pipeline,
//! submission and frame.
//!
//! The whole capture's `summary` and its warnings need no more. It keeps nothing for each wave and sorts nothing.

use rgp_format::container::{Container, Profile};
use rgp_format::sqtt::scan::ScanKernel;

use super::clock_sync::ns_per_period;
use super::data::Timeline;
use super::recording::Recording;
use crate::decode::clock_lines::ClockLines;
use crate::decode::trace::Decoded;
use crate::decode::wave_totals::{Folding, WaveTotals};
use crate::parallel;
use crate::time::{Cycles, Ticks};

/// How to decode for an outline. `None` for a profiler's folder, whose size and clock only its whole traces may show.
pub(crate) fn folding(profile: &Profile, kernel: ScanKernel) -> Option<Folding> {
    if matches!(profile.container, Container::Att | Container::IntelMeasure) {
        return None;
    }
    Some(Folding { ticks_per_period: ns_per_period(profile.gpu.as_ref()?.timestamp_hz?), kernel })
}

impl Timeline {
    /// `None` if an outline will not do: a warning gives the share of the waves of no event, which takes all edges.
    pub(crate) fn outline(
        profile: &Profile,
        decoded: Vec<Decoded>,
        kernel: ScanKernel,
    ) -> Result<Option<Self>, String> {
        let (mut timeline, strays) = Self::unswept(profile, decoded)?;
        if strays.is_empty() {
            timeline.add_up_waves(kernel);
        } else if timeline.recordings.iter().all(|recording| recording.trace.edges.forgotten() == 0) {
            timeline.sweep(&strays, false);
        } else {
            return Ok(None);
        }
        timeline.report();
        Ok(Some(timeline))
    }

    fn add_up_waves(&mut self, kernel: ScanKernel) {
        let totals =
            parallel::map(self.recordings.iter().collect(), self.has_many_edges(), |one| one.wave_totals(kernel));
        self.wave_time = totals.iter().map(|totals| totals.wave_time).sum();
        let with_clocks = totals.iter().zip(&self.recordings);
        self.busy = with_clocks.flat_map(|(totals, one)| totals.busy_from(one.clock.lines().origin)).collect();
    }
}

impl Recording {
    /// Its times count from the clock's first sample.
    fn wave_totals(&self, kernel: ScanKernel) -> WaveTotals {
        let lines = ClockLines { origin: Ticks::ZERO, ..self.clock.lines() };
        let mut totals = self.trace.folded.clone();
        totals.add(&self.trace.edges, Cycles::MAX, lines.reader(), kernel);
        totals
    }
}
