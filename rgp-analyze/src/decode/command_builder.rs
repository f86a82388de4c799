//! The command list: what the command processors issued, from markers, initiators and registers.
//!
//! All of these come in *command order*, which can be many draws ahead of the waves.

use rgp_format::Gfx;
use rgp_format::marker::Marker;
use rgp_format::sqtt::{DispatchFlags, Queue, Register};

use super::commands::{CommandList, DispatchCommand, DrawCommand, MarkerDialect};
use super::queue_tracker::{InitiatorKind, QueueTracker};
use crate::ids::CommandId;
use crate::time::Cycles;

/// Builds a [`CommandList`].
pub(super) struct CommandBuilder {
    pub(super) log: CommandList,
    gfx: Gfx,
    dialect: MarkerDialect,
    queues: [Option<Box<QueueTracker>>; Queue::COUNT],
}

impl CommandBuilder {
    pub(super) fn new(gfx: Gfx, dialect: MarkerDialect) -> Self {
        Self { log: CommandList::default(), gfx, dialect, queues: Default::default() }
    }

    pub(super) fn finish(mut self) -> CommandList {
        for state in self.queues.iter().flatten() {
            state.finish(&mut self.log);
        }
        self.log
    }

    #[inline]
    fn state_of(&mut self, queue: Queue) -> (&mut QueueTracker, &mut CommandList) {
        let state = self.queues[queue.index()].get_or_insert_with(|| QueueTracker::new(queue, self.gfx, self.dialect));
        (state, &mut self.log)
    }

    /// The marker events that `queue` has issued.
    pub(super) fn marks(&self, queue: Queue) -> u32 {
        self.queues[queue.index()].as_ref().map_or(0, |state| state.marks)
    }

    pub(super) fn marker_event(&mut self, queue: Queue) {
        let (state, log) = self.state_of(queue);
        state.marker_event(log);
    }

    #[inline]
    pub(super) fn write(&mut self, write: Register) {
        let (state, _) = self.state_of(write.queue);
        state.has_context_writes |= write.is_context_state();
        state.registers.write(write);
    }

    /// Tokens were lost, so what they might have changed is not known.
    pub(super) fn forget(&mut self) {
        for state in self.queues.iter_mut().flatten() {
            state.forget(self.gfx);
        }
    }

    /// Takes a marker word. If it completes a reading of the reference clock, gives that.
    pub(super) fn marker_word(&mut self, write: Register, even: bool, now: Cycles) -> Option<u64> {
        let (state, log) = self.state_of(write.queue);
        if write.after_drop {
            state.assembler.abandon();
        }
        if state.assembler.is_between_markers() {
            state.marker_began = now;
        }
        let marker = state.assembler.push(even, write.value)?;
        if let Marker::Realtime(ticks) = marker {
            return Some(ticks);
        }
        state.take_marker(log, marker, now);
        None
    }

    /// Takes a draw initiator, and gives its command.
    pub(super) fn draw(&mut self, queue: Queue, indexed: bool, context: Option<u8>, now: Cycles) -> CommandId {
        let (state, log) = self.state_of(queue);
        let (vertices, instances) = state.registers.take_counts();
        let vertices = vertices.map(u64::from);
        // An indirect draw states no vertices, and then the instances are those of an earlier draw.
        let instances = vertices.and(instances);
        // Banks are not taken in turn, so two rolls can lead back to the same one.
        let context_roll = state.context.zip(context).map(|(before, now)| state.has_context_writes || before != now);
        state.context = context;
        state.has_context_writes = false;

        let command = state.initiate(log, InitiatorKind::Draw, now);
        let work = log.work_mut(command);
        work.draw = Some(match work.draw {
            None => DrawCommand { initiators: 1, indexed, vertices, instances, context_roll },
            Some(first) => DrawCommand {
                initiators: first.initiators.saturating_add(1),
                vertices: first.vertices.zip(vertices).map(|(before, more)| before.saturating_add(more)),
                instances: if first.instances == instances { instances } else { None },
                ..first
            },
        });
        command
    }

    /// Takes the initiator of a new dispatch, and gives its command.
    pub(super) fn dispatch(&mut self, queue: Queue, flags: DispatchFlags, now: Cycles) -> CommandId {
        let (state, log) = self.state_of(queue);
        let command = state.initiate(log, InitiatorKind::Dispatch, now);
        if queue == Queue::GRAPHICS {
            log.graphics_dispatches.push(command);
        }
        let work = log.work_mut(command);
        if let Some(dispatch) = &mut work.dispatch {
            dispatch.initiators = dispatch.initiators.saturating_add(1);
            return command;
        }

        let registers = &state.registers;
        let in_registers = if queue.is_compute() { None } else { registers.groups(flags) };
        let in_marker = if work.shares_marker { None } else { work.marker.and_then(|marker| marker.groups) };
        let groups = if flags.marker_counts_threads() {
            in_registers.or_else(|| registers.groups_for(in_marker?))
        } else {
            in_marker.or(in_registers)
        };
        let workgroup_size = registers.workgroup().and_then(|[x, y, z]| x.checked_mul(y)?.checked_mul(z));
        let workgroup_size = workgroup_size.filter(|&size| size > 0);
        work.dispatch = Some(DispatchCommand { initiators: 1, flags, groups, workgroup_size });
        command
    }
}
