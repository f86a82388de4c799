//! What one queue's markers have said so far, and which command each of its initiators belongs to.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use rgp_format::marker::{
    Assembler, BarrierReason, BindMarker, BindPoint, CallKind, EventMarker, MAX_LABEL_BYTES, Marker, Transitions,
};
use rgp_format::sqtt::{Queue, Registers};
use rgp_format::{Gfx, Stage};

use super::commands::{
    BarrierCommand, BarrierEnd, CommandBody, CommandList, MAX_LABEL_DEPTH, MarkerDialect, Programs, PushedLabel,
    QueueCommand, StartedBuffer, UnfinishedWork, WorkCommand,
};
use super::open_barriers::OpenBarriers;
use crate::ids::{BufferId, CommandId, LabelId};
use crate::time::Cycles;

/// The hash that AMD's drivers bind for their internal pipelines.
const INTERNAL_PIPELINE: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum InitiatorKind {
    Draw,
    Dispatch,
}

#[derive(Clone, Copy, Default)]
struct BoundPipelines {
    graphics: Option<u64>,
    compute: Option<u64>,
}

/// A command that has a marker and no initiator yet.
#[derive(Clone, Copy)]
struct Announced {
    command: CommandId,
    /// As of its marker: ROCm CLR ends the command buffer before the launch.
    bound: BoundPipelines,
}

struct OpenBuffer {
    started: BufferId,
    has_work: bool,
}

pub(super) struct QueueTracker {
    queue: Queue,
    dialect: MarkerDialect,
    pub(super) assembler: Assembler,
    /// The time of the first word of the marker being assembled.
    pub(super) marker_began: Cycles,
    pub(super) registers: Registers,
    /// The context bank of the last draw, and whether context state has been written since.
    pub(super) context: Option<u8>,
    pub(super) has_context_writes: bool,
    /// The marker events issued so far.
    pub(super) marks: u32,
    /// The registers at the last initiator. Successive commands mostly share them.
    programs: Option<Arc<Programs>>,
    /// The last ones at each sum of addresses, since commands also come back to earlier pipelines.
    earlier_programs: HashMap<u64, Arc<Programs>>,
    labels: Vec<LabelId>,
    /// The one-shot labels for the next event.
    names: Vec<String>,
    bound: BoundPipelines,
    buffers: Vec<OpenBuffer>,
    /// The command buffer that the last event marker named.
    event_buffer: Option<u32>,
    /// The API calls entered and not left.
    call_depth: u32,
    barriers: OpenBarriers,
    /// The oldest first. On the graphics pipe there is at most one. On a compute pipe the initiator comes from the
    /// launcher, which may lag behind the markers.
    announced: VecDeque<Announced>,
    /// The command of the last initiator, as long as more initiators can continue it.
    initiated: Option<CommandId>,
    /// The command of the last initiator, until a marker event follows it.
    launching: Option<CommandId>,
}

impl QueueTracker {
    #[cold]
    pub(super) fn new(queue: Queue, gfx: Gfx, dialect: MarkerDialect) -> Box<Self> {
        Box::new(Self {
            queue,
            dialect,
            assembler: Assembler::default(),
            marker_began: Cycles::ZERO,
            registers: Registers::new(gfx),
            context: None,
            has_context_writes: false,
            marks: 0,
            programs: None,
            earlier_programs: HashMap::new(),
            labels: Vec::new(),
            names: Vec::new(),
            bound: BoundPipelines::default(),
            buffers: Vec::new(),
            event_buffer: None,
            call_depth: 0,
            barriers: OpenBarriers::new(dialect),
            announced: VecDeque::new(),
            initiated: None,
            launching: None,
        })
    }

    /// Tokens were lost, so what they might have changed is not known.
    pub(super) fn forget(&mut self, gfx: Gfx) {
        self.assembler.abandon();
        self.registers = Registers::new(gfx);
        self.context = None;
        self.names.clear();
        self.bound = BoundPipelines::default();
        self.buffers.clear();
        self.call_depth = 0;
        self.barriers.clear();
        self.announced.clear();
        self.initiated = None;
        self.launching = None;
    }

    /// Notes what the end of the trace leaves open.
    pub(super) fn finish(&self, log: &mut CommandList) {
        log.lost_marker_words += self.assembler.lost_words();
        log.ends_inside_buffer |= self.buffers.iter().any(|buffer| buffer.has_work);
        let commands = self.launching.into_iter().chain(self.announced.iter().map(|work| work.command));
        let awaits_marker_event = self.marks > 0;
        log.unfinished.extend(commands.map(|command| UnfinishedWork { command, awaits_marker_event }));
    }

    pub(super) fn take_marker(&mut self, log: &mut CommandList, marker: Marker, now: Cycles) {
        match marker {
            Marker::Event(marker) => self.announce(log, marker, now),
            Marker::BufferStart(id) => self.start_buffer(log, id, now),
            Marker::BufferEnd(_) => {
                self.buffers.pop();
                self.change_buffer();
            }
            Marker::BarrierStart(reason) => self.start_barrier(log, reason, now),
            Marker::Transition(transitions) => self.barriers.add_transitions(log, transitions, now),
            Marker::BarrierEnd(actions) => {
                self.barriers.end(log, BarrierEnd { time: now, actions });
                // What has not launched by now was skipped, which a predicated dispatch shows in no other way.
                if actions.waits_for_compute() {
                    self.announced.clear();
                }
            }
            Marker::ApiCall { returns: false, .. } => self.call_depth = self.call_depth.saturating_add(1),
            Marker::ApiCall { returns: true, .. } => {
                self.call_depth = self.call_depth.saturating_sub(1);
                self.barriers.call_returned(self.call_depth, now);
            }
            Marker::Push(name) => self.push_label(log, name),
            Marker::Pop => self.pop_label(log),
            Marker::Name(name) => self.names.push(name),
            Marker::Oversized(bytes) => {
                let message = format!("a label has {bytes} bytes, and the limit is {MAX_LABEL_BYTES}; shorten it");
                log.past_limit = Some(message);
            }
            Marker::Bind(bind) => self.bind(log, bind),
            Marker::Loader(event) => log.loads.push(event),
            Marker::RealtimeRate(hz) => log.realtime_hz = (hz > 0).then_some(hz),
            Marker::Unknown(_) => log.unknown_markers += 1,
            _ => {}
        }
    }

    fn announce(&mut self, log: &mut CommandList, marker: EventMarker, now: Cycles) {
        self.barriers.work_begins(log, Some(marker.call), now);
        let is_inside_call = self.call_depth > 0 || self.barriers.innermost().is_some();
        let work = WorkCommand { marker: Some(marker), is_inside_call, slot: self.marks, ..WorkCommand::default() };
        let command = self.add_work(log, self.marker_began, work);
        if !self.queue.is_compute() {
            self.announced.clear();
            self.initiated = None;
            self.launching = None;
        }
        self.announced.push_back(Announced { command, bound: self.bound });
        self.event_buffer = Some(marker.buffer);
    }

    fn start_buffer(&mut self, log: &mut CommandList, id: u32, now: Cycles) {
        let primary = self.buffers.first().map(|buffer| buffer.started);
        self.buffers.push(OpenBuffer { started: BufferId::next_in(&log.buffers), has_work: false });
        log.buffers.push(StartedBuffer { id, primary, start: now });
        if !self.queue.is_compute() {
            self.announced.clear();
        }
        self.change_buffer();
    }

    /// Binds and markers last no longer than their command buffer, and a secondary one inherits nothing.
    fn change_buffer(&mut self) {
        self.bound = BoundPipelines::default();
        self.call_depth = 0;
        if !self.queue.is_compute() {
            self.initiated = None;
        }
    }

    fn start_barrier(&mut self, log: &mut CommandList, reason: BarrierReason, now: Cycles) {
        let barrier = BarrierCommand { reason, transitions: Transitions::default(), end: None };
        let command = self.add(log, self.marker_began, None, CommandBody::Barrier(barrier));
        self.barriers.start(command, self.call_depth, now);
        if !self.queue.is_compute() {
            self.initiated = None;
        }
    }

    fn push_label(&mut self, log: &mut CommandList, name: String) {
        if self.labels.len() == MAX_LABEL_DEPTH {
            let message = format!("labels nest deeper than {MAX_LABEL_DEPTH}; end each label that the program begins");
            log.past_limit = Some(message);
            return;
        }
        self.barriers.program_went_on();
        let parent = self.labels.last().copied();
        self.labels.push(LabelId::next_in(&log.labels));
        log.labels.push(PushedLabel {
            name: name.into(),
            parent,
            queue: self.queue,
            pushed: self.marker_began,
            popped: false,
        });
    }

    fn pop_label(&mut self, log: &mut CommandList) {
        self.barriers.program_went_on();
        match self.labels.pop() {
            Some(label) => log.labels[label].popped = true,
            None => log.stray_pops += 1,
        }
    }

    fn bind(&mut self, log: &CommandList, bind: BindMarker) {
        self.barriers.program_went_on();
        let buffer = self.buffers.last().map(|buffer| log.buffers[buffer.started].id).or(self.event_buffer);
        let pipeline = Some(bind.hash).filter(|&hash| hash != INTERNAL_PIPELINE);
        match bind.point(buffer) {
            BindPoint::Graphics => self.bound.graphics = pipeline,
            BindPoint::Compute => self.bound.compute = pipeline,
            BindPoint::WorkGraph => {}
        }
    }

    fn add_work(&mut self, log: &mut CommandList, issued: Cycles, work: WorkCommand) -> CommandId {
        let name = (!self.names.is_empty()).then(|| self.names.join(", ").into());
        self.names.clear();
        if let Some(buffer) = self.buffers.last_mut() {
            buffer.has_work = true;
        }
        self.add(log, issued, name, CommandBody::Work(work))
    }

    fn add(&self, log: &mut CommandList, issued: Cycles, name: Option<Arc<str>>, body: CommandBody) -> CommandId {
        let id = CommandId::next_in(&log.commands);
        let label = self.labels.last().copied();
        log.commands.push(QueueCommand {
            queue: self.queue,
            issued,
            label,
            buffer: self.buffers.last().map(|buffer| buffer.started),
            name,
            parent: self.barriers.innermost(),
            body,
        });
        id
    }

    /// The event that drivers send behind each draw and dispatch. If nothing was initiated since the last one, the
    /// oldest marker's work was empty or skipped.
    pub(super) fn marker_event(&mut self, log: &CommandList) {
        let followed_work = self.launching.take().is_some();
        if !followed_work && let Some(oldest) = self.announced.front() {
            let groups = log.work(oldest.command).and_then(|work| work.marker?.groups);
            let has_groups = groups.is_some_and(|groups| !groups.contains(&0));
            // The first one on a compute pipe may follow a dispatch from before the trace.
            let may_be_older = self.queue.is_compute() && self.marks == 0 && has_groups;
            if !may_be_older {
                self.announced.pop_front();
            }
        }
        self.marks = self.marks.saturating_add(1);
    }

    /// The command that an initiator belongs to.
    pub(super) fn initiate(&mut self, log: &mut CommandList, kind: InitiatorKind, now: Cycles) -> CommandId {
        log.first_initiator.get_or_insert(now);
        let programs = self.programs(kind);
        let Announced { command, bound } = match (self.announced.pop_front(), self.initiated) {
            (Some(announced), _) => announced,
            (None, Some(last)) if self.is_part_of(log.work_mut(last), kind, &programs) => return last,
            (None, _) => Announced { command: self.add_unmarked(log, kind, now), bound: self.bound },
        };
        let work = log.work_mut(command);
        work.slot = self.marks;
        work.programs = Some(programs);
        work.bound = match kind {
            InitiatorKind::Draw => bound.graphics,
            InitiatorKind::Dispatch => bound.compute,
        };
        self.initiated = Some(command);
        self.launching = Some(command);
        command
    }

    /// Whether an initiator is a further one of `work`, with no marker event in between to divide their waves.
    fn is_part_of(&self, work: &WorkCommand, kind: InitiatorKind, programs: &Arc<Programs>) -> bool {
        if work.slot != self.marks {
            return false;
        }
        match kind {
            InitiatorKind::Draw => work.draw.is_some() && (work.marker.is_some() || self.marks > 0),
            InitiatorKind::Dispatch => {
                work.dispatch.is_some() && work.marker.is_some() && work.programs.as_ref() == Some(programs)
            }
        }
    }

    /// Adds work that has no marker. It is a later draw of a multi-draw, the task shaders of one, or unnamed.
    fn add_unmarked(&mut self, log: &mut CommandList, kind: InitiatorKind, now: Cycles) -> CommandId {
        let continues = |work: &WorkCommand| match (work.marker, kind) {
            (None, _) => false,
            (Some(_), InitiatorKind::Draw) => work.draw.is_some(),
            (Some(marker), InitiatorKind::Dispatch) => {
                self.queue.is_compute() && marker.call.kind(self.dialect.api) == CallKind::Mesh
            }
        };
        let Some(last) = self.initiated.filter(|&last| log.work(last).is_some_and(continues)) else {
            self.barriers.work_begins(log, None, now);
            return self.add_work(log, now, WorkCommand::default());
        };
        let WorkCommand { marker, is_inside_call, shares_marker, .. } = *log.work_mut(last);
        let parent = if shares_marker { log.commands[last].parent } else { Some(last) };
        let command = self.add_work(
            log,
            now,
            WorkCommand { marker, is_inside_call, shares_marker: true, ..WorkCommand::default() },
        );
        log.commands[command].parent = parent;
        command
    }

    /// What the stages of a draw or dispatch would run now.
    fn programs(&mut self, kind: InitiatorKind) -> Arc<Programs> {
        let mut programs = Programs::default();
        for (program, &stage) in programs.iter_mut().zip(Stage::ALL.iter()) {
            if (stage == Stage::Cs) == (kind == InitiatorKind::Dispatch) {
                *program = self.registers.program(stage);
            }
        }
        if let Some(last) = self.programs.as_ref().filter(|last| ***last == programs) {
            return last.clone();
        }
        let addresses = programs.iter().flatten().map(|program| program.address_low).fold(0, u64::wrapping_add);
        let earlier = self.earlier_programs.entry(addresses).or_insert_with(|| Arc::new(programs));
        if **earlier != programs {
            *earlier = Arc::new(programs);
        }
        self.programs.insert(earlier.clone()).clone()
    }
}
