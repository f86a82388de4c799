//! Events from an `INTEL_MEASURE` log, which has times but no waves.

use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::container::{MeasuredWork, Measurement};

use super::clock::MAX_NS;
use super::event::{Detail, Event, EventKind};
use crate::span::Span;

/// The error is a limit passed.
pub(super) fn events(measurements: &[Measurement]) -> Result<Vec<Event>, String> {
    let mut calls: HashMap<&str, Arc<str>> = HashMap::new();
    let mut events = Vec::with_capacity(measurements.len());
    for (index, row) in measurements.iter().enumerate() {
        if !(-MAX_NS..MAX_NS).contains(&row.start_ns) || !(0..MAX_NS).contains(&row.duration_ns) {
            return Err(format!("row {} lies more than three days from the first; measure a shorter run", index + 1));
        }
        let kind = match row.work {
            Some(MeasuredWork::Dispatch) => Some(EventKind::Dispatch),
            Some(MeasuredWork::Draw) => Some(EventKind::Draw),
            _ => None,
        };
        let span = Span { start: row.start_ns, end: row.start_ns + row.duration_ns };
        let call = Some(calls.entry(&row.call).or_insert_with(|| row.call.as_str().into()).clone());
        events.push(Event { kind, call, pipeline: row.pipeline, ..Event::new(span, Detail::Measured(index)) });
    }
    Ok(events)
}
