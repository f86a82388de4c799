//! Every instruction of the corpus and of its real kernels, against LLVM's text.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use super::isa;
use super::llvm::{LlvmMc, LlvmReading};
use crate::Gfx;
use crate::code::Code;
use crate::container::Source;
use crate::isa::Isa;

/// The distinct instructions, by LLVM's name for the chip and by wave size.
type InstructionsByChip = BTreeMap<(&'static str, u32), BTreeSet<Vec<u8>>>;

fn gather(path: &Path, found: &mut InstructionsByChip) {
    if path.is_dir() {
        for entry in fs::read_dir(path).unwrap() {
            gather(&entry.unwrap().path(), found);
        }
    }
    // A trace finds its code objects beside it, and the folder gives the same once.
    if path.extension().is_some_and(|extension| extension == "att") {
        return;
    }
    let Ok(profile) = Source::open(path).and_then(|source| source.profile()) else { return };
    let code = Code::read(&profile, &[]);
    for shader in code.shaders.iter().chain(&code.functions) {
        let Some(target) = code.objects[shader.object].target else { continue };
        let set = Isa::new(profile.gfx.unwrap_or(target.gfx()), Some(target));
        let chip = if set.gfx() == Gfx::Gfx11_5 { "gfx1151" } else { target.name() };
        let instructions = found.entry((chip, shader.resources.wave_size.unwrap_or(64))).or_default();
        for (offset, instruction) in set.instructions(&shader.code) {
            instructions.insert(shader.code[offset as usize..][..instruction.length as usize].to_vec());
        }
    }
}

#[test]
fn every_instruction_has_llvms_text() {
    let (Some(corpus), Some(llvm)) = (rgp_synth::corpus(), LlvmMc::find()) else { return };
    let mut found = InstructionsByChip::new();
    gather(&corpus, &mut found);
    let kernels = tempfile::tempdir().unwrap();
    rgp_synth::gather_kernels(&corpus, kernels.path());
    gather(kernels.path(), &mut found);
    let mut differences = Vec::new();
    let mut compared = 0;
    for (&(chip, wave_size), instructions) in &found {
        let instructions: Vec<_> = instructions.iter().map(Vec::as_slice).collect();
        for (code, reading) in instructions.iter().zip(llvm.read(chip, wave_size, &instructions)) {
            let ours = isa(chip).disassemble(code, 0, wave_size);
            let ours = ours.map_or(LlvmReading::Invalid, |known| LlvmReading::Text(known.text));
            if ours != reading {
                differences.push(format!("{chip} {code:02x?}: LLVM {reading:?}, ours {ours:?}"));
            }
        }
        println!("{chip}, wave{wave_size}: {} distinct instructions", instructions.len());
        compared += instructions.len();
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
    assert!(compared > 1000, "only {compared} instructions were found");
}
