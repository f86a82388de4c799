//! Lengths of time in shader clocks, whether or not the capture has a clock.

use crate::time::{TickUnit, Ticks};
use crate::timeline::data::Timeline;
use crate::timeline::event::{ClockedTime, TimelineEvent};

#[derive(Clone, Copy)]
pub(crate) struct CycleCounter {
    unit: TickUnit,
    /// The rate over the whole capture, for work that is too short to show its own.
    usual_hz: Option<u64>,
}

impl CycleCounter {
    pub(crate) fn new(timeline: &Timeline) -> Self {
        let clocked = timeline.events.iter().map(|event| event.clocked).fold(ClockedTime::default(), ClockedTime::plus);
        // Without realtime samples, the times were made from the rate that the file states.
        let stated_hz = || timeline.recordings.first().map(|recording| recording.clock.mean_hz().round() as u64);
        Self { unit: timeline.clock_sync.unit, usual_hz: clocked.hz().or_else(stated_hz) }
    }

    /// `clocked` is of the work that ran in that time. `None` for a log that has only real times.
    pub(crate) fn count(self, time: Ticks, clocked: ClockedTime) -> Option<u64> {
        match self.unit {
            TickUnit::ShaderCycle => time.0.try_into().ok(),
            TickUnit::Nanosecond => {
                clocked.hz().or(self.usual_hz).map(|hz| (time.as_f64() * hz as f64 / 1e9).round() as u64)
            }
        }
    }

    pub(crate) fn attributed(self, event: &TimelineEvent) -> Option<u64> {
        self.count(event.activity.attributed, event.clocked)
    }
}
