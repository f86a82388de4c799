//! The listing of the costliest event, and a list of the next.

use std::cmp::Reverse;
use std::collections::HashMap;

use rgp_analyze::tables::{Event, EventStage, Finding, Instruction, Rule};
use rgp_analyze::{Capture, Error, Query, units};

use super::layout::{self, LineKind};
use super::stage::{StageKey, StageTiming, charged_cycles, mean};
use super::{body, opening};
use crate::terminal::grid::{Strip, or_dash, side_by_side};
use crate::terminal::{fit, printable};
use crate::views::Request;

const MAX_OTHERS: usize = 5;
const MAX_FINDINGS: usize = 2;
/// The findings about a launch, which a verdict on its waves does not show.
const LAUNCH_RULES: &[Rule] =
    &[Rule::LowOccupancy, Rule::SmallDispatch, Rule::PartialRound, Rule::LongTail, Rule::EmptyLanes, Rule::Scratch];

/// The sums over the rows of one stage of an event, or of one shader.
struct StageSums {
    key: StageKey,
    cycles: u64,
    /// From issue to issue, which all timed waves have.
    interval_cycles: u64,
    waves: u64,
}

/// The request's table is `instructions`.
pub(crate) fn render(request: &Request) -> Result<String, Error> {
    let rows = request.table.clone().rows::<Instruction>()?;
    let mut stages = sum_stages(rows.iter());
    let times = attributed_times(request.capture)?;
    stages.sort_by_key(|sums| Reverse((sums.key.event.map(|event| (times.get(&event), Reverse(event))), sums.cycles)));
    let Some(first) = stages.first().map(|sums| sums.key) else { return Ok(String::new()) };
    let is_shown = |key: StageKey| key.event == first.event && (key.event.is_some() || key.shader == first.shader);
    let (shown, others): (Vec<_>, Vec<_>) = stages.iter().partition(|sums| is_shown(sums.key));
    let shown_rows: Vec<_> = rows.iter().filter(|row| is_shown(StageKey::of(row))).collect();

    let mut timings = Vec::new();
    for sums in shown {
        let rows = shown_rows.iter().filter(|row| StageKey::of(row) == sums.key).cloned().collect();
        timings.push(StageTiming::read(request.capture, request.query, rows)?);
    }
    let mut text = render_stages(request, &timings)?;
    if !others.is_empty() {
        text += &list_others(request, &others)?;
    }
    Ok(text)
}

fn sum_stages(rows: impl Iterator<Item = Instruction>) -> Vec<StageSums> {
    let mut stages: Vec<StageSums> = Vec::new();
    for row in rows {
        let key = StageKey::of(&row);
        match stages.last_mut().filter(|sums| sums.key == key) {
            Some(sums) => {
                sums.cycles = sums.cycles.saturating_add(charged_cycles(&row));
                sums.interval_cycles = sums.interval_cycles.saturating_add(row.interval_cycles);
            }
            None => stages.push(StageSums {
                key,
                cycles: charged_cycles(&row),
                interval_cycles: row.interval_cycles,
                waves: row.waves,
            }),
        }
    }
    stages
}

/// Each event's attributed time, in nanoseconds or, without a clock, in cycles.
fn attributed_times(capture: &Capture) -> Result<HashMap<u32, i64>, Error> {
    let events = capture.table_in_cycles("events", &Query::default())?;
    let column = if capture.has_clock()? { "attributed_ns" } else { "attributed_cycles" };
    let times = (0..).zip(events.values(column)?);
    Ok(times.filter_map(|(event, time)| Some((event, time.as_f64()? as i64))).collect())
}

/// What the tables say of the event that is listed. There is nothing when the rows are by shader.
#[derive(Default)]
struct EventFacts {
    event: Option<Event>,
    stages: Vec<EventStage>,
    findings: Vec<Finding>,
}

impl EventFacts {
    fn read(capture: &Capture, event: Option<u32>) -> Result<Self, Error> {
        let Some(event) = event else { return Ok(Self::default()) };
        let query = Query::default().event(event);
        let findings = capture.table("explain", &query)?.rows::<Finding>()?;
        Ok(Self {
            event: capture.table("events", &query)?.rows::<Event>()?.first(),
            stages: capture.table("stages", &query)?.rows::<EventStage>()?.to_vec(),
            findings: findings
                .iter()
                .filter(|finding| LAUNCH_RULES.contains(&finding.rule))
                .take(MAX_FINDINGS)
                .collect(),
        })
    }
}

fn render_stages(request: &Request, timings: &[StageTiming]) -> Result<String, Error> {
    let screen = request.screen;
    let mut facts = EventFacts::read(request.capture, timings[0].key.event)?;
    let mut parts = Vec::new();
    let mut is_folded = false;
    for timing in timings {
        let launch = facts.stages.iter().find(|row| row.stage == timing.key.stage);
        let mut text = title(request, timing.key, facts.event.as_ref())? + &opening::render(timing, launch, screen);
        // They concern the whole event, so its first stage takes them.
        for finding in facts.findings.drain(..) {
            let stake = units::percent(finding.share.unwrap_or_default());
            text += &opening::paragraph("Also", &format!("{} (up to {stake})", finding.title), screen);
        }
        let lines = layout::lines(timing, request.shows_all);
        is_folded |= lines.iter().any(|line| matches!(line.kind, LineKind::Fold(_) | LineKind::Rest(_)));
        parts.push(text + "\n" + &body::render(timing, &lines, screen));
    }
    let mut legend = "← what a wait awaited, → where a load is awaited.".to_owned();
    if is_folded {
        legend += " --all unfolds.";
    }
    if let Some(event) = &facts.event {
        legend += &format!(" What to try: rgp explain --event {}", event.event);
    }
    Ok(parts.join("\n") + &screen.dim(screen.wrap(&legend, 0).trim_end()) + "\n")
}

fn shader_name(capture: &Capture, shader: u32) -> Result<String, Error> {
    Ok(printable(&capture.code_objects()?.shaders[shader as usize].short_name()))
}

fn title(request: &Request, key: StageKey, event: Option<&Event>) -> Result<String, Error> {
    let api_stages = request.capture.code_objects()?.shaders[key.shader as usize].api_stages;
    let stage = if api_stages.is_empty() { key.stage.to_string() } else { format!("{api_stages} ({})", key.stage) };
    let mut parts = vec![shader_name(request.capture, key.shader)?, format!("{stage} shader {}", key.shader)];
    if let Some(event) = event {
        parts.insert(0, format!("Event {}", event.event));
        parts.extend(event.region.as_deref().map(printable));
        parts.extend(event.duration_ns.map(units::duration));
    }
    Ok(request.screen.bold(&fit(&parts.join(" · "), request.screen.width)) + "\n")
}

fn list_others(request: &Request, others: &[&StageSums]) -> Result<String, Error> {
    let screen = request.screen;
    let shown = &others[..others.len().min(MAX_OTHERS)];
    let names: Result<Vec<_>, _> = shown.iter().map(|sums| shader_name(request.capture, sums.key.shader)).collect();
    let mut strips = vec![
        Strip::fixed("stage", shown.iter().map(|sums| sums.key.stage.to_string())),
        Strip::text("shader", names?),
        Strip::numbers("waves", shown.iter().map(|sums| units::count(sums.waves))),
        Strip::numbers("cycles/wave", shown.iter().map(|sums| mean(sums.interval_cycles, sums.waves))),
    ];
    let mut how = "--kernel PATTERN";
    if others[0].key.event.is_some() {
        how = "--event N";
        let mut events = request.capture.events()?.to_vec();
        events.retain(|row| shown.iter().any(|sums| sums.key.event == Some(row.event)));
        let column = |cell: fn(&Event) -> Option<String>| -> Vec<String> {
            let event_of = |key: StageKey| events.iter().find(|row| key.event == Some(row.event));
            shown.iter().map(|sums| or_dash(event_of(sums.key).and_then(cell))).collect()
        };
        strips.insert(0, Strip::numbers("event", column(|event| Some(event.event.to_string()))));
        if events.iter().any(|event| event.attributed_ns.is_some()) {
            strips.push(Strip::numbers("attributed", column(|event| event.attributed_ns.map(units::duration))));
        }
        if events.iter().any(|event| event.region.is_some()) {
            strips.push(Strip::text("region", column(|event| event.region.as_deref().map(String::from))));
        }
    }
    let heading = format!("The next {} of {}; {how} lists one:", shown.len(), units::count(others.len() as u64));
    Ok(format!("\n{}{}", screen.wrap(&heading, 0), side_by_side(&strips, screen)))
}
