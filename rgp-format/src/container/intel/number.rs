//! Numbers as Mesa prints them, and as spreadsheets of any locale write them back.

/// What separates a number's fraction from its whole part. The other of the two may group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::container) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub(super) const fn character(self) -> char {
        match self {
            Self::Point => '.',
            Self::Comma => ',',
        }
    }

    pub(super) const fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// A number that is not negative.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Decimal {
    pub(super) value: f64,
    /// The characters after the decimal mark.
    pub(super) places: usize,
    /// It has `.` or `,` only between thousands, so a log with the other decimal mark would mean a thousandth of it.
    pub(super) is_grouped_integer: bool,
}

const SPACERS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}'];

/// `mark` is `None` in a log whose times have none.
pub(super) fn decimal(text: &str, mark: Option<DecimalMark>) -> Option<Decimal> {
    let parts = mark.and_then(|mark| text.split_once(mark.character()));
    let (whole, fraction) = parts.unwrap_or((text, ""));
    let value: f64 = match (parts, text.parse()) {
        (Some(_), Ok(value)) => value,
        (Some(_), Err(_)) => format!("{}.{fraction}", ungrouped(whole)?).parse().ok()?,
        (None, _) => ungrouped(whole)?.parse().ok()?,
    };
    let is_grouped_integer = parts.is_none() && text.contains(['.', ',']);
    (value.is_finite() && value >= 0.0).then_some(Decimal { value, places: fraction.len(), is_grouped_integer })
}

/// A whole part without what groups its thousands; `None` if the groups are no thousands.
fn ungrouped(text: &str) -> Option<String> {
    let mut groups = text.split(|c| c == '.' || c == ',' || SPACERS.contains(&c));
    let first = groups.next()?;
    let mut digits = first.to_owned();
    for group in groups {
        let follows_thousands = (1..=3).contains(&first.len()) && !first.starts_with('0');
        if !follows_thousands || group.len() != 3 || !group.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        digits += group;
    }
    Some(digits)
}

/// A whole number that no spreadsheet has rounded. Without a `mark`, what can be thousands is taken for them.
pub(in crate::container) fn integer(text: &str, mark: Option<DecimalMark>) -> Option<u64> {
    if let Ok(number) = text.parse() {
        return Some(number);
    }
    if text.contains(['e', 'E']) {
        return None;
    }
    let marks: &[_] =
        if mark.is_some() { &[mark] } else { &[None, Some(DecimalMark::Point), Some(DecimalMark::Comma)] };
    whole(marks.iter().find_map(|&mark| decimal(text, mark))?, 2_f64.powi(53))
}

/// A whole number, which may be in scientific notation.
pub(super) fn count(text: &str, mark: Option<DecimalMark>) -> Option<u64> {
    if !text.contains(['e', 'E']) {
        return integer(text, mark);
    }
    // Scientific notation has no thousands, so either mark is the decimal one.
    whole(decimal(&text.replace(',', "."), Some(DecimalMark::Point))?, 2_f64.powi(32))
}

fn whole(number: Decimal, limit: f64) -> Option<u64> {
    (number.value.fract() == 0.0 && number.value < limit).then_some(number.value as u64)
}

/// A hash or address. `%x` with a `0x` before it, which a spreadsheet may make 0.
pub(super) fn hex(text: &str) -> Option<u64> {
    match text.split_at_checked(2) {
        Some(("0x" | "0X", digits)) => u64::from_str_radix(digits, 16).ok(),
        _ => (text == "0").then_some(0),
    }
}
