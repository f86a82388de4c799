//! Full disassembly from LLVM's `llvm-mc`, where a recent one is installed.
//!
//! It runs as a separate process, because it aborts on chips that it does not know and crashes on some bytes.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::Isa;

/// The first that we tested. LLVM 14 aborts on these targets.
const OLDEST_VERSION: u32 = 19;
const CHIPS: [&str; Isa::SETS] = [
    "gfx803", "gfx900", "gfx908", "gfx90a", "gfx942", "gfx950", "gfx1012", "gfx1030", "gfx1100", "gfx1151", "gfx1201",
    "gfx906", "gfx810", "gfx1013",
];
const NEWEST_SUFFIX: u32 = 40;
const ROCM_PROGRAM: &str = "/opt/rocm/llvm/bin/llvm-mc";
/// LLVM does several hundred thousand instructions a second.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Two `s_nop` that no compiler writes. If LLVM finds an instruction longer than we do, it eats into the padding.
const PADDING: (u32, &str) = (0xBF80_7E56, "s_nop 0x7e56");
const SEPARATOR: (u32, &str) = (0xBF80_7E57, "s_nop 0x7e57");
/// Enough to make up the longest instruction. LLVM 22 crashes when a literal is missing.
const PADDING_DWORDS: usize = 4;

/// Why there is no disassembly.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LlvmError {
    /// The program could not be started, or did not end in time.
    #[error("cannot run {}: {source}; set RGP_LLVM to a working llvm-mc, or to `off`", program.display())]
    Run {
        /// The program.
        program: PathBuf,
        /// What went wrong.
        source: io::Error,
    },
    /// The program is too old, or not LLVM's.
    #[error("{} is not llvm-mc {OLDEST_VERSION} or later; set RGP_LLVM to one that is, or to `off`", program.display())]
    Version {
        /// The program.
        program: PathBuf,
    },
    /// The program gave up, usually because the chip is newer than it.
    #[error("{} could not disassemble {chip} code; a newer LLVM may", program.display())]
    Failed {
        /// The program.
        program: PathBuf,
        /// LLVM's name for the chip.
        chip: &'static str,
    },
}

/// An installed `llvm-mc` of version 19 or later.
#[derive(Clone, Debug)]
pub struct Llvm {
    program: PathBuf,
    version: u32,
}

/// What LLVM makes of some bytes.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Reading {
    Invalid,
    OtherLength(String),
    Text(String),
}

impl Llvm {
    /// The program that `RGP_LLVM` names or, without that, the newest `llvm-mc-N` on the path, plain `llvm-mc`, or
    /// ROCm's. `None` if there is none that is recent enough, or `RGP_LLVM` is `off`, `0` or empty.
    ///
    /// # Errors
    /// If `RGP_LLVM` names a program that will not do.
    pub fn find() -> Result<Option<Self>, LlvmError> {
        Self::find_with(env::var_os("RGP_LLVM"), &env::var_os("PATH").unwrap_or_default())
    }

    pub(super) fn find_with(setting: Option<OsString>, path: &OsString) -> Result<Option<Self>, LlvmError> {
        match setting {
            Some(off) if off.is_empty() || off == "0" || off.eq_ignore_ascii_case("off") => Ok(None),
            Some(program) => Self::at(program).map(Some),
            None => {
                // A relative entry would run a program from whichever folder the capture was sent in.
                let folders: Vec<_> = env::split_paths(path).filter(|folder| folder.is_absolute()).collect();
                let on_path = |suffix: String| {
                    let name = format!("llvm-mc{suffix}{}", env::consts::EXE_SUFFIX);
                    folders.iter().map(move |folder| folder.join(&name)).filter(|program| program.is_file())
                };
                // Asking for the version takes as long as a disassembly, so a name that states it is believed.
                let named = (OLDEST_VERSION..=NEWEST_SUFFIX)
                    .rev()
                    .find_map(|version| Some(Self { program: on_path(format!("-{version}")).next()?, version }));
                let mut others = on_path(String::new()).chain([ROCM_PROGRAM.into()]);
                Ok(named.or_else(|| others.find_map(|program| Self::at(program).ok())))
            }
        }
    }

    /// This very program.
    ///
    /// # Errors
    /// If it does not run, or is too old.
    pub fn at(program: impl Into<PathBuf>) -> Result<Self, LlvmError> {
        let program = program.into();
        let banner = Process::start(&program, &["--version"])?.finish(&[], TIME_LIMIT)?;
        let major = banner.split_once("LLVM version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
        match major {
            Some(version @ OLDEST_VERSION..) => Ok(Self { program, version }),
            _ => Err(LlvmError::Version { program }),
        }
    }

    /// The program.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Its major version.
    pub const fn version(&self) -> u32 {
        self.version
    }

    /// Starts the program, which then waits for its input. Loading it takes tens of milliseconds, which can so pass
    /// during other work. `wave_size` decides between `vcc_lo` and `vcc` from gfx10.
    ///
    /// # Errors
    /// If it does not start.
    pub fn start(&self, isa: Isa, wave_size: u32) -> Result<Disassembler, LlvmError> {
        let chip = format!("-mcpu={}", CHIPS[isa.set_index()]);
        let mut arguments = vec!["--disassemble", "-triple=amdgcn-amd-amdhsa", &chip];
        if isa.family >= super::Family::Gfx10 && wave_size == 64 {
            arguments.push("-mattr=-wavefrontsize32,+wavefrontsize64");
        }
        Ok(Disassembler { process: Process::start(&self.program, &arguments)?, chip: CHIPS[isa.set_index()] })
    }
}

/// One run of `llvm-mc`, waiting for its input. Dropping it ends the program.
#[derive(Debug)]
pub struct Disassembler {
    process: Process,
    chip: &'static str,
}

impl Disassembler {
    /// The text of each instruction, given as exactly its bytes. `None` where LLVM does not know it or finds another
    /// length: show its mnemonic there.
    ///
    /// # Errors
    /// If the program fails or takes more than 30 seconds.
    pub fn disassemble(self, instructions: &[&[u8]]) -> Result<Vec<Option<String>>, LlvmError> {
        let mut distinct = Vec::new();
        let mut positions = HashMap::new();
        for &bytes in instructions.iter().filter(|&&bytes| !bytes.is_empty() && bytes != SEPARATOR.0.to_le_bytes()) {
            positions.entry(bytes).or_insert_with(|| {
                distinct.push(bytes);
                distinct.len() - 1
            });
        }
        let readings = self.read(&distinct)?;
        let text = |bytes| match &readings[*positions.get(bytes)?] {
            Reading::Text(text) => Some(text.clone()),
            _ => None,
        };
        Ok(instructions.iter().map(text).collect())
    }

    pub(super) fn read(mut self, instructions: &[&[u8]]) -> Result<Vec<Reading>, LlvmError> {
        let padding = PADDING.0.to_le_bytes().repeat(PADDING_DWORDS);
        let mut input = String::new();
        for bytes in instructions {
            push_block(&mut input, bytes.iter().chain(&padding));
            push_block(&mut input, SEPARATOR.0.to_le_bytes().iter());
        }
        let output = self.process.finish(input.as_bytes(), TIME_LIMIT)?;

        let lines: Vec<_> = output.lines().map(str::trim).filter(|line| !matches!(*line, "" | ".text")).collect();
        let answers: Vec<_> = lines.split(|&line| line == SEPARATOR.1).collect();
        if answers.len() != instructions.len() + 1 {
            return Err(LlvmError::Failed { program: self.process.program.clone(), chip: self.chip });
        }
        let reading = |lines: &&[&str]| match lines {
            [] => Reading::Invalid,
            [text, rest @ ..] if rest == [PADDING.1; PADDING_DWORDS] => Reading::Text((*text).to_owned()),
            [text, ..] => Reading::OtherLength((*text).to_owned()),
        };
        Ok(answers[..instructions.len()].iter().map(reading).collect())
    }
}

/// LLVM decodes the bytes in brackets on their own, so a failure stays within them.
fn push_block<'a>(input: &mut String, bytes: impl Iterator<Item = &'a u8>) {
    input.push('[');
    input.extend(bytes.map(|byte| format!("{byte} ")));
    input.push_str("]\n");
}

/// A running program. It prints to a file, which unlike a pipe never fills up.
#[derive(Debug)]
pub(super) struct Process {
    program: PathBuf,
    child: Child,
    output: File,
}

impl Process {
    pub(super) fn start(program: &Path, arguments: &[&str]) -> Result<Self, LlvmError> {
        let attempt = || {
            let output = tempfile::tempfile()?;
            let mut command = Command::new(program);
            command.args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
            let child = command.stdin(Stdio::piped()).stdout(output.try_clone()?).stderr(Stdio::null()).spawn()?;
            Ok(Self { program: program.into(), child, output })
        };
        attempt().map_err(|source| LlvmError::Run { program: program.into(), source })
    }

    /// What it prints for `input`. Its exit status says nothing: one invalid instruction makes it 1.
    pub(super) fn finish(&mut self, input: &[u8], time_limit: Duration) -> Result<String, LlvmError> {
        let mut attempt = || {
            // A program that does not read would block the writer, and one that has ended shows in its output.
            let (pipe, input) = (self.child.stdin.take(), input.to_vec());
            thread::Builder::new().spawn(move || pipe.map(|mut pipe| pipe.write_all(&input)))?;
            let deadline = Instant::now() + time_limit;
            while self.child.try_wait()?.is_none() {
                if Instant::now() > deadline {
                    return Err(io::ErrorKind::TimedOut.into());
                }
                thread::sleep(Duration::from_micros(500));
            }
            let mut text = String::new();
            self.output.rewind()?;
            self.output.read_to_string(&mut text)?;
            Ok(text)
        };
        attempt().map_err(|source| LlvmError::Run { program: self.program.clone(), source })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}
