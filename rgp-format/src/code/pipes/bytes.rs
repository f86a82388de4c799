//! The bytes that a memory instruction asks for, as its name gives them.

use super::{contains_any, starts_with_any};

/// For one lane. An image's format is in its descriptor, so images count as none.
pub(super) fn per_lane(name: &str) -> u32 {
    let moves_data = name.starts_with("ds_") || contains_any(name, &["load", "store", "read", "write", "atomic"]);
    if !moves_data || starts_with_any(name, &["image_", "ds_nop", "ds_append", "ds_consume", "ds_gws", "ds_bvh"]) {
        return 0;
    }
    let addresses = if contains_any(name, &["read2", "write2", "wrxchg2", "2addr"]) { 2 } else { 1 };
    addresses * width(name)
}

fn width(name: &str) -> u32 {
    let words = || name.split('_');
    if name.contains("_format_") {
        let channels = words().next_back().map_or(1, str::len) as u32;
        return channels * if name.contains("d16") { 2 } else { 4 };
    }
    if let Some(dwords) = words().find_map(|word| word.strip_prefix("dwordx")?.parse::<u32>().ok()) {
        return 4 * dwords;
    }
    if let Some(bits) = words().find_map(bits_of_type) {
        return bits / 8 * if words().any(|word| word == "pk") { 2 } else { 1 };
    }
    let named_width = |word| match word {
        "byte" | "ubyte" | "sbyte" => Some(1),
        "short" | "ushort" | "sshort" => Some(2),
        "x2" => Some(8),
        _ => None,
    };
    words().find_map(named_width).unwrap_or(4)
}

/// The size of a type such as `b128`, `u8` or `bf16`.
fn bits_of_type(word: &str) -> Option<u32> {
    word.strip_prefix("bf").or(word.strip_prefix(['b', 'u', 'i', 'f']))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_name_gives_the_width() {
        let expected = [
            ("global_load_dwordx3", 12),
            ("buffer_load_dword", 4),
            ("s_load_b256", 32),
            ("global_load_ubyte_d16", 1),
            ("global_load_d16_hi_b16", 2),
            ("buffer_load_format_xyz", 12),
            ("buffer_load_format_d16_xy", 4),
            ("buffer_load_d16_format_xyzw", 8),
            ("ds_read2st64_b64", 16),
            ("ds_store_2addr_b32", 8),
            ("ds_read_b64_tr_b4", 8),
            ("global_atomic_pk_add_bf16", 4),
            ("global_atomic_add_x2", 8),
            ("image_load", 0),
            ("buffer_gl0_inv", 0),
        ];
        assert_eq!(expected.map(|(name, _)| (name, per_lane(name))), expected);
    }
}
