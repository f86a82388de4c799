//! Streaming counters: what the hardware counted in each short interval of a trace.

mod events;
mod finished;
mod raw;

pub(super) use finished::StoredCounter;
pub(super) use raw::RawCounters;

use super::Problem;
use crate::diagnostic::DiagnosticCode;

/// Counters that were sampled at the same instants.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Counters {
    /// GPU ticks at the end of each sample's interval. They are not evenly spaced.
    pub timestamps: Vec<u64>,
    /// Shader clocks between samples.
    pub interval_cycles: u32,
    /// The counters, each with a value for every timestamp and a name of its own.
    pub counters: Vec<CounterSeries>,
    /// What makes some of the values doubtful.
    pub problems: Vec<Problem>,
}

impl Counters {
    /// `None` if nothing was sampled.
    pub(super) fn new(
        timestamps: Vec<u64>,
        interval_cycles: u32,
        counters: Vec<CounterSeries>,
        mut problems: Vec<Problem>,
    ) -> Option<Self> {
        if !timestamps.is_sorted() {
            let message = "the counters' timestamps go backwards, so their values for events and regions are unsound";
            problems.push(Problem::new(DiagnosticCode::CountersOutOfOrder, message));
        }
        (!timestamps.is_empty() && !counters.is_empty()).then_some(Self {
            timestamps,
            interval_cycles,
            counters,
            problems,
        })
    }
}

/// One quantity over time.
///
/// A rate over a range is a ratio of sums, and not the mean of its samples, in which idle ones would count as 0:
///
/// ```
/// use rgp_format::container::CounterSeries;
///
/// let mut hits = CounterSeries::default();
/// hits.unit = "percent";
/// hits.values = vec![90.0, 0.0, 10.0];
/// hits.parts = Some((vec![900.0, 0.0, 1.0], vec![1000.0, 0.0, 10.0]));
/// assert_eq!(hits.over((0..3).map(|sample| (sample, 1.0))), Some(100.0 * 901.0 / 1010.0));
/// assert_eq!(hits.value(1), None);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CounterSeries {
    /// Its name, such as `L2 cache hit`; for a raw counter its block and event, such as `GL2C 0x2B`.
    pub name: String,
    /// `percent`, `ratio`, `bytes`, `kilobytes`, `items`, `cycles`, `milliseconds`, `nanoseconds` or `unknown`.
    pub unit: &'static str,
    /// Its group, such as `Cache`.
    pub group: Option<String>,
    /// What it measures.
    pub description: Option<String>,
    /// The numbers of a raw counter's block and event.
    pub hardware: Option<(u32, u32)>,
    /// Its value in each interval. A rate of nothing is 0 here, and `None` from [`value`](Self::value).
    pub values: Vec<f64>,
    /// A rate's numerator and denominator in each interval, where the file gives them. A numerator is negative where
    /// misses were counted a sample after their requests.
    pub parts: Option<(Vec<f64>, Vec<f64>)>,
}

impl CounterSeries {
    /// Whether it is a percentage or a ratio, which cannot be added up.
    pub fn is_rate(&self) -> bool {
        matches!(self.unit, "percent" | "ratio")
    }

    /// What the ratio of [`parts`](Self::parts) is multiplied by: 100 for a percentage, otherwise 1.
    pub fn scale(&self) -> f64 {
        if self.unit == "percent" { 100.0 } else { 1.0 }
    }

    /// Its value in one interval; `None` for a rate of nothing, such as a hit rate without requests.
    pub fn value(&self, sample: usize) -> Option<f64> {
        let idle = self.parts.as_ref().is_some_and(|(_, denominator)| denominator.get(sample) == Some(&0.0));
        self.values.get(sample).copied().filter(|value| !idle && value.is_finite())
    }

    /// Its value over several samples, each given with the share of it that counts.
    ///
    /// That is a sum, or for a rate a ratio of sums. A rate without [`parts`](Self::parts) gets the mean of its
    /// samples, which is an approximation.
    pub fn over(&self, samples: impl IntoIterator<Item = (usize, f64)>) -> Option<f64> {
        let mut above = 0.0;
        let mut below = 0.0;
        for (sample, share) in samples {
            let (numerator, denominator) = match &self.parts {
                Some((numerator, denominator)) => (numerator.get(sample)? * self.scale(), *denominator.get(sample)?),
                None => (*self.values.get(sample)?, 1.0),
            };
            above += share * numerator;
            below += share * denominator;
        }
        let value = if self.is_rate() { self.bounded(above / below) } else { above };
        (below > 0.0 && value.is_finite()).then_some(value)
    }

    fn bounded(&self, value: f64) -> f64 {
        if self.unit == "percent" { value.clamp(0.0, 100.0) } else { value }
    }

    fn rate(&self, numerator: f64, denominator: f64) -> f64 {
        if denominator > 0.0 { self.bounded(self.scale() * numerator / denominator) } else { 0.0 }
    }
}
