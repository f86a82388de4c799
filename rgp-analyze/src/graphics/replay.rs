//! Follows the context registers of one graphics pipe through a trace.

use std::collections::VecDeque;

use rgp_format::sqtt::graphics::{BoundTargets, ContextRegisters};
use rgp_format::sqtt::{Queue, Register};

use super::context_rolls::RollCause;
use crate::ids::EventNumber;

/// A draw event's first initiator has come.
pub(super) struct ReachedDraw {
    pub(super) event: EventNumber,
    /// `None` if tokens were lost since the draw before, or if no write is seen.
    pub(super) cause: Option<RollCause>,
}

pub(super) struct PipeReplay {
    pub(super) queue: Queue,
    pub(super) registers: ContextRegisters,
    /// The pass that its next draw may continue, with that one's targets.
    pub(super) open_pass: Option<(u32, BoundTargets)>,
    /// The event of each initiator to come: its number, and how many initiators it has.
    draws: VecDeque<(EventNumber, u32)>,
    /// The initiators that are left of the latest event.
    initiators_left: u32,
    /// The writes since the last initiator; `None` if some may be lost.
    cause: Option<RollCause>,
    has_lost_tokens: bool,
}

impl PipeReplay {
    pub(super) fn new(queue: Queue, registers: ContextRegisters) -> Self {
        Self {
            queue,
            registers,
            open_pass: None,
            draws: VecDeque::new(),
            initiators_left: 0,
            cause: Some(RollCause::default()),
            has_lost_tokens: false,
        }
    }

    /// Announces the pipe's next draw event. The first pass gave it this many initiators, all in a row.
    pub(super) fn expect(&mut self, event: EventNumber, initiators: u32) {
        self.draws.push_back((event, initiators));
    }

    #[inline]
    pub(super) fn write(&mut self, write: Register) {
        if let Some(write) = self.registers.write(write)
            && let Some(cause) = &mut self.cause
        {
            cause.add(write, self.has_lost_tokens);
        }
    }

    /// Tokens were lost or dropped.
    pub(super) fn forget(&mut self) {
        self.registers.forget();
        self.cause = None;
        self.has_lost_tokens = true;
    }

    /// Takes a draw initiator. `None` for the later ones of a multi-draw, whose state is that of its first.
    pub(super) fn initiator(&mut self) -> Option<ReachedDraw> {
        let cause = self.cause.replace(RollCause::default());
        if self.initiators_left > 0 {
            self.initiators_left -= 1;
            return None;
        }
        let (event, initiators) = self.draws.pop_front()?;
        self.initiators_left = initiators.saturating_sub(1);
        Some(ReachedDraw { event, cause: cause.filter(|cause| cause.writes > 0) })
    }
}
