//! Which operands an instruction writes. It reads the rest.
//!
//! LLVM's text does not say, so this goes by mnemonics, after AMD's ISA guides. A write to some lanes or to half of a
//! true 16-bit register counts as a write of the register.

use crate::isa::{Encoding, Family, RegisterSet};

/// Parts of the names of instructions that keep or accumulate into what their result held.
const KEEPS_RESULT: &[&str] = &[
    "mac_",
    "dot2c_",
    "dot4c_",
    "dot8c_",
    "dot2acc",
    "writelane",
    "_d16",
    "mixlo",
    "mixhi",
    "swap",
    "smfmac",
    "swmmac",
    "buffer_atomic",
    "image_atomic",
    "v_interp_p2_f32",
];
const SCALAR_KEEPS_RESULT: &[&str] = &["s_addk", "s_mulk", "s_cmov", "s_bitset", "s_fmac", "_atomic"];
const SCALAR_WITHOUT_RESULT: &[&str] =
    &["s_cmp", "s_bitcmp", "s_set", "s_rfe", "s_cbranch", "s_wait", "s_sleep", "s_alloc", "s_barrier_"];
/// The second operand of these is a result too: a carry or a flag.
const TWO_RESULTS: &[&str] = &["_co_", "div_scale", "mad_u64", "mad_i64"];
/// gfx8's names for additions with a carry.
const TWO_RESULTS_GFX8: &[&str] = &["v_add_u32", "v_sub_u32", "v_subrev_u32", "v_addc_", "v_subb"];
const LDS_WITH_RESULT: &[&str] = &["read", "load", "rtn", "permute", "swizzle", "append", "consume", "ordered_count"];

pub(super) struct Access {
    /// How many of the first operands are written.
    results: usize,
    /// They are read too.
    reads_results: bool,
}

impl Access {
    pub(super) fn of(encoding: Encoding, name: &str, family: Family, modifiers: &[&str]) -> Self {
        use Encoding::*;
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let has_modifier = |parts: &[&str]| modifiers.iter().any(|text| parts.iter().any(|part| text.contains(part)));
        let returns_old_value = || name.contains("_atomic") && has_modifier(&["glc", "sc0", "_RETURN"]);
        let (has_result, reads_results) = match encoding {
            Sopc | Sopp | Export => (false, false),
            Sop1 | Sop2 | Sopk => (!has(SCALAR_WITHOUT_RESULT), has(SCALAR_KEEPS_RESULT)),
            Smem => (has(&["load", "time", "waveid"]) || returns_old_value(), has(SCALAR_KEEPS_RESULT)),
            Vop1 | Vop2 | Vopc | Vop3 | Vop3p | Vop3px | Vopd | Vinterp => {
                // From gfx10 these write `exec` alone, which is no operand.
                let has_result = !(name.starts_with("v_cmpx") && family >= Family::Gfx10);
                (has_result, has(KEEPS_RESULT) || has_modifier(&["UNUSED_PRESERVE"]))
            }
            Lds | LdsDirect => (has(LDS_WITH_RESULT), has(&["_d16"])),
            Flat | Global | Scratch | Buffer | TypedBuffer | Image | Sample => {
                let loads_into_lds = name.contains("_lds") || modifiers.contains(&"lds");
                let loads = has(&["load", "sample", "gather", "image_get", "image_bvh"]) && !loads_into_lds;
                // A flat atomic, unlike the others, has a result apart from its data.
                let keeps_result = has(&["_d16", "buffer_atomic", "image_atomic"]);
                (loads || returns_old_value(), keeps_result)
            }
        };
        let has_second_result = match encoding {
            Vop1 => name.contains("swap"),
            Vop2 | Vop3 => has(TWO_RESULTS) || (family == Family::Gfx8 && has(TWO_RESULTS_GFX8)),
            _ => false,
        };
        Self { results: usize::from(has_result) + usize::from(has_second_result), reads_results }
    }

    /// The registers that are read, and those that are written.
    pub(super) fn split(&self, operands: &[RegisterSet]) -> (RegisterSet, RegisterSet) {
        let mut reads = RegisterSet::default();
        let mut writes = RegisterSet::default();
        for (index, &registers) in operands.iter().enumerate() {
            let is_result = index < self.results;
            if is_result {
                writes |= registers;
            }
            if !is_result || self.reads_results {
                reads |= registers;
            }
        }
        (reads, writes)
    }
}
