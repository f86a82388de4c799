//! Raw hardware counters, and Mesa's formulas for deriving named ones from them.

use std::collections::BTreeMap;

use super::events::CounterEvent::{self, *};
use super::events::block_name;
use super::{CounterSeries, Counters};
use crate::Gfx;
use crate::container::records::SpmCounter;
use crate::container::{GpuInfo, Problem};
use crate::diagnostic::DiagnosticCode;

/// A weighted sum of events. Those that a generation does not have are left out.
type Terms = &'static [(f64, CounterEvent)];

enum Formula {
    Percent(Terms, Terms),
    /// A percentage whose numerator is divided by the number of SIMDs.
    PercentPerSimd(Terms, Terms),
    Sum(&'static str, Terms),
}

const BUSY: Terms = &[(1.0, GpuBusyCycles)];

/// Group, name and formula. The names are those in Mesa's files, spelling included.
#[rustfmt::skip]
const FORMULAS: [(&str, &str, Formula); 15] = [
    ("Cache", "Instruction cache hit", Formula::Percent(
        &[(1.0, InstructionHits)], &[(1.0, InstructionHits), (1.0, InstructionMisses), (1.0, InstructionRepeatedMisses)])),
    ("Cache", "Scalar cache hit", Formula::Percent(
        &[(1.0, ScalarHits)], &[(1.0, ScalarHits), (1.0, ScalarMisses), (1.0, ScalarRepeatedMisses)])),
    ("Cache", "L0 cache hit", Formula::Percent(&[(1.0, L0Requests), (-1.0, L0Misses)], &[(1.0, L0Requests)])),
    ("Cache", "L1 cache hit", Formula::Percent(&[(1.0, L1Requests), (-1.0, L1Misses)], &[(1.0, L1Requests)])),
    ("Cache", "L2 cache hit", Formula::Percent(&[(1.0, L2Requests), (-1.0, L2Misses)], &[(1.0, L2Requests)])),
    ("LDS", "LDS Bank Conflict", Formula::PercentPerSimd(&[(1.0, LdsConflictCycles)], BUSY)),
    ("Memory (bytes)", "Fetch size", Formula::Sum(
        "bytes", &[(32.0, Reads32), (64.0, Reads64), (96.0, Reads96), (128.0, Reads128), (256.0, Reads256)])),
    // All writes have 32 bytes, and those of 64 have 32 more.
    ("Memory (bytes)", "Write size", Formula::Sum("bytes", &[(32.0, Writes), (32.0, Writes64)])),
    ("Memory (bytes)", "Local video memory bytes", Formula::Sum("bytes", &[(32.0, VramTraffic), (32.0, VramWrites)])),
    ("Memory (bytes)", "PCIe bytes", Formula::Sum("bytes", &[(32.0, PcieTraffic), (32.0, PcieWrites)])),
    ("Memory (%)", "Memory unity busy", Formula::Percent(&[(1.0, AddressUnitBusyCycles)], BUSY)),
    ("Memory (%)", "Memory unit stalled", Formula::Percent(&[(1.0, L0StallCycles)], BUSY)),
    ("Memory (%)", "WriteUnitStalled", Formula::Percent(&[(1.0, WriteStallCycles)], BUSY)),
    ("Ray tracing", "Ray-box tests", Formula::Sum("items", &[(1.0, BoxTests16), (1.0, BoxTests32)])),
    ("Ray tracing", "Ray-triangle tests", Formula::Sum("items", &[(1.0, TriangleTests)])),
];

/// The instances of one event, combined sample by sample.
struct EventSeries {
    sums: Vec<f64>,
    maxima: Vec<u32>,
    instances: u32,
}

/// The raw counters of a capture, by block and event.
pub(in crate::container) struct RawCounters {
    timestamps: Vec<u64>,
    interval_cycles: u32,
    series: BTreeMap<(u32, u32), EventSeries>,
    saturated: usize,
}

impl RawCounters {
    pub(in crate::container) fn new(timestamps: Vec<u64>, interval_cycles: u32) -> Self {
        Self { timestamps, interval_cycles, series: BTreeMap::new(), saturated: 0 }
    }

    /// Adds an instance. Returns false, and adds nothing, if it lacks a value for some sample.
    pub(in crate::container) fn add(&mut self, counter: &SpmCounter<'_>) -> bool {
        let samples = self.timestamps.len();
        if counter.values.iter().len() < samples {
            return false;
        }
        // Without its event a counter means nothing.
        let Some(event) = counter.event else { return true };
        let empty = || EventSeries { sums: vec![0.0; samples], maxima: vec![0; samples], instances: 0 };
        let series = self.series.entry((counter.block, event)).or_insert_with(empty);
        series.instances += 1;
        let highest = counter.values.highest_possible();
        for ((sum, maximum), value) in series.sums.iter_mut().zip(&mut series.maxima).zip(counter.values.iter()) {
            *sum += f64::from(value);
            *maximum = value.max(*maximum);
            self.saturated += usize::from(value == highest);
        }
        true
    }

    /// Each event, summed over its instances.
    pub(in crate::container) fn summed(mut self) -> Option<Counters> {
        let counter = |((block, event), series): ((u32, u32), EventSeries)| CounterSeries {
            name: format!("{} {event:#04X}", block_name(block)),
            unit: "items",
            group: Some(block_name(block)),
            description: Some(format!("The sum over the {} sampled instances.", series.instances)),
            hardware: Some((block, event)),
            values: series.sums,
            parts: None,
        };
        let counters = std::mem::take(&mut self.series).into_iter().map(counter).collect();
        self.finish(counters)
    }

    /// Every named counter all of whose events were sampled.
    pub(in crate::container) fn derived(self, gfx: Option<Gfx>, gpu: Option<&GpuInfo>) -> Option<Counters> {
        let gfx = gfx?;
        let simds = 2.0 * gpu.iter().flat_map(|gpu| &gpu.compute_units).map(|&units| f64::from(units)).sum::<f64>();
        let derive = |(group, name, formula): &(&str, &str, Formula)| {
            let named = CounterSeries {
                name: (*name).to_owned(),
                group: Some((*group).to_owned()),
                ..CounterSeries::default()
            };
            let (above, below, factor) = match *formula {
                Formula::Sum(unit, terms) => {
                    return Some(CounterSeries { unit, values: self.sum(terms, 1.0, gfx)?, ..named });
                }
                Formula::Percent(above, below) => (above, below, 1.0),
                Formula::PercentPerSimd(above, below) => (above, below, (simds > 0.0).then(|| 1.0 / simds)?),
            };
            let above = self.sum(above, factor, gfx)?;
            let below = self.sum(below, 1.0, gfx)?;
            let counter = CounterSeries { unit: "percent", ..named };
            let values = above.iter().zip(&below).map(|(&above, &below)| counter.rate(above, below)).collect();
            Some(CounterSeries { values, parts: Some((above, below)), ..counter })
        };
        let counters = FORMULAS.iter().filter_map(derive).collect();
        self.finish(counters)
    }

    fn sum(&self, terms: Terms, factor: f64, gfx: Gfx) -> Option<Vec<f64>> {
        let mut total = None;
        for (weight, event, key) in terms.iter().filter_map(|&(weight, event)| Some((weight, event, event.on(gfx)?))) {
            let series = self.series.get(&key)?;
            let total = total.get_or_insert_with(|| vec![0.0; self.timestamps.len()]);
            for ((total, &sum), &maximum) in total.iter_mut().zip(&series.sums).zip(&series.maxima) {
                *total += factor * weight * if event.is_concurrent() { f64::from(maximum) } else { sum };
            }
        }
        total
    }

    fn finish(self, counters: Vec<CounterSeries>) -> Option<Counters> {
        let saturated = (self.saturated > 0).then(|| {
            let message = format!(
                "{} raw counter values are the highest that fit, so the true counts may be higher; sample more often",
                self.saturated
            );
            Problem::new(DiagnosticCode::CountersSaturated, message)
        });
        Counters::new(self.timestamps, self.interval_cycles, counters, saturated.into_iter().collect())
    }
}
