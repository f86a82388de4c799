//! What the queues' timestamps say about the frame.

use std::collections::HashSet;

use rgp_format::container::{Profile, QueueEvent, QueueEventKind};

use super::clock_sync::ClockSync;
use super::recording::Recording;
use crate::named_enum::named_enum;
use crate::span::{Span, Spans};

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
    pub(crate) frame_ns: Option<i64>,
    pub(crate) gpu_idle: Option<f64>,
    pub(crate) bound: Option<Bound>,
}

impl ClockSync {
    /// From the start of a queue event to its end; an instant for those that only have a time.
    pub(crate) fn queue_span(&self, event: &QueueEvent) -> Option<Span> {
        let start = self.gpu_ns(event.gpu_start?)?;
        let end = if event.kind == QueueEventKind::Submit { self.gpu_ns(event.gpu_end?)? } else { start };
        (start <= end).then_some(Span { start, end })
    }
}

impl Queues {
    pub(super) fn new(profile: &Profile, clock_sync: &ClockSync, recordings: &[Recording]) -> Self {
        let spans = |kind| {
            profile
                .queue_events
                .iter()
                .filter(move |event| event.kind == kind)
                .filter_map(|event| clock_sync.queue_span(event))
        };
        let running: Spans = spans(QueueEventKind::Submit).collect();
        let presents = spans(QueueEventKind::Present).reduce(Span::hull);
        let frames = spans(QueueEventKind::Present).count().saturating_sub(1) as i64;
        let window =
            if frames > 0 { presents } else { running.hull().map(|submits| submits.hull(presents.unwrap_or(submits))) };
        let gpu_idle = window.filter(|window| window.len() > 0 && running.hull().is_some());
        let gpu_idle = gpu_idle.map(|window| 1.0 - running.covers(window) as f64 / window.len() as f64);
        // With one present the frame's start is unknown. What is seen of it can show idling, but cannot rule it out.
        let bound = match gpu_idle.filter(|_| presents.is_some()) {
            Some(idle) if idle > CPU_BOUND_IDLE => Some(Bound::Cpu),
            Some(_) if frames > 0 => Some(Bound::Gpu),
            _ => None,
        };
        let measured_frames = profile.measurements.chunk_by(|a, b| a.frame == b.frame).map(|frame| frame[0].start_ns);
        let frame_ns =
            presents.and_then(|presents| presents.len().checked_div(frames)).or_else(|| mean_step(measured_frames));
        Self {
            running,
            traced_submits: count_traced_submits(profile, clock_sync, recordings),
            frame_ns,
            gpu_idle,
            bound,
        }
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

fn mean_step(mut starts: impl Iterator<Item = i64>) -> Option<i64> {
    let first = starts.next()?;
    let (index, last) = starts.enumerate().last()?;
    Some(((last - first) as f64 / (index + 1) as f64).round() as i64)
}
