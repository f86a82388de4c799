//! Which generation of GPU wrote a stream.

use super::parse::at;
use super::{Problem, Profile};
use crate::Gfx;

/// The first eight bytes of a stream that describes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StreamHeader {
    /// What rocprofv3 and tinygrad put before the tokens of gfx9 and CDNA.
    Software(u64),
    /// The HEADER token of RDNA, with its version.
    Hardware(u64),
}

impl StreamHeader {
    pub(super) fn of(stream: &[u8]) -> Option<Self> {
        let word: u64 = at(stream, 0)?;
        if matches!(word & 0x1FFF, 0 | 0x11) && matches!(word >> 13 & 7, 4..=6) {
            return Some(Self::Software(word));
        }
        (word & 0x7F == 0x11).then_some(Self::Hardware(word >> 7 & 0x3F))
    }

    /// gfx11.5 cannot be told from gfx11. Version 5, that of MI400, has other tokens.
    pub(super) fn gfx(self) -> Option<Gfx> {
        match self {
            Self::Software(_) => Some(Gfx::Gfx9),
            Self::Hardware(1) => Some(Gfx::Gfx10_1),
            Self::Hardware(2) => Some(Gfx::Gfx10_3),
            Self::Hardware(3) => Some(Gfx::Gfx11),
            Self::Hardware(4) => Some(Gfx::Gfx12),
            Self::Hardware(_) => None,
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
            self.problems.push(Problem::loss("unknown_gpu", message));
        }
    }
}
