//! Tables by time bucket, as layers of steps that a chart stacks.

use std::collections::BTreeMap;
use std::ops::Range;

use rgp_analyze::{Error, Table, Type, Value};

use crate::times;

/// Several quantities that change at the same times.
#[derive(Debug, Default)]
pub(crate) struct StackedSeries {
    /// Step `i` lasts from edge `i` to edge `i + 1`.
    pub(crate) edges: Vec<i64>,
    pub(crate) layers: Vec<StackLayer>,
}

#[derive(Debug)]
pub(crate) struct StackLayer {
    pub(crate) name: &'static str,
    pub(crate) values: Vec<f64>,
}

impl StackedSeries {
    /// A layer for each word of the enum column `key`, in the enum's order, from the column `value`. The table's rows
    /// must be in order of time.
    pub(crate) fn of(table: &Table, key: &str, value: &str) -> Result<Self, Error> {
        let words = match table.columns().iter().find(|column| column.name() == key).map(|column| column.kind()) {
            Some(Type::Enum(words)) => words,
            _ => &[],
        };
        let mut edges: Vec<i64> = Vec::new();
        let mut by_word: BTreeMap<Option<usize>, Vec<f64>> = BTreeMap::new();
        for (span, (key, value)) in times::spans(table)?.into_iter().zip(table.values(key)?.zip(table.values(value)?)) {
            let Some(span) = span else { continue };
            for edge in [span.start, span.end] {
                if edges.last().is_none_or(|&last| last < edge) {
                    edges.push(edge);
                }
            }
            let values = by_word.entry(words.iter().position(|&word| key == Value::Text(word))).or_default();
            values.resize(edges.len().saturating_sub(2), 0.0);
            values.push(value.as_f64().unwrap_or(0.0));
        }
        let mut layers = Vec::new();
        for (word, mut values) in by_word {
            values.resize(edges.len().saturating_sub(1), 0.0);
            layers.push(StackLayer { name: word.map_or("unknown", |word| words[word]), values });
        }
        Ok(Self { edges, layers })
    }

    /// Each step's time, with the sum of the layers in it.
    pub(crate) fn totals(&self) -> impl Iterator<Item = (Range<i64>, f64)> {
        let total = |step: usize| self.layers.iter().map(|layer| layer.values[step]).sum();
        self.edges.windows(2).enumerate().map(move |(step, edges)| (edges[0]..edges[1], total(step)))
    }
}
