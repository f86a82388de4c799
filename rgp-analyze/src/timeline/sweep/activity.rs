//! The sweep, and its plain twin.

use super::sums::SweepSums;
use super::windows;
use crate::ids::EventNumber;
use crate::parallel;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::timeline::recording::Recording;

/// What the waves of one event did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    /// The time in which any of them ran.
    pub(crate) work: Ticks,
    pub(crate) attributed: Ticks,
    /// The sum of their lifetimes.
    pub(crate) wave_time: Ticks,
    pub(crate) peak: u32,
}

impl Activity {
    /// With that of waves which ran at other times.
    pub(crate) fn then(self, later: Self) -> Self {
        Self {
            work: self.work + later.work,
            attributed: self.attributed + later.attributed,
            wave_time: self.wave_time.saturating_add(later.wave_time),
            peak: self.peak.max(later.peak),
        }
    }
}

pub(crate) struct Swept {
    /// For each event. With that of `strays`, their attributed times add up to the length of `busy`.
    pub(crate) events: Vec<Activity>,
    /// The waves of no event.
    pub(crate) strays: Activity,
    pub(crate) busy: Spans,
}

/// Sweeps the edges of `recordings`. `extents` covers all waves: the span and waves of each event, and of the strays.
pub(crate) fn sweep(recordings: &[Recording], mut extents: Vec<(Span, u64)>, events: usize) -> Swept {
    extents.sort_unstable();
    let waves: u64 = extents.iter().map(|&(_, waves)| waves).sum();
    let is_large = waves > 100_000;
    let stretches: Spans = extents.iter().map(|&(span, _)| span).collect();
    let shares = Shares::new(waves);
    let slices = slice_at_idle_times(&extents, waves / (3 * parallel::threads(is_large) as u64 - 2));
    let sums = parallel::map(slices, is_large, |slice| windows::sweep_slice(recordings, slice, &stretches, &shares));
    settle(sums, events)
}

/// The plain twin of [`sweep`], for waves given as their span and event. It also serves captures that have no waves,
/// with each event standing in for one.
pub(crate) fn sweep_plainly(waves: &[(Span, Option<EventNumber>)], events: usize) -> Swept {
    let shares = Shares::new(waves.len() as u64);
    let mut edges: Vec<_> =
        waves.iter().flat_map(|&(span, event)| [(span.start, true, event), (span.end, false, event)]).collect();
    edges.sort_unstable();
    let mut sums = SweepSums::new(EventNumber::new(0)..EventNumber::from_index(events));
    sums.run(edges.into_iter(), &shares);
    settle(vec![sums], events)
}

/// Cuts the time line into slices of at least `min_waves`, at instants when no wave runs, so that each can be swept
/// knowing nothing of the others.
fn slice_at_idle_times(extents: &[(Span, u64)], min_waves: u64) -> Vec<Span> {
    let mut slices: Vec<Span> = Vec::new();
    let mut waves_in_last = 0;
    for &(span, waves) in extents {
        match slices.last_mut() {
            Some(last) if span.start <= last.end || waves_in_last < min_waves => *last = last.hull(span),
            _ => {
                slices.push(span);
                waves_in_last = 0;
            }
        }
        waves_in_last += waves;
    }
    slices
}

/// A tick is this many shares. They are integers, so that sums are the same on any number of threads, and so fine
/// that rounding loses less than a tick in the longest capture.
pub(super) const SHARE_BITS: u32 = 63;
/// The low bits of a sum of shares, which rounding may have touched.
const NOISE_BITS: u32 = 48;

/// One wave's share of a tick, by the number in flight.
pub(super) struct Shares {
    of_one_among: Vec<u64>,
}

impl Shares {
    fn new(waves: u64) -> Self {
        let share = |among: u64| (1u64 << SHARE_BITS).checked_div(among).unwrap_or(0);
        Self { of_one_among: (0..=waves.min(1 << 13)).map(share).collect() }
    }

    /// `in_flight` is negative for an instant while a wave of no length has ended but not yet begun.
    #[inline(always)]
    pub(super) fn of_one_among(&self, in_flight: i64) -> u64 {
        match self.of_one_among.get(in_flight as usize) {
            Some(&share) => share,
            None => {
                std::hint::cold_path();
                (1 << SHARE_BITS) / in_flight as u64
            }
        }
    }
}

/// Adds up the slices.
fn settle(slices: Vec<SweepSums>, events: usize) -> Swept {
    // The waves of no event come last, here as in each slice.
    let mut activity = vec![Activity::default(); events + 1];
    let mut shares = vec![0u128; events + 1];
    for slice in &slices {
        let positions = (slice.first_event.index()..).take(slice.events.len() - 1).chain([events]);
        for (position, sums) in positions.zip(&slice.events) {
            let total = &mut activity[position];
            total.work += sums.work;
            total.wave_time = total.wave_time.saturating_add(sums.wave_time);
            total.peak = total.peak.max(sums.peak as u32);
            shares[position] += sums.share;
        }
    }
    let busy: Spans = slices.into_iter().flat_map(|slice| slice.busy).collect();
    attribute_whole_ticks(&shares, busy.len(), &mut activity);
    let strays = activity.pop().unwrap_or_default();
    Swept { events: activity, strays, busy }
}

/// Rounds the shares to whole ticks that make up `busy` exactly. Those with the largest remainders are rounded up.
fn attribute_whole_ticks(shares: &[u128], busy: Ticks, activity: &mut [Activity]) {
    let mut remainders = Vec::new();
    for (position, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0) {
        activity[position].attributed = Ticks((share >> SHARE_BITS) as i64);
        // The last bits are rounding, which differs with how the edges were taken. It must not break a tie.
        let remainder = (share as u64 % (1 << SHARE_BITS) + (1 << (NOISE_BITS - 1))) >> NOISE_BITS;
        remainders.push((std::cmp::Reverse(remainder), position));
    }
    remainders.sort_unstable();
    let missing = busy - activity.iter().map(|one| one.attributed).sum();
    for &(_, position) in remainders.iter().cycle().take(missing.0 as usize) {
        activity[position].attributed += Ticks::ONE;
    }
}
