//! The tokens of gfx8, gfx9 and CDNA: one to four 16-bit words, with the type in the low nibble.
//!
//! Checked against real gfx950 compute traces. Event tokens, the graphics pipe's stage numbers and all of gfx8 are
//! from source or by analogy with RDNA.

use super::bit_field::{BitField, bit, bits};
use super::header::HEADER_BYTES;
use super::layout::GcnLayout;
use super::registers::role::{COMPUTE_BUS_DISPATCH_INITIATOR, COMPUTE_BUS_INTERNAL, event_id, is_indexed};
use super::{
    DispatchFlags, EventId, EventToken, Header, Initiator, Issued, Launcher, Place, Queue, Register, StreamStatus,
    StreamToken, TokenKind, WaveStart, word_at,
};

// The types of token.
pub(super) const MISC: u64 = 0;
const TIMESTAMP: u64 = 1;
const REG: u64 = 2;
const WAVE_START: u64 = 3;
const WAVE_ALLOC: u64 = 4;
const REG_CS_PRIV: u64 = 5;
const WAVE_END: u64 = 6;
const EVENT: u64 = 7;
const EVENT_CS: u64 = 8;
const EVENT_GFX1: u64 = 9;
pub(super) const INST: u64 = 10;
const INST_PC: u64 = 11;
const INST_USERDATA: u64 = 12;
pub(super) const ISSUE: u64 = 13;
const REG_CS: u64 = 15;

const BYTES_BY_TYPE: [u8; 16] = [2, 8, 8, 4, 2, 6, 2, 2, 2, 2, 2, 8, 6, 4, 8, 6];
pub(super) const CLOCKS_PER_DELTA: u64 = 4;

// The wave that an INST or an INST_PC token tells of.
const INST_SIMD: BitField = BitField::bits(10, 9);
const INST_SLOT: BitField = BitField::bits(8, 5);

// What a MISC token tells of. 0 is nothing but the time.
pub(super) const MISC_KIND: BitField = BitField::bits(15, 13);
const MISC_TIME_RESET: u64 = 1;
const MISC_PACKET_LOST: u64 = 2;
const MISC_SURFACE_SYNC: u64 = 3;
const MISC_STALL_BEGIN: u64 = 4;
const MISC_STALL_END: u64 = 5;
const MISC_SAVE_CONTEXT: u64 = 6;

// The classes of REG token that are the graphics pipe's initiators.
const REG_EVENT: u64 = 0;
const REG_DRAW: u64 = 1;
const REG_DISPATCH: u64 = 2;

/// Wave and event tokens count compute micro-engines from 0, where register tokens count them from 1.
const FIRST_COMPUTE_QUEUE: u64 = 4;

#[derive(Clone, Debug)]
pub(super) struct GcnTokens<'a> {
    words: GcnWords<'a>,
    header: Header,
    layout: &'static GcnLayout,
    began: bool,
    cycles: u64,
    first_timestamp: Option<u64>,
}

/// Frames tokens, as their offset and their bits.
#[derive(Clone, Debug)]
struct GcnWords<'a> {
    stream: &'a [u8],
    offset: usize,
}

impl Iterator for GcnWords<'_> {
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
            let is_padding = word as u16 == 0;
            if !is_padding {
                return Some((offset, word));
            }
        }
    }
}

impl<'a> GcnTokens<'a> {
    pub(super) fn new(stream: &'a [u8], header: Header, layout: &'static GcnLayout) -> Self {
        let words = GcnWords { stream, offset: if header.bits() == 0 { 0 } else { HEADER_BYTES } };
        Self { words, header, layout, began: false, cycles: 0, first_timestamp: None }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<StreamToken> {
        if !self.began {
            self.began = true;
            return Some(StreamToken { position: 0, cycles: 0, kind: TokenKind::Header(self.header) });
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
        Some(StreamToken { position: offset as u64 * 2, cycles: self.cycles, kind: interpret(word, self.layout) })
    }

    /// The byte at which the next token begins, or its padding.
    #[inline(always)]
    pub(super) fn offset(&self) -> usize {
        self.words.offset
    }

    /// The time of the last token.
    #[inline(always)]
    pub(super) fn cycles(&self) -> u64 {
        self.cycles
    }

    /// Passes over the tokens before byte `offset`, the last of which has the time `cycles`. None may be a time reset.
    #[inline(always)]
    pub(super) fn skip_to(&mut self, offset: usize, cycles: u64) {
        self.words.offset = offset;
        self.cycles = cycles;
    }

    /// An idle engine writes a time reset and stops counting. The TIMESTAMP that says for how long comes a few tokens
    /// after activity has resumed, so it must be looked for.
    fn resume_counting(&mut self) {
        let mut ahead = self.words.clone().map(|(_, word)| word).take_while(|&word| !is_time_reset(word));
        if let Some(timestamp) = ahead.find(|word| word & 15 == TIMESTAMP).map(|word| word >> 16) {
            let first = *self.first_timestamp.get_or_insert(timestamp);
            self.cycles = bits(timestamp.wrapping_sub(first), 47, 0) / CLOCKS_PER_DELTA * CLOCKS_PER_DELTA;
        }
    }
}

fn is_time_reset(word: u64) -> bool {
    word & 15 == MISC && MISC_KIND.get(word) == MISC_TIME_RESET
}

#[inline]
fn interpret(word: u64, layout: &GcnLayout) -> TokenKind {
    let event =
        |launcher| TokenKind::Event(EventToken { launcher, id: EventId(bits(word, 15, 10) as u8), drained: false });
    match word & 15 {
        MISC => match MISC_KIND.get(word) {
            MISC_PACKET_LOST => TokenKind::PacketLost,
            MISC_SURFACE_SYNC => TokenKind::Other("surface_sync"),
            MISC_STALL_BEGIN => TokenKind::Status(StreamStatus::STALL_BEGAN),
            MISC_STALL_END => TokenKind::Status(StreamStatus::STALL_ENDED),
            MISC_SAVE_CONTEXT => TokenKind::Status(StreamStatus::CONTEXT_SAVE),
            _ => TokenKind::Time,
        },
        TIMESTAMP => TokenKind::Time,
        REG => register(word),
        WAVE_START => wave_start(word),
        WAVE_ALLOC => TokenKind::Other("wave_alloc"),
        REG_CS => compute_register(word, 0),
        REG_CS_PRIV => compute_register(word, COMPUTE_BUS_INTERNAL),
        WAVE_END => TokenKind::WaveEnd(place(word)),
        EVENT => event(Launcher::graphics(bits(word, 8, 6), bits(word, 5, 5))),
        EVENT_CS => event(Launcher::compute(Queue::packed(FIRST_COMPUTE_QUEUE + bits(word, 8, 6)))),
        EVENT_GFX1 => event(Launcher::second_graphics_pipe(bits(word, 8, 6))),
        INST => issued(word),
        INST_PC => {
            let is_valid = !layout.new_pc_error.is_set(word);
            let address = is_valid.then(|| bits(word, 61, 16) << 2);
            TokenKind::NewPc { simd: INST_SIMD.get(word) as u8, slot: INST_SLOT.get(word) as u8, address }
        }
        INST_USERDATA => TokenKind::ShaderData { place: place(word), value: bits(word, 47, 16) as u32 },
        ISSUE => issue(word),
        _ => TokenKind::Other("counters"),
    }
}

#[inline(always)]
pub(super) fn issue(word: u64) -> TokenKind {
    TokenKind::Issue { simd: bits(word, 6, 5) as u8, states: bits(word, 27, 8) as u32 }
}

#[inline(always)]
pub(super) fn issued(word: u64) -> TokenKind {
    TokenKind::Issued { simd: INST_SIMD.get(word) as u8, slot: INST_SLOT.get(word) as u8, op: bits(word, 15, 11) as u8 }
}

#[inline]
fn place(word: u64) -> Place {
    let array = bits(word, 5, 5);
    let unit = bits(word, 9, 6);
    let slot = bits(word, 13, 10);
    let simd = bits(word, 15, 14);
    Place::packed(array | simd << 1 | unit << 3, slot)
}

fn wave_start(word: u64) -> TokenKind {
    let place = place(word);
    let is_graphics = bit(word, 20);
    let launcher = if is_graphics {
        Launcher::graphics(bits(word, 18, 16), place.array().into())
    } else {
        Launcher::compute(Queue::packed((FIRST_COMPUTE_QUEUE + bits(word, 19, 16)).min(15)))
    };
    match bits(word, 28, 22) as u8 {
        lanes @ 1..=64 => TokenKind::WaveStart(WaveStart { place, launcher, size: 64, lanes }),
        96..=99 => TokenKind::WaveSave(place),
        100..=103 => TokenKind::WaveRestore { place, launcher },
        _ => TokenKind::Other("context_switch"),
    }
}

fn register(word: u64) -> TokenKind {
    let is_write = bit(word, 15);
    if !is_write {
        return TokenKind::Other("register_read");
    }
    let queue = Queue::packed(bits(word, 8, 5));
    let value = bits(word, 63, 32) as u32;
    let issued = match bits(word, 12, 10) {
        REG_EVENT if !queue.is_compute() => Issued::Event(event_id(value)),
        REG_DRAW if !queue.is_compute() => Issued::Draw { indexed: is_indexed(value), context: None },
        REG_DISPATCH if !queue.is_compute() => Issued::Dispatch(DispatchFlags(value)),
        _ => {
            let address = bits(word, 31, 16) as u16;
            let mut write = Register { queue, address, value, after_drop: bit(word, 9) };
            // Real gfx950 traces set the bit on marker words of which none is missing. Their order shows a true loss.
            if write.after_drop && matches!(write.role(), super::RegisterRole::MarkerWord { .. }) {
                write.after_drop = false;
            }
            return TokenKind::Register(write);
        }
    };
    TokenKind::Initiator(Initiator { queue, issued })
}

/// A write on the compute bus. `first_address` moves the privileged ones to the addresses that RDNA gives them.
fn compute_register(word: u64, first_address: u16) -> TokenKind {
    let queue = Queue::packed(bits(word, 8, 5));
    let address = first_address + bits(word, 15, 9) as u16;
    let value = bits(word, 47, 16) as u32;
    if address == COMPUTE_BUS_DISPATCH_INITIATOR && queue.is_compute() {
        return TokenKind::Initiator(Initiator { queue, issued: Issued::Dispatch(DispatchFlags(value)) });
    }
    TokenKind::Register(Register { queue, address, value, after_drop: false })
}
