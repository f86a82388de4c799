//! A grid fills the GPU a little more than a whole number of times, so its last round leaves much of the GPU empty.

use rgp_format::Stage;

use crate::tables::events::Dispatch;
use crate::tables::explain::candidate::{Candidate, Candidates, Stake};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::fade_in;
use crate::tables::explain::shader::{ShaderRun, each_shader, wave_ns};
use crate::units::{count, counted, percent};

/// The shares of a dispatch's time that the last round leaves empty, over which the finding fades in. With many rounds
/// the waves fall out of step, and the little that is left is no matter of the grid's size.
const EMPTY_SHARE: [f64; 2] = [0.05, 0.12];
/// Of the waves that would fit. A dispatch that never has this many in flight is held back by something else.
const FULL: [f64; 2] = [0.75, 0.9];
const SIMDS_IN_A_UNIT: u64 = 4;

/// How the waves of a dispatch take turns on the traced engines.
struct Rounds {
    waves: u64,
    at_once: u64,
    group_waves: u64,
    /// The share of the dispatch's time that the last round's empty places come to, faded in.
    empty_share: f64,
}

impl Rounds {
    fn of(facts: &Facts, run: &ShaderRun) -> Option<Self> {
        let dispatch = facts.dispatch(run.row.event).filter(|row| row.complete && run.row.stage == Stage::Cs)?;
        let at_once = dispatch.peak_waves.filter(|&peak| peak > 0 && peak < run.row.waves)?;
        let room = facts.summary.wave_slots.zip(run.row.occupancy_limit).map(|(slots, limit)| slots as f64 * limit);
        let fullness = room.map_or(1.0, |room| fade_in(at_once as f64 / room, FULL));
        let empty_places = run.row.waves.next_multiple_of(at_once) - run.row.waves;
        let empty_ns = empty_places as f64 / at_once as f64 * run.row.mean_wave_ns?;
        let share = empty_ns / dispatch.duration_ns?.max(1) as f64;
        Some(Self {
            waves: run.row.waves,
            at_once,
            group_waves: group_waves(dispatch).unwrap_or(1),
            empty_share: share * fade_in(share, EMPTY_SHARE) * fullness,
        })
    }
}

fn group_waves(dispatch: &Dispatch) -> Option<u64> {
    Some(dispatch.workgroup_size?.div_ceil(dispatch.wave_size?.max(1)).max(1))
}

/// The attributed time that a run's last round wastes. Where other work fills the empty places, there is none.
pub(super) fn wasted_ns(facts: &Facts, run: &ShaderRun) -> f64 {
    let Some(rounds) = Rounds::of(facts, run) else { return 0.0 };
    let beyond_full_rounds = run.ns - wave_ns(&run.row) / rounds.at_once as f64;
    (rounds.empty_share * run.ns).min(beyond_full_rounds).max(0.0)
}

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    each_shader(facts, |shader| {
        let stake = Stake::of(shader.runs.iter().map(|run| (run.row.event, wasted_ns(facts, run))));
        let Some(stake) = stake else { return Ok(None) };
        let Some(worst) = shader.runs.iter().find(|run| Some(run.row.event) == stake.event) else { return Ok(None) };
        let Some(rounds) = Rounds::of(facts, worst) else { return Ok(None) };
        // Workgroups that share a saturated pipe run faster once they are fewer. One that has a unit to itself does not.
        let has_unit_alone =
            worst.row.waves_per_simd.is_some_and(|waves| SIMDS_IN_A_UNIT * waves < 2 * rounds.group_waves);
        let weight = if has_unit_alone { 1.0 } else { shader.room_for_waves(facts)? };
        Ok(Some(candidate(facts, worst, &rounds, stake.times(weight))))
    })
}

fn candidate(facts: &Facts, run: &ShaderRun, rounds: &Rounds, stake: Stake) -> Candidate {
    let groups = rounds.waves.div_ceil(rounds.group_waves);
    let at_once = rounds.at_once.div_ceil(rounds.group_waves);
    let fill = (rounds.waves % rounds.at_once) as f64 / rounds.at_once as f64;
    Candidate {
        stake: Some(stake),
        title: format!(
            "The last round of workgroups of {} is only {} full",
            facts.subject("dispatch", run.row.event),
            percent(fill)
        ),
        evidence: format!(
            "The traced engines ran {}, {} at a time. That takes {}, in which {} of the places stay empty.",
            counted(groups, "workgroup"),
            count(at_once),
            counted(rounds.waves.div_ceil(rounds.at_once), "round"),
            percent(1.0 - rounds.waves as f64 / rounds.waves.next_multiple_of(rounds.at_once) as f64),
        ),
        advice:
            "Choose a tile size whose grid fills the GPU a whole number of times, or many times over; share the last \
                 tiles among all units, as split-K and stream-K do; or let other work overlap the last round."
                .into(),
    }
}
