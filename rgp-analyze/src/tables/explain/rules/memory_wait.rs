//! Waves spend much of their lives at one wait, and other waves do not fill the time.

use rgp_format::code::pipes::Pipe;
use rgp_format::isa::Category;

use crate::tables::explain::candidate::{Candidate, Found};
use crate::tables::explain::facts::Facts;
use crate::tables::explain::shader::{ShaderUse, Timing, each_shader, wave_ns};
use crate::tables::instructions::Instruction;
use crate::units::{count, counted, percent};

/// Nearly every shader has a longest wait, so only those of the costliest are news.
const MIN_SHADER_SHARE: f64 = 0.1;
/// Of the waves' lives.
const MIN_WAIT: f64 = 0.4;
/// If a SIMD issues vector arithmetic in more of its clocks, the wait is hidden.
const MAX_VECTOR_USE: f64 = 0.5;

pub(in crate::tables::explain) fn find(facts: &Facts) -> Found {
    each_shader(facts, |shader| {
        let timing = if facts.share(shader.ns) >= MIN_SHADER_SHARE { shader.timing(facts)? } else { None };
        let slots = facts.context.timeline()?.hardware.map(|hardware| hardware.slots_per_simd());
        let is_exposed = |timing: &&Timing| vector_use(facts, shader, timing, slots) <= Some(MAX_VECTOR_USE);
        Ok(timing.filter(is_exposed).and_then(|timing| examine(facts, shader, timing)))
    })
}

/// A lower bound, since it counts one clock for an instruction.
fn vector_use(facts: &Facts, shader: &ShaderUse, timing: &Timing, slots_per_simd: Option<u32>) -> Option<f64> {
    let row = shader.costliest();
    let simds = facts.summary.wave_slots? as f64 / f64::from(slots_per_simd?);
    let waves_per_simd = wave_ns(row) / row.duration_ns? as f64 / simds;
    let vector = timing.instructions.iter().filter(|row| matches!(row.category, Category::Valu | Category::Matrix));
    Some(waves_per_simd * vector.map(|row| row.hits as f64).sum::<f64>() / timing.cycles as f64)
}

fn examine(facts: &Facts, shader: &ShaderUse, timing: &Timing) -> Option<Candidate> {
    let waits = timing.instructions.iter().filter(|row| row.waits_for.is_some());
    let wait @ Instruction { offset, waves, .. } = waits.max_by_key(|row| row.interval_cycles)?;
    let share = Some(wait.interval_cycles as f64 / timing.cycles as f64).filter(|&share| share >= MIN_WAIT)?;
    let event = shader.costliest().event;
    let mut named = format!("{:#x} {}", wait.awaited?, wait.awaited_mnemonic.as_deref()?);
    if let Some(count @ 2..) = wait.waits_for_count {
        named += &format!(" and {} more", count - 1);
    }
    // When all waves run at once and pass here once, none of them warms a cache for another.
    let is_cold = wait.hits <= *waves && facts.event(event).is_some_and(|event| event.peak_waves == event.waves);
    if is_cold && wait.waits_on == Some(Pipe::Smem) {
        // Every dispatch begins by fetching its arguments, and its author can do nothing about that.
        return None;
    }
    let cold = if is_cold { " All waves ran at once, so the caches may have been cold." } else { "" };
    let (what, remedy, hit_rates) = if wait.waits_on == Some(Pipe::Smem) {
        (
            "scalar loads",
            "Load constants earlier and together, or give each wave more work to spread the cost over",
            None,
        )
    } else if wait.waits_on == Some(Pipe::Lds) {
        ("LDS", "Read LDS further ahead of its use and in wider pieces, and look for bank conflicts", None)
    } else {
        let remedy = "Issue loads earlier or several at once, make neighbouring threads read neighbouring addresses, or read less";
        ("memory", remedy, Some(facts.hit_rates(event) + cold))
    };
    let source = wait.file.as_ref().zip(wait.line).map_or(String::new(), |(file, line)| format!(" ({file}:{line})"));
    let function = wait.function.as_ref().map_or(String::new(), |function| format!(" of `{function}`"));
    Some(Candidate {
        stake: Some(shader.stake()?.times(share)),
        title: format!(
            "One wait for {what} takes {} of the waves' lives in {}",
            percent(share),
            shader.subject(facts, event)
        ),
        evidence: format!(
            "`{}` at {offset:#x}{function}{source} waits for {named}. It lasts {} clocks on average, in {}.{}",
            wait.text,
            count(wait.interval_cycles / wait.hits.max(1)),
            counted(*waves, "traced wave"),
            hit_rates.unwrap_or_default(),
        ),
        advice: format!("{remedy}. `rgp instructions --event {event}` has the listing."),
    })
}
