//! The table `counters`: the file's samples, placed on the time line and summed over events and regions.

use std::collections::HashSet;
use std::sync::Arc;

use rgp_format::container as file;
use rgp_format::container::{Container, Counters, Producer};
use rgp_format::diagnostic::DiagnosticCode;

use super::regions::Region;
use super::{file_names, notes, regions};
use crate::columns::{Cell, Column, Row, Table, Type, Unit, table};
use crate::context::Context;
use crate::counters::groups::{Group, Grouper, RegionSpan};
use crate::counters::samples::Sums;
use crate::counters::totals::CounterTotals;
use crate::diagnostics::Diagnostics;
use crate::error::{Error, ErrorKind};
use crate::ids::EventNumber;
use crate::query::{Query, TableOption, Takes};
use crate::selection::Selection;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::file::TimelineFile;
use crate::units;

table! {
    /// What the hardware counted, by sample or over the capture, each event or each region. Counters cover the whole
    /// GPU, so an event's value is that of the time in which it ran. By time or in command order, then by counter.
    Counter in "counters" {
        /// Only by event: the event.
        event: Option<u32>,
        /// Only by event or region: the path of the labels.
        region: Option<Arc<str>>,
        /// The end of the sample's interval, or of the time that the value covers.
        time_ns: Option<i64> [Ns],
        /// The length of that time.
        duration_ns: Option<i64> [Ns],
        /// The counter's name, such as `L2 cache hit`; for a raw one its block and event, such as `GL2C 0x2B`.
        counter: Arc<str>,
        /// Its unit, such as `percent` (from 0 to 100), `bytes` or `items`.
        unit: Arc<str>,
        /// A sum, or for a rate a ratio of sums; a sample at an edge counts by its part inside. Null for a rate of
        /// nothing, such as a hit rate without requests.
        value: Option<f64>,
        /// For bytes: `value` over `duration_ns`.
        bytes_per_second: Option<f64> [BytesPerSecond],
        /// For traffic to video memory: that, over the GPU's peak bandwidth. Infinity Cache can take it above 1.
        peak_share: Option<f64> [Share],
        /// Not by sample: the samples that the value draws on.
        samples: Option<u64>,
        /// Not by sample: they are fewer than 8, so those at the edges, which also saw other times, weigh much.
        few_samples: Option<bool>,
        /// Only for events and regions: their attributed time over the busy time of their samples.
        own_share: Option<f64> [Share],
        /// Only for events and regions: other events' waves took over a quarter of their samples' busy time, so the value
        /// says little about them alone.
        shared: Option<bool>,
        /// Not by sample: the value is a mean of rates because the file lacks their components, or the samples miss
        /// part of the work, or an event's waves are `approximate` or not `complete`.
        approximate: Option<bool>,
    }
}

pub(super) const OPTIONS: &[TableOption] = &[
    TableOption::new(
        "by",
        Takes::Choice(&["sample", "capture", "event", "region"]),
        "One value for each sample (the default), for all that the filters keep, for each event, or for each region",
    ),
    TableOption::new("wide", Takes::Flag, "A column for each counter, instead of a row"),
    TableOption::new("raw", Takes::Flag, "The hardware's own counters, by block and event, instead of the named ones"),
];

const MAX_VALUES: usize = 20_000_000;
const UNPLACED: &str = "nothing ties the counters' timestamps to the trace, so they have no time, event or region";

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let selection = context.select(query)?;
    let timeline = selection.timeline;
    let by = query.option("by").unwrap_or("sample");
    let layout = GridLayout {
        selection: &selection,
        is_wide: query.flag("wide"),
        peak_bandwidth: context.profile()?.gpu.as_ref().and_then(|gpu| gpu.peak_bandwidth),
    };
    let mut regions =
        if by == "region" { region_spans(context, query)?.collect() } else { Vec::new() }.into_iter().peekable();
    let mut remarks = CounterRemarks::default();
    let mut totals = CounterTotals::default();
    let mut parts = Vec::new();
    let mut value_count = 0_usize;
    for (index, file) in timeline.files.iter().enumerate() {
        let sampled = read_counters(context, file, query.flag("raw"))?;
        let grouper = Grouper::new(&selection, file, &sampled.timestamps);
        remarks.add(&sampled, &grouper, by);
        let groups = match by {
            "capture" if sampled.counters.is_empty() => continue,
            "capture" => {
                totals.add(grouper.capture(), &sampled.counters);
                continue;
            }
            "event" => grouper.events(),
            "region" => {
                let is_own = |region: &RegionSpan| timeline.file_at(region.span.start) <= index;
                let own: Vec<_> = std::iter::from_fn(|| regions.next_if(is_own)).collect();
                grouper.regions(own.into_iter())
            }
            _ => grouper.samples(),
        };
        value_count = value_count.saturating_add(groups.len().saturating_mul(sampled.counters.len()));
        if value_count > MAX_VALUES {
            let most = units::count(MAX_VALUES as u64);
            let message = format!("`counters` would pass {most} values; filter it by time or region, or go by region");
            return Err(context.error(ErrorKind::Limit, message));
        }
        if !sampled.counters.is_empty() {
            let values = sampled.counters.iter().map(|counter| values_of(counter, &groups, by)).collect();
            parts.push((index, layout.table(&groups, &sampled.counters, values)));
        }
    }
    let table = if by == "capture" || parts.is_empty() {
        let (mut group, totals) = totals.finish();
        if let Some(group) = &mut group {
            group.is_approximate |= remarks.unsampled_files > 0;
        }
        let (counters, values): (Vec<_>, _) = totals.into_iter().map(|(counter, value)| (counter, vec![value])).unzip();
        layout.table(group.as_slice(), &counters, values)
    } else {
        file_names::join_parts::<Counter>(context, parts)?
    };
    let table = table.without(match by {
        "sample" => &["event", "region", "samples", "few_samples", "own_share", "shared", "approximate"],
        "capture" if selection.names_events() => &["event", "region"],
        "capture" => &["event", "region", "own_share", "shared"],
        "region" => &["event"],
        _ => &[],
    });
    if !remarks.has_counters {
        return Ok(table.with_note(why_none(context, query.flag("raw"))?));
    }
    let absent = if by == "region" { "debug labels with samples" } else { "samples of such work" };
    Ok(remarks.note(table, |table| notes::say_why_empty(&selection, table, absent)))
}

fn read_counters(context: &Context, file: &TimelineFile, is_raw: bool) -> Result<Arc<Counters>, Error> {
    context.read_file(file, |open| {
        let sampled = if is_raw { open.source.raw_counters()?.map(Arc::new) } else { open.counters()? };
        Ok(sampled.unwrap_or_default())
    })
}

fn values_of(counter: &file::CounterSeries, groups: &[Group], by: &str) -> Vec<Option<f64>> {
    if by == "sample" {
        return groups.iter().map(|group| counter.value(group.stretches[0].touched().start)).collect();
    }
    let sums = Sums::new(counter);
    groups.iter().map(|group| sums.over(&group.stretches)).collect()
}

/// What the table's notes say of the files' counters.
#[derive(Default)]
struct CounterRemarks {
    has_counters: bool,
    is_unplaced: bool,
    /// Those with work that the filters keep, and no counters.
    unsampled_files: u64,
    /// The rates whose values are means of samples.
    means: Vec<String>,
    problems: Vec<String>,
}

impl CounterRemarks {
    fn add(&mut self, sampled: &Counters, grouper: &Grouper, by: &str) {
        if sampled.counters.is_empty() {
            self.unsampled_files += u64::from(grouper.worked().hull().is_some());
            return;
        }
        self.has_counters = true;
        self.is_unplaced |= grouper.placed().is_none();
        for counter in &sampled.counters {
            if by != "sample" && is_mean(counter) && !self.means.contains(&counter.name) {
                self.means.push(counter.name.clone());
            }
        }
        for problem in &sampled.problems {
            if !self.problems.contains(&problem.message) {
                self.problems.push(problem.message.clone());
            }
        }
    }

    fn note(self, mut table: Table, say_why_empty: impl FnOnce(Table) -> Table) -> Table {
        if self.is_unplaced {
            table = table.with_note(UNPLACED);
        }
        table = say_why_empty(table);
        if self.unsampled_files > 0 {
            let files = units::counted(self.unsampled_files, "file");
            table = table.with_note(format!("the work of {files} of the run has no counters, and is left out"));
        }
        if !self.means.is_empty() {
            let names = self.means.join(", ");
            table =
                table.with_note(format!("these rates lack their components, so they are means of samples: {names}"));
        }
        self.problems.into_iter().fold(table, Table::with_note)
    }
}

fn region_spans(context: &Context, query: &Query) -> Result<impl Iterator<Item = RegionSpan>, Error> {
    let table = regions::build(context, &query.filters())?;
    let regions = table.rows::<Region>()?;
    Ok(regions.into_iter().filter_map(|region| {
        Some(RegionSpan {
            span: Span { start: Ticks(region.start_ns?), end: Ticks(region.end_ns?) },
            attributed: Ticks(region.attributed_ns?),
            is_doubtful: region.approximate || !region.complete,
            path: region.region,
        })
    }))
}

fn why_none(context: &Context, is_raw: bool) -> Result<&'static str, Error> {
    let has_others = if is_raw { context.source().counters()? } else { context.source().raw_counters()? }.is_some();
    let profile = context.profile()?;
    Ok(if has_others && is_raw {
        "the capture has only finished counters; leave out `raw`"
    } else if has_others {
        "the capture's raw counters make up no named one; ask for `raw`"
    } else if profile.container == Container::IntelMeasure {
        "an INTEL_MEASURE log has no counters; it records only times"
    } else if profile.container == Container::Att {
        "the profiler's traces hold no sampled counters"
    } else if profile.producer == Some(Producer::Tinygrad) {
        "no counters were recorded: tinygrad does not sample them"
    } else if profile.gfx.is_some_and(|gfx| !gfx.properties().is_rdna) {
        "no counters were recorded: they need gfx10 or later"
    } else if profile.problems.iter().any(|problem| problem.code == DiagnosticCode::CutFile) {
        "the file is cut short, and its counters, if it had any, were at its end"
    } else {
        "no counters were recorded; they must be switched on when capturing"
    })
}

/// Adds what the `diagnostics` table should say about the counters. Unreadable ones cost no work, so they only warn.
pub(crate) fn diagnose(context: &Context, diagnostics: &mut Diagnostics) -> Result<(), Error> {
    let selection = context.select(&Query::default())?;
    for file in &selection.timeline.files {
        match context.read_file(file, |open| Ok(open.counters()))? {
            Ok(None) => {}
            Ok(Some(sampled)) => {
                for problem in &sampled.problems {
                    diagnostics.problem(problem);
                }
                let means = sampled.counters.iter().filter(|counter| is_mean(counter)).count() as u64;
                let message = "The file lacks the components of some rates, so over a range they are approximate: means of samples.";
                diagnostics.add(DiagnosticCode::RatesWithoutComponents, None, means, message);
                let is_unplaced = Grouper::new(&selection, file, &sampled.timestamps).placed().is_none();
                let message =
                    "Nothing ties the counters' timestamps to the trace, so they have no time, event or region.";
                if is_unplaced {
                    diagnostics.add(DiagnosticCode::CountersWithoutTime, None, 1, message);
                }
            }
            Err(error) => diagnostics.add(DiagnosticCode::UnreadableCounters, None, 1, error.to_string()),
        }
    }
    Ok(())
}

const FEW_SAMPLES: u64 = 8;
/// With this share of its samples, work is not called shared. In a frame some neighbour always overlaps it, or reaches
/// into the samples at its edges.
const MIN_OWN_SHARE: f64 = 0.75;
/// The columns that differ among the counters of a group.
const PER_COUNTER: [&str; 5] = ["counter", "unit", "value", "bytes_per_second", "peak_share"];

/// What the files' grids have in common.
struct GridLayout<'a> {
    selection: &'a Selection<'a>,
    is_wide: bool,
    peak_bandwidth: Option<u64>,
}

impl GridLayout<'_> {
    fn table(&self, groups: &[Group], counters: &[file::CounterSeries], values: Vec<Vec<Option<f64>>>) -> Table {
        let grid = Grid { selection: self.selection, groups, counters, values, peak_bandwidth: self.peak_bandwidth };
        if self.is_wide { grid.wide() } else { grid.long() }
    }
}

struct Grid<'a> {
    selection: &'a Selection<'a>,
    groups: &'a [Group],
    counters: &'a [file::CounterSeries],
    /// By counter, then group.
    values: Vec<Vec<Option<f64>>>,
    peak_bandwidth: Option<u64>,
}

impl Grid<'_> {
    fn long(&self) -> Table {
        let described: &Vec<(Arc<str>, Arc<str>, bool)> = &self
            .counters
            .iter()
            .map(|one| (one.name.as_str().into(), one.unit.into(), is_video_memory(one)))
            .collect();
        let rows = self.groups.iter().enumerate().flat_map(|(index, group)| {
            self.counters.iter().zip(described).zip(&self.values).map(move |((counter, described), values)| {
                let (name, unit, is_video_memory) = described;
                let bytes = values[index].zip(bytes_per_unit(counter)).map(|(value, bytes)| value * bytes);
                // These lengths come from timestamps, so they are nanoseconds even where the waves have no clock.
                let seconds = group.duration.filter(|&time| time > Ticks::ZERO).map(|time| time.as_f64() / 1e9);
                let bytes_per_second = bytes.zip(seconds).map(|(bytes, seconds)| bytes / seconds);
                let peak = self.peak_bandwidth.filter(|_| *is_video_memory);
                Counter {
                    value: values[index],
                    bytes_per_second,
                    peak_share: bytes_per_second.zip(peak).map(|(rate, peak)| rate / peak as f64),
                    approximate: Some(group.is_approximate || is_mean(counter)),
                    ..row(self.selection, group, name, unit)
                }
            })
        });
        Table::from_rows(rows)
    }

    /// The counters' columns follow `duration_ns`, where `counter` would be.
    fn wide(&self) -> Table {
        let nameless = Arc::from("");
        let fixed = Counter::arrays(self.groups.iter().map(|group| row(self.selection, group, &nameless, &nameless)));
        let mut names: HashSet<_> = Counter::COLUMNS.iter().map(|column| column.name().to_owned()).collect();
        names.insert("capture".into());
        let mut columns = Vec::new();
        let mut arrays = Vec::new();
        for (column, array) in Counter::COLUMNS.iter().zip(fixed) {
            if column.name() == "counter" {
                columns.extend(self.counters.iter().map(|counter| column_of(counter, &mut names)));
                arrays.extend(self.values.iter().map(|values| Cell::array(values[..self.groups.len()].to_vec())));
            } else if !PER_COUNTER.contains(&column.name()) {
                columns.push(column.clone());
                arrays.push(array);
            }
        }
        Table::from_arrays(Counter::TABLE, columns.into(), [arrays])
    }
}

/// A row without a value.
fn row(selection: &Selection, group: &Group, counter: &Arc<str>, unit: &Arc<str>) -> Counter {
    Counter {
        event: group.event.map(EventNumber::get),
        region: group.region.clone(),
        time_ns: selection.ns(group.end),
        duration_ns: selection.ns(group.duration),
        counter: counter.clone(),
        unit: unit.clone(),
        value: None,
        bytes_per_second: None,
        peak_share: None,
        samples: Some(group.samples),
        few_samples: Some(group.samples < FEW_SAMPLES),
        own_share: group.own_share(),
        shared: group.own_share().map(|own| own < MIN_OWN_SHARE),
        approximate: Some(group.is_approximate),
    }
}

/// Counters are named by the file, so one could have the name of another column.
fn column_of(counter: &file::CounterSeries, taken: &mut HashSet<String>) -> Column {
    let mut name = counter.name.clone();
    while !taken.insert(name.clone()) {
        name += " (counter)";
    }
    let unit = match counter.unit {
        "bytes" => Some(Unit::Bytes),
        "cycles" => Some(Unit::Cycles),
        _ => None,
    };
    let description = format!("In {}. {}", counter.unit, counter.description.as_deref().unwrap_or_default());
    Column::new(name, Type::F64, unit, description.trim_end())
}

/// Whether its value over a range can only be the mean of its samples.
fn is_mean(counter: &file::CounterSeries) -> bool {
    counter.is_rate() && counter.parts.is_none()
}

fn bytes_per_unit(counter: &file::CounterSeries) -> Option<f64> {
    match counter.unit {
        "bytes" => Some(1.0),
        "kilobytes" => Some(1024.0),
        _ => None,
    }
}

/// Traffic over PCIe, or of a counter that we do not know, has nothing to do with the memory's bandwidth.
fn is_video_memory(counter: &file::CounterSeries) -> bool {
    ["Fetch size", "Write size", "Local video memory bytes"].iter().any(|name| counter.name.eq_ignore_ascii_case(name))
}
