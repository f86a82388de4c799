//! Sorts register writes into messages and state.
//!
//! A trace shows two buses. The *register bus* has writes in the order of the commands. The *compute bus* has the
//! writes to compute state as they reach the wave launcher, with addresses below 0x100.

use crate::sqtt::bit_field::BitField;
use crate::sqtt::{EventId, Register};

/// Markers begin on this register, and alternate between it and the next.
const SQ_THREAD_TRACE_USERDATA_2: u16 = 0xC342;
const SQ_THREAD_TRACE_USERDATA_3: u16 = 0xC343;

const CONTEXT_SPACE_START: u16 = 0xA000;
const CONTEXT_SPACE_END: u16 = 0xA400;

/// `COMPUTE_DISPATCH_INITIATOR` on the compute bus.
pub(in crate::sqtt) const COMPUTE_BUS_DISPATCH_INITIATOR: u16 = 0x00;
/// Set in the compute bus's addresses that are the hardware's own, and stand for no compute register.
pub(in crate::sqtt) const COMPUTE_BUS_INTERNAL: u16 = 0x80;
/// The compute bus's address for pipeline events. No header names it; it is inferred from real gfx11 and gfx12 traces.
const COMPUTE_BUS_EVENT: u16 = 0xFF;

/// The fields of `VGT_EVENT_INITIATOR` and `VGT_DRAW_INITIATOR`, whose values initiator tokens carry.
const EVENT_TYPE: BitField = BitField::bits(5, 0);
const SOURCE_SELECT: BitField = BitField::bits(1, 0);
/// The value of `SOURCE_SELECT` for indices from a buffer.
const DI_SRC_SEL_DMA: u32 = 0;

/// The kind of event in a value of `VGT_EVENT_INITIATOR`.
#[inline(always)]
pub(in crate::sqtt) const fn event_id(initiator: u32) -> EventId {
    EventId(EVENT_TYPE.of(initiator) as u8)
}

/// Whether a value of `VGT_DRAW_INITIATOR` asks for an index buffer.
#[inline(always)]
pub(in crate::sqtt) const fn is_indexed(initiator: u32) -> bool {
    SOURCE_SELECT.of(initiator) == DI_SRC_SEL_DMA
}

/// What a register write is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterRole {
    /// A word of a marker. Markers begin on one register and alternate between two.
    #[non_exhaustive]
    MarkerWord {
        /// It went to the register that markers begin on.
        even: bool,
    },
    /// A dispatch of the graphics pipe reached the wave launcher.
    Launch(DispatchFlags),
    /// A pipeline event reached the compute launcher.
    Event(EventId),
    /// Anything else: state for [`Registers`](crate::sqtt::Registers).
    State,
}

impl Register {
    /// Whether it writes graphics context state, which makes the next draw roll the context.
    #[inline]
    pub const fn is_context_state(&self) -> bool {
        CONTEXT_SPACE_START <= self.address && self.address < CONTEXT_SPACE_END
    }

    /// What this write is for.
    #[inline]
    pub const fn role(&self) -> RegisterRole {
        match self.address {
            SQ_THREAD_TRACE_USERDATA_2 | SQ_THREAD_TRACE_USERDATA_3 => {
                RegisterRole::MarkerWord { even: self.address == SQ_THREAD_TRACE_USERDATA_2 }
            }
            COMPUTE_BUS_DISPATCH_INITIATOR if !self.queue.is_compute() => {
                RegisterRole::Launch(DispatchFlags(self.value))
            }
            COMPUTE_BUS_EVENT => RegisterRole::Event(event_id(self.value)),
            _ => RegisterRole::State,
        }
    }
}

/// The value of `COMPUTE_DISPATCH_INITIATOR`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DispatchFlags(pub u32);

impl DispatchFlags {
    const COMPUTE_SHADER_EN: BitField = BitField::bit(0);
    const PARTIAL_TG_EN: BitField = BitField::bit(1);
    const FORCE_START_AT_000: BitField = BitField::bit(2);
    const USE_THREAD_DIMENSIONS: BitField = BitField::bit(5);
    const RESTORE: BitField = BitField::bit(14);
    const CS_W32_EN: BitField = BitField::bit(15);

    const fn has(self, flag: BitField) -> bool {
        flag.of(self.0) != 0
    }

    /// It launches new work. Queue switches do not enable the shader, and a resumed dispatch is presumably a restore.
    pub const fn launches(self) -> bool {
        self.has(Self::COMPUTE_SHADER_EN) && !self.has(Self::RESTORE)
    }

    /// The grid's last workgroups may be smaller than the others.
    pub const fn has_partial_groups(self) -> bool {
        self.has(Self::PARTIAL_TG_EN) || self.counts_threads()
    }

    /// The dispatch's marker counts threads, not workgroups, as RADV's does where it asks for partial groups. That the
    /// grid registers count threads says nothing about the marker.
    pub const fn marker_counts_threads(self) -> bool {
        self.has(Self::PARTIAL_TG_EN)
    }

    /// The grid starts at 0, whatever an earlier dispatch left in the start registers.
    pub const fn starts_at_zero(self) -> bool {
        self.has(Self::FORCE_START_AT_000)
    }

    /// The grid registers count threads, not workgroups.
    pub const fn counts_threads(self) -> bool {
        self.has(Self::USE_THREAD_DIMENSIONS)
    }

    /// 32 or 64.
    pub const fn wave_size(self) -> u8 {
        if self.has(Self::CS_W32_EN) { 32 } else { 64 }
    }
}
