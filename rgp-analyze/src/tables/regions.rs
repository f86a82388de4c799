use std::sync::Arc;

use super::notes;
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::Span;
use crate::timeline::data::Timeline;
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
pub(crate) struct Contents {
    dispatches: u64,
    draws: u64,
    barriers: u64,
    waves: u64,
    attributed_ns: i64,
    wave_ns: i64,
    /// When its waves ran.
    pub(crate) span: Option<Span>,
    events: Option<(u32, u32)>,
    is_approximate: bool,
    is_damaged: bool,
    is_selected: bool,
}

impl Contents {
    fn add(&mut self, more: Self) {
        *self = Self {
            dispatches: self.dispatches + more.dispatches,
            draws: self.draws + more.draws,
            barriers: self.barriers + more.barriers,
            waves: self.waves + more.waves,
            attributed_ns: self.attributed_ns + more.attributed_ns,
            wave_ns: self.wave_ns.saturating_add(more.wave_ns),
            span: self.span.into_iter().chain(more.span).reduce(Span::hull),
            events: self.events.into_iter().chain(more.events).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))),
            is_approximate: self.is_approximate || more.is_approximate,
            is_damaged: self.is_damaged || more.is_damaged,
            is_selected: self.is_selected || more.is_selected,
        };
    }
}

impl Selection<'_> {
    /// The regions that the filters keep, by number, with all that is in them.
    pub(crate) fn regions(&self) -> impl Iterator<Item = (usize, Contents)> {
        let contents = contents(self.timeline, |number| self.keeps(number)).into_iter().enumerate();
        contents.filter(|&(number, contents)| {
            let is_empty_but_kept = contents.events.is_none() && !self.names_one_event();
            let pushed = Span::instant(self.timeline.regions[number].pushed);
            self.keeps_region(Some(number as u32))
                && (contents.is_selected || is_empty_but_kept && self.window.touches(pushed))
        })
    }
}

fn contents(timeline: &Timeline, is_selected: impl Fn(u32) -> bool) -> Vec<Contents> {
    let mut contents = vec![Contents::default(); timeline.regions.len()];
    for (number, event) in timeline.numbered_events() {
        let Some(region) = event.region else { continue };
        let count = |kind| u64::from(event.kind == Some(kind));
        contents[region as usize].add(Contents {
            dispatches: count(EventKind::Dispatch),
            draws: count(EventKind::Draw),
            barriers: count(EventKind::Barrier),
            waves: event.waves(),
            attributed_ns: event.activity.attributed_ns,
            wave_ns: event.activity.wave_ns,
            span: event.worked(),
            events: Some((number, number)),
            is_approximate: event.is_approximate,
            is_damaged: !event.is_complete,
            is_selected: is_selected(number),
        });
    }
    for (number, region) in timeline.regions.iter().enumerate().rev() {
        if let Some(parent) = region.parent {
            let inner = contents[number];
            contents[parent as usize].add(inner);
        }
    }
    contents
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let rows = selection.regions().map(|(number, contents)| {
        let region = &selection.timeline.regions[number];
        let span = contents.span.unwrap_or(Span::instant(region.pushed));
        Region {
            region: region.path.clone(),
            name: region.name.clone(),
            depth: region.depth.into(),
            dispatches: contents.dispatches,
            draws: contents.draws,
            waves: contents.waves,
            start_ns: Some(span.start),
            end_ns: Some(span.end),
            duration_ns: Some(span.len()),
            attributed_ns: Some(contents.attributed_ns),
            barriers: contents.barriers,
            occupancy: selection.timeline.occupancy(ratio(contents.wave_ns, span.len())),
            queue: region.queue.to_string().into(),
            first_event: contents.events.map(|(first, _)| first),
            last_event: contents.events.map(|(_, last)| last),
            approximate: contents.is_approximate,
            complete: !contents.is_damaged,
        }
    });
    Ok(notes::table_of(&selection, rows, "debug labels"))
}
