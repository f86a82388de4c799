mod corpus;
mod differential;
pub(crate) mod llvm;
mod operands;

use super::*;

fn isa(chip: &str) -> Isa {
    let target = Target::named(chip).unwrap();
    Isa::new(target.gfx(), Some(target))
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn decode(chip: &str, words: &[u32]) -> MachineInstruction {
    isa(chip).decode(&bytes(words), 0).unwrap()
}

#[test]
fn cut_and_unaligned_code_is_not_decoded() {
    let code = bytes(&[0x7E00_0201, 0x7E00_02FF, 0]);
    let offsets = |code| isa("gfx1100").instructions(code).map(|(offset, _)| offset).collect::<Vec<_>>();
    assert_eq!((offsets(&code), offsets(&code[..11]), offsets(&[])), (vec![0, 4], vec![0], vec![]));
    assert!([2, 12, u32::MAX - 3].iter().all(|&offset| isa("gfx1100").decode(&code, offset).is_none()));
}

#[test]
fn program_control_has_the_opcodes_of_the_isa_guides() {
    let sopp = |chip, matches: &dyn Fn(MachineInstruction) -> bool| -> Vec<u32> {
        (0..128).filter(|opcode| matches(decode(chip, &[0xBF80_FFFE | opcode << 16]))).collect()
    };
    let conditional = |chip| sopp(chip, &|i| i.flow == Flow::Conditional { target: -4 });
    assert_eq!(conditional("gfx950"), [4, 5, 6, 7, 8, 9, 23, 24, 25, 26]);
    assert_eq!(conditional("gfx1100"), Vec::from_iter(33..=42));
    assert_eq!(conditional("gfx1201"), Vec::from_iter(33..=38));
    let silent = |chip| sopp(chip, &|i| i.emits == Emits::Nothing);
    assert_eq!(["gfx900", "gfx1030"].map(silent), [vec![], vec![1, 27, 30]]);
    assert_eq!(["gfx1100", "gfx1201"].map(silent), [[7, 48, 49, 50], [7, 8, 48, 49]]);
    let barrier = |chip| sopp(chip, &|i| matches!(i.emits, Emits::Barrier | Emits::BarrierWait));
    assert_eq!(["gfx803", "gfx1012", "gfx1151", "gfx1201"].map(barrier), [[10], [10], [61], [20]]);

    for (chip, setpc, call) in [("gfx950", 29, 21), ("gfx1030", 32, 22), ("gfx1100", 72, 20), ("gfx1201", 72, 20)] {
        let jumps = [0, 1, 2].map(|next| decode(chip, &[0xBE80_0000 | (setpc + next) << 8]).flow);
        assert_eq!(jumps, [Flow::Indirect, Flow::IndirectCall, Flow::Indirect]);
        assert_eq!(decode(chip, &[0xB000_0003 | call << 23]).flow, Flow::Call { target: 16 });
    }
}

#[test]
fn a_scaled_matrix_multiplication_is_one_instruction() {
    let scaled = decode("gfx950", &[0xD3AC_0000, 0x0002_0100, 0xD3AE_0800, 0x0402_0100]);
    let expected = (16, Category::Matrix, Some("v_mfma_scale_f32_32x32x64_f8f6f4"));
    assert_eq!((scaled.length, scaled.category, scaled.mnemonic), expected);
}

#[test]
fn memory_instructions_raise_their_generations_counters() {
    use WaitCounter::*;
    let check = |chip, words: &[u32], name, expected: &[(WaitCounter, bool)]| {
        let instruction = decode(chip, words);
        let raised: Vec<_> = instruction.increments().map(|raised| (raised.counter, raised.in_order)).collect();
        assert_eq!((instruction.mnemonic, &raised[..]), (Some(name), expected), "{chip}");
    };
    check("gfx900", &[0xDC70_8000, 0], "global_store_dword", &[(Vm, true)]);
    check("gfx900", &[0xDC50_0000, 0], "flat_load_dword", &[(Vm, false), (Lgkm, false)]);
    check("gfx1100", &[0xDC6A_0000, 0], "global_store_b32", &[(Vs, true)]);
    check("gfx1100", &[0xF400_0000, 0], "s_load_b32", &[(Lgkm, false)]);
    check("gfx1100", &[0xE0AC_0000, 0], "buffer_gl0_inv", &[]);
    check("gfx1201", &[0xF400_0000, 0], "s_load_b32", &[(Km, false)]);
    check("gfx1201", &[0xD8D8_0000, 0], "ds_load_b32", &[(Ds, true)]);
    check("gfx1201", &[0xEE05_0000, 0, 0], "global_load_b32", &[(Load, true)]);
    check("gfx1201", &[0xE406_C000, 0, 0], "image_sample", &[(Sample, true)]);
    check("gfx1201", &[0xD006_4000, 0, 0], "image_bvh_intersect_ray", &[(Bvh, true)]);
}

#[test]
fn waits_name_their_counters() {
    use WaitCounter::*;
    let waits = |chip, word| decode(chip, &[word]).waits().map(|wait| (wait.counter, wait.allowed)).collect::<Vec<_>>();
    assert_eq!(waits("gfx950", 0xBF8C_4F72), [(Vm, 18)]);
    assert_eq!(waits("gfx1100", 0xBF89_FC07), [(Lgkm, 0)]);
    assert_eq!(waits("gfx1030", 0xBBFD_0001), [(Vs, 1)]);
    assert_eq!(waits("gfx1100", 0xBC7C_0002), [(Vs, 2)]);
    assert_eq!(waits("gfx1100", 0xBC04_0002), []);
    assert_eq!(waits("gfx1100", 0xBF8A_0000), [(Vm, 0), (Vs, 0), (Lgkm, 0), (Exp, 0)]);
    assert_eq!(waits("gfx1201", 0xBFC7_0000), [(Km, 0)]);
    assert_eq!(waits("gfx1201", 0xBFC8_0301), [(Load, 3), (Ds, 1)]);
    assert_eq!(waits("gfx1201", 0xBF88_0000), []);
}

#[test]
fn tokens_fit_only_their_kind_of_instruction() {
    let fitting = |words: &[u32]| -> Vec<usize> {
        let instruction = decode("gfx1100", words);
        (0..=21).chain(80..=102).filter(|&code| instruction.fits(Op::table(Gfx::Gfx11)[code])).collect()
    };
    assert_eq!(fitting(&[0xBFA0_0000]), [3]);
    assert_eq!(fitting(&[0xBFA2_0000]), [3, 4]);
    assert_eq!(fitting(&[0xBE80_4800]), [5]);
    assert_eq!(fitting(&[0x7E00_0201]), Vec::from_iter(10..=18));
    assert_eq!(fitting(&[0xF400_0000, 0]), [1, 2]);
}

#[test]
fn op_cycles_follow_the_generation() {
    let cycles = |code: usize| [Gfx::Gfx10_3, Gfx::Gfx11, Gfx::Gfx12].map(|gfx| Op::table(gfx)[code].cycles(32, 2));
    assert_eq!([15, 32, 40, 78].map(cycles), [[512, 32, 16], [3, 6, 6], [5, 6, 6], [8, 8, 8]]);
    assert_eq!([143, 147, 255].map(cycles), [[0, 0, 64], [0, 0, 64], [0, 0, 34]]);
    assert_eq!(Op::table(Gfx::Gfx9)[20].role, OpRole::Replay { of: 16 });
}
