//! The command processors: they write markers and registers at once, and hand work to the launchers.

use std::collections::VecDeque;

use super::driver::Packet;
use super::engine::Item;
use super::{Action, Machine};
use crate::{Gfx, Lane, Pipe, Queue, Stage, StreamBuilder, event};

/// How many items a launcher holds before the command processor has to wait.
const LAUNCHER_DEPTH: usize = 32;

#[derive(Debug)]
pub(super) struct Processor {
    packets: VecDeque<Packet>,
    stalled: bool,
    /// Items not yet launched and waves not yet ended: compute, then graphics.
    pub(super) pending: [u64; 2],
    events: u64,
    /// Deals workgroups out to the launchers in turn.
    deal: u64,
}

impl Processor {
    pub(super) fn new(packets: Vec<Packet>) -> Self {
        Self { packets: packets.into(), stalled: false, pending: [0; 2], events: 0, deal: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.packets.is_empty()
    }
}

/// The queue that feeds a lane, and the index of its work in [`Processor::pending`].
pub(super) fn account(lane: Lane) -> (Queue, usize) {
    match lane {
        Lane::Compute(_) => (Queue::Compute, 0),
        Lane::CS => (Queue::Graphics, 0),
        Lane::Graphics(_) => (Queue::Graphics, 1),
    }
}

pub(super) fn pipe(queue: Queue) -> Pipe {
    [Pipe::GRAPHICS, Pipe::COMPUTE][queue as usize]
}

impl Machine<'_> {
    /// The most items that any of the queue's launchers holds.
    fn backlog(&self, queue: Queue) -> usize {
        let launchers = self.engines.iter().flat_map(|engine| &engine.launchers);
        launchers.filter(|it| account(it.lane).0 == queue).map(|it| it.items.len()).max().unwrap_or(0)
    }

    fn must_wait(&self, queue: Queue) -> bool {
        let Processor { packets, pending, .. } = &self.processors[queue as usize];
        match packets.front() {
            Some(&Packet::Drain { compute, graphics }) => compute && pending[0] > 0 || graphics && pending[1] > 0,
            Some(Packet::Launched) => self.backlog(queue) > 0,
            Some(Packet::Run { .. }) => self.backlog(queue) > LAUNCHER_DEPTH,
            Some(Packet::Wait(semaphore)) => !self.signalled.contains(semaphore),
            _ => false,
        }
    }

    pub(super) fn resume_processors(&mut self) {
        for queue in [Queue::Graphics, Queue::Compute] {
            if self.processors[queue as usize].stalled && !self.must_wait(queue) {
                self.processors[queue as usize].stalled = false;
                self.plan(self.now + 24, Action::Process(queue as u8));
            }
        }
    }

    /// Writes the same tokens to every engine, and says whether all kept them.
    fn broadcast(&mut self, queue: Queue, write: impl Fn(&mut StreamBuilder) -> &mut StreamBuilder) -> bool {
        let kept = self.engines.iter_mut().map(|engine| engine.trace(self.now, |stream| write(stream.on(pipe(queue)))));
        kept.filter(|kept| !kept).count() == 0
    }

    pub(super) fn process(&mut self, queue: Queue) {
        if self.must_wait(queue) {
            self.processors[queue as usize].stalled = true;
        } else if let Some(packet) = self.processors[queue as usize].packets.pop_front() {
            let clocks = self.execute(queue, packet);
            self.plan(self.now + clocks, Action::Process(queue as u8));
        }
    }

    /// Adds an event to the truth, if the trace is running and it is not there yet.
    fn issue(&mut self, index: usize) {
        if self.tracing && !std::mem::replace(&mut self.in_trace[index], true) {
            let now_ns = self.now_ns();
            let event = &mut self.work.events[index];
            event.start_ns = now_ns;
            event.end_ns = now_ns;
            self.issued.push(index);
        }
    }

    /// Gives the clocks that the packet takes.
    fn execute(&mut self, queue: Queue, packet: Packet) -> u64 {
        match packet {
            Packet::Open(index) | Packet::Close(index) => {
                let Some(Packet::Marker(words)) = self.processors[queue as usize].packets.pop_front() else {
                    unreachable!("a marker follows")
                };
                let kept = self.broadcast(queue, |stream| stream.marker(&words));
                let now_ns = self.now_ns();
                let event = &mut self.work.events[index];
                event.end_ns = now_ns;
                event.intact = event.intact && kept;
                if matches!(packet, Packet::Open(_)) {
                    self.issue(index);
                }
                return 16;
            }
            Packet::Marker(words) => {
                self.broadcast(queue, |stream| stream.marker(&words));
                return 16;
            }
            Packet::Reg(address, value) => {
                self.broadcast(queue, |stream| stream.reg(address, value));
                return 4;
            }
            Packet::Run { part, indexed, state } => {
                for (address, value) in state {
                    self.broadcast(queue, |stream| stream.reg(address, value));
                }
                let event = self.work.parts[part].event;
                if !self.work.events[event].marked {
                    self.issue(event);
                }
                self.hand_over(queue, part, indexed);
                return 64;
            }
            Packet::Event(id) => {
                self.send_event(queue, id);
                return 16;
            }
            Packet::Drained if self.frame.event_tokens && self.frame.gpu.gfx != Gfx::Gfx9 => {
                for lane in Lane::STAGES {
                    self.broadcast(queue, |stream| stream.event_drained(lane, event::END_OF_PIPE));
                }
            }
            Packet::Pause(clocks) => return clocks,
            Packet::NotBefore { ns } => return self.clock.clocks(ns).saturating_sub(self.now),
            Packet::Context(context) => {
                for engine in &mut self.engines {
                    engine.stream.context(context);
                }
            }
            Packet::Stamp(event, which) => self.work.queue_events[event].gpu_times[which] = self.clock.ticks(self.now),
            Packet::Signal(semaphore) => self.signalled.push(semaphore),
            Packet::Start => self.start_trace(),
            Packet::Stop => self.stop_trace(),
            Packet::Lose { engine, clocks } => {
                self.engines[usize::from(engine)].losing = true;
                self.plan(self.now + clocks, Action::EndLoss(engine));
            }
            Packet::Drain { .. } | Packet::Drained | Packet::Launched | Packet::Wait(_) => {}
        }
        0
    }

    /// Queues an item on `lane` in one engine, if it has that lane. The delays are those of an idle gfx1100.
    fn send(&mut self, engine: usize, lane: Lane, item: Item) {
        let Some(launcher) = self.engines[engine].launchers.iter_mut().find(|it| it.lane == lane) else { return };
        let arrival = match lane {
            Lane::CS | Lane::Compute(_) => self.now + 12,
            Lane::HS => self.now + 82,
            Lane::GS | Lane::VS => self.now + 92,
            Lane::Graphics(_) => self.now + 320,
        };
        launcher.items.push_back((arrival, item));
        let (queue, kind) = account(lane);
        self.processors[queue as usize].pending[kind] += 1;
        self.wake(engine, arrival);
    }

    fn send_event(&mut self, queue: Queue, id: u8) {
        let every_stage = [&Lane::STAGES[..], &[Lane::VS]].concat();
        let processor = &mut self.processors[queue as usize];
        processor.events += 1;
        let (lanes, serial) = match (queue, id) {
            (Queue::Compute, _) => (&[Lane::Compute(Pipe::COMPUTE)][..], 0),
            (_, event::CS_PARTIAL_FLUSH) => (&every_stage[..1], 0),
            (_, event::PS_PARTIAL_FLUSH | event::CONTEXT_DONE) => (&every_stage[1..], 0),
            _ => (&every_stage[..], processor.events),
        };
        if queue == Queue::Graphics {
            self.broadcast(queue, |stream| stream.issue_event(id));
        }
        for engine in 0..self.engines.len() {
            for &lane in lanes.iter() {
                self.send(engine, lane, Item::Event { id, serial });
            }
        }
    }

    /// Issues the draw or dispatch whose parts begin at `first`.
    fn hand_over(&mut self, queue: Queue, first: usize, indexed: bool) {
        let shader = &self.work.shaders[self.work.parts[first].shader];
        // A draw's initiator names its source of indices: a buffer, or counting.
        let index_source = if indexed { 0 } else { 2 };
        let (kind, initiator) = if shader.stage == Stage::Cs { (2, shader.initiator()) } else { (1, index_source) };
        if queue == Queue::Graphics {
            self.broadcast(queue, |stream| stream.reg_init(kind, initiator));
        }
        for part in first.. {
            let shader = self.work.parts[part].shader;
            let groups = self.work.parts[part].groups;
            let stage = self.work.shaders[shader].stage;
            let lanes: &[Lane] = match stage {
                Stage::Cs if queue == Queue::Compute => &[Lane::Compute(Pipe::COMPUTE)],
                Stage::Cs => &[Lane::CS],
                Stage::Hs => &[Lane::HS],
                Stage::Gs => &[Lane::GS],
                Stage::Vs => &[Lane::VS],
                Stage::Ps if self.frame.gpu.gfx == Gfx::Gfx9 => &[Lane::PS],
                Stage::Ps => &Lane::PACKERS,
            };
            let engines = self.engines.len();
            let deal = self.processors[queue as usize].deal;
            let step = (engines * lanes.len()) as u64;
            self.processors[queue as usize].deal += groups;
            for next in 0..step {
                let seat = ((deal + next) % step) as usize;
                let engine = seat % engines;
                let lane = lanes[seat / engines];
                let share = (next < groups).then_some(Item::Groups { part, next, step });
                let [begin, end] = [Item::Begin { shader }, Item::End].map(|item| (stage == Stage::Cs).then_some(item));
                for item in [begin, share, end].into_iter().flatten() {
                    self.send(engine, lane, item);
                }
            }
            if !self.work.parts[part].has_downstream {
                break;
            }
        }
    }
}
