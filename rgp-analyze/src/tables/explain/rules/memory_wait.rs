//! Waves spend much of their lives waiting for memory to answer.

use rgp_format::code::pipes::Pipe;

use crate::tables::explain::candidate::Candidates;
use crate::tables::explain::facts::Facts;
use crate::tables::explain::kernel::{FindingText, TimedKernel, each_kernel, part_for_share};
use crate::tables::instructions::Instruction;
use crate::timing::verdict::KernelBound;
use crate::units::{count, counted, percent};

pub(in crate::tables::explain) fn find(facts: &Facts) -> Candidates {
    each_kernel(facts, part, describe)
}

fn part(kernel: &TimedKernel) -> f64 {
    // The arguments and the last stores of a kernel that is too short are part of that finding.
    let share = if kernel.row.bound == Some(KernelBound::TooShort) {
        kernel.instructions.iter().filter(|row| row.waits_on == Some(Pipe::Vmem)).map(|row| kernel.share(row)).sum()
    } else {
        kernel.row.memory_latency_share
    };
    part_for_share(kernel.row, KernelBound::MemoryLatency, share)
}

fn describe(kernel: &TimedKernel) -> Option<FindingText> {
    let title = format!(
        "Waves of {} wait for memory for {} of their lives",
        kernel.subject,
        percent(kernel.row.memory_latency_share)
    );
    let waits = kernel.costliest_of(|row| matches!(row.waits_on, Some(Pipe::Vmem | Pipe::Smem)));
    let all_waits: f64 = kernel
        .instructions
        .iter()
        .filter(|row| matches!(row.waits_on, Some(Pipe::Vmem | Pipe::Smem)))
        .map(|row| kernel.share(row))
        .sum();
    let in_stores = kernel.row.memory_latency_share - all_waits;
    let mut evidence = Vec::new();
    let mut advice = Vec::new();
    if let Some(wait) = waits.first() {
        evidence.extend(describe_wait(kernel, wait));
        advice.extend(advise(wait));
    }
    if waits.first().is_none_or(|wait| in_stores > kernel.share(wait)) {
        evidence.push(format!("At their end, waves wait {} of their lives for their last stores.", percent(in_stores)));
        advice.insert(0, "Give each wave more work, so that its stores complete while it runs".to_owned());
    }
    let mut evidence =
        format!("{} This rests on {}.{}", evidence.join(" "), kernel.sample(), kernel.facts.hit_rates(kernel.event));
    // When all waves run at once and pass here once, none of them warms a cache for another.
    let passes_once = waits.first().is_some_and(|wait| wait.hits <= wait.waves);
    if passes_once && kernel.facts.event(kernel.event).is_some_and(|event| event.peak_waves == event.waves) {
        evidence += " All waves ran at once, so the caches may have been cold.";
    }
    Some(FindingText { title, evidence, advice: advice.join(". ") })
}

fn describe_wait(kernel: &TimedKernel, wait: &Instruction) -> Option<String> {
    let is_awaited = |row: &&Instruction| Some(row.offset) == wait.awaited && row.function == wait.awaited_function;
    let awaited = kernel.instructions.iter().find(is_awaited)?;
    Some(format!(
        "The costliest wait, `{}` at {}, takes {}. It awaits `{}` at {}, which issues {} before it and is back after {}.",
        wait.mnemonic(),
        wait.place(),
        percent(kernel.share(wait)),
        awaited.mnemonic(),
        awaited.place(),
        counted(wait.awaited_lead_cycles?.round() as u64, "clock"),
        count(wait.awaited_latency_cycles?.round() as u64),
    ))
}

fn advise(wait: &Instruction) -> Option<String> {
    let clocks = count(two_digits(wait.awaited_latency_cycles? - wait.awaited_lead_cycles?));
    let awaited = wait.awaited_mnemonic.as_deref()?;
    if !awaited.contains("load") && awaited.contains("store") {
        return Some(format!(
            "Issue this store about {clocks} clocks earlier, or drop the fence or barrier that waits for it"
        ));
    }
    let how = if wait.loop_header.is_some() { ", as by loading for a later iteration" } else { "" };
    let or_else = match wait.waits_on {
        Some(Pipe::Smem) => "do the scalar loads together, or give each wave more work to spread their cost over",
        _ => "run more waves, make neighbouring threads read neighbouring addresses, or read less",
    };
    Some(format!("Issue this load about {clocks} clocks earlier{how}. Failing that, {or_else}"))
}

/// Rounded to two significant digits.
fn two_digits(value: f64) -> u64 {
    let unit = 10_u64.pow((value as u64).checked_ilog10().unwrap_or(0).saturating_sub(1));
    (value / unit as f64).round() as u64 * unit
}
