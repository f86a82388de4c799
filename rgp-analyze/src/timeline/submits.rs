//! What the queues' timestamps say about the frame.

use std::collections::HashSet;

use rgp_format::container::{Profile, QueueEvent, QueueEventKind};

use super::clock_sync::ClockSync;
use super::data::Timeline;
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
        /// The GPU waits for the CPU.
        Cpu = "cpu",
        /// The GPU waits, and the frames keep to the period of a display.
        Display = "display",
    }
}

/// AMD's viewer calls a frame CPU-bound if the GPU is idle for more of it than this.
pub(super) const CPU_BOUND_IDLE: f64 = 0.05;
/// The rates of common displays, and 30 for every other refresh at 60. No capture states its display's.
const REFRESH_RATES_HZ: [f64; 14] =
    [30.0, 40.0, 50.0, 60.0, 72.0, 75.0, 90.0, 100.0, 120.0, 144.0, 165.0, 180.0, 240.0, 360.0];
/// A present is timed when the frame's work is done, so one frame can be this far from the period.
const FRAME_JITTER: f64 = 0.1;
/// Their mean is no further than this. A display's own rate is within 0.2 % of its name.
const MEAN_JITTER: f64 = 0.01;

#[derive(Clone, Debug, Default)]
pub(crate) struct Queues {
    /// When any command buffer was running.
    pub(crate) running: Spans,
    /// The command buffers submitted for the traced time; `None` if the driver recorded no queue events.
    pub(crate) traced_submits: Option<u64>,
    pub(crate) frame_time: Option<Ticks>,
    pub(crate) gpu_idle: Option<f64>,
    pub(crate) bound: Option<Bound>,
    /// How many frames `frame_time` is the mean of, and the time that `gpu_idle` is a share of.
    pub(super) frames: i64,
    pub(super) window: Ticks,
}

impl ClockSync {
    /// From the start of a queue event to its end; an instant for those that only have a time.
    pub(crate) fn queue_span(&self, event: &QueueEvent) -> Option<Span> {
        let start = self.gpu_time(event.gpu_start?)?;
        let end = if event.kind == QueueEventKind::Submit { self.gpu_time(event.gpu_end?)? } else { start };
        (start <= end).then_some(Span { start, end })
    }
}

impl Timeline {
    /// When no command buffer ran; `None` unless the queues' timings lie on the time line.
    pub(crate) fn without_command_buffer(&self) -> Option<Spans> {
        let running = &self.queues.running;
        let submitted = running.hull().filter(|_| self.clock_sync.has_gpu_times)?;
        let before = Span { end: submitted.start, ..Span::ALWAYS };
        let after = Span { start: submitted.end, ..Span::ALWAYS };
        Some(running.gaps().chain([before, after]).collect())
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
        let mut present_times: Vec<Ticks> = presents.iter().map(|present| present.start).collect();
        present_times.sort_unstable();
        let presented = presents.into_iter().reduce(Span::hull);

        let window = running.hull().map(|submitted| match presented {
            Some(presented) if frames > 0 => presented,
            Some(presented) => submitted.hull(presented),
            None => submitted,
        });
        let gpu_idle = window.and_then(|window| Some(1.0 - ratio(running.covers(window), window.len())?));
        // Without two presents no frame is seen whole, and what is missing of it may be work or waiting.
        let bound = gpu_idle.filter(|_| frames > 0).map(|idle| {
            if idle <= CPU_BOUND_IDLE {
                Bound::Gpu
            } else if keeps_to_a_display(&present_times) {
                Bound::Display
            } else {
                Bound::Cpu
            }
        });
        let frame_time = match presented {
            Some(presented) if frames > 0 => Some(Ticks(presented.len().0 / frames)),
            _ => mean_logged_frame(profile),
        };
        let traced_submits = count_traced_submits(profile, clock_sync, recordings);
        Self { running, traced_submits, frame_time, gpu_idle, bound, frames, window: window.unwrap_or_default().len() }
    }
}

/// Whether three quarters of the frames between `presents` keep to a display's period. The others may have missed it.
fn keeps_to_a_display(presents: &[Ticks]) -> bool {
    let frames: Vec<f64> = presents.windows(2).map(|pair| (pair[1] - pair[0]).as_f64()).collect();
    REFRESH_RATES_HZ.iter().any(|hz| {
        let errors = frames.iter().map(|frame| frame * hz / 1e9 - 1.0);
        let kept: Vec<f64> = errors.filter(|error| error.abs() <= FRAME_JITTER).collect();
        4 * kept.len() >= 3 * frames.len() && kept.iter().sum::<f64>().abs() <= MEAN_JITTER * kept.len() as f64
    })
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
