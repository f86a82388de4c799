//! The launchers at work, and the waves that they start.

use super::engine::{Item, Shared};
use super::processor::{account, pipe};
use super::program::Instruction;
use super::truth::StageTruth;
use super::{Action, Machine};
use crate::{Count, Gfx, Lane, Place, Stage, event};

/// How much the lifetimes of one event's waves differ.
const WAVE_DEVIATION: f64 = 0.15;
/// The next draws' vertex waves start once a draw has no more than this many pixel waves left to launch.
const PIXEL_BACKLOG: u64 = 200;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wave {
    part: usize,
    shared: Shared,
    /// [`Machine::share_ns`] at its start.
    share_ns: f64,
}

fn is_vertex(stage: Stage) -> bool {
    !matches!(stage, Stage::Cs | Stage::Ps)
}

impl Machine<'_> {
    pub(super) fn wake(&mut self, engine: usize, time: u64) {
        if self.engines[engine].wake.is_none_or(|planned| time < planned) {
            self.engines[engine].wake = Some(time);
            self.plan(time, Action::Launch(engine as u8));
        }
    }

    /// Lets each launcher of the engine take one step, the one that has waited longest first.
    pub(super) fn launch(&mut self, engine: usize) {
        if self.engines[engine].wake.take_if(|planned| *planned == self.now).is_none() {
            return;
        }
        let launchers = &self.engines[engine].launchers;
        let order = &mut [0, 1, 2, 3, 4, 5, 6, 7][..launchers.len()];
        order.sort_by_key(|&at| launchers[at].busy_until);
        let mut next_look = u64::MAX;
        for &mut at in order {
            let launcher = &self.engines[engine].launchers[at];
            let Some(&(arrival, item)) = launcher.items.front() else { continue };
            let ready = arrival.max(launcher.busy_until);
            if ready > self.now {
                next_look = next_look.min(ready);
            } else if let Some(clocks) = self.step(engine, at, item) {
                self.engines[engine].launchers[at].busy_until = self.now + clocks;
                next_look = next_look.min(self.now + clocks);
            }
        }
        if next_look != u64::MAX {
            self.wake(engine, next_look);
        }
    }

    /// Acts on a launcher's first item if it can, and gives the clocks that this takes.
    fn step(&mut self, index: usize, at: usize, item: Item) -> Option<u64> {
        let now = self.now;
        let gfx = self.frame.gpu.gfx;
        let engine = &mut self.engines[index];
        let lane = engine.launchers[at].lane;
        let (queue, kind) = account(lane);
        let mut clocks = 4;
        match item {
            Item::Begin { shader: number } => {
                let shader = &self.work.shaders[number];
                let changed = engine.launchers[at].shader.replace(number) != Some(number);
                let state = shader.compute_state(gfx).into_iter().filter(|_| changed);
                engine.trace(now, |stream| {
                    let stream = state
                        .fold(stream.on(pipe(queue)), |stream, (address, value)| stream.compute_reg(address, value));
                    stream.launch(shader.initiator())
                });
            }
            Item::End if gfx == Gfx::Gfx9 => {}
            Item::End => _ = engine.trace(now, |stream| stream.on(pipe(queue)).compute_reg(0x7E, 0)),
            Item::Event { id, serial } => {
                if engine.launchers[at].upstream.is_some_and(|upstream| engine.launchers[upstream].passed < serial) {
                    return None;
                }
                let launcher = &mut engine.launchers[at];
                launcher.passed = launcher.passed.max(serial);
                launcher.shader.take_if(|_| id == event::TRACE_START);
                if kind == 0 {
                    engine.trace(now, |stream| stream.on(pipe(queue)).compute_reg(0xFF, id.into()));
                }
                if self.frame.event_tokens {
                    engine.trace(now, |stream| {
                        if id == event::TRACE_MARKER { stream.marker_event(lane) } else { stream.event(lane, id) }
                    });
                }
            }
            Item::Groups { part, next, step } => {
                clocks = self.start_group(index, lane, part, next)?;
                if next + step < self.work.parts[part].groups {
                    self.engines[index].launchers[at].items[0].1 = Item::Groups { part, next: next + step, step };
                    return Some(clocks);
                }
            }
        }
        self.engines[index].launchers[at].items.pop_front();
        self.processors[queue as usize].pending[kind] -= 1;
        Some(clocks)
    }

    /// Vertices' outputs wait in a small buffer, so a draw's vertex waves cannot get far ahead of earlier pixels.
    fn has_room_for_vertices(&self, engine: usize, index: usize) -> bool {
        let engine = &self.engines[engine];
        let packers = engine.launchers.iter().filter(|launcher| launcher.lane == Lane::PS);
        let behind = packers.flat_map(|launcher| &launcher.items).any(|&(_, item)| {
            matches!(item, Item::Groups { part, next, .. } if part < index && self.work.parts[part].groups - next > PIXEL_BACKLOG)
        });
        !behind && engine.vertex_waves < engine.slots() / 2
    }

    fn start_group(&mut self, engine: usize, lane: Lane, index: usize, group: u64) -> Option<u64> {
        let part = &self.work.parts[index];
        let stage = self.work.shaders[part.shader].stage;
        let needs = self.work.shaders[part.shader].resources;
        // A stage gets no further than the share of the one before it that has ended.
        if part.has_upstream
            && let upstream = &self.work.parts[index - 1]
            && upstream.ended_waves * part.groups <= group * upstream.groups
        {
            return None;
        }
        if is_vertex(stage) && !self.has_room_for_vertices(engine, index) {
            return None;
        }
        let threads = (part.threads * (group + 1) / part.groups - part.threads * group / part.groups) as u32;
        let waves = threads.div_ceil(needs.wave_size);
        let mut places = Vec::new();
        let shared = self.engines[engine].allocate(&needs, waves, &mut places)?;
        let in_tail = group + u64::from(part.tail.0) >= part.groups;
        let effort = part.effort * if in_tail { part.tail.1 } else { 1.0 };

        let mut last = (0, 0);
        for (at, place) in (0..).zip(places) {
            let lanes = (threads - at * needs.wave_size).min(needs.wave_size);
            let end = self.now + self.start_wave(engine, lane, place, index, lanes as u8, effort);
            self.plan(end, Action::EndWave(engine as u8, place));
            let slot = self.engines[engine].slot_index(place);
            self.waves[engine][slot] = Wave { part: index, shared: Shared::default(), share_ns: self.share_ns };
            last = last.max((end, slot));
        }
        self.waves[engine][last.1].shared = shared;
        Some(match stage {
            Stage::Cs => 4 * u64::from(waves),
            Stage::Ps => 16,
            _ => needs.wave_size.into(),
        })
    }

    /// Gives the wave's lifetime.
    fn start_wave(&mut self, engine: usize, lane: Lane, place: Place, part: usize, lanes: u8, effort: f64) -> u64 {
        let part = &self.work.parts[part];
        let now_ns = self.now_ns();
        let shader = &self.work.shaders[part.shader];
        let event = &mut self.work.events[part.event];
        let count = if shader.resources.wave_size == 32 { Count::wave32(lanes) } else { Count::wave64(lanes) };
        event.intact &= self.engines[engine].trace(self.now, |stream| stream.wave_start_on(place, lane, count));
        let truth =
            event.stages.entry(shader.stage).or_insert_with(|| StageTruth { start_ns: now_ns, ..Default::default() });
        truth.waves += 1;
        truth.threads += u64::from(lanes);

        self.in_flight += 1;
        self.engines[engine].vertex_waves += u32::from(is_vertex(shader.stage));
        self.processors[part.queue as usize].pending[account(lane).1] += 1;
        if let Some(sampler) = &mut self.sampler {
            sampler.count(part.shader, self.now, 1);
        }

        let on_traced_simd =
            (place.array, place.unit) == (0, 0) && (place.simd == 0 || self.frame.gpu.gfx == Gfx::Gfx9);
        if !on_traced_simd || self.frame.instruction_engines >> engine & 1 == 0 {
            return (shader.clocks * effort * self.rng.factor(WAVE_DEVIATION)) as u64 + 4;
        }
        let mut tokens = Vec::new();
        let hit = |instruction: &Instruction| *truth.hits.entry(instruction.offset).or_default() += 1;
        let lifetime = shader.program.walk(effort, &mut self.rng, hit, |after, token| tokens.push((after, token)));
        for (after, token) in tokens {
            self.plan(self.now + after, Action::Report(engine as u8, place, token));
        }
        lifetime
    }

    pub(super) fn end_wave(&mut self, index: usize, place: Place) {
        let now_ns = self.now_ns();
        let engine = &mut self.engines[index];
        let wave = self.waves[index][engine.slot_index(place)];
        let part = &mut self.work.parts[wave.part];
        let shader = &self.work.shaders[part.shader];
        let event = &mut self.work.events[part.event];
        event.intact &= engine.trace(self.now, |stream| stream.wave_end(place));
        event.attributed_ns += self.share_ns - wave.share_ns;
        event.stages.entry(shader.stage).or_default().end_ns = now_ns;
        self.truth.unowned_waves += u64::from(self.tracing && !self.in_trace[part.event]);

        part.ended_waves += 1;
        self.in_flight -= 1;
        engine.release(place, &shader.resources, wave.shared);
        engine.vertex_waves -= u32::from(is_vertex(shader.stage));
        self.processors[part.queue as usize].pending[usize::from(shader.stage != Stage::Cs)] -= 1;
        if let Some(sampler) = &mut self.sampler {
            sampler.count(part.shader, self.now, -1);
        }
        let unblocked = if part.has_downstream { 0..self.engines.len() } else { index..index + 1 };
        for engine in unblocked {
            self.wake(engine, self.now + 4);
        }
    }
}
