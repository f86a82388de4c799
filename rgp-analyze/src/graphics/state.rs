//! The graphics state of a whole capture.

use rgp_format::marker::CallKind;
use rgp_format::sqtt::graphics::{BoundTarget, ContextRegisters, FixedFunctionState, Topology};
use rgp_format::sqtt::{Initiator, Issued, TokenKind};

use super::context_rolls::RollCause;
use super::passes::{DrawRun, is_same_pass};
use super::replay::{PipeReplay, ReachedDraw};
use super::targets::TargetList;
use crate::error::Error;
use crate::ids::EventNumber;
use crate::timeline::data::Timeline;
use crate::timeline::recording::Recording;

/// What the registers held at a draw's initiator.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DrawState {
    pub(crate) pass: Option<u32>,
    pub(crate) fixed_function: FixedFunctionState,
    /// The writes since the draw before; `None` if none is seen, or some may be lost.
    pub(crate) roll_cause: Option<RollCause>,
    /// The trace does not show enough to say whether it belongs to a pass, or to which.
    pub(crate) is_pass_unknown: bool,
}

#[derive(Default)]
pub(crate) struct GraphicsState {
    /// By event, up to the last draw.
    draws: Vec<DrawState>,
    pub(crate) passes: Vec<DrawRun>,
    targets: TargetList,
}

impl GraphicsState {
    /// `read` hands over a recording's register writes, initiators and losses in order, and perhaps other tokens.
    pub(crate) fn new(
        timeline: &Timeline,
        read: impl Fn(&Recording, &mut dyn FnMut(TokenKind)) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut state = Self::default();
        for recording in &timeline.recordings {
            let mut pipes = pipes_with_draws(timeline, recording);
            if !pipes.is_empty() {
                read(recording, &mut |token| state.feed(timeline, &mut pipes, token))?;
            }
        }
        Ok(state)
    }

    /// Nothing is known of an event that is no draw, or one that was skipped.
    pub(crate) fn draw(&self, event: EventNumber) -> DrawState {
        self.draws.get(event.index()).copied().unwrap_or_default()
    }

    /// By first use in a pass.
    pub(crate) fn targets(&self) -> &[BoundTarget] {
        &self.targets.targets
    }

    fn feed(&mut self, timeline: &Timeline, pipes: &mut [PipeReplay], token: TokenKind) {
        match token {
            TokenKind::PacketLost => self.forget(pipes),
            TokenKind::Register(write) => {
                // The token that was dropped may have been any queue's.
                if write.after_drop {
                    self.forget(pipes);
                }
                if let Some(pipe) = pipes.iter_mut().find(|pipe| pipe.queue == write.queue) {
                    pipe.write(write);
                }
            }
            TokenKind::Initiator(Initiator { queue, issued: Issued::Draw { .. }, .. }) => {
                if let Some(pipe) = pipes.iter_mut().find(|pipe| pipe.queue == queue)
                    && let Some(draw) = pipe.initiator()
                {
                    self.add_draw(timeline, pipe, draw);
                }
            }
            _ => {}
        }
    }

    fn forget(&mut self, pipes: &mut [PipeReplay]) {
        for pipe in pipes {
            pipe.forget();
            self.cut_pass(pipe);
        }
    }

    /// Ends the pipe's open pass without knowing whether it went on.
    fn cut_pass(&mut self, pipe: &mut PipeReplay) {
        if let Some((pass, _)) = pipe.open_pass.take() {
            self.passes[pass as usize].is_cut = true;
        }
    }

    fn add_draw(&mut self, timeline: &Timeline, pipe: &mut PipeReplay, ReachedDraw { event, cause }: ReachedDraw) {
        let mut fixed_function = pipe.registers.fixed_function_state();
        let is_mesh = timeline.events[event].call_kind == CallKind::Mesh;
        if is_mesh {
            fixed_function.topology = None;
        }
        // The driver's clears, copies and resolves belong to no pass, and end none. Their call does not tell them apart.
        let is_drivers = fixed_function.topology == Some(Topology::RectangleList);
        let is_programs = is_mesh || (fixed_function.topology.is_some() && !is_drivers);
        let pass = if is_programs { self.join_pass(pipe, event) } else { None };
        let is_pass_unknown = pass.is_none() && !is_drivers;
        if is_pass_unknown {
            self.cut_pass(pipe);
        }
        if self.draws.len() <= event.index() {
            self.draws.resize(event.index() + 1, DrawState::default());
        }
        self.draws[event] = DrawState { pass, fixed_function, roll_cause: cause, is_pass_unknown };
    }

    /// Adds a draw to the open pass, or to a new one. `None` if its targets are not known.
    fn join_pass(&mut self, pipe: &mut PipeReplay, event: EventNumber) -> Option<u32> {
        let targets = pipe.registers.targets()?;
        let pass = match &pipe.open_pass {
            Some((pass, open_targets)) if is_same_pass(open_targets, &targets) => *pass,
            _ => {
                let pass = self.passes.len() as u32;
                self.passes.push(DrawRun::new(&targets, pipe.registers.rasterised_samples(), &mut self.targets));
                pipe.open_pass = Some((pass, targets));
                pass
            }
        };
        self.passes[pass as usize].events.push(event);
        Some(pass)
    }
}

/// A replay for each pipe that drew, if the events were made from this recording and its registers are known.
fn pipes_with_draws(timeline: &Timeline, recording: &Recording) -> Vec<PipeReplay> {
    let mut pipes: Vec<PipeReplay> = Vec::new();
    for number in recording.events() {
        let event = &timeline.events[number];
        let Some((queue, draw)) = event.queue.zip(event.work().and_then(|work| work.draw)) else { continue };
        let index = pipes.iter().position(|pipe| pipe.queue == queue).unwrap_or(pipes.len());
        if index == pipes.len() {
            let Some(registers) = ContextRegisters::new(recording.trace.header.gfx()) else { break };
            pipes.push(PipeReplay::new(queue, registers));
        }
        pipes[index].expect(number, draw.initiators);
    }
    pipes
}
