//! The functions of a ray tracing pipeline.
//!
//! A trace-rays call is one dispatch of the pipeline's launch code, which calls the others. RADV stores a code object
//! for each function, and a correlation record that leads from it to the pipeline. A stage that was inlined has none.

/// What a function of a ray tracing pipeline does: PAL's `ApiShaderSubType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RayFunctionKind {
    /// The code that the hardware launches. It states the greatest needs of all the functions.
    Launch,
    /// A ray generation shader.
    RayGeneration,
    /// The driver's walk through the acceleration structure.
    Traversal,
    /// An intersection shader.
    Intersection,
    /// An any-hit shader.
    AnyHit,
    /// A closest-hit shader.
    ClosestHit,
    /// A miss shader.
    Miss,
    /// A callable shader.
    Callable,
    /// The metadata does not say which.
    Other,
}

impl RayFunctionKind {
    /// Every kind.
    pub const ALL: &'static [Self] = &[
        Self::Launch,
        Self::RayGeneration,
        Self::Traversal,
        Self::Intersection,
        Self::AnyHit,
        Self::ClosestHit,
        Self::Miss,
        Self::Callable,
        Self::Other,
    ];

    /// The name in tables, such as `closest_hit`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Launch => "launch",
            Self::RayGeneration => "ray_generation",
            Self::Traversal => "traversal",
            Self::Intersection => "intersection",
            Self::AnyHit => "any_hit",
            Self::ClosestHit => "closest_hit",
            Self::Miss => "miss",
            Self::Callable => "callable",
            Self::Other => "other",
        }
    }

    /// From a function's `.shader_subtype`. `is_launched` says that it is also a hardware stage's entry point, which is
    /// all that marks RADV's launch code.
    pub(super) fn of_subtype(subtype: Option<&str>, is_launched: bool) -> Self {
        match subtype {
            Some("LaunchKernel") => Self::Launch,
            Some("RayGeneration") => Self::RayGeneration,
            Some("Traversal") => Self::Traversal,
            Some("Intersection") => Self::Intersection,
            Some("AnyHit") => Self::AnyHit,
            Some("ClosestHit") => Self::ClosestHit,
            Some("Miss") => Self::Miss,
            Some("Callable") => Self::Callable,
            _ if is_launched => Self::Launch,
            _ => Self::Other,
        }
    }
}

/// What a code object says of a function of a ray tracing pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RayFunction {
    /// What it does.
    pub kind: RayFunctionKind,
    /// Its stack frame for each thread. The driver adds the whole stack to a call's scratch, and no metadata has that sum.
    pub stack_bytes: Option<u32>,
}
