//! The choice of decoder.

use rgp_format::sqtt::scan::ScanKernel;

use crate::error::{Error, ErrorKind};

/// How token streams are decoded. All give the same tables; `RGP_DECODER` chooses one by its name in lower case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decoder {
    /// The fastest that this processor can run.
    #[default]
    Auto,
    /// With AVX2 vectors.
    Avx2,
    /// Fast on any processor.
    Portable,
    /// One token at a time, with no tricks: what the others are tested against.
    Plain,
    /// With the NEON vectors of 64-bit Arm.
    Neon,
    /// With AVX-512 vectors and their byte permutes.
    Avx512,
}

impl Decoder {
    pub(crate) fn from_environment() -> Result<Self, Error> {
        match std::env::var("RGP_DECODER").unwrap_or_default().trim().to_lowercase().as_str() {
            "" | "auto" => Ok(Self::Auto),
            "avx2" => Ok(Self::Avx2),
            "avx512" => Ok(Self::Avx512),
            "neon" => Ok(Self::Neon),
            "portable" => Ok(Self::Portable),
            "plain" => Ok(Self::Plain),
            other => Err(Self::refuse(format!(
                "there is no decoder `{other}`; choose auto, avx512, avx2, neon, portable or plain"
            ))),
        }
    }

    /// `None` for the plain decoder.
    pub(crate) fn kernel(self) -> Result<Option<ScanKernel>, Error> {
        let if_available = |kernel: ScanKernel, name: &str| {
            let lack = || Self::refuse(format!("this processor has no {name}; choose auto"));
            kernel.is_available().then_some(Some(kernel)).ok_or_else(lack)
        };
        match self {
            Self::Auto => Ok(Some(ScanKernel::best())),
            Self::Avx2 => if_available(ScanKernel::Avx2, "AVX2"),
            Self::Avx512 => if_available(ScanKernel::Avx512, "AVX-512 with VBMI2"),
            Self::Neon => if_available(ScanKernel::Neon, "NEON"),
            Self::Portable => Ok(Some(ScanKernel::Portable)),
            Self::Plain => Ok(None),
        }
    }

    fn refuse(message: String) -> Error {
        Error::new(ErrorKind::Usage, "RGP_DECODER", message)
    }
}
