//! The GPU that a capture claims to come from, and the names of places in it.

/// A GPU generation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gfx {
    /// Vega: 16-bit token words and no realtime samples.
    Gfx9,
    /// RDNA 1, stream version 1.
    Gfx10_1,
    /// RDNA 2, stream version 2.
    Gfx10_3,
    /// RDNA 3, stream version 3.
    Gfx11,
    /// RDNA 4, stream version 4.
    Gfx12,
}

impl Gfx {
    /// Every generation, oldest first.
    pub const ALL: [Self; 5] = [Self::Gfx9, Self::Gfx10_1, Self::Gfx10_3, Self::Gfx11, Self::Gfx12];
    /// The generations of RDNA, oldest first.
    pub const RDNA: [Self; 4] = [Self::Gfx10_1, Self::Gfx10_3, Self::Gfx11, Self::Gfx12];

    /// This generation's entry of a row in the order of [`Self::ALL`].
    pub(crate) fn pick<T: Copy>(self, row: [T; 5]) -> T {
        row[self as usize]
    }

    /// LLVM's name for the chip that stands for this generation.
    pub fn target(self) -> &'static str {
        self.pick(["gfx900", "gfx1010", "gfx1030", "gfx1100", "gfx1201"])
    }

    pub(crate) fn slots_per_simd(self) -> u32 {
        self.pick([10, 20, 16, 16, 16])
    }

    /// Registers per SIMD and their granule: wave32 registers on RDNA, wave64 ones on gfx9.
    pub(crate) fn vgpr_file(self) -> (u32, u32) {
        self.pick([(256, 4), (1024, 8), (1024, 16), (1536, 24), (1536, 24)])
    }

    pub(crate) fn lds_granule(self) -> u32 {
        self.pick([512, 512, 1024, 1024, 1024])
    }

    /// Compute units in a unit: a WGP has two.
    pub(crate) fn cus_per_unit(self) -> u32 {
        self.pick([1, 2, 2, 2, 2])
    }
}

/// The shape of a GPU. Every unit has four SIMDs.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The name in the file.
    pub name: String,
    /// The generation, which fixes the registers and wave slots of a SIMD.
    pub gfx: Gfx,
    /// Shader engines.
    pub engines: u8,
    /// Shader arrays per engine.
    pub arrays: u8,
    /// Units (WGPs, or CUs on gfx9) per array.
    pub units: u8,
    /// The shader clock that the file states.
    pub clock_hz: u64,
    /// The PCI device id; 0 leaves it unstated.
    pub device_id: u32,
}

impl Gpu {
    /// Rate of the reference clock, which realtime samples and queue timestamps count.
    pub const TIMESTAMP_HZ: u64 = 100_000_000;

    /// A small GPU at 2 GHz: two engines of four units each.
    pub fn new(gfx: Gfx) -> Self {
        let (arrays, units) = if gfx == Gfx::Gfx9 { (1, 4) } else { (2, 2) };
        let name = format!("{} (synthetic)", gfx.target());
        Self { name, gfx, engines: 2, arrays, units, clock_hz: 2_000_000_000, device_id: 0 }
    }

    /// Wave slots of all engines together.
    pub fn wave_slots(&self) -> u32 {
        u32::from(self.engines) * u32::from(self.arrays) * u32::from(self.units) * 4 * self.gfx.slots_per_simd()
    }
}

/// Where a wave lives within its engine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// Shader array.
    pub array: u8,
    /// WGP, or CU on gfx9.
    pub unit: u8,
    /// SIMD of the unit.
    pub simd: u8,
    /// Wave slot of the SIMD.
    pub slot: u8,
}

impl Place {
    /// A slot of the first SIMD, the one whose instructions are traced by default.
    pub const fn slot(slot: u8) -> Self {
        Self { array: 0, unit: 0, simd: 0, slot }
    }
}

/// A pipe of the command processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pipe {
    /// Micro-engine: 0 is graphics, 1 and up are compute.
    pub me: u8,
    /// Pipe of that micro-engine.
    pub pipe: u8,
}

impl Pipe {
    /// The graphics pipe.
    pub const GRAPHICS: Self = Self { me: 0, pipe: 0 };
    /// The first compute pipe.
    pub const COMPUTE: Self = Self { me: 1, pipe: 0 };
}

/// A launcher, which starts its waves in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// A stage of the graphics pipe, by its number in tokens.
    Graphics(u8),
    /// A compute pipe.
    Compute(Pipe),
}

impl Lane {
    /// The first pixel packer.
    pub const PS: Self = Self::Graphics(0);
    /// Vertex waves without NGG.
    pub const VS: Self = Self::Graphics(1);
    /// Geometry waves.
    pub const GS: Self = Self::Graphics(2);
    /// Hull waves.
    pub const HS: Self = Self::Graphics(4);
    /// Compute waves of the graphics pipe.
    pub const CS: Self = Self::Graphics(6);
    /// All four pixel packers.
    pub const PACKERS: [Self; 4] = [Self::PS, Self::Graphics(7), Self::Graphics(8), Self::Graphics(9)];
    /// The stages that report an event on RDNA, in the order it reaches them.
    pub const STAGES: [Self; 7] =
        [Self::CS, Self::HS, Self::GS, Self::PS, Self::Graphics(7), Self::Graphics(8), Self::Graphics(9)];
}

/// A hardware shader stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Compute.
    Cs,
    /// Vertex and tessellation control.
    Hs,
    /// The last stage before rasterisation, with NGG.
    Gs,
    /// The same without NGG.
    Vs,
    /// Pixel.
    Ps,
}

impl Stage {
    /// The name in tables and metadata: `cs`, `hs`, `gs`, `vs` or `ps`.
    pub fn name(self) -> &'static str {
        ["cs", "hs", "gs", "vs", "ps"][self as usize]
    }
}
