//! A finding as a rule gives it, before it is ranked.

use crate::error::Error;

pub(super) struct Candidate {
    /// `None` for a caveat.
    pub(super) stake: Option<Stake>,
    pub(super) title: String,
    pub(super) evidence: String,
    pub(super) advice: String,
}

/// The most that removing a cause could save.
pub(super) struct Stake {
    pub(super) ns: f64,
    /// The event with the most at stake.
    pub(super) event: Option<u32>,
    pub(super) events: Vec<u32>,
    /// What `ns` is a part of, if that is not the GPU's time.
    pub(super) elapsed_ns: Option<f64>,
    /// For the barrier or pass of `event`.
    pub(super) savings: Option<Savings>,
}

/// The most that could be saved by removing a barrier or a pass, and by using a compute queue.
#[derive(Clone, Copy)]
pub(super) struct Savings {
    pub(super) if_removed: f64,
    pub(super) if_moved: f64,
}

/// What every finding with [`Savings`] says of them.
pub(super) const ONLY_A_BOUND: &str = "Each is a bound, and only you know the dependencies.";

impl Stake {
    /// The sum over events, each with its nanoseconds; `None` if there are none.
    pub(super) fn of(events: impl IntoIterator<Item = (u32, f64)>) -> Option<Self> {
        let events: Vec<_> = events.into_iter().filter(|&(_, ns)| ns > 0.0).collect();
        let &(costliest, _) = events.iter().min_by(|a, b| b.1.total_cmp(&a.1))?;
        let ns = events.iter().map(|&(_, ns)| ns).sum();
        Some(Self {
            ns,
            event: Some(costliest),
            events: events.into_iter().map(|(event, _)| event).collect(),
            elapsed_ns: None,
            savings: None,
        })
    }

    /// Time in which the GPU had nothing to do.
    pub(super) fn idle(share: f64, elapsed_ns: i64) -> Self {
        let elapsed_ns = elapsed_ns as f64;
        Self { ns: share * elapsed_ns, event: None, events: Vec::new(), elapsed_ns: Some(elapsed_ns), savings: None }
    }

    pub(super) fn count(&self) -> u64 {
        self.events.len() as u64
    }

    pub(super) fn times(self, share: f64) -> Self {
        Self { ns: self.ns * share, ..self }
    }
}

/// A smaller share of the GPU's time is within the noise between two runs.
pub(super) const MIN_SHARE: f64 = 0.01;

/// What a rule gives.
pub(super) type Candidates = Result<Vec<Candidate>, Error>;
