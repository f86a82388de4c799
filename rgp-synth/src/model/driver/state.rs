//! The driver's account of graphics state: what the program has set, and what the registers hold.

use std::collections::HashMap;

use crate::Gfx;
use crate::model::graphics::{
    self, ContextFamily, Image, RECTANGLE_LIST, RasterState, RegisterValue, TRIANGLE_LIST, VGT_PRIMITIVE_TYPE,
};

/// Like RADV, it writes targets and scissors each time that the program sets them, and other state only if it changes.
/// It writes nothing until the program has set targets.
#[derive(Default)]
pub(super) struct StateWriter {
    /// `None` until then, and on gfx9.
    family: Option<ContextFamily>,
    raster: RasterState,
    /// To be written before the next draw.
    pending: Vec<RegisterValue>,
    /// What this command buffer has written.
    written: HashMap<u16, u32>,
}

impl StateWriter {
    /// A command buffer can rely on nothing that another one wrote, except a secondary one on its targets.
    pub(super) fn forget(&mut self) {
        self.written.clear();
    }

    pub(super) fn set_targets(&mut self, gfx: Gfx, colors: &[Image], depth: Option<Image>) {
        self.family = ContextFamily::of(gfx);
        if let Some(family) = self.family {
            self.pending.extend(family.targets(colors, depth));
        }
    }

    pub(super) fn set_raster(&mut self, raster: RasterState) {
        self.raster = raster;
    }

    pub(super) fn set_scissor(&mut self, size: [u32; 2]) {
        self.pending.extend(graphics::scissor(size));
    }

    /// The writes that a draw needs. The driver's own draws are rectangles.
    pub(super) fn take_writes(&mut self, pipeline: usize, is_internal: bool) -> Vec<RegisterValue> {
        let Some(family) = self.family else { return Vec::new() };
        let mut writes = std::mem::take(&mut self.pending);
        let topology = (VGT_PRIMITIVE_TYPE, if is_internal { RECTANGLE_LIST } else { TRIANGLE_LIST });
        for (address, value) in
            family.raster_state(self.raster).into_iter().chain([family.pipeline_state(pipeline), topology])
        {
            if self.written.insert(address, value) != Some(value) {
                writes.push((address, value));
            }
        }
        writes
    }
}

/// Whether any of the writes goes to a context register.
pub(super) fn rolls_context(writes: &[RegisterValue]) -> bool {
    writes.iter().any(|&(address, _)| address != VGT_PRIMITIVE_TYPE)
}
