//! Executions from the tokens of gfx8 and gfx9, where one token gives an instruction's time and a later one its type.
//!
//! The steps and their order are those of AMD's decoder, and give rocprofv3's figures on real gfx950 traces.

use std::ops::{Index, IndexMut, Range};

use rgp_format::Gfx;
use rgp_format::isa::{Op, OpRole};

use super::execution::Execution;
use crate::code::token_kinds::TokenKinds;

/// The clocks between a SIMD's turns, and so the least that an instruction takes.
const TURN: u64 = 4;
/// The states of a wave in an ISSUE token. The last, 3, is an immediate instruction.
const STALLED: u32 = 1;
const ISSUED: u32 = 2;
/// Records that a later token may still change.
const WINDOW: usize = 64;
/// The types that an INST token can name.
const TYPES: usize = 32;

/// What an INST token's type says.
#[derive(Clone, Copy)]
pub(crate) struct TypeMeaning {
    code: u8,
    role: OpRole,
    kind: TokenKinds,
    lag: u8,
}

/// By type.
pub(crate) struct TypeMeanings([TypeMeaning; TYPES]);

impl TypeMeanings {
    pub(crate) fn new(gfx: Gfx) -> Self {
        Self(std::array::from_fn(|code| {
            let op = Op::table(gfx)[code];
            TypeMeaning { code: code as u8, role: op.role, kind: TokenKinds::of(op), lag: op.type_token_lag() as u8 }
        }))
    }

    #[inline(always)]
    pub(crate) fn of(&self, code: u8) -> TypeMeaning {
        self.0[usize::from(code) % TYPES]
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum IssueType {
    /// It is yet to come. Until then the record begins at the issue, and its stall is the time since the wave last stalled.
    #[default]
    Awaited,
    Known(u8),
    Immediate,
}

#[derive(Clone, Copy, Default)]
struct IssueRecord {
    start: u64,
    stall: u64,
    duration: u64,
    issue_type: IssueType,
    kind: TokenKinds,
}

impl IssueRecord {
    #[inline(always)]
    fn end(self) -> u64 {
        self.start + self.duration
    }

    /// Makes it end by `time`, if it can.
    #[inline(always)]
    fn shorten(&mut self, time: u64) {
        self.duration = self.duration.min(time.saturating_sub(self.start)).max(TURN);
        self.stall = self.stall.min(self.duration);
    }

    #[inline(always)]
    fn execution(self) -> Execution {
        if self.issue_type == IssueType::Awaited {
            return Execution::instant(self.start);
        }
        let cycles = (self.duration - self.stall).min(u16::MAX.into()) as u16;
        Execution::new(self.start, self.start + self.stall, cycles, self.kind)
    }
}

/// The last [`WINDOW`] records, by their number.
struct RecordRing([IssueRecord; WINDOW]);

impl Default for RecordRing {
    fn default() -> Self {
        Self([IssueRecord::default(); _])
    }
}

impl Index<usize> for RecordRing {
    type Output = IssueRecord;

    #[inline(always)]
    fn index(&self, number: usize) -> &IssueRecord {
        &self.0[number % WINDOW]
    }
}

impl IndexMut<usize> for RecordRing {
    #[inline(always)]
    fn index_mut(&mut self, number: usize) -> &mut IssueRecord {
        &mut self.0[number % WINDOW]
    }
}

/// Times the instructions of the wave in one slot.
#[derive(Default)]
pub(crate) struct IssueTimer {
    /// The numbers of the records in the ring.
    numbers: Range<usize>,
    /// A bit for each record that awaits its type, the latest lowest.
    awaited: u64,
    stalled: Option<u64>,
    began: u64,
    records: RecordRing,
}

impl IssueTimer {
    pub(crate) fn begin(&mut self, time: u64) {
        self.numbers = 0..0;
        self.awaited = 0;
        self.stalled = None;
        self.began = time;
    }

    /// Takes the wave's state in an ISSUE token, and gives an execution that can change no more.
    #[inline(always)]
    pub(crate) fn issue(&mut self, state: u32, time: u64) -> Option<Execution> {
        let record = match state {
            ISSUED => {
                let stall = time.saturating_sub(self.stalled.take().unwrap_or(time));
                IssueRecord { start: time, stall, ..IssueRecord::default() }
            }
            STALLED => {
                self.stalled = Some(time);
                return None;
            }
            _ => self.immediate(time),
        };
        self.awaited = self.awaited << 1 | u64::from(state == ISSUED);
        let oldest = std::mem::replace(&mut self.records[self.numbers.end], record);
        self.numbers.end += 1;
        if self.numbers.end - self.numbers.start <= WINDOW {
            return None;
        }
        self.numbers.start += 1;
        Some(oldest.execution())
    }

    #[inline(always)]
    fn immediate(&mut self, time: u64) -> IssueRecord {
        let start = match self.numbers.clone().next_back().map(|last| &mut self.records[last]) {
            Some(IssueRecord { issue_type: IssueType::Awaited, .. }) => time,
            Some(last) => {
                last.shorten(time);
                last.end().min(time)
            }
            None => self.began.min(time),
        };
        let duration = TURN + time - start;
        IssueRecord { start, stall: duration, duration, issue_type: IssueType::Immediate, kind: TokenKinds::IMMEDIATE }
    }

    /// Takes the type of the oldest instruction that has none. `phase` belongs to the stream: it is our estimate of
    /// which SIMD's turn falls on which clock.
    #[inline(always)]
    pub(crate) fn set_type(&mut self, meaning: TypeMeaning, now: u64, simd: u8, phase: &mut u8) {
        if meaning.role == OpRole::Ignored {
            return;
        }
        let Some(age) = self.awaited.checked_ilog2() else { return };
        self.awaited ^= 1 << age;
        let number = self.numbers.end - 1 - age as usize;
        let IssueRecord { start: time, stall, .. } = self.records[number];
        if let OpRole::Replay { of } = meaning.role {
            return self.replay(number, of, time);
        }
        if self.numbers.len() >= 2 {
            *phase = (*phase + u8::from(time < self.records[self.numbers.end - 2].end())) % 4;
        }
        let mut before = self.began;
        if number > self.numbers.start {
            self.records[number - 1].shorten(time);
            before = self.records[number - 1].end();
        }
        let lag = u64::from((*phase + simd) % 4 + meaning.lag) / TURN * TURN;
        let start = (time - stall).max(before).min(time);
        let duration = time - start + TURN + now.saturating_sub(time + lag);
        let issue_type = IssueType::Known(meaning.code);
        self.records[number] = IssueRecord { start, stall: time - start, duration, issue_type, kind: meaning.kind };
    }

    /// The record `number` is of an instruction that faulted and was issued again at `time`. Until then it has stalled.
    #[cold]
    fn replay(&mut self, number: usize, of: u8, time: u64) {
        self.numbers.end -= 1;
        for later in number..self.numbers.end {
            self.records[later] = self.records[later + 1];
        }
        if let Some(original) = self.numbers.clone().rfind(|&one| self.records[one].issue_type == IssueType::Known(of))
        {
            let record = &mut self.records[original];
            record.duration = record.duration.max(time.saturating_sub(record.start) + TURN);
            record.stall = record.duration - TURN;
        }
    }

    /// The executions that are left, up to one whose type never came.
    pub(crate) fn finish(&mut self) -> impl Iterator<Item = Execution> {
        self.awaited = 0;
        let left = std::mem::take(&mut self.numbers).map(|number| self.records[number].execution());
        left.take_while(|execution| execution.kind != TokenKinds::NONE)
    }
}
