//! Events and regions, with the waves that each one ran.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::marker::CallKind;
use rgp_format::sqtt::Queue;

use super::sweep::Activity;
use crate::decode::commands::{Barrier, Work};
use crate::named_enum::named_enum;
use crate::span::Span;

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
pub(crate) struct Event {
    pub(crate) kind: Option<EventKind>,
    pub(crate) call: Option<Arc<str>>,
    pub(crate) call_kind: CallKind,
    pub(crate) queue: Option<Queue>,
    /// Its innermost region.
    pub(crate) region: Option<u32>,
    pub(crate) label: Option<Arc<str>>,
    pub(crate) parent: Option<u32>,
    pub(crate) pipeline: Option<u64>,
    /// The shader of its first stage, if the waves reach that through a prolog whose code is not in the capture.
    pub(crate) vertex_shader: Option<usize>,
    /// Which trace of a rocprofv3 folder it is from.
    pub(crate) part: u32,
    pub(crate) issued: i64,
    /// Its waves, its markers if it is a barrier, or the instant of its issue.
    pub(crate) span: Span,
    /// In order of stage.
    pub(crate) stages: Vec<StageRun>,
    pub(crate) activity: Activity,
    /// Stretches in which its waves ran on engines with realtime samples, in cycles and in nanoseconds.
    pub(crate) clocked: (u64, u64),
    pub(crate) is_approximate: bool,
    pub(crate) is_complete: bool,
    pub(crate) detail: Detail,
}

#[derive(Clone, Debug)]
pub(crate) enum Detail {
    Work(Work),
    Barrier(Barrier),
    /// A row of an `INTEL_MEASURE` log, which has no waves.
    Measured(usize),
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
pub(crate) struct Region {
    pub(crate) path: Arc<str>,
    pub(crate) name: Arc<str>,
    pub(crate) parent: Option<u32>,
    pub(crate) depth: u32,
    pub(crate) queue: Queue,
    pub(crate) pushed: i64,
}

impl Event {
    /// An event with no waves yet.
    pub(super) fn new(span: Span, detail: Detail) -> Self {
        Self {
            kind: None,
            call: None,
            call_kind: CallKind::Unknown,
            queue: None,
            region: None,
            label: None,
            parent: None,
            pipeline: None,
            vertex_shader: None,
            part: 0,
            issued: span.start,
            span,
            stages: Vec::new(),
            activity: Activity::default(),
            clocked: (0, 0),
            is_approximate: false,
            is_complete: true,
            detail,
        }
    }

    pub(crate) fn work(&self) -> Option<&Work> {
        let Detail::Work(work) = &self.detail else { return None };
        Some(work)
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
        (!self.stages.is_empty() || matches!(self.detail, Detail::Measured(_))).then_some(self.span)
    }

    pub(super) fn add(&mut self, more: StageRun) {
        self.span = if self.stages.is_empty() { more.span } else { self.span.hull(more.span) };
        match self.stages.binary_search_by_key(&more.stage, |run| run.stage) {
            Ok(at) => {
                let run = &mut self.stages[at];
                *run = StageRun {
                    span: run.span.hull(more.span),
                    waves: run.waves + more.waves,
                    threads: run.threads + more.threads,
                    ..*run
                };
            }
            Err(at) => {
                self.stages.reserve_exact(1);
                self.stages.insert(at, more);
            }
        }
    }
}
