//! Counters that the driver or AMD's tools have already derived.

use std::collections::HashSet;

use super::CounterSeries;
use crate::container::parse::Array;
use crate::container::system::stated;

const UNITS: [&str; 8] = ["ratio", "percent", "cycles", "milliseconds", "bytes", "items", "kilobytes", "nanoseconds"];
/// Known counters have up to three.
const MAX_COMPONENTS: usize = 4;

/// A derived counter or component, as either container stores it.
#[derive(Clone, Copy)]
pub(in crate::container) struct StoredCounter<'a> {
    pub(in crate::container) name: &'a [u8],
    pub(in crate::container) description: &'a [u8],
    pub(in crate::container) unit: Option<u32>,
    pub(in crate::container) values: Array<'a, f64>,
}

struct Component {
    name: String,
    values: Vec<f64>,
}

impl StoredCounter<'_> {
    pub(in crate::container) fn finish(
        self,
        group: Option<&[u8]>,
        components: impl Iterator<Item = Self>,
    ) -> CounterSeries {
        let mut counter = CounterSeries {
            name: text(self.name),
            unit: self.unit.and_then(|unit| UNITS.get(unit as usize)).unwrap_or(&"unknown"),
            group: group.map(text).and_then(stated),
            description: stated(text(self.description)),
            values: self.values.iter().collect(),
            ..CounterSeries::default()
        };
        if counter.is_rate() {
            let component = |stored: Self| Component {
                name: text(stored.name).to_lowercase(),
                values: stored.values.iter().collect(),
            };
            counter.settle_rate(components.take(MAX_COMPONENTS).map(component).collect());
        }
        counter
    }
}

/// Texts are cut at a length that no real one has, since every member of a group repeats its name.
fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(1024)]).trim_matches(['\0', ' ', '\n']).to_owned()
}

impl CounterSeries {
    fn settle_rate(&mut self, mut components: Vec<Component>) {
        let named = |word| components.iter().position(|component| component.name.contains(word));
        if let (Some(requests), Some(hits), Some(misses)) = (named("request"), named("hit"), named("miss")) {
            // A miss can be counted a sample after its request, and Mesa subtracts without a sign.
            for sample in 0..self.values.len() {
                let value = |component: usize| components[component].values.get(sample).copied();
                if let (Some(requested), Some(hit), Some(missed)) = (value(requests), value(hits), value(misses))
                    && hit > requested
                {
                    components[hits].values[sample] = requested - missed;
                    self.values[sample] = self.rate(requested - missed, requested);
                }
            }
        }
        // The file does not say which component is which, and AMD's formulas are not Mesa's. So the likeliest pair
        // by name is taken, and only if it reproduces the counter.
        components.sort_by_key(|component| match component.name.as_str() {
            name if name.contains("request") || name.contains("gpu busy") => 0,
            name if name.contains("hit") => 1,
            _ => 2,
        });
        let pairs = (0..components.len()).flat_map(|below| (0..components.len()).map(move |above| (above, below)));
        self.parts = pairs
            .filter(|(above, below)| above != below)
            .map(|(above, below)| (&components[above].values, &components[below].values))
            .find(|(above, below)| self.is_ratio_of(above, below))
            .map(|(above, below)| (above.clone(), below.clone()));
        self.values = self.values.iter().map(|&value| self.bounded(value)).collect();
    }

    /// Allows for a numerator that was rounded to a whole count, and for a value of single precision.
    fn is_ratio_of(&self, above: &[f64], below: &[f64]) -> bool {
        let agrees = |((&value, &above), &below): ((&f64, &f64), &f64)| {
            let error = (self.bounded(value) - self.rate(above, below)).abs() / self.scale();
            below == 0.0 || error <= 1.0 / below + 1e-4
        };
        above.len() == self.values.len()
            && below.len() == above.len()
            && self.values.iter().zip(above).zip(below).all(agrees)
    }

    /// Tells counters of one name apart by their place in the list.
    pub(in crate::container) fn make_names_unique(counters: &mut [Self]) {
        let mut seen = HashSet::new();
        for (index, counter) in counters.iter_mut().enumerate() {
            while !seen.insert(counter.name.clone()) {
                counter.name = format!("{} ({index})", counter.name);
            }
        }
    }
}
