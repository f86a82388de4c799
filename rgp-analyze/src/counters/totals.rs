//! Each counter's value over all files of a capture.

use rgp_format::container::CounterSeries;

use super::groups::Group;
use super::samples::{Sums, value_of};

/// Takes one file at a time, and keeps none of its samples.
#[derive(Default)]
pub(crate) struct CounterTotals {
    group: Option<Group>,
    totals: Vec<CounterTotal>,
    files: usize,
}

struct CounterTotal {
    /// Without its samples.
    counter: CounterSeries,
    terms: [f64; 3],
    files: usize,
}

/// The terms of a sample that makes the total unknown.
const UNUSABLE: [f64; 3] = [0.0, 0.0, 1.0];

impl CounterTotals {
    /// `group` is the part of the file that counts, if any does.
    pub(crate) fn add(&mut self, group: Option<Group>, counters: &[CounterSeries]) {
        for counter in counters {
            let terms = group.as_ref().map(|group| Sums::new(counter).terms_over(&group.stretches).unwrap_or(UNUSABLE));
            let is_same = |total: &CounterTotal| {
                let known = &total.counter;
                (&known.name, known.unit, known.parts.is_some())
                    == (&counter.name, counter.unit, counter.parts.is_some())
            };
            let index = self.totals.iter().position(is_same).unwrap_or(self.totals.len());
            if index == self.totals.len() {
                let mut counter = counter.clone();
                counter.values = Vec::new();
                counter.parts = counter.parts.map(|_| Default::default());
                self.totals.push(CounterTotal { counter, terms: [0.0; 3], files: 0 });
            }
            if let Some(terms) = terms {
                let total = &mut self.totals[index];
                total.terms = std::array::from_fn(|term| total.terms[term] + terms[term]);
                total.files += 1;
            }
        }
        if let Some(group) = group {
            self.files += 1;
            self.group = Some(match self.group.take() {
                Some(earlier) => earlier.then(group),
                None => group,
            });
        }
    }

    /// The one group, and each counter with its value. That is null for a counter that only some files have.
    pub(crate) fn finish(self) -> (Option<Group>, Vec<(CounterSeries, Option<f64>)>) {
        let with_value = |total: CounterTotal| {
            let value = value_of(&total.counter, total.terms).filter(|_| total.files == self.files);
            (total.counter, value)
        };
        (self.group, self.totals.into_iter().map(with_value).collect())
    }
}
