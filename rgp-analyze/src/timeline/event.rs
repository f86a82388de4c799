//! Events and regions, with the waves that each one ran.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::marker::CallKind;
use rgp_format::sqtt::Queue;

use super::sweep::Activity;
use crate::decode::commands::{BarrierCommand, WorkCommand};
use crate::ids::{EventNumber, RegionId, ShaderId};
use crate::named_enum::named_enum;
use crate::span::Span;
use crate::time::{Cycles, Ticks};
use crate::units::ratio;

named_enum! {
    /// What an event is.
    EventKind {
        /// It launched compute work.
        Dispatch = "dispatch",
        /// It drew.
        Draw = "draw",
        /// It waited or flushed caches.
        Barrier = "barrier",
    }
}

/// A draw, dispatch or barrier.
#[derive(Clone, Debug)]
pub(crate) struct TimelineEvent {
    pub(crate) kind: Option<EventKind>,
    pub(crate) call: Option<Arc<str>>,
    pub(crate) call_kind: CallKind,
    pub(crate) queue: Option<Queue>,
    /// Its innermost region.
    pub(crate) region: Option<RegionId>,
    pub(crate) label: Option<Arc<str>>,
    pub(crate) parent: Option<EventNumber>,
    pub(crate) buffer: Option<EventBuffer>,
    /// Its row in `submits`.
    pub(crate) submit: Option<u32>,
    pub(crate) frame: Option<u64>,
    pub(crate) pipeline: Option<u64>,
    /// The shader of its first stage, if the waves reach that through a prolog whose code is not in the capture.
    pub(crate) vertex_shader: Option<ShaderId>,
    /// Its index among the time line's files.
    pub(crate) file: u32,
    /// Which trace of a rocprofv3 folder it is from.
    pub(crate) part: u32,
    pub(crate) issued: Ticks,
    /// Its waves, its markers if it is a barrier, or the instant of its issue.
    pub(crate) span: Span,
    /// In order of stage.
    pub(crate) stages: Vec<StageRun>,
    pub(crate) activity: Activity,
    pub(crate) clocked: ClockedTime,
    pub(crate) is_approximate: bool,
    pub(crate) is_complete: bool,
    pub(crate) detail: EventDetail,
}

#[derive(Clone, Debug)]
pub(crate) enum EventDetail {
    Work(WorkCommand),
    Barrier(BarrierCommand),
    /// A row of an `INTEL_MEASURE` log, which has no waves.
    Measured(LoggedRow),
}

/// What a row of an `INTEL_MEASURE` log says besides its times.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LoggedRow {
    pub(crate) threads: Option<u64>,
    pub(crate) count: u64,
    pub(crate) batch: u64,
}

/// The innermost command buffer that was open at an event's marker.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventBuffer {
    pub(crate) id: u32,
    /// The outermost one, which is the one that was submitted, and the time of its start marker in its own file.
    pub(super) primary_id: u32,
    pub(super) primary_start: Ticks,
}

/// Stretches in which waves ran on engines with realtime samples, which give the rate of the shader clock.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ClockedTime {
    pub(super) cycles: Cycles,
    /// On such an engine a tick is a nanosecond.
    pub(super) time: Ticks,
}

impl ClockedTime {
    /// Over less than this, rounding would be most of the rate.
    const MIN_TIME: Ticks = Ticks(100);

    pub(crate) fn plus(self, more: Self) -> Self {
        Self { cycles: self.cycles.saturating_add(more.cycles), time: self.time.saturating_add(more.time) }
    }

    pub(crate) fn hz(self) -> Option<u64> {
        if self.time < Self::MIN_TIME {
            return None;
        }
        ratio(self.cycles, self.time).map(|ghz| (ghz * 1e9).round() as u64)
    }
}

/// The waves of one stage of an event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct StageRun {
    pub(crate) stage: Stage,
    pub(crate) wave_size: u8,
    pub(crate) span: Span,
    pub(crate) waves: u64,
    pub(crate) threads: u64,
}

/// A label, from its push to its pop.
#[derive(Clone, Debug)]
pub(crate) struct LabelRegion {
    pub(crate) path: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) parent: Option<RegionId>,
    pub(crate) depth: u32,
    pub(crate) queue: Queue,
    pub(crate) pushed: Ticks,
}

impl TimelineEvent {
    /// An event with no waves yet.
    pub(super) fn new(span: Span, detail: EventDetail) -> Self {
        Self {
            kind: None,
            call: None,
            call_kind: CallKind::Unknown,
            queue: None,
            region: None,
            label: None,
            parent: None,
            buffer: None,
            submit: None,
            frame: None,
            pipeline: None,
            vertex_shader: None,
            file: 0,
            part: 0,
            issued: span.start,
            span,
            stages: Vec::new(),
            activity: Activity::default(),
            clocked: ClockedTime::default(),
            is_approximate: false,
            is_complete: true,
            detail,
        }
    }

    pub(crate) fn work(&self) -> Option<&WorkCommand> {
        let EventDetail::Work(work) = &self.detail else { return None };
        Some(work)
    }

    /// The id of its command buffer. If that began before the trace, the event's own marker may still name it.
    pub(crate) fn command_buffer(&self) -> Option<u32> {
        self.buffer.map(|buffer| buffer.id).or_else(|| Some(self.work()?.marker?.buffer))
    }

    /// Whether it is a draw that rolled the context; `None` where that is not known.
    pub(crate) fn context_roll(&self) -> Option<bool> {
        self.work()?.draw?.context_roll
    }

    pub(crate) fn waves(&self) -> u64 {
        self.stages.iter().map(|run| run.waves).sum()
    }

    pub(crate) fn threads(&self) -> u64 {
        self.stages.iter().map(|run| run.threads).sum()
    }

    pub(crate) fn stage(&self, stage: Stage) -> Option<&StageRun> {
        self.stages.iter().find(|run| run.stage == stage)
    }

    /// When the GPU worked on it; `None` for barriers and for events without waves.
    pub(crate) fn worked(&self) -> Option<Span> {
        (!self.stages.is_empty() || matches!(self.detail, EventDetail::Measured(_))).then_some(self.span)
    }

    pub(super) fn add(&mut self, more: StageRun) {
        self.span = if self.stages.is_empty() { more.span } else { self.span.hull(more.span) };
        if let Some(run) = self.stages.iter_mut().find(|run| run.stage == more.stage) {
            run.span = run.span.hull(more.span);
            run.waves += more.waves;
            run.threads += more.threads;
            return;
        }
        // Most events have one or two stages, and there can be millions of events.
        self.stages.reserve_exact(1);
        self.stages.insert(self.stages.partition_point(|run| run.stage < more.stage), more);
    }
}
