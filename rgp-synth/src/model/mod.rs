//! A small GPU, simulated action by action. The command processors run ahead of the launchers, which start waves in
//! order as slots, registers and LDS allow. A wave's lifetime does not depend on what runs beside it.

mod clock;
mod driver;
mod encodings;
mod engine;
mod frame;
mod generate;
mod graphics;
mod launch;
mod pipeline;
mod processor;
mod program;
mod rng;
mod sampler;
mod truth;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub use frame::{Commands, Frame, PipelineId, Work};
pub use graphics::{Image, ImageFormat, RasterState};
pub use pipeline::{Pipeline, Shader};
pub use program::Op;
pub(crate) use rng::Rng;
pub use truth::{Event, Kind, StageTruth, Truth};

use crate::{Capture, Gfx, Place, Queue};
use clock::Clock;
use driver::Recording;
use engine::Engine;
use launch::Wave;
use processor::Processor;
use program::Token;
use sampler::Sampler;

/// The first engine's clock 0 lies this far before the trace's first token; the others' lie in between.
const HEAD_START: u64 = 2048;
/// Samples fall on ticks of the reference clock, so that they cost the reader no accuracy.
const REALTIME_PERIOD_NS: u64 = 2000;
/// The CPU's clock at the beginning.
const CPU_EPOCH_NS: u64 = 9_000_000_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    Process(u8),
    Launch(u8),
    Report(u8, Place, Token),
    EndWave(u8, Place),
    EndLoss(u8),
}

struct Machine<'a> {
    frame: &'a Frame,
    work: Recording,
    clock: Clock,
    rng: Rng,
    /// Shader clocks.
    now: u64,
    /// Actions of the same time happen in the order they were planned.
    agenda: BinaryHeap<Reverse<(u64, u64, Action)>>,
    planned: u64,
    processors: [Processor; 2],
    signalled: Vec<u32>,
    engines: Vec<Engine>,
    /// By engine and slot.
    waves: Vec<Vec<Wave>>,
    sampler: Option<Sampler>,
    next_counter_sample: u64,
    /// In nanoseconds and in clocks.
    next_realtime: (u64, u64),
    tracing: bool,
    /// The wall time of the time line's zero, once the trace has begun.
    origin_ns: Option<f64>,
    /// The events that the trace has seen, in order.
    issued: Vec<usize>,
    /// For each event, whether it is among those.
    in_trace: Vec<bool>,
    in_flight: u32,
    busy_ns: f64,
    /// The time so far, with each instant divided by the waves in flight.
    share_ns: f64,
    truth: Truth,
}

impl Frame {
    /// Runs the frame.
    ///
    /// # Panics
    /// If it cannot finish: a semaphore is never signalled, or a workgroup is too large for a unit.
    pub fn run(&self) -> (Capture, Truth) {
        let mut machine = Machine::new(self);
        while let Some(Reverse((time, _, action))) = machine.agenda.pop() {
            machine.advance(time);
            machine.act(action);
        }
        machine.finish()
    }
}

impl<'a> Machine<'a> {
    fn new(frame: &'a Frame) -> Self {
        let mut work = driver::record(frame);
        let engines: Vec<_> = (0..frame.gpu.engines).map(|index| Engine::new(frame, index)).collect();
        let slowing = if frame.gpu.gfx == Gfx::Gfx9 { 0.0 } else { frame.drift / 1e6 };
        let mut machine = Self {
            frame,
            clock: Clock { ghz: frame.gpu.clock_hz as f64 / 1e9, slowing },
            rng: Rng(!frame.seed),
            now: 0,
            agenda: BinaryHeap::new(),
            planned: 0,
            processors: std::mem::take(&mut work.packets).map(Processor::new),
            signalled: Vec::new(),
            waves: engines.iter().map(|engine| vec![Wave::default(); engine.slots() as usize]).collect(),
            engines,
            sampler: frame.counter_interval.map(|interval| Sampler::new(interval, work.shaders.len())),
            in_trace: vec![false; work.events.len()],
            work,
            next_counter_sample: frame.counter_interval.map_or(u64::MAX, u64::from),
            next_realtime: (0, if frame.gpu.gfx == Gfx::Gfx9 { u64::MAX } else { 0 }),
            tracing: false,
            origin_ns: None,
            issued: Vec::new(),
            in_flight: 0,
            busy_ns: 0.0,
            share_ns: 0.0,
            truth: Truth { complete: true, ..Truth::default() },
        };
        for queue in 0..2 {
            machine.plan(HEAD_START, Action::Process(queue));
        }
        machine
    }

    fn plan(&mut self, time: u64, action: Action) {
        self.planned += 1;
        self.agenda.push(Reverse((time, self.planned, action)));
    }

    fn now_ns(&self) -> i64 {
        (self.clock.ns(self.now) - self.origin_ns.unwrap_or(0.0)).round() as i64
    }

    fn advance(&mut self, time: u64) {
        while let (ns, due) = self.next_realtime
            && due <= time
        {
            for engine in &mut self.engines {
                engine.trace(due, |stream| stream.realtime(Clock::ticks_at_ns(ns)));
            }
            self.next_realtime = (ns + REALTIME_PERIOD_NS, self.clock.clocks(ns + REALTIME_PERIOD_NS));
        }
        while self.next_counter_sample <= time
            && let Some(sampler) = &mut self.sampler
        {
            let due = self.next_counter_sample;
            sampler.sample(&self.frame.gpu, &self.work.shaders, due, self.tracing.then(|| self.clock.ticks(due)));
            self.next_counter_sample += u64::from(sampler.counters.interval);
        }
        if self.tracing && self.in_flight > 0 && time > self.now {
            let passed = self.clock.ns(time) - self.clock.ns(self.now);
            self.busy_ns += passed;
            self.share_ns += passed / f64::from(self.in_flight);
        }
        self.now = time;
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Process(queue) => self.process([Queue::Graphics, Queue::Compute][usize::from(queue)]),
            Action::Launch(engine) => self.launch(engine.into()),
            Action::EndWave(engine, place) => self.end_wave(engine.into(), place),
            Action::Report(engine, wave, token) => {
                self.engines[usize::from(engine)].trace(self.now, |stream| match token {
                    Token::Valu => stream.valu(wave),
                    Token::Immed => stream.immed(wave),
                    Token::Inst(op) => stream.inst(wave, op),
                    Token::Ready => stream.wave_ready(wave),
                    Token::Data(value) => stream.shader_data(wave, value),
                });
            }
            Action::EndLoss(engine) => {
                let engine = &mut self.engines[usize::from(engine)];
                engine.losing = false;
                engine.dropped = true;
                engine.trace(self.now, |stream| stream.packet_lost());
            }
        }
        self.resume_processors();
    }

    fn start_trace(&mut self) {
        let zero = self.now - HEAD_START;
        for (index, engine) in (0..).zip(&mut self.engines) {
            engine.zero = Some(zero + index * 700 % HEAD_START);
        }
        self.tracing = true;
        self.origin_ns = Some(self.clock.ns(zero));
        // A wave older than the trace counts from its beginning.
        if self.in_flight > 0 {
            self.busy_ns += self.now_ns() as f64;
        }
    }

    fn stop_trace(&mut self) {
        for engine in &mut self.engines {
            engine.zero = None;
        }
        self.tracing = false;
        self.truth.complete = false;
    }

    fn finish(mut self) -> (Capture, Truth) {
        assert!(
            self.processors.iter().all(Processor::is_done),
            "a semaphore is never signalled or a workgroup cannot fit"
        );
        self.advance(self.clock.clocks(self.clock.ns(self.now) as u64 + 2 * REALTIME_PERIOD_NS));

        let mut events: Vec<_> = self.work.events.into_iter().map(Some).collect();
        let mut truth = self.truth;
        truth.events = self.issued.iter().filter_map(|&event| events[event].take()).collect();
        for event in &mut truth.events {
            event.start_ns = event.stages.values().map(|stage| stage.start_ns).min().unwrap_or(event.start_ns);
            event.end_ns = event.stages.values().map(|stage| stage.end_ns).max().unwrap_or(event.end_ns);
        }
        truth.busy_ns = self.busy_ns.round() as i64;
        truth.complete &= self.engines.iter().all(|engine| !engine.dropped);

        for event in &mut self.work.queue_events {
            event.cpu_time += CPU_EPOCH_NS;
        }
        let frame = self.frame;
        let capture = Capture {
            gpu: frame.gpu.clone(),
            driver: frame.driver,
            instruction_engines: frame.instruction_engines,
            buffer_bytes: frame.buffer_bytes as u64,
            code: self.work.code,
            queue_events: self.work.queue_events,
            calibration: Some([CPU_EPOCH_NS, Clock::ticks_at_ns(0)]),
            counters: self.sampler.map(|sampler| sampler.counters),
            ..Capture::new(frame.gpu.gfx, self.engines.iter_mut().map(Engine::finish))
        };
        (capture, truth)
    }
}
