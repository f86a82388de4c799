//! The running sums of a sweep.

use std::hint::{cold_path, select_unpredictable};
use std::ops::Range;

use super::activity::{SHARE_BITS, Shares};
use super::levels::LevelSummary;
use crate::ids::EventNumber;
use crate::span::Span;
use crate::time::Ticks;

/// The sums of one event. They wrap while waves are in flight, and are right once all have ended.
#[derive(Clone, Copy, Default)]
pub(super) struct EventSums {
    in_flight: i32,
    pub(super) peak: i32,
    pub(super) share: u128,
    pub(super) wave_time: Ticks,
    pub(super) work: Ticks,
}

/// The sweep of one slice of time.
pub(super) struct SweepSums {
    pub(super) first_event: EventNumber,
    /// From `first_event` on, and last the waves of no event.
    pub(super) events: Vec<EventSums>,
    pub(super) busy: Vec<Span>,
    in_flight: i64,
    now: Ticks,
    /// The integral of one wave's share up to now.
    share: u128,
}

/// Where an event's sums are, among `count` from `first`. With no event the difference wraps, to after them all.
#[inline(always)]
fn position(event: Option<EventNumber>, first: EventNumber, count: usize) -> usize {
    let offset = EventNumber::pack(event).wrapping_sub(EventNumber::pack(Some(first)));
    (offset as usize).min(count)
}

#[inline(always)]
fn earned(time: Ticks, share: u64) -> u128 {
    u128::from(time.0 as u64) * u128::from(share)
}

/// The first wave has started, or the last has ended.
#[cold]
fn toggle(busy: &mut Vec<Span>, time: Ticks, rises: bool) {
    match busy.last_mut() {
        Some(last) if !rises => last.end = time,
        _ => busy.push(Span::instant(time)),
    }
}

impl SweepSums {
    pub(super) fn new(events: Range<EventNumber>) -> Self {
        let sums = vec![EventSums::default(); events.end.index() - events.start.index() + 1];
        Self { first_event: events.start, events: sums, busy: Vec::new(), in_flight: 0, now: Ticks::ZERO, share: 0 }
    }

    /// Takes edges as time, whether a wave starts, and event. They are in order of time, with ends before starts, so
    /// that a slot that is handed on at once never counts twice.
    #[inline(never)]
    pub(super) fn run(&mut self, edges: impl Iterator<Item = (Ticks, bool, Option<EventNumber>)>, shares: &Shares) {
        // Copies stay in registers.
        let Self { first_event, mut now, mut in_flight, mut share, .. } = *self;
        let events = &mut self.events[..];
        let Some(count) = events.len().checked_sub(1) else { return };
        for (time, rises, event) in edges {
            share = share.wrapping_add(earned(time - now, shares.of_one_among(in_flight)));
            now = time;
            let step = 2 * i64::from(rises) - 1;
            let signed_time = Ticks(time.0 * step);
            // After the first start there is one wave in flight, and after the last end none.
            let at_switch = i32::from(rises);

            let sums = &mut events[position(event, first_event, count)];
            sums.share = sums.share.wrapping_add(select_unpredictable(rises, share.wrapping_neg(), share));
            sums.wave_time = Ticks(sums.wave_time.0.wrapping_sub(signed_time.0));
            sums.in_flight += step as i32;
            sums.peak = sums.peak.max(sums.in_flight);
            in_flight += step;
            if sums.in_flight == at_switch {
                cold_path();
                sums.work -= signed_time;
            }
            if in_flight == i64::from(at_switch) {
                toggle(&mut self.busy, time, rises);
            }
        }
        self.now = now;
        self.in_flight = in_flight;
        self.share = share;
    }

    fn position(&self, event: Option<EventNumber>) -> usize {
        position(event, self.first_event, self.events.len() - 1)
    }

    /// Whether all waves in flight are the event's.
    pub(super) fn runs_alone(&self, event: Option<EventNumber>) -> bool {
        i64::from(self.events[self.position(event)].in_flight) == self.in_flight
    }

    pub(super) fn in_flight(&self) -> i64 {
        self.in_flight
    }

    /// [`run`](Self::run) for a window in which one event [`runs_alone`](Self::runs_alone), and so earns all the busy
    /// time. The integral stands still meanwhile.
    pub(super) fn run_alone(
        &mut self,
        window: Span,
        levels: LevelSummary,
        event: Option<EventNumber>,
        shares: &Shares,
    ) {
        self.share = self.share.wrapping_add(earned(window.start - self.now, shares.of_one_among(self.in_flight)));
        let was_busy = self.in_flight > 0;
        let mut is_busy = was_busy;
        let mut work = Ticks::ZERO;
        for &offset in levels.switches {
            let time = window.start + offset;
            is_busy = !is_busy;
            work = if is_busy { work - time } else { work + time };
            toggle(&mut self.busy, time, is_busy);
        }
        let mut busy = work;
        if was_busy {
            busy -= window.start;
        }
        if is_busy {
            busy += window.end;
        }

        // A wave that stays in flight is paid the whole integral at its end, so it owes what came before its start.
        let gained = levels.at_end - self.in_flight;
        let unearned = self.share.wrapping_mul(i128::from(gained) as u128);
        let wave_time = levels.wave_time.0.wrapping_sub(window.start.0.wrapping_mul(gained));
        let position = self.position(event);
        let sums = &mut self.events[position];
        sums.in_flight = levels.at_end as i32;
        sums.peak = sums.peak.max(levels.peak as i32);
        sums.share = sums.share.wrapping_add((busy.0 as u128) << SHARE_BITS).wrapping_sub(unearned);
        sums.wave_time = Ticks(sums.wave_time.0.wrapping_add(wave_time));
        sums.work += work;
        self.now = window.end;
        self.in_flight = levels.at_end;
    }
}
