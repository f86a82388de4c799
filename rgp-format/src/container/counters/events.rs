//! The numbers of hardware blocks and events, from the source of Mesa and PAL.

use crate::Gfx;

const BLOCKS: [&str; 57] = [
    "CPF", "IA", "VGT", "PA", "SC", "SPI", "SQ", "SX", "TA", "TD", "TCP", "TCC", "TCA", "DB", "CB", "GDS", "SRBM",
    "GRBM", "GRBMSE", "RLC", "DMA", "MC", "CPG", "CPC", "WD", "TCS", "ATC", "ATCL2", "MCVML2", "EA", "RPB", "RMI",
    "UMCCH", "GE", "GL1A", "GL1C", "GL1CG", "GL2A", "GL2C", "CHA", "CHC", "CHCG", "GUS", "GCR", "PH", "UTCL1",
    "GEDIST", "GESE", "DFMALL", "SQWGP", "PC", "GL1XA", "GL1XC", "WGS", "EACPWD", "EASE", "RLCUSER",
];

pub(super) fn block_name(block: u32) -> String {
    BLOCKS.get(block as usize).map_or_else(|| format!("Block{block}"), |&name| name.to_owned())
}

/// Something that the hardware can count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CounterEvent {
    InstructionHits,
    InstructionMisses,
    InstructionRepeatedMisses,
    ScalarHits,
    ScalarMisses,
    ScalarRepeatedMisses,
    LdsConflictCycles,
    L0Requests,
    L0Misses,
    L0StallCycles,
    L1Requests,
    L1Misses,
    L2Requests,
    L2Misses,
    Reads32,
    Reads64,
    Reads96,
    Reads128,
    Reads256,
    Writes,
    Writes64,
    WriteStallCycles,
    VramTraffic,
    VramWrites,
    PcieTraffic,
    PcieWrites,
    AddressUnitBusyCycles,
    GpuBusyCycles,
    BoxTests16,
    BoxTests32,
    TriangleTests,
}

impl CounterEvent {
    /// Instances are busy or stalled at the same time, so their cycles combine by maximum and not by sum.
    pub(super) fn is_concurrent(self) -> bool {
        matches!(self, Self::L0StallCycles | Self::WriteStallCycles | Self::AddressUnitBusyCycles)
    }

    /// Its block and its number there, on a generation that has it.
    pub(super) fn on(self, gfx: Gfx) -> Option<(u32, u32)> {
        const NONE: u32 = u32::MAX;
        // The column of the numbers below, and the blocks that count the sequencer, the VRAM and PCIe.
        let (column, sq, vram, pcie) = match gfx {
            Gfx::Gfx8 | Gfx::Gfx9 => return None,
            Gfx::Gfx10_1 => (0, "SQ", "EA", "EA"),
            Gfx::Gfx10_3 => (1, "SQ", "EA", "EA"),
            Gfx::Gfx11 | Gfx::Gfx11_5 => (2, "SQWGP", "EA", "EA"),
            Gfx::Gfx12 => (3, "SQWGP", "EACPWD", "EASE"),
        };
        let (block, numbers) = match self {
            Self::InstructionHits => (sq, [0x12C, 0x12C, 0x10E, 0x12E]),
            Self::InstructionMisses => (sq, [0x12D, 0x12D, 0x10F, 0x12F]),
            Self::InstructionRepeatedMisses => (sq, [0x12E, 0x12E, 0x110, 0x130]),
            Self::ScalarHits => (sq, [0x14F, 0x14F, 0x126, 0x146]),
            Self::ScalarMisses => (sq, [0x150, 0x150, 0x127, 0x147]),
            Self::ScalarRepeatedMisses => (sq, [0x151, 0x151, 0x128, 0x148]),
            Self::LdsConflictCycles => (sq, [0x11D, 0x11D, 0x100, 0x120]),
            Self::L0Requests => ("TCP", [0x9; 4]),
            Self::L0Misses => ("TCP", [0x12, 0x12, 0x11, 0x11]),
            Self::L0StallCycles => ("TCP", [0x24, 0x24, 0x27, 0x27]),
            Self::L1Requests => ("GL1C", [0xE, 0xE, 0xE, NONE]),
            Self::L1Misses => ("GL1C", [0x12, 0x12, 0x12, NONE]),
            Self::L2Requests => ("GL2C", [0x3; 4]),
            Self::L2Misses => ("GL2C", [0x23, 0x2B, 0x2B, 0x2A]),
            Self::Reads32 => ("GL2C", [0x59, 0x63, 0x63, 0x92]),
            Self::Reads64 => ("GL2C", [0x5A, 0x64, 0x64, 0x93]),
            Self::Reads96 => ("GL2C", [0x5B, 0x65, 0x65, NONE]),
            Self::Reads128 => ("GL2C", [0x5C, 0x66, 0x66, 0x94]),
            Self::Reads256 => ("GL2C", [NONE, NONE, NONE, 0x95]),
            Self::Writes => ("GL2C", [0x4B, 0x53, 0x53, 0x6C]),
            Self::Writes64 => ("GL2C", [0x4C, 0x55, 0x55, 0x72]),
            Self::WriteStallCycles => ("GL2C", [NONE, NONE, NONE, 0x7A]),
            // gfx12 counts reads under the first of each pair, and writes apart.
            Self::VramTraffic => (vram, [0x37, 0x37, 0x37, 0x3]),
            Self::VramWrites => (vram, [NONE, NONE, NONE, 0x4]),
            Self::PcieTraffic => (pcie, [0x39, 0x39, 0x39, 0x1]),
            Self::PcieWrites => (pcie, [NONE, NONE, NONE, 0x2]),
            Self::AddressUnitBusyCycles => ("TA", [0xF; 4]),
            Self::GpuBusyCycles => ("CPF", [0x18; 4]),
            Self::BoxTests16 => ("TD", [NONE, 0x74, 0x74, 0x74]),
            Self::BoxTests32 => ("TD", [NONE, 0x75, 0x75, 0x75]),
            Self::TriangleTests => ("TD", [NONE, 0x76, 0x76, 0x76]),
        };
        let block = BLOCKS.iter().position(|&name| name == block)?;
        (numbers[column] != NONE).then_some((block as u32, numbers[column]))
    }
}
