//! The colour and depth targets that are bound.

use super::format::TargetFormat;
use super::registers::ContextRegisters;
use crate::sqtt::registers::context::{COLOR_SLOTS, SurfaceFields};

/// The base registers hold an address without this many low bits.
const BASE_SHIFT: u32 = 8;

/// One level of an image, as a draw has it bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoundTarget {
    /// Bits 39:0 of the image's address, which all its levels and layers share.
    pub address_low: u64,
    /// Bits 47:40, if they were written during the trace.
    pub address_high: Option<u8>,
    /// Its format.
    pub format: TargetFormat,
    /// The width of this level. A linear image whose rows are padded more than usual states its pitch.
    pub width: u32,
    /// The height of this level.
    pub height: u32,
    /// The level.
    pub mip_level: u32,
    /// The first layer that is drawn to.
    pub first_layer: u32,
    /// The samples stored for each pixel.
    pub samples: Option<u32>,
    /// It has DCC or HTILE. No register of gfx12 says.
    pub compressed: Option<bool>,
}

/// All targets of a draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BoundTargets {
    /// By slot.
    pub color: [Option<BoundTarget>; COLOR_SLOTS],
    /// Depth, stencil or both.
    pub depth: Option<BoundTarget>,
}

impl BoundTargets {
    /// The colour slots in order, and then depth.
    pub fn slots(&self) -> impl Iterator<Item = Option<BoundTarget>> + Clone {
        self.color.iter().copied().chain([self.depth])
    }
}

impl ContextRegisters {
    /// The targets of a draw issued now; `None` unless all are known, the empty slots among them.
    ///
    /// The write mask is left out of it, since a draw can mask some or all targets of its pass.
    pub fn targets(&self) -> Option<BoundTargets> {
        let mut targets = BoundTargets::default();
        let color = &self.layout.color;
        for slot in 0..COLOR_SLOTS {
            if self.has_color_target(slot)? {
                let format = TargetFormat::Color {
                    format: self.get(color.format, slot)? as u8,
                    number_type: self.get(color.number_type, slot)? as u8,
                    channel_order: self.get(color.comp_swap, slot)? as u8,
                };
                targets.color[slot] = Some(self.surface(&color.surface, slot, format)?);
            }
        }
        let depth = &self.layout.depth;
        if self.has_depth_target()? {
            let format = TargetFormat::Depth {
                format: self.get(depth.format, 0)? as u8,
                has_stencil: self.is_set(depth.has_stencil, 0)?,
            };
            targets.depth = Some(self.surface(&depth.surface, 0, format)?);
        }
        Some(targets)
    }

    /// The samples that are rasterised for each pixel.
    pub fn rasterised_samples(&self) -> Option<u32> {
        Some(1 << self.get(self.layout.draw.msaa_num_samples, 0)?)
    }

    pub(super) fn has_color_target(&self, slot: usize) -> Option<bool> {
        let color = &self.layout.color;
        Some(self.is_set(color.format, slot)? && self.is_set(color.simple_float, slot)?)
    }

    fn has_depth_target(&self) -> Option<bool> {
        let depth = &self.layout.depth;
        Some(self.is_set(depth.format, 0)? || self.is_set(depth.has_stencil, 0)?)
    }

    fn surface(&self, fields: &SurfaceFields, slot: usize, format: TargetFormat) -> Option<BoundTarget> {
        let mip_level = self.get(fields.mip_level, slot)?;
        let size_of_level = |max: u32| ((max + 1) >> mip_level).max(1);
        Some(BoundTarget {
            address_low: u64::from(self.get(fields.base, slot)?) << BASE_SHIFT,
            address_high: self.get(fields.base_high, slot).map(|high| high as u8),
            format,
            width: size_of_level(self.get(fields.max_x, slot)?),
            height: size_of_level(self.get(fields.max_y, slot)?),
            mip_level,
            first_layer: self.get(fields.first_layer, slot)?,
            samples: self.get(fields.log2_samples, slot).map(|log2| 1 << log2),
            compressed: fields.compressed.and_then(|field| self.is_set(field, slot)),
        })
    }
}
