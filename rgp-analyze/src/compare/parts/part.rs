//! What a part of a change can be, and the words for it.

use std::sync::Arc;

use crate::columns::table;
use crate::compare::rows::Level;
use crate::ledger::cause::LedgerCause;
use crate::named_enum::named_enum;
use crate::timing::life::{StateCause, WaveState};

named_enum! {
    /// What took the time that a row lost. A negative amount is the opposite: fewer waves, say.
    PartKind {
        /// The same events ran more waves.
        MoreWaves = "more_waves",
        /// Their waves lived for more clocks.
        LongerWaves = "longer_waves",
        /// Fewer waves ran at a time.
        FewerInFlight = "fewer_in_flight",
        /// The shader clock was lower.
        Clock = "clock",
        /// Events that only the new build has.
        Added = "added",
        /// Events that only the base has.
        Removed = "removed",
        /// What cannot be split: events of a log without waves, waves of no event, and the difference between the
        /// median of a sum and the sum of the medians.
        Other = "other",
    }
}

table! {
    /// The parts of each change of time, which sum to it exactly. In the order of `compare`, then the largest first.
    ChangePart in "compare_parts" {
        /// Its row in `compare`, from 0. In a suite it counts within the benchmark.
        row: u32,
        /// As in `compare`.
        level: Level,
        /// As in `compare`.
        key: Arc<str>,
        /// What took the time.
        part: PartKind,
        /// For `longer_waves`, the state that they spent the time in, as in `states`; null without instruction timing.
        state: Option<WaveState>,
        /// What that state was on.
        on: Option<StateCause>,
        /// For `fewer_in_flight`, why the slots stood empty, as in `ledger`; null without one.
        cause: Option<LedgerCause>,
        /// The time lost by it, negative for a gain; null without a clock.
        lost_ns: Option<i64> [Ns],
        /// The same in shader clocks, only without a clock.
        lost_cycles: Option<i64> [Cycles],
        /// That, over the row's whole change; null where that is 0. Parts that offset each other can exceed 1.
        share: Option<f64> [Share],
        /// It in words, such as `more time stalled on vector memory`.
        label: Arc<str>,
    }
}

impl ChangePart {
    /// The time lost by it, in nanoseconds or without a clock in cycles.
    pub fn lost(&self) -> i64 {
        self.lost_ns.or(self.lost_cycles).unwrap_or(0)
    }
}

/// What divides a kind of part further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::compare) enum PartDetail {
    State(WaveState, Option<StateCause>),
    Ledger(LedgerCause),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::compare) struct Part {
    pub(in crate::compare) kind: PartKind,
    pub(in crate::compare) detail: Option<PartDetail>,
}

impl From<PartKind> for Part {
    fn from(kind: PartKind) -> Self {
        Self { kind, detail: None }
    }
}

impl Part {
    pub(in crate::compare) fn label(self, is_loss: bool) -> String {
        let more = if is_loss { "more" } else { "less" };
        match self.detail {
            Some(detail @ PartDetail::State(..)) => format!("{more} time {}", detail.words()),
            Some(detail @ PartDetail::Ledger(_)) => format!("{more} time with slots empty {}", detail.words()),
            None => self.kind.words(is_loss).into(),
        }
    }
}

impl PartKind {
    pub(in crate::compare) fn words(self, is_loss: bool) -> &'static str {
        let [loss, gain] = match self {
            Self::MoreWaves => ["more waves", "fewer waves"],
            Self::LongerWaves => ["longer waves", "shorter waves"],
            Self::FewerInFlight => ["fewer waves in flight", "more waves in flight"],
            Self::Clock => ["a lower clock", "a higher clock"],
            Self::Added => ["added work"; 2],
            Self::Removed => ["removed work"; 2],
            Self::Other => ["other"; 2],
        };
        if is_loss { loss } else { gain }
    }
}

impl PartDetail {
    pub(in crate::compare) fn words(self) -> String {
        match self {
            Self::State(state, on) => state_words(state, on),
            Self::Ledger(LedgerCause::Limit) => "at the occupancy limit".into(),
            Self::Ledger(LedgerCause::Launch) => "while waves launch".into(),
            Self::Ledger(LedgerCause::Drain) => "in the drain before a barrier".into(),
            Self::Ledger(LedgerCause::ContextRoll) => "behind context rolls".into(),
            Self::Ledger(LedgerCause::Barrier) => "in a barrier's own work".into(),
            Self::Ledger(_) => "between events".into(),
        }
    }
}

fn state_words(state: WaveState, on: Option<StateCause>) -> String {
    let on_what =
        |verb: &str, preposition: &str| on.map_or(verb.into(), |on| format!("{verb} {preposition} {}", pipe_words(on)));
    match state {
        WaveState::Start => "starting".into(),
        WaveState::Issue => on_what("issuing", "to"),
        WaveState::Stall => on_what("stalled", "on"),
        WaveState::Wait => on_what("waiting", "for"),
        WaveState::Idle if on == Some(StateCause::Fetch) => "waiting for instructions".into(),
        WaveState::Idle => "idle between instructions".into(),
        WaveState::Barrier => "at workgroup barriers".into(),
        WaveState::Sleep => "asleep".into(),
        WaveState::Drain => "ending".into(),
    }
}

fn pipe_words(pipe: StateCause) -> &'static str {
    match pipe {
        StateCause::Valu => "the vector unit",
        StateCause::Matrix => "the matrix unit",
        StateCause::Salu => "the scalar unit",
        StateCause::Smem => "scalar memory",
        StateCause::Vmem => "vector memory",
        StateCause::Lds => "LDS",
        StateCause::Export => "exports",
        StateCause::Branch => "the branch unit",
        StateCause::Fetch => "instruction fetch",
    }
}
