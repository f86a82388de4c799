//! The tokens of gfx8, gfx9 and CDNA: one to four 16-bit words, with the type in the low nibble.
//!
//! Checked against real gfx950 compute traces. Event tokens, the graphics pipe's stage numbers and all of gfx8 are
//! from source or by analogy with RDNA.

use super::{
    DispatchFlags, Event, EventId, Header, Initiator, Issued, Launcher, Place, Queue, Register, Status, Token,
    TokenKind, WaveStart, bit, bits, word_at,
};
use crate::Gfx;

const BYTES_BY_TYPE: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
const CLOCKS_PER_DELTA: u64 = 4;
const MISC: u64 = 0;
const TIMESTAMP: u64 = 1;

#[derive(Clone, Debug)]
pub(super) struct Tokens<'a> {
    words: Words<'a>,
    header: Header,
    began: bool,
    cycles: u64,
    first_timestamp: Option<u64>,
}

/// Frames tokens, as their offset and their bits.
#[derive(Clone, Debug)]
struct Words<'a> {
    stream: &'a [u8],
    offset: usize,
}

impl Iterator for Words<'_> {
    type Item = (usize, u64);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let offset = self.offset;
            let word = word_at(self.stream, offset * 2);
            self.offset += usize::from(BYTES_BY_TYPE[word as usize & 15]);
            if self.offset > self.stream.len() {
                return None;
            }
            if word as u16 != 0 {
                return Some((offset, word));
            }
        }
    }
}

impl<'a> Tokens<'a> {
    pub(super) fn new(stream: &'a [u8], header: Header) -> Self {
        let words = Words { stream, offset: if header.bits() == 0 { 0 } else { 8 } };
        Self { words, header, began: false, cycles: 0, first_timestamp: None }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<Token> {
        if !std::mem::replace(&mut self.began, true) {
            return Some(Token { position: 0, cycles: 0, kind: TokenKind::Header(self.header) });
        }
        let (offset, word) = self.words.next()?;
        let delta = match word & 15 {
            MISC => bits(word, 11, 4),
            TIMESTAMP => 0,
            _ => bits(word, 4, 4),
        };
        self.cycles += delta * CLOCKS_PER_DELTA;
        if is_time_reset(word) {
            self.resume_counting();
        }
        Some(Token { position: offset as u64 * 2, cycles: self.cycles, kind: interpret(word, self.header.gfx()) })
    }

    /// An idle engine writes a time reset and stops counting. The TIMESTAMP that says for how long comes a few tokens
    /// after activity has resumed, so it must be looked for.
    fn resume_counting(&mut self) {
        let mut ahead = self.words.clone().map(|(_, word)| word).take_while(|&word| !is_time_reset(word));
        if let Some(timestamp) = ahead.find(|word| word & 15 == TIMESTAMP).map(|word| word >> 16) {
            let first = *self.first_timestamp.get_or_insert(timestamp);
            self.cycles = bits(timestamp.wrapping_sub(first), 47, 0) & !3;
        }
    }
}

fn is_time_reset(word: u64) -> bool {
    word & 15 == MISC && bits(word, 15, 13) == 1
}

#[inline]
fn interpret(word: u64, gfx: Gfx) -> TokenKind {
    let place = Place::packed(bits(word, 5, 5) | bits(word, 15, 14) << 1 | bits(word, 9, 6) << 3, bits(word, 13, 10));
    let (simd, slot) = (bits(word, 10, 9) as u8, bits(word, 8, 5) as u8);
    let event = |launcher| TokenKind::Event(Event { launcher, id: EventId(bits(word, 15, 10) as u8), drained: false });
    match word & 15 {
        MISC => match bits(word, 15, 13) {
            2 => TokenKind::PacketLost,
            3 => TokenKind::Other("surface_sync"),
            4 => TokenKind::Status(Status::STALL_BEGAN),
            5 => TokenKind::Status(Status::STALL_ENDED),
            6 => TokenKind::Status(Status::CONTEXT_SAVE),
            _ => TokenKind::Time,
        },
        TIMESTAMP => TokenKind::Time,
        2 => register(word),
        3 => wave_start(word, place),
        4 => TokenKind::Other("wave_alloc"),
        5 | 15 => compute_register(word),
        6 => TokenKind::WaveEnd(place),
        7 => event(Launcher::graphics(bits(word, 8, 6), bits(word, 5, 5))),
        8 => event(Launcher::compute(Queue::packed(bits(word, 8, 6) + 4))),
        9 => event(Launcher::second_graphics_pipe(bits(word, 8, 6))),
        10 => TokenKind::Issued { simd, slot, op: bits(word, 15, 11) as u8 },
        11 => {
            let failed = gfx == Gfx::Gfx9 && bit(word, 15);
            TokenKind::NewPc { simd, slot, address: (!failed).then(|| bits(word, 61, 16) << 2) }
        }
        12 => TokenKind::ShaderData { place, value: bits(word, 47, 16) as u32 },
        13 => TokenKind::Issue { simd: bits(word, 6, 5) as u8, states: bits(word, 27, 8) as u32 },
        _ => TokenKind::Other("counters"),
    }
}

fn wave_start(word: u64, place: Place) -> TokenKind {
    let launcher = match bit(word, 20) {
        true => Launcher::graphics(bits(word, 18, 16), place.array().into()),
        // The token counts compute micro-engines from 0, where register tokens count them from 1.
        false => Launcher::compute(Queue::packed((bits(word, 19, 16) + 4).min(15))),
    };
    match bits(word, 28, 22) as u8 {
        lanes @ 1..=64 => TokenKind::WaveStart(WaveStart { place, launcher, size: 64, lanes }),
        96..=99 => TokenKind::WaveSave(place),
        100..=103 => TokenKind::WaveRestore { place, launcher },
        _ => TokenKind::Other("context_switch"),
    }
}

/// The graphics pipe's initiators are register writes of the classes 0 to 2.
fn register(word: u64) -> TokenKind {
    let (queue, value) = (Queue::packed(bits(word, 8, 5)), (word >> 32) as u32);
    let issued = match bits(word, 12, 10) {
        _ if !bit(word, 15) => return TokenKind::Other("register_read"),
        0 if !queue.is_compute() => Issued::Event(EventId(value as u8 & 63)),
        1 if !queue.is_compute() => Issued::Draw { indexed: value & 3 == 0, context: None },
        2 if !queue.is_compute() => Issued::Dispatch(DispatchFlags(value)),
        _ => {
            let address = bits(word, 31, 16) as u16;
            return TokenKind::Register(Register { queue, address, value, after_drop: bit(word, 9) });
        }
    };
    TokenKind::Initiator(Initiator { queue, issued })
}

/// The compute bus. Its privileged writes get the addresses that RDNA gives them, with bit 7 set.
fn compute_register(word: u64) -> TokenKind {
    let (queue, value) = (Queue::packed(bits(word, 8, 5)), bits(word, 47, 16) as u32);
    match bits(word, 15, 9) as u16 | if word & 15 == 5 { 0x80 } else { 0 } {
        0 if queue.is_compute() => {
            TokenKind::Initiator(Initiator { queue, issued: Issued::Dispatch(DispatchFlags(value)) })
        }
        address => TokenKind::Register(Register { queue, address, value, after_drop: false }),
    }
}
