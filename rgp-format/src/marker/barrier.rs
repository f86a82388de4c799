//! Why a barrier is there, and what it did.

use std::borrow::Cow;

use crate::container::Api;

/// The reason code of a barrier. Bit 31 is set if the driver inserted it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BarrierReason(pub u32);

/// From 0x8000_0000, under every API built on AMD's PAL.
const PAL_REASONS: [&str; 20] = [
    "before a colour clear",
    "after a colour clear",
    "before a depth clear",
    "after a depth clear",
    "MLAA edge pass",
    "wait for the parent kernel",
    "wait for child kernels",
    "peer-to-peer copy",
    "time graph grid",
    "time graph line",
    "debug overlay text",
    "debug overlay graph",
    "developer mode overlay",
    "between lines of a DMA copy",
    "after a thread trace",
    "before copying performance data",
    "L2 write-back",
    "image resolve",
    "between steps of a per-pixel copy",
    "between mip levels",
];
/// From 0xC000_0000.
const VULKAN_REASONS: [&str; 6] = [
    "before a query pool reset",
    "after a query pool reset",
    "reuse of a GPU event",
    "before copying query results",
    "end of an instruction trace",
    "ray tracing synchronisation",
];
const COMPUTE_REASONS: [&str; 4] =
    ["dependency between kernels", "profiling control", "signal submission", "after a device-side enqueue"];

impl BarrierReason {
    /// Whether the driver inserted the barrier, not the program.
    pub const fn is_internal(self) -> bool {
        self.0 >> 31 == 1
    }

    /// The API call that asked for the barrier, if one did.
    pub fn call(self, api: Option<Api>) -> Option<&'static str> {
        match (api?, self.0) {
            (Api::Vulkan, 1) => Some("vkCmdPipelineBarrier"),
            (Api::Vulkan, 3) => Some("vkCmdWaitEvents"),
            _ => None,
        }
    }

    /// The reason in words, or its code where no words are public.
    pub fn describe(self, api: Option<Api>) -> Cow<'static, str> {
        let from = |reasons: &[&'static str]| reasons.get(self.0 as usize & 0x3FFF_FFFF).copied();
        let known = match (self.0, api) {
            (2, Some(Api::Vulkan)) => Some("render pass"),
            (0xC000_000A, Some(Api::Vulkan)) | (u32::MAX, _) => Some("driver's own"),
            (0xC000_0000.., Some(Api::Vulkan)) => from(&VULKAN_REASONS),
            (0xC000_0000.., Some(Api::Hip | Api::OpenCl)) => from(&COMPUTE_REASONS),
            (0x8000_0000..0xC000_0000, _) => from(&PAL_REASONS),
            _ => self.call(api),
        };
        known.map_or_else(|| format!("reason {:#x}", self.0).into(), Cow::Borrowed)
    }
}

/// What a barrier did: bits 31:27 of its end marker's first word, and above them the second word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BarrierActions(pub u64);

const WAITS_FOR_ALL: u8 = 0;
const WAITS_FOR_CS: u8 = 3;

impl BarrierActions {
    /// What it waited for.
    pub fn waits(self) -> impl Iterator<Item = &'static str> {
        named(
            self.0,
            &[
                (WAITS_FOR_ALL, "all"),
                (1, "vs"),
                (2, "ps"),
                (WAITS_FOR_CS, "cs"),
                (4, "prefetch"),
                (5, "dma"),
                (32, "timestamp"),
            ],
        )
    }

    /// Whether all earlier dispatches of its queue had ended by its end.
    pub fn waits_for_compute(self) -> bool {
        self.0 & (1 << WAITS_FOR_ALL | 1 << WAITS_FOR_CS) != 0
    }

    /// The caches that it wrote back.
    pub fn flushes(self) -> impl Iterator<Item = &'static str> {
        named(self.0, &[(9, "L2"), (11, "colour"), (13, "depth")])
    }

    /// The caches that it invalidated.
    pub fn invalidates(self) -> impl Iterator<Item = &'static str> {
        named(
            self.0,
            &[(7, "instruction"), (8, "scalar"), (6, "L0"), (31, "L1"), (10, "L2"), (12, "colour"), (14, "depth")],
        )
    }
}

/// The operations of one or more layout transitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Transitions(pub u8);

impl Transitions {
    /// Their names.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        const NAMES: &[(u8, &str)] = &[
            (0, "depth decompress"),
            (1, "HiZ range reset"),
            (2, "HiZ resummarize"),
            (3, "DCC decompress"),
            (4, "FMask decompress"),
            (5, "fast clear eliminate"),
            (6, "FMask expand"),
            (7, "init metadata"),
        ];
        named(self.0.into(), NAMES)
    }
}

fn named(flags: u64, names: &'static [(u8, &'static str)]) -> impl Iterator<Item = &'static str> {
    names.iter().filter(move |(bit, _)| flags >> bit & 1 == 1).map(|&(_, name)| name)
}
