//! What is particular to a profiler's traces: its own account of each dispatch, and engines without a common clock.

use std::collections::HashSet;

use rgp_format::container::{Container, Profile, ProfiledDispatch};
use rgp_format::diagnostic::DiagnosticCode;

use super::data::Timeline;
use super::event::{EventKind, TimelineEvent};
use crate::time::Cycles;
use crate::units::ratio;

/// A CU before gfx10, and a WGP since, has four.
const SIMDS_PER_UNIT: u64 = 4;

/// The profiler's account of the dispatch that one trace was taken for.
pub(crate) struct ProfiledPart {
    dispatch: ProfiledDispatch,
    /// The trace shows other dispatches too, which launched no wave.
    has_idle_dispatches: bool,
}

/// By part. `None` where the trace has several dispatches, and so the profiler's account could be of any.
pub(super) fn profiled_parts(profile: &Profile, events: &[TimelineEvent]) -> Vec<Option<ProfiledPart>> {
    let mut dispatches = vec![0_usize; profile.dispatches.len()];
    let mut with_waves = dispatches.clone();
    for event in events.iter().filter(|event| event.kind == Some(EventKind::Dispatch)) {
        let part = event.part as usize;
        if part < dispatches.len() {
            dispatches[part] += 1;
            with_waves[part] += usize::from(!event.stages.is_empty());
        }
    }
    let of_part = |(part, dispatch): (usize, &ProfiledDispatch)| {
        let is_clear = dispatches[part] == 1 || with_waves[part] == 1;
        is_clear.then(|| ProfiledPart { dispatch: dispatch.clone(), has_idle_dispatches: dispatches[part] > 1 })
    };
    profile.dispatches.iter().enumerate().map(of_part).collect()
}

impl Timeline {
    /// What the profiler says of an event.
    pub(crate) fn profiled(&self, event: &TimelineEvent) -> Option<&ProfiledDispatch> {
        let part = self.files[event.file as usize].profiled_parts.get(event.part as usize)?.as_ref()?;
        let is_meant =
            event.kind == Some(EventKind::Dispatch) && !(part.has_idle_dispatches && event.stages.is_empty());
        is_meant.then_some(&part.dispatch)
    }

    /// The name of a dispatch's kernel where its code is missing: the profiler's, or else the label before it.
    pub(crate) fn name_without_code<'a>(&'a self, event: &'a TimelineEvent) -> Option<&'a str> {
        self.profiled(event).and_then(|dispatch| dispatch.name.as_deref()).or(event.label.as_deref())
    }

    /// For each event, the most clocks that any engine counted from its first wave's start to its last one's end.
    pub(crate) fn durations_in_cycles(&self) -> Vec<Cycles> {
        let mut longest = vec![Cycles::ZERO; self.events.len()];
        // By event: the last recording that ran it, and its first start and last end there.
        let mut extents = vec![(usize::MAX, Cycles::ZERO, Cycles::ZERO); self.events.len()];
        for (index, recording) in self.recordings.iter().enumerate() {
            for (cohort, &owner) in recording.trace.cohorts.iter().zip(&recording.owners) {
                let Some(event) = owner else { continue };
                let (seen_in, start, end) = &mut extents[event];
                if *seen_in != index {
                    *seen_in = index;
                    *start = Cycles::MAX;
                    *end = Cycles::ZERO;
                }
                *start = cohort.first_start.min(*start);
                *end = cohort.last_end.max(*end);
                longest[event] = longest[event].max(*end - *start);
            }
        }
        longest
    }

    /// For each event of a profiler's folder, its mean waves in flight, from each engine's own clock. The engines lie on
    /// several dies there, and start so far apart that the common time line would stretch the event.
    pub(crate) fn profiled_mean_waves(&self) -> Option<Vec<Option<f64>>> {
        if self.container != Container::Att {
            return None;
        }
        let mut lives = vec![0_i128; self.events.len()];
        for recording in &self.recordings {
            for (cycles, edge) in recording.trace.edges.iter_from(0) {
                if let Some(event) = recording.owners[edge.cohort()] {
                    lives[event] += if edge.change().rises() { -i128::from(cycles) } else { i128::from(cycles) };
                }
            }
        }
        let mean = |(lives, duration): (i128, Cycles)| ratio(lives, duration);
        Some(lives.into_iter().zip(self.durations_in_cycles()).map(mean).collect())
    }

    /// Where a profiler's folder does not describe the GPU, counts the slots of the CUs that ran a wave.
    pub(super) fn estimate_wave_slots(&mut self) {
        let Some(hardware) = self.hardware else { return };
        if self.container != Container::Att || self.wave_slots.is_some() {
            return;
        }
        let mut units = HashSet::new();
        for recording in &self.recordings {
            let mut is_used = [[false; 256]; 2];
            for (_, edge) in recording.trace.edges.iter_from(0) {
                let place = edge.place();
                let is_used = &mut is_used[usize::from(place.array()) % 2][usize::from(place.unit())];
                if !*is_used {
                    *is_used = true;
                    units.insert((recording.engine, place.array(), place.unit()));
                }
            }
        }
        if units.is_empty() {
            return;
        }
        self.estimated_wave_slots = Some(units.len() as u64 * SIMDS_PER_UNIT * u64::from(hardware.slots_per_simd()));
        let message = format!(
            "No file gives the GPU's size, so `occupancy` counts only the {} CUs that ran a wave, and is too high if \
             others stayed empty. Keep rocprofv3's agent_info.csv beside the traces; `--output-format csv` writes it.",
            units.len()
        );
        self.diagnostics.add(DiagnosticCode::EstimatedWaveSlots, None, 1, message);
    }
}
