//! Derived counters, from the memory instructions of the waves in flight.

use super::pipeline::Compiled;
use crate::{Counters, Gpu, Series};

const PERCENT: u32 = 1;
const CYCLES: u32 = 2;
const BYTES: u32 = 4;
const ITEMS: u32 = 5;
/// Cache lines that a wave's load touches, and their size.
const LINES: f64 = 4.0;
const LINE_BYTES: f64 = 128.0;

#[derive(Debug)]
pub(super) struct Sampler {
    pub(super) counters: Counters,
    /// For each shader: its waves in flight, and the sum of wave ends less the sum of starts since the last sample.
    waves: Vec<(i64, i64)>,
}

impl Sampler {
    pub(super) fn new(interval: u32, shaders: usize) -> Self {
        let series =
            |name, unit, components: &[u32]| Series { name, unit, components: components.to_vec(), values: vec![] };
        let counters = vec![
            series("L0 cache hit", PERCENT, &[0, 1, 2]),
            series("L2 cache hit", PERCENT, &[3, 4, 5]),
            series("LDS Bank Conflict", PERCENT, &[6, 7]),
            series("Fetch size", BYTES, &[]),
            series("Write size", BYTES, &[]),
            series("Local video memory bytes", BYTES, &[]),
            series("Memory unit busy", PERCENT, &[6, 8]),
        ];
        let cache = ["Requests", "Hits", "Misses"].repeat(2).into_iter().map(|name| series(name, ITEMS, &[]));
        let cycles =
            ["Gpu Busy Cycles", "LDS Busy Cycles", "Memory unit busy cycles"].map(|name| series(name, CYCLES, &[]));
        let groups =
            vec![("Cache", vec![0, 1]), ("LDS", vec![2]), ("Memory (bytes)", vec![3, 4, 5]), ("Memory (%)", vec![6])];
        let components = cache.chain(cycles).collect();
        Self {
            counters: Counters { interval, timestamps: vec![], groups, counters, components },
            waves: vec![(0, 0); shaders],
        }
    }

    /// A wave starts (1) or ends (-1).
    pub(super) fn count(&mut self, shader: usize, now: u64, change: i64) {
        let (in_flight, clocks) = &mut self.waves[shader];
        *in_flight += change;
        *clocks -= change * now as i64;
    }

    /// Closes an interval at `now`, and keeps it if it has a timestamp.
    pub(super) fn sample(&mut self, gpu: &Gpu, shaders: &[Compiled], now: u64, timestamp: Option<u64>) {
        let mut sums = [0.0; 5];
        for ((in_flight, clocks), Compiled { traffic, hit_rates: [l0, l2], .. }) in self.waves.iter_mut().zip(shaders) {
            let lived = (*clocks + *in_flight * now as i64) as f64;
            *clocks = -*in_flight * now as i64;
            let reads = LINES * traffic.reads;
            let rates = [reads, reads * (1.0 - l0), reads * (1.0 - l0) * (1.0 - l2), 2.0 * traffic.writes, traffic.lds];
            for (sum, rate) in sums.iter_mut().zip(rates) {
                *sum += lived * rate;
            }
        }
        let Some(timestamp) = timestamp else { return };
        let [requests, l0_misses, l2_misses, writes, lds] = sums.map(f64::round);
        let busy = if requests + writes + lds > 0.0 { f64::from(self.counters.interval) } else { 0.0 };
        let units = f64::from(gpu.engines) * f64::from(gpu.arrays * gpu.units);
        let conflicts = (lds / units).round().min(busy);
        let memory = (4.0 * (requests + writes) / units).round().min(busy);
        let percent = |part: f64, whole: f64| if whole == 0.0 { 0.0 } else { 100.0 * part / whole };
        let l0_hits = requests - l0_misses;
        let l2_hits = l0_misses - l2_misses;
        let fetched = LINE_BYTES * l2_misses;
        let written = LINE_BYTES * writes;
        let ratios = [percent(l0_hits, requests), percent(l2_hits, l0_misses), percent(conflicts, busy)];
        let values = ratios.into_iter().chain([fetched, written, fetched + written, percent(memory, busy)]);
        let values =
            values.chain([requests, l0_hits, l0_misses, l0_misses, l2_hits, l2_misses, busy, conflicts, memory]);
        let Counters { timestamps, counters, components, .. } = &mut self.counters;
        timestamps.push(timestamp);
        for (series, value) in counters.iter_mut().chain(components).zip(values) {
            series.values.push(value);
        }
    }
}
