//! Sorts a recording's tokens by wave, and walks each wave when it ends or has gathered a batch.

use rgp_format::isa::fields::Fields;
use rgp_format::sqtt::scan::{Findings, Found, GcnScanner, Scanner};
use rgp_format::sqtt::{Header, Place, StreamStatus, TokenKind};

use super::execution::Execution;
use super::gcn::{IssueTimer, TypeMeanings};
use super::path::WavePath;
use super::plan::{SlotStart, TimingPlan, TracedSimds};
use super::rdna::TokenMeaning;
use super::sink::{Sink, WaveId};
use super::slot_queue::{SLOTS, SlotQueue, TokenSorter, ready, slots_of};
use super::walk::{Remainder, Walk};
use crate::code::function::Functions;
use crate::code::token_kinds::TokenKinds;

/// The targets of jumps that a wave keeps for executions yet to be walked.
const MAX_TARGETS: usize = 4096;

struct FollowedWave<'a> {
    id: WaveId,
    walk: Walk<'a>,
    /// When it ended, if it is only kept for the target of a jump.
    ended: Option<u64>,
}

pub(crate) struct WaveSlots<'a> {
    plan: &'a TimingPlan,
    functions: Functions<'a>,
    recording: usize,
    header: Header,
    traced: &'a TracedSimds,

    queues: [SlotQueue; SLOTS],
    waves: [Option<FollowedWave<'a>>; SLOTS],
    /// Empty from gfx10.
    timers: Vec<IssueTimer>,
    types: TypeMeanings,
    phase: u8,
    path: WavePath,
    /// The next of the recording's starts, and the first whose wave is left to another reader.
    pub(crate) starts: std::ops::Range<usize>,
}

#[inline(always)]
fn gcn_slot(simd: u8, slot: u8) -> usize {
    usize::from(simd % 4 * 16 + slot % 16)
}

impl<'a> WaveSlots<'a> {
    pub(crate) fn new(plan: &'a TimingPlan, functions: Functions<'a>, recording: usize, header: Header) -> Self {
        let timers = if header.gfx().properties().is_rdna { 0 } else { SLOTS };
        Self {
            plan,
            functions,
            recording,
            header,
            traced: plan.traced(recording),

            queues: std::array::from_fn(|_| SlotQueue::default()),
            waves: [const { None }; _],
            timers: std::iter::repeat_with(IssueTimer::default).take(timers).collect(),
            types: TypeMeanings::new(header.gfx()),
            phase: 0,
            path: WavePath::default(),
            starts: 0..0,
        }
    }

    /// Whether a wave is being followed, or one of ours is yet to start.
    pub(crate) fn is_busy(&self) -> bool {
        let to_come = self.plan.starts[self.recording].get(self.starts.clone()).unwrap_or_default();
        self.waves.iter().any(Option::is_some) || to_come.iter().any(|start| start.stage.is_some())
    }

    /// Takes the tokens of a scan that began at the time `origin`.
    pub(crate) fn feed_scan(&mut self, scanner: &Scanner, findings: &Findings, mut origin: u64, sink: &mut dyn Sink) {
        let sequence = findings.sequence();
        let mut found = findings.as_slice();
        let mut sorter = TokenSorter::new(self.header, scanner.kernel());
        for (words, clocks) in
            sequence.words().chunks(TokenSorter::MAX_TOKENS).zip(sequence.clocks().chunks(TokenSorter::MAX_TOKENS))
        {
            sorter.load(words, clocks);
            let mut next = 0;
            while next < words.len() {
                next = sorter.sort(&mut self.queues, next, origin);
                let count = words[next..].iter().take_while(|&&word| scanner.is_found(word)).count();
                let run = found.split_off(..count).unwrap_or_default();
                if let Some(last) = run.last() {
                    origin = last.cycles.wrapping_sub(clocks[next + count - 1].into());
                    self.feed_found(scanner, run, sink);
                } else if let Some(&word) = words.get(next) {
                    self.feed(origin.wrapping_add(clocks[next].into()), scanner.interpret_word(word), sink);
                }
                next += run.len().max(1);
            }
        }
    }

    /// Takes about so many `bytes` of a stream from before gfx10.
    #[inline(always)]
    pub(crate) fn feed_gcn_scan(&mut self, scanner: &mut GcnScanner, bytes: usize, sink: &mut dyn Sink) {
        scanner.scan(
            bytes,
            #[inline(always)]
            |time, kind| self.feed(time, kind, sink),
        );
    }

    /// Most found tokens are of waves on other SIMDs.
    #[inline(never)]
    fn feed_found(&mut self, scanner: &Scanner, found: &[Found], sink: &mut dyn Sink) {
        let fields = scanner.wave_fields();
        let traced = self.traced;
        for found in found.iter().filter(|found| fields.simd(found.word).is_none_or(|simd| traced.has(simd))) {
            scanner.visit(
                found,
                #[inline(always)]
                |kind| self.feed(found.cycles, kind, sink),
            );
        }
    }

    fn issue(&mut self, time: u64, fields: Fields, sink: &mut dyn Sink) {
        let meaning = TokenMeaning::of(fields, self.header);
        self.with_room(meaning.slot.into(), sink).issue(time, meaning.cycles(), meaning.kind());
    }

    #[inline(always)]
    fn with_room(&mut self, slot: usize, sink: &mut dyn Sink) -> &mut SlotQueue {
        if self.queues[slot].is_full() {
            self.advance(slot, Remainder::GoesOn, sink);
        }
        &mut self.queues[slot]
    }

    /// Takes any token.
    #[inline(always)]
    pub(crate) fn feed(&mut self, time: u64, token: TokenKind, sink: &mut dyn Sink) {
        match token {
            TokenKind::Instruction { slot, op, two_pass, .. } => {
                let fields = Fields { slot: slot.into(), code: op.map_or(Fields::VALU, usize::from), two_pass };
                self.issue(time, fields, sink);
            }
            TokenKind::Immediate(mask) => {
                slots_of(mask)
                    .for_each(|slot| self.issue(time, Fields { slot, code: Fields::IMMEDIATE, two_pass: false }, sink));
            }
            TokenKind::Ready(mask) => ready(&mut self.queues, self.header.gfx(), mask, time),
            TokenKind::Issue { simd, states, .. } => self.time_issues(time, simd, states, sink),
            TokenKind::Issued { simd, slot, op, .. } => {
                self.timers[gcn_slot(simd, slot)].set_type(self.types.of(op), time, simd, &mut self.phase);
            }
            TokenKind::WaveStart(wave) if self.traced.has(wave.place) => self.start(wave.place, false, sink),
            TokenKind::WaveEnd(place) if self.traced.has(place) => self.end(self.slot_of(place), time, sink),
            TokenKind::WaveStart(_) | TokenKind::WaveEnd(_) => {}
            token => self.feed_rare(time, token, sink),
        }
    }

    #[inline(always)]
    fn time_issues(&mut self, time: u64, simd: u8, states: u32, sink: &mut dyn Sink) {
        // Each of ten slots has two bits, which are 0 if its wave did nothing.
        for index in slots_of((states | states >> 1) & 0x5_5555) {
            let slot = gcn_slot(simd, index as u8 / 2);
            if let Some(execution) = self.timers[slot].issue(states >> index & 3, time) {
                self.with_room(slot, sink).push(execution);
            }
        }
    }

    #[inline(never)]
    fn feed_rare(&mut self, time: u64, token: TokenKind, sink: &mut dyn Sink) {
        match token {
            TokenKind::NewPc { simd, slot, address, .. } => self.target(self.slot(simd, slot), address, sink),
            TokenKind::WaveRestore { place, .. } if self.traced.has(place) => self.start(place, true, sink),
            TokenKind::WaveSave(place) if self.traced.has(place) => self.close(self.slot_of(place), sink),
            TokenKind::Status(status) if status.has(StreamStatus::CONTEXT_SAVE) => self.trap_all(time, sink),
            TokenKind::PacketLost => self.close_all(sink),
            _ => {}
        }
    }

    /// Every wave now runs the handler that saves it.
    fn trap_all(&mut self, time: u64, sink: &mut dyn Sink) {
        for slot in 0..SLOTS {
            if self.waves[slot].as_ref().is_some_and(|wave| wave.ended.is_none()) {
                self.flush_timer(slot);
                if self.queues[slot].kinds().len() > 0 {
                    self.with_room(slot, sink).push(Execution::new(time, time, 0, TokenKinds::TRAP));
                }
            }
        }
    }

    fn slot(&self, simd: u8, slot: u8) -> usize {
        if self.timers.is_empty() { usize::from(slot) % SLOTS } else { gcn_slot(simd, slot) }
    }

    fn slot_of(&self, place: Place) -> usize {
        self.slot(place.simd(), place.slot())
    }

    /// The restore of a wave that was saved before the trace began is not among the starts.
    #[inline(never)]
    fn start(&mut self, place: Place, is_restore: bool, sink: &mut dyn Sink) {
        let slot = self.slot_of(place);
        let index = self.starts.start;
        let is_next = |start: &&SlotStart| (start.place, start.is_restore) == (place, is_restore);
        self.close(slot, sink);
        let Some(start) = self.plan.starts[self.recording].get(index).filter(is_next) else { return };
        self.starts.start += 1;
        self.queues[slot].begin(start.cycles);
        if let Some(timer) = self.timers.get_mut(slot) {
            timer.begin(start.cycles);
        }
        self.waves[slot] = start.stage.filter(|_| index < self.starts.end).map(|stage| FollowedWave {
            id: WaveId { recording: self.recording, start: index, stage },
            walk: Walk::new(self.functions, self.header, &self.plan.stages[stage as usize], start.cycles, is_restore),
            ended: None,
        });
    }

    #[inline(never)]
    fn end(&mut self, slot: usize, time: u64, sink: &mut dyn Sink) {
        self.flush_timer(slot);
        let Some(wave) = &mut self.waves[slot] else { return };
        wave.ended.get_or_insert(time);
        if !wave.walk.awaits_target(self.queues[slot].kinds()) {
            self.close(slot, sink);
        }
    }

    fn target(&mut self, slot: usize, address: Option<u64>, sink: &mut dyn Sink) {
        let Some(wave) = self.waves[slot].as_mut().filter(|wave| wave.walk.targets.len() < MAX_TARGETS) else {
            return;
        };
        wave.walk.targets.push_back(address);
        if let Some(time) = wave.ended {
            self.end(slot, time, sink);
        }
    }

    fn flush_timer(&mut self, slot: usize) {
        if let Some(timer) = self.timers.get_mut(slot) {
            timer.finish().for_each(|execution| self.queues[slot].push(execution));
        }
    }

    /// No more will be seen of the wave in `slot`.
    fn close(&mut self, slot: usize, sink: &mut dyn Sink) {
        self.flush_timer(slot);
        let ended = self.waves[slot].as_ref().and_then(|wave| wave.ended);
        self.advance(slot, ended.map_or(Remainder::Cut, Remainder::Ended), sink);
        self.queues[slot].end();
        if let Some(wave) = self.waves[slot].take() {
            sink.end(wave.id, wave.walk.outcome);
        }
    }

    pub(crate) fn close_all(&mut self, sink: &mut dyn Sink) {
        (0..SLOTS).for_each(|slot| self.close(slot, sink));
    }

    #[inline(never)]
    fn advance(&mut self, slot: usize, remainder: Remainder, sink: &mut dyn Sink) {
        let queue = &mut self.queues[slot];
        let Some(wave) = &mut self.waves[slot] else { return queue.drain(|executions| executions.len()) };
        queue.drain(|executions| wave.walk.advance(executions, remainder, &mut self.path));
        if !self.path.runs.is_empty() {
            sink.path(wave.id, &self.path);
        }
    }
}
