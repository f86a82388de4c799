//! Follows a wave through its code. Tokens carry no program counter, so each is given to the next instruction, and
//! checked against it.

use std::collections::VecDeque;

use rgp_format::isa::{Category, Emits, Flow};
use rgp_format::sqtt::Header;

use super::execution::Execution;
use super::path::{StraightRun, WalkOutcome, WavePath};
use super::plan::TracedStage;
use crate::code::function::{CodeRow, Function, Functions, InstructionId};
use crate::code::token_kinds::TokenKinds;

/// Executions that a walk leaves for later while the wave goes on. Barriers look ahead, and a jump's target comes up to 22
/// clocks after it.
const LOOKAHEAD: usize = 64;
/// A wrong shader shows within a few tokens. A wave that fails among its first so many was never in this code at all.
const MIN_MATCHING: u64 = 32;

/// What is known of the wave beyond the executions at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remainder {
    GoesOn,
    /// It ended at this time.
    Ended(u64),
    /// The trace shows no more of it.
    Cut,
}

/// Where a wave is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum WalkState {
    At(InstructionId),
    /// In the trap handler, whose code is not in the capture.
    Trapped,
    /// Nowhere known, until a jump says where it goes.
    Lost,
    Ended,
}

/// How an instruction is matched with the executions at hand.
enum Matching {
    /// It ran as `execution`, which took `used` of them.
    Ran { execution: Execution, next: WalkState, used: usize },
    /// The first belongs to no instruction.
    Skip,
    /// The wave is not here.
    Mismatch,
}

pub(crate) struct Walk<'a> {
    functions: Functions<'a>,
    header: Header,
    stage: &'a TracedStage,
    /// `None` until the first token, so that code is decoded only where it was traced.
    state: Option<WalkState>,
    /// The last execution of the stretches so far, or the wave's start.
    before: Execution,
    /// The one after that, with its run. It is held back, since it is timed only once the next is known.
    held_back: Option<(Execution, StraightRun)>,
    /// Where its indirect jumps go, in order.
    pub(crate) targets: VecDeque<Option<u64>>,
    pub(crate) outcome: WalkOutcome,
}

impl<'a> Walk<'a> {
    /// A wave that `is_restored` begins in the trap handler.
    pub(crate) fn new(
        functions: Functions<'a>,
        header: Header,
        stage: &'a TracedStage,
        time: u64,
        is_restored: bool,
    ) -> Self {
        Self {
            functions,
            header,
            stage,
            state: is_restored.then_some(WalkState::Trapped),
            before: Execution::instant(time),
            held_back: None,
            targets: VecDeque::new(),
            outcome: WalkOutcome { is_restored, ..WalkOutcome::default() },
        }
    }

    /// Whether one of the executions of these kinds is a jump whose target has yet to come.
    pub(crate) fn awaits_target(&self, kinds: impl ExactSizeIterator<Item = TokenKinds>) -> bool {
        let can_jump = || self.stage.entry.is_some_and(|entry| self.functions.get(entry.shader as u32).has_jumps);
        kinds.len() > 0 && can_jump() && kinds.filter(|kind| kind.is_jump()).count() > self.targets.len()
    }

    /// Replaces `path` with the way that `executions` take, and gives the number that it used.
    pub(crate) fn advance(&mut self, executions: &mut [Execution], remainder: Remainder, path: &mut WavePath) -> usize {
        path.executions.clear();
        path.runs.clear();
        self.outcome.has_tokens |= !executions.is_empty();
        let Some(entry) = self.stage.entry.filter(|_| self.outcome.has_tokens) else { return executions.len() };
        path.executions.push(self.before);
        if let Some((execution, run)) = self.held_back {
            path.executions.push(execution);
            path.runs.push(run);
        }

        let known = self.state.or_else(|| self.functions.entry(entry).map(WalkState::At));
        let mut state = known.unwrap_or_else(|| self.stray(path));
        path.goes_on = remainder == Remainder::GoesOn;
        let count = if path.goes_on { executions.len().saturating_sub(LOOKAHEAD) } else { executions.len() };
        let mut next = 0;
        while next < count {
            let (new_state, used) = match state {
                WalkState::At(id) => self.run(id, &mut executions[next..], count - next, remainder, path),
                WalkState::Ended => (self.stray(path), 0),
                WalkState::Trapped | WalkState::Lost => (self.pass_over(state, executions[next], path), 1),
            };
            state = new_state;
            next += used;
        }
        self.state = Some(state);
        match remainder {
            Remainder::GoesOn => self.hold_back_last(path),
            Remainder::Ended(time) => self.end(state, time, path),
            Remainder::Cut => {
                self.outcome.cut = state != WalkState::Ended;
                path.executions.push(Execution::instant(path.end()));
            }
        }
        path.outcome = self.outcome;
        next
    }

    /// Places up to `count` executions from `id`, as far as the first that is not plain. Gives the number used.
    fn run(
        &mut self,
        id: InstructionId,
        executions: &mut [Execution],
        count: usize,
        remainder: Remainder,
        path: &mut WavePath,
    ) -> (WalkState, usize) {
        let function = self.functions.get(id.function);
        let plain = count_passing(&executions[..count], function.passes.get(id.row as usize..).unwrap_or_default());
        if plain > 0 {
            self.place(id, &executions[..plain], path);
        }
        let id = id.after(plain as u32);
        if plain == count {
            return (WalkState::At(id), plain);
        }
        let (state, used) = self.step(function, id, &mut executions[plain..], remainder, path);
        (state, plain + used)
    }

    /// Places one instruction that is not plain. Gives the number of executions used.
    fn step(
        &mut self,
        function: &Function,
        id: InstructionId,
        executions: &mut [Execution],
        remainder: Remainder,
        path: &mut WavePath,
    ) -> (WalkState, usize) {
        let first = executions[0];
        if first.kind.meets(TokenKinds::TRAP | TokenKinds::HALT) {
            self.outcome.trapped = true;
            path.mark(first.start());
            return (WalkState::Trapped, 1);
        }
        let rows = function.rows.get(id.row as usize..).unwrap_or_default();
        match self.match_row(rows, id, executions, remainder, path.end()) {
            Matching::Mismatch => (self.stray(path), 0),
            Matching::Skip => (WalkState::At(id), 1),
            Matching::Ran { execution, next, used } => {
                self.place(id, &[execution], path);
                if execution.kind.meets(TokenKinds::TAKEN | TokenKinds::JUMP)
                    && let Some(run) = path.runs.last_mut()
                {
                    run.ends_taken = true;
                }
                if next == WalkState::Lost {
                    path.mark(executions.get(used).map_or(first.end(), |later| later.issue()));
                }
                (next, used)
            }
        }
    }

    /// Gives the first of `rows`, which is `id`, its executions: as a rule the first, but some take none or two.
    fn match_row(
        &mut self,
        rows: &[CodeRow],
        id: InstructionId,
        executions: &mut [Execution],
        remainder: Remainder,
        previous_end: u64,
    ) -> Matching {
        let Some((row, later_rows)) = rows.split_first() else { return Matching::Mismatch };
        let instruction = &row.instruction;
        let execution = executions[0];
        let fits = row.accepts.meets(execution.kind);
        let goes_to = |next| Matching::Ran { execution, next, used: 1 };
        let goes_on_as = |execution, used| Matching::Ran { execution, next: WalkState::At(id.after(1)), used };

        if fits && execution.kind == TokenKinds::TAKEN {
            return row.target.map_or(Matching::Mismatch, |row| goes_to(WalkState::At(InstructionId { row, ..id })));
        }
        if fits && execution.kind.is_jump() {
            return goes_to(self.jump());
        }
        if instruction.emits == Emits::BarrierWait && self.is_suppressed(executions, later_rows) {
            let until = end_of_barrier(&mut executions[0]).max(previous_end);
            return goes_on_as(Execution::new(previous_end, until, 0, TokenKinds::IMMEDIATE), 0);
        }
        // Up to gfx11 the token marks the arrival, and the barrier lasts until the wave's next.
        if fits && execution.kind == TokenKinds::BARRIER && !self.header.gfx().properties().has_split_barriers {
            let until = executions.get_mut(1).map(end_of_barrier).or(remainder.time()).unwrap_or(0);
            let last_clock = until.saturating_sub(1).max(execution.time);
            return goes_on_as(Execution::new(execution.start(), last_clock, 1, execution.kind), 1);
        }
        // Before gfx10 a message marks the arrival, and an immediate token the release.
        if fits && instruction.emits == Emits::Barrier && !execution.kind.is_wait() && is_immediate(executions.get(1)) {
            return goes_on_as(Execution::new(execution.start(), executions[1].end(), 0, TokenKinds::IMMEDIATE), 2);
        }
        if instruction.flow == Flow::End {
            return if fits && instruction.emits == Emits::Issue {
                goes_to(WalkState::Ended)
            } else {
                Matching::Mismatch
            };
        }
        if fits && instruction.flow == Flow::Untraced {
            self.outcome.left = true;
            return goes_to(WalkState::Lost);
        }
        if fits && row.is_scaled_matrix() {
            return goes_on_as(with_scale_load(execution, previous_end, executions.get(1)), 1);
        }
        if fits {
            return goes_on_as(execution, 1);
        }
        // No real trace has shown whether each export has exactly one token. AMD's decoder passes over both.
        if execution.kind == TokenKinds::EXPORT {
            return Matching::Skip;
        }
        if instruction.category == Category::Export {
            return goes_on_as(Execution::instant(execution.issue()), 0);
        }
        Matching::Mismatch
    }

    /// gfx12's `s_barrier_wait` has a token only if there are more immediate ones than the instructions after it need.
    fn is_suppressed(&self, executions: &[Execution], later_rows: &[CodeRow]) -> bool {
        let needed =
            later_rows.iter().take(LOOKAHEAD - 1).take_while(|row| row.instruction.emits == Emits::Immediate).count();
        let has_own =
            executions[0].kind == TokenKinds::BARRIER || (0..=needed).all(|index| is_immediate(executions.get(index)));
        self.header.suppresses_barrier_waits() && !has_own
    }

    /// Takes an execution of a wave that is not in known code.
    fn pass_over(&mut self, state: WalkState, execution: Execution, path: &mut WavePath) -> WalkState {
        if !execution.kind.is_jump() {
            return if execution.kind == TokenKinds::TRAP { WalkState::Trapped } else { state };
        }
        // RDNA's handler has a token of its own for returning, so its other jumps stay within it.
        if state == WalkState::Trapped && execution.kind == TokenKinds::JUMP && self.header.gfx().properties().is_rdna {
            self.targets.pop_front();
            return state;
        }
        path.mark(execution.end());
        self.jump()
    }

    fn jump(&mut self) -> WalkState {
        let target = self.targets.pop_front().flatten();
        let id = target.and_then(|address| self.functions.find(address, self.stage.load_time));
        self.outcome.left |= id.is_none();
        id.map_or(WalkState::Lost, WalkState::At)
    }

    fn place(&mut self, first: InstructionId, executions: &[Execution], path: &mut WavePath) {
        self.outcome.placed += executions.len() as u64;
        path.extend(first, executions);
    }

    /// The wave has stopped matching its code.
    #[cold]
    fn stray(&mut self, path: &mut WavePath) -> WalkState {
        self.outcome.strayed = true;
        let in_path: u64 = path.placed().map(|run| run.executions.len() as u64).sum();
        if self.outcome.placed < MIN_MATCHING && in_path == self.outcome.placed {
            self.outcome.placed = 0;
            path.runs.clear();
            path.executions.truncate(1);
        }
        path.mark(path.end());
        WalkState::Lost
    }

    fn hold_back_last(&mut self, path: &mut WavePath) {
        let Some(run) = path.runs.pop() else { return };
        let &[.., before, last] = &path.executions[..] else { return };
        self.before = before;
        self.held_back = Some((last, StraightRun { first: run.first.map(|id| id.after(run.len - 1)), len: 1, ..run }));
        if run.len > 1 {
            path.runs.push(StraightRun { len: run.len - 1, ends_taken: false, ..run });
        }
    }

    /// From gfx10 `s_endpgm` has no token. It lasts until the wave has ended.
    fn end(&mut self, mut state: WalkState, time: u64, path: &mut WavePath) {
        while let WalkState::At(id) = state {
            let instruction = self.functions.get(id.function).rows.get(id.row as usize).map(|row| &row.instruction);
            state = match instruction {
                Some(last) if last.flow == Flow::End && last.emits == Emits::Nothing => WalkState::Ended,
                Some(silent) if silent.emits == Emits::BarrierWait || silent.category == Category::Export => {
                    WalkState::At(id.after(1))
                }
                _ => self.stray(path),
            };
            if state != WalkState::Lost {
                self.place(id, &[Execution::new(path.end(), time.max(path.end()), 0, TokenKinds::IMMEDIATE)], path);
            }
        }
        if state == WalkState::Ended {
            self.outcome.ended = Some(time);
        }
        path.executions.push(Execution::instant(time.max(path.end())));
    }
}

impl Remainder {
    fn time(self) -> Option<u64> {
        if let Self::Ended(time) = self { Some(time) } else { None }
    }
}

/// The number of executions from the first that each pass their row.
#[inline(always)]
fn count_passing(executions: &[Execution], passes: &[TokenKinds]) -> usize {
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

/// When a barrier before `next` ends. If `next` is a wait, the barrier takes all its time.
fn end_of_barrier(next: &mut Execution) -> u64 {
    if next.kind.is_wait() {
        next.stall = 0;
    }
    next.start()
}
