//! Goes through all claims in order of time, and charges the empty slots to the first test that holds.

use super::accounts::{Pool, SLOT_TICK};
use super::cause::{ByCause, LedgerCause};
use super::claims::{Claim, SlotTest};
use super::filled::wave_ticks_between;
use crate::ids::EventNumber;
use crate::time::Ticks;
use crate::timeline::data::Timeline;

/// Nobody's account is the first, and the events' follow.
pub(super) fn account_of(event: Option<EventNumber>) -> usize {
    EventNumber::pack(event) as usize
}

/// The time from the first of some edges to the last, cut wherever a claim, a bucket or an event begins or ends.
pub(super) struct Steps {
    /// They increase. Step `i` lasts from time `i` to time `i + 1`.
    pub(super) times: Vec<Ticks>,
    /// By step: the slots times ticks that waves filled.
    pub(super) filled: Vec<u128>,
    /// The same for the waves of the kept events, if not all are kept.
    kept_filled: Option<Vec<u128>>,
    slots: u128,
}

/// Amounts of [`SLOT_TICK`].
pub(super) struct SlotCharges {
    /// The empty slots, by [`account_of`].
    pub(super) accounts: Vec<ByCause<u128>>,
    /// Between each edge and the next, the filled and empty slots of the kept accounts.
    pub(super) buckets: Vec<ByCause<u128>>,
    pub(super) steps: Steps,
}

/// Charges the time from the first of `edges` to the last. They are in order, and there is at least one. `is_kept` is by
/// [`account_of`].
pub(super) fn charge_slots(
    timeline: &Timeline,
    claims: &[Claim],
    slots: u32,
    edges: &[Ticks],
    is_kept: &[bool],
) -> SlotCharges {
    let agenda = agenda(claims, &edges[1..]);
    let steps = Steps::new(timeline, &agenda, slots, edges, is_kept);
    let mut accounts = vec![ByCause::<u128>::default(); is_kept.len()];
    let mut pools = [Pool::default(); SlotTest::ALL.len()];
    let mut buckets = Vec::with_capacity(edges.len() - 1);
    let mut bucket = ByCause::<u128>::default();
    let mut step = 0;
    for (time, item) in agenda {
        while steps.times.get(step + 1).is_some_and(|&end| end <= time) {
            bucket[LedgerCause::Running] += steps.kept_filled.as_ref().unwrap_or(&steps.filled)[step] * SLOT_TICK;
            if let Some(pool) = pools.iter_mut().find(|pool| pool.has_members()) {
                pool.charge(steps.capacity(step) - steps.filled[step]);
            }
            step += 1;
        }
        match item {
            AgendaItem::Join(test, event) => {
                let payer = account_of(event);
                pools[test as usize].join(&mut accounts[payer][test.cause()], is_kept[payer]);
            }
            AgendaItem::Leave(test, event) => {
                let payer = account_of(event);
                pools[test as usize].leave(&mut accounts[payer][test.cause()], is_kept[payer]);
            }
            AgendaItem::EndBucket => {
                for test in SlotTest::ALL {
                    bucket[test.cause()] += pools[test as usize].take_kept();
                }
                buckets.push(std::mem::take(&mut bucket));
            }
        }
    }
    SlotCharges { accounts, buckets, steps }
}

#[derive(Clone, Copy)]
enum AgendaItem {
    Join(SlotTest, Option<EventNumber>),
    Leave(SlotTest, Option<EventNumber>),
    EndBucket,
}

fn agenda(claims: &[Claim], bucket_ends: &[Ticks]) -> Vec<(Ticks, AgendaItem)> {
    let mut items = Vec::with_capacity(2 * claims.len() + bucket_ends.len());
    for &Claim { test, event, span } in claims {
        items.push((span.start, AgendaItem::Join(test, event)));
        items.push((span.end, AgendaItem::Leave(test, event)));
    }
    items.extend(bucket_ends.iter().map(|&end| (end, AgendaItem::EndBucket)));
    items.sort_by_key(|&(time, _)| time);
    items
}

impl Steps {
    fn new(timeline: &Timeline, agenda: &[(Ticks, AgendaItem)], slots: u32, edges: &[Ticks], is_kept: &[bool]) -> Self {
        let first = edges[0];
        let last = edges[edges.len() - 1];
        let cuts = agenda.iter().map(|&(time, _)| time).chain(timeline.events.iter().map(|event| event.span.end));
        let mut times: Vec<Ticks> = [first].into_iter().chain(cuts).map(|time| time.clamp(first, last)).collect();
        times.sort();
        times.dedup();

        let filled = wave_ticks_between(timeline, &times, |_| true);
        let keeps = |owner| is_kept[account_of(owner)];
        let kept_filled = is_kept.contains(&false).then(|| wave_ticks_between(timeline, &times, keeps));
        let mut steps = Self { times, filled, kept_filled, slots: slots.into() };
        steps.fit_into_slots();
        steps
    }

    fn capacity(&self, step: usize) -> u128 {
        (self.times[step + 1] - self.times[step]).0 as u128 * self.slots
    }

    /// A damaged trace, or a file that understates its GPU, can show more waves than slots. They then share them.
    fn fit_into_slots(&mut self) {
        for step in 0..self.filled.len() {
            let capacity = self.capacity(step);
            if self.filled[step] > capacity {
                if let Some(kept) = &mut self.kept_filled {
                    kept[step] = (kept[step] as f64 / self.filled[step] as f64 * capacity as f64) as u128;
                }
                self.filled[step] = capacity;
            }
        }
    }
}
