//! Sizes as people write them, in options, variables and budgets.

/// A number of bytes that was read from text. Every unit is a power of 1024.
///
/// ```
/// use rgp_format::size::WrittenSize;
///
/// assert_eq!(WrittenSize::parse("1.5 GiB").map(|size| size.bytes), Some(3 << 29));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WrittenSize {
    /// The number of bytes.
    pub bytes: u64,
    /// Whether the unit is one such as `KB`, by which some people mean a power of 1000.
    pub is_ambiguous: bool,
}

impl WrittenSize {
    /// Reads a number with an optional unit in any case, such as `4096`, `512M`, `16 KiB` or `100 bytes`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let text = text.strip_suffix("bytes").unwrap_or(&text).trim_end();
        let bytes = parse_size::Config::new().with_binary().parse_size(text).ok()?;
        let is_ambiguous = ["kb", "mb", "gb", "tb", "pb", "eb"].iter().any(|unit| text.ends_with(unit));
        Some(Self { bytes, is_ambiguous })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_the_same_size() {
        for text in ["512M", "512m", "512MiB", " 0.5 GiB ", "536870912", "536_870_912 B", "536870912 bytes"] {
            assert_eq!(WrittenSize::parse(text), Some(WrittenSize { bytes: 512 << 20, is_ambiguous: false }), "{text}");
        }
        assert_eq!(WrittenSize::parse("512 MB"), Some(WrittenSize { bytes: 512 << 20, is_ambiguous: true }));
        for text in ["", "bytes", "big", "-1M", "1,5G", "99999999999999G"] {
            assert_eq!(WrittenSize::parse(text), None, "{text}");
        }
    }
}
