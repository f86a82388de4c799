//! The fields of RDNA tokens, and the plain decoder that the fast scan is tested against.

use super::bit_field::{BitField, bit, bits};
use super::header::HEADER_BYTES;
use super::layout::{RdnaLayout, ShaderDataLayout, TimestampLayout, WaveLayout};
use super::registers::role::{event_id, is_indexed};
use super::shape::{ShapeTable, TokenType, shapes};
use super::{
    DispatchFlags, EventId, EventToken, Header, Initiator, Issued, Launcher, Place, Queue, Register, StreamError,
    StreamStatus, StreamToken, TokenKind, WaveStart, word_at,
};

/// WAVE_START: its launcher is a stage of a graphics pipe.
const START_IS_GRAPHICS: BitField = BitField::bit(24);
/// WAVE_START: the wave's size and lanes, or the step of a context switch.
pub(super) const START_COUNT: BitField = BitField::bits(31, 25);
pub(super) const END_SLOT: BitField = BitField::bits(19, 15);
/// MISC: the flags of a [`StreamStatus`].
pub(super) const MISC_FLAGS: BitField = BitField::bits(23, 16);

/// The hardware writes in units of this many bytes, so a joined trace can begin only at a multiple of it.
pub(super) const WRITE_UNIT: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct RdnaTokens<'a> {
    stream: &'a [u8],
    header: Header,
    layout: &'static RdnaLayout,
    shapes: &'static ShapeTable,
    position: usize,
    cycles: u64,
    /// The nibble at which the current trace ends.
    end: usize,
}

impl<'a> RdnaTokens<'a> {
    pub(super) fn new(stream: &'a [u8], header: Header, layout: &'static RdnaLayout) -> Self {
        Self { stream, header, layout, shapes: shapes(header, layout), position: 0, cycles: 0, end: 0 }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<Result<StreamToken, StreamError>> {
        loop {
            if self.position >= self.end {
                return self.next_trace().map(Ok);
            }
            let position = self.position;
            let word = word_at(self.stream, position);
            let shape = &self.shapes[usize::from(word as u8)];
            self.position += usize::from(shape.nibbles);
            if shape.kind == TokenType::Nop || self.position > self.end {
                continue;
            }
            if shape.kind == TokenType::Unassigned {
                return Some(Err(StreamError::Unassigned { offset: position as u64 / 2 }));
            }
            self.cycles = self.cycles.wrapping_add(shape.delta(word));
            let kind = interpret(shape.kind, word, self.header, self.layout);
            return Some(Ok(StreamToken { position: position as u64, cycles: self.cycles, kind }));
        }
    }

    fn next_trace(&mut self) -> Option<StreamToken> {
        let start = self.end;
        if start >= self.stream.len() * 2 {
            return None;
        }
        self.end = 2 * next_join(self.stream, start / 2 + 1, self.stream.len()).unwrap_or(self.stream.len());
        self.position = start + 2 * HEADER_BYTES;
        self.cycles = 0;
        Some(StreamToken { position: start as u64, cycles: 0, kind: TokenKind::Header(self.header) })
    }
}

/// The first byte in `from..to` at which a trace begins.
///
/// tinygrad joins its traces end to end. A trace's last token is often cut short and would swallow the next header,
/// so joins are found by the header's bytes, not by decoding.
#[inline]
pub(super) fn next_join(stream: &[u8], from: usize, to: usize) -> Option<usize> {
    let header = stream.first_chunk::<HEADER_BYTES>()?;
    let from = from.next_multiple_of(WRITE_UNIT);
    let units = stream.get(from..to.next_multiple_of(WRITE_UNIT).min(stream.len()))?;
    let (whole, rest) = units.as_chunks::<WRITE_UNIT>();
    let is_join = |unit: &[u8; WRITE_UNIT]| unit.first_chunk() == Some(header);
    // Joins are rare, so most units are passed over eight at a time.
    let clear = 8 * whole.as_chunks::<8>().0.iter().take_while(|units| !units.iter().any(is_join)).count();
    if let Some(at) = whole[clear..].iter().position(is_join) {
        return Some(from + (clear + at) * WRITE_UNIT);
    }
    rest.starts_with(header).then_some(from + whole.len() * WRITE_UNIT)
}

/// What the token that begins with `word` says.
#[inline(always)]
pub(super) fn interpret(kind: TokenType, word: u64, header: Header, layout: &RdnaLayout) -> TokenKind {
    match kind {
        TokenType::WaveStart => wave_start(word, layout),
        TokenType::WaveEnd => TokenKind::WaveEnd(end_place(word, layout)),
        TokenType::Reg => TokenKind::Register(Register {
            queue: Queue::packed(bits(word, 10, 7)),
            address: bits(word, 31, 16) as u16,
            value: bits(word, 63, 32) as u32,
            after_drop: bit(word, 11),
        }),
        TokenType::RegInit => initiator(word),
        TokenType::Event => event(word, EventId(bits(word, 23, 18) as u8)),
        // That a non-zero field means THREAD_TRACE_DRAW is a guess; it is known not to be the marker.
        TokenType::EventSync => event(word, if bits(word, 19, 18) == 0 { EventId::MARKER } else { EventId::DRAW }),
        TokenType::Timestamp => timestamp(word, &layout.timestamp),
        TokenType::Misc if layout.misc_packet_lost.is_set(word) => TokenKind::PacketLost,
        TokenType::Misc if MISC_FLAGS.is_set(word) => TokenKind::Status(StreamStatus(MISC_FLAGS.get(word) as u8)),
        TokenType::Misc | TokenType::Time | TokenType::Nop => TokenKind::Time,
        TokenType::Inst => TokenKind::Instruction {
            slot: layout.inst.slot.get(word) as u8,
            op: Some(layout.inst.op.get(word) as u8),
            two_pass: layout.inst.two_pass.is_set(word),
        },
        TokenType::Valu => TokenKind::Instruction { slot: bits(word, 11, 7) as u8, op: None, two_pass: bit(word, 6) },
        TokenType::ImmedOne => TokenKind::Immediate(1 << bits(word, 11, 7)),
        TokenType::ImmedMask => TokenKind::Immediate(layout.slot_mask.get(word) as u32),
        TokenType::WaveReady => TokenKind::Ready(layout.slot_mask.get(word) as u32),
        TokenType::Exec => TokenKind::Execute,
        TokenType::NewPc => TokenKind::NewPc {
            simd: header.traced_simd(),
            slot: bits(word, 15, 11) as u8,
            address: if layout.new_pc_error.is_set(word) { None } else { Some(bits(word, 61, 16) << 2) },
        },
        TokenType::ShaderData => shader_data(word, 32, layout),
        TokenType::ShaderData8 => shader_data(word, 8, layout),
        TokenType::WaveAlloc => TokenKind::Other("wave_alloc"),
        TokenType::Util => TokenKind::Other("utilisation"),
        TokenType::Perf => TokenKind::Other("counters"),
        TokenType::ExecCount => TokenKind::Other("active_lanes"),
        TokenType::Header | TokenType::Unassigned => TokenKind::Other("stray_header"),
    }
}

#[inline(always)]
fn end_place(word: u64, layout: &RdnaLayout) -> Place {
    Place::packed(layout.wave.end_simd.get(word), END_SLOT.get(word))
}

#[inline(always)]
fn wave_start(word: u64, layout: &RdnaLayout) -> TokenKind {
    let place = Place::packed(layout.wave.start_simd.get(word), layout.wave.start_slot.get(word));
    let launcher = start_launcher(word as u32, &layout.wave);
    match START_COUNT.get(word) as u8 {
        lanes @ 1..=64 => TokenKind::WaveStart(WaveStart { place, launcher, size: 64, lanes }),
        count @ 96.. => TokenKind::WaveStart(WaveStart { place, launcher, size: 32, lanes: count - 95 }),
        66 | 67 | 70 | 71 => TokenKind::WaveSave(place),
        68 | 69 | 72..=75 => TokenKind::WaveRestore { place, launcher },
        _ => TokenKind::Other("context_switch"),
    }
}

#[inline(always)]
pub(super) fn start_launcher(word: u32, layout: &WaveLayout) -> Launcher {
    let stage = u64::from(layout.start_stage.of(word));
    let on_graphics =
        if stage < 16 { Launcher::graphics(stage, 0) } else { Launcher::second_graphics_pipe(stage & 15) };
    // The token keeps only the micro-engine's low bit: 1 is micro-engine 1, so 0 must be 2.
    let queue = layout.start_queue.of(word);
    let on_compute = Launcher::compute(Queue::packed(if queue < 4 { queue + 8 } else { queue }.into()));
    if START_IS_GRAPHICS.of(word) == 1 { on_graphics } else { on_compute }
}

#[inline(always)]
fn initiator(word: u64) -> TokenKind {
    let value = bits(word, 51, 20) as u32;
    let issued = match bits(word, 19, 18) {
        0 => Issued::Event(event_id(value)),
        1 => Issued::Draw { indexed: is_indexed(value), context: Some(bits(word, 46, 44) as u8) },
        2 => Issued::Dispatch(DispatchFlags(value)),
        _ => return TokenKind::Other("initiator"),
    };
    TokenKind::Initiator(Initiator { queue: Queue::packed(bits(word, 17, 14)), issued })
}

#[inline(always)]
fn event(word: u64, id: EventId) -> TokenKind {
    let stage_or_queue = bits(word, 17, 14);
    let launcher = match bits(word, 13, 12) {
        0 => Launcher::graphics(stage_or_queue, 0),
        2 if Queue::packed(stage_or_queue).is_compute() => Launcher::compute(Queue::packed(stage_or_queue)),
        _ => Launcher::second_graphics_pipe(stage_or_queue),
    };
    TokenKind::Event(EventToken { launcher, id, drained: bit(word, 11) })
}

#[inline(always)]
pub(super) fn timestamp(word: u64, layout: &TimestampLayout) -> TokenKind {
    match *layout {
        TimestampLayout::TypeField if bits(word, 15, 14) == 2 => TokenKind::Realtime { ticks: word >> 16, width: 48 },
        TimestampLayout::TypeField => TokenKind::Time,
        TimestampLayout::Flags { value, is_sample, time_lost } => {
            let is_loss = bit(word, 8);
            if is_sample.is_set(word) {
                // With both flags the token means nothing.
                if is_loss {
                    TokenKind::Time
                } else {
                    TokenKind::Realtime { ticks: value.get(word), width: value.width }
                }
            } else if is_loss {
                TokenKind::PacketLost
            } else if time_lost.is_set(word) {
                TokenKind::TimeLost
            } else {
                TokenKind::Time
            }
        }
    }
}

/// A token with `width` bits of data, whose place lies as in a WAVE_END once the prefix is the same length.
fn shader_data(word: u64, width: u32, layout: &RdnaLayout) -> TokenKind {
    let word = match layout.shader_data {
        ShaderDataLayout::ShortPrefix { is_lane_count } if is_lane_count.is_set(word) => {
            return TokenKind::Other("active_lanes");
        }
        ShaderDataLayout::ShortPrefix { .. } => word,
        // Two bits after the data mark a privileged origin.
        ShaderDataLayout::LongPrefix if bits(word, 23 + width, 22 + width) != 0 => {
            return TokenKind::Other("privileged_data");
        }
        ShaderDataLayout::LongPrefix => word >> 2,
    };
    TokenKind::ShaderData { place: end_place(word, layout), value: bits(word, 19 + width, 20) as u32 }
}
