//! Random instructions, decoded by us and by LLVM.
//!
//! They are bred with LLVM's answers alone: each round mutates one valid instruction of every mnemonic found so far. So
//! what our tables lack is found as readily as what they have. `RGP_ISA_ROUNDS` makes the search longer.

use std::collections::{BTreeMap, BTreeSet};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::llvm::{LlvmMc, LlvmReading};
use super::{bytes, isa};
use crate::isa::encoding::shape;
use crate::isa::mnemonics::mnemonic;
use crate::isa::{Category, Encoding, Family, Isa, MachineInstruction, WaitCounter, field};

const ROUNDS: usize = 8;
const DRAWS_IN_A_ROUND: usize = 30_000;

/// Enough for the longest instruction.
type Dwords = [u32; 5];

struct Dice(u64);

impl Dice {
    fn roll(&mut self) -> u32 {
        self.0 = xxh3_64_with_seed(b"", self.0);
        self.0 as u32
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.roll() % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll() as usize % choices.len()]
    }

    /// A dword with few bits set, as unused fields must often be 0.
    fn sparse(&mut self) -> u32 {
        (0..=self.below(6)).fold(u32::MAX, |word, _| word & self.roll())
    }
}

fn put(words: &mut Dwords, low: u32, width: u32, value: u32) {
    for index in 0..width {
        let bit = low + index;
        if let Some(word) = words.get_mut(bit as usize / 32) {
            *word = *word & !(1 << (bit % 32)) | (value >> index & 1) << (bit % 32);
        }
    }
}

fn random_instruction(dice: &mut Dice) -> Dwords {
    let prefix = match dice.below(16) {
        0 => dice.roll() >> 1 & 0xFE00_0000,
        1 => (0x3E + dice.below(2)) << 25 | dice.roll() & 0x01FF_FE00 & dice.pick(&[0x1_FE00, 0x1FE_0000]),
        2 => 2 << 30 | dice.roll() & 0x3F80_0000,
        3 => (0x17D + dice.below(3)) << 23 | dice.roll() & dice.pick(&[0x7F00, 0x7F_0000]),
        4 => dice.pick(&[0xCC, 0xCD, 0xCE]) << 24 | dice.roll() & dice.pick(&[0x7F_0000, 0x37_0000, 0x3_0000]),
        5 => 0x1A7 << 23 | dice.roll() & 0x7F_0000,
        6..=8 => dice.pick(&[0x34, 0x35]) << 26 | dice.roll() & 0x3FF_0000,
        _ => {
            (0x30 + dice.below(16)) << 26
                | dice.roll() & dice.pick(&[0x3FF_0000, 0x1FC_0000, 0x3FF_C000, 0x3F_C000, 0x1FC_4001])
        }
    };
    // Registers 0, some vector sources, or `null` as the base of an address.
    let operands = dice.pick(&[0, 0, 0, 0x100, 0x2_0100, 0x402_0100, 0x7C_0000, 0x7D_0000]);
    let first_source = dice.pick(&[0, if prefix >> 31 == 0 { 0x100 } else { 0x7C }]);
    let mut words = [prefix | first_source, operands, 0, 0, 0];
    if dice.below(100) == 0 {
        // A scaled matrix multiplication has too many fixed bits to be met by chance.
        words = [0xD3AC_0000, 0x2_0100, (0xD3AD + dice.below(2)) << 16 | 0x800, 0x402_0100, 0];
    }
    if dice.below(4) == 0 {
        words[0] |= dice.sparse() >> 16;
        words[1] |= dice.sparse();
    }
    words
}

/// At most one random instruction for each opcode that has not been met, whether we know it or not.
fn with_other_opcodes(isa: Isa, met: &BTreeSet<(Encoding, u16)>, dice: &mut Dice) -> Vec<Dwords> {
    let mut taken = met.clone();
    let mut cases = Vec::new();
    for _ in 0..DRAWS_IN_A_ROUND {
        let words = random_instruction(dice);
        let is_wanted = match shape(isa, [words[0], words[1], words[2]]) {
            Some(shape) => taken.insert((shape.encoding, shape.opcode)),
            None => dice.below(100) == 0,
        };
        if is_wanted {
            cases.push(words);
        }
    }
    cases
}

fn mutated(mut words: Dwords, dice: &mut Dice) -> Dwords {
    const SPECIAL_SOURCES: [u32; 16] = [0, 106, 124, 125, 126, 127, 128, 233, 234, 242, 248, 249, 250, 255, 255, 256];
    const SPECIAL_LITERALS: [u32; 9] = [0, 64, 0x3C00, 0x3F80, 0xFFF0, 0x3F80_0000, 0x3FF0_0000, 0x3E22_F983, u32::MAX];
    for _ in 0..=dice.below(2) {
        let source = dice.pick(&[0, 0, 32, 32, 41, 50]);
        let anywhere = dice.pick(&[dice.0 as u32 % 26, 32 + dice.0 as u32 % 32, 32 + dice.0 as u32 % 128]);
        match dice.below(12) {
            0..=2 => words[anywhere as usize / 32] ^= 1 << (anywhere % 32),
            3 => put(&mut words, anywhere, 1 + dice.below(8), dice.roll()),
            4 => put(&mut words, anywhere & !7, 8, dice.pick(&[0, dice.0 as u32, dice.0 as u32 & 0x7C])),
            5 => put(&mut words, source, 9, dice.roll()),
            6 => put(&mut words, source, 9, dice.pick(&SPECIAL_SOURCES)),
            7 => {
                // A literal, SDWA or DPP, with a further dword that is likely to suit it.
                let dword = dice.below(2);
                put(&mut words, 32 * dword, 9, dice.pick(&[233, 234, 249, 250, 255]));
                words[dword as usize + 1] = dice.pick(&[0, 0x1_5100, dice.0 as u32 & 0xFF00_FFFF]);
            }
            8 => words[1 + dice.below(2) as usize] = dice.pick(&SPECIAL_LITERALS),
            9 => put(&mut words, dice.pick(&[0, 64, 80, 96]), 16, dice.pick(&[dice.0 as u32, dice.0 as u32 & 0x3FF])),
            // The opcode is somewhere here.
            _ => put(&mut words, dice.pick(&[8, 9, 14, 16, 16, 17, 18, 23, 25]), 2 + dice.below(4), dice.roll()),
        }
    }
    words
}

/// Reserved encodings on which LLVM 22 is known to crash. Finding each by halving a batch would take long.
fn crashes_llvm(isa: Isa, instruction: &MachineInstruction, [w, w1, _, w3, _]: Dwords) -> bool {
    let name = instruction.mnemonic.unwrap_or_default();
    let sources = |word| [0, 9, 18].map(|low| field(word, low + 8, low));
    match instruction.encoding {
        Encoding::Vop1 | Encoding::Vop2 | Encoding::Vopc if field(w, 8, 0) == 249 => {
            [8, 16, 24].iter().any(|low| w1 >> low & 7 == 7) || field(w1, 12, 11) == 3
        }
        Encoding::Sop1 if name.contains("barrier") => field(w, 7, 0) == 255,
        Encoding::Vop3p if name.ends_with("f8f6f4") => sources(w1)[..2].iter().any(|&source| source < 256),
        Encoding::Vop3px => sources(w1).contains(&255) || sources(w3)[..2].iter().any(|&source| source < 256),
        Encoding::Vop3 | Encoding::Vop3p if isa.family < Family::Gfx10 => {
            sources(w1).contains(&255) || (instruction.opcode < 256 && field(w, 7, 0) == 255)
        }
        Encoding::Buffer | Encoding::TypedBuffer if isa.family < Family::Gfx10 => w1 >> 24 == 255,
        _ => false,
    }
}

/// The faults of LLVM 22 that we do not repeat.
fn llvm_misreads(isa: Isa, instruction: Option<&MachineInstruction>, words: Dwords) -> bool {
    // It reads gfx9's encoding of `v_fma_mix*` on later chips too, where those bits mean nothing or something else.
    if isa.family >= Family::Gfx10 && matches!(words[0] >> 16, 0xD3A0..=0xD3A2) {
        return true;
    }
    // It takes the constant of `v_fmamk_f32` and its kin, and some lane patterns, for the code of a source if they could
    // be one. So it prints 129 as 0x1, and crashes on 255.
    let Some(instruction) = instruction else { return false };
    let could_be_source = |value| matches!(value, 128..=208 | 240..=248 | 255);
    let has_constant = |name: &str| ["madmk", "madak", "fmamk", "fmaak"].iter().any(|part| name.contains(part));
    if [instruction.mnemonic, instruction.paired_mnemonic].into_iter().flatten().any(has_constant) {
        return could_be_source(words[instruction.length as usize / 4 - 1]);
    }
    let is_dpp8 = |word: u32| matches!(word & 0x1FF, 233 | 234);
    match instruction.encoding {
        Encoding::Vop1 | Encoding::Vop2 => is_dpp8(words[0]) && could_be_source(words[1] >> 8),
        // Here it takes the lanes for a source, and prints the code of a constant source instead of its value.
        Encoding::Vop3 if instruction.mnemonic.is_some_and(|name| name.starts_with("v_fmac")) => {
            is_dpp8(words[1]) && (could_be_source(field(words[1], 17, 9)) || could_be_source(words[2] >> 8))
        }
        // It refuses `sc1` on an f64 atomic that returns a value, though only into accumulation registers.
        Encoding::Flat | Encoding::Global if isa.family == Family::Gfx9 => {
            let is_f64 = instruction.mnemonic.is_some_and(|name| name.ends_with("_f64"));
            is_f64 && words[0] & 0x0201_0000 == 0x0201_0000 && field(words[1], 23, 23) == 1
        }
        _ => false,
    }
}

/// LLVM reads a literal after a buffer instruction and after DPP. The hardware has none, and its assembler refuses one.
fn cannot_have_a_literal(instruction: &MachineInstruction, text: &str) -> bool {
    matches!(instruction.encoding, Encoding::Buffer | Encoding::TypedBuffer) || text.contains("_e64_dpp")
}

/// What LLVM's text says about the counters, held against what we decode.
fn counters_agree(isa: Isa, instruction: &MachineInstruction, text: &str) -> bool {
    let raises = |counters: [WaitCounter; 2]| instruction.increments().any(|raised| counters.contains(&raised.counter));
    if instruction.category == Category::Vmem && text.contains("_atomic") && isa.family >= Family::Gfx10 {
        let returns = text.contains(" glc") || text.contains("_RETURN");
        return text.contains("TH_ATOMIC_0x")
            || text.contains("CASCADE")
            || returns == raises([WaitCounter::Vm, WaitCounter::Load]);
    }
    let has_gds = isa.family < Family::Gfx12 && !b"def".contains(&isa.letter);
    if instruction.encoding == Encoding::Lds && has_gds {
        return instruction.increments().all(|raised| raised.in_order != text.ends_with(" gds"));
    }
    if instruction.mnemonic == Some("s_waitcnt") && isa.family < Family::Gfx12 {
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

/// How our reading of an instruction differs from LLVM's.
fn difference(isa: Isa, wave_size: u32, code: &[u8], reading: &LlvmReading) -> Option<String> {
    let instruction = isa.decode(code, 0);
    let ours = isa.disassemble(code, 0, wave_size).map(|disassembly| disassembly.text);
    let agree = match (reading, &instruction) {
        (LlvmReading::Invalid, _) => ours.is_none(),
        (_, None) => false,
        (LlvmReading::Text(text), Some(instruction)) => {
            ours.as_ref() == Some(text) && counters_agree(isa, instruction, text)
        }
        // A field that the opcode ignores asks for a literal, which we skip and LLVM does not. No compiler writes that.
        (LlvmReading::Shorter(text), _) => ours.as_ref() == Some(text) && code.iter().any(|&byte| byte >= 0x3F),
        (LlvmReading::Longer(text), Some(instruction)) => ours.is_none() && cannot_have_a_literal(instruction, text),
    };
    let dwords: Vec<_> = code.as_chunks().0.iter().map(|&dword| u32::from_le_bytes(dword)).collect();
    (!agree).then(|| format!("{dwords:08x?} LLVM: {reading:?} ours: {ours:?}"))
}

fn compare_with_llvm(chip: &str, wave_size: u32) {
    let Some(llvm) = LlvmMc::find() else { return };
    let isa = isa(chip);
    let rounds = std::env::var("RGP_ISA_ROUNDS").map_or(ROUNDS, |rounds| rounds.parse().unwrap());
    let mut dice = Dice(xxh3_64_with_seed(chip.as_bytes(), wave_size.into()));
    let mut valid_by_mnemonic = BTreeMap::<String, Dwords>::new();
    let mut opcodes_met = BTreeSet::new();
    let mut differences = Vec::new();
    for _ in 0..rounds {
        let mut cases: Vec<_> = valid_by_mnemonic.values().map(|&words| mutated(words, &mut dice)).collect();
        cases.extend(with_other_opcodes(isa, &opcodes_met, &mut dice));
        let mut framed = Vec::new();
        for words in cases {
            let mut code = bytes(&words);
            let instruction = isa.decode(&code, 0);
            code.truncate(instruction.map_or(4, |known| known.length as usize));
            let crashes = instruction.is_some_and(|known| crashes_llvm(isa, &known, words));
            if !crashes && !llvm_misreads(isa, instruction.as_ref(), words) && !LlvmMc::is_marker(words[0]) {
                framed.push((words, code, instruction));
            }
        }
        let codes: Vec<_> = framed.iter().map(|(_, code, _)| &code[..]).collect();
        for ((words, code, instruction), reading) in framed.iter().zip(llvm.read(chip, wave_size, &codes)) {
            differences.extend(difference(isa, wave_size, code, &reading));
            if let (LlvmReading::Text(text), Some(instruction)) = (&reading, instruction) {
                valid_by_mnemonic.insert(text.split(' ').next().unwrap().to_owned(), *words);
                opcodes_met.insert((instruction.encoding, instruction.opcode));
            }
        }
    }
    assert!(differences.is_empty(), "{} differ on {chip}:\n{}", differences.len(), differences.join("\n"));
    assert_coverage(isa, wave_size, &opcodes_met);
}

/// The search has met every encoding of the instruction set, and most opcodes.
fn assert_coverage(isa: Isa, wave_size: u32, met: &BTreeSet<(Encoding, u16)>) {
    let mut known = 0;
    for &encoding in Encoding::ALL {
        let opcodes = (0..1024).filter(|&opcode| mnemonic(isa, encoding, opcode).is_some()).count();
        let is_possible = opcodes > 0 && (encoding != Encoding::Vopd || wave_size == 32);
        assert!(!is_possible || met.iter().any(|&(other, _)| other == encoding), "no valid {encoding:?} was tried");
        known += opcodes;
    }
    assert!(met.len() > known * 9 / 10, "only {} of {known} opcodes were tried", met.len());
}

macro_rules! differential_tests {
    ($($name:ident: $chip:literal, $wave_size:literal;)*) => {$(
        #[test]
        fn $name() {
            compare_with_llvm($chip, $wave_size);
        }
    )*};
}

differential_tests! {
    gfx803: "gfx803", 64;
    gfx810: "gfx810", 64;
    gfx900: "gfx900", 64;
    gfx906: "gfx906", 64;
    gfx908: "gfx908", 64;
    gfx90a: "gfx90a", 64;
    gfx942: "gfx942", 64;
    gfx950: "gfx950", 64;
    gfx1012_wave32: "gfx1012", 32;
    gfx1012_wave64: "gfx1012", 64;
    gfx1013_wave32: "gfx1013", 32;
    gfx1030_wave32: "gfx1030", 32;
    gfx1030_wave64: "gfx1030", 64;
    gfx1100_wave32: "gfx1100", 32;
    gfx1100_wave64: "gfx1100", 64;
    gfx1151_wave32: "gfx1151", 32;
    gfx1151_wave64: "gfx1151", 64;
    gfx1201_wave32: "gfx1201", 32;
    gfx1201_wave64: "gfx1201", 64;
}
