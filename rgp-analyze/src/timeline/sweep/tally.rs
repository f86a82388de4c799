//! The running sums of a sweep.

use std::hint::{cold_path, select_unpredictable};

use super::activity::{SHARE_BITS, Shares};
use super::levels::Course;
use crate::span::Span;
use crate::timeline::data::NO_EVENT;

/// The state of one event. Its sums wrap while waves are in flight, and are right once all have ended.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    in_flight: i32,
    pub(super) peak: i32,
    pub(super) share: u128,
    pub(super) wave_ns: i64,
    pub(super) work_ns: i64,
}

/// The sweep of one slice of time.
pub(super) struct Tally {
    pub(super) first_event: u32,
    /// From `first_event` on, and last the waves of no event.
    pub(super) events: Vec<State>,
    pub(super) busy: Vec<Span>,
    in_flight: i64,
    now: i64,
    /// The integral of one wave's share up to now.
    share: u128,
}

/// Where an event's state is, among `count` from `first_event`. [`NO_EVENT`] comes after them all.
#[inline(always)]
fn slot(event: u32, first_event: u32, count: usize) -> usize {
    const _: () = assert!(NO_EVENT == u32::MAX);
    (event.wrapping_sub(first_event) as usize).min(count)
}

#[inline(always)]
fn times(ns: i64, share: u64) -> u128 {
    u128::from(ns as u64) * u128::from(share)
}

/// The first wave has started, or the last has ended.
#[cold]
fn toggle(busy: &mut Vec<Span>, time: i64, rises: bool) {
    match busy.last_mut() {
        Some(last) if !rises => last.end = time,
        _ => busy.push(Span::instant(time)),
    }
}

impl Tally {
    pub(super) fn new(events: std::ops::Range<u32>) -> Self {
        let states = vec![State::default(); events.len() + 1];
        Self { first_event: events.start, events: states, busy: Vec::new(), in_flight: 0, now: 0, share: 0 }
    }

    /// Takes edges as time, whether a wave starts, and event. They are in order of time, with ends before starts, so
    /// that a slot that is handed on at once never counts twice.
    #[inline(never)]
    pub(super) fn run(&mut self, edges: impl Iterator<Item = (i64, bool, u32)>, shares: &Shares) {
        let (mut now, mut in_flight, mut share) = (self.now, self.in_flight, self.share);
        let (first_event, events) = (self.first_event, &mut self.events[..]);
        let Some(count) = events.len().checked_sub(1) else { return };
        for (time, rises, event) in edges {
            share = share.wrapping_add(times(time - now, shares.of_one_among(in_flight)));
            now = time;
            let step = 2 * i64::from(rises) - 1;
            let state = &mut events[slot(event, first_event, count)];
            state.share = state.share.wrapping_add(select_unpredictable(rises, share.wrapping_neg(), share));
            state.wave_ns = state.wave_ns.wrapping_sub(time * step);
            state.in_flight += step as i32;
            state.peak = state.peak.max(state.in_flight);
            in_flight += step;
            if state.in_flight == i32::from(rises) {
                cold_path();
                state.work_ns -= time * step;
            }
            if in_flight == i64::from(rises) {
                toggle(&mut self.busy, time, rises);
            }
        }
        (self.now, self.in_flight, self.share) = (now, in_flight, share);
    }

    /// Whether all waves in flight are the event's.
    pub(super) fn runs_alone(&self, event: u32) -> bool {
        i64::from(self.events[slot(event, self.first_event, self.events.len() - 1)].in_flight) == self.in_flight
    }

    pub(super) fn in_flight(&self) -> i64 {
        self.in_flight
    }

    /// [`run`](Self::run) for a window in which one event [`runs_alone`](Self::runs_alone), and so earns all the busy
    /// time. The integral stands still meanwhile.
    pub(super) fn run_alone(&mut self, window: Span, course: Course, event: u32, shares: &Shares) {
        self.share = self.share.wrapping_add(times(window.start - self.now, shares.of_one_among(self.in_flight)));
        let index = slot(event, self.first_event, self.events.len() - 1);
        let (state, gained) = (&mut self.events[index], course.at_end - self.in_flight);
        let (mut is_busy, mut work_ns) = (self.in_flight > 0, 0);
        for time in course.switches.iter().map(|time| window.start + time) {
            is_busy = !is_busy;
            work_ns += if is_busy { -time } else { time };
            toggle(&mut self.busy, time, is_busy);
        }
        let busy_ns = work_ns + i64::from(is_busy) * window.end - i64::from(self.in_flight > 0) * window.start;
        let unearned = self.share.wrapping_mul(i128::from(gained) as u128);
        *state = State {
            in_flight: course.at_end as i32,
            peak: state.peak.max(course.peak as i32),
            share: state.share.wrapping_add((busy_ns as u128) << SHARE_BITS).wrapping_sub(unearned),
            wave_ns: state.wave_ns.wrapping_add(course.wave_ns).wrapping_sub(window.start.wrapping_mul(gained)),
            work_ns: state.work_ns + work_ns,
        };
        (self.now, self.in_flight) = (window.end, course.at_end);
    }
}
