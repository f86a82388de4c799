//! Where the tokens of each generation differ. Fields that are the same in all are read in `rdna` and `gcn`.
//!
//! Versions 3 and 4 were checked against real compute traces, apart from extended wave starts, allocations and long
//! shader data. Versions 1 and 2 are from the source of AMD's trace decoder (`rocprof-trace-decoder`) and of sqttv5.

use super::bit_field::BitField;

/// The family of tokens that a generation writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum TokenFormat {
    Gcn(&'static GcnLayout),
    Rdna(&'static RdnaLayout),
}

impl TokenFormat {
    /// The version in an RDNA stream's header.
    pub(crate) const fn version(self) -> Option<u8> {
        match self {
            Self::Gcn(_) => None,
            Self::Rdna(layout) => Some(layout.version),
        }
    }
}

#[derive(Debug)]
pub(crate) struct GcnLayout {
    /// NEW_PC: the address is not valid.
    pub(super) new_pc_error: BitField,
}

pub(crate) const GFX8: GcnLayout = GcnLayout { new_pc_error: BitField::ABSENT };
pub(crate) const GFX9: GcnLayout = GcnLayout { new_pc_error: BitField::bit(15) };

/// One version of RDNA's tokens.
#[derive(Debug)]
pub(crate) struct RdnaLayout {
    pub(super) version: u8,
    pub(super) header: HeaderLayout,
    pub(super) wave: WaveLayout,
    pub(super) inst: InstLayout,
    pub(super) timestamp: TimestampLayout,
    pub(super) shader_data: ShaderDataLayout,
    /// IMMED_MASK and WAVE_READY: a bit for each slot. The token ends with it.
    pub(super) slot_mask: BitField,
    /// MISC: tokens were lost. Later versions say so in a TIMESTAMP.
    pub(super) misc_packet_lost: BitField,
    /// NEW_PC: the address is not valid.
    pub(super) new_pc_error: BitField,
    pub(super) new_pc_bits: u8,
    pub(super) util_bits: u8,
    /// There is a PERF token.
    pub(super) has_perf: bool,
}

#[derive(Debug)]
pub(super) struct HeaderLayout {
    /// The WGP whose instructions are traced.
    pub(super) traced_unit: BitField,
    /// A double-precision instruction takes 2^(this − 1) cycles.
    pub(super) double_rate: BitField,
    /// log2 of a further factor for the derated ones.
    pub(super) double_derate: BitField,
    pub(super) suppresses_barrier_waits: BitField,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct WaveLayout {
    /// WAVE_START: the array, SIMD and WGP.
    pub(super) start_simd: BitField,
    pub(super) start_slot: BitField,
    /// WAVE_START on a graphics pipe: the stage in four bits, and the pipe above them.
    pub(super) start_stage: BitField,
    /// WAVE_START on a compute pipe: the pipe in two bits, and the micro-engine's low bit above them.
    pub(super) start_queue: BitField,
    /// WAVE_END: the array, SIMD and WGP.
    pub(super) end_simd: BitField,
    pub(super) alloc_bits: u8,
    /// The length of WAVE_START_EXT, unless the header says that it carries an allocation or a binner id.
    pub(super) extended_start_bits: u8,
}

#[derive(Debug)]
pub(super) struct InstLayout {
    pub(super) delta: BitField,
    pub(super) two_pass: BitField,
    pub(super) slot: BitField,
    pub(super) op: BitField,
}

/// A TIMESTAMP holds a delta or a reading of the reference clock.
#[derive(Clone, Copy, Debug)]
pub(super) enum TimestampLayout {
    /// Bits 15:14 say which.
    TypeField,
    /// A flag says which, and others tell of losses. The token ends with its value.
    Flags { value: BitField, is_sample: BitField, time_lost: BitField },
}

/// The tokens whose first nibble is 6.
#[derive(Debug)]
pub(super) enum ShaderDataLayout {
    /// Two tokens with a prefix of five bits. A flag may turn one into a count of active lanes.
    ShortPrefix { is_lane_count: BitField },
    /// The fields lie two bits higher, and counts of active lanes have tokens of their own.
    LongPrefix,
}

/// Every version, in order.
pub(super) const VERSIONS: [&RdnaLayout; 4] = [&VERSION_1, &VERSION_2, &VERSION_3, &VERSION_4];

/// gfx10.1 has 20 wave slots, and so a wider mask.
pub(crate) const VERSION_1: RdnaLayout = RdnaLayout { version: 1, slot_mask: BitField::bits(27, 8), ..VERSION_2 };

pub(crate) const VERSION_2: RdnaLayout = RdnaLayout {
    version: 2,
    header: HeaderLayout {
        traced_unit: BitField::bits(17, 15),
        double_rate: BitField::bits(31, 28),
        double_derate: BitField::bits(35, 33),
        suppresses_barrier_waits: BitField::ABSENT,
    },
    wave: WaveLayout {
        start_simd: BitField::bits(12, 7),
        start_slot: BitField::bits(17, 13),
        start_stage: BitField::bits(23, 18),
        start_queue: BitField::bits(23, 21),
        end_simd: BitField::bits(13, 8),
        alloc_bits: 20,
        extended_start_bits: 48,
    },
    inst: InstLayout {
        delta: BitField::bits(6, 4),
        two_pass: BitField::bit(7),
        slot: BitField::bits(12, 8),
        op: BitField::bits(19, 13),
    },
    timestamp: TimestampLayout::TypeField,
    shader_data: ShaderDataLayout::ShortPrefix { is_lane_count: BitField::ABSENT },
    slot_mask: BitField::bits(23, 8),
    misc_packet_lost: BitField::bit(16),
    new_pc_error: BitField::bit(62),
    new_pc_bits: 64,
    util_bits: 64,
    has_perf: true,
};

pub(crate) const VERSION_3: RdnaLayout = RdnaLayout {
    version: 3,
    header: HeaderLayout { double_rate: BitField::bits(30, 28), ..VERSION_2.header },
    timestamp: TimestampLayout::Flags {
        value: BitField::bits(47, 12),
        is_sample: BitField::bit(9),
        time_lost: BitField::ABSENT,
    },
    shader_data: ShaderDataLayout::ShortPrefix { is_lane_count: BitField::bit(14) },
    misc_packet_lost: BitField::ABSENT,
    util_bits: 48,
    has_perf: false,
    ..VERSION_2
};

pub(crate) const VERSION_4: RdnaLayout = RdnaLayout {
    version: 4,
    header: HeaderLayout {
        traced_unit: BitField::bits(18, 15),
        double_rate: BitField::bits(30, 28),
        double_derate: BitField::bits(34, 33),
        suppresses_barrier_waits: BitField::bit(59),
    },
    wave: WaveLayout {
        start_simd: BitField::bits(13, 7),
        start_slot: BitField::bits(19, 15),
        // By analogy with the compute pipe's field: no real trace of a graphics pipe was at hand.
        start_stage: BitField::bits(23, 20),
        start_queue: BitField::bits(22, 20),
        end_simd: BitField::bits(14, 8),
        alloc_bits: 24,
        extended_start_bits: 40,
    },
    inst: InstLayout {
        delta: BitField::bits(5, 3),
        two_pass: BitField::bit(6),
        slot: BitField::bits(11, 7),
        op: BitField::bits(19, 12),
    },
    timestamp: TimestampLayout::Flags {
        value: BitField::bits(63, 12),
        is_sample: BitField::bit(7),
        time_lost: BitField::bit(9),
    },
    shader_data: ShaderDataLayout::LongPrefix,
    slot_mask: BitField::bits(23, 8),
    misc_packet_lost: BitField::ABSENT,
    // The flag is bit 71, past the bits that are read. A jump flagged so leads outside the code, where a walk stops.
    new_pc_error: BitField::ABSENT,
    new_pc_bits: 72,
    util_bits: 48,
    has_perf: false,
};
