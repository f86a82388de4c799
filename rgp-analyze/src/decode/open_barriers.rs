//! Which work belongs to a barrier, and where a barrier ends.
//!
//! RADV writes the end marker at its next flush. From Mesa 26.1 a draw flushes only if there is something to flush
//! (`radv_before_draw`), so a barrier that needs nothing stays open over any number of the program's draws. The first
//! event that is not the barrier's own shows that it is over.

use rgp_format::container::Api;
use rgp_format::marker::{BarrierActions, Call, CallKind, Transitions};

use super::commands::{BarrierCommand, BarrierEnd, CommandList, MarkerDialect};
use crate::ids::CommandId;
use crate::time::Cycles;

struct OpenBarrier {
    command: CommandId,
    /// The API calls that had been entered and not left at its start.
    call_depth: u32,
    /// The time of the last marker that was its own.
    last_active: Cycles,
    /// The program has gone on to other calls.
    has_returned: bool,
}

/// The barriers of one queue that have begun and not ended, the innermost last.
pub(super) struct OpenBarriers {
    dialect: MarkerDialect,
    stack: Vec<OpenBarrier>,
}

impl OpenBarriers {
    pub(super) fn new(dialect: MarkerDialect) -> Self {
        Self { dialect, stack: Vec::new() }
    }

    pub(super) fn innermost(&self) -> Option<CommandId> {
        self.stack.last().map(|open| open.command)
    }

    pub(super) fn start(&mut self, command: CommandId, call_depth: u32, now: Cycles) {
        self.stack.push(OpenBarrier { command, call_depth, last_active: now, has_returned: false });
    }

    pub(super) fn add_transitions(&mut self, log: &mut CommandList, more: Transitions, now: Cycles) {
        if let Some(open) = self.stack.last_mut() {
            open.last_active = now;
            log.barrier(open.command).transitions.0 |= more.0;
        }
    }

    /// An end marker came. If its barrier was found to be over before, there is none left to end.
    pub(super) fn end(&mut self, log: &mut CommandList, end: BarrierEnd) {
        if let Some(open) = self.stack.pop() {
            log.barrier(open.command).end = Some(end);
        }
    }

    /// An API call returned, which leaves `call_depth` others.
    pub(super) fn call_returned(&mut self, call_depth: u32, now: Cycles) {
        if let Some(open) = self.stack.last_mut().filter(|open| !open.has_returned && open.call_depth > call_depth) {
            open.last_active = now;
            open.has_returned = true;
        }
    }

    /// A marker came that Mesa writes only for the program: a bind or a label.
    pub(super) fn program_went_on(&mut self) {
        if let Some(open) = self.stack.last_mut() {
            open.has_returned = true;
        }
    }

    /// Ends the barriers that an event is no part of. `call` is `None` if it has no marker.
    pub(super) fn work_begins(&mut self, log: &mut CommandList, call: Option<Call>, now: Cycles) {
        while let Some(open) = self.stack.last_mut() {
            let barrier = log.barrier(open.command);
            if open.owns(barrier, call, self.dialect) {
                open.last_active = now;
                return;
            }
            // Other drivers end every barrier in time, so theirs has lost its end.
            if self.dialect.is_mesa {
                barrier.end = Some(BarrierEnd { time: open.last_active, actions: BarrierActions::default() });
            }
            self.stack.pop();
        }
    }

    pub(super) fn clear(&mut self) {
        self.stack.clear();
    }
}

impl OpenBarrier {
    fn owns(&self, barrier: &BarrierCommand, call: Option<Call>, dialect: MarkerDialect) -> bool {
        if dialect.api != Some(Api::Vulkan) {
            return true;
        }
        if dialect.is_mesa && self.has_returned {
            return false;
        }
        let Some(call) = call else { return true };
        match call.kind(dialect.api) {
            CallKind::Draw | CallKind::Mesh | CallKind::Dispatch => false,
            _ if !dialect.is_mesa || call.can_serve_vulkan_barrier() => true,
            // A transition inside a copy or a clear has that call's type.
            _ => barrier.reason.is_internal() && barrier.transitions != Transitions::default(),
        }
    }
}
