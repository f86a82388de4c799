//! Sorts the context registers into the kinds of state that a program sets. The groups are ours, made from the names.

use StateGroup::*;

use super::context::{CONTEXT_REGISTER_COUNT, FIRST_CONTEXT_REGISTER};

/// A kind of state in the context registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum StateGroup {
    /// Surfaces, their clear values, and the render area.
    Targets,
    /// Depth and stencil tests.
    Depth,
    /// Blending, its constants, and write masks.
    Blend,
    /// Culling, clipping, lines and points.
    Raster,
    /// Depth bias.
    Bias,
    /// Viewports and the guard band.
    Viewport,
    /// Scissors.
    Scissor,
    /// Sample counts, places and masks.
    Multisample,
    /// The stages in use, and their inputs and outputs. A shader's address is not context state.
    Shaders,
    /// Any other context register.
    Other,
}

impl StateGroup {
    /// Every group, in order.
    pub const ALL: &'static [Self] =
        &[Targets, Depth, Blend, Raster, Bias, Viewport, Scissor, Multisample, Shaders, Other];

    /// The name in tables, such as `scissor`.
    pub const fn name(self) -> &'static str {
        match self {
            Targets => "targets",
            Depth => "depth",
            Blend => "blend",
            Raster => "raster",
            Bias => "bias",
            Viewport => "viewport",
            Scissor => "scissor",
            Multisample => "multisample",
            Shaders => "shaders",
            Other => "other",
        }
    }
}

/// The group of each context register.
pub(in crate::sqtt) type GroupTable = [StateGroup; CONTEXT_REGISTER_COUNT];

/// Each range is a group with its first and last address.
const fn table(ranges: &[(StateGroup, u16, u16)]) -> GroupTable {
    let mut table = [Other; CONTEXT_REGISTER_COUNT];
    let mut index = 0;
    while index < ranges.len() {
        let (group, mut address, last) = ranges[index];
        while address <= last {
            table[(address - FIRST_CONTEXT_REGISTER) as usize] = group;
            address += 1;
        }
        index += 1;
    }
    table
}

/// gfx11 has the same.
pub(super) static GFX10: GroupTable = table(&[
    (Targets, 0xA000, 0xA000),     // DB_RENDER_CONTROL
    (Targets, 0xA002, 0xA002),     // DB_DEPTH_VIEW
    (Targets, 0xA004, 0xA007),     // DB_RENDER_OVERRIDE2 to DB_DEPTH_SIZE_XY
    (Targets, 0xA00A, 0xA00D),     // DB_STENCIL_CLEAR to PA_SC_SCREEN_SCISSOR_BR
    (Targets, 0xA010, 0xA015),     // DB_Z_INFO to DB_STENCIL_WRITE_BASE
    (Targets, 0xA01A, 0xA01F),     // DB_Z_READ_BASE_HI to DB_RMI_L2_CACHE_CONTROL
    (Targets, 0xA081, 0xA082),     // PA_SC_WINDOW_SCISSOR_TL to PA_SC_WINDOW_SCISSOR_BR
    (Targets, 0xA0F5, 0xA0FE),     // PA_SC_VRS_RATE_FEEDBACK_BASE to PA_SC_VRS_RATE_SIZE_XY
    (Targets, 0xA109, 0xA109),     // CB_DCC_CONTROL
    (Targets, 0xA2AF, 0xA2AF),     // DB_HTILE_SURFACE
    (Targets, 0xA318, 0xA3BF),     // CB_COLOR0_BASE to CB_COLOR7_ATTRIB3
    (Depth, 0xA008, 0xA009),       // DB_DEPTH_BOUNDS_MIN to DB_DEPTH_BOUNDS_MAX
    (Depth, 0xA10B, 0xA10D),       // DB_STENCIL_CONTROL to DB_STENCILREFMASK_BF
    (Depth, 0xA200, 0xA200),       // DB_DEPTH_CONTROL
    (Blend, 0xA08E, 0xA08E),       // CB_TARGET_MASK
    (Blend, 0xA105, 0xA108),       // CB_BLEND_RED to CB_BLEND_ALPHA
    (Blend, 0xA1D4, 0xA1E7),       // SX_PS_DOWNCONVERT_CONTROL to CB_BLEND7_CONTROL
    (Blend, 0xA202, 0xA202),       // CB_COLOR_CONTROL
    (Raster, 0xA204, 0xA205),      // PA_CL_CLIP_CNTL to PA_SU_SC_MODE_CNTL
    (Raster, 0xA209, 0xA20A),      // PA_SU_LINE_STIPPLE_CNTL to PA_SU_LINE_STIPPLE_SCALE
    (Raster, 0xA280, 0xA283),      // PA_SU_POINT_SIZE to PA_SC_LINE_STIPPLE
    (Raster, 0xA2F7, 0xA2F7),      // PA_SC_LINE_CNTL
    (Bias, 0xA2DE, 0xA2E3),        // PA_SU_POLY_OFFSET_DB_FMT_CNTL to PA_SU_POLY_OFFSET_BACK_OFFSET
    (Viewport, 0xA08D, 0xA08D),    // PA_SU_HARDWARE_SCREEN_OFFSET
    (Viewport, 0xA0B4, 0xA0D3),    // PA_SC_VPORT_ZMIN_0 to PA_SC_VPORT_ZMAX_15
    (Viewport, 0xA10F, 0xA16E),    // PA_CL_VPORT_XSCALE to PA_CL_VPORT_ZOFFSET_15
    (Viewport, 0xA2FA, 0xA2FD),    // PA_CL_GB_VERT_CLIP_ADJ to PA_CL_GB_HORZ_DISC_ADJ
    (Scissor, 0xA094, 0xA0B3),     // PA_SC_VPORT_SCISSOR_0_TL to PA_SC_VPORT_SCISSOR_15_BR
    (Multisample, 0xA201, 0xA201), // DB_EQAA
    (Multisample, 0xA2DC, 0xA2DC), // DB_ALPHA_TO_MASK
    (Multisample, 0xA2F5, 0xA2F6), // PA_SC_CENTROID_PRIORITY_0 to PA_SC_CENTROID_PRIORITY_1
    (Multisample, 0xA2F8, 0xA2F8), // PA_SC_AA_CONFIG
    (Multisample, 0xA2FE, 0xA30F), // PA_SC_AA_SAMPLE_LOCS_PIXEL_X0Y0_0 to PA_SC_AA_MASK_X0Y1_X1Y1
    (Shaders, 0xA08F, 0xA08F),     // CB_SHADER_MASK
    (Shaders, 0xA191, 0xA1C5),     // SPI_PS_INPUT_CNTL_0 to SPI_SHADER_COL_FORMAT
    (Shaders, 0xA1FF, 0xA1FF),     // GE_MAX_OUTPUT_PER_SUBGROUP
    (Shaders, 0xA203, 0xA203),     // DB_SHADER_CONTROL
    (Shaders, 0xA207, 0xA207),     // PA_CL_VS_OUT_CNTL
    (Shaders, 0xA290, 0xA291),     // VGT_GS_MODE to VGT_GS_ONCHIP_CNTL
    (Shaders, 0xA295, 0xA295),     // VGT_GS_PER_ES
    (Shaders, 0xA297, 0xA297),     // VGT_GS_PER_VS
    (Shaders, 0xA29B, 0xA29B),     // VGT_GS_OUT_PRIM_TYPE
    (Shaders, 0xA2A1, 0xA2A1),     // VGT_PRIMITIVEID_EN
    (Shaders, 0xA2A3, 0xA2A3),     // VGT_PRIMITIVEID_RESET
    (Shaders, 0xA2AB, 0xA2AB),     // VGT_ESGS_RING_ITEMSIZE
    (Shaders, 0xA2CE, 0xA2D3),     // VGT_GS_MAX_VERT_OUT to GE_NGG_SUBGRP_CNTL
    (Shaders, 0xA2D5, 0xA2DB),     // VGT_SHADER_STAGES_EN to VGT_TF_PARAM
    (Shaders, 0xA2E4, 0xA2E4),     // VGT_GS_INSTANCE_CNT
]);

pub(super) static GFX12: GroupTable = table(&[
    (Targets, 0xA000, 0xA002),     // DB_RENDER_CONTROL to DB_DEPTH_VIEW1
    (Targets, 0xA004, 0xA00F),     // DB_RENDER_OVERRIDE2 to DB_STENCIL_WRITE_BASE_HI
    (Targets, 0xA060, 0xA061),     // PA_SC_SCREEN_SCISSOR_TL to PA_SC_SCREEN_SCISSOR_BR
    (Targets, 0xA081, 0xA082),     // PA_SC_WINDOW_SCISSOR_TL to PA_SC_WINDOW_SCISSOR_BR
    (Targets, 0xA0F5, 0xA0FE),     // PA_SC_VRS_RATE_FEEDBACK_BASE to PA_SC_VRS_RATE_SIZE_XY
    (Targets, 0xA2AF, 0xA2AF),     // DB_HTILE_SURFACE
    (Targets, 0xA2E5, 0xA2EC),     // PA_SC_HIZ_INFO to PA_SC_HIS_SIZE_XY
    (Targets, 0xA318, 0xA3C7),     // CB_COLOR0_BASE to CB_MEM7_INFO
    (Depth, 0xA014, 0xA015),       // DB_DEPTH_BOUNDS_MIN to DB_DEPTH_BOUNDS_MAX
    (Depth, 0xA01C, 0xA01D),       // DB_DEPTH_CONTROL to DB_STENCIL_CONTROL
    (Depth, 0xA022, 0xA025),       // DB_STENCIL_REF to DB_STENCIL_WRITE_MASK
    (Blend, 0xA105, 0xA108),       // CB_BLEND_RED to CB_BLEND_ALPHA
    (Blend, 0xA1D4, 0xA1E7),       // SX_PS_DOWNCONVERT_CONTROL to CB_BLEND7_CONTROL
    (Blend, 0xA214, 0xA214),       // CB_TARGET_MASK
    (Blend, 0xA216, 0xA216),       // CB_COLOR_CONTROL
    (Raster, 0xA204, 0xA204),      // PA_CL_CLIP_CNTL
    (Raster, 0xA207, 0xA207),      // PA_SU_SC_MODE_CNTL
    (Raster, 0xA209, 0xA20A),      // PA_SU_LINE_STIPPLE_CNTL to PA_SU_LINE_STIPPLE_SCALE
    (Raster, 0xA280, 0xA283),      // PA_SU_POINT_SIZE to PA_SC_LINE_STIPPLE
    (Raster, 0xA291, 0xA291),      // PA_SC_LINE_STIPPLE_RESET
    (Raster, 0xA2F7, 0xA2F7),      // PA_SC_LINE_CNTL
    (Bias, 0xA2DE, 0xA2E3),        // PA_SU_POLY_OFFSET_DB_FMT_CNTL to PA_SU_POLY_OFFSET_BACK_OFFSET
    (Viewport, 0xA08D, 0xA08D),    // PA_SU_HARDWARE_SCREEN_OFFSET
    (Viewport, 0xA10B, 0xA18E),    // PA_CL_GB_VERT_CLIP_ADJ to PA_SC_VPORT_ZMAX_15
    (Scissor, 0xA040, 0xA05F),     // PA_SC_VPORT_0_TL to PA_SC_VPORT_15_BR
    (Scissor, 0xA094, 0xA0B3),     // PA_SC_VPORT_SCISSOR_0_TL to PA_SC_VPORT_SCISSOR_15_BR
    (Multisample, 0xA01E, 0xA01F), // DB_EQAA to DB_ALPHA_TO_MASK
    (Multisample, 0xA2F8, 0xA2F8), // PA_SC_AA_CONFIG
    (Multisample, 0xA2FC, 0xA30F), // PA_SC_CENTROID_PRIORITY_0 to PA_SC_AA_MASK_X0Y1_X1Y1
    (Multisample, 0xA317, 0xA317), // PA_SC_SAMPLE_PROPERTIES
    (Shaders, 0xA01B, 0xA01B),     // DB_SHADER_CONTROL
    (Shaders, 0xA190, 0xA1BC),     // SPI_PS_IN_CONTROL to SPI_GFX_SCRATCH_BASE_HI
    (Shaders, 0xA1FF, 0xA1FF),     // GE_MAX_OUTPUT_PER_SUBGROUP
    (Shaders, 0xA206, 0xA206),     // PA_CL_VS_OUT_CNTL
    (Shaders, 0xA215, 0xA215),     // CB_SHADER_MASK
    (Shaders, 0xA294, 0xA29C),     // GE_SE_ENHANCE to GE_IA_ENHANCE
    (Shaders, 0xA2A0, 0xA2A0),     // GE_WD_ENHANCE
    (Shaders, 0xA2A6, 0xA2A6),     // VGT_SHADER_STAGES_EN
    (Shaders, 0xA2A9, 0xA2A9),     // VGT_TF_PARAM
    (Shaders, 0xA2CE, 0xA2D3),     // VGT_GS_MAX_VERT_OUT to GE_NGG_SUBGRP_CNTL
    (Shaders, 0xA2D6, 0xA2D6),     // VGT_LS_HS_CONFIG
]);
