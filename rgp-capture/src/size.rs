//! Sizes as people write them.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A number of bytes, read and shown as people write it. `K`, `M` and `G` are powers of 1024, however they are spelt.
///
/// ```
/// let size: rgp_capture::Size = "1.5 gb".parse()?;
/// assert_eq!((size.bytes(), size.to_string().as_str()), (3 << 29, "1.5 GiB"));
/// # Ok::<(), rgp_capture::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub(crate) u64);

impl Size {
    /// The number of bytes.
    pub fn bytes(self) -> u64 {
        self.0
    }
}

impl From<u64> for Size {
    fn from(bytes: u64) -> Self {
        Self(bytes)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bytes = parse_size::Config::new().with_binary().parse_size(text.trim());
        bytes.map(Self).map_err(|_| Error::Setting(format!("{text:?} is not a size; write one such as 512M or 1.5G")))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let units = [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")];
        match units.into_iter().find(|(shift, _)| self.0 >> shift > 0) {
            Some((shift, unit)) => {
                write!(f, "{} {unit}", (self.0 as f64 / (1u64 << shift) as f64 * 10.0).round() / 10.0)
            }
            None => write!(f, "{} bytes", self.0),
        }
    }
}
