//! One time line for all engines, the queues and the CPU. Its zero is the earliest of the traces' cycle 0.

use std::sync::Arc;

use rgp_format::container::Profile;

use super::clock::{Clock, MAX_NS};
use super::recording::Recording;
use crate::decode::clock_samples::ticks_between;
use crate::decode::trace::Trace;
use crate::diagnostics::Diagnostics;
use crate::units;

const USUAL_TIMESTAMP_HZ: u64 = 100_000_000;
/// No GPU runs shaders outside this range, but one real capture states 4 MHz.
const PLAUSIBLE_SHADER_HZ: std::ops::Range<u64> = 100_000_000..10_000_000_000;

/// How the other clocks of a capture relate to its time line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClockSync {
    /// Whether the rate of the shader clock is known at all. If not, "nanoseconds" are cycles, and are never shown.
    pub(crate) is_timed: bool,
    /// Whether [`gpu_ns`](Self::gpu_ns) gives times on the time line. Its differences hold either way.
    pub(crate) has_gpu_times: bool,
    ns_per_tick: Option<f64>,
    /// A GPU timestamp, and its time.
    anchor: (u64, i64),
    /// A CPU timestamp, its time, and the length of a CPU tick.
    cpu: Option<(u64, i64, f64)>,
}

impl ClockSync {
    /// The time of a GPU timestamp.
    pub(crate) fn gpu_ns(&self, ticks: u64) -> Option<i64> {
        scale(ticks, self.anchor, self.ns_per_tick?)
    }

    /// The time of a CPU timestamp.
    pub(crate) fn cpu_ns(&self, ticks: u64) -> Option<i64> {
        let (anchor, ns, ns_per_tick) = self.cpu?;
        scale(ticks, (anchor, ns), ns_per_tick)
    }

    /// What the CPU's clock read at a time, in its ticks.
    pub(crate) fn cpu_ticks(&self, ns: i64) -> Option<u64> {
        let (anchor, anchor_ns, ns_per_tick) = self.cpu?;
        anchor.checked_add_signed(((ns - anchor_ns) as f64 / ns_per_tick) as i64)
    }

    /// What the CPU's clock read at time 0, in nanoseconds.
    pub(crate) fn cpu_origin_ns(&self) -> Option<i64> {
        let (anchor, anchor_ns, ns_per_tick) = self.cpu?;
        let whole = i128::from(anchor) * (ns_per_tick * 1e9).round() as i64 as i128 / 1_000_000_000;
        (whole - i128::from(anchor_ns)).try_into().ok()
    }
}

fn scale(ticks: u64, (anchor, anchor_ns): (u64, i64), ns_per_tick: f64) -> Option<i64> {
    let since = (ticks.wrapping_sub(anchor) as i64 as f64 * ns_per_tick).round();
    (since.abs() < MAX_NS as f64).then(|| anchor_ns + since as i64)
}

/// A trace that has no clock yet.
pub(super) struct Unplaced {
    pub(super) stream: usize,
    pub(super) engine: u32,
    pub(super) part: (u32, usize),
    pub(super) trace: Trace,
}

/// Gives each trace its clock. `traces` are in order of part.
pub(super) fn place(
    mut traces: Vec<Unplaced>,
    profile: &Profile,
    diagnostics: &mut Diagnostics,
) -> (Vec<Recording>, ClockSync) {
    let stated_hz = profile
        .gpu
        .as_ref()
        .and_then(|gpu| gpu.timestamp_hz)
        .or(traces.iter().find_map(|one| one.trace.log.realtime_hz));
    let ns_per_tick = 1e9 / stated_hz.unwrap_or(USUAL_TIMESTAMP_HZ) as f64;
    let first_gpu_time = profile.queue_events.iter().filter_map(|event| event.gpu_start).min();
    let known_time = profile.calibrations.first().map(|calibration| calibration.gpu_time).or(first_gpu_time);
    let (mut clocks, anchor) = sampled_clocks(&mut traces, known_time, ns_per_tick);
    if anchor.is_some() && stated_hz.is_none() {
        diagnostics.info(
            "assumed_timestamp_rate",
            None,
            1,
            "The file does not state the rate of its realtime samples; 100 MHz is assumed.",
        );
    }
    let is_measured: Vec<_> = clocks.iter().map(Option::is_some).collect();
    let is_timed = fill_in_clocks(&traces, &mut clocks, profile, diagnostics);

    let mut recordings = Vec::new();
    for ((Unplaced { stream, engine, part, trace }, clock), is_measured) in
        traces.into_iter().zip(clocks).zip(is_measured)
    {
        match clock.filter(|clock| clock.reaches(trace.end_cycles)) {
            Some(clock) => recordings.push(Recording {
                stream,
                engine,
                part,
                trace,
                clock,
                is_measured,
                owners: Vec::new(),
                events: 0..0,
            }),
            None => {
                let message = "A trace's times lie more than three days from the others or from each other, which is the limit. \
                               It is taken for damaged and left out; capture again.";
                diagnostics.error("impossible_times", Some(engine), 1, message);
            }
        }
    }
    let zero = recordings.iter().map(|recording| recording.clock.ns(0)).min().unwrap_or(0);
    recordings.iter_mut().for_each(|recording| recording.clock.delay(-zero));

    let mut clock_sync = ClockSync {
        is_timed,
        has_gpu_times: anchor.is_some() || recordings.is_empty(),
        ns_per_tick: (stated_hz.is_some() || anchor.is_some()).then_some(ns_per_tick),
        anchor: (anchor.or(first_gpu_time).or(known_time).unwrap_or(0), -zero),
        cpu: None,
    };
    let calibration =
        profile.calibrations.iter().filter_map(|one| Some((one.cpu_time, clock_sync.gpu_ns(one.gpu_time)?)));
    let nearest = calibration.min_by_key(|(_, ns)| ns.abs()).filter(|_| clock_sync.has_gpu_times);
    let cpu_hz = profile.cpu.as_ref().and_then(|cpu| cpu.timestamp_hz);
    clock_sync.cpu = nearest.zip(cpu_hz).map(|((ticks, ns), hz)| (ticks, ns, 1e9 / hz as f64));
    (recordings, clock_sync)
}

/// The clocks of the traces that have samples, and the GPU timestamp of their time 0.
fn sampled_clocks(
    traces: &mut [Unplaced],
    mut near: Option<u64>,
    ns_per_tick: f64,
) -> (Vec<Option<Clock>>, Option<u64>) {
    // Samples are cut to as few as 36 bits. The first is widened by a timestamp of the container, the rest by each other.
    let widen = |one: &Unplaced| {
        let (reading, width) = Some(one.trace.samples.first).filter(|_| one.trace.samples.list.len() >= 2)?;
        let from = near.unwrap_or(reading);
        Some(*near.insert(from.wrapping_add_signed(ticks_between(from, reading, width))))
    };
    let firsts: Vec<_> = traces.iter().map(widen).collect();
    // The median, so that one damaged trace does not put the others out of reach.
    let mut sorted: Vec<_> = firsts.iter().flatten().copied().collect();
    sorted.sort_unstable();
    let anchor = sorted.get(sorted.len() / 2).copied();
    let clock = |(one, first): (&mut Unplaced, Option<u64>)| {
        let origin = scale(first?, (anchor?, 0), ns_per_tick).unwrap_or(MAX_NS);
        Clock::sampled(Arc::new(std::mem::take(&mut one.trace.samples)), ns_per_tick, origin)
    };
    (traces.iter_mut().zip(firsts).map(clock).collect(), anchor)
}

/// Gives a clock to each trace without samples. Returns whether their rate is known.
fn fill_in_clocks(
    traces: &[Unplaced],
    clocks: &mut [Option<Clock>],
    profile: &Profile,
    diagnostics: &mut Diagnostics,
) -> bool {
    let usable =
        |(one, clock): (&Unplaced, &Option<Clock>)| clock.clone().filter(|clock| clock.reaches(one.trace.end_cycles));
    let measured_hz = traces.iter().zip(&*clocks).find_map(usable).map(|clock| clock.mean_hz() as u64);
    let stated = profile.gpu.iter().flat_map(|gpu| [gpu.shader_clock_hz, gpu.max_shader_clock_hz]);
    let hz = measured_hz.into_iter().chain(stated.flatten()).find(|hz| PLAUSIBLE_SHADER_HZ.contains(hz));
    let (mut is_timed, mut end, mut first) = (true, None, 0);
    for part in traces.chunk_by(|a, b| a.part == b.part) {
        let clocks = &mut clocks[first..first + part.len()];
        first += part.len();
        let sampled = part.iter().zip(&*clocks).find_map(|pair| Some((pair.0, usable(pair)?)));
        let (leader, clock) =
            sampled.clone().unwrap_or_else(|| (&part[0], Clock::steady(hz.unwrap_or(1_000_000_000), end.unwrap_or(0))));
        if sampled.is_none() {
            is_timed &= hz.is_some();
            report_steady_clock(hz, end.is_some(), diagnostics);
        }
        for (one, own) in part.iter().zip(clocks.iter_mut()).filter(|(_, own)| own.is_none()) {
            let shared = shared_instant(&leader.trace, &one.trace).unwrap_or_default();
            *own = Some(clock.lent(shared.0, shared.1));
            if sampled.is_some() && one.trace.edges.len() > 0 {
                let message = "The engine has no realtime samples, so its times are approximate: they use another engine's clock.";
                diagnostics.info("borrowed_clock", Some(one.engine), 1, message);
            }
        }
        let ends = part.iter().zip(&*clocks).filter_map(|pair| Some(usable(pair)?.ns(pair.0.trace.end_cycles) + 1));
        end = ends.chain(end).max();
    }
    is_timed
}

/// When both engines saw the same token, in the cycles of each.
fn shared_instant(a: &Trace, b: &Trace) -> Option<(u64, u64)> {
    let first_command = |trace: &Trace| trace.log.commands.first().map(|command| command.issued);
    a.log.first_initiator.zip(b.log.first_initiator).or(first_command(a).zip(first_command(b)))
}

fn report_steady_clock(hz: Option<u64>, follows_another: bool, diagnostics: &mut Diagnostics) {
    match hz.map(|hz| units::frequency(hz as f64)) {
        Some(rate) => {
            let message =
                format!("The trace has no realtime samples, so times are approximate: they assume a steady {rate}.");
            diagnostics.warning("steady_clock", None, 1, message);
        }
        None => {
            let message = "The capture has no realtime samples and states no plausible shader clock, so all times in nanoseconds \
                           are null. Cycles are still in `waves` and `instructions`.";
            diagnostics.warning("no_clock", None, 1, message);
        }
    }
    if follows_another {
        let message = "Nothing says how far apart the traces lie, so they are laid end to end. The idle time between them means nothing.";
        diagnostics.warning("unknown_gaps", None, 1, message);
    }
}
