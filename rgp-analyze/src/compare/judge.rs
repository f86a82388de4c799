//! From times to verdicts.

use crate::compare::options::Options;
use crate::compare::pairing::{Pairing, RowSubject, Topic};
use crate::compare::prediction::{is_against_history, test_against_history};
use crate::compare::quantities::GpuTime;
use crate::compare::rows::Verdict;
use crate::compare::statistics::{ALPHA, LogTimes, TestResult, median, runs_needed, slow_runs, test_all};
use crate::compare::stutter::{Stutter, StutterSample, find_stutter};

/// The noise assumed where there are no repeats to measure it by.
const DEFAULT_DEVIATION: f64 = 0.02;

/// The medians over some runs.
#[derive(Clone, Copy, Debug)]
pub(super) struct MedianTime {
    pub(super) ticks: f64,
    pub(super) ghz: Option<f64>,
    pub(super) cycles: Option<f64>,
    pub(super) runs: usize,
}

impl MedianTime {
    pub(super) fn of(times: &[GpuTime]) -> Option<Self> {
        let has_clock = times.iter().all(|time| time.cycles.is_finite());
        let clocked = if has_clock { times } else { &[] };
        Some(Self {
            ticks: median(times.iter().map(|time| time.ticks))?.round(),
            ghz: median(clocked.iter().filter(|time| time.ticks > 0.0).map(|time| time.cycles / time.ticks)),
            cycles: median(clocked.iter().map(|time| time.cycles)).map(f64::round),
            runs: times.len(),
        })
    }
}

/// How a row's time moved.
#[derive(Clone, Copy, Debug)]
pub(super) struct TimeChange {
    pub(super) base: Option<MedianTime>,
    pub(super) new: Option<MedianTime>,
}

impl TimeChange {
    pub(super) fn lost_ticks(&self) -> f64 {
        self.new.map_or(0.0, |new| new.ticks) - self.base.map_or(0.0, |base| base.ticks)
    }

    /// `None` if a side that has the row has no cycles.
    pub(super) fn lost_cycles(&self) -> Option<f64> {
        Some(self.new.map_or(Some(0.0), |new| new.cycles)? - self.base.map_or(Some(0.0), |base| base.cycles)?)
    }

    pub(super) fn change(&self) -> Option<f64> {
        Some(self.new?.ticks / self.base?.ticks - 1.0).filter(|change| change.is_finite())
    }

    pub(super) fn cycles_change(&self) -> Option<f64> {
        Some(self.new?.cycles? / self.base?.cycles? - 1.0).filter(|change| change.is_finite())
    }

    /// The two clocks in GHz, if they differ by more than their measurement does.
    pub(super) fn clocks(&self) -> Option<(f64, f64)> {
        Some((self.base?.ghz?, self.new?.ghz?)).filter(|(base, new)| (new / base - 1.0).abs() >= 0.005)
    }

    pub(super) fn matters(&self, options: &Options) -> bool {
        self.base.zip(self.new).is_some_and(|(base, new)| options.matters(base.ticks, new.ticks))
    }

    /// Whether the time moved, but counted in clocks it did not, or went the other way. Time that waits for memory
    /// does not follow the shader clock, so the clock explains any change between none and its own.
    pub(super) fn is_by_clock(&self, options: &Options) -> bool {
        let in_cycles = self.clocks().and(self.cycles_change());
        self.matters(options) && in_cycles.is_some_and(|change| change * self.lost_ticks().signum() < options.threshold)
    }

    /// Whether it moved by enough to be worth a look, proven or not.
    pub(super) fn is_large(&self, options: &Options) -> bool {
        self.matters(options) && self.change().is_none_or(|change| change.abs() >= options.margin())
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Judgement {
    pub(super) times: TimeChange,
    pub(super) test: Option<TestResult>,
    pub(super) verdict: Verdict,
    pub(super) runs_needed: Option<u64>,
    pub(super) stutter: Option<Stutter>,
}

impl Judgement {
    /// Stutter is never `same`, and `slower` once it is proven.
    fn with_stutter(self, stutter: Stutter) -> Self {
        let judgement = Self { stutter: Some(stutter), ..self };
        match self.verdict {
            Verdict::Slower => self,
            _ if stutter.p <= ALPHA => {
                let test = self.test.map(|test| TestResult { p: stutter.p, ..test });
                Self { verdict: Verdict::Slower, test, runs_needed: None, ..judgement }
            }
            Verdict::Faster => judgement,
            _ => Self { verdict: Verdict::Unsure, runs_needed: None, ..judgement },
        }
    }
}

/// A judgement for each subject. The levels share the chance of a false alarm equally, and so do the rows of a level,
/// so that ten thousand events do not blunt the test of a region.
pub(super) fn judge(pairing: &Pairing, options: &Options) -> Vec<Judgement> {
    let levels: Vec<_> = pairing.subjects.chunk_by(|a, b| a.topic.level() == b.topic.level()).collect();
    let is_slow = slow_runs([pairing.base.paces(), pairing.new.paces()]);
    let mut judgements = Vec::with_capacity(pairing.subjects.len());
    for subjects in &levels {
        judgements.extend(judge_level(pairing, subjects, levels.len(), &is_slow, options));
    }
    judgements
}

fn judge_level(
    pairing: &Pairing,
    subjects: &[RowSubject],
    levels: usize,
    is_slow: &[Vec<bool>; 2],
    options: &Options,
) -> impl Iterator<Item = Judgement> {
    let mut changes = Vec::with_capacity(subjects.len());
    let mut in_ticks = Vec::with_capacity(subjects.len());
    let mut in_cycles = Vec::with_capacity(subjects.len());
    let mut for_stutter = Vec::with_capacity(subjects.len());
    for subject in subjects {
        let times = pairing.times(subject);
        let [base, new] =
            times.each_ref().map(|times| MedianTime::of(&times.iter().flatten().copied().collect::<Vec<_>>()));
        let change = TimeChange { base, new };
        let kept = [without_slow_runs(&times[0], &is_slow[0]), without_slow_runs(&times[1], &is_slow[1])];
        let log_times =
            |of: &dyn Fn(&GpuTime) -> f64| LogTimes::new(kept.each_ref().map(|side| side.iter().map(of).collect()));
        in_ticks.push(log_times(&|time| time.ticks));
        // As time at the base's clock, in which the least noise is stated.
        let ghz = change.cycles_change().and(change.base).and_then(|base| base.ghz);
        in_cycles.push(ghz.and_then(|ghz| log_times(&|time| time.cycles / ghz)));
        // A run that is slow as a whole is told once, by the whole. Cycles are not thrown by a clock that dips.
        let all = times.map(|times| times.into_iter().flatten().collect());
        let candidates: &[Vec<GpuTime>; 2] = if subject.topic == Topic::Capture { &all } else { &kept };
        let at_base_clock = |time: &GpuTime| ghz.map_or(time.ticks, |ghz| time.cycles / ghz);
        for_stutter
            .push(StutterSample::new(candidates.each_ref().map(|side| side.iter().map(at_base_clock).collect())));
        changes.push(change);
    }
    if changes.iter().all(|change| change.clocks().is_none()) {
        in_cycles.fill_with(|| None);
    }
    let family = (options.benchmarks * levels * in_ticks.iter().flatten().count().max(1)) as f64;
    let stutters = find_stutter(&for_stutter, family, options);
    drop(for_stutter);
    let runs = [pairing.base.runs(), pairing.new.runs()];
    let tests = if is_against_history(runs[0], runs[1]) {
        let at_base_clock = |row: usize, time: &GpuTime| Some(time.cycles / changes[row].clocks()?.0);
        let in_cycles = test_against_history(pairing, subjects, family, at_base_clock);
        test_against_history(pairing, subjects, family, |_, time| Some(time.ticks)).into_iter().zip(in_cycles)
    } else {
        test_all(&in_ticks, family).into_iter().zip(test_all(&in_cycles, family))
    };
    changes.into_iter().zip(stutters).zip(tests).map(move |((times, stutter), (test, cycles_test))| {
        let cycles_test = if times.clocks().is_some() { cycles_test } else { None };
        let verdict = verdict_of(&times, test, cycles_test, runs, options);
        let mut judgement = Judgement { times, test, verdict, runs_needed: None, stutter: None };
        if verdict == Verdict::Unsure && times.base.is_some() && times.new.is_some() {
            let sought = if times.matters(options) { times.change().unwrap_or(1.0) } else { options.margin() };
            let needed = runs_needed(sought, test.map_or(DEFAULT_DEVIATION, |test| test.deviation), family);
            judgement.runs_needed = Some(needed.max(runs[0].min(runs[1]) as u64 + 1));
        }
        stutter.map_or(judgement, |stutter| judgement.with_stutter(stutter))
    })
}

fn without_slow_runs(times: &[Option<GpuTime>], is_slow: &[bool]) -> Vec<GpuTime> {
    times.iter().zip(is_slow).filter(|&(_, is_slow)| !is_slow).filter_map(|(time, _)| *time).collect()
}

/// `in_cycles` is the test of the clocks counted, if the clock changed.
fn verdict_of(
    times: &TimeChange,
    test: Option<TestResult>,
    in_cycles: Option<TestResult>,
    runs: [usize; 2],
    options: &Options,
) -> Verdict {
    let base = match (times.base, times.new) {
        (Some(base), Some(_)) => base,
        (None, Some(new)) if 2 * new.runs > runs[1] => return Verdict::Added,
        (Some(base), None) if 2 * base.runs > runs[0] => return Verdict::Removed,
        // Work that few runs have may be missing from the other side by chance.
        _ => return Verdict::Unsure,
    };
    let Some(test) = test.filter(|test| test.has_enough_runs) else { return Verdict::Unsure };
    let has_risen = times.lost_ticks() > 0.0;
    let shows = |test: TestResult, has_risen: bool| test.p <= ALPHA && test.has_risen == has_risen;
    let margin = options.margin().max(options.min_ticks() as f64 / base.ticks.max(1.0));
    let (low, high) = test.interval;
    if times.is_by_clock(options) {
        // A lower clock and no more cycles is no regression. A higher clock and more cycles may hide one.
        let may_be_slower = in_cycles.is_some_and(|test| test.interval.1 > margin);
        return if may_be_slower { Verdict::Unsure } else { Verdict::Same };
    }
    if times.matters(options) && shows(test, has_risen) {
        if in_cycles.is_some_and(|in_cycles| !shows(in_cycles, has_risen)) {
            return Verdict::Unsure;
        }
        return if has_risen { Verdict::Slower } else { Verdict::Faster };
    }
    let may_be_hidden = in_cycles.is_some_and(|test| shows(test, true) && test.interval.1 > margin);
    if -margin <= low && high <= margin && !may_be_hidden { Verdict::Same } else { Verdict::Unsure }
}
