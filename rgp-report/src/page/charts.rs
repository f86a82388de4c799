//! Series over time, in the compact form that `web/src/frame/model.js` reads.

use serde_json::{Value as Json, json};

use crate::counters::CounterTrack;
use crate::stacked::StackedSeries;

pub(super) fn stacked(series: &StackedSeries) -> Json {
    let mut layers = Vec::new();
    for layer in series.layers.iter().filter(|layer| layer.values.iter().any(|&value| value > 0.0)) {
        let mut described = json!({ "name": layer.name });
        described["values"] = layer.values.iter().copied().map(rounded).collect();
        layers.push(described);
    }
    let mut described = json!({ "edges": differences(series.edges.iter().copied()) });
    described["layers"] = layers.into();
    described
}

/// Past `max_samples` over all counters, neighbouring samples are averaged.
pub(super) fn counters(all: &[CounterTrack], max_samples: usize) -> Json {
    let merged = all.iter().map(|series| series.values.len()).sum::<usize>().div_ceil(max_samples).max(1);
    let mean =
        |group: &[Option<f64>]| rounded(group.iter().flatten().sum::<f64>() / group.iter().flatten().count() as f64);
    let describe = |series: &CounterTrack| {
        let starts = series.edges.iter().take(series.values.len()).step_by(merged);
        json!({
            "name": &*series.name,
            "unit": &*series.unit,
            "merged": merged,
            "edges": differences(starts.chain(series.edges.last()).copied()),
            "values": series.values.chunks(merged).map(mean).collect::<Json>(),
        })
    };
    all.iter().map(describe).collect()
}

/// Each time less the one before, which compresses to almost nothing.
fn differences(times: impl Iterator<Item = i64>) -> Json {
    let mut differences = Vec::new();
    let mut last = 0;
    for time in times {
        differences.push(time - last);
        last = time;
    }
    differences.into()
}

/// Four significant digits are more than a chart or its tooltip shows. What is not a number becomes null.
fn rounded(value: f64) -> Json {
    if value == 0.0 {
        return 0.into();
    }
    format!("{value:.3e}").parse::<f64>().ok().into()
}
