//! Putting the values of a tag in order.

use std::cmp::Ordering;

use chrono::Datelike;

use crate::store::tag_dates::TagDate;

/// What a value must be to have a place in an order.
pub(crate) const ORDERED_VALUES: &str = "numbers, versions such as v1.10, or dates such as 2026-03-01";

/// A tag's value as a place in an order. Only keys that are [alike](Self::is_like) can be compared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct OrderKey(OrderedValue);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum OrderedValue {
    Date(TagDate),
    Numbers {
        /// The text around the numbers, in lower case and without separators.
        words: String,
        numbers: Vec<u64>,
    },
}

impl OrderKey {
    /// `None` for a value that has no order, such as a hash, a word, or a date whose day could be its month.
    fn parse(value: &str) -> Option<Self> {
        let value = value.trim();
        if let Some(date) = TagDate::parse(value) {
            return Some(Self(OrderedValue::Date(date)));
        }
        let is_hash = value.len() >= 7
            && value.chars().all(|c| c.is_ascii_hexdigit())
            && !value.chars().all(|c| c.is_ascii_digit());
        let groups: Vec<_> = value.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
        let ends_with_year = matches!(groups[..], [day, month, year, ..]
            if day.len() <= 2 && month.len() <= 2 && year.len() == 4 && year.starts_with("20"));
        if groups.is_empty() || is_hash || ends_with_year || has_month_name(value) || value.starts_with('-') {
            return None;
        }
        let words: String = value.chars().filter(|&c| !c.is_ascii_digit() && !".-_:/ ".contains(c)).collect();
        // A version is the same with and without its `v`.
        let words = if words.eq_ignore_ascii_case("v") { String::new() } else { words.to_lowercase() };
        let mut numbers: Vec<u64> = groups.iter().map(|digits| digits.parse().ok()).collect::<Option<_>>()?;
        // 10.0 is 10.
        while numbers.len() > 1 && numbers.last() == Some(&0) {
            numbers.pop();
        }
        Some(Self(OrderedValue::Numbers { words, numbers }))
    }

    fn is_like(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (OrderedValue::Date(_), OrderedValue::Date(_)) => true,
            (OrderedValue::Numbers { words, .. }, OrderedValue::Numbers { words: others, .. }) => words == others,
            _ => false,
        }
    }
}

/// Where a value lies from the bound of a range, or else why that cannot be said. A bound that is a day, a month or a
/// year stands for all of it.
pub(super) fn against_bound(value: &str, bound: &str) -> Result<Ordering, String> {
    if let Some(OrderKey(OrderedValue::Date(date))) = OrderKey::parse(value) {
        match OrderKey::parse(bound) {
            Some(OrderKey(OrderedValue::Date(bound))) if bound.has_time => return Ok(date.moment.cmp(&bound.moment)),
            Some(OrderKey(OrderedValue::Date(bound))) => return Ok(date.day.cmp(&bound.day)),
            Some(OrderKey(OrderedValue::Numbers { words, numbers }))
                if words.is_empty() && matches!(numbers[..], [1900..2100] | [1900..2100, 1..=12]) =>
            {
                return Ok([date.day.year() as u64, date.day.month().into()][..numbers.len()].cmp(&numbers));
            }
            _ => {}
        }
    }
    let keys = order_keys(&[bound, value])?;
    Ok(keys[1].cmp(&keys[0]))
}

fn has_month_name(value: &str) -> bool {
    const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
    value.split(|c: char| !c.is_alphabetic()).any(|word| MONTHS.iter().any(|month| word.eq_ignore_ascii_case(month)))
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
            &["v1.2", "V1.2.1", "1.10"],
            &["5 Jan 2026", "February 1, 2026", "Sun Mar 1 02:30:00 2026 +0100", "Sun, 01 Mar 2026 02:30:00 +0000"],
            &["2026.03.01", "2026-03-01_02-30", "20260301T023100Z", "2026-03-01T02:32:00.123456", "20260301-0233"],
            &["20.1.5", "20.2", "21.0.0"],
            &["2025-12-31", "2026-1-2", "20260110", "2026/02/01"],
            &["2026-03-01T01:00:00+02:00", "2026-02-28 23:30:00 +0000", "2026-03-01T00:00:00Z", "2026-03-01 03:00"],
        ] {
            assert!(order_keys(values).unwrap().is_sorted_by(|a, b| a < b), "{values:?}");
        }
    }

    #[test]
    fn a_bound_stands_for_its_whole_day_month_or_year() {
        let night = "2026-03-01T01:00:00+02:00";
        for (bound, side) in [
            ("2026-03-01", Ordering::Equal),
            ("2026-02-28", Ordering::Greater),
            ("2026-03", Ordering::Equal),
            ("2027", Ordering::Less),
            ("2026-02-28T23:00Z", Ordering::Equal),
            ("2026-03-01 00:00", Ordering::Less),
        ] {
            assert_eq!(against_bound(night, bound), Ok(side), "{bound}");
        }
        assert_eq!(against_bound("24.1", "24.1.0"), Ok(Ordering::Equal));
        assert!(["12", "2026-02-30", "01/03/2026"].iter().all(|bound| against_bound(night, bound).is_err()));
    }

    #[test]
    fn hashes_words_and_ambiguous_dates_have_no_order() {
        for values in [
            &["3f2a91c", "8f0a22c"][..],
            &["main", "next"],
            &["01/02/2026", "02/01/2026"],
            &["5 Jan 26", "1 Jan 27"],
            &["1.2.0-rc1", "1.2.0"],
            &["2026-01-05", "7"],
            &["-1", "2"],
            &["99999999999999999999999"],
        ] {
            assert!(order_keys(values).is_err(), "{values:?}");
        }
    }
}
