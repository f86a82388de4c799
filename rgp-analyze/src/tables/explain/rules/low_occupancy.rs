//! A shader's resources keep waves out, and there were waves waiting to come in.

use rgp_format::code::Resources;
use rgp_format::isa::Category;
use rgp_format::occupancy::{Hardware, Limiter};

use crate::span::{Span, Spans};
use crate::tables::explain::candidate::{Candidate, Candidates};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::fade_in;
use crate::tables::explain::shader::{ShaderUse, each_shader, wave_ns};
use crate::tables::stages::EventStage;
use crate::time::Ticks;
use crate::units::{bytes, percent};

/// Above half of the slots, more waves seldom pay for the registers that they take away.
const MAX_LIMIT: f64 = 0.5;
/// The limit comes to bind as the waves in flight reach these shares of it, on average.
const BINDING: [f64; 2] = [0.5, 0.7];
/// More waves hide waits and nothing else. Shares of the waves' lives.
const WAITING: [f64; 2] = [0.1, 0.25];

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    let timeline = facts.context.timeline()?;
    let Some(hardware) = timeline.hardware else { return Ok(Vec::new()) };
    each_shader(facts, |shader| {
        let row = shader.costliest();
        let Some(reached) = reached(facts, shader) else { return Ok(None) };
        let waiting = shader.timing(facts)?.map(|timing| timing.share(|row| row.category == Category::Wait));
        let weight = fade_in(reached, BINDING)
            * waiting.map_or(1.0, |waiting| fade_in(waiting, WAITING))
            * shader.room_for_waves(facts)?;
        // The tables do not say whether a workgroup shares a CU or a WGP.
        let resources = timeline.launch(&timeline.events[row.event as usize], row.stage).resources;
        let found = candidate(facts, shader, ResourceRoom { hardware, resources, row }, reached, waiting);
        Ok(found.map(|found| Candidate { stake: found.stake.map(|stake| stake.times(weight)), ..found }))
    })
}

/// The share of the allowed waves that were in flight while the shader ran, if its limit is low and binds.
fn reached(facts: &Facts, shader: &ShaderUse) -> Option<f64> {
    let row = shader.costliest();
    let limit = row.occupancy_limit.filter(|&limit| limit <= MAX_LIMIT)?;
    let allowed = match facts.summary.wave_slots {
        Some(slots) => slots as f64 * limit,
        // Without the GPU's size, waves that had to take turns show where the limit lies.
        None => facts.event(row.event)?.peak_waves.filter(|&peak| row.waves >= 2 * peak)? as f64,
    };
    let span = |row: &EventStage| Some(Span { start: Ticks(row.start_ns?), end: Ticks(row.end_ns?) });
    let running: Spans = shader.runs.iter().filter_map(|run| span(&run.row)).collect();
    let mean_waves = shader.runs.iter().map(|run| wave_ns(&run.row)).sum::<f64>() / running.len().as_f64();
    Some(mean_waves / allowed).filter(|&reached| reached > BINDING[0]).map(|reached| reached.min(1.0))
}

fn candidate(
    facts: &Facts,
    shader: &ShaderUse,
    room: ResourceRoom,
    reached: f64,
    waiting: Option<f64>,
) -> Option<Candidate> {
    let row = room.row;
    let slots = room.hardware.slots_per_simd();
    let waves = row.waves_per_simd? as u32;
    let limiter = row.limiter?;
    let (resource, used, remedy) = match limiter {
        Limiter::Vgprs => (
            "VGPRs hold",
            format!("{} VGPRs in wave{} allow", row.vgprs?, row.wave_size),
            "Shorten live ranges, unroll less, use 16-bit types, or move a rare path into a shader of its own.",
        ),
        Limiter::Lds => (
            "LDS holds",
            format!("{} of LDS for each workgroup allows", bytes(row.lds_bytes? as f64)),
            "Use smaller tiles or narrower types, reuse LDS between phases, or share it among more threads.",
        ),
        Limiter::Sgprs => {
            ("SGPRs hold", format!("{} SGPRs allow", row.sgprs?), "Keep fewer uniform values alive at once.")
        }
        _ => return None,
    };
    let steps = room.steps(limiter).unwrap_or_default();
    let best = steps.last().map_or(slots, |&(_, waves)| waves);
    let amount = |amount: u32| if limiter == Limiter::Lds { bytes(amount.into()) } else { format!("{amount} VGPRs") };
    let target = match steps[..] {
        [] => String::new(),
        [(next, gained)] => format!("At most {} would allow {gained} waves. ", amount(next)),
        [(next, gained), .., (least, _)] => {
            format!("At most {} would allow {gained} waves, and {} would allow {best}. ", amount(next), amount(least))
        }
    };
    let waits = waiting.map_or(String::new(), |share| format!(" Waves wait for {} of their lives.", percent(share)));
    Some(Candidate {
        stake: Some(shader.stake()?.times((1.0 - f64::from(waves) / f64::from(best)).min(waiting.unwrap_or(1.0)))),
        title: format!("{resource} down the occupancy of {}", shader.subject(facts, row.event)),
        evidence: format!(
            "{used} {waves} of {slots} waves per SIMD, and it ran at {} of that limit.{waits}",
            percent(reached)
        ),
        advice: target + remedy,
    })
}

/// What a shader would be allowed with less.
struct ResourceRoom<'a> {
    hardware: Hardware,
    resources: Resources,
    row: &'a EventStage,
}

impl ResourceRoom<'_> {
    fn waves(&self, resources: &Resources) -> Option<u32> {
        Some(self.hardware.limit(self.row.stage, resources)?.waves_per_simd)
    }

    /// Each amount of the resource that gains waves, with the waves that it allows, the nearest first. `None` if its
    /// resources do not give the limit that the launch had.
    fn steps(&self, limiter: Limiter) -> Option<Vec<(u32, u32)>> {
        let now = self.waves(&self.resources).filter(|&waves| Some(waves.into()) == self.row.waves_per_simd)?;
        let step = |wanted| {
            let mut less = self.resources;
            let amount = match limiter {
                Limiter::Vgprs => *less.vgprs.insert(self.hardware.max_vgprs(self.row.wave_size as u32, wanted)?),
                Limiter::Lds => *less.lds_bytes.insert(self.hardware.max_lds(&self.resources, wanted)?),
                _ => return None,
            };
            Some((amount, self.waves(&less)?))
        };
        let mut steps: Vec<_> = (now + 1..=self.hardware.slots_per_simd()).filter_map(step).collect();
        steps.retain(|&(_, waves)| waves > now);
        steps.dedup_by_key(|&mut (_, waves)| waves);
        Some(steps)
    }
}
