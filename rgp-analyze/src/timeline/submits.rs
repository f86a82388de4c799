//! What the queues' timestamps say about the frame.

use std::collections::HashSet;

use rgp_format::container::{Profile, QueueEvent, QueueEventKind};

use super::clock_sync::ClockSync;
use super::recording::Recording;
use crate::named_enum::named_enum;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::units::ratio;

named_enum! {
    /// What limits the frame rate.
    Bound {
        /// The GPU works for at least 95 % of the frame.
        Gpu = "gpu",
        /// The GPU waits for the CPU, or for the display.
        Cpu = "cpu",
    }
}

/// AMD's viewer calls a frame CPU-bound if the GPU is idle for more of it than this.
const CPU_BOUND_IDLE: f64 = 0.05;

#[derive(Clone, Debug, Default)]
pub(crate) struct Queues {
    /// When any command buffer was running.
    pub(crate) running: Spans,
    /// The command buffers submitted for the traced time; `None` if the driver recorded no queue events.
    pub(crate) traced_submits: Option<u64>,
    pub(crate) frame_time: Option<Ticks>,
    pub(crate) gpu_idle: Option<f64>,
    pub(crate) bound: Option<Bound>,
}

impl ClockSync {
    /// From the start of a queue event to its end; an instant for those that only have a time.
    pub(crate) fn queue_span(&self, event: &QueueEvent) -> Option<Span> {
        let start = self.gpu_time(event.gpu_start?)?;
        let end = if event.kind == QueueEventKind::Submit { self.gpu_time(event.gpu_end?)? } else { start };
        (start <= end).then_some(Span { start, end })
    }
}

impl Queues {
    pub(super) fn new(profile: &Profile, clock_sync: &ClockSync, recordings: &[Recording]) -> Self {
        let spans = |kind| -> Vec<Span> {
            let events = profile.queue_events.iter().filter(|event| event.kind == kind);
            events.filter_map(|event| clock_sync.queue_span(event)).collect()
        };
        let running: Spans = spans(QueueEventKind::Submit).into_iter().collect();
        let presents = spans(QueueEventKind::Present);
        let frames = presents.len().saturating_sub(1) as i64;
        let presented = presents.into_iter().reduce(Span::hull);

        let gpu_idle = running.hull().and_then(|submitted| {
            let window = match presented {
                Some(presented) if frames > 0 => presented,
                Some(presented) => submitted.hull(presented),
                None => submitted,
            };
            Some(1.0 - ratio(running.covers(window), window.len())?)
        });
        // With one present the frame's start is unknown. What is seen of it can show idling, but cannot rule it out.
        let bound = match gpu_idle {
            Some(idle) if presented.is_some() && idle > CPU_BOUND_IDLE => Some(Bound::Cpu),
            Some(_) if frames > 0 => Some(Bound::Gpu),
            _ => None,
        };
        let frame_time = match presented {
            Some(presented) if frames > 0 => Some(Ticks(presented.len().0 / frames)),
            _ => mean_logged_frame(profile),
        };
        let traced_submits = count_traced_submits(profile, clock_sync, recordings);
        Self { running, traced_submits, frame_time, gpu_idle, bound }
    }
}

/// PAL times the queues over some frames of preparation before the one that it traces. Those do not count.
fn count_traced_submits(profile: &Profile, clock_sync: &ClockSync, recordings: &[Recording]) -> Option<u64> {
    if profile.queue_events.is_empty() {
        return None;
    }
    let submits = profile.queue_events.iter().filter(|event| event.kind == QueueEventKind::Submit);
    let traced = recordings.iter().map(Recording::span).reduce(Span::hull);
    let Some(traced) = traced.filter(|_| clock_sync.has_gpu_times) else { return Some(submits.count() as u64) };

    let was_traced = |submit| clock_sync.queue_span(submit).map(|span| span.touches(traced));
    // A submit without timestamps goes with the others of its frame.
    let frames_where = |wanted| -> HashSet<u64> {
        submits.clone().filter(|submit| was_traced(submit) == Some(wanted)).map(|submit| submit.frame).collect()
    };
    let other_frames = &frames_where(false) - &frames_where(true);
    let counts = |submit| was_traced(submit).unwrap_or_else(|| !other_frames.contains(&submit.frame));
    Some(submits.clone().filter(|&submit| counts(submit)).count() as u64)
}

/// The mean time from one frame's first row to the next's, in an `INTEL_MEASURE` log.
fn mean_logged_frame(profile: &Profile) -> Option<Ticks> {
    let frames = profile.measurements.chunk_by(|a, b| a.frame == b.frame);
    let starts: Vec<_> = frames.map(|frame| frame[0].start_ns).collect();
    let mean = ratio(starts.last()? - starts.first()?, starts.len() as u64 - 1)?;
    Some(Ticks(mean.round() as i64))
}
