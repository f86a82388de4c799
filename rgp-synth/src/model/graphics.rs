//! Targets and fixed-function state, and the register writes that set them from gfx10 on.
//!
//! The addresses and fields are those of PAL's register headers. Only what a reader needs is written.

use crate::Gfx;

const COLOR_SLOTS: u16 = 8;
const CB_COLOR0_BASE: u16 = 0xA318;
const CB_COLOR0_BASE_EXT: u16 = 0xA390;
const CB_BLEND0_CONTROL: u16 = 0xA1E0;
const PA_SC_VPORT_SCISSOR_0_TL: u16 = 0xA094;
const PA_SC_VPORT_SCISSOR_0_BR: u16 = 0xA095;
const PA_SC_AA_CONFIG: u16 = 0xA2F8;
/// No context register.
pub(super) const VGT_PRIMITIVE_TYPE: u16 = 0xC242;
pub(super) const TRIANGLE_LIST: u32 = 4;
pub(super) const RECTANGLE_LIST: u32 = 17;

/// A register's address, and the value written.
pub(super) type RegisterValue = (u16, u32);

/// The format of an [`Image`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageFormat {
    /// `R8G8B8A8_SRGB`.
    Rgba8Srgb,
    /// `B8G8R8A8_UNORM`.
    Bgra8,
    /// `A2B10G10R10_UNORM_PACK32`.
    Rgb10A2,
    /// `R16G16_SFLOAT`.
    Rg16Float,
    /// `R16G16B16A16_SFLOAT`.
    Rgba16Float,
    /// `D16_UNORM`.
    D16,
    /// `D32_SFLOAT`.
    D32,
    /// `D32_SFLOAT_S8_UINT`.
    D32S8,
}

impl ImageFormat {
    /// `FORMAT`, `NUMBER_TYPE` and `COMP_SWAP` of a colour format.
    fn color_codes(self) -> [u32; 3] {
        match self {
            Self::Rgba8Srgb => [10, 6, 0],
            Self::Bgra8 => [10, 0, 1],
            Self::Rgb10A2 => [9, 0, 0],
            Self::Rg16Float => [5, 7, 0],
            Self::Rgba16Float => [12, 7, 0],
            Self::D16 | Self::D32 | Self::D32S8 => panic!("{self:?} is no colour format"),
        }
    }

    /// `FORMAT` of `DB_Z_INFO` and of `DB_STENCIL_INFO`.
    fn depth_codes(self) -> [u32; 2] {
        match self {
            Self::D16 => [1, 0],
            Self::D32 => [3, 0],
            Self::D32S8 => [3, 1],
            _ => panic!("{self:?} is no depth format"),
        }
    }
}

/// An image, as a pass binds it.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// A multiple of 256.
    pub address: u64,
    /// Its format.
    pub format: ImageFormat,
    /// The width and height of level 0.
    pub size: [u32; 2],
    /// The level that is drawn to.
    pub mip_level: u32,
    /// The layer that is drawn to.
    pub layer: u32,
    /// A power of two.
    pub samples: u32,
    /// It has DCC or HTILE.
    pub compressed: bool,
}

impl Image {
    /// The first level and layer of a compressed image with one sample. Each `number` has memory of its own.
    pub const fn new(number: u64, format: ImageFormat, size: [u32; 2]) -> Self {
        let address = 0x8001_0000_0000 + (number << 26);
        Self { address, format, size, mip_level: 0, layer: 0, samples: 1, compressed: true }
    }

    fn base(&self) -> u32 {
        (self.address >> 8) as u32
    }

    fn base_high(&self) -> u32 {
        (self.address >> 40) as u32
    }
}

/// The fixed-function state of draws. By default all of it is off.
#[derive(Clone, Copy, Debug, Default)]
pub struct RasterState {
    /// Depth is tested.
    pub depth_test: bool,
    /// Depth is written.
    pub depth_write: bool,
    /// The pixel shader can discard.
    pub discards: bool,
    /// Every target is blended.
    pub blend: bool,
    /// No channel of any target is written.
    pub masks_colors: bool,
    /// Front faces are culled.
    pub cull_front: bool,
    /// Back faces are culled.
    pub cull_back: bool,
}

/// How a generation lays out its context registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ContextFamily {
    Gfx10,
    Gfx11,
    Gfx12,
}

impl ContextFamily {
    pub(super) fn of(gfx: Gfx) -> Option<Self> {
        match gfx {
            Gfx::Gfx9 => None,
            Gfx::Gfx10_1 | Gfx::Gfx10_3 => Some(Self::Gfx10),
            Gfx::Gfx11 => Some(Self::Gfx11),
            Gfx::Gfx12 => Some(Self::Gfx12),
        }
    }

    /// Binds targets. Of an empty slot only the format is written, so its other registers keep what they held.
    pub(super) fn targets(self, colors: &[Image], depth: Option<Image>) -> Vec<RegisterValue> {
        let mut writes = Vec::new();
        for slot in 0..COLOR_SLOTS {
            match colors.get(usize::from(slot)) {
                Some(image) => writes.extend(self.color_target(slot, image)),
                None => writes.push((self.cb_color_info(slot), 0)),
            }
        }
        writes.extend(self.depth_target(depth));
        let samples = colors.iter().chain(&depth).map(|image| image.samples).max().unwrap_or(1);
        writes.push((PA_SC_AA_CONFIG, samples.ilog2()));
        writes
    }

    fn cb_color_info(self, slot: u16) -> u16 {
        if self == Self::Gfx12 { 0xA3B0 + slot } else { 0xA31C + 15 * slot }
    }

    fn color_target(self, slot: u16, image: &Image) -> Vec<RegisterValue> {
        const SIMPLE_FLOAT: u32 = 1 << 17;
        let [format, number_type, swap] = image.format.color_codes();
        let [max_x, max_y] = image.size.map(|length| length - 1);
        let log2_samples = image.samples.ilog2();
        let dcc = u32::from(image.compressed);
        let info = SIMPLE_FLOAT | swap << 11 | number_type << 8;
        let base = CB_COLOR0_BASE + slot * if self == Self::Gfx12 { 9 } else { 15 };
        let mut writes = vec![(base, image.base()), (CB_COLOR0_BASE_EXT + slot, image.base_high())];
        if self == Self::Gfx12 {
            writes.extend([
                (base + 1, image.layer),         // CB_COLOR_VIEW
                (base + 2, image.mip_level),     // CB_COLOR_VIEW2
                (base + 3, log2_samples),        // CB_COLOR_ATTRIB
                (base + 6, max_x << 16 | max_y), // CB_COLOR_ATTRIB2
                (self.cb_color_info(slot), info | format),
            ]);
            return writes;
        }
        writes.push((base + 3, image.mip_level << 26 | image.layer)); // CB_COLOR_VIEW
        writes.push((0xA3B0 + slot, max_x << 14 | max_y)); // CB_COLOR_ATTRIB2
        if self == Self::Gfx10 {
            writes.push((base + 5, log2_samples << 15 | log2_samples << 12)); // CB_COLOR_ATTRIB
            writes.push((self.cb_color_info(slot), dcc << 28 | info | format << 2));
        } else {
            writes.push((base + 5, log2_samples)); // CB_COLOR_ATTRIB
            writes.push((base + 6, dcc << 22)); // CB_COLOR_FDCC_CONTROL
            writes.push((self.cb_color_info(slot), info | format));
        }
        writes
    }

    fn depth_target(self, image: Option<Image>) -> Vec<RegisterValue> {
        let db_z_info = if self == Self::Gfx12 { 0xA006 } else { 0xA010 };
        let db_stencil_info = db_z_info + 1;
        let db_z_read_base = db_z_info + 2;
        let Some(image) = image else { return vec![(db_z_info, 0), (db_stencil_info, 0)] };
        let [format, stencil] = image.format.depth_codes();
        let size = (image.size[1] - 1) << 16 | (image.size[0] - 1);
        let info = image.samples.ilog2() << 2 | format;
        let mut writes = vec![(db_stencil_info, stencil), (db_z_read_base, image.base())];
        if self == Self::Gfx12 {
            writes.extend([
                (db_z_info, info),
                (0xA009, image.base_high()),     // DB_Z_READ_BASE_HI
                (0xA005, size),                  // DB_DEPTH_SIZE_XY
                (0xA001, image.layer),           // DB_DEPTH_VIEW
                (0xA002, image.mip_level << 26), // DB_DEPTH_VIEW1
            ]);
        } else {
            writes.extend([
                (db_z_info, u32::from(image.compressed) << 29 | info),
                (0xA01A, image.base_high()),                   // DB_Z_READ_BASE_HI
                (0xA007, size),                                // DB_DEPTH_SIZE_XY
                (0xA002, image.mip_level << 26 | image.layer), // DB_DEPTH_VIEW
            ]);
        }
        writes
    }

    /// `SPI_PS_INPUT_CNTL_0`, with a value of this pipeline's own. It stands for all that sets pipelines apart.
    pub(super) fn pipeline_state(self, pipeline: usize) -> RegisterValue {
        (if self == Self::Gfx12 { 0xA199 } else { 0xA191 }, pipeline as u32)
    }

    pub(super) fn raster_state(self, state: RasterState) -> Vec<RegisterValue> {
        const EARLY_Z_THEN_LATE_Z: u32 = 1 << 4;
        let [db_depth_control, db_shader_control, pa_su_sc_mode_cntl, cb_target_mask] = match self {
            Self::Gfx10 | Self::Gfx11 => [0xA200, 0xA203, 0xA205, 0xA08E],
            Self::Gfx12 => [0xA01C, 0xA01B, 0xA207, 0xA214],
        };
        let mut writes = vec![
            (db_depth_control, u32::from(state.depth_write) << 2 | u32::from(state.depth_test) << 1),
            (db_shader_control, u32::from(state.discards) << 6 | EARLY_Z_THEN_LATE_Z),
            (pa_su_sc_mode_cntl, u32::from(state.cull_back) << 1 | u32::from(state.cull_front)),
            (cb_target_mask, if state.masks_colors { 0 } else { u32::MAX }),
        ];
        writes.extend((0..COLOR_SLOTS).map(|slot| (CB_BLEND0_CONTROL + slot, u32::from(state.blend) << 30)));
        writes
    }
}

pub(super) fn scissor([width, height]: [u32; 2]) -> [RegisterValue; 2] {
    [(PA_SC_VPORT_SCISSOR_0_TL, 0), (PA_SC_VPORT_SCISSOR_0_BR, height << 16 | width)]
}
