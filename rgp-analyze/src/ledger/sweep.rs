//! Goes through all waves and claims in order of time, and charges every slot of every instant.

use std::iter::Peekable;
use std::vec;

use super::accounts::{Pool, SLOT_TICK};
use super::cause::{ByCause, LedgerCause};
use super::claims::{Claim, SlotTest, claims};
use super::stage_launches::StageLaunches;
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::sweep::for_each_edge;

/// Amounts of [`SLOT_TICK`].
pub(super) struct SlotCharges {
    /// By [`account_of`].
    pub(super) accounts: Vec<ByCause<u128>>,
    /// Between each edge and the next, what the kept accounts were charged.
    pub(super) buckets: Vec<ByCause<u128>>,
}

/// Nobody's account is the first, and the events' follow.
pub(super) fn account_of(event: Option<EventNumber>) -> usize {
    EventNumber::pack(event) as usize
}

/// Charges the time from the first of `edges` to the last. They are in order, and there is at least one.
pub(super) fn charge_slots(
    timeline: &Timeline,
    launches: &StageLaunches,
    slots: u32,
    edges: &[Ticks],
    keeps: impl Fn(Option<EventNumber>) -> bool,
) -> SlotCharges {
    let payers = [None].into_iter().chain(timeline.numbered_events().map(|(number, _)| Some(number)));
    let mut sweep = SlotSweep {
        launches,
        slots: slots.into(),
        window: Span { start: edges[0], end: edges[edges.len() - 1] },
        now: edges[0],
        agenda: agenda(claims(timeline, &launches.last_starts), &edges[1..]),
        pools: Default::default(),
        payers: payers.map(|event| Payer { is_kept: keeps(event), ..Payer::default() }).collect(),
        stages: vec![StageState::default(); launches.stages.len()],
        waves: 0,
        kept_waves: 0,
        own_waves: 0,
        per_wave: 0,
        kept_running: 0,
        buckets: Vec::with_capacity(edges.len() - 1),
    };
    for_each_edge(&timeline.recordings, &launches.by_cohort, |time, rises, stage| {
        sweep.advance(time);
        sweep.count_wave(stage as usize, if rises { 1 } else { -1 });
    });
    sweep.advance(Ticks::MAX);
    SlotCharges { accounts: sweep.payers.into_iter().map(|payer| payer.account).collect(), buckets: sweep.buckets }
}

#[derive(Clone, Copy)]
enum AgendaItem {
    Join(SlotTest, Option<EventNumber>),
    Leave(SlotTest, Option<EventNumber>),
    EndBucket,
}

type Agenda = Peekable<vec::IntoIter<(Ticks, AgendaItem)>>;

fn agenda(claims: Vec<Claim>, bucket_ends: &[Ticks]) -> Agenda {
    let mut items = Vec::with_capacity(2 * claims.len() + bucket_ends.len());
    for Claim { test, event, span } in claims {
        items.push((span.start, AgendaItem::Join(test, event)));
        items.push((span.end, AgendaItem::Leave(test, event)));
    }
    items.extend(bucket_ends.iter().map(|&end| (end, AgendaItem::EndBucket)));
    items.sort_by_key(|&(time, _)| time);
    items.into_iter().peekable()
}

/// An event, or nobody.
#[derive(Clone, Copy, Default)]
struct Payer {
    account: ByCause<u128>,
    is_kept: bool,
    stages_at_limit: u8,
    /// Of a barrier: the waves of its own work that are in flight.
    own_waves: i64,
}

#[derive(Clone, Copy, Default)]
struct StageState {
    waves: i64,
    is_at_limit: bool,
}

/// Counts of waves are negative for an instant while a wave of no length has ended but not yet begun.
struct SlotSweep<'a> {
    launches: &'a StageLaunches,
    slots: i64,
    window: Span,
    /// Time is charged up to here.
    now: Ticks,
    agenda: Agenda,
    pools: [Pool; SlotTest::ALL.len()],
    payers: Vec<Payer>,
    stages: Vec<StageState>,
    waves: i64,
    kept_waves: i64,
    /// Those that are a barrier's own work.
    own_waves: i64,
    /// What a wave would have been charged, had it run from the start.
    per_wave: u128,
    /// What the kept waves were charged in this bucket.
    kept_running: u128,
    buckets: Vec<ByCause<u128>>,
}

impl SlotSweep<'_> {
    #[inline]
    fn advance(&mut self, time: Ticks) {
        while let Some((due, item)) = self.agenda.next_if(|&(due, _)| due <= time) {
            self.charge_until(due);
            match item {
                AgendaItem::Join(test, event) => self.join(test, event),
                AgendaItem::Leave(test, event) => self.leave(test, event),
                AgendaItem::EndBucket => self.end_bucket(),
            }
        }
        self.charge_until(time);
    }

    #[inline]
    fn charge_until(&mut self, time: Ticks) {
        let time = time.min(self.window.end);
        if time <= self.now {
            return;
        }
        let ticks = (time - self.now).0 as u128;
        self.now = time;

        // A damaged trace, or a file that understates its GPU, can show more waves than slots. They then share them.
        let filled = self.waves.min(self.slots) as u128;
        let each = if self.waves <= self.slots { SLOT_TICK } else { filled * SLOT_TICK / self.waves as u128 };
        self.per_wave += ticks * each;
        let kept = if self.kept_waves == self.waves { filled * SLOT_TICK } else { self.kept_waves as u128 * each };
        self.kept_running += ticks * kept;

        let test = self.first_test();
        self.pools[test as usize].charge(ticks * (self.slots as u128 - filled));
    }

    #[inline]
    fn first_test(&self) -> SlotTest {
        let holds = |&test: &SlotTest| {
            let counts = match test {
                SlotTest::NoCommandBuffer | SlotTest::BarrierOpen => self.waves == 0,
                SlotTest::OwnWorkRuns => self.own_waves == self.waves,
                _ => true,
            };
            counts && self.pools[test as usize].has_members()
        };
        SlotTest::ALL.into_iter().find(holds).unwrap_or(SlotTest::StartsNext)
    }

    /// `step` is 1 as a wave starts, and -1 as it ends.
    #[inline]
    fn count_wave(&mut self, stage: usize, step: i64) {
        let launch = self.launches.stages[stage];
        let payer = &mut self.payers[account_of(launch.event)];
        let running = &mut payer.account[LedgerCause::Running];
        *running = if step > 0 { running.wrapping_sub(self.per_wave) } else { running.wrapping_add(self.per_wave) };
        self.waves += step;
        if payer.is_kept {
            self.kept_waves += step;
        }
        if launch.barrier.is_some() {
            self.count_own_wave(launch.barrier, step);
        }
        if let Some(limit) = launch.limit {
            self.stages[stage].waves += step;
            // Its last start is one of its edges, so the end of its launching is seen here. Outside the window `now`
            // stands still, at a time that gives the right answer for the window.
            let is_at_limit = self.stages[stage].waves >= limit && self.now < launch.last_start;
            self.set_at_limit(stage, is_at_limit);
        }
    }

    fn count_own_wave(&mut self, barrier: Option<EventNumber>, step: i64) {
        self.own_waves += step;
        let waves = &mut self.payers[account_of(barrier)].own_waves;
        *waves += step;
        if step > 0 && *waves == 1 {
            self.join(SlotTest::OwnWorkRuns, barrier);
        } else if step < 0 && *waves == 0 {
            self.leave(SlotTest::OwnWorkRuns, barrier);
        }
    }

    /// An event counts once, however many of its stages are at their limits.
    fn set_at_limit(&mut self, stage: usize, is_at_limit: bool) {
        if self.stages[stage].is_at_limit == is_at_limit {
            return;
        }
        self.stages[stage].is_at_limit = is_at_limit;
        let event = self.launches.stages[stage].event;
        let stages = &mut self.payers[account_of(event)].stages_at_limit;
        if is_at_limit {
            *stages += 1;
            if *stages == 1 {
                self.join(SlotTest::AtLimit, event);
            }
        } else {
            *stages -= 1;
            if *stages == 0 {
                self.leave(SlotTest::AtLimit, event);
            }
        }
    }

    fn join(&mut self, test: SlotTest, event: Option<EventNumber>) {
        let payer = &mut self.payers[account_of(event)];
        self.pools[test as usize].join(&mut payer.account[test.cause()], payer.is_kept);
    }

    fn leave(&mut self, test: SlotTest, event: Option<EventNumber>) {
        let payer = &mut self.payers[account_of(event)];
        self.pools[test as usize].leave(&mut payer.account[test.cause()], payer.is_kept);
    }

    fn end_bucket(&mut self) {
        let mut bucket = ByCause::<u128>::default();
        bucket[LedgerCause::Running] = std::mem::take(&mut self.kept_running);
        for test in SlotTest::ALL {
            bucket[test.cause()] += self.pools[test as usize].take_kept();
        }
        self.buckets.push(bucket);
    }
}
