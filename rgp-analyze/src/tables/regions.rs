use std::collections::HashMap;
use std::sync::Arc;

use rgp_format::sqtt::Queue;

use super::{file_names, notes};
use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::ids::{EventNumber, RegionId};
use crate::query::{Query, TableOption, Takes};
use crate::selection::Selection;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::timeline::cycle_counter::CycleCounter;
use crate::timeline::data::Timeline;
use crate::timeline::event::{ClockedTime, EventKind};
use crate::timeline::label_names::fold_numbers;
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
        /// From start to end. By name, the time that lies within any of its pushes.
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
        /// The frame of its first event; by name, null if its pushes lie in several.
        frame: Option<u64>,
        /// The pushes of a label that the row sums: 1, unless by name.
        pushes: Option<u64>,
        /// Some of its work ran on another queue than the main one, which is the graphics queue if that has work.
        other_queue: Option<bool>,
        /// `attributed_ns` in shader clocks, which a capture without a clock has too.
        attributed_cycles: Option<u64> [Cycles],
    }
}

pub(super) const OPTIONS: &[TableOption] = &[TableOption::new(
    "by",
    Takes::Choice(&["push", "name"]),
    "A row for each push of a label (the default), or for all whose paths differ only in their numbers",
)];

/// The sums over the events of a region.
#[derive(Clone, Copy, Default)]
struct RegionSums {
    dispatches: u64,
    draws: u64,
    barriers: u64,
    waves: u64,
    attributed: Ticks,
    clocked: ClockedTime,
    wave_time: Ticks,
    /// When its waves ran.
    span: Option<Span>,
    first_event: Option<EventNumber>,
    last_event: Option<EventNumber>,
    is_approximate: bool,
    is_damaged: bool,
    is_selected: bool,
    uses_other_queue: bool,
}

impl RegionSums {
    fn add(&mut self, more: Self) {
        *self = Self {
            dispatches: self.dispatches + more.dispatches,
            draws: self.draws + more.draws,
            barriers: self.barriers + more.barriers,
            waves: self.waves + more.waves,
            attributed: self.attributed + more.attributed,
            clocked: self.clocked.plus(more.clocked),
            wave_time: self.wave_time.saturating_add(more.wave_time),
            span: self.span.into_iter().chain(more.span).reduce(Span::hull),
            first_event: self.first_event.into_iter().chain(more.first_event).min(),
            last_event: self.last_event.max(more.last_event),
            is_approximate: self.is_approximate || more.is_approximate,
            is_damaged: self.is_damaged || more.is_damaged,
            is_selected: self.is_selected || more.is_selected,
            uses_other_queue: self.uses_other_queue || more.uses_other_queue,
        };
    }
}

/// The regions that the filters keep, with all that is in them.
fn kept_regions(selection: &Selection) -> impl Iterator<Item = (RegionId, RegionSums)> {
    let all = (0..).map(RegionId::new).zip(contents(selection));
    all.filter(|&(region, contents)| {
        let label = &selection.timeline.regions[region];
        let is_empty_but_kept = contents.first_event.is_none()
            && selection.keeps_empty_label(label.queue, frame_of(selection.timeline, region, &contents))
            && selection.window.touches(Span::instant(label.pushed));
        selection.keeps_region(Some(region)) && (contents.is_selected || is_empty_but_kept)
    })
}

fn contents(selection: &Selection) -> Vec<RegionSums> {
    let timeline = selection.timeline;
    let mut contents = vec![RegionSums::default(); timeline.regions.len()];
    let main_queue = main_queue(timeline);
    for (number, event) in timeline.numbered_events() {
        let Some(region) = event.region else { continue };
        let count = |kind| u64::from(event.kind == Some(kind));
        contents[region].add(RegionSums {
            dispatches: count(EventKind::Dispatch),
            draws: count(EventKind::Draw),
            barriers: count(EventKind::Barrier),
            waves: event.waves(),
            attributed: event.activity.attributed,
            clocked: event.clocked,
            wave_time: event.activity.wave_time,
            span: event.worked(),
            first_event: Some(number),
            last_event: Some(number),
            is_approximate: event.is_approximate,
            is_damaged: !event.is_complete,
            is_selected: selection.keeps(number),
            uses_other_queue: event.worked().is_some() && event.queue != main_queue,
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

/// Of the queues with work, the one that comes first in `queues`.
fn main_queue(timeline: &Timeline) -> Option<Queue> {
    let with_work = timeline.events.iter().filter(|event| event.worked().is_some());
    with_work.filter_map(|event| event.queue).min_by_key(|queue| queue.index())
}

/// A label with no event goes with the next one, or else with the last.
fn frame_of(timeline: &Timeline, region: RegionId, contents: &RegionSums) -> Option<u64> {
    let events = &timeline.events;
    let next = || events.partition_point(|event| event.issued < timeline.regions[region].pushed);
    events.get(contents.first_event.map_or_else(next, EventNumber::index)).or(events.last())?.frame
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let cycles = CycleCounter::new(selection.timeline);
    if query.option("by") == Some("name") {
        let table = notes::table_of(&selection, by_name(&selection, cycles), "debug labels");
        return file_names::name_files(context, table, std::iter::repeat(None));
    }
    let timeline = selection.timeline;
    let mut files = Vec::new();
    let rows = kept_regions(&selection).map(|(region, contents)| {
        files.push(Some(timeline.file_at(timeline.regions[region].pushed)));
        row(&selection, cycles, region, &contents)
    });
    let table = notes::table_of(&selection, rows, "debug labels");
    file_names::name_files(context, table, files)
}

fn row(selection: &Selection, cycles: CycleCounter, number: RegionId, contents: &RegionSums) -> Region {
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
        attributed_cycles: cycles.count(contents.attributed, contents.clocked),
        barriers: contents.barriers,
        occupancy: selection.timeline.occupancy(ratio(contents.wave_time, span.len())),
        queue: region.queue.to_string().into(),
        first_event: contents.first_event.map(EventNumber::get),
        last_event: contents.last_event.map(EventNumber::get),
        approximate: contents.is_approximate,
        complete: !contents.is_damaged,
        frame: frame_of(selection.timeline, number, contents),
        pushes: Some(1),
        other_queue: Some(contents.uses_other_queue),
    }
}

/// The pushes on one queue whose paths differ only in their numbers.
struct LabelFamily {
    parent: Option<usize>,
    /// Their name, with `#` for its numbers if those vary.
    name: Arc<str>,
    children: Vec<usize>,
    kept_pushes: Vec<(RegionId, RegionSums)>,
}

/// The families in order of their first pushes, and each region's.
fn families(timeline: &Timeline) -> (Vec<LabelFamily>, Vec<usize>) {
    let mut families: Vec<LabelFamily> = Vec::new();
    let mut family_of: Vec<usize> = Vec::with_capacity(timeline.regions.len());
    let mut by_key = HashMap::new();
    for region in &timeline.regions {
        let parent = region.parent.map(|parent| family_of[parent]);
        let family = *by_key.entry((parent, region.queue, fold_numbers(&region.name))).or_insert(families.len());
        if family == families.len() {
            let name = region.name.clone();
            families.push(LabelFamily { parent, name, children: Vec::new(), kept_pushes: Vec::new() });
            if let Some(parent) = parent {
                families[parent].children.push(family);
            }
        } else if families[family].name != region.name {
            families[family].name = fold_numbers(&region.name).into();
        }
        family_of.push(family);
    }
    (families, family_of)
}

/// Each family comes before those inside it.
fn by_name(selection: &Selection, cycles: CycleCounter) -> Vec<Region> {
    let (mut families, family_of) = families(selection.timeline);
    for (region, contents) in kept_regions(selection) {
        families[family_of[region]].kept_pushes.push((region, contents));
    }
    let outermost = families.iter().filter(|family| family.parent.is_none());
    let mut pending: Vec<(&LabelFamily, Arc<str>)> =
        outermost.rev().map(|family| (family, family.name.clone())).collect();
    let mut rows = Vec::new();
    while let Some((family, path)) = pending.pop() {
        let inner = family.children.iter().rev().map(|&child| &families[child]);
        pending.extend(inner.map(|child| (child, format!("{path}/{}", child.name).into())));
        rows.extend(family_row(selection, cycles, family, path));
    }
    rows
}

fn family_row(selection: &Selection, cycles: CycleCounter, family: &LabelFamily, path: Arc<str>) -> Option<Region> {
    let timeline = selection.timeline;
    let pushes = &family.kept_pushes;
    let &(first, _) = pushes.first()?;
    let mut sums = RegionSums::default();
    for &(_, contents) in pushes {
        sums.add(contents);
    }
    let duration = pushes.iter().filter_map(|(_, contents)| contents.span).collect::<Spans>().len();
    let whole = row(selection, cycles, first, &sums);
    let is_one_frame = pushes.iter().all(|(region, contents)| frame_of(timeline, *region, contents) == whole.frame);
    Some(Region {
        region: path,
        name: family.name.clone(),
        duration_ns: selection.ns(duration),
        occupancy: timeline.occupancy(ratio(sums.wave_time, duration)),
        frame: whole.frame.filter(|_| is_one_frame),
        pushes: Some(pushes.len() as u64),
        ..whole
    })
}
