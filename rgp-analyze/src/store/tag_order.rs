//! Putting the values of a tag in order.

use std::cmp::Ordering;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Timelike};

/// What a value must be to have a place in an order.
pub(crate) const ORDERED_VALUES: &str = "numbers, versions such as v1.10, or dates such as 2026-03-01";

/// A tag's value as a place in an order. Only keys that are [alike](Self::is_like) can be compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OrderKey {
    /// The text around the numbers, without separators; `None` for a date.
    words: Option<String>,
    numbers: Vec<u64>,
}

impl OrderKey {
    /// `None` for a value that has no order, such as a hash, a word, or a date whose day could be its month.
    pub(crate) fn parse(value: &str) -> Option<Self> {
        let value = value.trim();
        if let Some(numbers) = date_numbers(value) {
            return Some(Self { words: None, numbers });
        }
        let is_hash = value.len() >= 7
            && value.chars().all(|c| c.is_ascii_hexdigit())
            && !value.chars().all(|c| c.is_ascii_digit());
        let groups: Vec<_> = value.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
        let ends_with_year = matches!(groups[..], [day, month, year, ..]
            if day.len() <= 2 && month.len() <= 2 && year.len() == 4 && year.starts_with("20"));
        let has_month_name = groups.iter().any(|digits| digits.len() == 4) && has_month_name(value);
        if groups.is_empty() || is_hash || ends_with_year || has_month_name || value.starts_with('-') {
            return None;
        }
        let words = value.chars().filter(|&c| !c.is_ascii_digit() && !".-_:/ ".contains(c)).collect();
        Some(Self {
            words: Some(words),
            numbers: groups.iter().map(|digits| digits.parse().ok()).collect::<Option<_>>()?,
        })
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.words == other.words
    }

    /// Where it lies from a bound that it is like. A bound that is a day stands for all of that day.
    pub(super) fn against(&self, bound: &Self) -> Ordering {
        let length = if self.words.is_none() { bound.numbers.len() } else { usize::MAX };
        self.numbers.iter().take(length).cmp(&bound.numbers)
    }
}

fn has_month_name(value: &str) -> bool {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    value.split(|c: char| !c.is_alphabetic()).any(|word| MONTHS.iter().any(|month| word.eq_ignore_ascii_case(month)))
}

/// The year, month and day, and the second of the day if there is a time. A time with an offset is taken in UTC.
fn date_numbers(value: &str) -> Option<Vec<u64>> {
    if !value.starts_with("20") && !value.starts_with("19") {
        return None;
    }
    let day = |date: NaiveDate| vec![date.year() as u64, date.month().into(), date.day().into()];
    let with_offset = ["%+", "%F %T %z"].iter().find_map(|form| DateTime::parse_from_str(value, form).ok());
    let without_offset =
        || ["%FT%T", "%F %T", "%FT%R", "%F %R"].iter().find_map(|form| NaiveDateTime::parse_from_str(value, form).ok());
    if let Some(time) = with_offset.map(|time| time.naive_utc()).or_else(without_offset) {
        return Some([day(time.date()), vec![time.num_seconds_from_midnight().into()]].concat());
    }
    // Shorter values, such as 20.1.5 and 202611, are versions and numbers.
    let forms: &[&str] = match value.find(|c: char| !c.is_ascii_digit()) {
        Some(4) => &["%F", "%Y/%m/%d"],
        None if value.len() == 8 => &["%Y%m%d"],
        _ => &[],
    };
    forms.iter().find_map(|form| NaiveDate::parse_from_str(value, form).ok()).map(day)
}

/// The key of each value, or else why they cannot be ordered.
pub(crate) fn order_keys(values: &[&str]) -> Result<Vec<OrderKey>, String> {
    let mut keys: Vec<OrderKey> = Vec::new();
    for value in values {
        let key = OrderKey::parse(value).ok_or_else(|| format!("`{value}` has no place in an order"))?;
        if keys.first().is_some_and(|first| !first.is_like(&key)) {
            return Err(format!("`{}` and `{value}` are not of one form", values[0]));
        }
        keys.push(key);
    }
    Ok(keys)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_versions_and_dates_are_in_order() {
        for values in [
            &["9", "010", "1234567"][..],
            &["build-9", "build-10"],
            &["v1.2", "v1.2.1", "v1.10"],
            &["20.1.5", "20.2", "21.0.0"],
            &["2025-12-31", "2026-1-2", "20260110", "2026/02/01"],
            &["2026-03-01T01:00:00+02:00", "2026-02-28 23:30:00 +0000", "2026-03-01T00:00:00Z", "2026-03-01 03:00"],
        ] {
            assert!(order_keys(values).unwrap().is_sorted_by(|a, b| a < b), "{values:?}");
        }
    }

    #[test]
    fn hashes_words_and_ambiguous_dates_have_no_order() {
        for values in [
            &["3f2a91c", "8f0a22c"][..],
            &["main", "next"],
            &["01/02/2026", "02/01/2026"],
            &["5 Jan 2026", "1 Jan 2027"],
            &["1.2.0-rc1", "1.2.0"],
            &["2026-01-05", "7"],
            &["-1", "2"],
            &["99999999999999999999999"],
        ] {
            assert!(order_keys(values).is_err(), "{values:?}");
        }
    }
}
