//! The fields of RDNA tokens, and the plain decoder that the fast scan is tested against.

use super::layout::{Kind, Shapes, shapes};
use super::{
    DispatchFlags, Error, Event, EventId, Header, Initiator, Issued, Launcher, Place, Queue, Register, Status, Token,
    TokenKind, WaveStart, bit, bits, word_at,
};
use crate::Gfx;

/// The hardware writes in units of this many bytes, so a joined trace can begin only at a multiple of it.
pub(super) const WRITE_UNIT: usize = 32;

#[derive(Clone, Debug)]
pub(super) struct Tokens<'a> {
    stream: &'a [u8],
    header: Header,
    shapes: &'static Shapes,
    position: usize,
    cycles: u64,
    /// The nibble at which the current trace ends.
    end: usize,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(stream: &'a [u8], header: Header) -> Self {
        Self { stream, header, shapes: shapes(header), position: 0, cycles: 0, end: 0 }
    }

    #[inline]
    pub(super) fn next(&mut self) -> Option<Result<Token, Error>> {
        loop {
            if self.position >= self.end {
                return self.next_trace().map(Ok);
            }
            let position = self.position;
            let word = word_at(self.stream, position);
            let shape = &self.shapes[usize::from(word as u8)];
            self.position += usize::from(shape.nibbles);
            if shape.kind == Kind::Nop || self.position > self.end {
                continue;
            }
            if shape.kind == Kind::Unassigned {
                return Some(Err(Error::Unassigned { offset: position as u64 / 2 }));
            }
            self.cycles = self.cycles.wrapping_add(shape.delta(word));
            let kind = interpret(shape.kind, word, self.header);
            return Some(Ok(Token { position: position as u64, cycles: self.cycles, kind }));
        }
    }

    fn next_trace(&mut self) -> Option<Token> {
        let start = self.end;
        if start >= self.stream.len() * 2 {
            return None;
        }
        self.end = 2 * next_join(self.stream, start / 2 + 1, self.stream.len()).unwrap_or(self.stream.len());
        (self.position, self.cycles) = (start + 16, 0);
        Some(Token { position: start as u64, cycles: 0, kind: TokenKind::Header(self.header) })
    }
}

/// The first byte in `from..to` at which a trace begins.
///
/// tinygrad joins its traces end to end. A trace's last token is often cut short and would swallow the next header,
/// so joins are found by the header's bytes, not by decoding.
#[inline]
pub(super) fn next_join(stream: &[u8], from: usize, to: usize) -> Option<usize> {
    let header = stream.first_chunk::<8>()?;
    let from = from.next_multiple_of(WRITE_UNIT);
    let units = stream.get(from..to.next_multiple_of(WRITE_UNIT).min(stream.len()))?;
    let (whole, rest) = units.as_chunks::<WRITE_UNIT>();
    let is_join = |unit: &[u8; WRITE_UNIT]| unit.first_chunk() == Some(header);
    // Joins are rare, so most units are passed over eight at a time.
    let clear = 8 * whole.as_chunks::<8>().0.iter().take_while(|units| !units.iter().any(is_join)).count();
    let found = whole[clear..].iter().position(is_join).map(|at| clear + at);
    let found = found.or_else(|| rest.starts_with(header).then_some(whole.len()))?;
    Some(from + found * WRITE_UNIT)
}

/// What the token that begins with `word` says.
#[inline(always)]
pub(super) fn interpret(kind: Kind, word: u64, header: Header) -> TokenKind {
    let gfx = header.gfx();
    let gfx12 = gfx == Gfx::Gfx12;
    let slots = || bits(word, if gfx == Gfx::Gfx10_1 { 27 } else { 23 }, 8) as u32;
    match kind {
        Kind::WaveStart => wave_start(word, gfx12),
        Kind::WaveEnd => TokenKind::WaveEnd(end_place(word, gfx12)),
        Kind::Reg => TokenKind::Register(Register {
            queue: Queue::packed(bits(word, 10, 7)),
            address: bits(word, 31, 16) as u16,
            value: (word >> 32) as u32,
            after_drop: bit(word, 11),
        }),
        Kind::RegInit => initiator(word),
        Kind::Event => event(word, EventId(bits(word, 23, 18) as u8)),
        // That a non-zero field means THREAD_TRACE_DRAW is a guess; it is known not to be the marker.
        Kind::EventSync => event(word, if bits(word, 19, 18) == 0 { EventId::MARKER } else { EventId::DRAW }),
        Kind::Timestamp => timestamp(word, gfx),
        Kind::Misc if gfx < Gfx::Gfx11 && bit(word, 16) => TokenKind::PacketLost,
        Kind::Misc if bits(word, 23, 16) != 0 => TokenKind::Status(Status(bits(word, 23, 16) as u8)),
        Kind::Misc | Kind::Time | Kind::Nop => TokenKind::Time,
        Kind::Inst if gfx12 => instruction(word, 6, Some(bits(word, 19, 12))),
        Kind::Inst => instruction(word, 7, Some(bits(word, 19, 13))),
        Kind::Valu => instruction(word, 6, None),
        Kind::ImmedOne => TokenKind::Immediate(1 << bits(word, 11, 7)),
        Kind::ImmedMask => TokenKind::Immediate(slots()),
        Kind::WaveReady => TokenKind::Ready(slots()),
        Kind::Exec => TokenKind::Execute,
        Kind::NewPc => TokenKind::NewPc {
            simd: bits(header.bits(), 14, 13) as u8,
            slot: bits(word, 15, 11) as u8,
            // gfx12 has its error flag at bit 71. A jump flagged so leads outside the code, where a walk stops anyway.
            address: (gfx12 || !bit(word, 62)).then(|| bits(word, 61, 16) << 2),
        },
        Kind::ShaderData => shader_data(word, 32, gfx),
        Kind::ShaderData8 => shader_data(word, 8, gfx),
        Kind::WaveAlloc => TokenKind::Other("wave_alloc"),
        Kind::Util => TokenKind::Other("utilisation"),
        Kind::Perf => TokenKind::Other("counters"),
        Kind::ExecCount => TokenKind::Other("active_lanes"),
        Kind::Header | Kind::Unassigned => TokenKind::Other("stray_header"),
    }
}

#[inline(always)]
fn end_place(word: u64, gfx12: bool) -> Place {
    Place::packed(bits(word, if gfx12 { 14 } else { 13 }, 8), bits(word, 19, 15))
}

#[inline(always)]
fn wave_start(word: u64, gfx12: bool) -> TokenKind {
    let (place, graphics, queue) = match gfx12 {
        true => (Place::packed(bits(word, 13, 7), bits(word, 19, 15)), bits(word, 23, 20), bits(word, 22, 20)),
        false => (Place::packed(bits(word, 12, 7), bits(word, 17, 13)), bits(word, 23, 18), bits(word, 23, 21)),
    };
    let launcher = match (bit(word, 24), graphics) {
        (true, 0..16) => Launcher::graphics(graphics, 0),
        (true, _) => Launcher::second_graphics_pipe(graphics & 15),
        // The token keeps only the micro-engine's low bit: 1 is micro-engine 1, so 0 must be 2.
        (false, _) => Launcher::compute(Queue::packed(if queue < 4 { queue + 8 } else { queue })),
    };
    match bits(word, 31, 25) as u8 {
        lanes @ 1..=64 => TokenKind::WaveStart(WaveStart { place, launcher, size: 64, lanes }),
        count @ 96.. => TokenKind::WaveStart(WaveStart { place, launcher, size: 32, lanes: count - 95 }),
        66 | 67 | 70 | 71 => TokenKind::WaveSave(place),
        68 | 69 | 72..=75 => TokenKind::WaveRestore { place, launcher },
        _ => TokenKind::Other("context_switch"),
    }
}

#[inline(always)]
fn initiator(word: u64) -> TokenKind {
    let issued = match bits(word, 19, 18) {
        0 => Issued::Event(EventId(bits(word, 25, 20) as u8)),
        1 => Issued::Draw { indexed: bits(word, 21, 20) == 0, context: Some(bits(word, 46, 44) as u8) },
        2 => Issued::Dispatch(DispatchFlags(bits(word, 51, 20) as u32)),
        _ => return TokenKind::Other("initiator"),
    };
    TokenKind::Initiator(Initiator { queue: Queue::packed(bits(word, 17, 14)), issued })
}

#[inline(always)]
fn event(word: u64, id: EventId) -> TokenKind {
    let source = bits(word, 17, 14);
    let launcher = match bits(word, 13, 12) {
        0 => Launcher::graphics(source, 0),
        2 if source >= 4 => Launcher::compute(Queue::packed(source)),
        _ => Launcher::second_graphics_pipe(source),
    };
    TokenKind::Event(Event { launcher, id, drained: bit(word, 11) })
}

#[inline(always)]
fn timestamp(word: u64, gfx: Gfx) -> TokenKind {
    let (is_sample, high) = match gfx {
        Gfx::Gfx12 => (bit(word, 7), 63),
        Gfx::Gfx11 | Gfx::Gfx11_5 => (bit(word, 9), 47),
        _ if bits(word, 15, 14) == 2 => return TokenKind::Realtime { ticks: word >> 16, width: 48 },
        _ => return TokenKind::Time,
    };
    match (is_sample, bit(word, 8)) {
        (true, false) => TokenKind::Realtime { ticks: bits(word, high, 12), width: high as u8 - 11 },
        (false, true) => TokenKind::PacketLost,
        (false, false) if gfx == Gfx::Gfx12 && bit(word, 9) => TokenKind::TimeLost,
        _ => TokenKind::Time,
    }
}

/// The slot follows the two-pass flag.
#[inline(always)]
fn instruction(word: u64, two_pass_at: u32, op: Option<u64>) -> TokenKind {
    TokenKind::Instruction {
        slot: bits(word, two_pass_at + 5, two_pass_at + 1) as u8,
        op: op.map(|op| op as u8),
        two_pass: bit(word, two_pass_at),
    }
}

fn shader_data(word: u64, width: u32, gfx: Gfx) -> TokenKind {
    let gfx12 = gfx == Gfx::Gfx12;
    // gfx12 has the same fields two bits higher, and two more that mark a privileged origin.
    let word = if gfx12 { word >> 2 } else { word };
    if gfx12 && bits(word, 21 + width, 20 + width) != 0 {
        return TokenKind::Other("privileged_data");
    }
    if !gfx12 && gfx >= Gfx::Gfx11 && bit(word, 14) {
        return TokenKind::Other("active_lanes");
    }
    TokenKind::ShaderData { place: end_place(word, gfx12), value: bits(word, 19 + width, 20) as u32 }
}
