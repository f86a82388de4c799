//! A draw's fixed-function state.

use super::registers::ContextRegisters;
use super::topology::Topology;
use crate::sqtt::registers::context::COLOR_SLOTS;

/// What the hardware was told for a draw. A driver may drop a test or a write that has no effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixedFunctionState {
    /// A mesh draw does not use it, and leaves that of an earlier draw here.
    pub topology: Option<Topology>,
    /// There is a depth target, and it is tested against.
    pub depth_test: Option<bool>,
    /// It is also written.
    pub depth_write: Option<bool>,
    /// When it is tested; `None` without the test.
    pub depth_order: Option<DepthOrder>,
    /// Some colour target has a channel to write, and blending on.
    pub blend: Option<bool>,
    /// The faces that are culled.
    pub cull: Option<CullMode>,
}

/// When depth is tested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DepthOrder {
    /// Before the pixel shader, which hidden pixels then never run.
    Early,
    /// After it.
    Late,
}

impl DepthOrder {
    /// Every value.
    pub const ALL: &'static [Self] = &[Self::Early, Self::Late];

    /// The name in tables, such as `early`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Early => "early",
            Self::Late => "late",
        }
    }
}

/// The faces that are culled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CullMode {
    /// None.
    None,
    /// Front faces.
    Front,
    /// Back faces.
    Back,
    /// All triangles.
    Both,
}

impl CullMode {
    /// Every value.
    pub const ALL: &'static [Self] = &[Self::None, Self::Front, Self::Back, Self::Both];

    /// The name in tables, such as `back`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Front => "front",
            Self::Back => "back",
            Self::Both => "both",
        }
    }
}

// The values of `Z_ORDER` that test after the pixel shader.
const LATE_Z: u32 = 0;
const RE_Z: u32 = 2;

impl ContextRegisters {
    /// The state of a draw issued now.
    pub fn fixed_function_state(&self) -> FixedFunctionState {
        let draw = &self.layout.draw;
        let depth_test = all([self.is_set(self.layout.depth.format, 0), self.is_set(draw.z_enable, 0)]);
        let depth_write = all([depth_test, self.is_set(draw.z_write_enable, 0)]);
        FixedFunctionState {
            topology: self.primitive_type.map(Topology::from_code),
            depth_test,
            depth_write,
            depth_order: if depth_test == Some(true) { self.depth_order(depth_write == Some(true)) } else { None },
            blend: any((0..COLOR_SLOTS).map(|slot| self.blends(slot))),
            cull: self.cull(),
        }
    }

    /// RADV leaves `Z_ORDER` early for a shader that discards or writes depth, so the order alone does not tell. That the
    /// hardware then tests late is a guess from what those shaders need.
    fn depth_order(&self, writes_depth: bool) -> Option<DepthOrder> {
        let draw = &self.layout.draw;
        if self.is_set(draw.depth_before_shader, 0)? {
            return Some(DepthOrder::Early);
        }
        let drops_samples = self.is_set(draw.kill_enable, 0)? || self.is_set(draw.mask_export_enable, 0)?;
        let is_late = matches!(self.get(draw.z_order, 0)?, LATE_Z | RE_Z)
            || self.is_set(draw.z_export_enable, 0)?
            || (drops_samples && writes_depth);
        Some(if is_late { DepthOrder::Late } else { DepthOrder::Early })
    }

    fn blends(&self, slot: usize) -> Option<bool> {
        let draw = &self.layout.draw;
        let writes_a_channel = self.get(draw.target_mask, 0).map(|mask| mask >> (4 * slot) & 0xF != 0);
        all([self.has_color_target(slot), writes_a_channel, self.is_set(draw.blend_enable, slot)])
    }

    fn cull(&self) -> Option<CullMode> {
        let draw = &self.layout.draw;
        Some(match (self.is_set(draw.cull_front, 0)?, self.is_set(draw.cull_back, 0)?) {
            (false, false) => CullMode::None,
            (true, false) => CullMode::Front,
            (false, true) => CullMode::Back,
            (true, true) => CullMode::Both,
        })
    }
}

/// Whether any fact holds, where `None` is one that is not known. One that holds decides, whatever the others are.
fn any(facts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let mut answer = Some(false);
    for fact in facts {
        match fact {
            Some(true) => return Some(true),
            Some(false) => {}
            None => answer = None,
        }
    }
    answer
}

/// Whether all facts hold. One that does not decides.
fn all(facts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let any_fails = any(facts.into_iter().map(|fact| fact.map(|holds| !holds)))?;
    Some(!any_fails)
}
