//! One engine's token stream, written field by field.

mod instructions;

use crate::{Gfx, Lane, Pipe, Place};

/// The count field of a wave start: its lanes, or a context switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u8);

impl Count {
    /// The slot's wave is saved.
    pub const SAVE: Self = Self(66);
    /// A saved wave is restored into the slot.
    pub const RESTORE: Self = Self(68);

    /// A wave32 with this many lanes.
    pub const fn wave32(lanes: u8) -> Self {
        Self(95 + lanes)
    }

    /// A wave64 with this many lanes.
    pub const fn wave64(lanes: u8) -> Self {
        Self(lanes)
    }
}

/// Numbers of pipeline events.
pub mod event {
    /// A graphics context is finished with.
    pub const CONTEXT_DONE: u8 = 0x05;
    /// Wait for compute waves.
    pub const CS_PARTIAL_FLUSH: u8 = 0x07;
    /// Wait for pixel waves.
    pub const PS_PARTIAL_FLUSH: u8 = 0x10;
    /// `CACHE_FLUSH_AND_INV_TS_EVENT`, which every stage reports again once it has drained.
    pub const END_OF_PIPE: u8 = 0x14;
    /// The trace begins.
    pub const TRACE_START: u8 = 0x33;
    /// The trace stops.
    pub const TRACE_STOP: u8 = 0x34;
    /// Follows each draw and dispatch.
    pub const TRACE_MARKER: u8 = 0x35;
    /// The trace is flushed.
    pub const TRACE_FINISH: u8 = 0x37;
}

/// `value` in the `width` bits from bit `at`.
fn field(value: impl Into<u64>, at: u32, width: u32) -> u128 {
    let value = u128::from(value.into());
    assert!(value >> width == 0, "{value} does not fit the {width} bits at bit {at}");
    value << at
}

/// Writes the tokens of one shader engine. A value too wide for its field panics.
///
/// ```
/// use rgp_synth::{Place, StreamBuilder};
/// let bytes = StreamBuilder::gfx11().wave_start(Place::slot(3)).wait(40).wave_end(Place::slot(3)).finish();
/// assert_eq!(bytes.len(), 32);
/// ```
#[derive(Clone, Debug)]
pub struct StreamBuilder {
    gfx: Gfx,
    traced: Place,
    bytes: Vec<u8>,
    /// Bits that do not fill a byte yet, and their number.
    partial: (u128, u32),
    now: u64,
    /// The time that the deltas written so far add up to.
    written: u64,
    pipe: Pipe,
    context: u8,
}

/// Where gfx9's free-running counter stands at the start of a stream.
const GFX9_EPOCH: u64 = 0x12_3456_7000;

impl StreamBuilder {
    /// A stream that traces the instructions of the first SIMD.
    pub fn new(gfx: Gfx) -> Self {
        Self::tracing(gfx, Place::default())
    }

    /// [`Self::new`] for gfx9.
    pub fn gfx9() -> Self {
        Self::new(Gfx::Gfx9)
    }

    /// [`Self::new`] for gfx11.
    pub fn gfx11() -> Self {
        Self::new(Gfx::Gfx11)
    }

    /// [`Self::new`] for gfx12.
    pub fn gfx12() -> Self {
        Self::new(Gfx::Gfx12)
    }

    /// A stream whose header names the SIMD of `traced`. On gfx9 it opens with a time reset instead.
    pub fn tracing(gfx: Gfx, traced: Place) -> Self {
        let pipe = Pipe::GRAPHICS;
        let mut stream = Self { gfx, traced, bytes: Vec::new(), partial: (0, 0), now: 0, written: 0, pipe, context: 0 };
        if gfx == Gfx::Gfx9 {
            stream.bits(1 << 13, 16).bits(0, 16).bits(1 | field(GFX9_EPOCH, 16, 48), 64);
        } else {
            // The upper bits are those of real gfx1100 and gfx1200 headers; bit 32 says 20 slots.
            let rest = gfx.pick([0, 0x1_6890_0000, 0x6890_0000, 0x6890_0000, 0x0913_1008_6870_0000]);
            let place = field(traced.simd, 13, 2) | field(traced.unit, 15, 4) | field(traced.array, 19, 1);
            stream.bits(0x11 | field(gfx as u8, 7, 6) | place | rest, 64);
        }
        stream
    }

    /// Raw bits, lowest first. No time passes.
    pub fn bits(&mut self, value: u128, count: u32) -> &mut Self {
        assert!(count <= 96 && value >> count == 0, "{value:#x} is not a token of {count} bits");
        let all = self.partial.0 | value << self.partial.1;
        let held = self.partial.1 + count;
        self.bytes.extend_from_slice(&all.to_le_bytes()[..held as usize / 8]);
        self.partial = (all >> (held & !7), held % 8);
        self
    }

    /// Lets shader clocks pass before the next token. gfx9 rounds times down to a multiple of 4.
    pub fn wait(&mut self, clocks: u64) -> &mut Self {
        self.now += clocks;
        self
    }

    /// Waits until this many shader clocks have passed since the stream began.
    pub fn at(&mut self, clocks: u64) -> &mut Self {
        self.wait(clocks.checked_sub(self.now).expect("time runs forwards"))
    }

    /// Makes `pipe` the source of the register writes and initiators that follow. It starts as the graphics pipe.
    pub fn on(&mut self, pipe: Pipe) -> &mut Self {
        self.pipe = pipe;
        self
    }

    /// Sets the graphics context (0 to 7) of the register writes and initiators that follow.
    pub fn context(&mut self, context: u8) -> &mut Self {
        self.context = context;
        self
    }

    /// Whole bytes written so far.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Pads with no-ops to a multiple of 32 bytes, as the hardware does when it flushes.
    pub fn flush(&mut self) -> &mut Self {
        self.bits(0, (8 - self.partial.1) % 8);
        self.bytes.resize(self.bytes.len().next_multiple_of(32), 0);
        self
    }

    /// The stream as a container holds it.
    pub fn finish(&mut self) -> Vec<u8> {
        self.flush().bytes.clone()
    }

    /// The stream as a rocprofv3 `.att` file, which on gfx9 has a software header in front.
    pub fn finish_att(&mut self) -> Vec<u8> {
        let header = (0xF_8011 | u64::from(self.traced.unit) << 20).to_le_bytes();
        [if self.is_gfx9() { &header[..] } else { &[] }, &self.finish()].concat()
    }

    fn is_gfx9(&self) -> bool {
        self.gfx == Gfx::Gfx9
    }

    fn is_gfx12(&self) -> bool {
        self.gfx == Gfx::Gfx12
    }

    /// An RDNA token of `length` bits whose time delta goes in the `delta_width` bits from `delta_at`.
    /// What the delta cannot hold goes in the shortest filler before it.
    pub fn token(&mut self, bits: u128, length: u32, delta_at: u32, delta_width: u32) -> &mut Self {
        assert!(!self.is_gfx9(), "gfx9 has no such token");
        let room = (1 << delta_width) - 1;
        let mut gap = self.now - self.written;
        while gap > room {
            let (step, filler, length) = if gap >= 4 && gap <= 19 + room {
                (gap.min(19), 0x8 | field(gap.min(19) - 4, 4, 4), 8)
            } else if gap <= 511 + room {
                (gap.min(511), 0x51 | field(gap.min(511), 7, 9), 24)
            } else {
                let step = gap.min((1 << 36) - 1);
                let (filler, length) = self.timestamp(step, false);
                (step, filler, length)
            };
            self.bits(filler, length);
            gap -= step;
        }
        self.written = self.now;
        self.bits(bits | field(gap, delta_at, delta_width), length)
    }

    /// A gfx9 token of `length` bits with its delta in bit 4. A long gap becomes a time reset, whose timestamp
    /// follows the token, as on the hardware.
    pub fn gfx9_token(&mut self, bits: u128, length: u32) -> &mut Self {
        assert!(self.is_gfx9(), "only gfx9 has this token");
        let gap = (self.now - self.written) / 4;
        self.written += 4 * gap;
        let timestamp = 1 | field(GFX9_EPOCH + self.written, 16, 48);
        match gap {
            0..=1 => self.bits(bits | field(gap, 4, 1), length),
            2..=255 => self.bits(field(gap, 4, 8), 16).bits(bits, length),
            _ => self.bits(1 << 13 | 255 << 4, 16).bits(bits, length).bits(timestamp, 64),
        }
    }

    fn timestamp(&self, value: u64, realtime: bool) -> (u128, u32) {
        let (kind, at, length) = match self.gfx {
            Gfx::Gfx12 => (field(realtime, 7, 1), 12, 64),
            Gfx::Gfx11 => (field(realtime, 9, 1), 12, 48),
            _ => (field(1 + u8::from(realtime), 14, 2), 16, 64),
        };
        (1 | kind | field(value & ((1 << (length - at)) - 1), at, length - at), length)
    }

    /// RDNA: the reference clock reads `ticks` now. The value is cut to the field's width.
    pub fn realtime(&mut self, ticks: u64) -> &mut Self {
        let (bits, length) = self.timestamp(ticks, true);
        self.token(bits, length, 0, 0)
    }

    /// Says that tokens were dropped.
    pub fn packet_lost(&mut self) -> &mut Self {
        match self.gfx {
            Gfx::Gfx9 => self.misc(2),
            Gfx::Gfx10_1 | Gfx::Gfx10_3 => self.misc(1),
            _ => {
                let (bits, length) = self.timestamp(0, false);
                self.token(bits | 1 << 8, length, 0, 0)
            }
        }
    }

    /// gfx12: the counter stood still.
    pub fn time_lost(&mut self) -> &mut Self {
        assert!(self.is_gfx12(), "only gfx12 reports lost time");
        self.token(1 | 1 << 9, 64, 0, 0)
    }

    /// MISC. On RDNA `flags` are its bits 16 to 23 (8 context save, 16 and 32 back-pressure begins and ends, 64 and
    /// 128 throttling); on gfx9 its kind (4 and 5 back-pressure, 6 context save).
    pub fn misc(&mut self, flags: u8) -> &mut Self {
        if self.is_gfx9() {
            return self.gfx9_token(field(flags, 13, 3), 16);
        }
        self.token(0x51 | field(flags, 16, 8), 24, 7, 9)
    }

    /// A location as wave ends, shader data and all gfx9 tokens give it, from bit `at`.
    fn place(&self, place: Place, at: u32) -> u128 {
        let Place { array, unit, simd, slot } = place;
        if self.is_gfx9() {
            return field(array, 5, 1) | field(unit, 6, 4) | field(slot, 10, 4) | field(simd, 14, 2);
        }
        let unit = field(unit, at + 3, 3 + u32::from(self.is_gfx12()));
        field(array, at, 1) | field(simd, at + 1, 2) | unit | field(slot, at + 7, 5)
    }

    fn start_fields(&self, place: Place, lane: Lane, count: Count) -> u128 {
        // The low bit of the pipe or stage, and the bit that marks the graphics pipe.
        let (at, flag) = self.gfx.pick([(16, 20), (18, 24), (18, 24), (18, 24), (20, 24)]);
        let dispatcher = match (lane, self.gfx) {
            (Lane::Graphics(stage), _) => field(stage, at, 4) | 1 << flag,
            (Lane::Compute(Pipe { me, pipe }), Gfx::Gfx9) => field(pipe, 16, 2) | field(me - 1, 18, 2),
            (Lane::Compute(Pipe { me, pipe }), Gfx::Gfx12) => field(pipe, 20, 2) | field(me, 22, 1),
            (Lane::Compute(Pipe { me, pipe }), _) => field(pipe, 21, 2) | field(me, 23, 1),
        };
        let slot_at = match self.gfx {
            Gfx::Gfx9 => return self.place(place, 5) | dispatcher | field(count.0, 22, 7),
            Gfx::Gfx12 => 15,
            _ => 13,
        };
        self.place(Place { slot: 0, ..place }, 7) | field(place.slot, slot_at, 5) | dispatcher | field(count.0, 25, 7)
    }

    /// A full compute wave64 starts, launched by the current pipe.
    pub fn wave_start(&mut self, place: Place) -> &mut Self {
        let lane = if self.pipe.me == 0 { Lane::CS } else { Lane::Compute(self.pipe) };
        self.wave_start_on(place, lane, Count::wave64(64))
    }

    /// A wave starts, or is saved or restored.
    pub fn wave_start_on(&mut self, place: Place, lane: Lane, count: Count) -> &mut Self {
        let fields = self.start_fields(place, lane, count);
        if self.is_gfx9() { self.gfx9_token(3 | fields, 32) } else { self.token(0x0C | fields, 32, 5, 2) }
    }

    /// RDNA: the extended wave start, with `extra` from bit 32 (16 bits, or 8 on gfx12).
    pub fn wave_start_extended(&mut self, place: Place, lane: Lane, count: Count, extra: u16) -> &mut Self {
        let length = if self.is_gfx12() { 40 } else { 48 };
        self.token(0x1C | self.start_fields(place, lane, count) | field(extra, 32, length - 32), length, 5, 2)
    }

    /// A wave ends.
    pub fn wave_end(&mut self, place: Place) -> &mut Self {
        let place = self.place(place, 8);
        if self.is_gfx9() { self.gfx9_token(6 | place, 16) } else { self.token(0x15 | place, 20, 5, 3) }
    }

    fn source(&self, at: u32) -> u128 {
        field(self.pipe.pipe, at, 2) | field(self.pipe.me, at + 2, 2)
    }

    fn rdna_reg(&mut self, compute_bus: bool, address: u16, value: u32) -> &mut Self {
        let target = field(self.context, 12, 3) | field(compute_bus, 15, 1) | field(address, 16, 16);
        self.token(0x9 | self.source(7) | target | field(value, 32, 32), 64, 4, 3)
    }

    fn gfx9_reg(&mut self, class: u8, address: u16, value: u32) -> &mut Self {
        let target = field(class, 10, 3) | 1 << 15 | field(address, 16, 16);
        self.gfx9_token(2 | self.source(5) | target | field(value, 32, 32), 64)
    }

    /// A write on the register bus, by dword address.
    pub fn reg(&mut self, address: u16, value: u32) -> &mut Self {
        let user_data = (0xC340..0xC348).contains(&address);
        match (self.gfx, address) {
            (Gfx::Gfx9, _) if user_data => self.gfx9_reg(3, address, value),
            (Gfx::Gfx9, 0xA000..0xA400) => self.gfx9_reg(5, address, value),
            (Gfx::Gfx9, 0x2C00..0x2E80) => self.gfx9_reg(6, address, value),
            (Gfx::Gfx9, _) => self.gfx9_reg(7, address, value),
            // gfx10 sets the compute-bus flag on user data too.
            _ => self.rdna_reg(user_data && self.gfx < Gfx::Gfx11, address, value),
        }
    }

    /// A write on the compute bus: the register's address less 0x2E00, or 0xFF for an event.
    pub fn compute_reg(&mut self, address: u8, value: u32) -> &mut Self {
        if !self.is_gfx9() {
            return self.rdna_reg(true, address.into(), value);
        }
        let kind = if address < 0x80 { 15 } else { 5 };
        self.gfx9_token(kind | self.source(5) | field(address & 0x7F, 9, 7) | field(value, 16, 32), 48)
    }

    /// The words of one [marker](crate::marker), on the two user-data registers in turn.
    pub fn marker(&mut self, words: impl AsRef<[u32]>) -> &mut Self {
        for (&word, address) in words.as_ref().iter().zip([0xC342, 0xC343].into_iter().cycle()) {
            self.reg(address, word);
        }
        self
    }

    /// An initiator write (REG_INIT; on gfx9 a REG of that class): `kind` 0 is an event, 1 a draw, 2 a dispatch.
    pub fn reg_init(&mut self, kind: u8, value: u32) -> &mut Self {
        if self.is_gfx9() {
            return self.gfx9_reg(kind, [0xA2A4, 0xA1FC, 0x2E00][usize::from(kind)], value);
        }
        let context = if kind < 2 { field(self.context, 44, 3) } else { 0 };
        self.token(0x71 | self.source(14) | field(kind, 18, 2) | field(value, 20, 32) | context, 64, 7, 3)
    }

    /// The command processor issues a pipeline [`event`].
    pub fn issue_event(&mut self, id: u8) -> &mut Self {
        self.reg_init(0, id.into())
    }

    /// The command processor issues a draw without indices.
    pub fn issue_draw(&mut self) -> &mut Self {
        self.reg_init(1, 2)
    }

    /// The current pipe's launcher begins a dispatch. On the graphics pipe this follows `reg_init(2, initiator)`.
    pub fn launch(&mut self, initiator: u32) -> &mut Self {
        if self.pipe.me == 0 || self.is_gfx9() { self.compute_reg(0, initiator) } else { self.reg_init(2, initiator) }
    }

    fn event_fields(lane: Lane) -> u128 {
        match lane {
            Lane::Graphics(stage) => field(stage, 14, 4),
            Lane::Compute(Pipe { me, pipe }) => 2 << 12 | field(pipe, 14, 2) | field(me, 16, 2),
        }
    }

    /// A pipeline [`event`] reaches a launcher (on gfx9, that of the first shader array).
    pub fn event(&mut self, lane: Lane, id: u8) -> &mut Self {
        match (self.gfx, lane) {
            (Gfx::Gfx9, Lane::Graphics(stage)) => self.gfx9_token(7 | field(stage, 6, 3) | field(id, 10, 6), 16),
            (Gfx::Gfx9, Lane::Compute(on)) => self.gfx9_token(8 | field(on.pipe, 6, 3) | field(id, 10, 6), 16),
            _ => self.token(0x61 | Self::event_fields(lane) | field(id, 18, 6), 24, 8, 3),
        }
    }

    /// RDNA: all waves that `lane` started before the event have ended.
    pub fn event_drained(&mut self, lane: Lane, id: u8) -> &mut Self {
        self.token(0x61 | 1 << 11 | Self::event_fields(lane) | field(id, 18, 6), 24, 8, 3)
    }

    /// RDNA: EVENT_SYNC. `kind` 0 is the marker event.
    pub fn event_sync(&mut self, lane: Lane, kind: u8) -> &mut Self {
        self.token(0xE1 | Self::event_fields(lane) | field(kind, 18, 2), 32, 8, 3)
    }

    /// The marker event reaches a launcher, in the form that it takes there.
    pub fn marker_event(&mut self, lane: Lane) -> &mut Self {
        match lane {
            Lane::Graphics(_) if !self.is_gfx9() => self.event_sync(lane, 0),
            _ => self.event(lane, event::TRACE_MARKER),
        }
    }
}
