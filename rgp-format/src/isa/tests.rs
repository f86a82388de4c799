use std::io::Write;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::llvm::Reading;
use super::*;

const CHIPS: [&str; 12] = [
    "gfx803", "gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1012", "gfx1030", "gfx1100", "gfx1151",
    "gfx1201",
];
/// The version that `opcodes.txt` is derived from. Others spell a few names differently.
const TABLE_VERSION: u32 = 22;

fn isa(chip: &str) -> Isa {
    let target = Target::named(chip).unwrap();
    Isa::new(target.gfx(), Some(target))
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

fn decode(chip: &str, words: &[u32]) -> Instruction {
    isa(chip).decode(&bytes(words), 0).unwrap()
}

pub(crate) fn llvm(oldest: u32) -> Option<Llvm> {
    let llvm = Llvm::find().unwrap().filter(|llvm| llvm.version() >= oldest);
    if llvm.is_none() {
        let problem = format!("no llvm-mc {oldest} or later; install one or set RGP_LLVM");
        assert!(std::env::var_os("CI").is_none(), "{problem}");
        // The test harness hides what `eprintln!` writes in a passing test.
        writeln!(std::io::stderr(), "skipped {}: {problem}", std::thread::current().name().unwrap()).unwrap();
    }
    llvm
}

/// Random dwords, shaped so that every encoding, the literal and DPP operands and unused fields of 0 are common.
fn random_code(seed: u64) -> Vec<u8> {
    let random = |salt: u8| xxh3_64_with_seed(&[salt], seed) as u32;
    let thinned = |salt: u8| (0..=random(salt) % 4).fold(u32::MAX, |word, n| word & random(salt + 1 + n as u8));
    let first = match random(0) % 8 {
        0 => random(1) >> 1,
        1 => (0x3E + random(1) % 2) << 25 | random(2) >> 7,
        2 => 2 << 30 | random(1) >> 2,
        3 => (0x17D + random(1) % 3) << 23 | thinned(10) >> 9,
        _ => 3 << 30 | random(1) >> 18 << 16 & thinned(40) | random(2) << 28 >> 2 | thinned(10) >> 16,
    };
    let mut words = [first, thinned(20), thinned(30), 0, 0];
    if let Some(operand) = [233, 249, 250, 255].get(random(3) as usize % 16) {
        let word = &mut words[usize::from(first >> 30 == 3)];
        *word = *word & !0x1FF | operand;
    }
    if words[0] >> 31 == 0 && words[0] & 0x1FF == 249 {
        // LLVM crashes on the reserved values of SDWA's selectors.
        words[1] &= !0x0404_1400;
    }
    bytes(&words)
}

/// LLVM crashes on a few reserved encodings, which count as invalid here.
fn read_around_crashes(llvm: &Llvm, isa: Isa, instructions: &[&[u8]]) -> Vec<Reading> {
    match (llvm.start(isa, 32).unwrap().read(instructions), instructions.len()) {
        (Ok(readings), _) => readings,
        (Err(_), 1) => vec![Reading::Invalid],
        (Err(_), count) => {
            instructions.chunks(count.div_ceil(2)).flat_map(|half| read_around_crashes(llvm, isa, half)).collect()
        }
    }
}

fn mnemonics_of(text: &str) -> String {
    let name = |half: &str| {
        let name = half.split(' ').next().unwrap();
        ["_dpp", "_sdwa", "_e32", "_e64"].iter().fold(name, |name, suffix| name.trim_end_matches(suffix)).to_owned()
    };
    text.split(" :: ").map(name).collect::<Vec<_>>().join(" :: ")
}

/// Whether a field asks for a further dword though it is unused or cannot have one. No compiler writes that.
fn has_stray_extension(isa: Isa, instruction: &Instruction, text: &str, code: &[u8]) -> bool {
    let [w, w1] = [0, 4].map(|at| u32::from_le_bytes(code[at..at + 4].try_into().unwrap()));
    let extends = |source| matches!(source, 233 | 234 | 249 | 250 | 255);
    let operands = text.matches(", ").count();
    match instruction.encoding {
        Encoding::Sop1 | Encoding::Vop1 => extends(w & 0xFF) && operands == 0,
        Encoding::Sopc => text.starts_with("s_set_gpr_idx_on") && field(w, 15, 8) == 255,
        Encoding::Buffer | Encoding::TypedBuffer => w1 >> 24 == 255,
        Encoding::Vop3 | Encoding::Vop3p if isa.gfx < Gfx::Gfx10_1 => text.contains("0xbf807e56"),
        Encoding::Vop3 if text.contains("attr63.w") => true,
        Encoding::Vop3 | Encoding::Vop3p => [0, 9, 18].iter().skip(operands).any(|low| extends(w1 >> low & 0x1FF)),
        _ => false,
    }
}

/// What LLVM's text says about the counters, held against what we decode.
fn counters_agree(isa: Isa, instruction: &Instruction, text: &str) -> bool {
    let raises = |counters: [Counter; 2]| instruction.increments().any(|raised| counters.contains(&raised.counter));
    if instruction.category == Category::Vmem && text.contains("_atomic") && isa.gfx >= Gfx::Gfx10_1 {
        let returns = text.contains(" glc") || text.contains("_RETURN");
        return text.contains("TH_ATOMIC_0x")
            || text.contains("CASCADE")
            || returns == raises([Counter::Vm, Counter::Load]);
    }
    let has_gds = isa.gfx < Gfx::Gfx12 && !matches!(isa.chip, "gfx90a" | "gfx942" | "gfx950");
    if instruction.encoding == Encoding::Lds && has_gds {
        return instruction.increments().all(|raised| raised.in_order != text.ends_with(" gds"));
    }
    if instruction.mnemonic == Some("s_waitcnt") && isa.gfx < Gfx::Gfx12 {
        let limits: Vec<_> = instruction.waits().map(|wait| format!("{}({})", wait.counter, wait.allowed)).collect();
        // With no limit at all, LLVM prints all three.
        return if limits.is_empty() {
            text.contains("expcnt(7)")
        } else {
            text["s_waitcnt ".len()..] == limits.join(" ")
        };
    }
    true
}

#[test]
fn random_instructions_agree_with_llvm() {
    let Some(llvm) = llvm(TABLE_VERSION) else { return };
    let count = std::env::var("RGP_ISA_CASES").map_or(4000, |count| count.parse().unwrap());
    let waits = (0..200).flat_map(|n| [0xBF8C_0000, 0xBF89_0000].map(|wait| bytes(&[wait | (n * 331) & 0xFFFF, 0])));
    let codes: Vec<_> = (0..count).map(random_code).chain(waits).collect();
    let mut differences = Vec::new();
    for chip in CHIPS {
        let isa = isa(chip);
        let decoded: Vec<_> = codes.iter().map(|code| isa.decode(code, 0)).collect();
        let length = |instruction: &Option<Instruction>| instruction.map_or(4, |known| known.length as usize);
        let slices: Vec<_> = codes.iter().zip(&decoded).map(|(code, ours)| &code[..length(ours)]).collect();
        let mut compared = 0;
        for ((code, ours), reading) in codes.iter().zip(&decoded).zip(read_around_crashes(&llvm, isa, &slices)) {
            let agree = match (ours, &reading) {
                (_, Reading::Invalid) => continue,
                // LLVM marks operands that cannot be, and prints the instruction anyway.
                (_, Reading::Text(text) | Reading::OtherLength(text)) if text.contains("/*") => continue,
                (Some(ours), Reading::Text(text)) => {
                    ours.to_string() == mnemonics_of(text) && counters_agree(isa, ours, text)
                }
                (Some(ours), Reading::OtherLength(text)) => has_stray_extension(isa, ours, text, code),
                (None, _) => false,
            };
            compared += 1;
            if !agree {
                let ours = ours.map(|ours| (ours.to_string(), ours.length));
                differences.push(format!("{chip} {:02x?}: {ours:?}, {reading:?}", &code[..8]));
            }
        }
        assert!(compared > count / 5, "LLVM knew only {compared} instructions of {chip}");
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

#[test]
fn llvm_gives_text_only_where_it_agrees_on_the_length() {
    let Some(llvm) = llvm(19) else { return };
    let words: [&[u32]; 6] =
        [&[0x7C22_0300], &[0x7E00_02FF], &[0x7E00_0201; 2], &[u32::MAX], &[0xBF80_7E57], &[0x7C22_0300]];
    let code = words.map(bytes);
    let texts = |wave_size| {
        llvm.start(isa("gfx1100"), wave_size).unwrap().disassemble(&code.each_ref().map(Vec::as_slice)).unwrap()
    };
    let compare = Some("v_cmp_lt_f32_e32 vcc_lo, v0, v1".to_owned());
    assert_eq!(texts(32), [compare.clone(), None, None, None, None, compare]);
    assert_eq!(texts(64)[0].as_deref(), Some("v_cmp_lt_f32_e32 vcc, v0, v1"));
}

#[test]
fn the_setting_turns_llvm_off_or_names_a_program() {
    let find = |setting: &str| Llvm::find_with(Some(setting.into()), &"".into());
    assert!(["off", "OFF", "0", ""].iter().all(|setting| find(setting).unwrap().is_none()));
    assert!(matches!(find("no/such/llvm-mc"), Err(LlvmError::Run { .. })));
}

#[cfg(unix)]
#[test]
fn a_foreign_or_hanging_program_is_an_error() {
    assert!(matches!(Llvm::at("echo"), Err(LlvmError::Version { .. })));
    let hung = llvm::Process::start("sleep".as_ref(), &["60"]).unwrap().finish(&[], Duration::from_millis(10));
    assert!(matches!(hung, Err(LlvmError::Run { source, .. }) if source.kind() == std::io::ErrorKind::TimedOut));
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
    let sopp = |chip, matches: &dyn Fn(Instruction) -> bool| -> Vec<u32> {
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
    use Counter::*;
    let check = |chip, words: &[u32], name, expected: &[(Counter, bool)]| {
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
    use Counter::*;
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
    assert_eq!(Op::table(Gfx::Gfx9)[20].role, Role::Replay { of: 16 });
}
