//! The ledger by event and over time, in ticks of all the traced wave slots.

use super::accounts::{SLOT_TICK, apportion, rounded, scaled_to};
use super::cause::{ByCause, LedgerCause};
use super::claims::{claims, holds};
use super::filled::wave_ticks_by_event;
use super::stage_launches::StageLaunches;
use super::sweep::{Steps, account_of, charge_slots};
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;

/// What each event was charged within a window. It adds up to the window's length.
pub(crate) struct Ledger {
    /// By [`account_of`].
    accounts: Vec<ByCause<Ticks>>,
    /// In command order.
    pub(crate) barriers: Vec<BarrierCost>,
    /// The slots filled up to each start and end of an event, among other times.
    filled_until: Vec<(Ticks, f64)>,
}

/// What the ledger says of a barrier.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BarrierCost {
    pub(crate) barrier: EventNumber,
    /// The part of its span, within the window, in which it alone kept later work from starting.
    pub(crate) hold: Span,
    /// The slots left empty while earlier work ran out.
    pub(crate) drain: Ticks,
    /// The slots that its own work filled, and those left empty while that or nothing ran.
    pub(crate) own: Ticks,
}

impl BarrierCost {
    pub(crate) fn whole(&self) -> Ticks {
        self.drain + self.own
    }
}

impl Ledger {
    /// `None` unless the capture has waves and the GPU's size is known. `window` lies within the waves' span.
    pub(crate) fn new(timeline: &Timeline, window: Span) -> Option<Self> {
        let slots = slots(timeline)?;
        let launches = StageLaunches::new(timeline, slots);
        let is_kept = vec![true; timeline.events.len() + 1];
        let charges =
            charge_slots(timeline, &claims(timeline, &launches), slots, &[window.start, window.end], &is_kept);
        let totals = &charges.buckets[0];

        // Causes are rounded first, so that a cause's total does not depend on how many events share it.
        let mut accounts = vec![ByCause::default(); is_kept.len()];
        for (cause, total) in in_ticks(totals, slots).iter() {
            let amounts = match cause {
                LedgerCause::Running => scaled_to(totals[cause], &wave_ticks_by_event(timeline, window)),
                _ => charges.accounts.iter().map(|account| account[cause]).collect(),
            };
            for (account, time) in accounts.iter_mut().zip(apportion(&amounts, slots, total)) {
                account[cause] = time;
            }
        }
        let mut ledger = Self { accounts, barriers: Vec::new(), filled_until: running_sums(&charges.steps, slots) };
        ledger.add_barriers(timeline, &launches, window);
        Some(ledger)
    }

    /// What an event was charged, or with `None` nobody.
    pub(crate) fn of(&self, event: impl Into<Option<EventNumber>>) -> &ByCause<Ticks> {
        &self.accounts[account_of(event.into())]
    }

    pub(crate) fn barrier(&self, barrier: EventNumber) -> Option<&BarrierCost> {
        self.place_of(barrier).map(|place| &self.barriers[place])
    }

    /// The slots that all waves filled from an event's start to an event's end.
    pub(super) fn filled(&self, span: Span) -> f64 {
        let until = |time| self.filled_until[self.filled_until.partition_point(|&(cut, _)| cut <= time).max(1) - 1].1;
        until(span.end) - until(span.start)
    }

    fn place_of(&self, barrier: EventNumber) -> Option<usize> {
        self.barriers.binary_search_by_key(&barrier, |cost| cost.barrier).ok()
    }

    fn add_barriers(&mut self, timeline: &Timeline, launches: &StageLaunches, window: Span) {
        for (barrier, hold) in holds(timeline, &launches.last_starts) {
            let account = *self.of(barrier);
            self.barriers.push(BarrierCost {
                barrier,
                hold: hold.within(window),
                drain: account[LedgerCause::Drain],
                own: account[LedgerCause::Barrier],
            });
        }
        for (number, event) in timeline.numbered_events() {
            if let Some(place) = timeline.barrier_served_by(event).and_then(|barrier| self.place_of(barrier)) {
                let running = self.of(number)[LedgerCause::Running];
                self.barriers[place].own += running;
            }
        }
    }
}

/// What was charged in one bucket of time.
pub(crate) struct BucketCharges {
    /// Rounded so that they add up.
    pub(crate) times: ByCause<Ticks>,
    /// The same before rounding, which matters in a bucket of few ticks.
    pub(crate) exact: ByCause<f64>,
}

/// What the events that `keeps` were charged between each of `edges` and the next. The edges are in order, and there is
/// at least one. If all are kept, each bucket adds up to its length.
pub(crate) fn over_time(
    timeline: &Timeline,
    edges: &[Ticks],
    keeps: impl Fn(Option<EventNumber>) -> bool,
) -> Option<Vec<BucketCharges>> {
    let slots = slots(timeline)?;
    let claims = claims(timeline, &StageLaunches::new(timeline, slots));
    let payers = [None].into_iter().chain(timeline.numbered_events().map(|(number, _)| Some(number)));
    let is_kept: Vec<bool> = payers.map(keeps).collect();
    let charges = charge_slots(timeline, &claims, slots, edges, &is_kept);
    let tick = f64::from(slots) * SLOT_TICK as f64;
    let describe = |bucket: &ByCause<u128>| BucketCharges {
        times: in_ticks(bucket, slots),
        exact: ByCause(bucket.0.map(|amount| amount as f64 / tick)),
    };
    Some(charges.buckets.iter().map(describe).collect())
}

/// No GPU comes near 2^32 slots, so a file that states more does not say.
fn slots(timeline: &Timeline) -> Option<u32> {
    let slots = timeline.wave_slots.or(timeline.estimated_wave_slots)?;
    u32::try_from(slots).ok().filter(|_| !timeline.recordings.is_empty())
}

fn in_ticks(amounts: &ByCause<u128>, slots: u32) -> ByCause<Ticks> {
    let mut times = ByCause::default();
    times.0.copy_from_slice(&apportion(&amounts.0, slots, rounded(amounts.0.iter().sum(), slots)));
    times
}

fn running_sums(steps: &Steps, slots: u32) -> Vec<(Ticks, f64)> {
    let mut sums = vec![(steps.times[0], 0.0)];
    let mut sum = 0;
    for (&end, filled) in steps.times[1..].iter().zip(&steps.filled) {
        sum += filled;
        sums.push((end, sum as f64 / f64::from(slots)));
    }
    sums
}
