//! The kernel's source, and the machine code that a compiler might make of it. Encodings are those of `llvm-mc`.

pub(super) const ROWS: u32 = 64;

pub(super) const SLOW_SOURCE: &str = "\
// Synthetic: this kernel was never compiled or run.
__global__ void column_norms(const float* a, float* norms, int rows, int stride) {
    int column = blockIdx.x * 256 + threadIdx.x;
    float sum = 0;
    for (int row = 0; row < rows; row++) {
        float x = a[row * stride + column];
        sum += x * x;
    }
    norms[column] = sum;
}
";

pub(super) const FAST_SOURCE: &str = "\
// Synthetic: this kernel was never compiled or run.
__global__ void column_norms(const float* a, float* norms, int rows, int stride) {
    int column = blockIdx.x * 256 + threadIdx.x;
    float sum = 0, x[8];
    for (int row = 0; row < rows; row += 8) {
        for (int i = 0; i < 8; i++) x[i] = a[(row + i) * stride + column];
        for (int i = 0; i < 8; i++) sum += x[i] * x[i];
    }
    norms[column] = sum;
}
";

/// What an instruction does, as far as its timing goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    Salu,
    Valu,
    ScalarLoad,
    Load,
    Store,
    WaitForScalars,
    /// Until no more than this many loads are outstanding.
    WaitForLoads(usize),
    /// Back to the instruction of this index, while rows are left.
    Repeat(usize),
    End,
}

pub(super) struct KernelInstruction {
    pub(super) words: Vec<u32>,
    pub(super) line: u32,
    pub(super) action: Action,
}

/// The kernel that loads `batch` rows before it uses the first.
pub(super) fn assemble(batch: u32) -> Vec<KernelInstruction> {
    const FIRST_ROW_VGPR: u32 = 3;
    let at = |line, action, words: &[u32]| KernelInstruction { words: words.to_vec(), line, action };
    let mut code = vec![
        at(2, Action::ScalarLoad, &[0xC00A_0100, 0]), // s_load_dwordx4 s[4:7], s[0:1], 0x0
        at(2, Action::ScalarLoad, &[0xC006_0200, 0x10]), // s_load_dwordx2 s[8:9], s[0:1], 0x10
        at(3, Action::Valu, &[0xD200_0000, 0x0401_1002]), // v_lshl_or_b32 v0, s2, 8, v0
        at(3, Action::Valu, &[0x2400_0082]),          // v_lshlrev_b32 v0, 2, v0
        at(3, Action::Valu, &[0x7E02_0300]),          // v_mov_b32 v1, v0
        at(4, Action::Valu, &[0x7E04_0280]),          // v_mov_b32 v2, 0
        at(5, Action::WaitForScalars, &[0xBF8C_C07F]), // s_waitcnt lgkmcnt(0)
        at(5, Action::Salu, &[0x8E09_8209]),          // s_lshl_b32 s9, s9, 2
    ];
    let top = code.len();
    for x in FIRST_ROW_VGPR..FIRST_ROW_VGPR + batch {
        code.push(at(6, Action::Load, &[0xDC50_8000, 0x0004_0001 | x << 24])); // global_load_dword x, v1, s[4:5]
        code.push(at(6, Action::Valu, &[0x6802_0209])); // v_add_u32 v1, s9, v1
    }
    for (x, left) in (FIRST_ROW_VGPR..).zip((0..batch).rev()) {
        code.push(at(7, Action::WaitForLoads(left as usize), &[0xBF8C_0F70 | left])); // s_waitcnt vmcnt(left)
        code.push(at(7, Action::Valu, &[0x7604_0100 | x << 9 | x])); // v_fmac_f32 v2, x, x
    }
    code.push(at(5, Action::Salu, &[0x8188_8008 | batch << 8])); // s_sub_i32 s8, s8, batch
    code.push(at(5, Action::Salu, &[0xBF02_8008])); // s_cmp_gt_i32 s8, 0
    let body_words: usize = code[top..].iter().map(|instruction| instruction.words.len()).sum();
    let back = (body_words as u16 + 1).wrapping_neg();
    code.push(at(5, Action::Repeat(top), &[0xBF85_0000 | u32::from(back)])); // s_cbranch_scc1 top
    code.push(at(9, Action::Store, &[0xDC70_8000, 0x0006_0200])); // global_store_dword v0, v2, s[6:7]
    code.push(at(10, Action::End, &[0xBF81_0000])); // s_endpgm
    code
}
