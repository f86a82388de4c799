//! The error rates of comparing, measured on made-up times that pass through the real matching and judging.
//!
//! `cargo test --release --lib error_rates -- --ignored --nocapture` prints the tables of `docs/compare.md`.

use fastrand::Rng;

use crate::batch;
use crate::columns::Hash;
use crate::compare::findings::ComparisonFindings;
use crate::compare::label_matching::{LabelMatcher, LabelPush};
use crate::compare::options::Options;
use crate::compare::pairing::Pairing;
use crate::compare::quantities::{EventCost, GpuTime};
use crate::compare::repeats::Repeats;
use crate::compare::rows::{Level, Verdict};
use crate::compare::run_profile::{ComparedEvent, RunProfile};
use crate::compare::statistics::ALPHA;
use crate::compare::trend::change_points::find_change_points;
use crate::compare::trend::history::History;
use crate::compare::trend::pending::find_pending;

const REGIONS: usize = 200;

/// Deviations are relative, and chances are for each run or for each region of each run.
#[derive(Clone, Copy, Default)]
struct NoiseModel {
    /// Of each region alone.
    own: f64,
    /// Of all regions of a run together.
    shared: f64,
    /// The chance that a whole run is 10 to 50 % slower.
    slow_runs: f64,
    /// The chance that one region is 10 to 100 % slower.
    spikes: f64,
    /// Regions differ in `own` by this deviation of its logarithm.
    unevenness: f64,
    /// The share of regions that take 30 % longer in half of the runs.
    two_states: f64,
}

const PLAIN: NoiseModel =
    NoiseModel { own: 0.02, shared: 0.0, slow_runs: 0.0, spikes: 0.0, unevenness: 0.0, two_states: 0.0 };
const REALISTIC: NoiseModel = NoiseModel { shared: 0.01, slow_runs: 0.05, spikes: 0.01, ..PLAIN };

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// A frame of regions from 10 µs to 1 ms, each with one dispatch of its own pipeline.
struct SimulatedFrame {
    random: Rng,
    noise: NoiseModel,
    labels: Vec<LabelPush>,
    /// Time, deviation, and whether it has two states.
    regions: Vec<(f64, f64, bool)>,
}

impl SimulatedFrame {
    fn new(seed: u64, noise: NoiseModel) -> Self {
        let mut random = Rng::with_seed(seed);
        let region = |_| {
            let deviation = noise.own * (noise.unevenness * normal(&mut random)).exp();
            (1e4 * 100f64.powf(random.f64()), deviation, random.f64() < noise.two_states)
        };
        let regions = (0..REGIONS).map(region).collect();
        let labels = (0..REGIONS)
            .map(|region| region.to_string().into())
            .map(|name: std::sync::Arc<str>| LabelPush { path: name.clone(), name });
        Self { random, noise, labels: labels.collect(), regions }
    }

    /// One run, with the first region so much slower.
    fn run(&mut self, slowdown: f64) -> RunProfile {
        let random = &mut self.random;
        let noise = self.noise;
        let mut profile = RunProfile::default();
        let outlier = |random: &mut Rng, chance: f64, most: f64| {
            if random.f64() < chance { 1.1 + (most - 1.1) * random.f64() } else { 1.0 }
        };
        let whole = (noise.shared * normal(random)).exp() * outlier(random, noise.slow_runs, 1.5);
        for (region, &(ticks, deviation, has_two_states)) in self.regions.iter().enumerate() {
            let own = (deviation * normal(random)).exp() * outlier(random, noise.spikes, 2.0);
            let state = if has_two_states && random.bool() { 1.3 } else { 1.0 };
            let ns = ticks * whole * own * state * if region == 0 { 1.0 + slowdown } else { 1.0 };
            let time = GpuTime::of(Some(ns.floor()), None, None);
            let code = region as u64;
            let path = Some(self.labels[region].path.clone());
            profile.events.push(ComparedEvent { path, code, pipeline: Some(Hash(code)), ..ComparedEvent::default() });
            profile.costs.push(EventCost { time, idle_ticks: 0.0 });
            profile.busy += time;
        }
        RunProfile { labels: self.labels.clone(), ..profile }
    }

    fn side(&mut self, runs: usize, slowdown: f64, labels: &mut LabelMatcher) -> Repeats {
        let mut side = Repeats::default();
        for _ in 0..runs {
            side.add(self.run(slowdown), labels);
        }
        side
    }
}

/// The first region is half as slow again in 3 of 8 new runs: stutter in any row without that, and in its row with it.
fn stutter_rates(trials: u64, noise: NoiseModel) -> [f64; 2] {
    rates(trials, |seed| {
        let mut frame = SimulatedFrame::new(seed, noise);
        let mut labels = LabelMatcher::default();
        let base = frame.side(8, 0.0, &mut labels);
        let same = frame.side(8, 0.0, &mut labels);
        let mut stuttering = frame.side(5, 0.0, &mut labels);
        for _ in 0..3 {
            stuttering.add(frame.run(0.5), &mut labels);
        }
        let stutters = |new: &Repeats| {
            let findings = ComparisonFindings::of(&Pairing::new(&base, new, &labels), &Options::default());
            findings.rows.iter().filter(|row| row.stutter_runs.is_some()).map(|row| row.key).collect::<Vec<_>>()
        };
        [!stutters(&same).is_empty(), stutters(&stuttering).contains(&"0".into())].map(f64::from)
    })
}

/// The mean of each figure over seeded trials.
fn rates<const N: usize>(trials: u64, trial: impl Fn(u64) -> [f64; N] + Sync) -> [f64; N] {
    let results = batch::map(&(0..trials).collect::<Vec<_>>(), |&seed| trial(seed));
    std::array::from_fn(|figure| results.iter().map(|result| result[figure]).sum::<f64>() / trials as f64)
}

/// Any `slower` or `faster` between identical builds; exit status 1 between them; a region that is 10 % slower called
/// so; and the intervals that hold the truth.
fn compare_rates(trials: u64, runs: usize, noise: NoiseModel) -> [f64; 4] {
    rates(trials, |seed| {
        let mut frame = SimulatedFrame::new(seed, noise);
        let mut labels = LabelMatcher::default();
        let [base, same, slower] = [0.0, 0.0, 0.1].map(|slowdown| frame.side(runs, slowdown, &mut labels));
        let [same, slower] =
            [&same, &slower].map(|new| ComparisonFindings::of(&Pairing::new(&base, new, &labels), &Options::default()));
        let rows = same.rows.to_vec();
        let is_alarm = rows.iter().any(|row| !matches!(row.verdict, Verdict::Same | Verdict::Unsure));
        let is_found =
            slower.rows.iter().any(|row| (row.level, &*row.key, row.verdict) == (Level::Region, "0", Verdict::Slower));
        let covered = rows.iter().filter(|row| row.change_low <= Some(0.0) && Some(0.0) <= row.change_high).count();
        [f64::from(is_alarm), f64::from(same.has_regression()), f64::from(is_found), covered as f64 / rows.len() as f64]
    })
}

/// Over 30 builds: any change in a history without one; a step of 10 % at the 20th found; and found at that very build.
fn trend_rates(trials: u64, noise: NoiseModel) -> [f64; 3] {
    rates(trials, |seed| {
        let mut frame = SimulatedFrame::new(seed, noise);
        let runs = (0..30).collect::<Vec<_>>();
        let [steady, stepped] = [0.0, 0.1].map(|slowdown| {
            let mut history = History::default();
            for &run in &runs {
                history.add(run, frame.run(if run >= 19 { slowdown } else { 0.0 }));
            }
            let (tracks, _) = history.finish();
            let points = find_change_points(&tracks, &runs, &Options::default());
            points.iter().map(|point| (tracks[point.series].key.clone(), point.place)).collect::<Vec<_>>()
        });
        let is_within = |reach| stepped.iter().any(|(key, run)| &**key == "0" && run.abs_diff(19) <= reach);
        [!steady.is_empty(), is_within(2), is_within(0)].map(f64::from)
    })
}

/// One new run against a history: any `slower` or `faster` with no change; a region that is 2.5 times as slow called so;
/// and a `pending` row with no change.
fn history_rates(trials: u64, nights: usize, noise: NoiseModel) -> [f64; 3] {
    rates(trials, |seed| {
        let mut frame = SimulatedFrame::new(seed, noise);
        let mut labels = LabelMatcher::default();
        let base = frame.side(nights, 0.0, &mut labels);
        let tonights = [0.0, 1.5].map(|slowdown| frame.side(1, slowdown, &mut labels));
        let [same, slower] = tonights
            .each_ref()
            .map(|new| ComparisonFindings::of(&Pairing::new(&base, new, &labels), &Options::default()));
        let is_alarm = same.rows.iter().any(|row| !matches!(row.verdict, Verdict::Same | Verdict::Unsure));
        let is_found =
            slower.rows.iter().any(|row| (row.level, &*row.key, row.verdict) == (Level::Region, "0", Verdict::Slower));

        let mut history = History::default();
        let runs: Vec<_> = (0..=nights).collect();
        for &run in &runs {
            history.add(run, frame.run(0.0));
        }
        let pending = find_pending(&history.finish().0, &runs, &[], &Options::default());
        [is_alarm, is_found, pending.iter().any(|change| !change.may_be_disturbance)].map(f64::from)
    })
}

#[test]
fn one_run_against_a_history_raises_few_alarms() {
    let [alarms, found, pending] = history_rates(20, 10, REALISTIC);
    assert!(alarms <= 0.05 && found >= 0.8 && pending <= 0.1, "{alarms} {found} {pending}");
}

#[test]
#[ignore = "takes minutes"]
fn history_error_rates() {
    let trials = std::env::var("TRIALS").map_or(200, |trials| trials.parse().unwrap());
    let cases = [
        ("Realistic", 10, REALISTIC),
        ("2 %, and 1 run in 8 is slow", 10, NoiseModel { slow_runs: 0.125, ..PLAIN }),
        ("2 %, and 1 run in 8 is slow", 8, NoiseModel { slow_runs: 0.125, ..PLAIN }),
        ("2 %, and 1 time in 20 is a spike", 10, NoiseModel { spikes: 0.05, ..PLAIN }),
        ("Realistic, with 2 % shared", 10, NoiseModel { shared: 0.02, ..REALISTIC }),
        ("Realistic, with regions from 0.7 to 5 %", 10, NoiseModel { unevenness: 0.5, ..REALISTIC }),
        ("Realistic, and 1 region in 20 has two states", 10, NoiseModel { two_states: 0.05, ..REALISTIC }),
    ];
    for (name, nights, noise) in cases {
        let cells: String =
            history_rates(trials, nights, noise).iter().map(|rate| format!(" {:.1} % |", 100.0 * rate)).collect();
        println!("| {name} | {nights} |{cells}");
    }
}

#[test]
fn noise_raises_few_alarms_and_hides_few_slowdowns() {
    let [alarms, _, found, covered] = compare_rates(20, 8, REALISTIC);
    assert!(alarms <= 0.05 && found >= 0.95 && covered >= 0.93, "{alarms} {found} {covered}");
}

#[test]
#[ignore = "takes minutes"]
fn error_rates() {
    let trials = std::env::var("TRIALS").map_or(200, |trials| trials.parse().unwrap());
    let cases = [
        ("Realistic", 8, REALISTIC),
        ("2 %, and 1 run in 8 is slow", 8, NoiseModel { slow_runs: 0.125, ..PLAIN }),
        ("2 %, and 1 time in 20 is a spike", 8, NoiseModel { spikes: 0.05, ..PLAIN }),
        ("Realistic, with 2 % shared", 8, NoiseModel { shared: 0.02, ..REALISTIC }),
        ("Realistic, with regions from 0.7 to 5 %", 8, NoiseModel { unevenness: 0.5, ..REALISTIC }),
        ("Realistic, and 1 region in 20 has two states", 8, NoiseModel { two_states: 0.05, ..REALISTIC }),
        ("Realistic", 4, REALISTIC),
    ];
    let cells = |rates: &[f64]| rates.iter().map(|rate| format!(" {:.1} % |", 100.0 * rate)).collect::<String>();
    println!("trend |{}", cells(&trend_rates(trials, REALISTIC)));
    for (name, runs, noise) in cases {
        let rates = compare_rates(trials, runs, noise);
        println!("| {name} | {runs} |{}", cells(&rates));
        assert!(rates[0] <= ALPHA, "{name}: identical builds get a false verdict too often");
    }
    for (name, _, noise) in [cases[0], cases[1], cases[2], cases[5]] {
        println!("stutter | {name} |{}", cells(&stutter_rates(trials, noise)));
    }
}
