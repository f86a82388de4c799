//! The description of a frame: what a program submits, and how it is traced.

use super::graphics::{Image, RasterState};
use super::pipeline::Pipeline;
use crate::marker::call;
use crate::{Driver, Gfx, Gpu, Queue};

/// A pipeline of a [`Frame`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PipelineId(pub(super) usize);

#[derive(Clone, Copy, Debug)]
pub(super) enum Size {
    Groups([u32; 3]),
    Draw { vertices: u32, pixels: u32 },
}

/// A draw or a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub(super) pipeline: PipelineId,
    pub(super) size: Size,
    pub(super) call: u32,
    pub(super) instances: u32,
    pub(super) coverage: f64,
    pub(super) effort: f64,
    pub(super) tail: (u32, f64),
    pub(super) repeats: u32,
    pub(super) marked_each: bool,
    pub(super) predicated: bool,
    pub(super) internal: bool,
    pub(super) unmarked: bool,
    pub(super) rolls_context: bool,
}

impl Work {
    fn new(pipeline: PipelineId, size: Size, call: u32) -> Self {
        Self {
            pipeline,
            size,
            call,
            instances: 1,
            coverage: 1.0,
            effort: 1.0,
            tail: (0, 1.0),
            repeats: 1,
            marked_each: false,
            predicated: false,
            internal: false,
            unmarked: false,
            rolls_context: false,
        }
    }

    /// `vkCmdDispatch`.
    pub fn dispatch(pipeline: PipelineId, groups: [u32; 3]) -> Self {
        Self::new(pipeline, Size::Groups(groups), call::DISPATCH)
    }

    /// `vkCmdDraw` that shades this many pixels in all. With no pixels it is culled; with no vertices it has no wave.
    pub fn draw(pipeline: PipelineId, vertices: u32, pixels: u32) -> Self {
        Self::new(pipeline, Size::Draw { vertices, pixels }, call::DRAW)
    }

    /// Makes it another [`call`]: indexed (one index in four is shaded), indirect, or mesh (a vertex is a thread).
    pub fn call(self, call: u32) -> Self {
        Self { call, ..self }
    }

    pub(super) fn is_indexed(&self) -> bool {
        matches!(self.call, call::DRAW_INDEXED | call::DRAW_INDEXED_INDIRECT)
    }

    /// Sets a draw's instances.
    pub fn instances(self, instances: u32) -> Self {
        Self { instances, ..self }
    }

    /// Sets the share of a pixel wave's lanes that have a pixel.
    pub fn coverage(self, coverage: f64) -> Self {
        Self { coverage, ..self }
    }

    /// Makes its waves live this many times as long.
    pub fn effort(self, effort: f64) -> Self {
        Self { effort, ..self }
    }

    /// Makes the last few workgroups, or waves of the last stage, live `effort` times as long.
    pub fn tail(self, count: u32, effort: f64) -> Self {
        Self { tail: (count, effort), ..self }
    }

    /// Runs it `repeats` times under one event marker, with a marker event only after the last, which
    /// makes one event, or after each, which makes the later ones children of the first.
    pub fn multi(self, repeats: u32, marked_each: bool) -> Self {
        Self { repeats, marked_each, ..self }
    }

    /// Skips it by predication: the event marker stays, but there is no initiator and no marker event.
    pub fn predicated(self) -> Self {
        Self { predicated: true, ..self }
    }

    /// Makes it the driver's own work for this [`call`], so that no bind marker names its pipeline.
    pub fn internal(self, call: u32) -> Self {
        Self { internal: true, call, ..self }
    }

    /// Leaves out the event marker, which makes it a child of the previous event.
    pub fn unmarked(self) -> Self {
        Self { unmarked: true, ..self }
    }

    /// Changes context state before a draw. A change of pipeline does so anyway.
    pub fn context_roll(self) -> Self {
        Self { rolls_context: true, ..self }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Command {
    Push(String),
    Pop,
    Work(Work),
    Barrier { reason: u32, sync: u64, transitions: Vec<(u32, Option<Work>)> },
    Targets { colors: Vec<Image>, depth: Option<Image> },
    Raster(RasterState),
    Scissor([u32; 2]),
    Secondary(Commands),
    StartTrace,
    StopTrace,
    LosePackets { engine: u8, clocks: u64 },
}

/// A command buffer being recorded. Labels need not balance, and may span buffers.
#[derive(Clone, Debug, Default)]
pub struct Commands(pub(super) Vec<Command>);

impl Commands {
    fn record(record: impl FnOnce(&mut Self)) -> Self {
        let mut commands = Self::default();
        record(&mut commands);
        commands
    }

    fn add(&mut self, command: Command) -> &mut Self {
        self.0.push(command);
        self
    }

    /// Opens a label.
    pub fn push(&mut self, label: &str) -> &mut Self {
        self.add(Command::Push(label.into()))
    }

    /// Closes a label.
    pub fn pop(&mut self) -> &mut Self {
        self.add(Command::Pop)
    }

    /// Binds the work's pipeline if need be, and runs it.
    pub fn run(&mut self, work: Work) -> &mut Self {
        self.add(Command::Work(work))
    }

    /// Runs [`Work::dispatch`].
    pub fn dispatch(&mut self, pipeline: PipelineId, groups: [u32; 3]) -> &mut Self {
        self.run(Work::dispatch(pipeline, groups))
    }

    /// Runs [`Work::draw`].
    pub fn draw(&mut self, pipeline: PipelineId, vertices: u32, pixels: u32) -> &mut Self {
        self.run(Work::draw(pipeline, vertices, pixels))
    }

    /// Binds targets for the draws that follow. Until a frame has done so, it writes no targets and no state.
    pub fn render_to(&mut self, colors: &[Image], depth: Option<Image>) -> &mut Self {
        self.add(Command::Targets { colors: colors.to_vec(), depth })
    }

    /// Sets the state of the draws that follow. Only the registers that change are written.
    pub fn raster(&mut self, state: RasterState) -> &mut Self {
        self.add(Command::Raster(state))
    }

    /// Sets the scissor's width and height. It is written for the next draw, changed or not.
    pub fn scissor(&mut self, size: [u32; 2]) -> &mut Self {
        self.add(Command::Scissor(size))
    }

    /// `vkCmdPipelineBarrier` with the flags of [`sync`](crate::marker::sync), whose waits are carried out.
    pub fn barrier(&mut self, sync: u64) -> &mut Self {
        self.barrier_with(1, sync, &[])
    }

    /// A barrier with its reason and its [`layout`](crate::marker::layout) transitions, each with any work it takes.
    pub fn barrier_with(&mut self, reason: u32, sync: u64, transitions: &[(u32, Option<Work>)]) -> &mut Self {
        self.add(Command::Barrier { reason, sync, transitions: transitions.to_vec() })
    }

    /// Executes a secondary command buffer.
    pub fn secondary(&mut self, record: impl FnOnce(&mut Self)) -> &mut Self {
        self.add(Command::Secondary(Self::record(record)))
    }

    /// On the graphics queue: starts the trace here, with earlier work in flight. The compute queue waits for it.
    pub fn start_trace(&mut self) -> &mut Self {
        self.add(Command::StartTrace)
    }

    /// Stops the trace here, with earlier work in flight.
    pub fn stop_trace(&mut self) -> &mut Self {
        self.add(Command::StopTrace)
    }

    /// Drops an engine's tokens for this many clocks from here, and then reports the loss.
    pub fn lose_packets(&mut self, engine: u8, clocks: u64) -> &mut Self {
        self.add(Command::LosePackets { engine, clocks })
    }
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Submit(Queue, Commands),
    Signal(Queue, u32),
    Wait(Queue, u32),
    Present,
    CpuGap(u64),
}

/// What a program gives the GPU. [`Frame::run`] turns it into a capture and the truth about it.
///
/// ```
/// use rgp_synth::{Frame, Gfx, Op, Pipeline, Queue, Shader, marker::sync};
/// let mut frame = Frame::new(Gfx::Gfx11);
/// let blur = frame.pipeline(Pipeline::compute("blur", Shader::new([Op::Load(400), Op::Wait, Op::Valu(8)]).vgprs(48)));
/// frame.submit(Queue::Graphics, |commands| {
///     commands.push("Blur").dispatch(blur, [10, 4, 1]).barrier(sync::WAIT_CS).pop();
/// });
/// let (capture, truth) = frame.run();
/// assert_eq!(truth.events[0].waves(), 40);
/// assert!(capture.legacy().starts_with(b"B00P"));
/// ```
#[derive(Clone, Debug)]
pub struct Frame {
    /// The GPU.
    pub gpu: Gpu,
    /// Decides the order of markers and the style of code objects. RADV at first.
    pub driver: Driver,
    /// Seeds all randomness.
    pub seed: u64,
    /// Relative standard deviation of an event's wave lifetimes from one seed to another. 0 at first.
    pub noise: f64,
    /// How much longer a clock lasts after each millisecond, as a share. 0 at first; gfx9 cannot show it.
    pub drift: f64,
    /// A mask of the engines whose first SIMD (gfx9: first CU) gives instruction tokens. 1 at first.
    pub instruction_engines: u32,
    /// Clocks between counter samples, if counters are wanted.
    pub counter_interval: Option<u32>,
    /// The size, a multiple of 32, at which an engine's buffer is full.
    pub buffer_bytes: usize,
    /// Whether the driver issues a marker event after each draw and dispatch.
    pub marker_events: bool,
    /// Whether launchers report the events that pass them.
    pub event_tokens: bool,
    pub(super) pipelines: Vec<Pipeline>,
    pub(super) steps: Vec<Step>,
}

impl Frame {
    /// An empty frame on [`Gpu::new`].
    pub fn new(gfx: Gfx) -> Self {
        Self {
            gpu: Gpu::new(gfx),
            driver: Driver::Radv,
            seed: 0,
            noise: 0.0,
            drift: 0.0,
            instruction_engines: 1,
            counter_interval: None,
            buffer_bytes: 1 << 30,
            marker_events: true,
            event_tokens: true,
            pipelines: Vec::new(),
            steps: Vec::new(),
        }
    }

    /// Adds a pipeline.
    pub fn pipeline(&mut self, pipeline: Pipeline) -> PipelineId {
        self.pipelines.push(pipeline);
        PipelineId(self.pipelines.len() - 1)
    }

    fn add(&mut self, step: Step) -> &mut Self {
        self.steps.push(step);
        self
    }

    /// Submits one command buffer. Its queue drains at the end.
    pub fn submit(&mut self, queue: Queue, record: impl FnOnce(&mut Commands)) -> &mut Self {
        self.add(Step::Submit(queue, Commands::record(record)))
    }

    /// Signals a semaphore once the queue gets there.
    pub fn signal(&mut self, queue: Queue, semaphore: u32) -> &mut Self {
        self.add(Step::Signal(queue, semaphore))
    }

    /// Holds the queue until a semaphore has been signalled.
    pub fn wait(&mut self, queue: Queue, semaphore: u32) -> &mut Self {
        self.add(Step::Wait(queue, semaphore))
    }

    /// Presents on the graphics queue.
    pub fn present(&mut self) -> &mut Self {
        self.add(Step::Present)
    }

    /// The CPU takes this many nanoseconds before its next call.
    pub fn cpu_gap(&mut self, ns: u64) -> &mut Self {
        self.add(Step::CpuGap(ns))
    }
}
