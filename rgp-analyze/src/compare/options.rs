use std::sync::Arc;

use crate::compare::time_unit::TimeUnit;
use crate::compare::trend::order::HistoryOrder;
use crate::error::{Error, ErrorKind};
use crate::monitor::Monitor;
use crate::units;

/// Without a clock, the least time is converted at this rate, which is usual for a GPU at work.
const ASSUMED_CYCLES_PER_NS: i64 = 2;

/// What counts as a change.
///
/// ```
/// use rgp_analyze::compare::Options;
///
/// let options = Options::default().threshold(Options::parse_threshold("5 %")?).min_ns(10_000);
/// # Ok::<(), rgp_analyze::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Options {
    pub(super) threshold: f64,
    pub(super) min_ns: i64,
    pub(super) monitor: Arc<Monitor>,
    pub(super) by_tags: Vec<String>,
    pub(super) by_size: bool,
    pub(super) order: HistoryOrder,
    /// The benchmarks that share the chance of a false alarm.
    pub(super) benchmarks: usize,
    /// What the times that are judged count. Under `Cycles`, runs that have a clock are read in cycles too.
    pub(super) unit: TimeUnit,
}

impl Default for Options {
    /// A threshold of 2 %, and 650 ns: between a trace's realtime samples, an end can be placed 610 ns late.
    fn default() -> Self {
        Self {
            threshold: 0.02,
            min_ns: 650,
            monitor: Arc::default(),
            by_tags: Vec::new(),
            by_size: false,
            order: HistoryOrder::Automatic,
            benchmarks: 1,
            unit: TimeUnit::Nanoseconds,
        }
    }
}

impl Options {
    /// Sets the smallest change that matters, as a fraction: 0.02 is 2 %.
    pub fn threshold(self, threshold: f64) -> Self {
        Self { threshold, ..self }
    }

    /// Sets the least time lost or gained that matters. Without a clock, a nanosecond is taken for two clocks.
    pub fn min_ns(self, min_ns: i64) -> Self {
        Self { min_ns, ..self }
    }

    /// Tells benchmarks apart by these tags, and not by the tag `benchmark`.
    pub fn by_tags(self, tags: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { by_tags: tags.into_iter().map(|tag| tag.as_ref().trim().to_lowercase()).collect(), ..self }
    }

    /// Gives a kernel a row for each size that it is launched with.
    pub fn by_size(self, by_size: bool) -> Self {
        Self { by_size, ..self }
    }

    /// Sets how [`trend`](super::trend) puts the runs in order.
    pub fn order(self, order: HistoryOrder) -> Self {
        Self { order, ..self }
    }

    /// Lets another thread watch or interrupt the reading of the runs.
    pub fn monitor(self, monitor: Arc<Monitor>) -> Self {
        Self { monitor, ..self }
    }

    /// Reads a threshold such as `2%` or `0.02`. A bare `2` is refused: taken as a fraction it would silence nearly
    /// every regression, and taken as a percentage it would make `0.5` ambiguous.
    pub fn parse_threshold(text: &str) -> Result<f64, Error> {
        if let Some(share) = units::parse_percent(text).filter(|&share| share >= 0.0) {
            return Ok(share);
        }
        let number = text.trim();
        let fraction = number.replace(',', ".").parse::<f64>().ok().filter(|value| value.is_finite() && *value >= 0.0);
        let message = match fraction {
            // Half a per cent is as likely a wish as a half.
            Some(fraction) if fraction < 0.5 => return Ok(fraction),
            Some(value) => format!("this could be a percentage or a fraction; write {number}% or {}%", value * 100.0),
            None => "this is not a threshold; write a percentage such as 2%, or a fraction such as 0.02".into(),
        };
        Err(Error::new(ErrorKind::Usage, text, message))
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        if !(self.threshold.is_finite() && self.threshold >= 0.0) {
            return Err(Error::new(ErrorKind::Usage, "threshold", "it must be a fraction of 0 or more, such as 0.02"));
        }
        if self.min_ns < 0 {
            return Err(Error::new(ErrorKind::Usage, "the least time", "it must be 0 or more, such as 1us"));
        }
        Ok(())
    }

    pub(super) fn in_unit(&self, unit: TimeUnit) -> Self {
        Self { unit, ..self.clone() }
    }

    /// The least time that matters, in [`unit`](Self::unit).
    pub(super) fn min_ticks(&self) -> i64 {
        match self.unit {
            TimeUnit::Nanoseconds => self.min_ns,
            TimeUnit::Cycles => self.min_ns.saturating_mul(ASSUMED_CYCLES_PER_NS),
        }
    }

    /// What a reader must be told of the unit.
    pub(super) fn unit_note(&self) -> Option<String> {
        (self.unit == TimeUnit::Cycles).then(|| {
            format!(
                "not every run has a clock, so times are in shader clocks. The least time that matters is {}: {} at \
                 an assumed {ASSUMED_CYCLES_PER_NS} GHz",
                self.unit.describe(self.min_ticks()),
                units::duration(self.min_ns)
            )
        })
    }

    /// Whether going from one time to the other is a change that matters.
    pub(super) fn matters(&self, base: f64, new: f64) -> bool {
        let difference = (new - base).abs();
        difference > 0.0 && difference >= self.threshold * base && difference >= self.min_ticks() as f64
    }

    /// A row is `same` only if its interval rules out a change of this size. At the threshold itself, ordinary noise
    /// would leave nearly every row `unsure`.
    pub(super) fn margin(&self) -> f64 {
        (2.0 * self.threshold).max(0.05)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thresholds_are_read_as_people_write_them() {
        for text in ["2%", " 2 % ", "2.0%", "2,0\u{a0}%", "0.02", ".02", "0,02", "2e-2"] {
            assert_eq!(Options::parse_threshold(text), Ok(0.02), "{text}");
        }
        for text in ["", "%", "-2%", "NaN", "inf%", "two", "2ms", "0.5"] {
            assert!(Options::parse_threshold(text).is_err(), "{text}");
        }
        assert!(Options::parse_threshold("2").unwrap_err().message().ends_with("write 2% or 200%"));
    }
}
