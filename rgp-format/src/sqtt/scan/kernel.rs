//! The choice among the kernels.

#[cfg(target_arch = "x86_64")]
use super::avx2::{Avx2 as Cpu, Avx2Vector as CpuVector};
#[cfg(target_arch = "x86_64")]
use super::avx512::{Avx512, Avx512Buffers};
#[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
use super::neon::{Neon as Cpu, NeonVector as CpuVector};
use super::rules::ScanRules;
use super::{Guesses, lanes, portable};

/// The code that makes the guesses. Where the processor lacks what one needs, the portable kernel stands in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanKernel {
    /// Interleaved table look-ups, for any processor.
    Portable,
    /// 32 pieces in the byte lanes of an x86-64 vector.
    Avx2,
    /// The same in two vectors of 64-bit Arm.
    Neon,
    /// 128 pieces in two vectors of AVX-512, whose byte permutes also gather the tokens.
    Avx512,
}

/// What the kernels work in.
#[derive(Default)]
pub(super) struct KernelBuffers {
    chains: portable::ChainBuffers,
    #[cfg_attr(not(any(target_arch = "x86_64", target_arch = "aarch64")), allow(dead_code))]
    lanes: lanes::LaneBuffers,
    #[cfg(target_arch = "x86_64")]
    pub(super) avx512: Avx512Buffers,
}

impl ScanKernel {
    /// Those that this processor can run, the portable one first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Portable, Self::Avx2, Self::Neon, Self::Avx512].into_iter().filter(|kernel| kernel.is_available())
    }

    /// The one with the widest vectors.
    pub fn best() -> Self {
        Self::available().last().unwrap_or(Self::Portable)
    }

    /// Whether this processor can run it.
    pub fn is_available(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        if self == Self::Avx512 {
            return self.avx512().is_some();
        }
        #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
        if self.cpu().is_some() {
            return true;
        }
        self == Self::Portable
    }

    /// Runs `work`, compiled for the instructions that this kernel may use. That reaches only as far as `work` is inlined.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = self.avx512() {
            return cpu.run(work);
        }
        // On Arm all code may use them.
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = self.cpu() {
            return <CpuVector as super::vector::Vector>::run(cpu, work);
        }
        work()
    }

    /// Whether it takes a block of any size, and stops at its end. The others take a limited size, and go a little past it.
    pub(super) fn takes_any_block(self) -> bool {
        self == Self::Avx512 && self.is_available()
    }

    /// Guesses at up to `len` of `bytes`, which must go on for the scan's margin after them.
    pub(super) fn guess(
        self,
        rules: &ScanRules,
        bytes: &[u8],
        len: usize,
        buffers: &mut KernelBuffers,
        guesses: &mut Guesses,
    ) {
        #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
        if let Some(cpu) = self.cpu() {
            return lanes::guess::<CpuVector>(cpu, &rules.nibbles, bytes, len, &mut buffers.lanes, guesses);
        }
        portable::guess(rules, bytes, len, &mut buffers.chains, guesses);
    }

    /// `None` unless this is that kernel, and the processor can run it.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn avx512(self) -> Option<Avx512> {
        Avx512::detect().filter(|_| self == Self::Avx512)
    }

    /// `None` unless this is the architecture's kernel of 32 lanes, and the processor can run it.
    #[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_feature = "neon")))]
    #[inline(always)]
    fn cpu(self) -> Option<Cpu> {
        let own = if cfg!(target_arch = "x86_64") { Self::Avx2 } else { Self::Neon };
        Cpu::detect().filter(|_| self == own)
    }
}
