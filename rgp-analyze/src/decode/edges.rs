//! Wave starts and ends in stream order, at eight bytes each. This is all that is kept of a wave.

use bytemuck::{Pod, Zeroable};
use rgp_format::sqtt::Place;
use rgp_format::sqtt::scan::PackedWave;

use super::huge_vec::{HugeVec, SpooledLists};
use crate::ids::CohortId;
use crate::time::Cycles;

/// What happened in a wave slot: a [`PackedWave::shape`], or one of two values that no shape has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SlotChange(u8);

impl SlotChange {
    pub(crate) const END: Self = Self(0);
    /// The trace shows no more of the wave: it was saved, its end was lost, or it outlived the trace.
    pub(crate) const CUT: Self = Self(PackedWave::WAVE64);
    /// A saved wave runs again, or one from before the trace runs on.
    pub(crate) const RESTORE: Self = Self(!PackedWave::WAVE64);

    #[inline]
    pub(crate) const fn start(size: u8, lanes: u8) -> Self {
        Self(if size == 64 { lanes | PackedWave::WAVE64 } else { lanes })
    }

    /// Whether the slot is taken afterwards.
    #[inline]
    pub(crate) const fn rises(self) -> bool {
        self.0 & !PackedWave::WAVE64 != 0
    }

    #[inline]
    pub(crate) const fn is_new_wave(self) -> bool {
        matches!(self.0 & !PackedWave::WAVE64, 1..=64)
    }

    /// The size and lanes of a new wave.
    #[inline]
    pub(crate) const fn new_wave(self) -> Option<(u8, u8)> {
        let lanes = self.0 & !PackedWave::WAVE64;
        if self.is_new_wave() { Some((if self.0 == lanes { 32 } else { 64 }, lanes)) } else { None }
    }
}

/// From the low end: the change, the place, the cohort, and the low bits of the time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Edge(u64);

const PLACE_AT: u32 = PackedWave::PLACE_AT;
const COHORT_AT: u32 = 20;
const TIME_AT: u32 = 41;
const TIME_BITS: u32 = 64 - TIME_AT;
pub(crate) const MAX_COHORTS: usize = 1 << (TIME_AT - COHORT_AT);

impl Edge {
    #[inline(always)]
    const fn new(cycles: Cycles, cohort: CohortId, place: Place, change: SlotChange) -> Self {
        Self(
            cycles.0 << TIME_AT
                | (cohort.get() as u64) << COHORT_AT
                | (place.index() as u64) << PLACE_AT
                | change.0 as u64,
        )
    }

    /// `cohort` is below [`MAX_COHORTS`].
    #[inline(always)]
    pub(super) const fn of_packed(cycles: Cycles, cohort: u32, wave: PackedWave) -> Self {
        Self(cycles.0 << TIME_AT | (cohort as u64) << COHORT_AT | wave.shape_and_place() as u64)
    }

    #[inline]
    pub(crate) const fn change(self) -> SlotChange {
        SlotChange(self.0 as u8)
    }

    #[inline]
    pub(crate) const fn place(self) -> Place {
        Place::from_index((self.0 >> PLACE_AT) as usize)
    }

    #[inline]
    pub(crate) const fn cohort(self) -> CohortId {
        CohortId::from_index((self.0 >> COHORT_AT) as usize % MAX_COHORTS)
    }

    /// Its time, given the base of its epoch.
    #[inline]
    pub(crate) const fn cycles(self, base: Cycles) -> Cycles {
        Cycles(base.0 | self.0 >> TIME_AT)
    }
}

/// The edges from `first` on share the high bits of their times.
#[derive(Clone, Copy, Debug)]
struct Epoch {
    first: usize,
    base: Cycles,
}

/// The edges of one trace. Their times never decrease.
#[derive(Default)]
pub(crate) struct Edges {
    list: HugeVec<Edge>,
    epochs: Vec<Epoch>,
    epoch_end: Cycles,
    /// Those that came before the list's, and were folded into the trace's totals.
    forgotten: usize,
}

impl Edges {
    #[inline(always)]
    pub(super) fn push(&mut self, cycles: Cycles, cohort: CohortId, place: Place, change: SlotChange) {
        if cycles >= self.epoch_end {
            self.begin_epoch(cycles);
        }
        self.list.push(Edge::new(cycles, cohort, place, change));
    }

    /// Room for edges before the time that comes with it. [`keep`](Self::keep) adds what was written there.
    #[inline(always)]
    pub(super) fn room(&mut self) -> (&mut [Edge], Cycles) {
        (self.list.room(), self.epoch_end)
    }

    #[inline(always)]
    pub(super) fn keep(&mut self, count: usize) {
        self.list.keep(count);
    }

    #[cold]
    fn begin_epoch(&mut self, cycles: Cycles) {
        let base = Cycles(cycles.0 >> TIME_BITS << TIME_BITS);
        self.epochs.push(Epoch { first: self.list.len(), base });
        self.epoch_end = base.saturating_add(Cycles(1 << TIME_BITS));
    }

    /// Puts waves that were in flight from the start in front. Call it last.
    pub(super) fn prepend(&mut self, cohort: CohortId, places: &[Place]) {
        let later = std::mem::take(self);
        self.forgotten = later.forgotten;
        self.expect_at_most(places.len() + later.len());
        for &place in places {
            self.push(Cycles::ZERO, cohort, place, SlotChange::RESTORE);
        }
        for (cycles, edge) in later.iter_from(0) {
            self.push(cycles, edge.cohort(), edge.place(), edge.change());
        }
    }

    /// Drops the first `count`.
    pub(super) fn forget(&mut self, count: usize) {
        if count == 0 {
            return;
        }
        self.list.remove_first(count);
        self.forgotten += count;
        let current = self.epochs.partition_point(|epoch| epoch.first <= count);
        self.epochs.drain(..current.saturating_sub(1));
        for epoch in &mut self.epochs {
            epoch.first = epoch.first.saturating_sub(count);
        }
    }

    /// No more will come.
    pub(super) fn finish(&mut self) {
        if self.forgotten > 0 {
            self.list.shrink();
        }
    }

    pub(crate) fn forgotten(&self) -> usize {
        self.forgotten
    }

    pub(super) fn expect_at_most(&mut self, more: usize) {
        self.list.expect_at_most(more);
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.list)
    }

    /// Gives up its memory for the next list in a file that [`bytes`](Self::bytes) were written to.
    pub(crate) fn move_to(&mut self, spooled: &mut SpooledLists) {
        self.list = spooled.copy_of(&self.list);
    }

    pub(crate) fn len(&self) -> usize {
        self.list.len()
    }

    /// The edges from `index` to the end of its epoch, and that epoch's base.
    pub(crate) fn run_at(&self, index: usize) -> (Cycles, &[Edge]) {
        let next = self.epochs.partition_point(|epoch| epoch.first <= index);
        let end = self.epochs.get(next).map_or(self.len(), |epoch| epoch.first);
        let base = self.epochs[..next].last().map_or(Cycles::ZERO, |epoch| epoch.base);
        (base, self.list.get(index..end).unwrap_or_default())
    }

    /// The time of an edge.
    pub(crate) fn cycles_at(&self, index: usize) -> Option<Cycles> {
        let (base, run) = self.run_at(index);
        Some(run.first()?.cycles(base))
    }

    /// The edges from `index` on, with their times.
    pub(crate) fn iter_from(&self, mut index: usize) -> impl Iterator<Item = (Cycles, Edge)> {
        let runs = std::iter::from_fn(move || {
            let (base, run) = self.run_at(index);
            index += run.len();
            (!run.is_empty()).then_some((base, run))
        });
        runs.flat_map(|(base, run)| run.iter().map(move |&edge| (edge.cycles(base), edge)))
    }
}

/// How many of `edges` come before `end`. It is mostly a few hundred, for which strides beat bisection.
#[inline(always)]
pub(crate) fn count_before(edges: &[Edge], base: Cycles, end: Cycles) -> usize {
    const STRIDE: usize = 16;
    let is_before = |edge: &Edge| edge.cycles(base) < end;
    let (strides, rest) = edges.as_chunks::<STRIDE>();
    let whole = strides.iter().take_while(|stride| is_before(&stride[STRIDE - 1])).count();
    let more = match strides.get(whole) {
        Some(stride) => stride.iter().filter(|edge| is_before(edge)).count(),
        None => rest.iter().filter(|edge| is_before(edge)).count(),
    };
    whole * STRIDE + more
}
