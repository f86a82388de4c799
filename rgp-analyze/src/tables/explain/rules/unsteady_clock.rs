//! The shader clock moved during the capture, or never came near its peak.

use crate::tables::explain::candidate::{Candidate, Candidates};
use crate::tables::explain::facts::Facts;
use crate::units::{frequency, percent};

/// Realtime samples step by up to 40 ns, which would be more than 2 % of a shorter event.
const MIN_EVENT_NS: i64 = 2_000;
/// The share of the time at either extreme that is passed over.
const OUTLIERS: f64 = 0.05;
const MAX_SPREAD: f64 = 1.1;
const MIN_OF_PEAK: f64 = 0.6;

const ADVICE: &str = "Warm the GPU up and hold its clocks still before comparing times: with amdgpu, write \
                      `profile_standard` or `profile_peak` to `power_dpm_force_performance_level`.";

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let peak = facts.context.profile()?.gpu.as_ref().and_then(|gpu| gpu.max_shader_clock_hz);
    let found = moved(facts).or_else(|| stayed_low(facts.summary.shader_clock_hz? as f64, peak? as f64));
    Ok(Vec::from_iter(found.map(|(title, evidence)| Candidate { stake: None, title, evidence, advice: ADVICE.into() })))
}

fn moved(facts: &Facts) -> Option<(String, String)> {
    let long = facts.events.iter().filter(|event| event.duration_ns >= Some(MIN_EVENT_NS));
    let mut clocks: Vec<_> =
        long.filter_map(|event| Some((event.shader_clock_hz?, event.event, event.attributed_ns?))).collect();
    clocks.sort_unstable();
    let outlying_ns = OUTLIERS * clocks.iter().map(|&(.., ns)| ns as f64).sum::<f64>();
    let past_outliers = |clocks: &mut dyn Iterator<Item = &(u64, u32, i64)>| {
        let mut passed_ns = 0.0;
        let mut inner = clocks.skip_while(|&&(.., ns)| {
            passed_ns += ns as f64;
            passed_ns <= outlying_ns
        });
        inner.next().map(|&(hz, event, _)| (hz as f64, event))
    };
    let ((low, slow), (high, fast)) = (past_outliers(&mut clocks.iter())?, past_outliers(&mut clocks.iter().rev())?);
    let evidence = format!("It ran at {} in event {slow} and at {} in event {fast}.", frequency(low), frequency(high));
    (high > MAX_SPREAD * low).then(|| ("The shader clock moved, so events' times are not comparable".into(), evidence))
}

fn stayed_low(measured: f64, peak: f64) -> Option<(String, String)> {
    let rate = frequency(measured);
    let share = percent(measured / peak);
    let most = frequency(peak);
    let evidence = format!("It ran at {rate}, {share} of the {most} that the file states as the GPU's highest.");
    (measured < MIN_OF_PEAK * peak).then(|| ("The shader clock was low, which makes times longer".into(), evidence))
}
