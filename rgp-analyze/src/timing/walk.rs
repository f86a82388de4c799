//! Follows a wave through its code. Tokens carry no program counter, so each is given to the next instruction, and
//! checked against it.

use std::collections::VecDeque;
use std::ops::Range;

use rgp_format::Gfx;
use rgp_format::isa::{Category, Emits, Flow};
use rgp_format::sqtt::Header;

use super::execution::Execution;
use super::plan::TracedStage;
use crate::code::function::{Function, Functions, InstructionId, Row};
use crate::code::token_kinds::TokenKinds;

/// Executions that a walk leaves for later while the wave goes on. Barriers look ahead, and a jump's target comes up to 22
/// clocks after it.
const LOOKAHEAD: usize = 64;
/// A wrong shader shows within a few tokens. A wave that fails among its first was never in this code at all.
const PROBATION: u64 = 32;

/// Instructions that a wave ran one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    /// The first; `None` for an execution that only marks where a gap in the walk begins or ends.
    pub(crate) spot: Option<InstructionId>,
    pub(crate) len: u32,
    /// The last is a branch that was taken.
    pub(crate) ends_taken: bool,
}

/// A stretch of a wave's way through its code.
#[derive(Default)]
pub(crate) struct Path {
    /// One for each instruction of the runs, with one more before and after them.
    executions: Vec<Execution>,
    pub(crate) runs: Vec<Run>,
}

impl Path {
    /// The runs that lie in code, each with the range of its executions. There is an execution on either side of it.
    pub(crate) fn placed(&self) -> impl Iterator<Item = (InstructionId, bool, Range<usize>)> {
        let mut next = 1;
        self.runs.iter().filter_map(move |run| {
            let first = next;
            next += run.len as usize;
            Some((run.spot?, run.ends_taken, first..next))
        })
    }

    pub(crate) fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn extend(&mut self, spot: InstructionId, executions: &[Execution]) {
        let len = executions.len() as u32;
        self.executions.extend_from_slice(executions);
        match self.runs.last_mut() {
            Some(last) if !last.ends_taken && last.spot.map(|first| first.after(last.len)) == Some(spot) => {
                last.len += len
            }
            _ => self.runs.push(Run { spot: Some(spot), len, ends_taken: false }),
        }
    }

    fn mark(&mut self, time: u64) {
        self.executions.push(Execution::instant(time));
        self.runs.push(Run { spot: None, len: 1, ends_taken: false });
    }

    fn end(&self) -> u64 {
        self.executions.last().map_or(0, |execution| execution.end())
    }
}

/// What is known of the wave beyond the executions at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rest {
    GoesOn,
    /// It ended at this time.
    Ended(u64),
    /// The trace shows no more of it.
    Cut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    At(InstructionId),
    /// In the trap handler, whose code is not in the capture.
    Trapped,
    /// Nowhere known, until a jump says where it goes.
    Lost,
    Ended,
}

/// What became of a wave.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    pub(crate) has_tokens: bool,
    /// Its instructions that are in the tables.
    pub(crate) placed: u64,
    /// It stopped matching its code.
    pub(crate) strayed: bool,
    /// It jumped out of the capture's code, or met an instruction that no token lets us follow.
    pub(crate) left: bool,
    pub(crate) trapped: bool,
    pub(crate) cut: bool,
}

pub(crate) struct Walk<'a> {
    functions: Functions<'a>,
    header: Header,
    sample: &'a TracedStage,
    /// `None` until the first token, so that code is decoded only where it was traced.
    state: Option<State>,
    /// The last executions of the path so far. The last instruction is timed only once the next is known.
    tail: (Execution, Option<(Execution, Run)>),
    /// Where its indirect jumps go, in order.
    pub(crate) targets: VecDeque<Option<u64>>,
    pub(crate) outcome: Outcome,
}

impl<'a> Walk<'a> {
    /// A wave that `is_restored` begins in the trap handler.
    pub(crate) fn new(
        functions: Functions<'a>,
        header: Header,
        sample: &'a TracedStage,
        time: u64,
        is_restored: bool,
    ) -> Self {
        let (state, tail) = (is_restored.then_some(State::Trapped), (Execution::instant(time), None));
        Self { functions, header, sample, state, tail, targets: VecDeque::new(), outcome: Outcome::default() }
    }

    /// Whether one of the executions of these kinds is a jump whose target has yet to come.
    pub(crate) fn awaits_target(&self, kinds: impl ExactSizeIterator<Item = TokenKinds>) -> bool {
        let can_jump = || self.sample.entry.is_some_and(|entry| self.functions.get(entry.shader as u32).has_jumps);
        let is_jump = |kind: &TokenKinds| kind.meets(TokenKinds::JUMP | TokenKinds::TRAP_RETURN);
        kinds.len() > 0 && can_jump() && kinds.filter(is_jump).count() > self.targets.len()
    }

    /// Replaces `path` with the way that `executions` take, and removes those that it used.
    pub(crate) fn advance(&mut self, executions: &mut Vec<Execution>, rest: Rest, path: &mut Path) {
        path.executions.clear();
        path.runs.clear();
        self.outcome.has_tokens |= !executions.is_empty();
        let Some(entry) = self.sample.entry.filter(|_| self.outcome.has_tokens) else { return executions.clear() };
        let (before, last) = self.tail;
        path.executions.extend([before].into_iter().chain(last.map(|(execution, _)| execution)));
        path.runs.extend(last.map(|(_, run)| run));

        let mut state = match self.state.or_else(|| self.functions.entry(entry).map(State::At)) {
            Some(state) => state,
            None => self.stray(path),
        };
        let count = if rest == Rest::GoesOn { executions.len().saturating_sub(LOOKAHEAD) } else { executions.len() };
        let mut next = 0;
        while next < count {
            let used;
            (state, used) = match state {
                State::At(spot) => self.run(spot, &mut executions[next..], count - next, rest, path),
                State::Ended => (self.stray(path), 0),
                _ => (self.pass_over(state, executions[next], path), 1),
            };
            next += used;
        }
        executions.drain(..next);
        self.state = Some(state);
        match rest {
            Rest::GoesOn => self.keep_tail(path),
            Rest::Ended(time) => self.end(state, time, path),
            Rest::Cut => {
                self.outcome.cut = state != State::Ended;
                path.executions.push(Execution::instant(path.end()));
            }
        }
    }

    /// Places up to `most` executions from `spot`, as far as the first that needs thought. Gives the number used.
    fn run(
        &mut self,
        spot: InstructionId,
        executions: &mut [Execution],
        most: usize,
        rest: Rest,
        path: &mut Path,
    ) -> (State, usize) {
        let routine = self.functions.get(spot.function);
        let passes = routine.passes.get(spot.row as usize..).unwrap_or_default();
        let plain = passing(&executions[..most], passes);
        if plain > 0 {
            self.place(spot, &executions[..plain], path);
        }
        let spot = spot.after(plain as u32);
        let (state, used) = match plain < most {
            true => self.step(routine, spot, &mut executions[plain..], rest, path),
            false => (State::At(spot), 0),
        };
        (state, plain + used)
    }

    /// Gives the row at `spot` its executions: as a rule the first, but some take none or two.
    fn step(
        &mut self,
        routine: &Function,
        spot: InstructionId,
        executions: &mut [Execution],
        rest: Rest,
        path: &mut Path,
    ) -> (State, usize) {
        let (execution, onward) = (executions[0], State::At(spot.after(1)));
        if execution.kind.meets(TokenKinds::TRAP | TokenKinds::HALT) {
            self.outcome.trapped = true;
            path.mark(execution.start());
            return (State::Trapped, 1);
        }
        let Some(row) = routine.rows.get(spot.row as usize) else { return (self.stray(path), 0) };
        let (instruction, fits) = (&row.instruction, row.accepts.meets(execution.kind));
        let (placed, state, used) = match (instruction.emits, instruction.flow) {
            _ if execution.kind == TokenKinds::TAKEN && fits => match row.target {
                Some(row) => (execution, State::At(InstructionId { row, ..spot }), 1),
                None => return (self.stray(path), 0),
            },
            _ if execution.kind.meets(TokenKinds::JUMP | TokenKinds::TRAP_RETURN) && fits => {
                (execution, self.jump(), 1)
            }
            (Emits::BarrierWait, _) if self.is_suppressed(executions, &routine.rows[spot.row as usize + 1..]) => (
                Execution::new(path.end(), take_wait(&mut executions[0]).max(path.end()), 0, TokenKinds::IMMEDIATE),
                onward,
                0,
            ),
            // Up to gfx11 the token marks the arrival, and the barrier lasts until the wave's next.
            _ if execution.kind == TokenKinds::BARRIER && fits && self.header.gfx() < Gfx::Gfx12 => {
                let until = executions.get_mut(1).map(take_wait).or(rest.time()).unwrap_or(0);
                (
                    Execution::new(execution.start(), until.saturating_sub(1).max(execution.time), 1, execution.kind),
                    onward,
                    1,
                )
            }
            // Before gfx10 a message marks the arrival, and an immediate token the release.
            (Emits::Barrier, _) if fits && !execution.kind.is_wait() && is_immediate(executions.get(1)) => {
                (Execution::new(execution.start(), executions[1].end(), 0, TokenKinds::IMMEDIATE), onward, 2)
            }
            (Emits::Issue, Flow::End) if fits => (execution, State::Ended, 1),
            (_, Flow::End) => return (self.stray(path), 0),
            (_, Flow::Untraced) if fits => {
                self.outcome.left = true;
                (execution, State::Lost, 1)
            }
            _ if fits && row.is_scaled_matrix() => {
                (with_scale_load(execution, path.end(), executions.get(1)), onward, 1)
            }
            _ if fits => (execution, onward, 1),
            // No real trace has shown whether each export has exactly one token. AMD's decoder passes over both.
            _ if execution.kind == TokenKinds::EXPORT => return (State::At(spot), 1),
            _ if instruction.category == Category::Export => (Execution::instant(execution.issue()), onward, 0),
            _ => return (self.stray(path), 0),
        };
        self.place(spot, &[placed], path);
        if let Some(run) = path.runs.last_mut().filter(|_| placed.kind.meets(TokenKinds::TAKEN | TokenKinds::JUMP)) {
            run.ends_taken = true;
        }
        if state == State::Lost {
            path.mark(executions.get(used).map_or(execution.end(), |next| next.issue()));
        }
        (state, used)
    }

    /// gfx12's `s_barrier_wait` has a token only if there are more immediate ones than the instructions after it need.
    fn is_suppressed(&self, executions: &[Execution], later: &[Row]) -> bool {
        let needed =
            later.iter().take(LOOKAHEAD - 1).take_while(|row| row.instruction.emits == Emits::Immediate).count();
        let has_own =
            executions[0].kind == TokenKinds::BARRIER || (0..=needed).all(|index| is_immediate(executions.get(index)));
        self.header.suppresses_barrier_waits() && !has_own
    }

    /// Takes an execution of a wave that is not in known code.
    fn pass_over(&mut self, state: State, execution: Execution, path: &mut Path) -> State {
        if !execution.kind.meets(TokenKinds::JUMP | TokenKinds::TRAP_RETURN) {
            return if execution.kind == TokenKinds::TRAP { State::Trapped } else { state };
        }
        // RDNA's handler has a token of its own for returning, so its other jumps stay within it.
        if state == State::Trapped && execution.kind == TokenKinds::JUMP && self.header.gfx() >= Gfx::Gfx10_1 {
            self.targets.pop_front();
            return state;
        }
        path.mark(execution.end());
        self.jump()
    }

    fn jump(&mut self) -> State {
        let target = self.targets.pop_front().flatten();
        let spot = target.and_then(|address| self.functions.find(address, self.sample.load_time));
        self.outcome.left |= spot.is_none();
        spot.map_or(State::Lost, State::At)
    }

    fn place(&mut self, spot: InstructionId, executions: &[Execution], path: &mut Path) {
        self.outcome.placed += executions.len() as u64;
        path.extend(spot, executions);
    }

    #[cold]
    fn stray(&mut self, path: &mut Path) -> State {
        self.outcome.strayed = true;
        let in_path: u64 = path.runs.iter().filter(|run| run.spot.is_some()).map(|run| u64::from(run.len)).sum();
        if self.outcome.placed < PROBATION && in_path == self.outcome.placed {
            self.outcome.placed = 0;
            path.runs.clear();
            path.executions.truncate(1);
        }
        path.mark(path.end());
        State::Lost
    }

    fn keep_tail(&mut self, path: &mut Path) {
        let (Some(run), &[.., before, last]) = (path.runs.pop(), &path.executions[..]) else { return };
        self.tail = (before, Some((last, Run { spot: run.spot.map(|spot| spot.after(run.len - 1)), len: 1, ..run })));
        path.runs.extend((run.len > 1).then_some(Run { len: run.len - 1, ends_taken: false, ..run }));
    }

    /// From gfx10 `s_endpgm` has no token. It lasts until the wave has ended.
    fn end(&mut self, mut state: State, time: u64, path: &mut Path) {
        while let State::At(spot) = state {
            let instruction = self.functions.get(spot.function).rows.get(spot.row as usize).map(|row| &row.instruction);
            state = match instruction.map(|one| (one.emits, one.flow, one.category)) {
                Some((Emits::Nothing, Flow::End, _)) => State::Ended,
                Some((Emits::BarrierWait, ..) | (.., Category::Export)) => State::At(spot.after(1)),
                _ => self.stray(path),
            };
            if state != State::Lost {
                self.place(spot, &[Execution::new(path.end(), time.max(path.end()), 0, TokenKinds::IMMEDIATE)], path);
            }
        }
        path.executions.push(Execution::instant(time.max(path.end())));
    }
}

impl Rest {
    fn time(self) -> Option<u64> {
        if let Self::Ended(time) = self { Some(time) } else { None }
    }
}

/// The number of executions from the first that each pass their row.
#[inline(always)]
fn passing(executions: &[Execution], passes: &[TokenKinds]) -> usize {
    let is_passing = |(execution, passes): (&Execution, &TokenKinds)| passes.meets(execution.kind);
    let eights = executions.as_chunks::<8>().0.iter().zip(passes.as_chunks::<8>().0);
    let mut count = 0;
    for (executions, passes) in eights {
        if let Some(failing) = executions.iter().zip(passes).position(|pair| !is_passing(pair)) {
            return count + failing;
        }
        count += 8;
    }
    count + executions[count..].iter().zip(&passes[count..]).take_while(|&pair| is_passing(pair)).count()
}

/// A scaled matrix instruction loads its scales in the SIMD's turn before its token, and takes one more turn after it,
/// unless the wave was busy then. This gives rocprofv3's latencies on real traces.
fn with_scale_load(mut execution: Execution, previous_end: u64, next: Option<&Execution>) -> Execution {
    const TURN: u16 = 4;
    if previous_end < execution.start() && execution.start() >= TURN.into() {
        execution.time -= u64::from(TURN);
        execution.cycles = execution.cycles.saturating_add(TURN);
    }
    if next.is_some_and(|next| next.start() > execution.end()) {
        execution.cycles = execution.cycles.saturating_add(TURN);
    }
    execution
}

fn is_immediate(execution: Option<&Execution>) -> bool {
    execution.is_some_and(|execution| execution.kind == TokenKinds::IMMEDIATE)
}

/// When a barrier before `next` ends. If `next` is a wait, the barrier gets all its time.
fn take_wait(next: &mut Execution) -> u64 {
    if next.kind.is_wait() {
        next.held = 0;
    }
    next.start()
}
