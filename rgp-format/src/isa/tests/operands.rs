//! Operands, as far as they can be checked without LLVM.

use super::{bytes, isa};

/// The text, the registers read and those written.
fn access(chip: &str, words: &[u32]) -> String {
    let disassembly = isa(chip).disassemble(&bytes(words), 0, 32).unwrap();
    format!("{} < {:?} > {:?}", disassembly.text, disassembly.reads, disassembly.writes)
}

#[test]
fn operands_are_read_or_written() {
    let cases: &[(&str, &[u32], &str)] = &[
        ("gfx1100", &[0x0600_0501], "v_add_f32_e32 v0, v1, v2 < {v1 v2} > {v0}"),
        ("gfx1100", &[0x5600_0501], "v_fmac_f32_e32 v0, v1, v2 < {v0 v1 v2} > {v0}"),
        ("gfx1100", &[0x4000_0501], "v_add_co_ci_u32_e32 v0, vcc_lo, v1, v2, vcc_lo < {v1 v2 s106} > {v0 s106}"),
        ("gfx1100", &[0x7D22_0501], "v_cmpx_lt_f32_e32 v1, v2 < {v1 v2} > {}"),
        ("gfx1100", &[0x7E00_CB01], "v_swap_b32 v0, v1 < {v0 v1} > {v0 v1}"),
        (
            "gfx1100",
            &[0xD6FE_0400, 0x0412_0702],
            "v_mad_u64_u32 v[0:1], s4, v2, v3, v[4:5] < {v2 v3 v4 v5} > {v0 v1 s4}",
        ),
        (
            "gfx1100",
            &[0xC810_0501, 0x0302_0107],
            "v_dual_fmac_f32 v3, v1, v2 :: v_dual_mov_b32 v2, v7 < {v1 v2 v3 v7} > {v2 v3}",
        ),
        ("gfx1100", &[0xDC56_0000, 0x0402_0001], "global_load_b64 v[4:5], v1, s[2:3] < {v1 s2 s3} > {v4 v5}"),
        ("gfx1100", &[0xDC6A_0000, 0x007C_0200], "global_store_b32 v[0:1], v2, off < {v0 v1 v2} > {}"),
        ("gfx1100", &[0xDCD6_4000, 0x037C_0200], "global_atomic_add_u32 v3, v[0:1], v2, off glc < {v0 v1 v2} > {v3}"),
        ("gfx1100", &[0xDCD6_0000, 0x007C_0200], "global_atomic_add_u32 v[0:1], v2, off < {v0 v1 v2} > {}"),
        (
            "gfx1100",
            &[0xE0D4_4000, 0x8041_0201],
            "buffer_atomic_add_u32 v2, v1, s[4:7], 0 offen glc < {v1 v2 s4 s5 s6 s7} > {v2}",
        ),
        (
            "gfx1100",
            &[0xF06C_0305, 0x0402, 0x0000_0009],
            "image_sample  v[4:5], [v2, v9], s[0:7], s[0:3] dmask:0x3 dim:SQ_RSRC_IMG_2D < {v2 v9 s0 s1 s2 s3 s4 s5 s6 s7} > {v4 v5}",
        ),
        ("gfx1100", &[0xF800_0803, 0x0000_0100], "exp mrt0 v0, v1, off, off done < {v0 v1} > {}"),
        ("gfx1100", &[0xF404_0100, 0xF800_0010], "s_load_b64 s[4:5], s[0:1], 0x10 < {s0 s1} > {s4 s5}"),
        ("gfx1100", &[0xBF06_0201], "s_cmp_eq_u32 s1, s2 < {s1 s2} > {}"),
        ("gfx1100", &[0xB781_0004], "s_addk_i32 s1, 0x4 < {s1} > {s1}"),
        (
            "gfx1201",
            &[0xEE0D_407C, 0x0110_0003, 0x0000_0000],
            "global_atomic_add_u32 v3, v[0:1], v2, off th:TH_ATOMIC_RETURN < {v0 v1 v2} > {v3}",
        ),
        (
            "gfx942",
            &[0xD3C5_8000, 0x0412_0501],
            "v_mfma_f32_16x16x4_f32 a[0:3], v1, v2, a[4:7] < {v1 v2 a4 a5 a6 a7} > {a0 a1 a2 a3}",
        ),
        ("gfx942", &[0xD86C_0000, 0x0200_0001], "ds_read_b32 v2, v1 < {v1} > {v2}"),
        ("gfx942", &[0xD81A_0000, 0x0000_0201], "ds_write_b32 v1, v2 < {v1 v2} > {}"),
        ("gfx942", &[0xE051_1000, 0x8001_0001], "buffer_load_dword v1, s[4:7], 0 offen lds < {v1 s4 s5 s6 s7} > {}"),
        (
            "gfx942",
            &[0x7E00_02F9, 0x0006_1501],
            "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD < {v0 v1} > {v0}",
        ),
        ("gfx942", &[0x7CA2_0501], "v_cmpx_lt_f32_e32 vcc, v1, v2 < {v1 v2} > {s106 s107}"),
    ];
    for (chip, words, expected) in cases {
        assert_eq!(access(chip, words), *expected);
    }
}

#[test]
fn the_wave_size_decides_the_width_of_a_lane_mask() {
    let text = |chip, wave_size| isa(chip).text(&bytes(&[0x7C22_0300]), 0, wave_size);
    assert_eq!(text("gfx1100", 32), "v_cmp_lt_f32_e32 vcc_lo, v0, v1");
    assert_eq!(text("gfx1100", 64), "v_cmp_lt_f32_e32 vcc, v0, v1");
    assert_eq!(text("gfx900", 32), text("gfx900", 64));
}

#[test]
fn what_is_no_instruction_is_shown_as_its_words() {
    let text = |code: &[u8]| isa("gfx1100").text(code, 0, 32);
    assert_eq!(text(&bytes(&[0xBFFF_0000])), ".long 0xbfff0000");
    assert_eq!(text(&bytes(&[u32::MAX, 0])), ".long 0xffffffff");
    assert_eq!(text(&bytes(&[0xD7FF_0000, 1])), ".long 0xd7ff0000, 0x00000001");
    // A literal is missing.
    assert_eq!(text(&bytes(&[0x7E00_02FF])), ".long 0x7e0002ff");
    assert_eq!(text(&[1, 2]), ".byte 0x01, 0x02");
}

/// LLVM 22 prints 0x1.
#[test]
fn a_constant_that_looks_like_the_code_of_a_source_is_printed_as_it_is() {
    assert_eq!(isa("gfx950").text(&bytes(&[0x2E00_0100, 129]), 0, 64), "v_fmamk_f32 v0, v0, 0x81, v0");
}

#[test]
fn the_table_of_every_instruction_set_can_be_read() {
    let chips = "803 810 900 906 908 90a 942 950 1010 1013 1030 1100 1151 1201".split(' ');
    let sets: std::collections::HashSet<_> = chips.map(|chip| isa(&format!("gfx{chip}"))).collect();
    assert_eq!(sets.len(), crate::isa::Isa::SETS);
    for set in sets {
        assert_eq!(
            [32, 64].map(|wave_size| set.text(&bytes(&[0x7E00_0301]), 0, wave_size)),
            ["v_mov_b32_e32 v0, v1"; 2]
        );
    }
}
