//! A few waves of a dispatch run on in an otherwise empty GPU.

use super::partial_round;
use crate::query::Query;
use crate::tables::events::Dispatch;
use crate::tables::explain::candidate::{Candidate, Candidates, MIN_SHARE, Stake};
use crate::tables::explain::facts::{Facts, read};
use crate::tables::explain::kernel::fade_in;
use crate::tables::explain::shader::{ShaderRun, each_shader, wave_ns};
use crate::tables::occupancy;
use crate::tables::occupancy::Occupancy;
use crate::units::{count, counted, percent};

/// The tail is the end of a dispatch with at most this share of its peak in flight.
const FEW: f64 = 0.1;
/// Of the dispatch's duration. The finding fades in over this range.
const TAIL: [f64; 2] = [0.2, 0.3];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    each_shader(facts, |shader| {
        let stake = Stake::of(shader.runs.iter().filter_map(|run| waste(facts, run)));
        let Some(stake) = stake else { return Ok(None) };
        let stake = Some(stake.times(shader.room_for_waves(facts)?)).filter(|stake| facts.share(stake.ns) >= MIN_SHARE);
        let Some(worst) = stake.as_ref().and_then(|stake| facts.dispatch(stake.event?)) else { return Ok(None) };
        // A low mean has other causes too, so the worst event's curve decides.
        let curve = read::<Occupancy>(facts.context, &Query::default().event(worst.event), occupancy::build)?.to_vec();
        Ok(tail(facts, worst, &curve).map(|(share, evidence)| Candidate {
            stake: stake.map(|stake| stake.times(fade_in(share, TAIL))),
            title: format!("A few waves of {} run on long after the rest", facts.subject("dispatch", worst.event)),
            evidence,
            advice: format!(
                "Bound or split the longest work items, start them first, or let other work overlap the tail. \
                 `rgp waves --event {}` shows the stragglers.",
                worst.event
            ),
        }))
    })
}

/// The attributed time beyond what the waves would take at their peak, less what the grid's size explains. Where other work
/// fills the tail, there is none.
fn waste(facts: &Facts, run: &ShaderRun) -> Option<(u32, f64)> {
    let peak = facts.dispatch(run.row.event).filter(|dispatch| dispatch.complete)?.peak_waves? as f64;
    let wasted_ns = run.ns - wave_ns(&run.row) / peak - partial_round::wasted_ns(facts, run);
    (FEW * peak >= 1.0).then_some((run.row.event, wasted_ns * fade_in(wasted_ns / run.ns, TAIL)))
}

/// The tail's share of the dispatch, and the evidence.
fn tail(facts: &Facts, dispatch: &Dispatch, curve: &[Occupancy]) -> Option<(f64, String)> {
    let peak = dispatch.peak_waves?;
    let duration_ns = dispatch.duration_ns? as f64;
    let tail = || curve.iter().rev().take_while(|bucket| bucket.mean_waves <= FEW * peak as f64);
    let tail_ns = (dispatch.end_ns? - tail().last()?.start_ns?) as f64;
    let left = tail().map(|bucket| bucket.mean_waves).sum::<f64>() / tail().count() as f64;
    let share = tail_ns / duration_ns;
    (share > TAIL[0]).then(|| {
        let evidence = format!(
            "In the last {} of its {} ({}), it had {} in flight on average, after a peak of {}.",
            facts.time(tail_ns),
            facts.time(duration_ns),
            percent(share),
            counted(left.round() as u64, "wave"),
            count(peak),
        );
        (share, evidence)
    })
}
