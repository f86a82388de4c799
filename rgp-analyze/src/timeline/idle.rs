//! Why no wave ran.

use super::data::Timeline;
use super::event::EventKind;
use crate::span::{Span, Spans};
use crate::time::Ticks;

/// The idle time of a span. Time that is both inside a barrier and between submissions counts as the latter: a barrier
/// cannot be blamed while no command buffer runs.
#[derive(Clone, Copy)]
pub(crate) struct IdleTime {
    pub(crate) total: Ticks,
    pub(crate) in_barriers: Ticks,
    /// `None` without the submissions' timestamps.
    pub(crate) between_submits: Option<Ticks>,
    pub(crate) other: Ticks,
}

/// Each set holds the one before it.
pub(crate) struct IdleCauses {
    not_idle: Spans,
    with_submit_gaps: Option<Spans>,
    with_barriers: Spans,
}

impl IdleCauses {
    pub(crate) fn new(timeline: &Timeline) -> Self {
        let not_idle: Spans = timeline.busy.iter().chain(timeline.untraced.iter()).collect();
        let with_submit_gaps: Option<Spans> =
            timeline.without_command_buffer().map(|gaps| not_idle.iter().chain(gaps.iter()).collect());
        let barriers = timeline.events.iter().filter(|event| event.kind == Some(EventKind::Barrier));
        let explained = with_submit_gaps.as_ref().unwrap_or(&not_idle);
        let with_barriers = explained.iter().chain(barriers.map(|event| event.span)).collect();
        Self { not_idle, with_submit_gaps, with_barriers }
    }

    pub(crate) fn within(&self, span: Span) -> IdleTime {
        let left_by = |spans: &Spans| span.len() - spans.covers(span);
        let total = left_by(&self.not_idle);
        let between_submits = self.with_submit_gaps.as_ref().map(|spans| total - left_by(spans));
        let other = left_by(&self.with_barriers);
        IdleTime { total, in_barriers: total - between_submits.unwrap_or_default() - other, between_submits, other }
    }
}
