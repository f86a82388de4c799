//! Little shader programs: assembled into real machine code, and walked as a wave would run them.

use super::encodings::{self as code, Encodings, words};
use super::rng::Rng;
use crate::{Gfx, Stage};

/// A step of a shader. Latencies are mean shader clocks.
#[derive(Clone, Debug)]
pub enum Op {
    /// This many plain vector instructions.
    Valu(u32),
    /// This many scalar instructions.
    Salu(u32),
    /// A reciprocal square root.
    Transcendental,
    /// A load of constants.
    ScalarLoad,
    /// A global load with this latency.
    Load(u32),
    /// An image sample with this latency.
    Sample(u32),
    /// A global store.
    Store,
    /// A store to scratch.
    Spill,
    /// A load from scratch.
    Reload,
    /// A read of LDS.
    LdsRead,
    /// A write to LDS.
    LdsWrite,
    /// Waits for all loads since the last wait, with one instruction for each counter.
    Wait,
    /// A workgroup barrier.
    Barrier,
    /// Exports a colour or a position.
    Export,
    /// `s_ttracedata` with this value.
    TraceData(u32),
    /// Runs the body this many times, at least once.
    Loop(u32, Vec<Op>),
    /// Code that every wave branches over.
    Cold(Vec<Op>),
}

/// What a traced wave reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Token {
    Valu,
    Immed,
    Inst(u8),
    Ready,
    Data(u32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Counter {
    Load,
    Sample,
    Scalar,
    Lds,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Effect {
    None,
    Fetch(Counter, u32),
    Store,
    /// Lasts until what was fetched on the counters of this mask is there.
    Await(u8),
    /// Lasts until the workgroup has met.
    Meet,
    Data(u32),
    BeginLoop(u32),
    /// Branches to the instruction of this index while the innermost loop has trips left.
    Repeat(usize),
    Jump(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Instruction {
    /// Bytes from the entry point.
    pub(super) offset: u32,
    pub(super) effect: Effect,
    token: Option<Token>,
}

/// An assembled shader.
#[derive(Clone, Debug)]
pub(super) struct Program {
    pub(super) code: Vec<u32>,
    pub(super) instructions: Vec<Instruction>,
    gfx: Gfx,
    stage: Stage,
    vgprs: u32,
    outstanding: Vec<Counter>,
}

impl Program {
    pub(super) fn assemble(gfx: Gfx, stage: Stage, vgprs: u32, ops: &[Op]) -> Self {
        let mut program =
            Self { code: Vec::new(), instructions: Vec::new(), gfx, stage, vgprs, outstanding: Vec::new() };
        program.block(ops, 0);
        program.put(words(code::END, gfx), (gfx == Gfx::Gfx9).then_some(Token::Inst(15)), Effect::None);
        program
    }

    /// The token of an instruction with this type on gfx9, and this op on gfx10 and from gfx11.
    fn op(&self, [gfx9, gfx10, later]: [u8; 3]) -> Token {
        Token::Inst(self.gfx.pick([gfx9, gfx10, gfx10, later, later]))
    }

    fn put(&mut self, words: Vec<u32>, token: Option<Token>, effect: Effect) {
        if !words.is_empty() {
            self.instructions.push(Instruction { offset: 4 * self.code.len() as u32, effect, token });
            self.code.extend(words);
        }
    }

    /// Adds an instruction, with `operands` added to its first word.
    fn issue(&mut self, encodings: Encodings, operands: u32, op: [u8; 3], effect: Effect) {
        let mut words = words(encodings, self.gfx);
        words[0] += operands;
        if let Effect::Fetch(counter, _) = effect {
            self.outstanding.push(counter);
        }
        self.put(words, Some(self.op(op)), effect);
    }

    fn immediate(&mut self, encodings: Encodings, effect: Effect) {
        self.put(words(encodings, self.gfx), Some(Token::Immed), effect);
    }

    fn valu(&mut self) {
        let at = self.instructions.len();
        let mut words =
            words([code::FMA, code::MUL, code::ADD, code::MUL_LITERAL, code::MAX, code::SUB][at * 5 % 7 % 6], self.gfx);
        if words[0] >> 31 == 0 {
            // Each short instruction reads the register of the one before, and together they roam over all of them.
            let register = |at: usize| at as u32 * 5 % self.vgprs.clamp(1, 256);
            words[0] = words[0] & !(0xFFFF << 9) | register(at + 1) << 17 | register(at) << 9;
        }
        let token = if self.gfx == Gfx::Gfx9 && words.len() == 2 { Token::Inst(18) } else { Token::Valu };
        self.put(words, Some(token), Effect::None);
    }

    /// Before gfx12 loads share a counter with samples, and scalar loads with LDS.
    fn wait(&mut self) {
        let waits = [code::WAIT_LOAD, code::WAIT_SAMPLE, code::WAIT_SCALAR, code::WAIT_LDS];
        let mut pending = self.outstanding.drain(..).fold(0u8, |mask, counter| mask | 1 << counter as u8);
        while pending != 0 {
            let first = pending.trailing_zeros();
            let covered = if self.gfx == Gfx::Gfx12 { 1 << first } else { 3 << (first & 2) };
            self.immediate(waits[first as usize], Effect::Await(covered));
            pending &= !covered;
        }
    }

    fn block(&mut self, ops: &[Op], depth: u32) {
        const SALU: [u8; 3] = [1, 0, 0];
        const READ: [u8; 3] = [14, 35, 33];
        for op in ops {
            match *op {
                Op::Valu(count) => {
                    for _ in 0..count {
                        self.valu();
                    }
                }
                Op::Salu(count) => {
                    for at in 0..count {
                        self.issue([code::AND, code::SHIFT][at as usize % 2], 0, SALU, Effect::None);
                    }
                }
                Op::Transcendental => {
                    self.put(words(code::DELAY, self.gfx), None, Effect::None);
                    self.issue(code::RSQ, 0, [5, 11, 11], Effect::None);
                }
                Op::ScalarLoad => self.issue(code::SCALAR_LOAD, 0, [0, 1, 1], Effect::Fetch(Counter::Scalar, 120)),
                Op::Load(latency) => self.issue(code::LOAD, 0, READ, Effect::Fetch(Counter::Load, latency)),
                Op::Sample(latency) => {
                    self.issue(code::SAMPLE, 0, [2, 56, 56], Effect::Fetch(Counter::Sample, latency))
                }
                Op::Store => self.issue(code::STORE, 0, [4, 39, 39], Effect::Store),
                Op::Spill => self.issue(code::SPILL, 0, [4, 36, 36], Effect::Store),
                Op::Reload => self.issue(code::RELOAD, 0, READ, Effect::Fetch(Counter::Load, 600)),
                Op::LdsRead => self.issue(code::LDS_READ, 0, [6, 41, 41], Effect::Fetch(Counter::Lds, 70)),
                Op::LdsWrite => self.issue(code::LDS_WRITE, 0, [6, 43, 43], Effect::Fetch(Counter::Lds, 40)),
                Op::Wait => self.wait(),
                Op::Barrier if self.gfx == Gfx::Gfx12 => {
                    self.issue(code::BARRIER, 0, [122; 3], Effect::None);
                    self.immediate(code::BARRIER_WAIT, Effect::Meet);
                }
                Op::Barrier => self.issue(code::BARRIER, 0, [15, 19, 19], Effect::Meet),
                Op::Export => {
                    let export = if self.stage == Stage::Ps { code::EXPORT_COLOR } else { code::EXPORT_POSITION };
                    self.issue(export, 0, [9, 21, 21], Effect::None);
                }
                Op::TraceData(value) => {
                    self.issue(code::SET_M0, 0, [17, 0, 0], Effect::None);
                    *self.code.last_mut().expect("the literal was just added") = value;
                    self.immediate(code::TRACE_DATA, Effect::Data(value));
                }
                Op::Loop(trips, ref body) => {
                    // Each level of nesting counts in its own scalar register.
                    self.issue(code::SET_COUNTER, depth << 16 | trips, SALU, Effect::BeginLoop(trips));
                    let top = self.instructions.len();
                    let top_word = self.code.len();
                    self.block(body, depth + 1);
                    self.issue(code::DECREMENT, depth << 16 | depth, SALU, Effect::None);
                    self.issue(code::COMPARE, depth, SALU, Effect::None);
                    let back = top_word.wrapping_sub(self.code.len() + 1) as u16;
                    self.issue(code::BRANCH_BACK, back.into(), [13, 4, 4], Effect::Repeat(top));
                }
                Op::Cold(ref body) => {
                    let branch = self.instructions.len();
                    let word = self.code.len();
                    self.issue(code::BRANCH_OVER, 0, [12, 3, 3], Effect::None);
                    self.block(body, depth);
                    self.code[word] += (self.code.len() - word - 1) as u32;
                    self.instructions[branch].effect = Effect::Jump(self.instructions.len());
                }
            }
        }
    }

    /// Runs one wave with its latencies stretched by `effort`, and gives its lifetime. `hit` sees every executed
    /// instruction and `report` every token, with its clocks from the wave's start.
    pub(super) fn walk(
        &self,
        effort: f64,
        rng: &mut Rng,
        mut hit: impl FnMut(&Instruction),
        mut report: impl FnMut(u64, Token),
    ) -> u64 {
        let clocks = |mean: u32, rng: &mut Rng| (f64::from(mean) * effort * rng.factor(0.25)) as u64;
        let mut now = 24;
        let mut next = 0;
        let mut trips = Vec::new();
        let mut arrivals = [0; 4];
        while let Some(instruction) = self.instructions.get(next) {
            hit(instruction);
            next += 1;
            let Some(mut token) = instruction.token else { continue };
            now += 4 + clocks(4, rng);
            if token != Token::Immed && rng.one_in(24) {
                report(now, Token::Ready);
                now += 4 + clocks(12, rng);
            }
            match instruction.effect {
                Effect::None | Effect::Store => {}
                Effect::Fetch(counter, latency) => {
                    arrivals[counter as usize] = arrivals[counter as usize].max(now + clocks(latency, rng));
                }
                Effect::Await(mask) => {
                    now = (0..4).filter(|at| mask >> at & 1 == 1).map(|at| arrivals[at]).fold(now, u64::max)
                }
                Effect::Meet => {
                    // gfx9 reports both arrival and release, gfx10 and gfx11 the arrival, gfx12 the release.
                    if token != Token::Immed {
                        report(now, token);
                    }
                    now += 4 + clocks(150, rng);
                    if !matches!(self.gfx, Gfx::Gfx9 | Gfx::Gfx12) {
                        continue;
                    }
                    token = Token::Immed;
                }
                Effect::Data(value) => report(now, Token::Data(value)),
                Effect::BeginLoop(count) => trips.push(count),
                Effect::Repeat(top) => {
                    if let Some(left @ 2..) = trips.pop() {
                        trips.push(left - 1);
                        next = top;
                        token = self.op([12, 3, 3]);
                    }
                }
                Effect::Jump(target) => next = target,
            }
            report(now, token);
        }
        now + 16
    }
}
