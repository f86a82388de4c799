//! Events from an `INTEL_MEASURE` log, which has times but no waves.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::container::{MeasuredWork, Measurement};

use super::event::{EventDetail, EventKind, LoggedRow, TimelineEvent};
use crate::decode::clock_lines::MAX_TICKS;
use crate::span::Span;
use crate::time::Ticks;

/// The error is a limit passed.
pub(super) fn events(measurements: &[Measurement]) -> Result<Vec<TimelineEvent>, String> {
    let mut calls: HashMap<&str, Arc<str>> = HashMap::new();
    let mut events = Vec::with_capacity(measurements.len());
    for (index, row) in measurements.iter().enumerate() {
        if !(-MAX_TICKS..MAX_TICKS).contains(&row.start_ns) || !(0..MAX_TICKS).contains(&row.duration_ns) {
            return Err(format!("row {} lies more than three days from the first; measure a shorter run", index + 1));
        }
        let kind = match row.work {
            Some(MeasuredWork::Dispatch) => Some(EventKind::Dispatch),
            Some(MeasuredWork::Draw) => Some(EventKind::Draw),
            _ => None,
        };
        let span = Span { start: Ticks(row.start_ns), end: Ticks(row.start_ns + row.duration_ns) };
        let call = Some(calls.entry(&row.call).or_insert_with(|| row.call.as_str().into()).clone());
        let logged = LoggedRow { threads: row.threads, count: row.count, batch: row.batch };
        events.push(TimelineEvent {
            kind,
            call,
            pipeline: row.pipeline,
            frame: Some(row.frame),
            ..TimelineEvent::new(span, EventDetail::Measured(logged))
        });
    }
    Ok(events)
}
