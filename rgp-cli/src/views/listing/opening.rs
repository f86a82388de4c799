//! What stands above a listing: the verdict, where it arises, and the states of the waves.

use console::Style;
use rgp_analyze::tables::{EventStage, Instruction, Kernel, KernelBound, Limiter, StateTime};
use rgp_analyze::units::{count, counted, percent};

use super::stage::{StageTiming, charged_cycles, mean};
use crate::terminal::{Screen, printable};

const LABEL_WIDTH: usize = 9;
const MAX_STATES: usize = 5;
/// An instruction with this part of a cause's time is named alone.
const MIN_DOMINANT_PART: f64 = 0.5;

/// `launch` is `None` when the rows are by shader.
pub(super) fn render(timing: &StageTiming, launch: Option<&EventStage>, screen: Screen) -> String {
    let Some(kernel) = &timing.kernel else {
        let verdict =
            "None: no wave was followed from start to end. Times run from an instruction's issue to the next.";
        return paragraph("Verdict", verdict, screen) + &paragraph("Waves", &partial_waves(timing), screen);
    };
    let mut text = screen.paint(Style::new().bold(), paragraph("Verdict", &verdict(kernel), screen).trim_end()) + "\n";
    if let Some(place) = kernel.bound.and_then(|bound| locate(timing, bound)) {
        text += &paragraph("Where", &place, screen);
    }
    text += &paragraph("States", &states(&timing.states), screen);
    text += &paragraph("Pipes", &pipes(kernel), screen);
    text + &paragraph("Waves", &waves(kernel, launch), screen)
}

/// `text` beside a label. A percentage is not parted from its sign.
pub(super) fn paragraph(label: &str, text: &str, screen: Screen) -> String {
    let wrapped = screen.wrap(&printable(text).replace(" %", "\u{a0}%"), LABEL_WIDTH).replace('\u{a0}', " ");
    format!("{label:LABEL_WIDTH$}{}", wrapped.trim_start())
}

fn verdict(kernel: &Kernel) -> String {
    let Some((bound, share)) = kernel.bound.zip(kernel.bound_share.map(percent)) else {
        return "None: it turns on the cost of matrix instructions, which is not known for this chip.".into();
    };
    let busy = |unit: &str| format!("{unit} is {share} busy, so more waves cannot help");
    let waves = |doing: &str| format!("waves {doing} for {share} of their lives");
    let meaning = match bound {
        KernelBound::Valu => busy("the vector unit"),
        KernelBound::Matrix => busy("the matrix unit"),
        KernelBound::Salu => busy("the scalar unit"),
        KernelBound::Lds if kernel.saturated => busy("LDS"),
        KernelBound::MemoryIssue if kernel.saturated => busy("the memory pipe"),
        KernelBound::Lds => waves("stall or wait on LDS"),
        KernelBound::MemoryIssue => waves("stall until memory takes their requests"),
        KernelBound::MemoryLatency => waves("wait for memory to answer"),
        KernelBound::Export => waves("stall or wait on exports"),
        KernelBound::Barrier => waves("stand at barriers"),
        KernelBound::Sleep => waves("sleep"),
        KernelBound::Fetch => waves("seem to wait for their instructions"),
        KernelBound::Serial => waves("run one instruction after another, with no unit full,"),
        KernelBound::TooShort => waves("only start, load their arguments and finish"),
        _ => share,
    };
    format!("{bound}: {meaning}.")
}

/// The instructions behind a verdict.
fn locate(timing: &StageTiming, bound: KernelBound) -> Option<String> {
    let causes: Vec<_> = (0..timing.rows.len()).filter(|&index| timing.rows[index].bears_on(bound)).collect();
    let &worst = causes.iter().rev().max_by_key(|&&index| charged_cycles(&timing.rows[index]))?;
    let row = &timing.rows[worst];
    let share = timing.share(&[worst]);
    let all = timing.share(&causes);
    let mut text = if share >= MIN_DOMINANT_PART * all {
        format!("{} at {} takes {}.", row.mnemonic(), row.place(), percent(share))
    } else {
        let causes = counted(causes.len() as u64, "instruction");
        format!(
            "{causes} take {}, most of all {} at {}: {}.",
            percent(all),
            row.mnemonic(),
            row.place(),
            percent(share)
        )
    };
    if let Some(awaited) = timing.awaited[worst].and_then(|awaited| describe_awaited(row, &timing.rows[awaited])) {
        text += &awaited;
    }
    Some(text)
}

fn describe_awaited(wait: &Instruction, awaited: &Instruction) -> Option<String> {
    Some(format!(
        " It awaits {} at {}, which issues {} before it and is back after {}.",
        awaited.mnemonic(),
        awaited.place(),
        counted(wait.awaited_lead_cycles?.round() as u64, "cycle"),
        count(wait.awaited_latency_cycles?.round() as u64),
    ))
}

fn whole_percent(share: f64) -> String {
    format!("{:.0} %", 100.0 * share)
}

fn states(states: &[StateTime]) -> String {
    let (named, rest) = states.split_at(states.len().min(MAX_STATES));
    let name = |row: &StateTime| match row.on {
        Some(on) => format!("{}\u{a0}{on}\u{a0}{}", row.state, whole_percent(row.share)),
        None => format!("{}\u{a0}{}", row.state, whole_percent(row.share)),
    };
    let mut parts: Vec<_> = named.iter().map(name).collect();
    if !rest.is_empty() {
        parts.push(format!("other\u{a0}{}", whole_percent(rest.iter().map(|row| row.share).sum())));
    }
    parts.join(", ")
}

fn pipes(kernel: &Kernel) -> String {
    let mut pipes = vec![
        ("valu", kernel.valu_utilization),
        ("salu", kernel.salu_utilization),
        ("vmem", kernel.vmem_utilization),
        ("lds", kernel.lds_utilization),
    ];
    pipes.extend(kernel.matrix_utilization.map(|utilization| ("matrix", utilization)));
    pipes.retain(|&(_, utilization)| utilization > 0.0);
    pipes.sort_by(|a, b| b.1.total_cmp(&a.1));
    let parts: Vec<_> =
        pipes.iter().map(|&(name, utilization)| format!("{name} {}", whole_percent(utilization))).collect();
    if parts.is_empty() { "all idle".into() } else { format!("{} busy (estimates)", parts.join(", ")) }
}

fn waves(kernel: &Kernel, launch: Option<&EventStage>) -> String {
    let of_all = launch.map(|launch| format!(" of {}", count(launch.waves))).unwrap_or_default();
    let limit = launch.and_then(|launch| {
        let allowed = launch.waves_per_simd?;
        Some(match launch.limiter? {
            Limiter::Vgprs => format!(" (VGPRs allow {allowed})"),
            Limiter::Sgprs => format!(" (SGPRs allow {allowed})"),
            Limiter::Lds => format!(" (LDS allows {allowed})"),
            _ => format!(" (room for {allowed})"),
        })
    });
    format!(
        "{} traced{of_all}, each {} instructions in {} cycles; {:.1} on a SIMD{}",
        count(kernel.traced_waves),
        count(kernel.wave_instructions.round() as u64),
        count(kernel.wave_cycles.round() as u64),
        kernel.resident_waves,
        limit.unwrap_or_default(),
    )
}

fn partial_waves(timing: &StageTiming) -> String {
    let waves = timing.rows[0].waves;
    let instructions = mean(timing.rows.iter().map(|row| row.hits).sum(), waves);
    format!(
        "{} timed in part, each for {instructions} instructions in {} cycles",
        count(waves),
        mean(timing.total_cycles(), waves)
    )
}
