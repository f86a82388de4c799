//! How a draw's vertices make primitives.

/// How a draw's vertices make primitives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// Points.
    PointList,
    /// Separate lines.
    LineList,
    /// A strip of lines.
    LineStrip,
    /// Separate triangles.
    TriangleList,
    /// A fan of triangles.
    TriangleFan,
    /// A strip of triangles.
    TriangleStrip,
    /// Patches, for tessellation.
    PatchList,
    /// Separate lines, with their neighbours.
    LineListWithAdjacency,
    /// A strip of lines, with their neighbours.
    LineStripWithAdjacency,
    /// Separate triangles, with their neighbours.
    TriangleListWithAdjacency,
    /// A strip of triangles, with their neighbours.
    TriangleStripWithAdjacency,
    /// Rectangles. No API offers them: drivers draw their own clears, copies and resolves so.
    RectangleList,
    /// Any other, such as OpenGL's quads.
    Other,
}

impl Topology {
    /// Every value.
    pub const ALL: &'static [Self] = &[
        Self::PointList,
        Self::LineList,
        Self::LineStrip,
        Self::TriangleList,
        Self::TriangleFan,
        Self::TriangleStrip,
        Self::PatchList,
        Self::LineListWithAdjacency,
        Self::LineStripWithAdjacency,
        Self::TriangleListWithAdjacency,
        Self::TriangleStripWithAdjacency,
        Self::RectangleList,
        Self::Other,
    ];

    /// The name in tables, such as `triangle_list`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::PointList => "point_list",
            Self::LineList => "line_list",
            Self::LineStrip => "line_strip",
            Self::TriangleList => "triangle_list",
            Self::TriangleFan => "triangle_fan",
            Self::TriangleStrip => "triangle_strip",
            Self::PatchList => "patch_list",
            Self::LineListWithAdjacency => "line_list_with_adjacency",
            Self::LineStripWithAdjacency => "line_strip_with_adjacency",
            Self::TriangleListWithAdjacency => "triangle_list_with_adjacency",
            Self::TriangleStripWithAdjacency => "triangle_strip_with_adjacency",
            Self::RectangleList => "rectangle_list",
            Self::Other => "other",
        }
    }

    /// From a value of `VGT_DI_PRIM_TYPE`.
    pub(super) const fn from_code(code: u32) -> Self {
        match code {
            1 => Self::PointList,
            2 => Self::LineList,
            3 => Self::LineStrip,
            4 => Self::TriangleList,
            5 => Self::TriangleFan,
            6 => Self::TriangleStrip,
            9 => Self::PatchList,
            10 => Self::LineListWithAdjacency,
            11 => Self::LineStripWithAdjacency,
            12 => Self::TriangleListWithAdjacency,
            13 => Self::TriangleStripWithAdjacency,
            17 => Self::RectangleList,
            _ => Self::Other,
        }
    }
}
