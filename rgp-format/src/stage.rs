use std::fmt;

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
