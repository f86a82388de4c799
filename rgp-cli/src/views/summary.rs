//! A capture on one screen.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use console::Style;
use rgp_analyze::format::code::{is_generic_name, short_name};
use rgp_analyze::tables::{
    Barrier, Bound, Dispatch, Draw, LedgerCause, LedgerEntry, Occupancy, Region, SubmitKind, Summary,
};
use rgp_analyze::units::{self, counted, duration, percent};
use rgp_analyze::{Capture, Error, Hash, Query, Row};

use super::diagnostics::paragraph;
use super::regions::other_queue_mark;
use crate::terminal::grid::{Strip, or_dash, side_by_side};
use crate::terminal::{Screen, chart, fit, printable};

/// Rows in each list of the costliest.
const TOP: usize = 4;
/// Lesser causes are left out of the ledger's line.
const MIN_LEDGER_SHARE: f64 = 0.01;
const CHART_HEIGHT: usize = 3;
/// The width of the headings at the left.
const MARGIN: usize = 8;

struct View<'a> {
    capture: &'a Capture,
    query: &'a Query,
    summary: Summary,
    /// That of the whole capture, whatever the filters.
    whole_busy_ns: Option<i64>,
    screen: Screen,
}

pub(crate) fn render(capture: &Capture, query: &Query, screen: Screen) -> Result<String, Error> {
    let Some(summary) = capture.table("summary", query)?.rows::<Summary>()?.first() else { return Ok(String::new()) };
    let mut screen = screen;
    screen.width = screen.width.min(120);
    let whole_busy_ns = capture.summary()?.first().and_then(|whole| whole.busy_ns);
    let view = View { capture, query, summary, whole_busy_ns, screen };
    let warnings = capture.warnings()?.iter().map(|warning| paragraph(warning, screen)).collect();
    let parts =
        [view.facts()?, view.chart()?, view.regions()?, view.dispatches()?, view.draws()?, view.barriers()?, warnings];
    Ok(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"))
}

impl View<'_> {
    /// The rows with the greatest `cost` above 0.
    fn costliest<R: Row>(&self, cost: impl Fn(&R) -> Option<i64>) -> Result<Vec<R>, Error> {
        Ok(costliest(self.capture.table(R::TABLE, self.query)?.rows::<R>()?.to_vec(), cost))
    }

    fn facts(&self) -> Result<String, Error> {
        let summary = &self.summary;
        let screen = self.screen;
        let text = |text: &Option<Arc<str>>| text.as_deref().map(printable);
        let time = |ns: Option<i64>, what: &str| ns.filter(|&ns| ns > 0).map(|ns| format!("{} {what}", duration(ns)));
        let some = |count: u64, noun| (count > 0).then(|| counted(count, noun));
        let engines = summary.traced_engines.map(|engines| format!("{} traced", counted(engines, "engine")));
        let clock = summary.shader_clock_hz.map(|hz| format!("{} measured", units::frequency(hz as f64)));
        let busy = summary
            .busy_ns
            .zip(traced_ns(summary))
            .map(|(busy, span)| format!("busy {} ({})", duration(busy), percent(busy as f64 / span.max(1) as f64)));
        let files = counted(self.capture.files().len() as u64, "file");
        let untraced = time(summary.untraced_ns, &format!("untraced between {files}"));
        let verdict = summary.bound.map(|bound| match bound {
            Bound::Cpu => screen.bold("CPU-bound"),
            Bound::Display => screen.bold("display-bound"),
            _ => screen.bold("GPU-bound"),
        });
        let frame =
            summary.frame_ns.filter(|&ns| ns > 0).map(|ns| format!("{} ({:.0} fps)", duration(ns), 1e9 / ns as f64));
        let has_gaps = summary.submits > Some(1) || summary.bound.is_some();
        let gpu_idle = summary.gpu_idle.filter(|_| has_gaps).map(|idle| format!("queues idle {}", percent(idle)));
        let no_presents =
            (summary.frame_ns.is_none() && summary.submits > Some(0)).then(|| "no present-to-present time".to_owned());
        let lines = [
            (
                "GPU",
                vec![
                    text(&summary.gpu),
                    text(&summary.gfx),
                    engines,
                    clock,
                    text(&summary.api),
                    text(&summary.producer),
                ],
            ),
            (
                "Work",
                vec![
                    some(summary.dispatches, "dispatch"),
                    some(summary.draws, "draw"),
                    some(summary.barriers.unwrap_or(0), "barrier"),
                    summary.waves.map(|waves| counted(waves, "wave")),
                ],
            ),
            (
                "Time",
                vec![
                    summary.span_ns.map(duration),
                    untraced,
                    busy,
                    summary.occupancy.map(|share| format!("occupancy {} while busy", percent(share))),
                ],
            ),
            (
                "Idle",
                vec![
                    summary.idle_ns.filter(|&ns| ns > 0).map(duration),
                    time(summary.idle_barrier_ns, "in barriers"),
                    time(summary.idle_submit_ns, "between submissions"),
                    time(summary.idle_other_ns.filter(|&ns| Some(ns) != summary.idle_ns), "elsewhere"),
                ],
            ),
            ("Ledger", self.ledger()?),
            ("Frame", vec![frame, verdict, gpu_idle, no_presents, self.submissions()?]),
        ];
        let incomplete =
            if summary.complete { String::new() } else { screen.paint(Style::new().red().bold(), "  INCOMPLETE") };
        let mut text =
            format!("{}{incomplete}\n", screen.bold(&fit(&printable(self.capture.name()), screen.width - 12)));
        for (heading, facts) in lines {
            let facts: Vec<_> = facts.into_iter().flatten().collect();
            if !facts.is_empty() {
                text += &(screen.dim(heading) + &screen.wrap(&facts.join(" · "), MARGIN)[heading.len()..]);
            }
        }
        Ok(text)
    }

    /// The filled slots, and then the causes of the empty ones, the most first and as many as fit a line. The shares
    /// are of the traced time, or with filters of what the kept events are charged.
    fn ledger(&self) -> Result<Vec<Option<String>>, Error> {
        let query = self.query.clone().set("by", "cause")?;
        let mut rows = self.capture.table("ledger", &query)?.rows::<LedgerEntry>()?.to_vec();
        rows.retain(|row| row.cause != LedgerCause::Untraced);
        let all: f64 = rows.iter().map(|row| row.share).sum();
        rows.retain(|row| row.cause == LedgerCause::Running || row.share >= MIN_LEDGER_SHARE * all);
        rows.sort_by_key(|row| row.cause != LedgerCause::Running);
        let mut causes: Vec<_> = rows.iter().map(|row| format!("{} {}", row.cause, percent(row.share / all))).collect();
        while causes.len() > 2 && MARGIN + causes.join(" · ").chars().count() > self.screen.width {
            causes.pop();
        }
        Ok(causes.into_iter().map(Some).collect())
    }

    /// Such as `3 submissions on graphics, 1 on compute`.
    fn submissions(&self) -> Result<Option<String>, Error> {
        let mut by_queue = BTreeMap::new();
        for submit in
            self.capture.submits()?.iter().filter(|one| one.kind == Some(SubmitKind::Submit) && one.position == Some(0))
        {
            *by_queue.entry(submit.queue).or_insert(0) += 1;
        }
        let mut by_queue: Vec<_> = by_queue.into_iter().collect();
        by_queue.sort_by_key(|&(_, count)| Reverse(count));
        let describe = |(index, (queue, count)): (usize, (Option<Arc<str>>, u64))| {
            let count = if index == 0 { counted(count, "submission") } else { units::count(count) };
            format!("{count} on {}", queue.as_deref().unwrap_or("an unknown queue"))
        };
        Ok((!by_queue.is_empty())
            .then(|| by_queue.into_iter().enumerate().map(describe).collect::<Vec<_>>().join(", ")))
    }

    fn chart(&self) -> Result<String, Error> {
        let width = self.screen.width.min(100) - MARGIN - 1;
        let mut query = self.query.clone().set("buckets", width)?;
        // The time between the files of a run can be far longer than they are.
        let long_gap_ns = traced_ns(&self.summary).filter(|_| self.summary.untraced_ns > Some(0)).map(|ns| ns / 10);
        if let Some(ns) = long_gap_ns {
            query = query.set("gaps", ns)?;
        }
        let rows = self.capture.table("occupancy", &query)?.rows::<Occupancy>()?.to_vec();
        let Some((start, end)) = rows.first().and_then(|first| first.start_ns.zip(rows.last()?.end_ns)) else {
            return Ok(String::new());
        };
        let waves: Vec<f64> = rows
            .chunk_by(|a, b| a.start_ns == b.start_ns)
            .map(|bucket| bucket.iter().map(|row| row.mean_waves).sum())
            .collect();
        let mean = |buckets: &[f64]| buckets.iter().sum::<f64>() / buckets.len() as f64;
        let per_column = |column: usize| column * waves.len() / width.min(waves.len());
        let waves: Vec<f64> = (0..width.min(waves.len()))
            .map(|column| mean(&waves[per_column(column)..per_column(column + 1)]))
            .collect();
        let peak = waves.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let (title, top) = match self.summary.wave_slots {
            Some(slots) => ("Occupancy", percent(peak / slots as f64)),
            None => ("Waves in flight", units::count(peak.ceil() as u64)),
        };
        let squeezed = if long_gap_ns.is_some() { self.screen.dim(", with long gaps squeezed") } else { String::new() };
        let mut text = format!("{}{squeezed}\n", self.screen.bold(title));
        let shares: Vec<_> = waves.iter().map(|waves| waves / peak).collect();
        for (index, line) in chart::columns(&shares, CHART_HEIGHT).iter().enumerate() {
            let axis = format!("{:>width$}│", if index == 0 { &top } else { "" }, width = MARGIN - 1);
            text += &format!("{}{}\n", self.screen.dim(&axis), self.screen.paint(Style::new().cyan(), line.trim_end()));
        }
        let start = duration(start);
        let end = duration(end);
        let axis = format!(
            "{:MARGIN$}{start} {end:>width$}",
            "",
            width = waves.len().saturating_sub(start.chars().count() + 1)
        );
        Ok(text + &self.screen.dim(&axis) + "\n")
    }

    /// The columns that say how much of the busy time each row takes.
    fn cost_strips(&self, costs: impl Iterator<Item = Option<i64>> + Clone) -> [Strip; 2] {
        let share = |ns: Option<i64>| Some(percent(ns? as f64 / self.whole_busy_ns.filter(|&busy| busy > 0)? as f64));
        [
            Strip::numbers("attributed", costs.clone().map(|ns| or_dash(ns.map(duration)))),
            Strip::numbers("of busy", costs.map(share).map(or_dash)),
        ]
    }

    fn list(&self, is_empty: bool, strips: impl IntoIterator<Item = Strip>) -> String {
        if is_empty { String::new() } else { side_by_side(&strips.into_iter().collect::<Vec<_>>(), self.screen) }
    }

    fn regions(&self) -> Result<String, Error> {
        let mut regions =
            self.capture.table("regions", &self.query.clone().set("by", "name")?)?.rows::<Region>()?.to_vec();
        // A label around nearly everything, such as the frame's, says nothing: list what is directly inside it.
        let is_wrapper = |region: &Region| {
            region.attributed_ns.zip(self.summary.attributed_ns).is_some_and(|(ns, all)| ns > all / 4 * 3)
        };
        let has_inner = |outer: &Region| {
            regions.iter().any(|inner| inner.depth > outer.depth && inner.region.starts_with(&*outer.region))
        };
        let wrappers: HashSet<_> = regions
            .iter()
            .filter(|region| is_wrapper(region) && has_inner(region))
            .map(|region| region.region.clone())
            .collect();
        let top = regions.iter().map(|region| region.depth).min();
        let parent =
            |region: &Region| region.region[..(region.region.len() - region.name.len()).saturating_sub(1)].to_owned();
        regions.retain(|region| {
            !wrappers.contains(&region.region)
                && (Some(region.depth) == top || wrappers.contains(parent(region).as_str()))
        });
        let regions = costliest(regions, |region| region.attributed_ns);
        let names = Strip::text("Costliest regions", regions.iter().map(|region| &region.region));
        let occupancy =
            Strip::numbers("occupancy", regions.iter().map(|region| or_dash(region.occupancy.map(percent))));
        let marks = regions.iter().any(|region| region.other_queue == Some(true));
        let marks = marks.then(|| Strip::fixed("", regions.iter().map(other_queue_mark)));
        let costs = self.cost_strips(regions.iter().map(|region| region.attributed_ns));
        Ok(self.list(regions.is_empty(), [names].into_iter().chain(costs).chain([occupancy]).chain(marks)))
    }

    fn dispatches(&self) -> Result<String, Error> {
        let rows = self.costliest::<Dispatch>(|row| row.attributed_ns)?;
        // Vulkan's compute shaders all have the same name.
        let name = |row: &Dispatch| Some(short_name(row.name.as_deref().filter(|name| !is_generic_name(name))?).into());
        let names = rows.iter().map(|row| title(row.event, name(row).or(place(&row.region, &row.call, row.pipeline))));
        let limit = |row: &Dispatch| Some(format!("{} ({})", percent(row.occupancy_limit?), row.limiter?.name()));
        let more = [
            Strip::numbers("duration", rows.iter().map(|row| or_dash(row.duration_ns.map(duration)))),
            Strip::numbers("occupancy", rows.iter().map(|row| or_dash(row.occupancy.map(percent)))),
            Strip::fixed("limit", rows.iter().map(limit).map(or_dash)),
        ];
        let costs = self.cost_strips(rows.iter().map(|row| row.attributed_ns));
        Ok(self
            .list(rows.is_empty(), [Strip::text("Costliest dispatches", names)].into_iter().chain(costs).chain(more)))
    }

    fn draws(&self) -> Result<String, Error> {
        let rows = self.costliest::<Draw>(|row| row.attributed_ns)?;
        let names = Strip::text(
            "Costliest draws",
            rows.iter().map(|row| title(row.event, place(&row.region, &row.call, row.pipeline))),
        );
        let more = [
            Strip::numbers("duration", rows.iter().map(|row| or_dash(row.duration_ns.map(duration)))),
            Strip::numbers("occupancy", rows.iter().map(|row| or_dash(row.occupancy.map(percent)))),
        ];
        Ok(self.list(
            rows.is_empty(),
            [names].into_iter().chain(self.cost_strips(rows.iter().map(|row| row.attributed_ns))).chain(more),
        ))
    }

    fn barriers(&self) -> Result<String, Error> {
        let mut rows = self.costliest::<Barrier>(|row| row.cost_ns.or(row.exposed_ns))?;
        rows.truncate(TOP - 1);
        let strips = [
            Strip::text(
                "Costliest barriers",
                rows.iter().map(|row| title(row.event, row.region.clone().or(Some(row.reason.clone())))),
            ),
            Strip::numbers("cost", rows.iter().map(|row| or_dash(row.cost_ns.map(duration)))),
            Strip::numbers("drain", rows.iter().map(|row| or_dash(row.drain_ns.map(duration)))),
            Strip::text("waits", rows.iter().map(|row| row.waits.as_deref().unwrap_or_default())),
        ];
        Ok(self.list(rows.is_empty(), strips))
    }
}

/// The span without the time between the files of a run.
fn traced_ns(summary: &Summary) -> Option<i64> {
    Some(summary.span_ns? - summary.untraced_ns.unwrap_or(0))
}

fn costliest<R>(mut rows: Vec<R>, cost: impl Fn(&R) -> Option<i64>) -> Vec<R> {
    rows.retain(|row| cost(row) > Some(0));
    rows.sort_by_key(|row| Reverse(cost(row)));
    rows.truncate(TOP);
    rows
}

/// Without labels, the call and the short hash are all that tells one event from another.
fn place(region: &Option<Arc<str>>, call: &Option<Arc<str>>, pipeline: Option<Hash>) -> Option<Arc<str>> {
    let words = call.iter().map(|call| call.to_string()).chain(pipeline.map(Hash::short));
    region.clone().or_else(|| Some(words.collect::<Vec<_>>().join(" ").into()))
}

fn title(event: u32, name: Option<Arc<str>>) -> String {
    format!("{event:>4} {}", name.as_deref().unwrap_or_default())
}
