//! The command list: what the command processors issued, from markers, initiators and registers.
//!
//! All of these come in *command order*, which can be many draws ahead of the waves.

use std::sync::Arc;

use rgp_format::marker::{Assembler, Marker, Transitions};
use rgp_format::sqtt::{DispatchFlags, Queue, Register, Registers};
use rgp_format::{Gfx, Stage};

use super::commands::{Barrier, Body, Command, Dispatch, Draw, Label, Log, MAX_LABEL_DEPTH, Programs, Work};

/// What one queue's commands depend on.
struct QueueState {
    assembler: Assembler,
    marker_began: u64,
    registers: Registers,
    programs: Option<Arc<Programs>>,
    labels: Vec<u32>,
    name: Option<Arc<str>>,
    /// For graphics and for compute.
    bound: [Option<u64>; 2],
    /// The command that initiators belong to.
    open_work: Option<u32>,
    open_barriers: Vec<u32>,
    context: Option<u8>,
    marks: u32,
}

/// Builds a [`Log`].
pub(super) struct CommandBuilder {
    pub(super) log: Log,
    gfx: Gfx,
    queues: [Option<Box<QueueState>>; Queue::COUNT],
}

impl CommandBuilder {
    pub(super) fn new(gfx: Gfx) -> Self {
        Self { log: Log::default(), gfx, queues: Default::default() }
    }

    pub(super) fn finish(mut self) -> Log {
        self.log.lost_marker_words = self.queues.iter().flatten().map(|state| state.assembler.lost_words()).sum();
        self.log
    }

    #[inline]
    fn of(&mut self, queue: Queue) -> (&mut QueueState, &mut Log) {
        (self.queues[queue.index()].get_or_insert_with(|| QueueState::new(self.gfx)), &mut self.log)
    }

    /// The marker events that `queue` has issued.
    pub(super) fn marks(&self, queue: Queue) -> u32 {
        self.queues[queue.index()].as_ref().map_or(0, |state| state.marks)
    }

    pub(super) fn marker_event(&mut self, queue: Queue) {
        let marks = &mut self.of(queue).0.marks;
        *marks = marks.saturating_add(1);
    }

    #[inline]
    pub(super) fn write(&mut self, write: Register) {
        self.of(write.queue).0.registers.write(write);
    }

    /// Tokens were lost, so what they might have changed is no longer known.
    pub(super) fn forget(&mut self) {
        for state in self.queues.iter_mut().flatten() {
            state.assembler.abandon();
            state.registers = Registers::new(self.gfx);
            (state.bound, state.open_work, state.context, state.name) = Default::default();
            state.open_barriers.clear();
        }
    }

    /// Takes a marker word. If it completes a reading of the reference clock, gives that.
    pub(super) fn marker_word(&mut self, write: Register, even: bool, now: u64) -> Option<u64> {
        let queue = write.queue;
        let (state, log) = self.of(queue);
        if write.after_drop {
            state.assembler.abandon();
        }
        if state.assembler.is_between_markers() {
            state.marker_began = now;
        }
        match state.assembler.push(even, write.value)? {
            Marker::Event(marker) => {
                let work = Work { marker: Some(marker), slot: state.marks, ..Work::default() };
                state.open_work = Some(state.add(log, queue, state.marker_began, Body::Work(work)));
            }
            Marker::BarrierStart(reason) => {
                let barrier = Barrier { reason, transitions: Transitions::default(), end: None };
                let index = state.add(log, queue, state.marker_began, Body::Barrier(barrier));
                state.open_barriers.push(index);
            }
            Marker::Transition(more) => log.barrier(*state.open_barriers.last()?)?.transitions.0 |= more.0,
            Marker::BarrierEnd(actions) => log.barrier(state.open_barriers.pop()?)?.end = Some((now, actions)),
            Marker::Push(_) if state.labels.len() == MAX_LABEL_DEPTH => {
                log.past_limit =
                    Some(format!("labels nest deeper than {MAX_LABEL_DEPTH}; end each label that the program begins"));
            }
            Marker::Push(name) => {
                let (parent, pushed) = (state.labels.last().copied(), state.marker_began);
                state.labels.push(log.labels.len() as u32);
                log.labels.push(Label { name: name.into(), parent, queue, pushed, popped: false });
            }
            Marker::Pop => match state.labels.pop() {
                Some(label) => log.labels[label as usize].popped = true,
                None => log.stray_pops += 1,
            },
            Marker::Oversized(bytes) => {
                let most = Assembler::MOST_LABEL_BYTES;
                log.past_limit = Some(format!(
                    "a label claims {bytes} bytes, and the limit is {most}; shorten it, or capture again"
                ));
            }
            Marker::Name(name) => state.name = Some(name.into()),
            // All ones stands for the internal pipelines of AMD's drivers.
            Marker::Bind { compute, hash, .. } => {
                state.bound[usize::from(compute)] = (hash != u64::MAX).then_some(hash)
            }
            Marker::Loader(event) => log.loads.push(event),
            Marker::Realtime(ticks) => return Some(ticks),
            Marker::RealtimeRate(hz) => log.realtime_hz = (hz > 0).then_some(hz),
            Marker::Unknown(_) => log.unknown_markers += 1,
            _ => {}
        }
        None
    }

    /// Takes a draw initiator, and gives its command.
    pub(super) fn draw(&mut self, queue: Queue, indexed: bool, context: Option<u8>, now: u64) -> u32 {
        let (state, log) = self.of(queue);
        let (vertices, instances) = state.registers.take_counts();
        // An indirect draw states no vertices, and then the instances are those of an earlier draw.
        let (vertices, instances) = (vertices.map(u64::from), vertices.and(instances));
        let context_roll =
            std::mem::replace(&mut state.context, context).zip(context).map(|(before, now)| before != now);
        let (index, work) = state.work_for_initiator(log, queue, false, now);
        work.draw = Some(match work.draw {
            None => Draw { initiators: 1, indexed, vertices, instances, context_roll },
            Some(first) => Draw {
                initiators: first.initiators.saturating_add(1),
                vertices: first.vertices.zip(vertices).map(|(before, more)| before.saturating_add(more)),
                instances: instances.filter(|_| first.instances == instances),
                ..first
            },
        });
        index
    }

    /// Takes the initiator of a new dispatch, and gives its command.
    pub(super) fn dispatch(&mut self, queue: Queue, flags: DispatchFlags, now: u64) -> u32 {
        let (state, log) = self.of(queue);
        let groups = state.registers.groups(flags).filter(|_| !queue.is_compute());
        let workgroup_size = state.registers.workgroup().and_then(|[x, y, z]| x.checked_mul(y)?.checked_mul(z));
        let (index, work) = state.work_for_initiator(log, queue, true, now);
        let stated = work.marker.and_then(|marker| marker.groups).filter(|_| !work.shares_marker);
        // RADV's own dispatches may end in partial groups, and their markers count threads.
        let stated = match flags.has_partial_groups() {
            true => groups.or_else(|| state.registers.groups_for(stated?)),
            false => stated,
        };
        work.dispatch = Some(match work.dispatch {
            None => Dispatch {
                initiators: 1,
                flags,
                groups: stated.or(groups),
                workgroup_size: workgroup_size.filter(|&size| size > 0),
            },
            Some(first) => Dispatch { initiators: first.initiators.saturating_add(1), ..first },
        });
        if queue == Queue::GRAPHICS {
            log.graphics_dispatches.push(index);
        }
        index
    }
}

impl QueueState {
    #[cold]
    fn new(gfx: Gfx) -> Box<Self> {
        Box::new(Self {
            assembler: Assembler::default(),
            marker_began: 0,
            registers: Registers::new(gfx),
            programs: None,
            labels: Vec::new(),
            name: None,
            bound: [None; 2],
            open_work: None,
            open_barriers: Vec::new(),
            context: None,
            marks: 0,
        })
    }

    fn add(&mut self, log: &mut Log, queue: Queue, issued: u64, body: Body) -> u32 {
        let (label, parent) = (self.labels.last().copied(), self.open_barriers.last().copied());
        let name = if let Body::Work(_) = body { self.name.take() } else { None };
        log.commands.push(Command { queue, issued, label, name, parent, body });
        log.commands.len() as u32 - 1
    }

    /// The registers now. Successive commands mostly share them.
    fn programs(&mut self, compute: bool) -> Arc<Programs> {
        let program = |index: usize| Some(Stage::ALL[index]).filter(|&stage| compute == (stage == Stage::Cs));
        let programs = std::array::from_fn(|index| self.registers.program(program(index)?));
        self.programs.take_if(|known| **known != programs);
        self.programs.get_or_insert_with(|| Arc::new(programs)).clone()
    }

    /// The command that an initiator belongs to: that of the latest event marker, unless that one is done with.
    fn work_for_initiator<'a>(
        &mut self,
        log: &'a mut Log,
        queue: Queue,
        compute: bool,
        now: u64,
    ) -> (u32, &'a mut Work) {
        log.first_initiator.get_or_insert(now);
        let programs = self.programs(compute);
        let open = self.open_work.and_then(|index| Some((index, log.commands[index as usize].work()?)));
        let takes_it = |work: &Work| match (work.draw, work.dispatch) {
            // On a compute pipe the marker event of the dispatch before can come after this one's marker words.
            (None, None) => queue.is_compute() || work.slot == self.marks,
            _ if work.slot != self.marks => false,
            (Some(_), None) => !compute && (work.marker.is_some() || self.marks > 0),
            _ => compute && work.marker.is_some() && work.programs.as_ref() == Some(&programs),
        };
        let index =
            match open {
                Some((index, work)) if takes_it(work) => index,
                _ => {
                    let marked = open.filter(|(_, work)| work.marker.is_some());
                    let parent = marked.and_then(|(index, work)| {
                        if work.shares_marker { log.commands[index as usize].parent } else { Some(index) }
                    });
                    let work = Work {
                        marker: marked.and_then(|(_, work)| work.marker),
                        shares_marker: marked.is_some(),
                        ..Work::default()
                    };
                    let index = self.add(log, queue, now, Body::Work(work));
                    let command = &mut log.commands[index as usize];
                    command.parent = parent.or(command.parent);
                    *self.open_work.insert(index)
                }
            };
        let Body::Work(work) = &mut log.commands[index as usize].body else {
            unreachable!("`open_work` is only set to work")
        };
        if work.programs.is_none() {
            (work.slot, work.bound, work.programs) = (self.marks, self.bound[usize::from(compute)], Some(programs));
        }
        (index, work)
    }
}
