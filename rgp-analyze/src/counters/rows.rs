use std::sync::Arc;

use crate::table::table;

table! {
    /// What the hardware counted, by sample or over the capture, each event or each region. Counters cover the whole
    /// GPU, so an event's value is that of the time in which it ran. By time or in command order, then by counter.
    Counter in "counters" {
        /// Only by event: the event.
        event: Option<u32>,
        /// Only by event or region: the path of the labels.
        region: Option<Arc<str>>,
        /// The end of the sample's interval, or of the time that the value covers.
        time_ns: Option<i64> [Ns],
        /// The length of that time.
        duration_ns: Option<i64> [Ns],
        /// The counter's name, such as `L2 cache hit`; for a raw one its block and event, such as `GL2C 0x2B`.
        counter: Arc<str>,
        /// Its unit, such as `percent` (from 0 to 100), `bytes` or `items`.
        unit: Arc<str>,
        /// A sum, or for a rate a ratio of sums; a sample at an edge counts by its part inside. Null for a rate of
        /// nothing, such as a hit rate without requests.
        value: Option<f64>,
        /// For bytes: `value` over `duration_ns`.
        bytes_per_second: Option<f64> [BytesPerSecond],
        /// For traffic to video memory: that, over the GPU's peak bandwidth. Infinity Cache can take it above 1.
        peak_share: Option<f64> [Share],
        /// Not by sample: the samples that the value draws on.
        samples: Option<u64>,
        /// Not by sample: they are fewer than 8, so those at the edges, which also saw other times, weigh much.
        few_samples: Option<bool>,
        /// Only for events and regions: their attributed time over the busy time of their samples.
        own_share: Option<f64> [Share],
        /// Only for events and regions: other events' waves took more than 1 % of their samples' busy time.
        shared: Option<bool>,
        /// Not by sample: the value is a mean of rates because the file lacks their components, or the samples miss
        /// part of the work, or an event's waves are `approximate` or not `complete`.
        approximate: Option<bool>,
    }
}
