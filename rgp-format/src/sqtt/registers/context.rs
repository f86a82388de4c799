//! Where the context registers are that hold a draw's targets and fixed-function state, from gfx10 on.
//!
//! Every field was checked against what RADV 26.1 writes for programs whose calls are known, on gfx10.3, gfx11 and
//! gfx12, except the mip level of a depth target and the samples rasterised. Those, and gfx10.1, are from source only.

use super::state_group::{self, GroupTable};
use crate::sqtt::bit_field::BitField;

pub(in crate::sqtt) const FIRST_CONTEXT_REGISTER: u16 = 0xA000;
pub(in crate::sqtt) const CONTEXT_REGISTER_COUNT: usize = 0x400;

/// The colour targets that a draw can have.
pub const COLOR_SLOTS: usize = 8;

/// It is no context register, so a write to it rolls nothing.
pub(in crate::sqtt) const VGT_PRIMITIVE_TYPE: u16 = 0xC242;
pub(in crate::sqtt) const PRIM_TYPE: BitField = BitField::bits(5, 0);

/// A register, or the first of eight that lie `stride` apart, one for each colour slot.
#[derive(Clone, Copy, Debug)]
pub(in crate::sqtt) struct ContextRegister {
    address: u16,
    stride: u16,
}

impl ContextRegister {
    const fn at(address: u16) -> Self {
        Self { address, stride: 0 }
    }

    const fn each_slot(address: u16, stride: u16) -> Self {
        Self { address, stride }
    }

    const fn bits(self, high: u32, low: u32) -> ContextField {
        ContextField { register: self, bits: BitField::bits(high, low) }
    }

    const fn bit(self, at: u32) -> ContextField {
        self.bits(at, at)
    }

    /// Its place among the context registers.
    pub(in crate::sqtt) const fn index(self, slot: usize) -> usize {
        (self.address - FIRST_CONTEXT_REGISTER) as usize + self.stride as usize * slot
    }
}

#[derive(Clone, Copy, Debug)]
pub(in crate::sqtt) struct ContextField {
    pub(in crate::sqtt) register: ContextRegister,
    pub(in crate::sqtt) bits: BitField,
}

/// The context registers of one generation.
#[derive(Debug)]
pub(crate) struct ContextLayout {
    pub(in crate::sqtt) color: ColorFields,
    pub(in crate::sqtt) depth: DepthFields,
    pub(in crate::sqtt) draw: DrawFields,
    pub(in crate::sqtt) groups: &'static GroupTable,
}

/// What colour and depth targets both have.
#[derive(Debug)]
pub(in crate::sqtt) struct SurfaceFields {
    /// The low 32 bits of the image's address over 256, and the next 8. All levels and layers have the same.
    pub(in crate::sqtt) base: ContextField,
    pub(in crate::sqtt) base_high: ContextField,
    /// The size of mip level 0, less 1.
    pub(in crate::sqtt) max_x: ContextField,
    pub(in crate::sqtt) max_y: ContextField,
    pub(in crate::sqtt) mip_level: ContextField,
    pub(in crate::sqtt) first_layer: ContextField,
    pub(in crate::sqtt) log2_samples: ContextField,
    /// DCC or HTILE. gfx12 decides by the memory's pages, so no register says.
    pub(in crate::sqtt) compressed: Option<ContextField>,
}

#[derive(Debug)]
pub(in crate::sqtt) struct ColorFields {
    pub(in crate::sqtt) surface: SurfaceFields,
    /// 0 for an empty slot, whose other registers keep the values of an earlier pass.
    pub(in crate::sqtt) format: ContextField,
    pub(in crate::sqtt) number_type: ContextField,
    pub(in crate::sqtt) comp_swap: ContextField,
    /// RADV and PAL set it for every real target. RADV leaves it clear in the stand-in that speeds up depth-only draws.
    pub(in crate::sqtt) simple_float: ContextField,
}

#[derive(Debug)]
pub(in crate::sqtt) struct DepthFields {
    pub(in crate::sqtt) surface: SurfaceFields,
    pub(in crate::sqtt) format: ContextField,
    pub(in crate::sqtt) has_stencil: ContextField,
}

#[derive(Debug)]
pub(in crate::sqtt) struct DrawFields {
    pub(in crate::sqtt) z_enable: ContextField,
    pub(in crate::sqtt) z_write_enable: ContextField,
    /// The pixel shader writes depth.
    pub(in crate::sqtt) z_export_enable: ContextField,
    /// 0 late, 1 early where possible; 2 and 3 the same with a second test.
    pub(in crate::sqtt) z_order: ContextField,
    /// The pixel shader can discard.
    pub(in crate::sqtt) kill_enable: ContextField,
    /// The pixel shader writes coverage.
    pub(in crate::sqtt) mask_export_enable: ContextField,
    /// The pixel shader asks for early tests.
    pub(in crate::sqtt) depth_before_shader: ContextField,
    pub(in crate::sqtt) cull_front: ContextField,
    pub(in crate::sqtt) cull_back: ContextField,
    pub(in crate::sqtt) blend_enable: ContextField,
    /// Four bits for each colour slot: the channels that are written.
    pub(in crate::sqtt) target_mask: ContextField,
    /// log2 of the samples rasterised.
    pub(in crate::sqtt) msaa_num_samples: ContextField,
}

const CB_COLOR_BASE_EXT: ContextRegister = ContextRegister::each_slot(0xA390, 1);
const CB_BLEND_CONTROL: ContextRegister = ContextRegister::each_slot(0xA1E0, 1);
const PA_SC_AA_CONFIG: ContextRegister = ContextRegister::at(0xA2F8);

impl DrawFields {
    /// These registers move between generations, but their fields do not.
    const fn new(
        db_depth_control: ContextRegister,
        db_shader_control: ContextRegister,
        pa_su_sc_mode_cntl: ContextRegister,
        cb_target_mask: ContextRegister,
    ) -> Self {
        Self {
            z_enable: db_depth_control.bit(1),
            z_write_enable: db_depth_control.bit(2),
            z_export_enable: db_shader_control.bit(0),
            z_order: db_shader_control.bits(5, 4),
            kill_enable: db_shader_control.bit(6),
            mask_export_enable: db_shader_control.bit(8),
            depth_before_shader: db_shader_control.bit(12),
            cull_front: pa_su_sc_mode_cntl.bit(0),
            cull_back: pa_su_sc_mode_cntl.bit(1),
            blend_enable: CB_BLEND_CONTROL.bit(30),
            target_mask: cb_target_mask.bits(31, 0),
            msaa_num_samples: PA_SC_AA_CONFIG.bits(2, 0),
        }
    }
}

/// The addresses of gfx10, which gfx11 keeps.
mod gfx10 {
    use super::ContextRegister;

    pub(super) const DB_DEPTH_VIEW: ContextRegister = ContextRegister::at(0xA002);
    pub(super) const DB_DEPTH_SIZE_XY: ContextRegister = ContextRegister::at(0xA007);
    pub(super) const DB_Z_INFO: ContextRegister = ContextRegister::at(0xA010);
    pub(super) const DB_STENCIL_INFO: ContextRegister = ContextRegister::at(0xA011);
    pub(super) const DB_Z_READ_BASE: ContextRegister = ContextRegister::at(0xA012);
    pub(super) const DB_Z_READ_BASE_HI: ContextRegister = ContextRegister::at(0xA01A);
    pub(super) const CB_TARGET_MASK: ContextRegister = ContextRegister::at(0xA08E);
    pub(super) const DB_DEPTH_CONTROL: ContextRegister = ContextRegister::at(0xA200);
    pub(super) const DB_SHADER_CONTROL: ContextRegister = ContextRegister::at(0xA203);
    pub(super) const PA_SU_SC_MODE_CNTL: ContextRegister = ContextRegister::at(0xA205);
    pub(super) const CB_COLOR_BASE: ContextRegister = ContextRegister::each_slot(0xA318, 15);
    pub(super) const CB_COLOR_VIEW: ContextRegister = ContextRegister::each_slot(0xA31B, 15);
    pub(super) const CB_COLOR_INFO: ContextRegister = ContextRegister::each_slot(0xA31C, 15);
    pub(super) const CB_COLOR_ATTRIB: ContextRegister = ContextRegister::each_slot(0xA31D, 15);
    /// gfx11 calls it `CB_COLOR_FDCC_CONTROL`.
    pub(super) const CB_COLOR_DCC_CONTROL: ContextRegister = ContextRegister::each_slot(0xA31E, 15);
    pub(super) const CB_COLOR_ATTRIB2: ContextRegister = ContextRegister::each_slot(0xA3B0, 1);
}

mod gfx12 {
    use super::ContextRegister;

    pub(super) const DB_DEPTH_VIEW: ContextRegister = ContextRegister::at(0xA001);
    pub(super) const DB_DEPTH_VIEW1: ContextRegister = ContextRegister::at(0xA002);
    pub(super) const DB_DEPTH_SIZE_XY: ContextRegister = ContextRegister::at(0xA005);
    pub(super) const DB_Z_INFO: ContextRegister = ContextRegister::at(0xA006);
    pub(super) const DB_STENCIL_INFO: ContextRegister = ContextRegister::at(0xA007);
    pub(super) const DB_Z_READ_BASE: ContextRegister = ContextRegister::at(0xA008);
    pub(super) const DB_Z_READ_BASE_HI: ContextRegister = ContextRegister::at(0xA009);
    pub(super) const DB_SHADER_CONTROL: ContextRegister = ContextRegister::at(0xA01B);
    pub(super) const DB_DEPTH_CONTROL: ContextRegister = ContextRegister::at(0xA01C);
    pub(super) const PA_SU_SC_MODE_CNTL: ContextRegister = ContextRegister::at(0xA207);
    pub(super) const CB_TARGET_MASK: ContextRegister = ContextRegister::at(0xA214);
    pub(super) const CB_COLOR_BASE: ContextRegister = ContextRegister::each_slot(0xA318, 9);
    pub(super) const CB_COLOR_VIEW: ContextRegister = ContextRegister::each_slot(0xA319, 9);
    pub(super) const CB_COLOR_VIEW2: ContextRegister = ContextRegister::each_slot(0xA31A, 9);
    pub(super) const CB_COLOR_ATTRIB: ContextRegister = ContextRegister::each_slot(0xA31B, 9);
    pub(super) const CB_COLOR_ATTRIB2: ContextRegister = ContextRegister::each_slot(0xA31E, 9);
    pub(super) const CB_COLOR_INFO: ContextRegister = ContextRegister::each_slot(0xA3B0, 1);
}

pub(crate) const GFX10: ContextLayout = {
    use gfx10::*;
    ContextLayout {
        color: ColorFields {
            surface: SurfaceFields {
                base: CB_COLOR_BASE.bits(31, 0),
                base_high: CB_COLOR_BASE_EXT.bits(7, 0),
                max_x: CB_COLOR_ATTRIB2.bits(27, 14),
                max_y: CB_COLOR_ATTRIB2.bits(13, 0),
                mip_level: CB_COLOR_VIEW.bits(29, 26),
                first_layer: CB_COLOR_VIEW.bits(12, 0),
                log2_samples: CB_COLOR_ATTRIB.bits(16, 15),
                compressed: Some(CB_COLOR_INFO.bit(28)),
            },
            format: CB_COLOR_INFO.bits(6, 2),
            number_type: CB_COLOR_INFO.bits(10, 8),
            comp_swap: CB_COLOR_INFO.bits(12, 11),
            simple_float: CB_COLOR_INFO.bit(17),
        },
        depth: DepthFields {
            surface: SurfaceFields {
                base: DB_Z_READ_BASE.bits(31, 0),
                base_high: DB_Z_READ_BASE_HI.bits(7, 0),
                max_x: DB_DEPTH_SIZE_XY.bits(13, 0),
                max_y: DB_DEPTH_SIZE_XY.bits(29, 16),
                mip_level: DB_DEPTH_VIEW.bits(29, 26),
                first_layer: DB_DEPTH_VIEW.bits(12, 0),
                log2_samples: DB_Z_INFO.bits(3, 2),
                compressed: Some(DB_Z_INFO.bit(29)),
            },
            format: DB_Z_INFO.bits(1, 0),
            has_stencil: DB_STENCIL_INFO.bit(0),
        },
        draw: DrawFields::new(DB_DEPTH_CONTROL, DB_SHADER_CONTROL, PA_SU_SC_MODE_CNTL, CB_TARGET_MASK),
        groups: &state_group::GFX10,
    }
};

pub(crate) const GFX11: ContextLayout = {
    use gfx10::*;
    ContextLayout {
        color: ColorFields {
            surface: SurfaceFields {
                log2_samples: CB_COLOR_ATTRIB.bits(1, 0),
                compressed: Some(CB_COLOR_DCC_CONTROL.bit(22)),
                ..GFX10.color.surface
            },
            format: CB_COLOR_INFO.bits(4, 0),
            ..GFX10.color
        },
        ..GFX10
    }
};

pub(crate) const GFX12: ContextLayout = {
    use gfx12::*;
    ContextLayout {
        color: ColorFields {
            surface: SurfaceFields {
                base: CB_COLOR_BASE.bits(31, 0),
                base_high: CB_COLOR_BASE_EXT.bits(7, 0),
                max_x: CB_COLOR_ATTRIB2.bits(31, 16),
                max_y: CB_COLOR_ATTRIB2.bits(15, 0),
                mip_level: CB_COLOR_VIEW2.bits(4, 0),
                first_layer: CB_COLOR_VIEW.bits(13, 0),
                log2_samples: CB_COLOR_ATTRIB.bits(1, 0),
                compressed: None,
            },
            format: CB_COLOR_INFO.bits(4, 0),
            number_type: CB_COLOR_INFO.bits(10, 8),
            comp_swap: CB_COLOR_INFO.bits(12, 11),
            simple_float: CB_COLOR_INFO.bit(17),
        },
        depth: DepthFields {
            surface: SurfaceFields {
                base: DB_Z_READ_BASE.bits(31, 0),
                base_high: DB_Z_READ_BASE_HI.bits(7, 0),
                max_x: DB_DEPTH_SIZE_XY.bits(15, 0),
                max_y: DB_DEPTH_SIZE_XY.bits(31, 16),
                mip_level: DB_DEPTH_VIEW1.bits(30, 26),
                first_layer: DB_DEPTH_VIEW.bits(13, 0),
                log2_samples: DB_Z_INFO.bits(3, 2),
                compressed: None,
            },
            format: DB_Z_INFO.bits(1, 0),
            has_stencil: DB_STENCIL_INFO.bit(0),
        },
        draw: DrawFields::new(DB_DEPTH_CONTROL, DB_SHADER_CONTROL, PA_SU_SC_MODE_CNTL, CB_TARGET_MASK),
        groups: &state_group::GFX12,
    }
};
