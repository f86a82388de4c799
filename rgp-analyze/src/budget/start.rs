//! A first budget, from what some runs measured.

use std::collections::HashMap;

use crate::batch;
use crate::budget::check::numbers;
use crate::budget::file::Budget;
use crate::budget::parse::VERSION;
use crate::budget::quantity;
use crate::budget::rule::{BudgetRule, BudgetSection, RowPattern, texts};
use crate::error::{Error, ErrorKind};
use crate::store::{Run, Snapshot};

/// Beyond this many regions or shaders the lesser ones are left out, so that a person can still edit the file.
const MAX_SECTIONS: usize = 100;
/// A short region gains or loses time by how it happens to overlap its neighbours, so each also gets this share of the
/// run's busy time.
const OVERLAP: f64 = 0.01;

impl Budget {
    /// The room for noise that `rgp check --init` leaves: enough for a single run that something else disturbed.
    pub const USUAL_MARGIN: f64 = 0.3;

    /// A budget that all these runs meet, to be edited. Times may exceed the worst run's by the share `margin`; scratch
    /// and occupancy limits have no noise, and get no room. Regions and shaders that some run lacks are left out.
    pub fn starting_from(runs: &[Run], margin: f64) -> Result<Self, Error> {
        if !(0.0..=100.0).contains(&margin) {
            return Err(Error::new(ErrorKind::Usage, "margin", "give a share from 0, such as 0.3 for 30 %"));
        }
        let first = runs.first().ok_or_else(|| Error::new(ErrorKind::Usage, "budget", "name a run to start from"))?;
        let load = |run: &Run| {
            let snapshots = run.load_only(&[BudgetSection::REGIONS.table, BudgetSection::SHADERS.table])?;
            for snapshot in &snapshots {
                snapshot.require_complete()?;
            }
            Ok::<_, Error>(snapshots)
        };
        let draft = StartingBudget { runs: batch::map(runs, load).into_iter().collect::<Result<_, _>>()?, margin };
        let sections = draft.frame()? + &draft.regions()?.concat() + &draft.shaders()?.concat();
        if sections.is_empty() {
            let message = "it measured nothing that a budget could limit; see `rgp diagnostics`";
            return Err(Error::new(ErrorKind::Usage, first.name(), message));
        }
        let percent = (margin * 1000.0).round() / 10.0;
        let head = format!(
            "# Limits for `rgp check`. Times are those measured, plus {percent} % for noise and rounded up.\n\
             # `max` and `min` hold for each row that matches; `max_total` for their sum over a run.\n\
             version = {VERSION}\n"
        );
        Self::parse("budget", &(head + &sections))
    }
}

struct StartingBudget {
    runs: Vec<Vec<Snapshot>>,
    margin: f64,
}

/// What the rows of a rule hold in one column.
struct MeasuredRange {
    min: f64,
    max: f64,
    /// The greatest sum of any run.
    total: f64,
    is_repeated: bool,
}

impl StartingBudget {
    fn frame(&self) -> Result<String, Error> {
        let rule = rule(&BudgetSection::FRAME, Vec::new());
        let busy = self.measure(&rule, "busy_ns")?.filter(|busy| busy.total > 0.0);
        let busy = busy.map(|busy| self.time_limit("busy_ns", &busy, 0.0));
        let frame = self.measure(&rule, "frame_ns")?;
        let frame = frame
            .map(|frame| format!("frame_ns.max = {}\n", quantity::rounded_up_time(frame.max * (1.0 + self.margin))));
        Ok(section("[frame]\n".into(), [busy, frame]))
    }

    fn regions(&self) -> Result<Vec<String>, Error> {
        let busy = self.measure(&rule(&BudgetSection::FRAME, Vec::new()), "busy_ns")?.map_or(0.0, |busy| busy.total);
        let write = |path: &str| {
            let exact = rule(&BudgetSection::REGIONS, vec![RowPattern::new(0, "region", path, true)]);
            let time = self.measure(&exact, "attributed_ns")?;
            let limit = time.map(|time| self.time_limit("attributed_ns", &time, busy * OVERLAP));
            Ok(section(format!("[[regions]]\n{}", self.choice(&exact)?), [limit]))
        };
        self.largest(&BudgetSection::REGIONS, "region", "attributed_ns").into_iter().map(write).collect()
    }

    /// Shaders go by name: a pipeline's hash changes with the very edit that the budget should judge.
    fn shaders(&self) -> Result<Vec<String>, Error> {
        let write = |name: &str| {
            let exact = rule(&BudgetSection::SHADERS, vec![RowPattern::new(0, "name", name, true)]);
            let scratch = self.measure(&exact, "scratch_bytes")?;
            let scratch = scratch.map(|bytes| format!("scratch_bytes.max = {}\n", bytes.max as i64));
            let occupancy = self.measure(&exact, "occupancy_limit")?;
            let percent = |min: f64| (0..=100).rfind(|&percent| f64::from(percent) / 100.0 <= min).unwrap_or(0);
            let occupancy = occupancy.map(|share| format!("occupancy_limit.min = \"{}%\"\n", percent(share.min)));
            Ok(section(format!("[[shaders]]\n{}", self.choice(&exact)?), [scratch, occupancy]))
        };
        self.largest(&BudgetSection::SHADERS, "name", "events").into_iter().map(write).collect()
    }

    /// The values of `key` in the first run that have the greatest sums of `weight`, in the order of the table.
    fn largest(&self, section: &BudgetSection, key: &str, weight: &str) -> Vec<&str> {
        let mut sums = HashMap::new();
        for table in self.runs[0].iter().filter_map(|snapshot| snapshot.table(section.table)) {
            for (key, weight) in texts(table, key).flatten().zip(numbers(table, weight)) {
                let order = sums.len();
                let (_, sum) = sums.entry(key).or_insert((order, 0.0));
                *sum += weight.unwrap_or(0.0);
            }
        }
        let mut sums: Vec<_> = sums.into_iter().filter(|&(_, (_, sum))| sum > 0.0).collect();
        sums.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        sums.truncate(MAX_SECTIONS);
        sums.sort_by_key(|&(_, (order, _))| order);
        sums.into_iter().map(|(key, _)| key).collect()
    }

    /// `None` unless every run has such rows, and all of them a value.
    fn measure(&self, rule: &BudgetRule, column: &str) -> Result<Option<MeasuredRange>, Error> {
        let mut all = MeasuredRange { min: f64::INFINITY, max: 0.0, total: 0.0, is_repeated: false };
        for run in &self.runs {
            let values: Option<Vec<_>> =
                rule.select(run)?.iter().flat_map(|(_, table)| numbers(table, column)).collect();
            let Some(values) = values.filter(|values| !values.is_empty()) else { return Ok(None) };
            all.min = values.iter().copied().fold(all.min, f64::min);
            all.max = values.iter().copied().fold(all.max, f64::max);
            all.total = all.total.max(values.iter().sum());
            all.is_repeated |= values.len() > 1;
        }
        Ok(Some(all))
    }

    fn time_limit(&self, column: &str, time: &MeasuredRange, slack_ns: f64) -> String {
        let bound = if time.is_repeated { "max_total" } else { "max" };
        format!("{column}.{bound} = {}\n", quantity::rounded_up_time(time.total * (1.0 + self.margin) + slack_ns))
    }

    /// The line that chooses the rows of `exact`: a plain pattern, if that means no other rows.
    fn choice(&self, exact: &BudgetRule) -> Result<String, Error> {
        let RowPattern { column, text, .. } = &exact.patterns[0];
        let plain = rule(exact.section, vec![RowPattern::new(0, column, text, false)]);
        let mut is_plain = !text.contains(['*', '?']);
        for run in &self.runs {
            let count =
                |rule: &BudgetRule| Ok::<usize, Error>(rule.select(run)?.iter().map(|(_, table)| table.len()).sum());
            is_plain = is_plain && count(&plain)? == count(exact)?;
        }
        Ok(format!("{column}{} = {}\n", if is_plain { "" } else { ".exactly" }, quoted(text)))
    }
}

fn rule(section: &'static BudgetSection, patterns: Vec<RowPattern>) -> BudgetRule {
    BudgetRule { line: 0, section, patterns, limits: Vec::new() }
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
