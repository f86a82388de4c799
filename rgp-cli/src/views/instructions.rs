//! Instruction timing as an annotated listing: a bar for each instruction's share of the time, loops marked in the
//! margin, and cold stretches folded.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::ops::{Range, RangeInclusive};

use console::Style;
use rgp_analyze::tables::{Event, Instruction, Mix};
use rgp_analyze::{Error, Query, units};

use super::Request;
use crate::terminal::grid::{Strip, or_dash, side_by_side};
use crate::terminal::{Screen, chart, fit, printable};

/// A listing of up to this many instructions is shown whole.
const SHORT: usize = 48;
/// Of a longer one, so many of the costliest instructions are, as far as they take this share of the time.
const HOT: RangeInclusive<usize> = 4..=16;
const HOT_SHARE: f64 = 0.01;
const MOST_LOOPS: usize = 8;
/// Folding fewer lines than this saves nothing.
const LEAST_FOLD: usize = 3;
const MOST_OTHERS: usize = 10;

/// The rows of one stage of an event, or of one shader.
struct Listing<'a> {
    rows: &'a [Instruction],
    cycles: u64,
}

pub(super) fn render(request: &Request) -> Result<Option<String>, Error> {
    let rows = request.table.clone().rows::<Instruction>()?.to_vec();
    let groups = rows.chunk_by(|a, b| (a.event, a.stage, a.shader) == (b.event, b.stage, b.shader));
    let mut listings: Vec<_> = groups.map(|rows| Listing { rows, cycles: cycles(rows) }).collect();
    let events: HashMap<_, _> = request.capture.events()?.iter().map(|event| (event.event, event)).collect();
    let event_of = |listing: &Listing| events.get(&listing.rows[0].event?);
    listings.sort_by_key(|listing| Reverse((event_of(listing).map(|event| event.attributed_ns), listing.cycles)));
    let Some(first) = listings.first().map(|listing| &listing.rows[0]) else { return Ok(Some(String::new())) };

    let is_shown =
        |one: &&Listing| first.event.map_or(one.rows[0].shader == first.shader, |_| one.rows[0].event == first.event);
    let (shown, others): (Vec<_>, Vec<_>) = listings.iter().partition(is_shown);
    let mix = request.capture.table("mix", request.query)?.rows::<Mix>()?.to_vec();
    let mut parts = Vec::new();
    for listing in shown {
        let screen = request.screen;
        parts.push(
            heading(request, listing, event_of(listing))?
                + &listing.mix(&mix, screen)
                + "\n"
                + &listing.annotated(screen),
        );
    }
    if !others.is_empty() {
        parts.push(list_others(request, &others, event_of)?);
    }
    Ok(Some(parts.join("\n")))
}

fn cycles(rows: &[Instruction]) -> u64 {
    rows.iter().fold(0, |sum, row| sum.saturating_add(row.interval_cycles))
}

fn shader_name(request: &Request, shader: u32) -> Result<String, Error> {
    Ok(printable(request.capture.code_objects()?.shaders[shader as usize].name()))
}

fn per_wave(total: u64, waves: u64) -> String {
    match total as f64 / waves.max(1) as f64 {
        mean if mean >= 100.0 || mean.fract() == 0.0 => units::count(mean.round() as u64),
        mean if mean >= 1.0 => format!("{mean:.1}"),
        mean => format!("{mean:.2}"),
    }
}

/// What ran, and how large the sample is.
fn heading(request: &Request, listing: &Listing, event: Option<&Event>) -> Result<String, Error> {
    let (first, screen) = (&listing.rows[0], request.screen);
    let mut title = vec![format!("{} shader {}", first.stage, first.shader), shader_name(request, first.shader)?];
    let mut sample = units::counted(first.waves, "traced wave");
    if let Some(event) = event {
        title.insert(0, format!("Event {}", event.event));
        title.extend(event.region.as_deref().map(printable));
        title.extend(event.duration_ns.map(units::duration));
        let stages = request.capture.table("stages", &Query::default().event(event.event))?;
        let stages = stages.rows::<rgp_analyze::tables::EventStage>()?;
        sample.extend(
            stages.iter().find(|row| row.stage == first.stage).map(|row| format!(" of {}", units::count(row.waves))),
        );
    }
    let hits = per_wave(listing.rows.iter().map(|row| row.hits).sum(), first.waves);
    let cycles = per_wave(listing.cycles, first.waves);
    let title = screen.bold(&fit(&title.join(" · "), screen.width));
    Ok(format!("{title}\n{}", screen.wrap(&format!("{sample}; a wave ran {hits} instructions in {cycles} cycles."), 0)))
}

fn list_others<'a>(
    request: &Request,
    others: &[&Listing],
    event_of: impl Fn(&Listing) -> Option<&'a Event>,
) -> Result<String, Error> {
    let (screen, shown) = (request.screen, &others[..others.len().min(MOST_OTHERS)]);
    let column =
        |cell: &dyn Fn(&Listing) -> Option<String>| shown.iter().map(|one| or_dash(cell(one))).collect::<Vec<_>>();
    let names: Result<Vec<_>, _> = shown.iter().map(|one| shader_name(request, one.rows[0].shader)).collect();
    let mut strips = vec![
        Strip::fixed("stage", column(&|one| Some(one.rows[0].stage.to_string()))),
        Strip::text("shader", names?),
        Strip::numbers("waves", column(&|one| Some(units::count(one.rows[0].waves)))),
        Strip::numbers("cycles a wave", column(&|one| Some(per_wave(one.cycles, one.rows[0].waves)))),
    ];
    let mut advice = "That was the shader with the most traced cycles. Narrow down with --region PATTERN";
    if others[0].rows[0].event.is_some() {
        advice = "That was the costliest event with instruction timing. See another with --event N";
        strips.insert(0, Strip::numbers("event", column(&|one| Some(one.rows[0].event?.to_string()))));
        strips.push(Strip::numbers("attributed", column(&|one| event_of(one)?.attributed_ns.map(units::duration))));
        strips.push(Strip::text("region", column(&|one| Some(event_of(one)?.region.as_deref()?.into()))));
    }
    let text = format!(
        "{advice}, or all rows with --format csv. The next {} of {}:",
        shown.len(),
        units::count(others.len() as u64)
    );
    Ok(screen.dim(&screen.wrap(&text, 0)) + &side_by_side(&strips, screen))
}

impl Listing<'_> {
    fn share(&self, cycles: u64) -> f64 {
        cycles as f64 / self.cycles.max(1) as f64
    }

    /// Each kind of work with its instructions for each wave, and its share of the time.
    fn mix(&self, mix: &[Mix], screen: Screen) -> String {
        let first = &self.rows[0];
        let is_own = |row: &&Mix| (row.event, row.stage, row.shader) == (first.event, first.stage, first.shader);
        let mut sums: Vec<_> = mix.iter().filter(is_own).collect();
        sums.sort_by_key(|row| Reverse(row.interval_cycles));
        let part = |row: &Mix| {
            let percent = 100.0 * self.share(row.interval_cycles);
            format!("{}\u{A0}{}\u{A0}({percent:.1}%)", row.category, per_wave(row.hits, row.waves))
        };
        screen.wrap(
            &format!(
                "Instructions for each wave (and share of the time): {}.",
                sums.into_iter().map(part).collect::<Vec<_>>().join(", ")
            ),
            0,
        )
    }

    /// The row at `offset` of the function that row `within` lies in, or the first after it.
    fn find(&self, within: usize, offset: u32) -> usize {
        let function = &self.rows[within].function;
        let first = self.rows[..within].partition_point(|row| row.function != *function);
        first + self.rows[first..].partition_point(|row| row.function == *function && row.offset < offset)
    }

    /// The costliest loops that went round, from their top to the branch back, outer ones first.
    fn loops(&self) -> Vec<RangeInclusive<usize>> {
        let mut before = vec![0u64];
        self.rows.iter().for_each(|row| before.push(before[before.len() - 1].saturating_add(row.interval_cycles)));
        let back = self.rows.iter().enumerate().filter_map(|(index, row)| {
            let target = row.target.filter(|&target| target <= row.offset && row.taken > Some(0.0))?;
            Some((self.find(index, target), index))
        });
        // Of several branches back to one top, the last closes the loop.
        let mut loops: Vec<_> = back.collect::<BTreeMap<_, _>>().into_iter().map(|(top, end)| top..=end).collect();
        let cost = |rows: &RangeInclusive<usize>| before[rows.end() + 1] - before[*rows.start()];
        loops.retain(|rows| self.rows.len() <= SHORT || self.share(cost(rows)) >= HOT_SHARE);
        loops.sort_by_key(|rows| Reverse(cost(rows)));
        loops.truncate(MOST_LOOPS);
        loops
    }

    /// The rows of each line: one, or a cold stretch.
    fn lines(&self, loops: &[RangeInclusive<usize>]) -> Vec<Range<usize>> {
        let mut is_shown = vec![self.rows.len() <= SHORT; self.rows.len()];
        let mut ranked: Vec<_> = (0..self.rows.len()).collect();
        ranked.sort_by_key(|&index| Reverse(self.rows[index].interval_cycles));
        let hot = ranked.iter().take_while(|&&index| self.share(self.rows[index].interval_cycles) >= HOT_SHARE).count();
        for &index in ranked.iter().take(hot.clamp(*HOT.start(), *HOT.end())) {
            // An interval ends when the next instruction issues, so that one may be what was slow to start.
            is_shown[index..self.rows.len().min(index + 2)].fill(true);
            let row = &self.rows[index];
            if self.share(row.interval_cycles) >= HOT_SHARE
                && row.awaited_function == row.function
                && let Some(awaited) = row.awaited.and_then(|offset| is_shown.get_mut(self.find(index, offset)))
            {
                *awaited = true;
            }
        }
        loops.iter().flat_map(|rows| [*rows.start(), *rows.end()]).for_each(|index| is_shown[index] = true);
        (1..self.rows.len()).for_each(|index| is_shown[index] |= self.begins_function(index));
        let (mut lines, mut first) = (Vec::new(), 0);
        for stretch in is_shown.chunk_by(bool::eq) {
            let rows = first..first + stretch.len();
            first = rows.end;
            match !stretch[0] && stretch.len() >= LEAST_FOLD {
                true => lines.push(rows),
                false => lines.extend(rows.map(|index| index..index + 1)),
            }
        }
        lines
    }

    fn begins_function(&self, index: usize) -> bool {
        index > 0 && self.rows[index - 1].function != self.rows[index].function
    }

    fn annotated(&self, screen: Screen) -> String {
        let loops = self.loops();
        let (lines, margin) = (self.lines(&loops), Margin::new(&loops));
        let most = lines.iter().map(|rows| cycles(&self.rows[rows.clone()])).max().unwrap_or(0).max(1);
        let column = |one: &dyn Fn(usize, &Instruction) -> String, folded: &dyn Fn(&[Instruction]) -> String| {
            let cell = |rows: &Range<usize>| match &self.rows[rows.clone()] {
                [row] => one(rows.start, row),
                rows => folded(rows),
            };
            lines.iter().map(cell).collect::<Vec<_>>()
        };
        let of_one = |cell: &dyn Fn(&Instruction) -> String| column(&|_, row| cell(row), &|_| String::new());
        let percent = |cycles| format!("{:.1}%", 100.0 * self.share(cycles));
        let bar = |cycles| chart::bar(cycles as f64 / most as f64, screen.width / 16);
        let heat = |cycles| if self.share(cycles) >= 0.1 { Style::new().red() } else { Style::new().cyan() };
        let mut strips = vec![
            Strip::numbers(
                "time",
                column(&|_, row| percent(row.interval_cycles), &|rows| screen.dim(&percent(cycles(rows)))),
            ),
            Strip::fixed(
                "",
                column(&|_, row| screen.paint(heat(row.interval_cycles), &bar(row.interval_cycles)), &|rows| {
                    screen.dim(&bar(cycles(rows)))
                }),
            ),
            Strip::numbers("runs", of_one(&|row| per_wave(row.hits, row.waves))),
            Strip::numbers("median", of_one(&|row| units::count(row.p50_cycles))),
        ];
        if screen.width >= 100 {
            strips.push(Strip::numbers("p95", of_one(&|row| units::count(row.p95_cycles))));
        }
        strips.push(Strip::numbers("offset", of_one(&|row| format!("{:#x}", row.offset))));
        if !loops.is_empty() {
            strips.push(Strip::fixed("", lines.iter().map(|rows| margin.at(rows.start))));
        }
        let fold =
            |rows: &[Instruction]| screen.dim(&format!("⋮ {}", units::counted(rows.len() as u64, "instruction")));
        let describe = |index, row: &Instruction| match self.remarks(index, &loops) {
            remarks if remarks.is_empty() => printable(&row.text),
            remarks => format!("{}  {}", printable(&row.text), screen.dim(&format!("; {}", printable(&remarks)))),
        };
        // A line that is too long loses its end, and never its mnemonic.
        let used = side_by_side(&strips, screen).lines().map(console::measure_text_width).max().unwrap_or(0);
        let cut = |text: String| {
            console::truncate_str(&text, screen.width.saturating_sub(used + 5).max(12), "…").into_owned()
        };
        strips.push(Strip::fixed("instruction", column(&describe, &fold).into_iter().map(cut)));
        let legend =
            "time: from an instruction's issue to the next. runs: for each wave. median, p95: cycles of one run.";
        side_by_side(&strips, screen) + &screen.dim(&screen.wrap(legend, 0))
    }

    fn remarks(&self, index: usize, loops: &[RangeInclusive<usize>]) -> String {
        let row = &self.rows[index];
        let function = row.function.as_deref().filter(|_| self.begins_function(index)).map(|name| format!("in {name}"));
        let looped = loops.iter().find(|rows| *rows.start() == index);
        let looped = looped
            .map(|rows| format!("loop, {} of the time", units::percent(self.share(cycles(&self.rows[rows.clone()])))));
        let branch =
            row.taken.zip(row.target).map(|(taken, target)| format!("{} taken, to {target:#x}", units::percent(taken)));
        let waits = row.awaited.zip(row.awaited_mnemonic.as_deref()).map(|(offset, name)| match row.waits_for_count {
            Some(count @ 2..) => format!("for {offset:#x} {name} and {} more", count - 1),
            _ => format!("for {offset:#x} {name}"),
        });
        let source = row
            .file
            .as_deref()
            .zip(row.line)
            .map(|(file, line)| format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file)));
        [function, looped, branch, waits, source].into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

/// The loops in columns, in each of which they do not overlap.
struct Margin(Vec<Vec<RangeInclusive<usize>>>);

impl Margin {
    fn new(loops: &[RangeInclusive<usize>]) -> Self {
        let mut columns: Vec<Vec<RangeInclusive<usize>>> = Vec::new();
        for rows in loops {
            let is_apart = |other: &RangeInclusive<usize>| other.end() < rows.start() || rows.end() < other.start();
            match columns.iter_mut().find(|column| column.iter().all(is_apart)) {
                Some(column) => column.push(rows.clone()),
                None => columns.push(vec![rows.clone()]),
            }
        }
        Self(columns)
    }

    fn at(&self, index: usize) -> String {
        let mark = |column: &Vec<RangeInclusive<usize>>| match column.iter().find(|rows| rows.contains(&index)) {
            Some(rows) if *rows.start() == index => '┌',
            Some(rows) if *rows.end() == index => '└',
            Some(_) => '│',
            None => ' ',
        };
        self.0.iter().map(mark).collect()
    }
}
