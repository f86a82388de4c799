//! The ledger's plain twin. It steps through time, and at each step puts the tests as the manual words them to the rows
//! of the other tables.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use rgp_analyze::Capture;
use rgp_analyze::tables::{Event, EventKind, LedgerCause, Stage, SubmitKind};
use rgp_synth::{Frame, Gfx};

use crate::built::{demo, open, seeded};

type Charges = BTreeMap<(Option<u32>, LedgerCause), f64>;
type StageKey = (Option<u32>, Option<Stage>);

struct PlainLedger {
    slots: f64,
    events: Vec<Event>,
    /// When each command buffer ran.
    submits: Vec<(i64, i64)>,
    /// Each stage's first and last start.
    launches: BTreeMap<StageKey, (i64, i64)>,
    limits: BTreeMap<StageKey, f64>,
    /// Each draw, whether it rolls the context, and the rolls up to and with it.
    draws: Vec<(u32, bool, u32)>,
    in_flight: BTreeMap<StageKey, i64>,
}

impl PlainLedger {
    fn charges(capture: &Capture) -> Charges {
        let submits = capture.submits().unwrap().into_iter().filter(|row| row.kind == Some(SubmitKind::Submit));
        let mut ledger = Self {
            slots: capture.summary().unwrap().first().unwrap().wave_slots.unwrap() as f64,
            events: capture.events().unwrap().to_vec(),
            submits: submits.filter_map(|row| row.start_ns.zip(row.end_ns)).collect(),
            launches: BTreeMap::new(),
            limits: BTreeMap::new(),
            draws: Vec::new(),
            in_flight: BTreeMap::new(),
        };
        for stage in capture.stages().unwrap() {
            ledger.limits.insert((Some(stage.event), Some(stage.stage)), stage.occupancy_limit.unwrap_or(1.0));
        }
        let mut rolls = 0;
        for draw in capture.draws().unwrap() {
            rolls += u32::from(draw.context_roll == Some(true));
            ledger.draws.push((draw.event, draw.context_roll == Some(true), rolls));
        }
        let mut changes = BTreeMap::<i64, Vec<(StageKey, i64)>>::new();
        for wave in capture.waves().unwrap() {
            let key = (wave.event, wave.stage);
            let start = wave.start_ns.unwrap();
            changes.entry(start).or_default().push((key, 1));
            changes.entry(wave.end_ns.unwrap()).or_default().push((key, -1));
            let launch = ledger.launches.entry(key).or_insert((start, start));
            *launch = (launch.0.min(start), launch.1.max(start));
        }

        // Nothing changes between these times, so one step may cover many nanoseconds.
        let span = *changes.keys().next().unwrap()..=*changes.keys().next_back().unwrap();
        let mut times: BTreeSet<i64> = changes.keys().copied().collect();
        times.extend(ledger.events.iter().flat_map(|event| [event.start_ns, event.end_ns]).flatten());
        times.extend(ledger.submits.iter().flat_map(|&(start, end)| [start, end]));
        let times: Vec<i64> = times.range(span).copied().collect();
        let mut charges = Charges::new();
        for step in times.windows(2) {
            for &(key, change) in changes.get(&step[0]).into_iter().flatten() {
                *ledger.in_flight.entry(key).or_default() += change;
            }
            ledger.in_flight.retain(|_, waves| *waves != 0);
            let mut empty = (step[1] - step[0]) as f64;
            for (&(event, _), &waves) in &ledger.in_flight {
                let filled = (step[1] - step[0]) as f64 * waves as f64 / ledger.slots;
                *charges.entry((event, LedgerCause::Running)).or_default() += filled;
                empty -= filled;
            }
            let (cause, blamed) = ledger.blame(step[0]);
            for &event in &blamed {
                *charges.entry((event, cause)).or_default() += empty / blamed.len() as f64;
            }
        }
        charges
    }

    fn blame(&self, now: i64) -> (LedgerCause, BTreeSet<Option<u32>>) {
        type Test = fn(&PlainLedger, i64) -> BTreeSet<Option<u32>>;
        let tests: [(LedgerCause, Test); 7] = [
            (LedgerCause::NoWork, Self::no_work),
            (LedgerCause::Barrier, Self::barrier),
            (LedgerCause::Limit, Self::limit),
            (LedgerCause::Drain, Self::drain),
            (LedgerCause::Launch, Self::launch),
            (LedgerCause::ContextRoll, Self::context_roll),
            (LedgerCause::Gap, |ledger, now| next_to_start(ledger.events.iter(), now)),
        ];
        let mut results = tests.into_iter().map(|(cause, test)| (cause, test(self, now)));
        results.find(|(_, blamed)| !blamed.is_empty()).unwrap_or((LedgerCause::Gap, [None].into()))
    }

    fn no_work(&self, now: i64) -> BTreeSet<Option<u32>> {
        let has_buffer = self.submits.iter().any(|&(start, end)| (start..end).contains(&now));
        if self.in_flight.is_empty() && !self.submits.is_empty() && !has_buffer { [None].into() } else { [].into() }
    }

    fn open_barriers(&self, now: i64) -> impl Iterator<Item = &Event> {
        let barriers = self.events.iter().filter(|event| event.kind == Some(EventKind::Barrier));
        barriers.filter(move |barrier| barrier.start_ns <= Some(now) && Some(now) < barrier.end_ns)
    }

    fn barrier(&self, now: i64) -> BTreeSet<Option<u32>> {
        if self.in_flight.is_empty() {
            return self.open_barriers(now).map(|barrier| Some(barrier.event)).collect();
        }
        let is_barrier = |&event: &u32| self.events[event as usize].kind == Some(EventKind::Barrier);
        let served = |event: Option<u32>| self.events[event? as usize].parent.filter(is_barrier);
        let barriers: BTreeSet<_> = self.in_flight.keys().map(|&(event, _)| served(event)).collect();
        if barriers.contains(&None) { [].into() } else { barriers }
    }

    fn limit(&self, now: i64) -> BTreeSet<Option<u32>> {
        let is_held = |&(key, &waves): &(&StageKey, &i64)| {
            let limit = self.limits.get(key).copied().unwrap_or(1.0);
            limit < 1.0 && now < self.launches[key].1 && 10.0 * waves as f64 >= 9.0 * (limit * self.slots).round()
        };
        self.in_flight.iter().filter(is_held).map(|(&(event, _), _)| event).collect()
    }

    fn drain(&self, now: i64) -> BTreeSet<Option<u32>> {
        let drains = |barrier: &&Event| {
            let is_before = |event: u32| event < barrier.event && self.events[event as usize].queue == barrier.queue;
            self.launches.iter().all(|(&(event, _), &(_, last))| last <= now || !event.is_some_and(is_before))
        };
        self.open_barriers(now).filter(drains).map(|barrier| Some(barrier.event)).collect()
    }

    fn launch(&self, now: i64) -> BTreeSet<Option<u32>> {
        let unfinished = self.launches.iter().filter(|&(_, &(_, last))| now < last).filter_map(|(key, _)| key.0);
        unfinished.filter(|&event| self.events[event as usize].start_ns <= Some(now)).map(Some).collect()
    }

    fn context_roll(&self, now: i64) -> BTreeSet<Option<u32>> {
        let next = next_to_start(self.draws.iter().map(|&(draw, ..)| &self.events[draw as usize]), now);
        let is_in_flight = |draw: &Event| draw.waves > Some(0) && Some(now) < draw.end_ns;
        let waits = |&&(draw, rolls, count): &&(u32, bool, u32)| {
            let mut older = self.draws.iter().filter(|&&(.., earlier)| earlier + 6 <= count);
            rolls && next.contains(&Some(draw)) && older.any(|&(old, ..)| is_in_flight(&self.events[old as usize]))
        };
        self.draws.iter().filter(waits).map(|&(draw, ..)| Some(draw)).collect()
    }
}

fn next_to_start<'a>(events: impl Iterator<Item = &'a Event> + Clone, now: i64) -> BTreeSet<Option<u32>> {
    let next = events.clone().filter_map(|event| event.start_ns).filter(|&start| start > now).min();
    events.filter(|event| event.start_ns == next).map(|event| Some(event.event)).collect()
}

/// Gives the causes that were charged.
pub(super) fn assert_twins_agree(capture: &Capture) -> BTreeSet<LedgerCause> {
    let mut differences = PlainLedger::charges(capture);
    let rows = capture.ledger().unwrap().to_vec();
    for row in &rows {
        *differences.entry((row.event, row.cause)).or_default() -= row.gpu_ns.unwrap() as f64;
    }
    // Rounding to whole nanoseconds moves a row by up to one.
    differences.retain(|_, difference| difference.abs() > 1.001);
    assert_eq!(differences, Charges::new(), "{capture:?}");
    rows.iter().map(|row| row.cause).collect()
}

#[test]
fn the_twins_agree_on_the_demo() {
    assert!(assert_twins_agree(&demo()).len() >= 7);
}

#[test]
fn the_twins_agree_on_the_frames_of_a_real_driver() {
    let Some(corpus) = rgp_synth::corpus() else { return };
    let mut causes = BTreeSet::new();
    for name in ["deferred-navi31", "unlabelled-navi33", "tasks-navi33", "rays-navi33", "geometry-gfx1201"] {
        causes.extend(assert_twins_agree(&Capture::open(corpus.join(format!("graphics/{name}.rgp"))).unwrap()));
    }
    assert!(causes.contains(&LedgerCause::ContextRoll) && causes.contains(&LedgerCause::NoWork), "{causes:?}");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn the_twins_agree_on_any_frame(seed: u64, gfx in prop::sample::select(&Gfx::ALL[..])) {
        let capture = open(&Frame::random_on(gfx, seed).run().0);
        prop_assume!(capture.is_complete().unwrap() && !capture.waves().unwrap().is_empty());
        assert_twins_agree(&capture);
    }
}
