//! The counters show video memory near its peak bandwidth.

use crate::tables::events::Event;
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::fade_in;
use crate::units::percent;

/// Memory does not reach its nominal peak in practice. The finding fades in over these shares of it.
const OF_PEAK: [f64; 2] = [0.65, 0.75];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    Ok(facts.programs().filter_map(|events| examine(facts, &events)).collect())
}

/// Bytes a second, and their share of the peak.
fn traffic(facts: &Facts, event: u32) -> Option<(f64, f64)> {
    let of = |name| facts.counter(event, name).and_then(|row| row.bytes_per_second.zip(row.peak_share));
    let both_ways = || of("Fetch size").zip(of("Write size")).map(|(read, write)| (read.0 + write.0, read.1 + write.1));
    of("Local video memory bytes").or_else(both_ways)
}

fn examine(facts: &Facts, events: &[&Event]) -> Option<Candidate> {
    let at_stake = |event: &&Event| {
        let (_, share) = traffic(facts, event.event)?;
        Some((event.event, event.attributed_ns? as f64 * fade_in(share, OF_PEAK)))
    };
    let stake = Stake::of(events.iter().filter_map(at_stake))?;
    let worst = stake.event?;
    let (rate, share) = traffic(facts, worst)?;
    Some(Candidate {
        stake: Some(stake),
        title: format!("Memory bandwidth is likely to limit {}", facts.pipeline_subject(worst, [worst])),
        evidence: format!(
            "While it ran, {:.0} GB/s went past L2: {} of the memory's peak, though an Infinity Cache may serve some.{}",
            rate / 1e9,
            percent(share),
            facts.hit_rates(worst),
        ),
        advice: "Move fewer bytes: smaller or compressed formats, fused passes, or tiles that stay in L2. More waves \
                 or less arithmetic will not help while this holds."
            .into(),
    })
}
