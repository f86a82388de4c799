//! A first budget, from what some runs measured.

use std::collections::{BTreeSet, HashMap};

use rgp_format::code::is_generic_name;
use statrs::statistics::{Data, Median};

use crate::batch;
use crate::budget::file::Budget;
use crate::budget::parse::VERSION;
use crate::budget::quantity;
use crate::budget::rule::{BudgetRule, Limit, LimitKind, PatternKind, RowPattern, TotalScope};
use crate::budget::run_tables::{RunTables, numbers, texts};
use crate::budget::section::BudgetSection;
use crate::budget::values::ChosenRows;
use crate::columns::{Column, Table};
use crate::error::{Error, ErrorKind};
use crate::store::Run;

const SECTIONS: [&BudgetSection; 4] =
    [&BudgetSection::FRAME, &BudgetSection::REGIONS, &BudgetSection::SHADERS, &BudgetSection::STAGES];
/// Beyond this many regions or shaders the lesser ones are left out, so that a person can still edit the file.
const MAX_SECTIONS: usize = 100;
/// A short region gains or loses time by how it happens to overlap its neighbours, so each also gets this share of the
/// run's busy time.
const OVERLAP: f64 = 0.01;
/// An outlier is above the median by this many median deviations, which is 3.4 standard ones, and by this share of it.
const OUTLIER_DEVIATIONS: f64 = 5.0;
const OUTLIER_SHARE: f64 = 0.05;

impl Budget {
    /// The room for noise that `rgp check --init` leaves: enough for a single run that something else disturbed.
    pub const USUAL_MARGIN: f64 = 0.3;

    /// A budget that these runs meet, to be edited. Times may exceed the worst run's by the share `margin`; scratch and
    /// occupancy limits have no noise, and get no room. Regions and shaders that some run lacks are left out, and so are
    /// runs that are far slower than most, which [`notes`](Self::notes) names.
    pub fn starting_from(runs: &[Run], margin: f64) -> Result<Self, Error> {
        if !(0.0..=100.0).contains(&margin) {
            return Err(Error::new(ErrorKind::Usage, "margin", "give a share from 0, such as 0.3 for 30 %"));
        }
        let first = runs.first().ok_or_else(|| Error::new(ErrorKind::Usage, "budget", "name a run to start from"))?;
        let runs: Vec<_> =
            batch::map(runs, |run| RunTables::load(run, &SECTIONS)).into_iter().collect::<Result<_, _>>()?;
        let time_suffix = if runs.iter().all(RunTables::has_clock) { "ns" } else { "cycles" };
        let mut draft = StartingBudget { runs, margin, time_suffix };
        let notes = draft.leave_out_outliers()?;
        let sections = [draft.frame()?, draft.regions()?, draft.named_shaders()?, draft.nameless_shaders()?].concat();
        if sections.is_empty() {
            let message = "it measured nothing that a budget could limit; see `rgp diagnostics`";
            return Err(Error::new(ErrorKind::Usage, first.name(), message));
        }
        let percent = (margin * 1000.0).round() / 10.0;
        let head = format!(
            "# Limits for `rgp check`. Times are those measured, plus {percent} % for noise and rounded up.\n\
             # `max` and `min` hold for each row that matches; `max_total` for their sum.\n\
             version = {VERSION}\n"
        );
        Ok(Self { notes, ..Self::parse("budget", &(head + &sections + &draft.no_new_region()))? })
    }
}

struct StartingBudget {
    runs: Vec<RunTables>,
    margin: f64,
    /// That of the columns of time which all runs have.
    time_suffix: &'static str,
}

impl StartingBudget {
    /// Gives a note for each.
    fn leave_out_outliers(&mut self) -> Result<Vec<String>, Error> {
        let Some(times) = self.measure(&whole(), self.time_column(&BudgetSection::FRAME, "busy"), LimitKind::Max)?
        else {
            return Ok(Vec::new());
        };
        let median = Data::new(times.clone()).median();
        let deviation = Data::new(times.iter().map(|time| (time - median).abs()).collect::<Vec<_>>()).median();
        let fence = median + (OUTLIER_DEVIATIONS * deviation).max(OUTLIER_SHARE * median);
        let mut notes = Vec::new();
        for (run, time) in std::mem::take(&mut self.runs).into_iter().zip(times) {
            if time <= fence || median <= 0.0 {
                self.runs.push(run);
                continue;
            }
            let excess = time / median - 1.0;
            let outcome = if excess > self.margin { ", and may break the budget" } else { "" };
            let percent = excess * 100.0;
            notes.push(format!(
                "{}: {percent:.0} % above the median, so it is left out as an outlier{outcome}",
                run.name
            ));
        }
        Ok(notes)
    }

    fn frame(&self) -> Result<String, Error> {
        let busy = self.time_limit(&whole(), self.time_column(&BudgetSection::FRAME, "busy"), LimitKind::Max, 0.0)?;
        let frame = self.time_limit(&whole(), column(&BudgetSection::FRAME, "frame_ns"), LimitKind::Max, 0.0)?;
        Ok(section("[frame]\n".into(), [busy, frame]))
    }

    fn regions(&self) -> Result<String, Error> {
        let regions = &BudgetSection::REGIONS;
        let busy = self.worst(&whole(), self.time_column(&BudgetSection::FRAME, "busy"), LimitKind::Max)?;
        let time = self.time_column(regions, "attributed");
        let has_frames = self.runs.iter().any(|run| run.frames().is_some());
        let Some(table) = self.runs[0].table(regions.table) else { return Ok(String::new()) };
        let write = |path: &str| {
            let mut rule = exactly(regions, &[("region", path)]);
            let mut heading = self.heading(&rule)?;
            let is_repeated = self.row_counts(&rule)?.iter().any(|&rows| rows > 1);
            let bound = if is_repeated { LimitKind::MaxTotal } else { LimitKind::Max };
            if is_repeated && has_frames {
                rule.scope = TotalScope::Frame;
                heading += "per = \"frame\"\n";
            }
            Ok(section(heading, [self.time_limit(&rule, time, bound, busy.unwrap_or(0.0) * OVERLAP)?]))
        };
        largest(texts(table, "region"), numbers(table, time.name())).into_iter().map(write).collect()
    }

    /// Shaders go by name: a pipeline's hash changes with the very edit that the budget should judge.
    fn named_shaders(&self) -> Result<String, Error> {
        let Some(table) = self.runs[0].table(BudgetSection::SHADERS.table) else { return Ok(String::new()) };
        let write = |name: &str| {
            let rule = exactly(&BudgetSection::SHADERS, &[("name", name)]);
            // A namesake that never ran would set the limit for those that did.
            let have_all_run = self.worst(&rule, column(rule.section, "events"), LimitKind::Min)? > Some(0.0);
            self.resources(&if have_all_run { rule } else { exactly(&BudgetSection::STAGES, &[("name", name)]) })
        };
        let names = texts(table, "name").map(|name| name.filter(|name| !is_generic_name(name)));
        largest(names, numbers(table, "events")).into_iter().map(write).collect()
    }

    /// A driver gives all shaders of a stage one name, so these go by the label around them.
    fn nameless_shaders(&self) -> Result<String, Error> {
        let Some(table) = self.runs[0].table(BudgetSection::STAGES.table) else { return Ok(String::new()) };
        let places = texts(table, "region").zip(texts(table, "stage")).zip(texts(table, "name"));
        let places = places.map(|((region, stage), name)| name.is_none_or(is_generic_name).then_some((region, stage?)));
        let write = |(region, stage): (Option<&str>, &str)| {
            let patterns: Vec<_> = region.map(|path| ("region", path)).into_iter().chain([("stage", stage)]).collect();
            self.resources(&exactly(&BudgetSection::STAGES, &patterns))
        };
        largest(places, numbers(table, "waves")).into_iter().map(write).collect()
    }

    fn resources(&self, rule: &BudgetRule) -> Result<String, Error> {
        let scratch = self.worst(rule, column(rule.section, "scratch_bytes"), LimitKind::Max)?;
        let scratch = scratch.map(|bytes| format!("scratch_bytes.max = {}\n", bytes as i64));
        let occupancy = self.worst(rule, column(rule.section, "occupancy_limit"), LimitKind::Min)?;
        let occupancy =
            occupancy.map(|share| format!("occupancy_limit.min = {}\n", quantity::rounded_down_share(share)));
        Ok(section(self.heading(rule)?, [scratch, occupancy]))
    }

    /// A section to switch on, since few want every new label to fail their job and none want to type the list.
    fn no_new_region(&self) -> String {
        let tables = self.runs.iter().filter_map(|run| run.table(BudgetSection::REGIONS.table));
        let paths: BTreeSet<_> = tables.flat_map(|table| texts(table, "region")).flatten().collect();
        if paths.is_empty() || paths.len() > MAX_SECTIONS {
            return String::new();
        }
        let list: String = paths.into_iter().map(|path| format!("#   {},\n", quoted(path))).collect();
        format!("\n# To forbid new regions:\n# [[regions]]\n# rows.max = 0\n# region.except = [\n{list}# ]\n")
    }

    fn time_column(&self, section: &BudgetSection, stem: &str) -> &'static Column {
        column(section, &format!("{stem}_{}", self.time_suffix))
    }

    fn time_limit(
        &self,
        rule: &BudgetRule,
        time: &'static Column,
        bound: LimitKind,
        slack: f64,
    ) -> Result<Option<String>, Error> {
        let worst = self.worst(rule, time, bound)?.filter(|worst| worst + slack > 0.0);
        let limit = worst.map(|worst| quantity::rounded_up_time(worst * (1.0 + self.margin) + slack, time));
        Ok(limit.map(|limit| format!("{}.{bound} = {limit}\n", time.name())))
    }

    /// The tightest limit that all runs would meet.
    fn worst(&self, rule: &BudgetRule, column: &'static Column, bound: LimitKind) -> Result<Option<f64>, Error> {
        Ok(self.measure(rule, column, bound)?.and_then(|values| worst_of(values.into_iter(), bound)))
    }

    /// The tightest limit that each run would meet. `None` unless every run has such rows, and all of them a value.
    fn measure(&self, rule: &BudgetRule, column: &'static Column, bound: LimitKind) -> Result<Option<Vec<f64>>, Error> {
        let limit = Limit { line: 0, column, bound, value: 0.0, skips_null: false };
        let of_run = |run| {
            let Some(table) = rule.select(run)?.filter(|table| !table.is_empty()) else { return Ok(None) };
            let values = ChosenRows { run, rule, table }.values(&limit).unwrap_or_default();
            Ok(worst_of(values.iter().map(|limited| limited.value), bound))
        };
        self.runs.iter().map(of_run).collect()
    }

    fn row_counts(&self, rule: &BudgetRule) -> Result<Vec<usize>, Error> {
        self.runs.iter().map(|run| Ok(rule.select(run)?.as_ref().map_or(0, Table::len))).collect()
    }

    /// The lines that choose the rows of `exact`: with plain patterns, if those mean no other rows.
    fn heading(&self, exact: &BudgetRule) -> Result<String, Error> {
        let plain = |exact: &RowPattern| RowPattern::new(0, exact.column, PatternKind::Like, exact.texts.clone());
        let plain = BudgetRule::new(0, exact.section, exact.patterns.iter().map(plain).collect());
        let has_wildcard = exact.patterns.iter().any(|pattern| pattern.texts[0].contains(['*', '?']));
        let is_plain = !has_wildcard && self.row_counts(&plain)? == self.row_counts(exact)?;
        let kind = if is_plain { "" } else { ".exactly" };
        let line = |pattern: &RowPattern| format!("{}{kind} = {}\n", pattern.column.name(), quoted(&pattern.texts[0]));
        Ok(format!("[[{}]]\n{}", exact.section.heading, exact.patterns.iter().map(line).collect::<String>()))
    }
}

fn worst_of(values: impl Iterator<Item = f64>, bound: LimitKind) -> Option<f64> {
    values.reduce(if bound.is_upper() { f64::max } else { f64::min })
}

/// The keys with the greatest sums of weights, in the order in which they first come.
fn largest<K: Eq + std::hash::Hash>(
    keys: impl Iterator<Item = Option<K>>,
    weights: impl Iterator<Item = Option<f64>>,
) -> Vec<K> {
    let mut sums = HashMap::new();
    for (key, weight) in keys.zip(weights).filter_map(|(key, weight)| key.zip(weight)) {
        let order = sums.len();
        let (_, sum) = sums.entry(key).or_insert((order, 0.0));
        *sum += weight;
    }
    let mut sums: Vec<_> = sums.into_iter().filter(|&(_, (_, sum))| sum > 0.0).collect();
    sums.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    sums.truncate(MAX_SECTIONS);
    sums.sort_by_key(|&(_, (order, _))| order);
    sums.into_iter().map(|(key, _)| key).collect()
}

fn column(section: &BudgetSection, name: &str) -> &'static Column {
    section.column(name).expect("a starting budget names only declared columns")
}

fn whole() -> BudgetRule {
    exactly(&BudgetSection::FRAME, &[])
}

/// The rule for the rows that have these texts in these columns.
fn exactly(section: &'static BudgetSection, texts: &[(&str, &str)]) -> BudgetRule {
    let pattern = |&(name, text): &(&str, &str)| {
        RowPattern::new(0, column(section, name), PatternKind::Exactly, vec![text.into()])
    };
    BudgetRule::new(0, section, texts.iter().map(pattern).collect())
}

/// Nothing, if there is no limit to put under the heading.
fn section(heading: String, limits: impl IntoIterator<Item = Option<String>>) -> String {
    let limits: String = limits.into_iter().flatten().collect();
    if limits.is_empty() { String::new() } else { format!("\n{heading}{limits}") }
}

/// A TOML string on one line. The `toml` crate would write a label's line ends as they are, which a checkout that
/// converts them would change.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
