//! Where the samples lie on the time line, and sums over any stretch of them.

use std::ops::Range;

use rgp_format::container::CounterSeries;

use crate::span::Span;
use crate::time::Ticks;

/// A place among the samples: so many whole ones, and a part of the next.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Position {
    whole: usize,
    part: f64,
}

/// The samples between two positions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Stretch(Position, Position);

impl Stretch {
    pub(crate) fn whole(samples: Range<usize>) -> Self {
        Self(Position { whole: samples.start, part: 0.0 }, Position { whole: samples.end, part: 0.0 })
    }

    /// The samples that count, if only in part.
    pub(crate) fn touched(self) -> Range<usize> {
        self.0.whole..self.1.whole + usize::from(self.1.part > 0.0)
    }
}

/// The samples' intervals, each beginning where the one before ends.
pub(crate) struct Intervals {
    /// In order, and one more than there are samples.
    edges: Vec<Ticks>,
}

impl Intervals {
    /// The first sample has no stated start, so it is taken to be as long as the second.
    pub(crate) fn new(ends: &[Ticks]) -> Option<Self> {
        let (&first, &second) = (ends.first()?, ends.get(1)?);
        let edges = std::iter::once(first - (second - first).max(Ticks::ZERO)).chain(ends.iter().copied());
        let ordered = edges.scan(Ticks::MIN, |latest, edge| {
            *latest = edge.max(*latest);
            Some(*latest)
        });
        Some(Self { edges: ordered.collect() })
    }

    pub(crate) fn span(&self, samples: Range<usize>) -> Span {
        Span { start: self.edges[samples.start], end: self.edges[samples.end] }
    }

    pub(crate) fn hull(&self) -> Span {
        self.span(0..self.edges.len() - 1)
    }

    /// `None` if no sampled time lies in `span`.
    pub(crate) fn stretch(&self, span: Span) -> Option<Stretch> {
        let span = span.within(self.hull());
        (!span.is_instant()).then(|| Stretch(self.position(span.start), self.position(span.end)))
    }

    fn position(&self, time: Ticks) -> Position {
        let whole = self.edges[1..].partition_point(|&end| end <= time);
        let start = self.edges[whole];
        let part = self.edges.get(whole + 1).map_or(0.0, |&end| (time - start).as_f64() / (end - start).as_f64());
        Position { whole, part }
    }
}

/// No hardware counts this much in an interval. A damaged value above it would swamp all later running sums.
const MAX_PER_SAMPLE: f64 = 1e15;

/// A counter's running sums, which give [`CounterSeries::over`] for any stretch in constant time.
pub(crate) struct Sums<'a> {
    counter: &'a CounterSeries,
    /// Before each sample and after the last: the sums of the numerator, the denominator and the unusable samples.
    before: Vec<[f64; 3]>,
}

impl<'a> Sums<'a> {
    pub(crate) fn new(counter: &'a CounterSeries) -> Self {
        let mut before = vec![[0.0; 3]];
        for sample in 0..counter.values.len() {
            let sums = before[sample];
            let terms = terms(counter, sample);
            before.push(std::array::from_fn(|term| sums[term] + terms[term]));
        }
        Self { counter, before }
    }

    pub(crate) fn over(&self, stretches: &[Stretch]) -> Option<f64> {
        value_of(self.counter, self.terms_over(stretches)?)
    }

    /// The sums of the numerator, the denominator and the unusable samples.
    pub(super) fn terms_over(&self, stretches: &[Stretch]) -> Option<[f64; 3]> {
        let mut sums = [0.0; 3];
        for &Stretch(from, to) in stretches {
            let start = self.before.get(from.whole)?;
            let end = self.before.get(to.whole)?;
            let first = terms(self.counter, from.whole);
            let last = terms(self.counter, to.whole);
            for (term, sum) in sums.iter_mut().enumerate() {
                *sum += (end[term] - start[term]) + (to.part * last[term] - from.part * first[term]);
            }
        }
        Some(sums)
    }
}

pub(super) fn value_of(counter: &CounterSeries, [above, below, unusable]: [f64; 3]) -> Option<f64> {
    (below > 0.0 && unusable == 0.0).then(|| match counter.unit {
        "percent" => (100.0 * above / below).clamp(0.0, 100.0),
        _ if counter.is_rate() => above / below,
        _ => above,
    })
}

fn terms(counter: &CounterSeries, sample: usize) -> [f64; 3] {
    let pair = match &counter.parts {
        Some((above, below)) => above.get(sample).copied().zip(below.get(sample).copied()),
        None => counter.values.get(sample).map(|value| (value / counter.scale(), 1.0)),
    };
    match pair {
        Some((above, below)) if above.abs() < MAX_PER_SAMPLE && below.abs() < MAX_PER_SAMPLE => [above, below, 0.0],
        _ => [0.0, 0.0, 1.0],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counter(unit: &'static str, values: Vec<f64>, parts: Option<(Vec<f64>, Vec<f64>)>) -> CounterSeries {
        let mut counter = CounterSeries::default();
        counter.unit = unit;
        counter.values = values;
        counter.parts = parts;
        counter
    }

    #[test]
    fn running_sums_agree_with_adding_up_each_sample() {
        let mut random = fastrand::Rng::with_seed(4);
        let ends: Vec<_> = (0..40).map(|sample| Ticks(100 * sample + random.i64(0..90))).collect();
        let mut series = |most| (0..40).map(|_| f64::from(random.u32(0..most) * random.u32(0..2))).collect::<Vec<_>>();
        let counters = [
            counter("bytes", series(9000), None),
            counter("percent", series(100), None),
            counter("percent", series(100), Some((series(50), series(500)))),
            counter("ratio", series(100), Some((series(500), series(50)))),
        ];
        let intervals = Intervals::new(&ends).unwrap();
        for _ in 0..500 {
            let start = Ticks(random.i64(-300..4200));
            let span = Span { start, end: start + Ticks(random.i64(0..700)) };
            let shares = (0..40).map(|sample| (sample, intervals.span(sample..sample + 1)));
            let shares = shares.map(|(sample, own)| (sample, own.within(span).len().as_f64() / own.len().as_f64()));
            for counter in &counters {
                let fast = Sums::new(counter).over(intervals.stretch(span).as_slice());
                let plain = counter.over(shares.clone());
                assert_eq!(fast.is_some(), plain.is_some(), "{span:?}");
                assert!((fast.unwrap_or(0.0) - plain.unwrap_or(0.0)).abs() < 1e-6, "{span:?}: {fast:?}, {plain:?}");
            }
        }
    }

    #[test]
    fn a_damaged_value_spoils_only_the_stretches_that_hold_it() {
        let counter = counter("bytes", vec![1.0, f64::NAN, 2.0, 1e300, 3.0, 4.0], None);
        let values = [0..1, 0..2, 2..3, 3..5, 4..6].map(|samples| Sums::new(&counter).over(&[Stretch::whole(samples)]));
        assert_eq!(values, [Some(1.0), None, Some(2.0), None, Some(7.0)]);
    }

    #[test]
    fn timestamps_that_go_backwards_or_stand_still_give_empty_intervals() {
        let intervals = Intervals::new(&[10, 20, 20, 5, 30].map(Ticks)).unwrap();
        assert_eq!(intervals.edges, [0, 10, 20, 20, 20, 30].map(Ticks));
        assert_eq!(intervals.stretch(Span { start: Ticks(15), end: Ticks(25) }).unwrap().touched(), 1..5);
    }
}
