//! How waves shared their SIMDs: when each held a wave, and how much of each wait other waves filled with work.

use std::collections::BTreeMap;

use rgp_format::code::pipes::Pipe;

/// A SIMD of the traced CU or WGP, in one recording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TracedSimd {
    pub(crate) recording: u32,
    pub(crate) simd: u8,
}

/// The life of a wave, on its engine's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct WaveSpan {
    pub(super) simd: TracedSimd,
    pub(super) start: u64,
    pub(super) end: u64,
    /// Its index in the plan's stages.
    pub(super) stage: u32,
}

/// The time for which waves were there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Residence {
    /// The sum of the waves' lives.
    pub(crate) wave_cycles: u64,
    /// The clocks in which a SIMD held at least one of them, summed over the SIMDs.
    pub(crate) simd_cycles: u64,
    /// The same for CUs.
    pub(crate) cu_cycles: u64,
    /// On each SIMD, all waves of an event started before the first ended.
    pub(crate) is_one_round: bool,
}

impl Residence {
    pub(super) fn of(mut spans: Vec<WaveSpan>) -> Self {
        let wave_cycles = spans.iter().fold(0_u64, |sum, span| sum.saturating_add(span.end - span.start));
        spans.sort_unstable_by_key(|span| (span.simd, span.start));
        let simd_cycles = spans.chunk_by(|a, b| a.simd == b.simd).map(covered).fold(0, u64::saturating_add);
        spans.sort_unstable_by_key(|span| (span.simd.recording, span.start));
        let by_cu = spans.chunk_by(|a, b| a.simd.recording == b.simd.recording);
        let cu_cycles = by_cu.map(covered).fold(0, u64::saturating_add);
        spans.sort_unstable_by_key(|span| (span.stage, span.simd));
        let is_one_round = spans
            .chunk_by(|a, b| (a.stage, a.simd) == (b.stage, b.simd))
            .all(|spans| spans.iter().map(|span| span.start).max() < spans.iter().map(|span| span.end).min());
        Self { wave_cycles, simd_cycles, cu_cycles, is_one_round }
    }
}

/// The clocks in at least one of `spans`, which are in order of their starts.
fn covered(spans: &[WaveSpan]) -> u64 {
    let mut cycles = 0;
    let mut reached = 0;
    for span in spans {
        cycles += span.end.saturating_sub(span.start.max(reached));
        reached = reached.max(span.end);
    }
    cycles
}

const WORD_BITS: u64 = 64;
const PAGE_WORDS: usize = 8;
const PAGE_BITS: u64 = WORD_BITS * PAGE_WORDS as u64;

/// A bit for each of [`PAGE_BITS`] clocks.
type ClockPage = [u64; PAGE_WORDS];

/// When one SIMD worked, and when its waves waited.
#[derive(Default)]
pub(super) struct SimdActivity {
    /// By their first clock over [`PAGE_BITS`].
    worked: BTreeMap<u64, ClockPage>,
    /// The page that is being marked, with its number. Steps come in order, so this spares most look-ups.
    current: (u64, ClockPage),
    /// From, to, and on what.
    waits: Vec<(u64, u64, Pipe)>,
}

impl SimdActivity {
    #[inline]
    pub(super) fn work(&mut self, mut start: u64, end: u64) {
        while start < end {
            if start / PAGE_BITS != self.current.0 {
                self.flush();
                self.current.0 = start / PAGE_BITS;
            }
            let bit = start % WORD_BITS;
            let count = (end - start).min(WORD_BITS - bit);
            self.current.1[(start % PAGE_BITS / WORD_BITS) as usize] |= u64::MAX >> (WORD_BITS - count) << bit;
            start += count;
        }
    }

    pub(super) fn wait(&mut self, start: u64, end: u64, on: Pipe) {
        if start < end {
            self.waits.push((start, end, on));
        }
    }

    fn flush(&mut self) {
        let page = std::mem::take(&mut self.current.1);
        self.add_page(self.current.0, page);
    }

    fn add_page(&mut self, number: u64, page: ClockPage) {
        if page != ClockPage::default() {
            let known = self.worked.entry(number).or_default();
            known.iter_mut().zip(page).for_each(|(known, more)| *known |= more);
        }
    }

    pub(super) fn merge(&mut self, mut other: Self) {
        other.flush();
        for (number, page) in other.worked {
            self.add_page(number, page);
        }
        self.waits.extend(other.waits);
    }

    /// Adds to `hidden`, by pipe, the clocks of the waits in which the SIMD worked.
    pub(super) fn add_hidden(mut self, hidden: &mut [u64; Pipe::ALL.len()]) {
        self.flush();
        let ones = |words: &[u64]| words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        // Each page with the clocks worked before it.
        let mut pages = Vec::with_capacity(self.worked.len());
        let mut total = 0;
        for (number, page) in self.worked {
            pages.push((number, page, total));
            total += ones(&page);
        }
        let worked_before = |time: u64| {
            let index = pages.partition_point(|&(number, ..)| number < time / PAGE_BITS);
            match pages.get(index) {
                None => total,
                Some(&(number, _, before)) if number > time / PAGE_BITS => before,
                Some((_, page, before)) => {
                    let word = (time % PAGE_BITS / WORD_BITS) as usize;
                    before + ones(&page[..word]) + ones(&[page[word] & !(u64::MAX << (time % WORD_BITS))])
                }
            }
        };
        for (start, end, on) in self.waits {
            hidden[on as usize] += worked_before(end) - worked_before(start);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hidden_clocks_are_those_of_a_count_one_by_one() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut halves = [SimdActivity::default(), SimdActivity::default()];
        let mut is_worked = vec![false; 40_000];
        for turn in 0..300 {
            let start = random.usize(..30_000);
            let end = start + random.usize(..if turn % 50 == 0 { 1500 } else { 9 });
            is_worked[start..end].fill(true);
            halves[turn % 2].work(start as u64, end as u64);
        }
        let mut expected = 0;
        for turn in 0..200 {
            let start = random.usize(..35_000);
            let end = start + random.usize(..3000);
            expected += is_worked[start..end].iter().filter(|&&worked| worked).count() as u64;
            halves[turn % 2].wait(start as u64, end as u64, Pipe::Lds);
        }
        let [mut all, other] = halves;
        all.merge(other);
        let mut hidden = [0; _];
        all.add_hidden(&mut hidden);
        assert_eq!((hidden[Pipe::Lds as usize], hidden.iter().sum()), (expected, expected));
    }
}
