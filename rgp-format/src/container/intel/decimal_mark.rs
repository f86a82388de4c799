//! Which of `.` and `,` is a log's decimal mark.
//!
//! `1,229` is 1.229 µs from a German spreadsheet, and 1,229 µs from an English one with the format `#,##0`. Most logs
//! have some time that reads only one way. In the rest, the ticks of a row tell how long it took.

use super::lines::{FieldSplitter, lines};
use super::number::{self, DecimalMark};
use super::row::{LogColumns, RowTiming};
use crate::container::ContainerErrorKind;
use crate::container::error::Refusal;

/// Intel's timestamps count at 12 to 38.4 MHz. The two readings of a time differ a thousandfold, so one fits at most.
const TICKS_PER_MICROSECOND: std::ops::Range<f64> = 5.0..100.0;

/// Whether so many ticks can be so many microseconds.
pub(super) fn ticks_fit(ticks: u64, microseconds: f64) -> bool {
    TICKS_PER_MICROSECOND.contains(&(ticks as f64 / microseconds))
}

/// What one time, as it is written, says about the decimal mark.
enum Spelling {
    /// It has neither character, as in `83`.
    Integer,
    /// It reads only with this mark, as do `82.76` and `0,080`.
    Proves(DecimalMark),
    /// It has this character once, before three digits, as in `1,229`.
    Ambiguous(DecimalMark),
    /// It has this character several times, as in `1,228,958`.
    Grouped(DecimalMark),
}

impl Spelling {
    fn of(text: &str) -> Self {
        let last = match text.chars().rfind(|&c| c == '.' || c == ',') {
            Some('.') => DecimalMark::Point,
            Some(_) => DecimalMark::Comma,
            None => return Self::Integer,
        };
        let reads_with = |mark| number::decimal(text, Some(mark)).is_some();
        if !reads_with(last) {
            Self::Grouped(last)
        } else if reads_with(last.other()) {
            Self::Ambiguous(last)
        } else {
            Self::Proves(last)
        }
    }
}

/// The mark with which a time is as long as its ticks.
fn by_ticks(text: &str, ticks: Option<u64>) -> Option<DecimalMark> {
    if matches!(Spelling::of(text), Spelling::Integer) {
        return None;
    }
    let ticks = ticks?;
    let fits = |&mark: &DecimalMark| number::decimal(text, Some(mark)).is_some_and(|time| ticks_fit(ticks, time.value));
    [DecimalMark::Point, DecimalMark::Comma].into_iter().find(fits)
}

/// The decimal mark of a log; `None` if no time has a `.` or `,`. It reads only as far as it must.
pub(super) fn find(text: &str, delimiter: u8, columns: &LogColumns) -> Result<Option<DecimalMark>, Refusal> {
    let mut splitter = FieldSplitter::new(delimiter);
    let mut hints = MarkHints::default();
    let mut previous: Option<RowTiming> = None;
    for (number, line) in lines(text) {
        let Some(fields) = splitter.split(line) else { continue };
        let Some(row) = columns.read_with_either_mark(fields) else { continue };
        let (idle, time) = columns.time_texts(fields);
        for text in [idle, time] {
            match Spelling::of(text) {
                Spelling::Proves(mark) => return Ok(Some(mark)),
                spelling => hints.add(spelling, text, number),
            }
        }
        if let Some(mark) = by_ticks(time, row.timing.duration_ticks()) {
            return Ok(Some(mark));
        }
        let idle_ticks = previous.and_then(|previous| row.timing.ticks?.0.checked_sub(previous.ticks?.1));
        hints.by_idle_ticks = hints.by_idle_ticks.or(by_ticks(idle, idle_ticks));
        previous = Some(row.timing);
    }
    hints.conclude()
}

/// What is known where no row settles the mark.
#[derive(Default)]
struct MarkHints {
    /// Weaker than a row's own ticks, since a lost row widens the gap before the next.
    by_idle_ticks: Option<DecimalMark>,
    has_integers: bool,
    ambiguous: Option<DecimalMark>,
    grouping: Option<DecimalMark>,
    /// The first time with a `.` or `,`, and its line.
    example: Option<(String, usize)>,
}

impl MarkHints {
    fn add(&mut self, spelling: Spelling, text: &str, line: usize) {
        match spelling {
            Spelling::Integer | Spelling::Proves(_) => {
                self.has_integers = true;
                return;
            }
            Spelling::Ambiguous(mark) => self.ambiguous = Some(mark),
            Spelling::Grouped(mark) => self.grouping = Some(mark),
        }
        self.example.get_or_insert_with(|| (text.to_owned(), line));
    }

    fn conclude(self) -> Result<Option<DecimalMark>, Refusal> {
        let Some((text, line)) = self.example else { return Ok(None) };
        match (self.by_idle_ticks, self.ambiguous, self.grouping) {
            (Some(mark), ..) => Ok(Some(mark)),
            // Every time has three places, as Mesa writes them.
            (None, Some(mark), None) if !self.has_integers => Ok(Some(mark)),
            // Without integers, a spreadsheet has more likely taken Mesa's decimal points for thousands.
            (None, _, Some(grouping)) if self.has_integers => Ok(Some(grouping.other())),
            _ => Err(ambiguous(&text, line)),
        }
    }
}

pub(super) fn ambiguous(text: &str, line: usize) -> Refusal {
    let message = format!(
        "the time `{text}` on line {line} could have a decimal mark or a thousands separator, and the row's ticks do \
         not settle it; give the log as Mesa wrote it, or save it without thousands separators"
    );
    Refusal::new(ContainerErrorKind::Damaged, message)
}
