//! Dates and times in tags, as people and their tools write them.

use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime};

/// A day, or a moment of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TagDate {
    /// In UTC if an offset is given, and at midnight if no time is.
    pub(super) moment: NaiveDateTime,
    /// As it is written, whatever the offset.
    pub(super) day: NaiveDate,
    pub(super) has_time: bool,
}

impl TagDate {
    /// `None` also for a date whose day could be its month.
    pub(super) fn parse(value: &str) -> Option<Self> {
        Self::with_year_first(value).or_else(|| Self::with_month_name(value))
    }

    fn of_day(day: NaiveDate) -> Self {
        Self { moment: day.into(), day, has_time: false }
    }

    fn of_moment(moment: DateTime<FixedOffset>) -> Self {
        Self { moment: moment.naive_utc(), day: moment.date_naive(), has_time: true }
    }

    fn with_year_first(value: &str) -> Option<Self> {
        if !value.starts_with("20") && !value.starts_with("19") {
            return None;
        }
        // Shorter values, such as 20.1.5, 2024.1.0 and 202611, are versions and numbers.
        let digits = value.find(|c: char| !c.is_ascii_digit()).unwrap_or(value.len());
        let (day, rest) = match digits {
            8 => (NaiveDate::parse_from_str(&value[..8], "%Y%m%d").ok()?, &value[8..]),
            4 if value[4..].starts_with('.') => {
                (NaiveDate::parse_from_str(value.get(..10)?, "%Y.%m.%d").ok()?, &value[10..])
            }
            4 => ["%F", "%Y/%m/%d", "%Y_%m_%d"]
                .iter()
                .find_map(|form| NaiveDate::parse_and_remainder(value, form).ok())?,
            _ => return None,
        };
        if rest.is_empty() {
            return Some(Self::of_day(day));
        }
        let (time, zone) = time_of_day(rest.strip_prefix(['T', 't', ' ', '_', '-'])?)?;
        let offset = match zone.trim() {
            "" | "Z" | "z" | "UTC" => FixedOffset::east_opt(0)?,
            offset if offset.len() <= "+02:00".len() => offset.parse().ok()?,
            _ => return None,
        };
        day.and_time(time).and_local_timezone(offset).single().map(Self::of_moment)
    }

    /// As mail, git and `date -u` write them, or as a day alone.
    fn with_month_name(value: &str) -> Option<Self> {
        let as_git = || DateTime::parse_from_str(value, "%a %b %e %T %Y %z").ok();
        let as_date = || Some(NaiveDateTime::parse_from_str(value, "%a %b %e %T UTC %Y").ok()?.and_utc().into());
        if let Some(moment) = DateTime::parse_from_rfc2822(value).ok().or_else(as_git).or_else(as_date) {
            return Some(Self::of_moment(moment));
        }
        // A year of two digits could be the day.
        let has_year = value.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
        let forms = ["%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"];
        forms.iter().find_map(|form| NaiveDate::parse_from_str(value, form).ok()).filter(|_| has_year).map(Self::of_day)
    }
}

/// The time at the start of a text, and the rest.
fn time_of_day(text: &str) -> Option<(NaiveTime, &str)> {
    let forms: &[&str] = match text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()) {
        6 => &["%H%M%S"],
        4 => &["%H%M"],
        1 | 2 => &["%T%.f", "%R", "%H-%M-%S", "%H-%M"],
        _ => &[],
    };
    forms.iter().find_map(|form| NaiveTime::parse_and_remainder(text, form).ok())
}
