//! Numbers as people read and write them.

use crate::error::{Error, ErrorKind};

/// A duration with three significant digits, such as `1.25 ms`.
pub fn duration(ns: i64) -> String {
    match ns.unsigned_abs() {
        0..1000 => format!("{ns} ns"),
        _ => scaled(ns as f64 / 1e3, 1000.0, &["µs", "ms", "s"]),
    }
}

/// A size with three significant digits, such as `16.0 KiB`.
pub fn bytes(bytes: f64) -> String {
    if bytes.abs() < 1024.0 {
        format!("{bytes:.0} B")
    } else {
        scaled(bytes / 1024.0, 1024.0, &["KiB", "MiB", "GiB", "TiB"])
    }
}

/// A frequency with three significant digits, such as `2.50 GHz`.
pub fn frequency(hz: f64) -> String {
    scaled(hz, 1000.0, &["Hz", "kHz", "MHz", "GHz"])
}

/// A fraction as a percentage, such as `8.2 %`.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        tiny if tiny > 0.0 && tiny < 0.05 => "<0.1 %".into(),
        percent if percent == 0.0 || percent.abs() >= 99.95 => format!("{percent:.0} %"),
        percent => format!("{percent:.1} %"),
    }
}

/// An integer with its thousands set off, such as `1,249,246`.
pub fn count(count: impl Into<i128>) -> String {
    let mut text = count.into().to_string();
    let first_digit = usize::from(text.starts_with('-'));
    for at in (first_digit + 1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// A count that is a mean, with a decimal where that matters, such as `2.5` or `1,200`.
pub fn mean_count(mean: f64) -> String {
    let is_whole = mean.abs() >= 99.95 || (mean - mean.round()).abs() < 0.05;
    if is_whole { count(mean.round() as i64) } else { format!("{mean:.1}") }
}

/// A count with its noun, such as `1 wave` or `2 dispatches`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    let decimals = [99.95, 9.995].iter().filter(|&&limit| value.abs() < limit).count();
    format!("{value:.decimals$} {}", units[unit])
}

/// Reads a duration such as `12ms`, `1.5 µs` or `300` (nanoseconds).
///
/// ```
/// assert_eq!(rgp_analyze::units::parse_duration("1.5 ms")?, 1_500_000);
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
pub fn parse_duration(text: &str) -> Result<i64, Error> {
    let lower = text.trim().to_lowercase().replace('_', "");
    let units = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("μs", 1e3), ("ms", 1e6), ("s", 1e9), ("", 1.0)];
    let parse = |(unit, scale): (&str, f64)| Some(lower.strip_suffix(unit)?.trim_end().parse::<f64>().ok()? * scale);
    let ns = units.into_iter().find_map(parse).filter(|ns| ns.abs() < 1e18);
    let advice = "this is not a time; write a number with a decimal point and ns, us, ms or s, such as 1.5ms";
    ns.map(|ns| ns.round() as i64).ok_or_else(|| Error::new(ErrorKind::Usage, text, advice))
}

/// `numerator / denominator`, where that means anything.
pub(crate) fn ratio(numerator: impl Into<i128>, denominator: impl Into<i128>) -> Option<f64> {
    let denominator = denominator.into();
    (denominator > 0).then(|| numerator.into() as f64 / denominator as f64)
}

/// Reads a percentage such as `5%` or `2,5 %`, as a fraction. `None` for anything else, a bare number included.
///
/// ```
/// assert_eq!(rgp_analyze::units::parse_percent("43.7 %"), Some(0.437));
/// ```
pub fn parse_percent(text: &str) -> Option<f64> {
    let number = text.trim().strip_suffix('%')?.trim_end().replace('_', "");
    // `1,500%` could be one and a half, or fifteen hundred.
    if number.split_once(',').is_some_and(|(_, decimals)| decimals.len() == 3) {
        return None;
    }
    let percent = number.replace(',', ".").parse::<f64>().ok().filter(|percent| percent.is_finite())?;
    // Reading "43.7e-2" rounds once. Dividing would round twice, and miss a value that is just at a limit.
    format!("{percent}e-2").parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits() {
        let durations = [999, 1000, 9_996, 999_600, -1_250_000, 4_000_000_000_000].map(duration);
        assert_eq!(durations, ["999 ns", "1.00 µs", "10.0 µs", "1.00 ms", "-1.25 ms", "4000 s"]);
        assert_eq!([0.0, 0.0001, 0.0824, 1.0].map(percent), ["0 %", "<0.1 %", "8.2 %", "100 %"]);
        assert_eq!([0, 999, -1000, 1_249_246].map(count), ["0", "999", "-1,000", "1,249,246"]);
    }

    #[test]
    fn percentages_are_read_as_people_write_them() {
        for text in ["43.7%", " 43.7 % ", "43,7\u{a0}%", "4.37e1%"] {
            assert_eq!(parse_percent(text), Some(0.437), "{text}");
        }
        for text in ["", "%", "43.7", "1,500%", "inf%", "NaN%", "5%%"] {
            assert_eq!(parse_percent(text), None, "{text}");
        }
    }

    #[test]
    fn durations_are_read_as_people_write_them() {
        for text in ["1500", "1.5us", " 1.5 µs ", "1.5US", "0.0015ms", "1_500ns", "1.5e-6s"] {
            assert_eq!(parse_duration(text), Ok(1500), "{text}");
        }
        for text in ["", "1,5ms", "fast", "inf", "NaN", "3 min"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }
}
