//! Where each pass spends its time, and what it mostly waits for.

use rgp_format::Stage;
use rgp_format::sqtt::Launcher;

use super::passes::DrawRun;
use super::state::GraphicsState;
use crate::ids::EventNumber;
use crate::named_enum::named_enum;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::timeline::data::Timeline;
use crate::timeline::sweep;

named_enum! {
    /// What a pass mostly waits for.
    PassBound {
        /// The shaders before the rasteriser take most of its time.
        Geometry = "geometry",
        /// Its pixel shaders do.
        Pixel = "pixel",
        /// Few waves run for most of its span: too little work reaches the shaders.
        FrontEnd = "front_end",
    }
}

/// The graphics queue runs few waves while they fill less than this share of the slots. The figure is our choice.
const FEW_WAVES: f64 = 0.05;
/// While the compute queues fill this share of the slots, few graphics waves need not be the front end's fault.
const CROWDED: f64 = 0.5;

/// A tick is this many units. Integers keep the sums the same in whatever order edges of one time come.
const UNITS_PER_TICK: u64 = 1 << 40;

/// All are `None` for a pass whose waves took no time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PassCost {
    /// The parts of its attributed time that go to the stages before the rasteriser, and to pixel shaders.
    pub(crate) geometry_share: Option<f64>,
    pub(crate) pixel_share: Option<f64>,
    /// Also `None` if the GPU's size is not known.
    pub(crate) bound: Option<PassBound>,
}

// Each wave is counted in one account. These two come first, and then each pass has one for geometry and one for pixels.
const COMPUTE_QUEUES: u32 = 0;
const OTHER_GRAPHICS: u32 = 1;

fn account(pass: u32, is_pixel: bool) -> u32 {
    2 + 2 * pass + u32::from(is_pixel)
}

/// The cost of each pass.
pub(crate) fn pass_costs(timeline: &Timeline, state: &GraphicsState) -> Vec<PassCost> {
    if state.passes.is_empty() {
        return Vec::new();
    }
    let (earned, fed) = sweep_accounts(timeline, state);
    let cost = |(pass, run): (u32, &DrawRun)| {
        let geometry = earned[account(pass, false) as usize] as f64;
        let pixel = earned[account(pass, true) as usize] as f64;
        let Some(span) = run.worked(timeline).filter(|_| geometry + pixel > 0.0) else { return PassCost::default() };
        let bound = if 2 * fed.covers(span).0 < span.len().0 {
            PassBound::FrontEnd
        } else if geometry > pixel {
            PassBound::Geometry
        } else {
            PassBound::Pixel
        };
        PassCost {
            geometry_share: Some(geometry / (geometry + pixel)),
            pixel_share: Some(pixel / (geometry + pixel)),
            bound: timeline.wave_slots.map(|_| bound),
        }
    };
    (0..).zip(&state.passes).map(cost).collect()
}

/// Shares each instant among the waves in flight, as `attributed_ns` does. Gives what each account earned, and the times
/// in which the graphics queue did not lack waves.
fn sweep_accounts(timeline: &Timeline, state: &GraphicsState) -> (Vec<u128>, Spans) {
    let account_of =
        |launcher: Launcher, owner: Option<EventNumber>| match owner.and_then(|event| state.draw(event).pass) {
            Some(pass) => account(pass, launcher.stage() == Some(Stage::Ps)),
            None if launcher.queue().is_compute() => COMPUTE_QUEUES,
            None => OTHER_GRAPHICS,
        };
    let mut accounts = Vec::with_capacity(timeline.recordings.len());
    for recording in &timeline.recordings {
        let cohorts = recording.trace.cohorts.iter().zip(&recording.owners);
        accounts.push(cohorts.map(|(cohort, &owner)| account_of(cohort.launcher, owner)).collect());
    }

    let waves_for = |share: f64| (timeline.wave_slots.unwrap_or(0) as f64 * share).ceil() as i64;
    let few_waves = waves_for(FEW_WAVES);
    let crowded = waves_for(CROWDED);
    let mut earned = vec![0u128; account(state.passes.len() as u32, false) as usize];
    let mut fed: Vec<Span> = Vec::new();
    let mut graphics_waves = 0;
    let mut compute_waves = 0;
    let mut now = Ticks::ZERO;
    // What a wave would have earned by now, had it run from the start. A wave earns this at its end, less at its start.
    let mut integral = 0u128;
    sweep::for_each_edge(&timeline.recordings, &accounts, |time, rises, account| {
        let in_flight: i64 = graphics_waves + compute_waves;
        if time > now && in_flight > 0 {
            integral += (time - now).0 as u128 * u128::from(UNITS_PER_TICK / in_flight as u64);
            if graphics_waves >= few_waves || compute_waves >= crowded {
                match fed.last_mut() {
                    Some(last) if last.end == now => last.end = time,
                    _ => fed.push(Span { start: now, end: time }),
                }
            }
        }
        now = time;
        let sum = &mut earned[account as usize];
        *sum = if rises { sum.wrapping_sub(integral) } else { sum.wrapping_add(integral) };
        let waves = if account == COMPUTE_QUEUES { &mut compute_waves } else { &mut graphics_waves };
        *waves += if rises { 1 } else { -1 };
    });
    (earned, fed.into_iter().collect())
}
