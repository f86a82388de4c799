//! The draws, dispatches, barriers and labels of a trace, in command order.

use std::sync::Arc;

use rgp_format::Stage;
use rgp_format::container::{Api, LoaderEvent, Producer, Profile};
use rgp_format::marker::{BarrierActions, BarrierReason, EventMarker, Transitions};
use rgp_format::sqtt::{DispatchFlags, Program, Queue};

use crate::ids::{BufferId, CommandId, LabelId};
use crate::time::Cycles;

/// Labels may nest this deep. Real frames reach about ten.
pub(crate) const MAX_LABEL_DEPTH: usize = 1000;

/// A draw, dispatch or barrier.
#[derive(Clone, Debug)]
pub(crate) struct QueueCommand {
    pub(crate) queue: Queue,
    /// The time of its marker's first word, or of its initiator if it has no marker.
    pub(crate) issued: Cycles,
    /// The innermost open label.
    pub(crate) label: Option<LabelId>,
    /// The innermost open command buffer.
    pub(crate) buffer: Option<BufferId>,
    /// Its one-shot labels and kernel name.
    pub(crate) name: Option<Arc<str>>,
    /// The barrier that it works for, or the event whose marker it shares.
    pub(crate) parent: Option<CommandId>,
    pub(crate) body: CommandBody,
}

#[derive(Clone, Debug)]
pub(crate) enum CommandBody {
    Work(WorkCommand),
    Barrier(BarrierCommand),
}

/// What each stage would run, indexed by [`stage_index`].
pub(crate) type Programs = [Option<Program>; Stage::ALL.len()];

pub(crate) const fn stage_index(stage: Stage) -> usize {
    stage as usize
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WorkCommand {
    pub(crate) marker: Option<EventMarker>,
    /// It has no marker of its own, so `marker` is its parent's.
    pub(crate) shares_marker: bool,
    /// Its marker lies inside an API call's pair of markers, or inside a barrier.
    pub(crate) is_inside_call: bool,
    /// The marker events issued before it on its queue.
    pub(crate) slot: u32,
    /// The pipeline that was bound for it.
    pub(crate) bound: Option<u64>,
    /// The registers as of its first initiator.
    pub(crate) programs: Option<Arc<Programs>>,
    pub(crate) draw: Option<DrawCommand>,
    pub(crate) dispatch: Option<DispatchCommand>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawCommand {
    pub(crate) initiators: u32,
    pub(crate) indexed: bool,
    /// Summed over the initiators.
    pub(crate) vertices: Option<u64>,
    pub(crate) instances: Option<u32>,
    pub(crate) context_roll: Option<bool>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DispatchCommand {
    pub(crate) initiators: u32,
    pub(crate) flags: DispatchFlags,
    pub(crate) groups: Option<[u32; 3]>,
    pub(crate) workgroup_size: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BarrierCommand {
    pub(crate) reason: BarrierReason,
    pub(crate) transitions: Transitions,
    pub(crate) end: Option<BarrierEnd>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BarrierEnd {
    /// The time of its end marker's last word; if the driver left it open, that of its own last marker.
    pub(crate) time: Cycles,
    pub(crate) actions: BarrierActions,
}

/// What the meaning of markers depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MarkerDialect {
    pub(crate) api: Option<Api>,
    pub(crate) is_mesa: bool,
}

impl MarkerDialect {
    pub(crate) fn of(profile: &Profile) -> Self {
        Self { api: profile.api.as_ref().map(|info| info.api), is_mesa: profile.producer == Some(Producer::Mesa) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PushedLabel {
    pub(crate) name: Arc<str>,
    pub(crate) parent: Option<LabelId>,
    pub(crate) queue: Queue,
    pub(crate) pushed: Cycles,
    pub(crate) popped: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct StartedBuffer {
    /// As its markers state it.
    pub(crate) id: u32,
    /// The outermost buffer around a secondary one.
    pub(crate) primary: Option<BufferId>,
    pub(crate) start: Cycles,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct UnfinishedWork {
    pub(crate) command: CommandId,
    /// Its queue has marker events, so the lack of one behind it means something.
    pub(crate) awaits_marker_event: bool,
}

/// The commands of one trace.
#[derive(Debug, Default)]
pub(crate) struct CommandList {
    pub(crate) commands: Vec<QueueCommand>,
    pub(crate) labels: Vec<PushedLabel>,
    pub(crate) buffers: Vec<StartedBuffer>,
    /// The command of each dispatch that the graphics pipe issued.
    pub(crate) graphics_dispatches: Vec<CommandId>,
    /// The time of the first initiator of a draw or dispatch, which all engines see at once.
    pub(crate) first_initiator: Option<Cycles>,
    /// The work that no marker event has followed by the end.
    pub(crate) unfinished: Vec<UnfinishedWork>,
    /// The trace ends inside a command buffer that has work.
    pub(crate) ends_inside_buffer: bool,
    pub(crate) loads: Vec<LoaderEvent>,
    pub(crate) realtime_hz: Option<u64>,
    pub(crate) stray_pops: u64,
    pub(crate) unknown_markers: u64,
    pub(crate) lost_marker_words: u64,
    /// Why the capture must be refused.
    pub(crate) past_limit: Option<String>,
}

impl CommandList {
    pub(crate) fn work(&self, command: CommandId) -> Option<&WorkCommand> {
        self.commands[command].work()
    }

    pub(super) fn barrier(&mut self, command: CommandId) -> &mut BarrierCommand {
        match &mut self.commands[command].body {
            CommandBody::Barrier(barrier) => barrier,
            CommandBody::Work(_) => unreachable!("only barriers are opened as barriers"),
        }
    }

    pub(super) fn work_mut(&mut self, command: CommandId) -> &mut WorkCommand {
        match &mut self.commands[command].body {
            CommandBody::Work(work) => work,
            CommandBody::Barrier(_) => unreachable!("only work is announced or initiated"),
        }
    }
}

impl WorkCommand {
    /// Whether the command processor issued a draw or dispatch for it.
    pub(crate) fn is_initiated(&self) -> bool {
        self.draw.is_some() || self.dispatch.is_some()
    }
}

impl QueueCommand {
    pub(crate) fn work(&self) -> Option<&WorkCommand> {
        let CommandBody::Work(work) = &self.body else { return None };
        Some(work)
    }
}
