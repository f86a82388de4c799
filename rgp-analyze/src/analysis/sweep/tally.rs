//! The running sums of a sweep.

use std::hint::{cold_path, select_unpredictable};

use super::Shares;
use crate::analysis::NO_EVENT;
use crate::span::Span;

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

    /// [`run`](Self::run) for the edges of one event that [`runs_alone`](Self::runs_alone), with its state in registers.
    /// The integral stands still meanwhile, and the event is given what its waves earn directly.
    #[inline(never)]
    pub(super) fn run_alone(&mut self, edges: impl Iterator<Item = (i64, bool)>, event: u32, shares: &Shares) {
        let index = slot(event, self.first_event, self.events.len() - 1);
        let (mut state, mut now, mut in_flight) = (self.events[index], self.now, self.in_flight);
        let mut peak = i64::from(state.peak);
        for (time, rises) in edges {
            state.share = state
                .share
                .wrapping_add(times(time - now, shares.of_one_among(in_flight).wrapping_mul(in_flight as u64)));
            now = time;
            let step = 2 * i64::from(rises) - 1;

            state.wave_ns = state.wave_ns.wrapping_sub(time * step);
            in_flight += step;
            peak = peak.max(in_flight);
            if in_flight == i64::from(rises) {
                state.work_ns -= time * step;
                toggle(&mut self.busy, time, rises);
            }
        }
        let share = state.share.wrapping_sub(self.share.wrapping_mul(i128::from(in_flight - self.in_flight) as u128));
        self.events[index] = State { in_flight: in_flight as i32, peak: peak as i32, share, ..state };
        (self.now, self.in_flight) = (now, in_flight);
    }
}
