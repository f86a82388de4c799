//! The parts of the GPU that tokens name: wave slots, queues and launchers.

use crate::Stage;

/// A wave slot of an engine. It identifies a live wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place(u16);

impl Place {
    /// One more than the greatest [`index`](Self::index).
    pub const COUNT: usize = 1 << 12;

    /// `simd` holds the shader array in bit 0, the SIMD in the next two and the unit above, as RDNA tokens do.
    #[inline]
    pub(super) const fn packed(simd: u64, slot: u64) -> Self {
        Self(Self::pack(simd as u32, slot as u32) as u16)
    }

    /// The [`index`](Self::index) of [`packed`](Self::packed).
    #[inline(always)]
    pub(super) const fn pack(simd: u32, slot: u32) -> u32 {
        simd << 5 | slot
    }

    /// The place with this [`index`](Self::index).
    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Self((index % Self::COUNT) as u16)
    }

    /// A dense number, for tables of places.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    /// The shader array.
    #[inline]
    pub const fn array(self) -> u8 {
        (self.0 >> 5 & 1) as u8
    }

    /// The WGP within the array, or the CU before gfx10.
    #[inline]
    pub const fn unit(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// The SIMD within the unit.
    #[inline]
    pub const fn simd(self) -> u8 {
        (self.0 >> 6 & 3) as u8
    }

    /// The slot within the SIMD.
    #[inline]
    pub const fn slot(self) -> u8 {
        (self.0 & 31) as u8
    }
}

/// A hardware queue: a pipe of a micro-engine. Micro-engine 0 is the graphics command processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Queue(u8);

impl Queue {
    /// One more than the greatest [`index`](Self::index).
    pub const COUNT: usize = 16;
    /// The graphics pipe.
    pub const GRAPHICS: Self = Self(0);

    /// The micro-engine in bits 3:2 and the pipe in bits 1:0, as tokens have them.
    #[inline]
    pub(super) const fn packed(field: u64) -> Self {
        Self(field as u8 & 15)
    }

    /// A dense number, for tables of queues.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    /// Whether it belongs to a compute micro-engine.
    #[inline]
    pub const fn is_compute(self) -> bool {
        self.0 >= 4
    }
}

impl std::fmt::Display for Queue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.0 >> 2, self.0 & 3) {
            (0, 0) => f.write_str("graphics"),
            (0, pipe) => write!(f, "graphics {pipe}"),
            (engine, pipe) => write!(f, "compute {engine}.{pipe}"),
        }
    }
}

/// Something that launches waves first in, first out: a stage of the graphics pipe, or a compute pipe.
///
/// Each of the four pixel packers is a launcher of its own, and so is each shader array's stage before gfx10.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Launcher(u8);

impl Launcher {
    /// One more than the greatest [`index`](Self::index).
    pub const COUNT: usize = 64;

    // Bits 5:4 are 0 or 1 for a shader array of the graphics pipe, or one of these. Bits 3:0 are a stage or a queue.
    const COMPUTE_PIPE: u8 = 2;
    const SECOND_GRAPHICS_PIPE: u8 = 3;

    #[inline]
    pub(super) const fn graphics(stage: u64, array: u64) -> Self {
        Self((array << 4 | stage) as u8)
    }

    #[inline]
    pub(super) const fn compute(queue: Queue) -> Self {
        Self(Self::COMPUTE_PIPE << 4 | queue.0)
    }

    #[inline]
    pub(super) const fn second_graphics_pipe(stage: u64) -> Self {
        Self(Self::SECOND_GRAPHICS_PIPE << 4 | stage as u8)
    }

    /// Stands for the launcher of a wave whose start is not in the trace. It has no stage.
    pub const UNKNOWN: Self = Self(63);

    /// Every launcher, in order of [`index`](Self::index).
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::COUNT as u8).map(Self)
    }

    /// The launcher of a compute queue.
    pub const fn of(queue: Queue) -> Option<Self> {
        if queue.is_compute() { Some(Self::compute(queue)) } else { None }
    }

    /// A dense number, for tables of launchers.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize % Self::COUNT
    }

    /// The queue that feeds it.
    #[inline]
    pub const fn queue(self) -> Queue {
        match self.0 >> 4 {
            Self::COMPUTE_PIPE => Queue(self.0 & 15),
            Self::SECOND_GRAPHICS_PIPE => Queue(1),
            _ => Queue::GRAPHICS,
        }
    }

    /// The stage of its waves; `None` for a stage number that no known hardware uses.
    #[inline]
    pub const fn stage(self) -> Option<Stage> {
        if self.0 >> 4 == Self::COMPUTE_PIPE {
            return Some(Stage::Cs);
        }
        Some(match self.0 & 15 {
            0 | 7..=9 => Stage::Ps,
            1 => Stage::Vs,
            2 => Stage::Gs,
            3 => Stage::Es,
            4 => Stage::Hs,
            5 => Stage::Ls,
            6 => Stage::Cs,
            _ => return None,
        })
    }
}
