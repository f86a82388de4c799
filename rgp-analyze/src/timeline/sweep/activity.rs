//! The sweep, and its plain twin.

use super::tally::Tally;
use super::windows;
use crate::parallel;
use crate::span::{Span, Spans};
use crate::timeline::recording::Recording;

/// What the waves of one event did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Activity {
    /// The time in which any of them ran.
    pub(crate) work_ns: i64,
    pub(crate) attributed_ns: i64,
    /// The sum of their lifetimes.
    pub(crate) wave_ns: i64,
    pub(crate) peak: u32,
}

pub(crate) struct Swept {
    /// For each event, and last for the waves of no event. Their `attributed_ns` add up to the length of `busy`.
    pub(crate) activity: Vec<Activity>,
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
    let tallies = parallel::map(slices, is_large, |slice| windows::sweep_slice(recordings, slice, &stretches, &shares));
    shares.settle(tallies, events)
}

/// The plain twin of [`sweep`], for waves given as their span and event. It also serves captures that have no waves,
/// with each event standing in for one.
pub(crate) fn sweep_plainly(waves: &[(Span, u32)], events: usize) -> Swept {
    let shares = Shares::new(waves.len() as u64);
    let mut edges: Vec<_> =
        waves.iter().flat_map(|&(span, event)| [(span.start, true, event), (span.end, false, event)]).collect();
    edges.sort_unstable();
    let mut tally = Tally::new(0..events as u32);
    tally.run(edges.into_iter(), &shares);
    shares.settle(vec![tally], events)
}

/// Cuts the time line into slices of at least `least_waves`, at instants when no wave runs, so that each can be swept
/// knowing nothing of the others.
fn slice_at_idle_times(extents: &[(Span, u64)], least_waves: u64) -> Vec<Span> {
    let (mut slices, mut waves_in_last) = (Vec::<Span>::new(), 0);
    for &(span, waves) in extents {
        match slices.last_mut() {
            Some(last) if span.start <= last.end || waves_in_last < least_waves => *last = last.hull(span),
            _ => {
                slices.push(span);
                waves_in_last = 0;
            }
        }
        waves_in_last += waves;
    }
    slices
}

/// A nanosecond is this many shares. They are integers, so that sums are the same on any number of threads, and so fine
/// that rounding loses less than a nanosecond in the longest capture.
pub(super) const SHARE_BITS: u32 = 63;
/// The low bits of a sum of shares, which rounding may have touched.
const NOISE_BITS: u32 = 48;

/// One wave's share of a nanosecond, by the number in flight.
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

    /// Adds up the slices and rounds the shares to whole nanoseconds that make up the busy time exactly.
    fn settle(&self, tallies: Vec<Tally>, events: usize) -> Swept {
        let (mut activity, mut shares) = (vec![Activity::default(); events + 1], vec![0u128; events + 1]);
        for tally in &tallies {
            let numbers = (tally.first_event as usize..).take(tally.events.len() - 1).chain([events]);
            for (number, state) in numbers.zip(&tally.events) {
                let sum = &mut activity[number];
                sum.work_ns += state.work_ns;
                sum.wave_ns = sum.wave_ns.saturating_add(state.wave_ns);
                sum.peak = sum.peak.max(state.peak as u32);
                shares[number] += state.share;
            }
        }
        let busy: Spans = tallies.into_iter().flat_map(|tally| tally.busy).collect();

        let mut remainders = Vec::new();
        for (number, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0) {
            activity[number].attributed_ns = (share >> SHARE_BITS) as i64;
            // The last bits are rounding, which differs with how the edges were taken. It must not break a tie.
            let remainder = (share as u64 % (1 << SHARE_BITS) + (1 << (NOISE_BITS - 1))) >> NOISE_BITS;
            remainders.push((std::cmp::Reverse(remainder), number));
        }
        remainders.sort_unstable();
        let short = busy.len() - activity.iter().map(|one| one.attributed_ns).sum::<i64>();
        remainders.iter().cycle().take(short as usize).for_each(|&(_, number)| activity[number].attributed_ns += 1);
        Swept { activity, busy }
    }
}
