//! LLVM's `llvm-mc`, which the tests compare with.

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

/// The version that the tables are derived from. Others print some operands differently.
const PROGRAM: &str = "llvm-mc-22";

/// Two `s_nop` that no compiler writes. If LLVM finds an instruction longer than we do, it eats into the padding.
const PADDING: (u32, &str) = (0xBF80_7E56, "s_nop 0x7e56");
const SEPARATOR: (u32, &str) = (0xBF80_7E57, "s_nop 0x7e57");
/// Enough to make up the longest instruction. LLVM crashes when a literal is missing.
const PADDING_DWORDS: usize = 4;

/// What LLVM makes of some bytes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum LlvmReading {
    /// It finds no instruction, marks an operand as invalid, or crashes.
    Invalid,
    Text(String),
    /// Its instruction ends before the bytes do.
    Shorter(String),
    /// Its instruction goes on after them.
    Longer(String),
}

pub(crate) struct LlvmMc;

impl LlvmMc {
    /// Without it a test is skipped, and under CI fails.
    pub(crate) fn find() -> Option<Self> {
        if Self.command().arg("--version").output().is_ok() {
            return Some(Self);
        }
        assert!(std::env::var_os("CI").is_none(), "{PROGRAM} is not installed");
        // The test harness hides what `eprintln!` writes in a passing test.
        writeln!(std::io::stderr(), "skipped {}: no {PROGRAM}", std::thread::current().name().unwrap()).unwrap();
        None
    }

    /// Whether an instruction would be taken for one of those that part the answers.
    pub(crate) fn is_marker(dword: u32) -> bool {
        dword == PADDING.0 || dword == SEPARATOR.0
    }

    pub(crate) fn command(&self) -> Command {
        let mut command = Command::new(PROGRAM);
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        command
    }

    pub(crate) fn read(&self, chip: &str, wave_size: u32, instructions: &[&[u8]]) -> Vec<LlvmReading> {
        if let Some(readings) = self.read_unless_it_crashes(chip, wave_size, instructions) {
            return readings;
        }
        if let [instruction] = instructions {
            println!("LLVM crashes on {instruction:02x?}");
            return vec![LlvmReading::Invalid];
        }
        instructions.chunks(instructions.len().div_ceil(2)).flat_map(|half| self.read(chip, wave_size, half)).collect()
    }

    fn read_unless_it_crashes(&self, chip: &str, wave_size: u32, instructions: &[&[u8]]) -> Option<Vec<LlvmReading>> {
        // LLVM decodes the bytes in brackets on their own, so a failure stays within them.
        let list = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte} ")).collect::<String>();
        let padding = list(&PADDING.0.to_le_bytes()).repeat(PADDING_DWORDS);
        let separator = list(&SEPARATOR.0.to_le_bytes());
        let blocks: String =
            instructions.iter().map(|code| format!("[{}{padding}]\n[{separator}]\n", list(code))).collect();
        let mut input = tempfile::tempfile().unwrap();
        input.write_all(blocks.as_bytes()).unwrap();
        input.rewind().unwrap();

        let mut command = self.command();
        command.args(["--disassemble", "--no-warn", "-triple=amdgcn-amd-amdhsa", &format!("-mcpu={chip}")]);
        if wave_size == 64 {
            command.arg("-mattr=-wavefrontsize32,+wavefrontsize64");
        }
        let output = command.stdin(input).stderr(Stdio::null()).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !matches!(*line, "" | ".text")).collect();
        let answers: Vec<_> = lines.split(|&line| line == SEPARATOR.1).collect();
        let answers = answers.split_last()?.1;
        (answers.len() == instructions.len()).then(|| answers.iter().map(|lines| reading(lines)).collect())
    }
}

fn reading(lines: &[&str]) -> LlvmReading {
    let Some((&text, rest)) = lines.split_first() else { return LlvmReading::Invalid };
    // For gfx12's `v_cndmask_b32_dpp` it closes the bars of `|v1|` one operand late.
    let text = text.replace(", vcc_lo|", "|, vcc_lo").replace(", vcc|", "|, vcc");
    if text.contains("/*") || text.contains("invalid") {
        LlvmReading::Invalid
    } else if rest == [PADDING.1; PADDING_DWORDS] {
        LlvmReading::Text(text)
    } else if rest.first() == Some(&PADDING.1) {
        LlvmReading::Longer(text)
    } else {
        LlvmReading::Shorter(text)
    }
}
