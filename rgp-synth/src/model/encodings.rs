//! Machine code of the few instructions that programs are made of, as `llvm-mc -show-encoding` (LLVM 19) gives it for
//! gfx900, gfx1030, gfx1100 and gfx1201. gfx10.1 encodes them as gfx10.3 does.

use crate::Gfx;

/// An instruction's words in each generation; none where the generation lacks it.
pub(super) type Encodings = [&'static [u32]; 4];

pub(super) fn words(encodings: Encodings, gfx: Gfx) -> Vec<u32> {
    encodings[gfx.pick([0, 1, 1, 2, 3])].to_vec()
}

/// `v_fma_f32 v4, v1, v2, v3`
pub(super) const FMA: Encodings =
    [&[0xD1CB0004, 0x040E0501], &[0xD54B0004, 0x040E0501], &[0xD6130004, 0x040E0501], &[0xD6130004, 0x040E0501]];
/// `v_mul_f32_e32 v5, v4, v2`
pub(super) const MUL: Encodings = [&[0x0A0A0504], &[0x100A0504], &[0x100A0504], &[0x100A0504]];
/// `v_add_f32_e32 v6, v5, v4`
pub(super) const ADD: Encodings = [&[0x020C0905], &[0x060C0905], &[0x060C0905], &[0x060C0905]];
/// `v_max_f32_e32 v7, 0, v6`
pub(super) const MAX: Encodings = [&[0x160E0C80], &[0x200E0C80], &[0x200E0C80], &[0x2C0E0C80]];
/// `v_mul_f32_e32 v8, 0x3ea2f983, v7`
pub(super) const MUL_LITERAL: Encodings =
    [&[0x0A100EFF, 0x3EA2F983], &[0x10100EFF, 0x3EA2F983], &[0x10100EFF, 0x3EA2F983], &[0x10100EFF, 0x3EA2F983]];
/// `v_sub_f32_e32 v9, v8, v5`
pub(super) const SUB: Encodings = [&[0x04120B08], &[0x08120B08], &[0x08120B08], &[0x08120B08]];
/// `v_rsq_f32_e32 v3, v6`
pub(super) const RSQ: Encodings = [&[0x7E064906], &[0x7E065D06], &[0x7E065D06], &[0x7E065D06]];
/// `s_and_b32 s9, s8, 15`
pub(super) const AND: Encodings = [&[0x86098F08], &[0x87098F08], &[0x8B098F08], &[0x8B098F08]];
/// `s_lshl_b32 s10, s9, 2`
pub(super) const SHIFT: Encodings = [&[0x8E0A8209], &[0x8F0A8209], &[0x840A8209], &[0x840A8209]];
/// `s_movk_i32 s12, 0x0`
pub(super) const SET_COUNTER: Encodings = [&[0xB00C0000], &[0xB00C0000], &[0xB00C0000], &[0xB00C0000]];
/// `s_sub_u32 s12, s12, 1`
pub(super) const DECREMENT: Encodings = [&[0x808C810C], &[0x808C810C], &[0x808C810C], &[0x808C810C]];
/// `s_cmp_lg_u32 s12, 0`
pub(super) const COMPARE: Encodings = [&[0xBF07800C], &[0xBF07800C], &[0xBF07800C], &[0xBF07800C]];
/// `s_cbranch_scc1 0`
pub(super) const BRANCH_BACK: Encodings = [&[0xBF850000], &[0xBF850000], &[0xBFA20000], &[0xBFA20000]];
/// `s_cbranch_execz 0`
pub(super) const BRANCH_OVER: Encodings = [&[0xBF880000], &[0xBF880000], &[0xBFA50000], &[0xBFA50000]];
/// `s_load_b128 s[4:7], s[0:1], 0x0`
pub(super) const SCALAR_LOAD: Encodings =
    [&[0xC00A0100, 0x00000000], &[0xF4080100, 0xFA000000], &[0xF4080100, 0xF8000000], &[0xF4004100, 0xF8000000]];
/// `global_load_b128 v[12:15], v0, s[4:5]`
pub(super) const LOAD: Encodings = [
    &[0xDC5C8000, 0x0C040000],
    &[0xDC388000, 0x0C040000],
    &[0xDC5E0000, 0x0C040000],
    &[0xEE05C004, 0x0000000C, 0x00000000],
];
/// `global_store_b128 v0, v[4:7], s[6:7]`
pub(super) const STORE: Encodings = [
    &[0xDC7C8000, 0x00060400],
    &[0xDC788000, 0x00060400],
    &[0xDC760000, 0x00060400],
    &[0xEE074006, 0x02000000, 0x00000000],
];
/// `image_sample v[16:19], v[4:5], s[16:23], s[24:27] dmask:0xf dim:SQ_RSRC_IMG_2D`
pub(super) const SAMPLE: Encodings = [
    &[0xF0800F00, 0x00C41004],
    &[0xF0800F08, 0x00C41004],
    &[0xF06C0F04, 0x18041004],
    &[0xE7C6C001, 0x0C002010, 0x00000504],
];
/// `scratch_store_b32 off, v9, s3 offset:16`
pub(super) const SPILL: Encodings = [
    &[0xDC704010, 0x00030900],
    &[0xDC704010, 0x00030900],
    &[0xDC690010, 0x00030900],
    &[0xED068003, 0x04800000, 0x00001000],
];
/// `scratch_load_b32 v9, off, s3 offset:16`
pub(super) const RELOAD: Encodings = [
    &[0xDC504010, 0x09030000],
    &[0xDC304010, 0x09030000],
    &[0xDC510010, 0x09030000],
    &[0xED050003, 0x00000009, 0x00001000],
];
/// `ds_load_b32 v2, v11`
pub(super) const LDS_READ: Encodings =
    [&[0xD86C0000, 0x0200000B], &[0xD8D80000, 0x0200000B], &[0xD8D80000, 0x0200000B], &[0xD8D80000, 0x0200000B]];
/// `ds_store_b32 v11, v6`
pub(super) const LDS_WRITE: Encodings =
    [&[0xD81A0000, 0x0000060B], &[0xD8340000, 0x0000060B], &[0xD8340000, 0x0000060B], &[0xD8340000, 0x0000060B]];
/// `s_waitcnt vmcnt(0)`
pub(super) const WAIT_LOAD: Encodings = [&[0xBF8C0F70], &[0xBF8C3F70], &[0xBF8903F7], &[0xBFC00000]];
/// `s_waitcnt vmcnt(0)`
pub(super) const WAIT_SAMPLE: Encodings = [&[0xBF8C0F70], &[0xBF8C3F70], &[0xBF8903F7], &[0xBFC20000]];
/// `s_waitcnt lgkmcnt(0)`
pub(super) const WAIT_SCALAR: Encodings = [&[0xBF8CC07F], &[0xBF8CC07F], &[0xBF89FC07], &[0xBFC70000]];
/// `s_waitcnt lgkmcnt(0)`
pub(super) const WAIT_LDS: Encodings = [&[0xBF8CC07F], &[0xBF8CC07F], &[0xBF89FC07], &[0xBFC60000]];
/// `s_barrier`
pub(super) const BARRIER: Encodings = [&[0xBF8A0000], &[0xBF8A0000], &[0xBFBD0000], &[0xBE804EC1]];
/// `s_barrier_wait -1`
pub(super) const BARRIER_WAIT: Encodings = [&[], &[], &[], &[0xBF94FFFF]];
/// `exp mrt0 v4, v5, v6, v7 done`
pub(super) const EXPORT_COLOR: Encodings =
    [&[0xC400080F, 0x07060504], &[0xF800080F, 0x07060504], &[0xF800080F, 0x07060504], &[0xF800080F, 0x07060504]];
/// `exp pos0 v4, v5, v6, v7 done`
pub(super) const EXPORT_POSITION: Encodings =
    [&[0xC40008CF, 0x07060504], &[0xF80008CF, 0x07060504], &[0xF80008CF, 0x07060504], &[0xF80008CF, 0x07060504]];
/// `s_mov_b32 m0, 0x12345678`
pub(super) const SET_M0: Encodings =
    [&[0xBEFC00FF, 0x12345678], &[0xBEFC03FF, 0x12345678], &[0xBEFD00FF, 0x12345678], &[0xBEFD00FF, 0x12345678]];
/// `s_ttracedata`
pub(super) const TRACE_DATA: Encodings = [&[0xBF960000], &[0xBF960000], &[0xBFBA0000], &[0xBFBA0000]];
/// `s_delay_alu instid0(VALU_DEP_1)`
pub(super) const DELAY: Encodings = [&[], &[], &[0xBF870001], &[0xBF870001]];
/// `s_endpgm`
pub(super) const END: Encodings = [&[0xBF810000], &[0xBF810000], &[0xBFB00000], &[0xBFB00000]];
