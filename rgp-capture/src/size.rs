//! Sizes as people write them.

use std::fmt;
use std::str::FromStr;

use rgp_format::size::WrittenSize;

use crate::CaptureError;
use crate::error::refuse;

/// A number of bytes, read and shown as people write it. `K`, `M` and `G` are powers of 1024, however they are spelt.
///
/// ```
/// let size: rgp_capture::ByteSize = "1.5 gb".parse()?;
/// assert_eq!((size.bytes(), size.to_string().as_str()), (3 << 29, "1.5 GiB"));
/// # Ok::<(), rgp_capture::CaptureError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ByteSize(pub(crate) u64);

impl ByteSize {
    /// The number of bytes.
    pub fn bytes(self) -> u64 {
        self.0
    }
}

impl FromStr for ByteSize {
    type Err = CaptureError;

    fn from_str(text: &str) -> Result<Self, CaptureError> {
        match WrittenSize::parse(text) {
            Some(size) => Ok(Self(size.bytes)),
            None => refuse(format!("{text:?} is not a size; write one such as 512M or 1.5G")),
        }
    }
}

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(1 << 40, "TiB"), (1 << 30, "GiB"), (1 << 20, "MiB"), (1 << 10, "KiB")];
        let Some((scale, unit)) = units.into_iter().find(|&(scale, _)| self.0 >= scale) else {
            return write!(f, "{} bytes", self.0);
        };
        let tenths = (self.0 as f64 / scale as f64 * 10.0).round();
        write!(f, "{} {unit}", tenths / 10.0)
    }
}
