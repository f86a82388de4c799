//! The [`Timeline`] and its look-ups.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rgp_format::Gfx;
use rgp_format::code::Code;
use rgp_format::container::Container;
use rgp_format::occupancy::Hardware;

use super::clock_sync::ClockSync;
use super::cohort_sums::CohortSums;
use super::event::{LabelRegion, TimelineEvent};
use super::file::TimelineFile;
use super::recording::Recording;
use super::submits::Queues;
use super::sweep::Activity;
use crate::diagnostics::Diagnostics;
use crate::ids::EventNumber;
use crate::span::Spans;

pub(crate) struct Timeline {
    pub(crate) container: Container,
    pub(crate) gfx: Option<Gfx>,
    /// Its unit and `has_gpu_times` hold for all files. Timestamps are placed by their own file's.
    pub(crate) clock_sync: ClockSync,
    /// In order of time, and at least one.
    pub(crate) files: Vec<TimelineFile>,
    /// The time between the files.
    pub(crate) untraced: Spans,
    /// By file, then part, then engine.
    pub(crate) recordings: Vec<Recording>,
    /// In command order.
    pub(crate) events: Vec<TimelineEvent>,
    /// In order of their pushes, so each comes after its parent.
    pub(crate) regions: Vec<LabelRegion>,
    /// When any wave ran.
    pub(crate) busy: Spans,
    /// The sum of all waves' lifetimes, in ticks.
    pub(crate) wave_time: i128,
    pub(super) cohort_sums: OnceLock<Vec<Vec<CohortSums>>>,
    /// The waves of no event.
    pub(crate) stray_waves: u64,
    pub(crate) stray_activity: Activity,
    pub(crate) queues: Queues,
    /// The frames with events that a present ended.
    pub(crate) presented_frames: u64,
    pub(crate) code: Code,
    pub(crate) hardware: Option<Hardware>,
    pub(crate) engines: BTreeSet<u32>,
    /// The wave slots of the traced engines.
    pub(crate) wave_slots: Option<u64>,
    /// What stands in for them in a profiler's folder that does not describe the GPU.
    pub(crate) estimated_wave_slots: Option<u64>,
    pub(crate) diagnostics: Diagnostics,
}

impl Timeline {
    /// The events that a capture has, with their numbers.
    pub(crate) fn numbered_events(&self) -> impl Iterator<Item = (EventNumber, &TimelineEvent)> + Clone {
        EventNumber::enumerate(&self.events)
    }

    /// Whether a pass over all edges is worth several threads.
    pub(crate) fn has_many_edges(&self) -> bool {
        self.recordings.iter().map(|recording| recording.trace.edges.len()).sum::<usize>() >= 200_000
    }

    pub(crate) fn region_path(&self, event: &TimelineEvent) -> Option<Arc<str>> {
        event.region.map(|region| self.regions[region].path.clone())
    }

    pub(crate) fn occupancy(&self, mean_waves: Option<f64>) -> Option<f64> {
        Some(mean_waves? / self.wave_slots.or(self.estimated_wave_slots)? as f64)
    }
}
