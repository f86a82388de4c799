//! Numbers as Mesa prints them, and as spreadsheets of any locale write them back.

/// A decimal number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Decimal {
    pub(super) value: f64,
    /// Its decimal mark, if it has one.
    pub(super) mark: Option<char>,
    /// The characters after the mark.
    pub(super) places: usize,
}

const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// The last `.` or `,` is the decimal mark, and the other may group thousands.
pub(super) fn decimal(text: &str) -> Option<Decimal> {
    let (whole, fraction, mark) = match text.rfind(['.', ',']) {
        Some(at) => (&text[..at], &text[at + 1..], text[at..].chars().next()),
        None => (text, "", None),
    };
    let value: f64 = match text.parse() {
        Ok(value) => value,
        Err(_) => format!("{}.{fraction}", ungrouped(whole, mark)?).parse().ok()?,
    };
    (value.is_finite() && value >= 0.0).then_some(Decimal { value, mark, places: fraction.len() })
}

/// The digits of a number whose thousands may be grouped by anything but the decimal `mark`.
fn ungrouped(text: &str, mark: Option<char>) -> Option<String> {
    let mut groups = text.split(|c| SPACERS.contains(&c) || (matches!(c, '.' | ',') && Some(c) != mark));
    let first = groups.next()?.to_owned();
    groups.try_fold(first, |digits, group| (group.len() == 3).then(|| digits + group))
}

/// A whole number that no spreadsheet has rounded. `mark` is the row's decimal mark.
pub(in crate::container) fn integer(text: &str, mark: Option<char>) -> Option<u64> {
    text.parse().ok().or_else(|| ungrouped(text, mark)?.parse().ok()).or_else(|| {
        let number = decimal(text).filter(|_| !text.contains(['e', 'E']))?.value;
        (number.fract() == 0.0 && number < 2_f64.powi(53)).then_some(number as u64)
    })
}

/// A whole number, which may be in scientific notation.
pub(super) fn count(text: &str, mark: Option<char>) -> Option<u64> {
    integer(text, mark).or_else(|| {
        let number = decimal(text).filter(|_| text.contains(['e', 'E']))?.value;
        (number.fract() == 0.0 && number <= f64::from(u32::MAX)).then_some(number as u64)
    })
}

/// A hash or address. `%x` with a `0x` before it, which a spreadsheet may make 0.
pub(super) fn hex(text: &str) -> Option<u64> {
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
        _ => (text == "0").then_some(0),
    }
}
