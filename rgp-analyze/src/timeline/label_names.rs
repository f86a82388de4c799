//! Labels that differ only in their numbers.

/// A name with `#` for each number, be it decimal or hexadecimal.
pub(crate) fn fold_numbers(name: &str) -> String {
    let mut folded = String::new();
    let mut rest = name;
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        folded.extend([&rest[..start], "#"]);
        rest = match rest[start..].strip_prefix("0x") {
            Some(digits) => digits.trim_start_matches(|c: char| c.is_ascii_hexdigit()),
            None => rest[start..].trim_start_matches(|c: char| c.is_ascii_digit()),
        };
    }
    folded + rest
}
