//! Executions from the tokens of gfx8 and gfx9, where one token gives an instruction's time and a later one its type.
//!
//! The steps and their order are those of AMD's decoder, and give rocprofv3's figures on real gfx950 traces.

use std::collections::VecDeque;

use rgp_format::isa::{Op, Role};

use super::execution::Execution;
use crate::code::token_kinds::TokenKinds;

/// The clocks between a SIMD's turns, and so the least that an instruction takes.
const TURN: u64 = 4;
/// The states of a wave in an ISSUE token. The last, 3, is an immediate instruction.
const STALLED: u32 = 1;
const ISSUED: u32 = 2;
/// Records that a later token may still change.
const WINDOW: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum IssueType {
    /// It is yet to come. The wave last stalled at this time.
    Awaited(Option<u64>),
    Known(u8, TokenKinds),
    Immediate,
}

#[derive(Clone, Copy)]
struct IssueRecord {
    start: u64,
    stall: u64,
    duration: u64,
    kind: IssueType,
}

impl IssueRecord {
    fn end(self) -> u64 {
        self.start + self.duration
    }

    /// Makes it end by `time`, if it can.
    fn shorten(&mut self, time: u64) {
        self.duration = self.duration.min(time.saturating_sub(self.start)).max(TURN);
        self.stall = self.stall.min(self.duration);
    }

    fn execution(self) -> Execution {
        let kind = match self.kind {
            IssueType::Awaited(_) => TokenKinds::NONE,
            IssueType::Known(_, kind) => kind,
            IssueType::Immediate => TokenKinds::IMMEDIATE,
        };
        let cycles = (self.duration - self.stall).try_into().unwrap_or(u16::MAX);
        Execution::new(self.start, self.start + self.stall, cycles, kind)
    }
}

/// Times the instructions of the wave in one slot.
#[derive(Default)]
pub(crate) struct IssueTimer {
    records: VecDeque<IssueRecord>,
    /// How many of the records await their type.
    awaited: usize,
    stalled: Option<u64>,
    began: u64,
}

impl IssueTimer {
    pub(crate) fn begin(&mut self, time: u64) {
        self.records.clear();
        self.awaited = 0;
        self.stalled = None;
        self.began = time;
    }

    /// Takes the wave's state in an ISSUE token, and gives an execution that can change no more.
    pub(crate) fn issue(&mut self, state: u32, time: u64) -> Option<Execution> {
        match state {
            STALLED => self.stalled = Some(time),
            ISSUED => {
                let kind = IssueType::Awaited(self.stalled.take());
                self.records.push_back(IssueRecord { start: time, stall: 0, duration: 0, kind });
                self.awaited += 1;
            }
            _ => {
                let start = match self.records.back_mut() {
                    Some(IssueRecord { kind: IssueType::Awaited(_), .. }) => time,
                    Some(last) => {
                        last.shorten(time);
                        last.end().min(time)
                    }
                    None => self.began.min(time),
                };
                let duration = TURN + time - start;
                self.records.push_back(IssueRecord { start, stall: duration, duration, kind: IssueType::Immediate });
            }
        }
        if self.records.len() <= WINDOW {
            return None;
        }
        let oldest = self.records.pop_front()?;
        if matches!(oldest.kind, IssueType::Awaited(_)) {
            self.awaited -= 1;
        }
        Some(oldest.execution())
    }

    /// Takes the type of the oldest instruction that has none. `phase` belongs to the stream: it is our estimate of
    /// which SIMD's turn falls on which clock.
    pub(crate) fn set_type(&mut self, code: u8, op: Op, now: u64, simd: u8, phase: &mut u8) {
        if op.role == Role::Ignored {
            return;
        }
        let awaiting = self.records.iter().enumerate().rev().filter_map(|(index, record)| match record.kind {
            IssueType::Awaited(stalled) => Some((index, record.start, stalled)),
            _ => None,
        });
        let Some((index, time, stalled)) = awaiting.take(self.awaited).last() else { return };
        self.awaited -= 1;
        if let Role::Replay { of } = op.role {
            self.records.remove(index);
            return self.replay(of, time);
        }
        if self.records.iter().nth_back(1).is_some_and(|record| time < record.end()) {
            *phase = (*phase + 1) % 4;
        }
        let before = index.checked_sub(1).map_or(self.began, |before| {
            self.records[before].shorten(time);
            self.records[before].end()
        });
        let lag = (u64::from((*phase + simd) % 4) + u64::from(op.type_token_lag())) / TURN * TURN;
        let start = stalled.filter(|&stalled| stalled < time).map_or(time, |stalled| stalled.max(before).min(time));
        let duration = time - start + TURN + now.saturating_sub(time + lag);
        self.records[index] =
            IssueRecord { start, stall: time - start, duration, kind: IssueType::Known(code, TokenKinds::of(op)) };
    }

    /// An instruction that faulted has stalled until it is issued again.
    fn replay(&mut self, of: u8, time: u64) {
        let is_original = |record: &&mut IssueRecord| matches!(record.kind, IssueType::Known(code, _) if code == of);
        if let Some(record) = self.records.iter_mut().rfind(is_original) {
            record.duration = record.duration.max(time.saturating_sub(record.start) + TURN);
            record.stall = record.duration - TURN;
        }
    }

    /// The executions that are left, up to one whose type never came.
    pub(crate) fn finish(&mut self) -> impl Iterator<Item = Execution> {
        self.awaited = 0;
        self.records.drain(..).map(IssueRecord::execution).take_while(|execution| execution.kind != TokenKinds::NONE)
    }
}
