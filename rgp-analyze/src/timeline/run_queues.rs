//! What the queues' timestamps say about a run. The time between its files counts for nothing.

use super::submits::{Bound, CPU_BOUND_IDLE, Queues};
use crate::span::{Span, Spans};
use crate::time::Ticks;

pub(super) struct FileQueues {
    /// On the file's own time line.
    pub(super) queues: Queues,
    /// From there to the run's.
    pub(super) delay: Ticks,
    /// On the run's.
    pub(super) traced: Span,
}

pub(super) fn join(files: &[FileQueues]) -> Queues {
    let all = || files.iter().map(|file| &file.queues);
    // Where some files show whole frames, the others' parts of one say less.
    let has_frames = all().any(|queues| queues.frames > 0);
    let telling = || all().filter(move |queues| queues.frames > 0 || !has_frames);
    let gpu_idle = weighted_mean(telling().filter_map(|queues| Some((queues.gpu_idle?, queues.window.as_f64()))));
    let frame_time =
        weighted_mean(all().filter_map(|queues| Some((queues.frame_time?.as_f64(), queues.frames.max(1) as f64))));
    Queues {
        running: running(files),
        traced_submits: all().map(|queues| queues.traced_submits).sum(),
        frame_time: frame_time.map(|time| Ticks(time.round() as i64)),
        gpu_idle,
        bound: gpu_idle.and_then(|idle| bound(idle, telling().filter_map(|queues| queues.bound).collect())),
        frames: all().map(|queues| queues.frames).sum(),
        window: telling().map(|queues| queues.window).sum(),
    }
}

/// Nothing, unless every file timed its command buffers. Those of the frames before a trace are left out.
fn running(files: &[FileQueues]) -> Spans {
    if files.iter().any(|file| file.queues.running.hull().is_none()) {
        return Spans::default();
    }
    let spans = files.iter().flat_map(|file| {
        let delayed = file.queues.running.iter().map(|span| span.delayed(file.delay));
        delayed.filter(|span| span.touches(file.traced)).map(|span| span.within(file.traced))
    });
    spans.collect()
}

/// If the GPU waits, it is for what it waits for in most of the `files` in which it does.
fn bound(gpu_idle: f64, mut files: Vec<Bound>) -> Option<Bound> {
    if gpu_idle <= CPU_BOUND_IDLE {
        return files.contains(&Bound::Gpu).then_some(Bound::Gpu);
    }
    files.retain(|&bound| bound != Bound::Gpu);
    files.sort_unstable();
    files.chunk_by(|a, b| a == b).max_by_key(|same| same.len()).map(|same| same[0])
}

fn weighted_mean(values: impl Iterator<Item = (f64, f64)>) -> Option<f64> {
    let mut sum = 0.0;
    let mut weights = 0.0;
    for (value, weight) in values {
        sum += value * weight;
        weights += weight;
    }
    (weights > 0.0).then(|| sum / weights)
}
