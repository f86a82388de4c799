//! Which generation of GPU wrote a stream.

use super::parse::at;
use super::{Problem, Profile};
use crate::Gfx;
use crate::diagnostic::DiagnosticCode;
use crate::sqtt::header::{looks_like_software_header, token_version};

/// The first eight bytes of a stream that describes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StreamHeader {
    /// What rocprofv3 and tinygrad put before the tokens of gfx9 and CDNA.
    Software(u64),
    /// The HEADER token of RDNA, with its version.
    Hardware(u8),
}

impl StreamHeader {
    pub(super) fn of(stream: &[u8]) -> Option<Self> {
        let word: u64 = at(stream, 0)?;
        if looks_like_software_header(word) {
            return Some(Self::Software(word));
        }
        token_version(word).map(Self::Hardware)
    }

    /// gfx11.5 cannot be told from gfx11. Version 5, that of MI400, has other tokens.
    pub(super) fn gfx(self) -> Option<Gfx> {
        match self {
            Self::Software(_) => Some(Gfx::Gfx9),
            Self::Hardware(version) => Gfx::of_token_version(version),
        }
    }
}

impl Profile {
    /// Where the GPU's description names no generation, asks the streams' `sqtt_version`, then their headers.
    pub(super) fn settle_gfx(&mut self, sqtt_version: Option<u32>) {
        let header = || self.streams.iter().find_map(|stream| StreamHeader::of(&stream.bytes));
        self.gfx = self.gfx.or_else(|| match sqtt_version {
            Some(1..=4) => None,
            Some(5) => Some(Gfx::Gfx8),
            Some(6) => Some(Gfx::Gfx9),
            // ROCm CLR has no code for gfx9 and CDNA, whose streams have no header either.
            Some(0) if self.producer == Some(super::Producer::RocmClr) => Some(Gfx::Gfx9),
            _ => header()?.gfx(),
        });
        if self.gfx.is_none() && !self.streams.is_empty() {
            let message = "the GPU is not of a generation from gfx8 to gfx12, so its tokens cannot be read";
            self.problems.push(Problem::new(DiagnosticCode::UnknownGpu, message));
        }
    }
}
