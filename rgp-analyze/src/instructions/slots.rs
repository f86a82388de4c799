//! Sorts a recording's tokens by wave, and walks each wave when it ends or has gathered a batch.

use rgp_format::Gfx;
use rgp_format::isa::Op;
use rgp_format::isa::fields::{FieldReader, Fields};
use rgp_format::sqtt::scan::{Found, Scanner};
use rgp_format::sqtt::{Header, Place, Status, TokenKind};

use super::beat::{Beat, Kinds};
use super::gcn::Timer;
use super::meaning::{Meaning, meanings};
use super::plan::{Plan, Start, Traced};
use super::routine::Routines;
use super::waits::Outstanding;
use super::walk::{Outcome, Path, Rest, Walk};

/// RDNA's 32 slots and a spare for the tokens that name no wave, or 16 for each SIMD of a gfx9 CU.
const SLOTS: usize = 64;

/// The tokens that are looked up at a time.
const LOOKED_UP: usize = 512;
/// The beats of a wave that are walked at a time.
const BATCH: usize = 4096;

/// A traced wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WaveId {
    pub(super) recording: usize,
    /// Its index in the recording's starts.
    pub(super) start: usize,
    pub(super) sample: u32,
}

/// What takes the walks.
pub(super) trait Sink {
    /// The next stretch of a wave. `outstanding` is the sink's to keep, and `None` if this stretch is all there is.
    fn path(&mut self, wave: WaveId, path: &Path, outstanding: Option<&mut Outstanding>);
    fn end(&mut self, wave: WaveId, outcome: Outcome);
}

/// What every token touches.
#[derive(Default)]
#[repr(align(64))]
struct Queue {
    beats: Vec<Beat>,
    /// Since when the wave has been ready to issue, and when its last instruction ended.
    since: [u64; 2],
}

const NOT_READY: u64 = u64::MAX;

impl Queue {
    #[inline(always)]
    fn beat(&mut self, time: u64, meaning: Meaning) -> Beat {
        let beat = Beat::new(self.since[usize::from(meaning.is_wait)], time, meaning.cycles, meaning.kind);
        self.since = [NOT_READY, beat.end()];
        beat
    }
}

/// Does what [`Slots::feed`] would for the commonest tokens, with no branch on their kind, and gives their number. It
/// stops at any other token, and at one that would fill its queue. `meanings` has one more than there are tokens.
#[inline(never)]
fn queue_issues(
    queues: &mut [Queue; SLOTS],
    header: Header,
    found: &[Found],
    meanings: &[Meaning],
    reader: &FieldReader,
) -> usize {
    let mut meaning = meanings[0];
    for (taken, (token, &next)) in found.iter().zip(&meanings[1..]).enumerate() {
        if meaning.is_issue {
            let queue = &mut queues[usize::from(meaning.slot) % SLOTS];
            if queue.beats.len() + 1 >= BATCH || queue.beats.len() == queue.beats.capacity() {
                return taken;
            }
            let beat = queue.beat(token.cycles, meaning);
            queue.beats.push(beat);
        } else {
            let Some(mask) = reader.ready(token.word) else { return taken };
            ready(queues, header, mask, token.cycles);
        }
        meaning = next;
    }
    found.len()
}

/// Before gfx12 the token tells of the clock before its own, and so belongs before that clock's instructions.
#[inline(always)]
fn ready(queues: &mut [Queue; SLOTS], header: Header, mask: u32, time: u64) {
    let is_late = header.gfx() < Gfx::Gfx12;
    for slot in slots_of(mask) {
        let queue = &mut queues[slot % 32];
        match queue.beats.last_mut() {
            Some(last) if is_late && last.time == time => last.held = if last.kind.is_wait() { last.held } else { 1 },
            _ => queue.since[0] = time.saturating_sub(is_late.into()),
        }
    }
}

struct Wave<'a> {
    id: WaveId,
    walk: Walk<'a>,
    outstanding: Option<Box<Outstanding>>,
    /// When it ended, if it is only kept for the target of a jump.
    ended: Option<u64>,
}

pub(super) struct Slots<'a> {
    plan: &'a Plan,
    routines: Routines<'a>,
    recording: usize,
    header: Header,
    traced: Traced,

    queues: [Queue; SLOTS],
    waves: [Option<Wave<'a>>; SLOTS],
    /// Empty from gfx10.
    timers: Vec<Timer>,
    phase: u8,
    path: Path,
    /// The next of the recording's starts, and the first whose wave is left to another reader.
    pub(super) starts: std::ops::Range<usize>,
}

impl<'a> Slots<'a> {
    pub(super) fn new(plan: &'a Plan, routines: Routines<'a>, recording: usize, header: Header) -> Self {
        let timers = if header.gfx() < Gfx::Gfx10_1 { SLOTS } else { 0 };
        Self {
            plan,
            routines,
            recording,
            header,
            traced: plan.traced(recording),

            queues: std::array::from_fn(|_| Queue::default()),
            waves: [const { None }; _],
            timers: std::iter::repeat_with(Timer::default).take(timers).collect(),
            phase: 0,
            path: Path::default(),
            starts: 0..0,
        }
    }

    /// Whether a wave is being followed, or one of ours is yet to start.
    pub(super) fn is_busy(&self) -> bool {
        let to_come = self.plan.starts[self.recording].get(self.starts.clone()).unwrap_or_default();
        self.waves.iter().any(Option::is_some) || to_come.iter().any(|start| start.sample.is_some())
    }

    /// Takes the tokens of a scan.
    ///
    /// Many processors hold a load back until the addresses of all earlier stores are known. So one loop looks the tokens
    /// up, and the loop that stores to their slots has little left to load.
    pub(super) fn feed_found(&mut self, scanner: &Scanner, found: &[Found], sink: &mut dyn Sink) {
        let (reader, table) = (FieldReader::new(self.header.gfx()), meanings(self.header));
        let mut meanings = [table[0]; LOOKED_UP + 1];
        for found in found.chunks(LOOKED_UP) {
            meanings.iter_mut().zip(found).for_each(|(meaning, found)| *meaning = table[reader.index(found.word)]);
            let mut taken = 0;
            while taken < found.len() {
                taken += queue_issues(&mut self.queues, self.header, &found[taken..], &meanings[taken..], &reader);
                let Some(next) = found.get(taken) else { break };
                self.feed(next.cycles, scanner.interpret(next), sink);
                taken += 1;
            }
        }
    }

    fn issue(&mut self, time: u64, fields: Fields, sink: &mut dyn Sink) {
        let meaning = Meaning::of(fields, self.header);
        let beat = self.queues[usize::from(meaning.slot)].beat(time, meaning);
        self.push(meaning.slot.into(), beat, sink);
    }

    #[inline(always)]
    fn push(&mut self, slot: usize, beat: Beat, sink: &mut dyn Sink) {
        let beats = &mut self.queues[slot].beats;
        let is_full = beats.len() + 1 >= BATCH;
        beats.push(beat);
        if is_full {
            self.advance(slot, Rest::GoesOn, sink);
        }
    }

    /// Takes any token.
    #[inline(always)]
    pub(super) fn feed(&mut self, time: u64, token: TokenKind, sink: &mut dyn Sink) {
        match token {
            TokenKind::Instruction { slot, op, two_pass, .. } => {
                let fields = Fields { slot: slot.into(), code: op.map_or(Fields::VALU, usize::from), two_pass };
                self.issue(time, fields, sink);
            }
            TokenKind::Immediate(mask) => {
                slots_of(mask)
                    .for_each(|slot| self.issue(time, Fields { slot, code: Fields::IMMEDIATE, two_pass: false }, sink));
            }
            TokenKind::Ready(mask) => ready(&mut self.queues, self.header, mask, time),
            TokenKind::WaveStart(wave) if self.traced.has(wave.place) => self.start(wave.place, false, sink),
            TokenKind::WaveEnd(place) if self.traced.has(place) => self.end(self.slot_of(place), time, sink),
            TokenKind::WaveStart(_) | TokenKind::WaveEnd(_) => {}
            token => self.feed_rare(time, token, sink),
        }
    }

    #[inline(never)]
    fn feed_rare(&mut self, time: u64, token: TokenKind, sink: &mut dyn Sink) {
        match token {
            TokenKind::Issue { simd, states, .. } => {
                for index in slots_of((states | states >> 1) & 0x5_5555) {
                    let slot = self.slot(simd, index as u8 / 2);
                    if let Some(beat) = self.timers[slot].issue(states >> index & 3, time) {
                        self.push(slot, beat, sink);
                    }
                }
            }
            TokenKind::Issued { simd, slot, op, .. } => {
                let (slot, meaning) = (self.slot(simd, slot), Op::table(self.header.gfx())[usize::from(op)]);
                self.timers[slot].name(op, meaning, time, simd, &mut self.phase);
            }
            TokenKind::NewPc { simd, slot, address, .. } => self.target(self.slot(simd, slot), address, sink),
            TokenKind::WaveRestore { place, .. } if self.traced.has(place) => self.start(place, true, sink),
            TokenKind::WaveSave(place) if self.traced.has(place) => self.close(self.slot_of(place), sink),
            // Every wave now runs the handler that saves it.
            TokenKind::Status(status) if status.has(Status::CONTEXT_SAVE) => (0..SLOTS).for_each(|slot| {
                if self.waves[slot].as_ref().is_some_and(|wave| wave.ended.is_none()) {
                    self.flush_timer(slot);
                    if !self.queues[slot].beats.is_empty() {
                        self.push(slot, Beat::new(time, time, 0, Kinds::TRAP), sink);
                    }
                }
            }),
            TokenKind::PacketLost => self.close_all(sink),
            _ => {}
        }
    }

    fn slot(&self, simd: u8, slot: u8) -> usize {
        usize::from(if self.timers.is_empty() { slot } else { simd % 4 * 16 + slot % 16 }) % SLOTS
    }

    fn slot_of(&self, place: Place) -> usize {
        self.slot(place.simd(), place.slot())
    }

    /// The restore of a wave that was saved before the trace began is not among the starts.
    #[inline(never)]
    fn start(&mut self, place: Place, is_restore: bool, sink: &mut dyn Sink) {
        let (slot, index) = (self.slot_of(place), self.starts.start);
        let is_next = |start: &&Start| (start.place, start.is_restore) == (place, is_restore);
        self.close(slot, sink);
        let Some(start) = self.plan.starts[self.recording].get(index).filter(is_next) else { return };
        self.starts.start += 1;
        self.queues[slot].since = [NOT_READY, start.cycles];
        self.timers.get_mut(slot).into_iter().for_each(|timer| timer.begin(start.cycles));
        self.waves[slot] = start.sample.filter(|_| index < self.starts.end).map(|sample| Wave {
            id: WaveId { recording: self.recording, start: index, sample },
            walk: Walk::new(self.routines, self.header, &self.plan.samples[sample as usize], start.cycles, is_restore),
            outstanding: None,
            ended: None,
        });
    }

    #[inline(never)]
    fn end(&mut self, slot: usize, time: u64, sink: &mut dyn Sink) {
        self.flush_timer(slot);
        let Some(wave) = &mut self.waves[slot] else { return };
        wave.ended.get_or_insert(time);
        if !wave.walk.awaits_target(&self.queues[slot].beats) {
            self.close(slot, sink);
        }
    }

    fn target(&mut self, slot: usize, address: Option<u64>, sink: &mut dyn Sink) {
        let Some(wave) = self.waves[slot].as_mut().filter(|wave| wave.walk.targets.len() < BATCH) else { return };
        wave.walk.targets.push_back(address);
        if let Some(time) = wave.ended {
            self.end(slot, time, sink);
        }
    }

    fn flush_timer(&mut self, slot: usize) {
        if let Some(timer) = self.timers.get_mut(slot) {
            self.queues[slot].beats.extend(timer.finish());
        }
    }

    /// No more will be seen of the wave in `slot`.
    fn close(&mut self, slot: usize, sink: &mut dyn Sink) {
        self.flush_timer(slot);
        let ended = self.waves[slot].as_ref().and_then(|wave| wave.ended);
        self.advance(slot, ended.map_or(Rest::Cut, Rest::Ended), sink);
        if let Some(wave) = self.waves[slot].take() {
            sink.end(wave.id, wave.walk.outcome);
        }
    }

    pub(super) fn close_all(&mut self, sink: &mut dyn Sink) {
        (0..SLOTS).for_each(|slot| self.close(slot, sink));
    }

    #[inline(never)]
    fn advance(&mut self, slot: usize, rest: Rest, sink: &mut dyn Sink) {
        let beats = &mut self.queues[slot].beats;
        let Some(wave) = &mut self.waves[slot] else { return beats.clear() };
        wave.walk.advance(beats, rest, &mut self.path);
        if rest == Rest::GoesOn {
            wave.outstanding.get_or_insert_default();
        }
        if !self.path.runs.is_empty() {
            sink.path(wave.id, &self.path, wave.outstanding.as_deref_mut());
        }
    }
}

/// The set bits of a mask.
#[inline(always)]
fn slots_of(mask: u32) -> impl Iterator<Item = usize> {
    let rest = |mask: u32| (mask != 0).then_some(mask);
    std::iter::successors(rest(mask), move |mask| rest(mask & (mask - 1))).map(|mask| mask.trailing_zeros() as usize)
}
