//! Counters as series over time.

use std::sync::Arc;

use rgp_analyze::{Capture, Error};

/// One counter's samples, in order of time.
#[derive(Debug)]
pub(crate) struct CounterTrack {
    pub(crate) name: Arc<str>,
    pub(crate) unit: Arc<str>,
    /// Value `i` covers the time from edge `i` to edge `i + 1`.
    pub(crate) edges: Vec<i64>,
    pub(crate) values: Vec<Option<f64>>,
}

impl CounterTrack {
    fn extend_to(&mut self, end: i64, value: Option<f64>) {
        if self.edges.last().is_some_and(|&last| last < end) {
            self.edges.push(end);
            self.values.push(value);
        }
    }
}

/// Every counter, in the file's order.
pub(crate) fn series(capture: &Capture) -> Result<Vec<CounterTrack>, Error> {
    let mut all: Vec<CounterTrack> = Vec::new();
    for sample in capture.counters()? {
        let Some((end, duration)) = sample.time_ns.zip(sample.duration_ns) else { continue };
        let start = end - duration;
        let index = all.iter().position(|series| series.name == sample.counter).unwrap_or(all.len());
        if index == all.len() {
            all.push(CounterTrack { name: sample.counter, unit: sample.unit, edges: vec![start], values: Vec::new() });
        }
        // Nothing is known about the time between samples that do not touch.
        all[index].extend_to(start, None);
        all[index].extend_to(end, sample.value);
    }
    Ok(all)
}
