//! The values of limits, as people write them.

use rgp_format::size::WrittenSize;
use toml::de::DeValue;

use crate::columns::{Column, Type, Unit};
use crate::units;

/// A limit in the unit of its column, or else what to write.
pub(super) fn read(value: &DeValue, column: &Column) -> Result<f64, String> {
    let number = match (value, column.kind()) {
        (DeValue::Boolean(truth), Type::Bool) => Some(f64::from(*truth)),
        (_, Type::Bool) => return Err("write true or false, without quotes".into()),
        (DeValue::Integer(integer), _) => {
            i64::from_str_radix(integer.as_str(), integer.radix()).ok().and_then(|whole| bare(whole as f64, column))
        }
        (DeValue::Float(float), _) => float.as_str().parse().ok().and_then(|number| bare(number, column)),
        (DeValue::String(text), _) => match text.trim().parse() {
            Ok(number) => bare(number, column),
            Err(_) => with_unit(text, column.unit()),
        },
        _ => None,
    };
    let is_possible = |number: &f64| number.is_finite() && (column.unit() != Some(Unit::Share) || *number <= 1.0);
    number.filter(is_possible).ok_or_else(|| format!("write {}", advice(column)))
}

/// Someone who limits a time to 16.6 or a count to 1.500 means something else than it says.
fn bare(number: f64, column: &Column) -> Option<f64> {
    (column.kind() == Type::F64 || number.fract() == 0.0).then_some(number)
}

fn with_unit(text: &str, unit: Option<Unit>) -> Option<f64> {
    let lower = text.trim().to_lowercase().replace('_', "");
    let before = |suffix: &str| lower.strip_suffix(suffix)?.trim_end().parse::<f64>().ok();
    let scaled =
        |units: &[(&str, f64)]| units.iter().find_map(|&(suffix, scale)| Some((before(suffix)? * scale).round()));
    match unit? {
        Unit::Ns => units::parse_duration(text).ok().map(|ns| ns as f64),
        Unit::Share => units::parse_percent(text),
        // A limit must be exact, so a unit with two meanings will not do.
        Unit::Bytes => WrittenSize::parse(text).filter(|size| !size.is_ambiguous).map(|size| size.bytes as f64),
        Unit::Hz => scaled(&[("hz", 1.0), ("khz", 1e3), ("mhz", 1e6), ("ghz", 1e9)]),
        Unit::Cycles => ["cycles", "clocks"].into_iter().find_map(before).filter(|cycles| cycles.fract() == 0.0),
        _ => None,
    }
}

fn advice(column: &Column) -> &'static str {
    match column.unit() {
        Some(Unit::Ns) => r#"a time with a decimal point and ns, us, ms or s, such as "16.6ms", or whole nanoseconds"#,
        Some(Unit::Share) => r#"a percentage such as "50%", or a fraction from 0 to 1"#,
        Some(Unit::Bytes) => r#"whole bytes, or a size in KiB, MiB or GiB such as "16KiB" (KB could be 1000 or 1024)"#,
        Some(Unit::Hz) => r#"a frequency with a decimal point and Hz, kHz, MHz or GHz, such as "2.4GHz""#,
        Some(Unit::Cycles) => "whole shader clocks, such as 230000 or 230_000",
        _ if column.kind() == Type::F64 => "a plain number, with a decimal point",
        _ => "a whole number, such as 1500 or 1_500",
    }
}

/// A time in nanoseconds or cycles as a budget states it, rounded up to two digits.
pub(super) fn rounded_up_time(time: f64, column: &Column) -> String {
    let time = time.ceil().clamp(1.0, 1e17) as u64;
    let rounded = time.next_multiple_of(10u64.pow(time.ilog10().saturating_sub(1)));
    if column.unit() == Some(Unit::Cycles) {
        return units::count(rounded).replace(',', "_");
    }
    let ns = rounded as f64;
    let (unit, scale) =
        [("s", 1e9), ("ms", 1e6), ("us", 1e3)].into_iter().find(|unit| ns >= unit.1).unwrap_or(("ns", 1.0));
    format!("\"{}{unit}\"", ns / scale)
}

/// A share as a budget states it, rounded down to a tenth of a percent.
pub(super) fn rounded_down_share(share: f64) -> String {
    let texts = (0..=1000).rev().map(|tenths| format!("{}%", f64::from(tenths) / 10.0));
    let mut low_enough = texts.filter(|text| units::parse_percent(text) <= Some(share));
    format!("\"{}\"", low_enough.next().unwrap_or("0%".into()))
}
