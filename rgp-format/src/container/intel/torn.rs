//! Telling the remains of a row from a note, or from the program's own output.
//!
//! A program that dies leaves the start of a row. Two processes that write one file leave any part of one.

use csv::StringRecord;

/// Fewer digits than this are no timestamp.
const MIN_TICK_DIGITS: usize = 6;

/// Where a line is found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Surroundings {
    /// Above the header, where a title may stand.
    AboveHeader,
    /// Below the header, where every line is meant as a row.
    BelowHeader,
    /// In a log without a header, among the program's own lines.
    Stderr,
}

/// Whether `line`, which is no row, is part of one. `last_tick` is the end of the row before it.
pub(super) fn is_torn_row(
    line: &str,
    fields: Option<&StringRecord>,
    surroundings: Surroundings,
    last_tick: Option<u64>,
) -> bool {
    let line = line.trim_matches([' ', '"']);
    let unused_stages = fields.into_iter().flatten().filter(|field| field.trim() == "0x0").count();
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let may_be_tick = digits >= MIN_TICK_DIGITS;
    match surroundings {
        Surroundings::AboveHeader => false,
        _ if unused_stages >= 2 => true,
        Surroundings::BelowHeader => may_be_tick || is_only_numbers(line),
        Surroundings::Stderr => {
            let is_tick = may_be_tick && last_tick.is_some_and(|tick| tick.to_string().len() == digits);
            is_tick || fields.is_some_and(is_end_of_row)
        }
    }
}

/// Whether it has only decimal and hexadecimal numbers, the first of which may have lost its start. A spreadsheet's
/// row of totals begins with several empty fields instead.
fn is_only_numbers(line: &str) -> bool {
    let is_separator = |c: char| ",;\t|.\" ".contains(c);
    let is_in_number = |c: char| c.is_ascii_hexdigit() || "x+-".contains(c);
    let leading_separators = line.chars().take_while(|&c| is_separator(c)).count();
    let has_only_numbers = line.chars().all(|c| is_in_number(c) || is_separator(c));
    // A word such as `face` is hexadecimal too, but a row begins and ends with digits.
    let has_digit_at_an_end =
        [line.chars().next(), line.chars().next_back()].iter().flatten().any(char::is_ascii_digit);
    has_only_numbers && has_digit_at_an_end && leading_separators <= 2
}

/// Whether the last fields are a shader's, and two times as Mesa prints them.
fn is_end_of_row(fields: &StringRecord) -> bool {
    let is_time = |field: &str| {
        field.split_once('.').is_some_and(|(whole, fraction)| {
            fraction.len() == 3 && whole.parse::<u64>().is_ok() && fraction.parse::<u64>().is_ok()
        })
    };
    let is_shader = |field: &str| {
        let digits = field.strip_prefix("0x").or(field.strip_prefix('x'));
        digits.is_some_and(|digits| u64::from_str_radix(digits, 16).is_ok())
    };
    let last: Vec<_> = fields.iter().rev().take(3).collect();
    matches!(last[..], [time, idle, shader] if is_time(time) && is_time(idle) && is_shader(shader))
}
