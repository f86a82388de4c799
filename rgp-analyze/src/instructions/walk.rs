//! Follows a wave through its code. Tokens carry no program counter, so each is given to the next instruction, and
//! checked against it.

use std::collections::VecDeque;
use std::ops::Range;

use rgp_format::Gfx;
use rgp_format::isa::{Category, Emits, Flow};
use rgp_format::sqtt::Header;

use super::beat::{Beat, Kinds};
use super::plan::Sample;
use super::routine::{Routine, Routines, Row, Spot};

/// Beats that a walk leaves for later while the wave goes on. Barriers look ahead, and a jump's target comes up to 22
/// clocks after it.
const LOOKAHEAD: usize = 64;
/// A wrong shader shows within a few tokens. A wave that fails among its first was never in this code at all.
const PROBATION: u64 = 32;

/// Instructions that a wave ran one after the other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Run {
    /// The first; `None` for a beat that only marks where a gap in the walk begins or ends.
    pub(super) spot: Option<Spot>,
    pub(super) len: u32,
    /// The last is a branch that was taken.
    pub(super) ends_taken: bool,
}

/// A stretch of a wave's way through its code.
#[derive(Default)]
pub(super) struct Path {
    /// One for each instruction of the runs, with one more before and after them.
    beats: Vec<Beat>,
    pub(super) runs: Vec<Run>,
}

impl Path {
    /// The runs that lie in code, each with the range of its beats. There is a beat on either side of it.
    pub(super) fn placed(&self) -> impl Iterator<Item = (Spot, bool, Range<usize>)> {
        let mut next = 1;
        self.runs.iter().filter_map(move |run| {
            let first = next;
            next += run.len as usize;
            Some((run.spot?, run.ends_taken, first..next))
        })
    }

    pub(super) fn beats(&self) -> &[Beat] {
        &self.beats
    }

    fn extend(&mut self, spot: Spot, beats: &[Beat]) {
        let len = beats.len() as u32;
        self.beats.extend_from_slice(beats);
        match self.runs.last_mut() {
            Some(last) if !last.ends_taken && last.spot.map(|first| first.after(last.len)) == Some(spot) => {
                last.len += len
            }
            _ => self.runs.push(Run { spot: Some(spot), len, ends_taken: false }),
        }
    }

    fn mark(&mut self, time: u64) {
        self.beats.push(Beat::instant(time));
        self.runs.push(Run { spot: None, len: 1, ends_taken: false });
    }

    fn end(&self) -> u64 {
        self.beats.last().map_or(0, |beat| beat.end())
    }
}

/// What is known of the wave beyond the beats at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rest {
    GoesOn,
    /// It ended at this time.
    Ended(u64),
    /// The trace shows no more of it.
    Cut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    At(Spot),
    /// In the trap handler, whose code is not in the capture.
    Trapped,
    /// Nowhere known, until a jump says where it goes.
    Lost,
    Ended,
}

/// What became of a wave.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Outcome {
    pub(super) has_tokens: bool,
    /// Its instructions that are in the tables.
    pub(super) placed: u64,
    /// It stopped matching its code.
    pub(super) strayed: bool,
    /// It jumped out of the capture's code, or met an instruction that no token lets us follow.
    pub(super) left: bool,
    pub(super) trapped: bool,
    pub(super) cut: bool,
}

pub(super) struct Walk<'a> {
    routines: Routines<'a>,
    header: Header,
    sample: &'a Sample,
    /// `None` until the first token, so that code is decoded only where it was traced.
    state: Option<State>,
    /// The last beats of the path so far. The last instruction is timed only once the next is known.
    tail: (Beat, Option<(Beat, Run)>),
    /// Where its indirect jumps go, in order.
    pub(super) targets: VecDeque<Option<u64>>,
    pub(super) outcome: Outcome,
}

impl<'a> Walk<'a> {
    /// A wave that `is_restored` begins in the trap handler.
    pub(super) fn new(
        routines: Routines<'a>,
        header: Header,
        sample: &'a Sample,
        time: u64,
        is_restored: bool,
    ) -> Self {
        let (state, tail) = (is_restored.then_some(State::Trapped), (Beat::instant(time), None));
        Self { routines, header, sample, state, tail, targets: VecDeque::new(), outcome: Outcome::default() }
    }

    /// Whether one of the beats of these kinds is a jump whose target has yet to come.
    pub(super) fn awaits_target(&self, kinds: impl ExactSizeIterator<Item = Kinds>) -> bool {
        let can_jump = || self.sample.entry.is_some_and(|entry| self.routines.get(entry.shader as u32).has_jumps);
        let is_jump = |kind: &Kinds| kind.meets(Kinds::JUMP | Kinds::TRAP_RETURN);
        kinds.len() > 0 && can_jump() && kinds.filter(is_jump).count() > self.targets.len()
    }

    /// Replaces `path` with the way that `beats` take, and removes those that it used.
    pub(super) fn advance(&mut self, beats: &mut Vec<Beat>, rest: Rest, path: &mut Path) {
        path.beats.clear();
        path.runs.clear();
        self.outcome.has_tokens |= !beats.is_empty();
        let Some(entry) = self.sample.entry.filter(|_| self.outcome.has_tokens) else { return beats.clear() };
        let (before, last) = self.tail;
        path.beats.extend([before].into_iter().chain(last.map(|(beat, _)| beat)));
        path.runs.extend(last.map(|(_, run)| run));

        let mut state = match self.state.or_else(|| self.routines.entry(entry).map(State::At)) {
            Some(state) => state,
            None => self.stray(path),
        };
        let count = if rest == Rest::GoesOn { beats.len().saturating_sub(LOOKAHEAD) } else { beats.len() };
        let mut next = 0;
        while next < count {
            let used;
            (state, used) = match state {
                State::At(spot) => self.run(spot, &mut beats[next..], count - next, rest, path),
                State::Ended => (self.stray(path), 0),
                _ => (self.pass_over(state, beats[next], path), 1),
            };
            next += used;
        }
        beats.drain(..next);
        self.state = Some(state);
        match rest {
            Rest::GoesOn => self.keep_tail(path),
            Rest::Ended(time) => self.end(state, time, path),
            Rest::Cut => {
                self.outcome.cut = state != State::Ended;
                path.beats.push(Beat::instant(path.end()));
            }
        }
    }

    /// Places up to `most` beats from `spot`, as far as the first that needs thought. Gives the number used.
    fn run(&mut self, spot: Spot, beats: &mut [Beat], most: usize, rest: Rest, path: &mut Path) -> (State, usize) {
        let routine = self.routines.get(spot.function);
        let passes = routine.passes.get(spot.row as usize..).unwrap_or_default();
        let plain = passing(&beats[..most], passes);
        if plain > 0 {
            self.place(spot, &beats[..plain], path);
        }
        let spot = spot.after(plain as u32);
        let (state, used) = match plain < most {
            true => self.step(routine, spot, &mut beats[plain..], rest, path),
            false => (State::At(spot), 0),
        };
        (state, plain + used)
    }

    /// Gives the row at `spot` its beats: as a rule the first, but some take none or two.
    fn step(
        &mut self,
        routine: &Routine,
        spot: Spot,
        beats: &mut [Beat],
        rest: Rest,
        path: &mut Path,
    ) -> (State, usize) {
        let (beat, onward) = (beats[0], State::At(spot.after(1)));
        if beat.kind.meets(Kinds::TRAP | Kinds::HALT) {
            self.outcome.trapped = true;
            path.mark(beat.start());
            return (State::Trapped, 1);
        }
        let Some(row) = routine.rows.get(spot.row as usize) else { return (self.stray(path), 0) };
        let (instruction, fits) = (&row.instruction, row.accepts.meets(beat.kind));
        let (placed, state, used) = match (instruction.emits, instruction.flow) {
            _ if beat.kind == Kinds::TAKEN && fits => match row.target {
                Some(row) => (beat, State::At(Spot { row, ..spot }), 1),
                None => return (self.stray(path), 0),
            },
            _ if beat.kind.meets(Kinds::JUMP | Kinds::TRAP_RETURN) && fits => (beat, self.jump(), 1),
            (Emits::BarrierWait, _) if self.is_suppressed(beats, &routine.rows[spot.row as usize + 1..]) => {
                (Beat::new(path.end(), take_wait(&mut beats[0]).max(path.end()), 0, Kinds::IMMEDIATE), onward, 0)
            }
            // Up to gfx11 the token marks the arrival, and the barrier lasts until the wave's next.
            _ if beat.kind == Kinds::BARRIER && fits && self.header.gfx() < Gfx::Gfx12 => {
                let until = beats.get_mut(1).map(take_wait).or(rest.time()).unwrap_or(0);
                (Beat::new(beat.start(), until.saturating_sub(1).max(beat.time), 1, beat.kind), onward, 1)
            }
            // Before gfx10 a message marks the arrival, and an immediate token the release.
            (Emits::Barrier, _) if fits && !beat.kind.is_wait() && is_immediate(beats.get(1)) => {
                (Beat::new(beat.start(), beats[1].end(), 0, Kinds::IMMEDIATE), onward, 2)
            }
            (Emits::Issue, Flow::End) if fits => (beat, State::Ended, 1),
            (_, Flow::End) => return (self.stray(path), 0),
            (_, Flow::Untraced) if fits => {
                self.outcome.left = true;
                (beat, State::Lost, 1)
            }
            _ if fits => (beat, onward, 1),
            // No real trace has shown whether each export has exactly one token. AMD's decoder passes over both.
            _ if beat.kind == Kinds::EXPORT => return (State::At(spot), 1),
            _ if instruction.category == Category::Export => (Beat::instant(beat.issue()), onward, 0),
            _ => return (self.stray(path), 0),
        };
        self.place(spot, &[placed], path);
        if let Some(run) = path.runs.last_mut().filter(|_| placed.kind.meets(Kinds::TAKEN | Kinds::JUMP)) {
            run.ends_taken = true;
        }
        if state == State::Lost {
            path.mark(beats.get(used).map_or(beat.end(), |next| next.issue()));
        }
        (state, used)
    }

    /// gfx12's `s_barrier_wait` has a token only if there are more immediate ones than the instructions after it need.
    fn is_suppressed(&self, beats: &[Beat], later: &[Row]) -> bool {
        let needed =
            later.iter().take(LOOKAHEAD - 1).take_while(|row| row.instruction.emits == Emits::Immediate).count();
        let has_own = beats[0].kind == Kinds::BARRIER || (0..=needed).all(|index| is_immediate(beats.get(index)));
        self.header.suppresses_barrier_waits() && !has_own
    }

    /// Takes a beat of a wave that is not in known code.
    fn pass_over(&mut self, state: State, beat: Beat, path: &mut Path) -> State {
        if !beat.kind.meets(Kinds::JUMP | Kinds::TRAP_RETURN) {
            return if beat.kind == Kinds::TRAP { State::Trapped } else { state };
        }
        // RDNA's handler has a token of its own for returning, so its other jumps stay within it.
        if state == State::Trapped && beat.kind == Kinds::JUMP && self.header.gfx() >= Gfx::Gfx10_1 {
            self.targets.pop_front();
            return state;
        }
        path.mark(beat.end());
        self.jump()
    }

    fn jump(&mut self) -> State {
        let target = self.targets.pop_front().flatten();
        let spot = target.and_then(|address| self.routines.find(address, self.sample.load_time));
        self.outcome.left |= spot.is_none();
        spot.map_or(State::Lost, State::At)
    }

    fn place(&mut self, spot: Spot, beats: &[Beat], path: &mut Path) {
        self.outcome.placed += beats.len() as u64;
        path.extend(spot, beats);
    }

    #[cold]
    fn stray(&mut self, path: &mut Path) -> State {
        self.outcome.strayed = true;
        let in_path: u64 = path.runs.iter().filter(|run| run.spot.is_some()).map(|run| u64::from(run.len)).sum();
        if self.outcome.placed < PROBATION && in_path == self.outcome.placed {
            self.outcome.placed = 0;
            path.runs.clear();
            path.beats.truncate(1);
        }
        path.mark(path.end());
        State::Lost
    }

    fn keep_tail(&mut self, path: &mut Path) {
        let (Some(run), &[.., before, last]) = (path.runs.pop(), &path.beats[..]) else { return };
        self.tail = (before, Some((last, Run { spot: run.spot.map(|spot| spot.after(run.len - 1)), len: 1, ..run })));
        path.runs.extend((run.len > 1).then_some(Run { len: run.len - 1, ends_taken: false, ..run }));
    }

    /// From gfx10 `s_endpgm` has no token. It lasts until the wave has ended.
    fn end(&mut self, mut state: State, time: u64, path: &mut Path) {
        while let State::At(spot) = state {
            let instruction = self.routines.get(spot.function).rows.get(spot.row as usize).map(|row| &row.instruction);
            state = match instruction.map(|one| (one.emits, one.flow, one.category)) {
                Some((Emits::Nothing, Flow::End, _)) => State::Ended,
                Some((Emits::BarrierWait, ..) | (.., Category::Export)) => State::At(spot.after(1)),
                _ => self.stray(path),
            };
            if state != State::Lost {
                self.place(spot, &[Beat::new(path.end(), time.max(path.end()), 0, Kinds::IMMEDIATE)], path);
            }
        }
        path.beats.push(Beat::instant(time.max(path.end())));
    }
}

impl Rest {
    fn time(self) -> Option<u64> {
        if let Self::Ended(time) = self { Some(time) } else { None }
    }
}

/// The number of beats from the first that each pass their row.
#[inline(always)]
fn passing(beats: &[Beat], passes: &[Kinds]) -> usize {
    let is_passing = |(beat, passes): (&Beat, &Kinds)| passes.meets(beat.kind);
    let eights = beats.as_chunks::<8>().0.iter().zip(passes.as_chunks::<8>().0);
    let mut count = 0;
    for (beats, passes) in eights {
        if let Some(failing) = beats.iter().zip(passes).position(|pair| !is_passing(pair)) {
            return count + failing;
        }
        count += 8;
    }
    count + beats[count..].iter().zip(&passes[count..]).take_while(|&pair| is_passing(pair)).count()
}

fn is_immediate(beat: Option<&Beat>) -> bool {
    beat.is_some_and(|beat| beat.kind == Kinds::IMMEDIATE)
}

/// When a barrier before `next` ends. If `next` is a wait, the barrier gets all its time.
fn take_wait(next: &mut Beat) -> u64 {
    if next.kind.is_wait() {
        next.held = 0;
    }
    next.start()
}
