use std::collections::HashMap;
use std::sync::Arc;

use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::ledger::data::BarrierCost;
use crate::query::Query;
use crate::time::Ticks;
use crate::timeline::event::EventDetail;

table! {
    /// Each barrier with what it did and what it cost, in command order.
    Barrier in "barriers" {
        /// Its number among all events.
        event: u32,
        /// The path of the labels around it.
        region: Option<Arc<str>>,
        /// The call that asked for it, or why the driver inserted it.
        reason: Arc<str>,
        /// The time of its start marker.
        start_ns: Option<i64> [Ns],
        /// The time of its end marker, or of its own last marker if the driver left it open over later work.
        /// Null if the trace does not have that.
        end_ns: Option<i64> [Ns],
        /// From start to end. This includes waiting for earlier work, so it is not the barrier's cost.
        duration_ns: Option<i64> [Ns],
        /// Its whole cost, in nanoseconds of all wave slots: what the ledger charges to it, and the slots that its own work
        /// filled. These add up. Null where the GPU's size is not known.
        cost_ns: Option<i64> [Ns],
        /// The part of the duration in which no wave of any queue ran.
        exposed_ns: Option<i64> [Ns],
        /// The slots that stood empty while it waited for the last waves before it: its `drain` in the ledger.
        drain_ns: Option<i64> [Ns],
        /// The `attributed_ns` of the work inside it, such as a decompression.
        own_work_ns: Option<i64> [Ns],
        /// What it waited for, joined by `, `: `all`, `vs`, `ps`, `cs`, `prefetch`, `dma`, `timestamp`.
        waits: Option<Arc<str>>,
        /// The caches that it wrote back: `L2`, `colour`, `depth`.
        flushes: Option<Arc<str>>,
        /// The caches that it invalidated: `instruction`, `scalar`, `L0`, `L1`, `L2`, `colour`, `depth`.
        invalidates: Option<Arc<str>>,
        /// The operations of its layout transitions, such as `DCC decompress`.
        transitions: Arc<str>,
        /// The hardware queue.
        queue: Option<Arc<str>>,
        /// The driver inserted it, not the program.
        internal: bool,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let api = context.profile()?.api.as_ref().map(|info| info.api);
    let has_barriers = selection.events().any(|(_, event)| matches!(event.detail, EventDetail::Barrier(_)));
    let ledger = if has_barriers { context.ledger()? } else { None };
    let mut own_work = HashMap::<_, Ticks>::new();
    for event in &timeline.events {
        if let Some(barrier) = timeline.barrier_served_by(event) {
            *own_work.entry(barrier).or_default() += event.activity.attributed;
        }
    }
    let rows = selection.events().filter_map(|(number, event)| {
        let EventDetail::Barrier(barrier) = event.detail else { return None };
        let span = barrier.end.map(|_| event.span);
        let actions = barrier.end.map(|end| end.actions);
        let cost = span.and(ledger).and_then(|ledger| ledger.barrier(number));
        Some(Barrier {
            event: number.get(),
            region: timeline.region_path(event),
            reason: barrier.reason.describe(api).into(),
            start_ns: selection.ns(event.span.start),
            end_ns: selection.ns(span.map(|span| span.end)),
            duration_ns: selection.ns(span.map(|span| span.len())),
            cost_ns: selection.ns(cost.map(BarrierCost::whole)),
            drain_ns: selection.ns(cost.map(|cost| cost.drain)),
            own_work_ns: selection.ns(own_work.get(&number).copied().unwrap_or_default()),
            exposed_ns: selection.ns(span.map(|span| span.len() - timeline.busy.covers(span))),
            waits: actions.map(|actions| list(actions.waits())),
            flushes: actions.map(|actions| list(actions.flushes())),
            invalidates: actions.map(|actions| list(actions.invalidates())),
            transitions: list(barrier.transitions.names()),
            queue: event.queue.map(|queue| queue.to_string().into()),
            internal: barrier.reason.is_internal(),
        })
    });
    Ok(notes::table_of(&selection, rows, "barriers"))
}

pub(super) fn list(names: impl Iterator<Item = &'static str>) -> Arc<str> {
    names.collect::<Vec<_>>().join(", ").into()
}
