//! The tables that the rules read, each made once.

use std::collections::BTreeMap;
use std::sync::Arc;

use rgp_format::code::{is_generic_name, short_name};

use super::shader;
use super::shader::ShaderUse;
use crate::columns::{Hash, Row, Rows, Table};
use crate::context::Context;
use crate::error::Error;
use crate::query::Query;
use crate::tables::counters::Counter;
use crate::tables::events::{Dispatch, Event};
use crate::tables::summary::Summary;
use crate::tables::{counters, events, summary};
use crate::time::{TickUnit, Ticks};

/// Counters describe an event only if most of what ran in its samples was its own.
const MIN_OWN_SHARE: f64 = 0.75;
/// A generated kernel's name can fill a screen.
const MAX_NAME_CHARS: usize = 60;

/// What tells the events of one pipeline from others. The kernels of a HIP module share its hash, but not their names.
pub(super) type Program = (Option<Hash>, Option<Arc<str>>, Option<u32>);

pub(super) struct Facts<'a> {
    pub(super) context: &'a Context,
    pub(super) query: &'a Query,
    pub(super) summary: Summary,
    /// The busy time and the exposed barriers.
    pub(super) gpu_ns: i64,
    /// In order of their numbers, as are `dispatches` and `counters`.
    pub(super) events: Vec<Event>,
    dispatches: Vec<Dispatch>,
    /// Only the values that can be put down to their event.
    counters: Vec<Counter>,
    /// The costliest first.
    pub(super) shaders: Vec<ShaderUse>,
    unit: TickUnit,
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
        let summary = read::<Summary>(context, query, summary::build)?.first().expect("`summary` has one row");
        // Counters that cannot be read only silence their rules. `diagnostics` reports them.
        let counters =
            read::<Counter>(context, &query.clone().set("by", "event")?, counters::build).into_iter().flatten();
        let is_telling = |row: &Counter| row.few_samples == Some(false) && row.own_share >= Some(MIN_OWN_SHARE);
        let mut facts = Self {
            context,
            query,
            gpu_ns: summary.attributed_ns.unwrap_or(0) + summary.idle_barrier_ns.unwrap_or(0),
            summary,
            events: read(context, query, events::events)?.to_vec(),
            dispatches: read(context, query, events::dispatches)?.to_vec(),
            counters: counters.filter(is_telling).collect(),
            shaders: Vec::new(),
            unit: context.timeline()?.clock_sync.unit,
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
    pub(super) fn program(&self, event: u32) -> Program {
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

    /// What a title calls a `part` of an event, such as its pixel shader. A kernel goes by its name.
    pub(super) fn subject(&self, part: &str, number: u32) -> String {
        let is_telling = |name: &&str| !is_generic_name(name);
        let kernel = self.dispatch(number).and_then(|dispatch| dispatch.name.as_deref()).filter(is_telling);
        // The driver's own copies and clears are best known by the call that caused them.
        let is_drivers =
            |call: &&str| ["Copy", "Clear", "Fill", "Blit", "Resolve"].iter().any(|word| call.contains(word));
        let label =
            self.event(number).and_then(|event| event.call.as_deref().filter(is_drivers).or(event.region.as_deref()));
        match (kernel, label) {
            (Some(kernel), _) => format!("`{}`", shortened(&short_name(kernel))),
            (None, Some(label)) => format!("the {part} of `{}`", shortened(label)),
            (None, None) => format!("the {part} of event {number}"),
        }
    }

    /// The share of the GPU's time.
    pub(super) fn share(&self, ns: f64) -> f64 {
        ns / self.gpu_ns.max(1) as f64
    }

    pub(super) fn time(&self, ns: f64) -> String {
        self.unit.describe(Ticks(ns.round() as i64))
    }
}

fn shortened(name: &str) -> String {
    name.char_indices().nth(MAX_NAME_CHARS).map_or(name.into(), |(end, _)| format!("{}…", &name[..end]))
}
