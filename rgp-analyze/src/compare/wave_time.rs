//! How long the waves of one stage of an event lived, and in which states.

use crate::timing::life::{StateCause, WaveState};

/// The clocks that the traced waves spent in one state.
#[derive(Clone, Copy, Debug)]
pub(super) struct CyclesByState {
    pub(super) state: WaveState,
    pub(super) on: Option<StateCause>,
    pub(super) cycles: f32,
}

/// Sums over the waves, and over the runs that have the event.
#[derive(Clone, Debug, Default)]
pub(super) struct WaveTime {
    pub(super) waves: f64,
    /// The lives of all waves.
    pub(super) ticks: f64,
    /// Of the traced waves alone; empty without instruction timing.
    pub(super) states: Box<[CyclesByState]>,
}

impl WaveTime {
    pub(super) fn add(&mut self, repeat: &Self) {
        self.waves += repeat.waves;
        self.ticks += repeat.ticks;
        let mut states = std::mem::take(&mut self.states).into_vec();
        for more in &repeat.states {
            match states.iter_mut().find(|known| (known.state, known.on) == (more.state, more.on)) {
                Some(known) => known.cycles += more.cycles,
                None => states.push(*more),
            }
        }
        self.states = states.into();
    }

    /// Each state with its share of the traced waves' lives.
    pub(super) fn shares(&self) -> impl Iterator<Item = (CyclesByState, f64)> {
        let all: f64 = self.states.iter().map(|state| f64::from(state.cycles)).sum();
        self.states.iter().map(move |state| (*state, f64::from(state.cycles) / all))
    }

    pub(super) fn has_states(&self) -> bool {
        self.states.iter().any(|state| state.cycles > 0.0)
    }
}
