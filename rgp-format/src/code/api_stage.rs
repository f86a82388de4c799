//! The stages that a program knows its shaders by.
//!
//! They do not map one to one to the hardware's. From gfx9 a vertex and a hull shader merge into `hs`, and the stage
//! before a geometry shader merges with it into `gs`. With NGG, the last stage before the rasteriser runs as `gs`, even
//! a plain vertex shader.

use std::fmt;
use std::ops::BitOr;

/// As PAL's metadata has them, in the order of a pipeline.
const NAMES: [&str; 8] = ["task", "mesh", "vertex", "hull", "domain", "geometry", "pixel", "compute"];

/// A set of the API's stages. It displays as `vertex + hull`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ApiStages(u8);

impl ApiStages {
    /// Those whose name passes `test`.
    pub(super) fn those(test: impl Fn(&str) -> bool) -> Self {
        Self((0..NAMES.len()).filter(|&bit| test(NAMES[bit])).map(|bit| 1 << bit).sum())
    }

    /// Whether the code object names none.
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Of `task`, `mesh`, `vertex`, `hull`, `domain`, `geometry`, `pixel` and `compute`, in that order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        (0..NAMES.len()).filter(move |bit| self.0 >> bit & 1 == 1).map(|bit| NAMES[bit])
    }
}

impl BitOr for ApiStages {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for ApiStages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.names().collect::<Vec<_>>().join(" + "))
    }
}
