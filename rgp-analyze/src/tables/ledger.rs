use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::container::Container;

use super::buckets::{BUCKETS, GAPS, TimeBuckets};
use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::ids::EventNumber;
use crate::ledger::cause::LedgerCause;
use crate::ledger::data::{Ledger, over_time};
use crate::query::{Query, TableOption, Takes};
use crate::selection::Selection;
use crate::time::Ticks;
use crate::units::ratio;

table! {
    /// Where every wave slot went: who filled it, or why it stood empty and which event is to blame. The most first. The
    /// rows add up to `span_ns`, or to the part of it between `from` and `to`. Empty slots are room for overlap, and no
    /// promise of time.
    LedgerEntry in "ledger" {
        /// Only by time: the start of the bucket.
        start_ns: Option<i64> [Ns],
        /// Only by time: its end.
        end_ns: Option<i64> [Ns],
        /// The event; null where none is to blame, and for the waves of none.
        event: Option<u32>,
        /// The path of the labels around it.
        region: Option<Arc<str>>,
        /// `running` for filled slots, and for empty ones the first cause that holds.
        cause: LedgerCause,
        /// The slots' time, in nanoseconds of all the traced wave slots together.
        gpu_ns: Option<i64> [Ns],
        /// That, over the span; by time, over the bucket, and before `gpu_ns` is rounded.
        share: f64 [Share],
    }
}

pub(super) const OPTIONS: &[TableOption] = &[
    TableOption::new(
        "by",
        Takes::Choice(&["event", "region", "cause", "time"]),
        "A row for each cause of each event (the default), of each label's path, of the whole, or of each bucket of time",
    ),
    BUCKETS,
    GAPS,
];

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let by = query.option("by").unwrap_or("event");
    let rows = if by == "time" { by_time(&selection, query)? } else { summed(context, &selection, by)? };
    let unused: &[&str] = match by {
        "time" => &["event", "region"],
        "cause" => &["start_ns", "end_ns", "event", "region"],
        "region" => &["start_ns", "end_ns", "event"],
        _ => &["start_ns", "end_ns"],
    };
    let lacks_size = rows.is_none() && timeline.container != Container::IntelMeasure && !timeline.recordings.is_empty();
    let table = rows.unwrap_or_else(|| Table::from_rows::<LedgerEntry>([])).without(unused);
    if lacks_size {
        return Ok(table.with_note("the capture does not say how many waves the GPU holds, so it has no ledger"));
    }
    let table = notes::say_why_empty(&selection, table, "waves");
    if timeline.wave_slots.is_none() && !table.is_empty() {
        return Ok(table.with_note("no file gives the GPU's size, so the ledger counts only the CUs that ran a wave"));
    }
    Ok(table)
}

/// `None` if the capture has no ledger.
fn summed(context: &Context, selection: &Selection, by: &str) -> Result<Option<Table>, Error> {
    let timeline = selection.timeline;
    let whole = timeline.busy.hull().unwrap_or_default();
    let window = whole.within(selection.window);
    let cut;
    let ledger = if window == whole {
        context.ledger()?
    } else {
        cut = Ledger::new(timeline, window);
        cut.as_ref()
    };
    let Some(ledger) = ledger else { return Ok(None) };

    let payers = [None].into_iter().chain(timeline.numbered_events().map(|(number, _)| Some(number)));
    let charges = payers.filter(|&payer| selection.names(payer)).flat_map(|payer| {
        ledger.of(payer).iter().filter(|&(_, time)| time > Ticks::ZERO).map(move |(cause, time)| (payer, cause, time))
    });
    let region_of = |payer: Option<EventNumber>| timeline.region_path(&timeline.events[payer?]);
    let entry = |event: Option<EventNumber>, region, cause, time: Ticks| LedgerEntry {
        start_ns: None,
        end_ns: None,
        event: event.map(EventNumber::get),
        region,
        cause,
        gpu_ns: selection.ns(time),
        share: ratio(time, window.len()).unwrap_or_default(),
    };
    if by == "event" {
        // There is nothing to sum, and there can be millions.
        let mut charges: Vec<_> = charges.collect();
        charges.sort_unstable_by_key(|&(payer, cause, time)| (Reverse(time), payer, cause));
        let rows = charges.into_iter().map(|(payer, cause, time)| entry(payer, region_of(payer), cause, time));
        return Ok(Some(Table::from_rows(rows)));
    }
    let mut sums = BTreeMap::<_, Ticks>::new();
    for (payer, cause, time) in charges {
        *sums.entry((region_of(payer.filter(|_| by == "region")), cause)).or_default() += time;
    }
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|&(_, time)| Reverse(time));
    Ok(Some(Table::from_rows(sums.into_iter().map(|((region, cause), time)| entry(None, region, cause, time)))))
}

/// By bucket, then in the order of the causes. The buckets cover the span, whichever events are kept: an event is
/// charged for time before it starts.
fn by_time(selection: &Selection, query: &Query) -> Result<Option<Table>, Error> {
    let timeline = selection.timeline;
    let window = timeline.busy.hull().unwrap_or_default().within(selection.window);
    let buckets = TimeBuckets::new(&timeline.busy, window, query)?;
    let Some(charged) = over_time(timeline, buckets.edges(), |payer| selection.names(payer)) else { return Ok(None) };
    let mut rows = Vec::new();
    for (bucket, charges) in charged.iter().enumerate() {
        let span = buckets.span(bucket);
        rows.extend(charges.exact.iter().filter(|&(_, time)| time > 0.0).map(|(cause, time)| LedgerEntry {
            start_ns: selection.ns(span.start),
            end_ns: selection.ns(span.end),
            event: None,
            region: None,
            cause,
            gpu_ns: selection.ns(charges.times[cause]),
            share: time / span.len().0 as f64,
        }));
    }
    Ok(Some(Table::from_rows(rows)))
}
