//! Two builds, compared.

use std::collections::BTreeSet;

use super::cause::{cause, unexplained};
use super::highlight::{Urgency, highlights};
use super::judge::{Judgement, judge};
use super::labels::Labels;
use super::listings::{ShaderPair, shader_pairs};
use super::pairing::{Pairing, Subject, Topic, WHOLE};
use super::side::{Counted, Side};
use super::statistics::{FEWEST_RUNS, median};
use super::work::{Program, Step};
use super::{Change, CounterChange, Level, Options, Verdict, warnings};
use crate::store::Run;
use crate::{Error, ErrorKind, Rows, units};

/// What [`compare`] found.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub(super) findings: Findings,
    representatives: [Run; 2],
    pub(super) shader_pairs: Vec<ShaderPair>,
}

/// Compares the runs of two builds.
///
/// Fails with [`ErrorKind::Incomplete`] if a run lost work, which would look like a gain, and with
/// [`ErrorKind::Unsupported`] if nothing was measured in one.
pub fn compare(base: &[Run], new: &[Run], options: &Options) -> Result<Comparison, Error> {
    options.check()?;
    if base.is_empty() || new.is_empty() {
        return Err(Error::new(ErrorKind::Usage, "compare", "a side has no runs; give at least one capture on each"));
    }
    options.monitor.begin((base.len() + new.len()) as u64);
    let mut labels = Labels::default();
    let sides = [Side::read(base, &mut labels, options)?, Side::read(new, &mut labels, options)?];
    let representatives = [base[sides[0].median_run()].clone(), new[sides[1].median_run()].clone()];
    let pairing = Pairing::new(&sides[0], &sides[1], &labels);
    Ok(Comparison { findings: Findings::of(&pairing, options), representatives, shader_pairs: shader_pairs(&pairing) })
}

impl Comparison {
    /// The table `compare`: the whole capture, then every region, pipeline and event by time lost.
    pub fn rows(&self) -> &Rows<Change> {
        &self.findings.rows
    }

    /// The counters of both builds.
    pub fn counters(&self) -> &Rows<CounterChange> {
        &self.findings.counters
    }

    /// Whether a row is `slower`, or the work added, less that removed, raised the whole by the threshold. It takes
    /// about four runs a side to show either.
    pub fn has_regression(&self) -> bool {
        self.findings.has_regression()
    }

    /// Whether there is a regression, or something looks like one that the runs are too few or too noisy to prove.
    pub fn may_have_regression(&self) -> bool {
        self.has_regression() || self.findings.looks_slower
    }

    /// The answer in a sentence or two.
    pub fn headline(&self) -> &str {
        &self.findings.headline
    }

    /// Reasons to doubt the answer, such as another GPU, or repeats that hold different work.
    pub fn warnings(&self) -> &[String] {
        &self.findings.warnings
    }

    /// What is worth knowing and does not bear on the answer, such as which runs are outliers.
    pub fn notes(&self) -> &[String] {
        &self.findings.notes
    }

    /// The base run of the median time.
    pub fn base_run(&self) -> &Run {
        &self.representatives[0]
    }

    /// The new run of the median time.
    pub fn new_run(&self) -> &Run {
        &self.representatives[1]
    }
}

#[derive(Clone, Debug)]
pub(super) struct Findings {
    pub(super) rows: Rows<Change>,
    counters: Rows<CounterChange>,
    has_slower_row: bool,
    /// What the added work costs, if that is a regression.
    added_ns: Option<f64>,
    looks_slower: bool,
    headline: String,
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl Findings {
    pub(super) fn of(pairing: &Pairing, options: &Options) -> Self {
        let judgements = judge(pairing, options);
        let urgencies: Vec<_> =
            pairing.subjects.iter().zip(judgements.iter().map(|one| urgency(one, options))).collect();
        let shown = highlights(pairing, &urgencies);
        let row = |((subject, judgement), is_shown)| row(pairing, subject, judgement, is_shown, options);
        let mut rows: Vec<_> = pairing.subjects.iter().zip(&judgements).zip(shown).map(row).collect();
        rows.sort_by_key(|row| (row.level != Level::Capture, std::cmp::Reverse(row.lost_ns), row.level));

        let added_ns = added_ns(pairing, options);
        let has_enough_runs = judgements[0].test.is_some_and(|test| test.has_enough_runs);
        let looks_slower = |one: &Judgement| {
            let shift = one.shift;
            one.verdict == Verdict::Unsure
                && shift.lost_ns() > 0.0
                && shift.is_large(options)
                && !shift.is_by_clock(options)
        };
        let mut findings = Self {
            rows: rows.iter().cloned().collect(),
            counters: counters(pairing),
            has_slower_row: rows.iter().any(|row| row.verdict == Verdict::Slower),
            added_ns: added_ns.filter(|_| has_enough_runs),
            looks_slower: added_ns.is_some() || judgements.iter().any(looks_slower),
            headline: String::new(),
            warnings: warnings::warnings(pairing.base, pairing.new),
            notes: [pairing.base, pairing.new].into_iter().flat_map(warnings::outliers).collect(),
        };
        findings.headline = findings.headline(&rows, has_enough_runs, options);
        findings
    }

    pub(super) fn has_regression(&self) -> bool {
        self.has_slower_row || self.added_ns.is_some()
    }

    fn headline(&self, rows: &[Change], has_enough_runs: bool, options: &Options) -> String {
        let whole = &rows[0];
        let shown = |verdict| rows[1..].iter().filter(move |row| row.highlight && row.verdict == verdict);
        let counts =
            [Verdict::Slower, Verdict::Faster, Verdict::Added, Verdict::Removed].map(|one| (shown(one).count(), one));
        let counts: Vec<_> =
            counts.iter().filter(|(count, _)| *count > 0).map(|(count, one)| format!("{count} {one}")).collect();
        let counts = if counts.is_empty() { String::new() } else { format!(" ({})", counts.join(", ")) };
        let doubtful = rows.iter().find(|row| row.verdict == Verdict::Unsure && row.highlight && row.lost_ns > 0);
        let needed = doubtful.and_then(|row| row.runs_needed).or(whole.runs_needed).unwrap_or(FEWEST_RUNS);
        match self.added_ns {
            _ if self.has_slower_row => format!("Regression{counts}."),
            Some(ns) => format!("Regression{counts}: the added work costs {}.", units::duration(ns as i64)),
            None if !has_enough_runs => format!(
                "Unsure{counts}: {} against {} cannot tell a change in time from noise. That takes at least {needed} \
                 runs a side.",
                units::counted(whole.base_runs, "run"),
                whole.new_runs
            ),
            None if self.looks_slower => format!(
                "No regression is proven{counts}, but some rows look slower. About {needed} runs a side would settle the largest."
            ),
            None if whole.verdict == Verdict::Unsure => format!(
                "No regression is proven{counts}, but the runs do not rule out {}. That takes about {} runs a side.",
                units::percent(options.margin()),
                whole.runs_needed.unwrap_or(needed)
            ),
            None => format!("No regression{counts}."),
        }
    }
}

fn urgency(judgement: &Judgement, options: &Options) -> Urgency {
    let shift = judgement.shift;
    match judgement.verdict {
        Verdict::Slower => Urgency::Slower,
        Verdict::Faster | Verdict::Added | Verdict::Removed => Urgency::Proven,
        Verdict::Unsure if shift.is_large(options) && !shift.is_by_clock(options) => Urgency::Unproven,
        Verdict::Unsure | Verdict::Same => Urgency::Still,
    }
}

/// The time of the events added less that of those removed, with the idle time of barriers, if both that and the
/// rise of the whole pass the threshold. Work that only fills gaps beside other work takes a share but costs nothing.
fn added_ns(pairing: &Pairing, options: &Options) -> Option<f64> {
    let whole = &pairing.subjects[0];
    let links = pairing.links(whole);
    let cost = |side: &Side, slots: Vec<usize>| {
        let totals = side.totals(slots.into_iter().filter(|&slot| side.is_usual(slot)));
        median(totals.iter().map(|cost| cost.map_or(0.0, |cost| cost.time.ns + cost.idle_ns)))
    };
    let added = cost(pairing.new, links.iter().filter(|link| link.0.is_none()).filter_map(|link| link.1).collect())?;
    let removed = cost(pairing.base, links.iter().filter(|link| link.1.is_none()).filter_map(|link| link.0).collect())?;
    let (base, new) = (cost(pairing.base, whole.base.clone())?, cost(pairing.new, whole.new.clone())?);
    let rises = |by: f64| by > 0.0 && options.matters(base, base + by);
    (rises(added - removed) && rises(new - base)).then_some(added - removed)
}

fn row(pairing: &Pairing, subject: &Subject, judgement: &Judgement, highlight: bool, options: &Options) -> Change {
    let Judgement { shift, test, verdict, runs_needed } = *judgement;
    let is_proven = matches!(verdict, Verdict::Slower | Verdict::Faster);
    let has_moved = is_proven || shift.is_by_clock(options) || verdict == Verdict::Unsure && shift.matters(options);
    let cause = cause(pairing, subject, &shift, has_moved, options);
    let (base, new) = (Facts::of(pairing.base, &subject.base), Facts::of(pairing.new, &subject.new));
    let level = subject.topic.level();
    let [base_step, new_step] = [&base, &new].map(|facts| facts.costliest.filter(|_| level >= Level::Pipeline));
    let event = |step: Option<&Step>| step.filter(|_| subject.topic == Topic::Event).map(|step| step.event);
    // The interval is of means, and the change of medians.
    let interval =
        test.zip(shift.change()).map(|(test, change)| (test.interval.0.min(change), test.interval.1.max(change)));
    Change {
        level,
        key: subject.key.clone(),
        base_ns: shift.base.map(|base| base.ns as i64),
        new_ns: shift.new.map(|new| new.ns as i64),
        change: shift.change(),
        change_low: interval.map(|interval| interval.0),
        change_high: interval.map(|interval| interval.1),
        p_value: test.map(|test| test.p),
        verdict,
        cause: cause.or_else(|| is_proven.then(|| unexplained(&shift))),
        lost_ns: shift.lost_ns() as i64,
        cycles_change: shift.cycles_change(),
        rank_p_value: test.map(|test| test.rank_p),
        runs_needed,
        base_runs: shift.base.map_or(0, |base| base.runs as u64),
        new_runs: shift.new.map_or(0, |new| new.runs as u64),
        region: new_step.or(base_step).and_then(|step| step.region).map(|region| pairing.paths[region].clone()),
        base_event: event(base_step),
        new_event: event(new_step),
        base_pipeline: base_step.and_then(|step| step.pipeline),
        new_pipeline: new_step.and_then(|step| step.pipeline),
        base_waves: base.waves(),
        new_waves: new.waves(),
        base_barriers: base.barriers(),
        new_barriers: new.barriers(),
        base_vgprs: base.most(|program| program.vgprs),
        new_vgprs: new.most(|program| program.vgprs),
        base_lds_bytes: base.most(|program| program.lds_bytes),
        new_lds_bytes: new.most(|program| program.lds_bytes),
        base_scratch_bytes: base.most(|program| program.scratch_bytes),
        new_scratch_bytes: new.most(|program| program.scratch_bytes),
        base_occupancy_limit: base.occupancy_limit(),
        new_occupancy_limit: new.occupancy_limit(),
        base_instructions_per_wave: base.instructions_per_wave(),
        new_instructions_per_wave: new.instructions_per_wave(),
        approximate: base.steps.iter().chain(&new.steps).any(|step| step.is_approximate),
        highlight,
    }
}

/// What is exact about one side of a row.
struct Facts<'a> {
    /// Those that most runs have, or else all.
    steps: Vec<&'a Step>,
    costliest: Option<&'a Step>,
}

impl<'a> Facts<'a> {
    fn of(side: &'a Side, slots: &[usize]) -> Self {
        let has_usual = slots.iter().any(|&slot| side.is_usual(slot));
        let slots = slots.iter().filter(|&&slot| !has_usual || side.is_usual(slot)).map(|&slot| &side.slots[slot]);
        let costliest = slots.clone().max_by_key(|slot| slot.ns() as i64).map(|slot| &slot.step);
        Self { steps: slots.map(|slot| &slot.step).collect(), costliest }
    }

    fn programs(&self) -> impl Iterator<Item = &Program> {
        self.steps.iter().flat_map(|step| &step.programs)
    }

    fn waves(&self) -> Option<u64> {
        let waves = self.steps.iter().filter_map(|step| step.waves).map(|waves| waves.mean);
        waves.reduce(|a, b| a + b).map(|waves| waves.round() as u64)
    }

    /// A log that has no waves has no barriers either.
    fn barriers(&self) -> Option<u64> {
        self.waves().map(|_| self.steps.iter().filter(|step| step.is_barrier()).count() as u64)
    }

    fn most(&self, of: fn(&Program) -> Option<u64>) -> Option<u64> {
        self.programs().filter_map(of).max()
    }

    fn occupancy_limit(&self) -> Option<f64> {
        self.programs().filter_map(|program| program.occupancy_limit).reduce(f64::min)
    }

    fn instructions_per_wave(&self) -> Option<f64> {
        let traced = self.programs().filter_map(|program| Some((program.instructions?.mean, program.waves as f64)));
        let (executed, waves) = traced.fold((0.0, 0.0), |sum, (each, waves)| (sum.0 + each * waves, sum.1 + waves));
        (waves > 0.0).then(|| executed / waves)
    }
}

fn counters(pairing: &Pairing) -> Rows<CounterChange> {
    let sides = [&pairing.base.counters, &pairing.new.counters];
    let names =
        sides.into_iter().flatten().flat_map(|(region, counters)| counters.keys().map(move |name| (region, name)));
    let row = |(region, name): (&Option<usize>, &std::sync::Arc<str>)| {
        let counters: [Option<&Counted>; 2] = sides.map(|side| side.get(region)?.get(name));
        let [base, new] = counters.map(|counter| median(counter?.values.iter().copied()));
        CounterChange {
            level: if region.is_some() { Level::Region } else { Level::Capture },
            key: region.map_or(WHOLE.into(), |region| pairing.paths[region].clone()),
            counter: name.clone(),
            unit: counters.into_iter().flatten().next().map(|counter| counter.unit.clone()).unwrap_or_default(),
            base,
            new,
            change: base.zip(new).map(|(base, new)| new / base - 1.0),
            approximate: counters.into_iter().flatten().any(|counter| counter.is_vague),
        }
    };
    let rows: Rows<_> = names.collect::<BTreeSet<_>>().into_iter().map(row).collect();
    Rows::trusting(rows.into_table().empty_because(|| "neither side recorded counters".into()))
}
