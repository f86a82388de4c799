//! The formats of targets.

use std::fmt;

/// A target's format as the registers have it. They do not hold the API's, but most combinations have one usual name in
/// Vulkan, which `Display` gives. The names are those of Mesa's `ac_formats.c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TargetFormat {
    /// Of a colour target.
    Color {
        /// The sizes of the channels: `FORMAT` of `CB_COLOR_INFO`.
        format: u8,
        /// `NUMBER_TYPE`.
        number_type: u8,
        /// `COMP_SWAP`.
        channel_order: u8,
    },
    /// Of a depth or stencil target.
    Depth {
        /// `FORMAT` of `DB_Z_INFO`; 0 for stencil alone.
        format: u8,
        /// It has stencil.
        has_stencil: bool,
    },
}

const NUMBER_TYPES: [&str; 8] = ["UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SRGB", "SFLOAT"];

impl fmt::Display for TargetFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Color { format, number_type, channel_order } => {
                match color_name(format, channel_order).zip(NUMBER_TYPES.get(usize::from(number_type))) {
                    Some((name, number_type)) => f.write_str(&name.replace('*', number_type)),
                    // No comma, since formats are listed with commas between them.
                    None => write!(f, "format {format} type {number_type} order {channel_order}"),
                }
            }
            Self::Depth { format, has_stencil } => match depth_name(format, has_stencil) {
                Some(name) => f.write_str(name),
                None => write!(f, "depth format {format}"),
            },
        }
    }
}

/// `*` stands for the number type.
fn color_name(format: u8, channel_order: u8) -> Option<&'static str> {
    Some(match (format, channel_order) {
        (1, 0) => "R8_*",
        (1, 3) => "A8_*",
        (2, 0) => "R16_*",
        (3, 0) => "R8G8_*",
        (4, 0) => "R32_*",
        (5, 0) => "R16G16_*",
        (6, 0) => "B10G11R11_UFLOAT_PACK32",
        (9, 0) => "A2B10G10R10_*_PACK32",
        (9, 1) => "A2R10G10B10_*_PACK32",
        (10, 0) => "R8G8B8A8_*",
        (10, 1) => "B8G8R8A8_*",
        (11, 0) => "R32G32_*",
        (12, 0) => "R16G16B16A16_*",
        (14, 0) => "R32G32B32A32_*",
        (16, 0) => "B5G6R5_*_PACK16",
        (16, 2) => "R5G6B5_*_PACK16",
        (17, 0) => "A1B5G5R5_*_PACK16",
        (17, 1) => "A1R5G5B5_*_PACK16",
        (18, 2) => "R5G5B5A1_*_PACK16",
        (18, 3) => "B5G5R5A1_*_PACK16",
        (19, 0) => "A4B4G4R4_*_PACK16",
        (19, 1) => "A4R4G4B4_*_PACK16",
        (19, 2) => "R4G4B4A4_*_PACK16",
        (19, 3) => "B4G4R4A4_*_PACK16",
        (24, 0) => "E5B9G9R9_UFLOAT_PACK32",
        _ => return None,
    })
}

fn depth_name(format: u8, has_stencil: bool) -> Option<&'static str> {
    Some(match (format, has_stencil) {
        (0, true) => "S8_UINT",
        (1, false) => "D16_UNORM",
        (1, true) => "D16_UNORM_S8_UINT",
        (2, false) => "X8_D24_UNORM_PACK32",
        (2, true) => "D24_UNORM_S8_UINT",
        (3, false) => "D32_SFLOAT",
        (3, true) => "D32_SFLOAT_S8_UINT",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_has_its_vulkan_name_or_its_numbers() {
        let color = |format, number_type, channel_order| TargetFormat::Color { format, number_type, channel_order };
        assert_eq!(color(10, 6, 1).to_string(), "B8G8R8A8_SRGB");
        assert_eq!(color(9, 4, 0).to_string(), "A2B10G10R10_UINT_PACK32");
        assert_eq!(color(6, 7, 0).to_string(), "B10G11R11_UFLOAT_PACK32");
        assert_eq!(color(7, 7, 0).to_string(), "format 7 type 7 order 0");
        assert_eq!(TargetFormat::Depth { format: 0, has_stencil: true }.to_string(), "S8_UINT");
    }
}
