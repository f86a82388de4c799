use std::fmt;

/// A generation of AMD's graphics IP. Later generations compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Gfx {
    /// GCN 3 and 4: Fiji, Polaris.
    Gfx8,
    /// GCN 5 and CDNA: Vega, MI200 to MI350.
    Gfx9,
    /// RDNA 1.
    Gfx10_1,
    /// RDNA 2.
    Gfx10_3,
    /// RDNA 3.
    Gfx11,
    /// RDNA 3.5.
    Gfx11_5,
    /// RDNA 4.
    Gfx12,
}

impl Gfx {
    /// The name in tables, such as `gfx10.3`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Gfx8 => "gfx8",
            Self::Gfx9 => "gfx9",
            Self::Gfx10_1 => "gfx10.1",
            Self::Gfx10_3 => "gfx10.3",
            Self::Gfx11 => "gfx11",
            Self::Gfx11_5 => "gfx11.5",
            Self::Gfx12 => "gfx12",
        }
    }
}

impl fmt::Display for Gfx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A hardware shader stage. Stages compare in pipeline order, with compute last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Local: the vertex shader before tessellation, on gfx8.
    Ls,
    /// Hull: tessellation control, with the vertex shader merged in from gfx9.
    Hs,
    /// Export: the shader before a geometry shader, on gfx8.
    Es,
    /// Geometry. With NGG, whichever shader comes last before rasterisation.
    Gs,
    /// Vertex, without NGG.
    Vs,
    /// Pixel.
    Ps,
    /// Compute, task and ray tracing.
    Cs,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: &'static [Self] = &[Self::Ls, Self::Hs, Self::Es, Self::Gs, Self::Vs, Self::Ps, Self::Cs];

    /// The name in tables, such as `ps`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Ls => "ls",
            Self::Hs => "hs",
            Self::Es => "es",
            Self::Gs => "gs",
            Self::Vs => "vs",
            Self::Ps => "ps",
            Self::Cs => "cs",
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
