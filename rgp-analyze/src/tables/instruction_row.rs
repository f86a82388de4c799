//! What a row of `instructions` says, for the findings and the listing alike.

use rgp_format::code::pipes::Pipe;
use rgp_format::code::short_name;
use rgp_format::isa::Category;

use super::instructions::Instruction;
use crate::timing::verdict::KernelBound;

impl Instruction {
    /// The first word of its `text`.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    /// Its file's name without the folders, and its line, as in `gemm.py:97`.
    pub fn source_place(&self) -> Option<String> {
        Some(format!("{}:{}", file_name(self.file.as_deref()?), self.line?))
    }

    /// Its offset in hex, with its function and its source line if it has them.
    pub fn place(&self) -> String {
        let mut place = format!("{:#x}", self.offset);
        if let Some(function) = &self.function {
            place += &format!(" of `{}`", short_name(function));
        }
        if let Some(source) = self.source_place() {
            place += &format!(" ({source})");
        }
        place
    }

    /// Whether its time is of the kind that gives this verdict.
    pub fn bears_on(&self, bound: KernelBound) -> bool {
        let is_memory = |pipe| matches!(pipe, Some(Pipe::Vmem | Pipe::Smem));
        let uses_or_awaits = |pipe| self.pipe == Some(pipe) || self.waits_on == Some(pipe);
        let is_end = self.mnemonic().starts_with("s_endpgm");
        let is_mostly_idle = self.idle_cycles > self.latency_cycles;
        match bound {
            KernelBound::Valu => self.pipe == Some(Pipe::Valu),
            KernelBound::Matrix => self.pipe == Some(Pipe::Matrix),
            KernelBound::Salu => self.pipe == Some(Pipe::Salu),
            KernelBound::Lds => uses_or_awaits(Pipe::Lds),
            KernelBound::Export => uses_or_awaits(Pipe::Export),
            KernelBound::MemoryIssue => is_memory(self.pipe),
            KernelBound::MemoryLatency => is_memory(self.waits_on) || is_end,
            KernelBound::Barrier => self.category == Category::Barrier && self.pipe.is_none(),
            KernelBound::Sleep => self.mnemonic().starts_with("s_sleep"),
            KernelBound::Fetch => is_mostly_idle && !is_end,
            KernelBound::Serial => self.pipe.is_some(),
            KernelBound::TooShort => self.offset == 0 || self.waits_on == Some(Pipe::Smem) || is_end,
        }
    }
}

/// The last part of a path in a line table, which may come from Windows.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}
