//! Who holds each wave slot, and the fast way to pair the ends of waves with their starts.

use rgp_format::sqtt::scan::{PackedWave, WaveSource};
use rgp_format::sqtt::{Launcher, Place};

use super::edges::{Edge, MAX_COHORTS};
use super::launchers::Cohort;
use crate::ids::CohortId;
use crate::time::Cycles;

/// What is in a wave slot, or what a token puts there.
///
/// The values are such that the sum of the two is a cohort's if one is that cohort's and the other is free. That is so
/// for every ordinary start and end, and for nothing else.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SlotUse(u32);

impl SlotUse {
    pub(super) const FREE: Self = Self(0);
    const FIRST_COHORT: u32 = MAX_COHORTS as u32;
    /// Its wave was saved. The end of the handler that saves it is no wave's end.
    pub(super) const SAVED: Self = Self(2 * Self::FIRST_COHORT);
    /// The trace has not used it yet, so a wave from before the trace may still hold it.
    pub(super) const UNSEEN: Self = Self(Self::SAVED.0 + 1);
    /// The next wave of a launcher needs a new cohort.
    const UNDECIDED: Self = Self(Self::SAVED.0 + 2);

    #[inline(always)]
    pub(super) fn by(cohort: CohortId) -> Self {
        Self(Self::FIRST_COHORT + cohort.get())
    }

    #[inline(always)]
    pub(super) fn cohort(self) -> Option<CohortId> {
        (Self::FIRST_COHORT..Self::SAVED.0).contains(&self.0).then(|| CohortId::new(self.0 - Self::FIRST_COHORT))
    }
}

/// The cohort that each launcher's next wave joins.
pub(super) struct OpenCohorts([SlotUse; WaveSource::COUNT]);

impl OpenCohorts {
    pub(super) fn new() -> Self {
        let mut uses = [SlotUse::UNDECIDED; _];
        uses[WaveSource::END.index()] = SlotUse::FREE;
        Self(uses)
    }

    #[inline(always)]
    pub(super) fn of(&self, launcher: Launcher) -> Option<CohortId> {
        self.0[WaveSource::of(launcher).index()].cohort()
    }

    #[inline(always)]
    pub(super) fn open(&mut self, launcher: Launcher, cohort: CohortId) {
        self.0[WaveSource::of(launcher).index()] = SlotUse::by(cohort);
    }

    #[inline(always)]
    pub(super) fn close(&mut self, launcher: Launcher) {
        self.0[WaveSource::of(launcher).index()] = SlotUse::UNDECIDED;
    }
}

/// The state that ordinary starts and ends change.
pub(super) struct WavePairing<'a> {
    pub(super) slots: &'a mut [SlotUse; Place::COUNT],
    pub(super) open: &'a OpenCohorts,
    pub(super) cohorts: &'a mut [Cohort],
}

impl WavePairing<'_> {
    /// Writes an edge for each of `waves` up to the first that is not ordinary, and gives their number. Starts and ends
    /// alternate at random, so both take the same steps. Their times are `cycles` from `origin`.
    #[inline(always)]
    pub(super) fn run(self, waves: &[PackedWave], cycles: &[u64], origin: u64, edges: &mut [Edge]) -> usize {
        let count = waves.len().min(cycles.len()).min(edges.len());
        for at in 0..count {
            let wave = waves[at];
            let slot = &mut self.slots[wave.place().index()];
            let next = self.open.0[wave.source().index()];
            let number = (slot.0 + next.0).wrapping_sub(SlotUse::FIRST_COHORT);
            let Some(cohort) = self.cohorts.get_mut(number as usize) else { return at };
            let time = Cycles(origin.wrapping_add(cycles[at]));
            *slot = next;
            // A wave's end or cut comes after its start, so the last edge is always one of those.
            cohort.last_end = time;
            cohort.count(wave.shape() & !PackedWave::WAVE64);
            edges[at] = Edge::of_packed(time, number, wave);
        }
        count
    }
}
