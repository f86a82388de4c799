use std::sync::Arc;

use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::ids::{EventNumber, RegionId};
use crate::query::Query;
use crate::selection::Selection;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::event::EventKind;
use crate::units::ratio;

table! {
    /// Each debug label with the work inside it, nested labels included. In command order.
    Region in "regions" {
        /// Its path: the labels around it and its own, joined by `/`.
        region: Arc<str>,
        /// Its own label.
        name: Arc<str>,
        /// The number of labels around it.
        depth: u64,
        /// Dispatches inside it.
        dispatches: u64,
        /// Draws inside it.
        draws: u64,
        /// Their waves.
        waves: u64,
        /// The start of its first wave; without waves, the time of its marker.
        start_ns: Option<i64> [Ns],
        /// The end of its last wave.
        end_ns: Option<i64> [Ns],
        /// From start to end.
        duration_ns: Option<i64> [Ns],
        /// The sum of its events' `attributed_ns`. Those of the outermost regions and of the events outside them add up.
        attributed_ns: Option<i64> [Ns],
        /// Barriers inside it.
        barriers: u64,
        /// The occupancy that its waves achieved over its duration.
        occupancy: Option<f64> [Share],
        /// The hardware queue.
        queue: Arc<str>,
        /// Its first event. Events of other queues can lie between this and the last.
        first_event: Option<u32>,
        /// Its last event.
        last_event: Option<u32>,
        /// Some event inside it is `approximate`.
        approximate: bool,
        /// Every event inside it is `complete`.
        complete: bool,
    }
}

/// The sums over the events of a region.
#[derive(Clone, Copy, Default)]
struct RegionSums {
    dispatches: u64,
    draws: u64,
    barriers: u64,
    waves: u64,
    attributed: Ticks,
    wave_time: Ticks,
    /// When its waves ran.
    span: Option<Span>,
    first_event: Option<EventNumber>,
    last_event: Option<EventNumber>,
    is_approximate: bool,
    is_damaged: bool,
    is_selected: bool,
}

impl RegionSums {
    fn add(&mut self, more: Self) {
        *self = Self {
            dispatches: self.dispatches + more.dispatches,
            draws: self.draws + more.draws,
            barriers: self.barriers + more.barriers,
            waves: self.waves + more.waves,
            attributed: self.attributed + more.attributed,
            wave_time: self.wave_time.saturating_add(more.wave_time),
            span: self.span.into_iter().chain(more.span).reduce(Span::hull),
            first_event: self.first_event.into_iter().chain(more.first_event).min(),
            last_event: self.last_event.max(more.last_event),
            is_approximate: self.is_approximate || more.is_approximate,
            is_damaged: self.is_damaged || more.is_damaged,
            is_selected: self.is_selected || more.is_selected,
        };
    }
}

/// The regions that the filters keep, with all that is in them.
fn kept_regions(selection: &Selection) -> impl Iterator<Item = (RegionId, RegionSums)> {
    let all = (0..).map(RegionId::new).zip(contents(selection));
    all.filter(|&(region, contents)| {
        let pushed = Span::instant(selection.timeline.regions[region].pushed);
        let is_empty_but_kept =
            contents.first_event.is_none() && !selection.names_one_event() && selection.window.touches(pushed);
        selection.keeps_region(Some(region)) && (contents.is_selected || is_empty_but_kept)
    })
}

fn contents(selection: &Selection) -> Vec<RegionSums> {
    let timeline = selection.timeline;
    let mut contents = vec![RegionSums::default(); timeline.regions.len()];
    for (number, event) in timeline.numbered_events() {
        let Some(region) = event.region else { continue };
        let count = |kind| u64::from(event.kind == Some(kind));
        contents[region].add(RegionSums {
            dispatches: count(EventKind::Dispatch),
            draws: count(EventKind::Draw),
            barriers: count(EventKind::Barrier),
            waves: event.waves(),
            attributed: event.activity.attributed,
            wave_time: event.activity.wave_time,
            span: event.worked(),
            first_event: Some(number),
            last_event: Some(number),
            is_approximate: event.is_approximate,
            is_damaged: !event.is_complete,
            is_selected: selection.keeps(number),
        });
    }
    for (number, region) in RegionId::enumerate(&timeline.regions).rev() {
        if let Some(parent) = region.parent {
            let inner = contents[number];
            contents[parent].add(inner);
        }
    }
    contents
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let rows = kept_regions(&selection).map(|(number, contents)| {
        let region = &selection.timeline.regions[number];
        let span = contents.span.unwrap_or(Span::instant(region.pushed));
        Region {
            region: region.path.clone(),
            name: region.name.clone(),
            depth: region.depth.into(),
            dispatches: contents.dispatches,
            draws: contents.draws,
            waves: contents.waves,
            start_ns: selection.ns(span.start),
            end_ns: selection.ns(span.end),
            duration_ns: selection.ns(span.len()),
            attributed_ns: selection.ns(contents.attributed),
            barriers: contents.barriers,
            occupancy: selection.timeline.occupancy(ratio(contents.wave_time, span.len())),
            queue: region.queue.to_string().into(),
            first_event: contents.first_event.map(EventNumber::get),
            last_event: contents.last_event.map(EventNumber::get),
            approximate: contents.is_approximate,
            complete: !contents.is_damaged,
        }
    });
    Ok(notes::table_of(&selection, rows, "debug labels"))
}
