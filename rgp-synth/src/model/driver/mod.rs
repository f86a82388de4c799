//! The driver: turns a frame's commands into packets for the two command processors.

mod state;
mod work;

use super::frame::{Command, Commands, Frame, Step, Work};
use super::graphics::RegisterValue;
use super::pipeline::Compiled;
use super::rng::Rng;
use super::truth::{Event, Kind};
use crate::marker::{self, call, sync};
use crate::{CodeObject, Driver, Queue, QueueEvent, QueueEventKind, event};
use state::StateWriter;

/// The semaphores that hold the compute queue until the trace starts, and the trace until that queue is done.
const STARTED: u32 = u32::MAX;
const COMPUTE_DONE: u32 = u32::MAX - 1;
/// From a call to the GPU acting on it.
const SUBMIT_LATENCY_NS: u64 = 5_000;

#[derive(Debug)]
pub(super) enum Packet {
    /// The next marker is the first of this event.
    Open(usize),
    /// The next marker is the last of this barrier.
    Close(usize),
    Marker(Vec<u32>),
    Reg(u16, u32),
    Context(u8),
    /// Issues the draw or dispatch whose parts begin here.
    Run {
        part: usize,
        indexed: bool,
        /// Written just before, in no time, so that a frame has the same times with state and without.
        state: Vec<RegisterValue>,
    },
    Event(u8),
    /// Waits for earlier compute work, graphics work or both.
    Drain {
        compute: bool,
        graphics: bool,
    },
    /// Every stage reports that the end-of-pipe event has drained it.
    Drained,
    /// Waits until every engine has launched all that the compute pipe gave it.
    Launched,
    Pause(u64),
    NotBefore {
        ns: u64,
    },
    /// Writes the first or second timestamp of a queue event.
    Stamp(usize, usize),
    Signal(u32),
    Wait(u32),
    Start,
    Stop,
    Lose {
        engine: u8,
        clocks: u64,
    },
}

/// One stage of one hardware draw or dispatch. A job's parts follow each other, upstream first.
#[derive(Debug)]
pub(super) struct Part {
    pub(super) event: usize,
    pub(super) queue: Queue,
    pub(super) shader: usize,
    /// Workgroups; a graphics wave is a group of its own.
    pub(super) groups: u64,
    pub(super) threads: u64,
    pub(super) effort: f64,
    pub(super) tail: (u32, f64),
    pub(super) has_upstream: bool,
    pub(super) has_downstream: bool,
    pub(super) ended_waves: u64,
}

#[derive(Default)]
struct QueueState {
    labels: Vec<String>,
    buffer: u32,
    commands: u32,
    /// The pipelines that the last bind markers named, and those whose registers are set: graphics, then compute.
    bound: [Option<u64>; 2],
    loaded: [Option<usize>; 2],
    /// A barrier whose end is still to come: its event, flags and number of transitions.
    open_barrier: Option<(usize, u64, u32)>,
}

/// A frame as the GPU gets it.
#[derive(Default)]
pub(super) struct Recording {
    pub(super) packets: [Vec<Packet>; 2],
    pub(super) parts: Vec<Part>,
    pub(super) events: Vec<Event>,
    pub(super) queue_events: Vec<QueueEvent>,
    pub(super) shaders: Vec<Compiled>,
    pub(super) code: Vec<CodeObject>,
}

struct Recorder<'a> {
    frame: &'a Frame,
    out: Recording,
    rng: Rng,
    queue: Queue,
    states: [QueueState; 2],
    buffers: u32,
    context: u8,
    /// The context of the last draw that was not skipped.
    drawn_context: u8,
    graphics: StateWriter,
    cpu_ns: u64,
    presents: u64,
}

pub(super) fn record(frame: &Frame) -> Recording {
    let mut out = Recording::default();
    for (index, pipeline) in frame.pipelines.iter().enumerate() {
        out.code.push(pipeline.compile(frame.gpu.gfx, frame.driver, index, &mut out.shaders));
    }
    let mut recorder = Recorder {
        frame,
        out,
        rng: Rng(frame.seed),
        queue: Queue::Compute,
        states: Default::default(),
        buffers: 0,
        context: 0,
        drawn_context: 0,
        graphics: StateWriter::default(),
        cpu_ns: 0,
        presents: 0,
    };
    recorder.put(Packet::Wait(STARTED));
    for step in &frame.steps {
        recorder.step(step);
    }

    let [graphics, compute] = &mut recorder.out.packets;
    if !graphics.iter().any(|packet| matches!(packet, Packet::Start)) {
        graphics.splice(0..0, start_packets());
    }
    compute.push(Packet::Signal(COMPUTE_DONE));
    graphics.extend([Packet::Wait(COMPUTE_DONE), Packet::Event(event::TRACE_STOP), Packet::Event(event::TRACE_FINISH)]);
    recorder.out
}

fn start_packets() -> [Packet; 3] {
    [Packet::Start, Packet::Event(event::TRACE_START), Packet::Signal(STARTED)]
}

impl Recorder<'_> {
    fn put(&mut self, packet: Packet) {
        self.out.packets[self.queue as usize].push(packet);
    }

    fn mark(&mut self, words: Vec<u32>) {
        self.put(Packet::Marker(words));
    }

    fn state(&mut self) -> &mut QueueState {
        &mut self.states[self.queue as usize]
    }

    fn is_radv(&self) -> bool {
        self.frame.driver == Driver::Radv
    }

    /// Records a call on `queue`, which the GPU cannot act on before it is made.
    fn queue_event(&mut self, queue: Queue, kind: QueueEventKind, id: u32) -> usize {
        self.queue = queue;
        self.put(Packet::NotBefore { ns: self.cpu_ns + SUBMIT_LATENCY_NS });
        let frame = self.presents + u64::from(!self.is_radv());
        self.out.queue_events.push(QueueEvent { kind, queue, id, frame, cpu_time: self.cpu_ns, gpu_times: [0; 2] });
        self.out.queue_events.len() - 1
    }

    fn step(&mut self, step: &Step) {
        match *step {
            Step::Submit(queue, ref commands) => {
                let submit = self.queue_event(queue, QueueEventKind::Submit, 2 * (self.buffers + 1));
                self.put(Packet::Stamp(submit, 0));
                self.put(Packet::Pause(1500));
                self.buffer(commands);
                self.drain(sync::WAIT_ALL);
                self.put(Packet::Stamp(submit, 1));
            }
            Step::Signal(queue, semaphore) => {
                self.queue_event(queue, QueueEventKind::Signal, semaphore);
                self.put(Packet::Signal(semaphore));
            }
            Step::Wait(queue, semaphore) => {
                self.queue_event(queue, QueueEventKind::Wait, semaphore);
                self.put(Packet::Wait(semaphore));
            }
            Step::Present => {
                let present = self.queue_event(Queue::Graphics, QueueEventKind::Present, 0);
                self.put(Packet::Stamp(present, 0));
                self.presents += 1;
            }
            Step::CpuGap(ns) => self.cpu_ns += ns,
        }
    }

    fn forget_state(&mut self) {
        if self.queue == Queue::Graphics {
            self.graphics.forget();
        }
        let state = self.state();
        (state.bound, state.loaded) = Default::default();
    }

    fn buffer(&mut self, commands: &Commands) {
        self.buffers += 1;
        let id = 2 * self.buffers;
        let state = self.state();
        let outer = (state.buffer, state.commands);
        state.buffer = id;
        state.commands = 0;
        self.forget_state();
        self.mark(marker::buffer_start(id, self.queue as u32));
        for command in &commands.0 {
            self.command(command);
        }
        self.close_barrier();
        self.mark(marker::buffer_end(id));
        self.forget_state();
        let state = self.state();
        (state.buffer, state.commands) = outer;
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Push(label) => {
                self.state().labels.push(label.clone());
                self.mark(marker::push(label));
            }
            Command::Pop => {
                self.state().labels.pop();
                self.mark(marker::pop());
            }
            Command::Work(work) => {
                self.close_barrier();
                self.work(work);
            }
            Command::Barrier { reason, sync, transitions } => self.barrier(*reason, *sync, transitions),
            Command::Targets { colors, depth } => self.graphics.set_targets(self.frame.gpu.gfx, colors, *depth),
            Command::Raster(state) => self.graphics.set_raster(*state),
            Command::Scissor(size) => self.graphics.set_scissor(*size),
            Command::Secondary(commands) => {
                self.close_barrier();
                self.buffer(commands);
            }
            Command::StartTrace => {
                assert_eq!(self.queue, Queue::Graphics, "the graphics queue starts the trace");
                self.close_barrier();
                self.forget_state();
                self.state().labels.clear();
                for packet in start_packets() {
                    self.put(packet);
                }
            }
            Command::StopTrace => self.put(Packet::Stop),
            &Command::LosePackets { engine, clocks } => self.put(Packet::Lose { engine, clocks }),
        }
    }

    fn open_event(&mut self, kind: Kind, pipeline: Option<u64>, context_roll: bool, marked: bool) -> usize {
        let labels = &self.state().labels;
        let region = (!labels.is_empty()).then(|| labels.join("/"));
        let index = self.out.events.len();
        self.out.events.push(Event {
            kind,
            queue: self.queue,
            region,
            pipeline,
            marked,
            context_roll,
            start_ns: 0,
            end_ns: 0,
            attributed_ns: 0.0,
            stages: Default::default(),
            intact: true,
        });
        if marked {
            self.put(Packet::Open(index));
        }
        index
    }

    fn drain(&mut self, flags: u64) {
        let on_graphics = self.queue == Queue::Graphics;
        if on_graphics && flags & sync::WAIT_ALL != 0 {
            self.put(Packet::Event(event::END_OF_PIPE));
            self.put(Packet::Drain { compute: true, graphics: true });
            return self.put(Packet::Drained);
        }
        let compute = flags & (sync::WAIT_ALL | sync::WAIT_CS) != 0;
        let graphics = on_graphics && flags & (sync::WAIT_VS | sync::WAIT_PS) != 0;
        for (_, id) in
            [(compute, event::CS_PARTIAL_FLUSH), (graphics, event::PS_PARTIAL_FLUSH)].iter().filter(|it| it.0)
        {
            self.put(Packet::Event(*id));
        }
        self.put(Packet::Drain { compute, graphics });
    }

    fn barrier(&mut self, reason: u32, flags: u64, transitions: &[(u32, Option<Work>)]) {
        self.close_barrier();
        let event = self.open_event(Kind::Barrier, None, false, true);
        let buffer = self.state().buffer;
        self.mark(marker::barrier_start(buffer, reason));
        for (operations, work) in transitions {
            self.mark(marker::transition(*operations));
            if let Some(work) = work {
                self.drain(flags);
                self.work(&work.internal(call::PIPELINE_BARRIER));
            }
        }
        self.state().open_barrier = Some((event, flags, transitions.len() as u32));
        // RADV puts the waits and the end marker off until the next work.
        if !self.is_radv() {
            self.close_barrier();
        }
    }

    fn close_barrier(&mut self) {
        let Some((event, flags, transitions)) = self.state().open_barrier.take() else { return };
        self.drain(flags);
        self.put(Packet::Pause(300 * u64::from((flags >> 32).count_ones())));
        self.put(Packet::Close(event));
        let buffer = self.state().buffer;
        self.mark(marker::barrier_end(buffer, flags, transitions));
    }
}
