//! The tables that the rules read, each made once.

use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::code::{is_generic_name, short_name};
use rgp_format::container::Container;
use rgp_format::marker::CallKind;

use super::candidate::MIN_SHARE;
use super::shader;
use super::shader::ShaderUse;
use crate::columns::{Hash, Row, Rows, Table};
use crate::context::Context;
use crate::error::{Error, ErrorKind};
use crate::ids::EventNumber;
use crate::ledger::what_if::WhatIf;
use crate::query::Query;
use crate::tables::counters::Counter;
use crate::tables::events::{Dispatch, Event};
use crate::tables::names::{self, UsedIn};
use crate::tables::summary::Summary;
use crate::tables::{counters, events, summary};
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::driver_work::DriverTask;
use crate::timeline::event::EventKind;
use crate::units;

/// With this many traced events, the rows that the rules read fit in 4 GB.
const MAX_EVENTS: usize = 500_000;
/// Counters describe an event only if most of what ran in its samples was its own.
const MIN_OWN_SHARE: f64 = 0.75;
/// A generated kernel's name can fill a screen.
const MAX_NAME_CHARS: usize = 60;

/// What tells the events of one pipeline from others. The kernels of a HIP module share its hash, but not their names.
pub(super) type ProgramFacts = (Option<Hash>, Option<Arc<str>>, Option<u32>);

pub(super) struct Facts<'a> {
    pub(super) context: &'a Context,
    pub(super) query: &'a Query,
    pub(super) timeline: &'a Timeline,
    /// Of the whole capture, whatever the filters.
    pub(super) summary: Summary,
    /// The GPU's time: the busy time and the exposed barriers.
    pub(super) whole_ns: i64,
    /// The part of it that the filters keep.
    kept_ns: i64,
    /// In order of their numbers, as are `dispatches` and `counters`.
    pub(super) events: Vec<Event>,
    dispatches: Vec<Dispatch>,
    /// Only the values that can be put down to their event.
    counters: Vec<Counter>,
    /// The costliest first.
    pub(super) shaders: Vec<ShaderUse>,
    /// By event, whether kept or not.
    driver_tasks: Vec<Option<DriverTask>>,
    /// `None` without a ledger, and for plain dispatches, which have no barrier, roll or pass to ask about.
    pub(super) what_if: Option<WhatIf<'a>>,
}

/// A table with its times even if the capture has no clock. They are then shader clocks, which rank findings as well.
pub(super) fn read<R: Row>(
    context: &Context,
    query: &Query,
    build: fn(&Context, &Query) -> Result<Table, Error>,
) -> Result<Rows<R>, Error> {
    context.check_interrupt()?;
    build(context, &query.in_ticks()).map(Rows::trusting)
}

impl<'a> Facts<'a> {
    pub(super) fn read(context: &'a Context, query: &'a Query) -> Result<Self, Error> {
        Self::read_up_to(context, query, MAX_EVENTS)
    }

    fn read_up_to(context: &'a Context, query: &'a Query, max_events: usize) -> Result<Self, Error> {
        let timeline = context.timeline()?;
        let is_log = timeline.container == Container::IntelMeasure;
        if !is_log && context.select(query)?.events().count() > max_events {
            let most = units::count(max_events as u64);
            let message = format!("`explain` takes up to {most} events; filter by time, frame or region");
            return Err(context.error(ErrorKind::Limit, message));
        }
        let summary =
            read::<Summary>(context, &Query::default(), summary::build)?.first().expect("`summary` has one row");
        let whole_ns = summary.busy_ns.unwrap_or(0) + summary.idle_barrier_ns.unwrap_or(0);
        let events = events::event_list(context, &query.in_ticks())?;
        let kept_ns =
            if query.is_filtered() { events.iter().filter_map(|event| event.attributed_ns).sum() } else { whole_ns };
        // Counters that cannot be read only silence their rules. `diagnostics` reports them.
        let counters =
            read::<Counter>(context, &query.clone().set("by", "event")?, counters::build).into_iter().flatten();
        let is_telling = |row: &Counter| row.few_samples == Some(false) && row.own_share >= Some(MIN_OWN_SHARE);
        let has_what_if = summary.barriers > Some(0) || summary.draws > 0 || !timeline.regions.is_empty();
        let ledger = if has_what_if { context.ledger()? } else { None };
        let mut facts = Self {
            context,
            query,
            timeline,
            whole_ns,
            kept_ns,
            summary,
            events,
            // A log says nothing of shaders or grids, and its rows can be millions.
            dispatches: if is_log { Vec::new() } else { read(context, query, events::dispatches)?.to_vec() },
            counters: counters.filter(is_telling).collect(),
            shaders: Vec::new(),
            driver_tasks: timeline.events.iter().map(|event| timeline.driver_task(event)).collect(),
            what_if: ledger.map(|ledger| WhatIf::new(timeline, ledger)),
        };
        facts.shaders = shader::gather(&facts)?;
        Ok(facts)
    }

    pub(super) fn event(&self, number: u32) -> Option<&Event> {
        self.events.binary_search_by_key(&number, |row| row.event).ok().map(|index| &self.events[index])
    }

    pub(super) fn dispatch(&self, number: u32) -> Option<&Dispatch> {
        self.dispatches.binary_search_by_key(&number, |row| row.event).ok().map(|index| &self.dispatches[index])
    }

    pub(super) fn driver_task(&self, number: u32) -> Option<DriverTask> {
        self.driver_tasks[EventNumber::new(number)]
    }

    /// An event's value of a counter, if it had enough samples nearly to itself.
    pub(super) fn counter(&self, event: u32, name: &str) -> Option<&Counter> {
        let from = self.counters.partition_point(|row| row.event < Some(event));
        let mut own = self.counters[from..].iter().take_while(|row| row.event == Some(event));
        own.find(|row| row.counter.eq_ignore_ascii_case(name))
    }

    /// A sentence on an event's cache hit rates, with a space before it, or nothing.
    pub(super) fn hit_rates(&self, event: u32) -> String {
        let rate = |cache| {
            let percent = self.counter(event, &format!("{cache} cache hit"))?.value?;
            Some(format!("{cache} {percent:.0} %"))
        };
        let rates: Vec<_> = ["L0", "L1", "L2"].into_iter().filter_map(rate).collect();
        if rates.is_empty() { String::new() } else { format!(" Cache hits meanwhile: {}.", rates.join(", ")) }
    }

    /// An event of no known pipeline stands alone.
    pub(super) fn program(&self, event: u32) -> ProgramFacts {
        let pipeline = self.event(event).and_then(|event| event.pipeline);
        let name = self.dispatch(event).and_then(|dispatch| dispatch.name.clone());
        let alone = (pipeline.is_none() && name.is_none()).then_some(event);
        (pipeline, name, alone)
    }

    /// The events that took time, by pipeline.
    pub(super) fn programs(&self) -> impl Iterator<Item = Vec<&Event>> {
        let mut programs = BTreeMap::<_, Vec<_>>::new();
        for event in self.events.iter().filter(|event| event.attributed_ns > Some(0)) {
            programs.entry(self.program(event.event)).or_default().push(event);
        }
        programs.into_values()
    }

    /// What a title calls a `part` of an event, such as its dispatch. A kernel goes by its name.
    pub(super) fn subject(&self, part: &str, number: u32) -> String {
        let event = &self.timeline.events[EventNumber::new(number)];
        let is_task = event.kind == Some(EventKind::Dispatch) && event.call_kind == CallKind::Mesh;
        self.subject_among(if is_task { "task shader" } else { part }, number, [number])
    }

    /// The same for an event that stands for `all`, which it is one of.
    pub(super) fn subject_among(&self, part: &str, number: u32, all: impl IntoIterator<Item = u32>) -> String {
        self.named_or(number, all, |hash| match hash {
            Some(hash) => format!("the {part} of pipeline {}", hash.short()),
            None => format!("the {part}"),
        })
    }

    /// The same for an event's whole pipeline.
    pub(super) fn pipeline_subject(&self, number: u32, all: impl IntoIterator<Item = u32>) -> String {
        let event = &self.timeline.events[EventNumber::new(number)];
        let shaders = event.stages.iter().filter_map(|run| self.timeline.launch(event, run.stage).shader);
        let pipeline =
            names::api_stages(shaders).map_or("the pipeline".into(), |stages| format!("the {stages} pipeline"));
        self.named_or(number, all, |hash| hash.map_or(pipeline.clone(), |hash| format!("{pipeline} {}", hash.short())))
    }

    /// The kernel's name or what the driver worked for; else what `describe` makes of the hash, and where it ran.
    fn named_or(
        &self,
        number: u32,
        all: impl IntoIterator<Item = u32>,
        describe: impl Fn(Option<Hash>) -> String,
    ) -> String {
        let event = &self.timeline.events[EventNumber::new(number)];
        let name = self.dispatch(number).and_then(|dispatch| dispatch.name.as_deref());
        if let Some(kernel) = name.filter(|name| !is_generic_name(name)) {
            return format!("`{}`", shortened(&short_name(kernel)));
        }
        let place = self.place(all).unwrap_or_else(|| format!(" at event {number}"));
        match names::request(self.timeline, event) {
            Some(request) => format!("the driver's work for `{request}`{place}"),
            None => describe(event.pipeline.map(Hash)) + &place,
        }
    }

    /// Such as ` in `Frame/Cascade #``, with its space; `None` if no event has a label.
    fn place(&self, events: impl IntoIterator<Item = u32>) -> Option<String> {
        let events = events.into_iter().map(|event| &self.timeline.events[EventNumber::new(event)]);
        UsedIn::of(self.timeline, events).map(|used| format!(" in `{}`{}", shortened(&used.path), used.others()))
    }

    /// The share of the time that the filters keep. It decides only what is worth a look.
    pub(super) fn share(&self, ns: f64) -> f64 {
        ns / self.kept_ns.max(1) as f64
    }

    /// Whether a finding with so much at stake is listed.
    pub(super) fn is_listed(&self, ns: f64) -> bool {
        self.share(ns) >= MIN_SHARE
    }

    /// The share of the GPU's time. A rule's own thresholds use this, so that a finding does not depend on the filters.
    pub(super) fn share_of_whole(&self, ns: f64) -> f64 {
        ns / self.whole_ns.max(1) as f64
    }

    pub(super) fn time(&self, ns: f64) -> String {
        self.timeline.clock_sync.unit.describe(Ticks(ns.round() as i64))
    }
}

fn shortened(name: &str) -> String {
    name.char_indices().nth(MAX_NAME_CHARS).map_or(name.into(), |(end, _)| format!("{}…", &name[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::input::CaptureInput;

    #[test]
    fn more_events_than_the_limit_are_refused_until_they_are_filtered() -> Result<(), Error> {
        let context = Context::new(CaptureInput::open("../testdata/demo.rgp".as_ref())?)?;
        let all = Query::default();
        let events = context.timeline()?.events.len();
        assert_eq!(Facts::read_up_to(&context, &all, events)?.events.len(), events);

        let limit = events - 1;
        let error = Facts::read_up_to(&context, &all, limit).err().expect("one event is too many");
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert_eq!(error.message(), format!("`explain` takes up to {limit} events; filter by time, frame or region"));

        let innermost = context.timeline()?.regions.last().expect("the demo has labels");
        let filtered = Query::default().region(&*innermost.path);
        assert!(!Facts::read_up_to(&context, &filtered, limit)?.events.is_empty());
        Ok(())
    }
}
