//! One time line for all engines, the queues and the CPU. Its zero is the earliest of the traces' cycle 0.

use std::sync::Arc;

use rgp_format::container::{Profile, Stream};
use rgp_format::diagnostic::DiagnosticCode;

use super::clock::EngineClock;
use super::recording::Recording;
use crate::decode::clock_lines::MAX_TICKS;
use crate::decode::trace::Trace;
use crate::diagnostics::Diagnostics;
use crate::ids::EventNumber;
use crate::time::{Cycles, TickUnit, Ticks};
use crate::units;

const USUAL_TIMESTAMP_HZ: u64 = 100_000_000;
/// No GPU runs shaders outside this range, but one real capture states 4 MHz.
const PLAUSIBLE_SHADER_HZ: std::ops::Range<u64> = 100_000_000..10_000_000_000;

/// How the other clocks of a capture relate to its time line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ClockSync {
    pub(crate) unit: TickUnit,
    /// Whether [`gpu_time`](Self::gpu_time) gives times on the time line. Its differences hold either way.
    pub(crate) has_gpu_times: bool,
    gpu: Option<TimestampScale>,
    cpu: Option<TimestampScale>,
}

/// Places the timestamps of a clock that runs at a constant rate.
#[derive(Clone, Copy, Debug)]
struct TimestampScale {
    /// One timestamp, and its time.
    timestamp: u64,
    time: Ticks,
    ns_per_period: f64,
}

impl TimestampScale {
    /// `None` past the limit on times.
    fn time_of(self, timestamp: u64) -> Option<Ticks> {
        let since = (timestamp.wrapping_sub(self.timestamp) as i64 as f64 * self.ns_per_period).round();
        (since.abs() < MAX_TICKS as f64).then(|| self.time + Ticks(since as i64))
    }
}

impl ClockSync {
    pub(crate) fn gpu_time(&self, timestamp: u64) -> Option<Ticks> {
        self.gpu?.time_of(timestamp)
    }

    pub(crate) fn cpu_time(&self, timestamp: u64) -> Option<Ticks> {
        self.cpu?.time_of(timestamp)
    }

    /// What the CPU's clock read at a time.
    pub(crate) fn cpu_timestamp(&self, time: Ticks) -> Option<u64> {
        let cpu = self.cpu?;
        cpu.timestamp.checked_add_signed(((time - cpu.time).as_f64() / cpu.ns_per_period) as i64)
    }

    /// What the CPU's clock read at time 0, in nanoseconds.
    pub(crate) fn cpu_origin_ns(&self) -> Option<i64> {
        let cpu = self.cpu?;
        let ns_per_billion_periods = i128::from((cpu.ns_per_period * 1e9).round() as i64);
        let timestamp_ns = i128::from(cpu.timestamp) * ns_per_billion_periods / 1_000_000_000;
        (timestamp_ns - i128::from(cpu.time)).try_into().ok()
    }

    pub(super) fn delay(&mut self, by: Ticks) {
        for scale in self.gpu.iter_mut().chain(&mut self.cpu) {
            scale.time += by;
        }
    }

    /// Ties in the CPU's clock by the calibration nearest to the trace.
    fn cpu_scale(&self, profile: &Profile) -> Option<TimestampScale> {
        if !self.has_gpu_times {
            return None;
        }
        let ns_per_period = 1e9 / profile.cpu.as_ref()?.timestamp_hz? as f64;
        let scales = profile.calibrations.iter().filter_map(|calibration| {
            let time = self.gpu_time(calibration.gpu_time)?;
            Some(TimestampScale { timestamp: calibration.cpu_time, time, ns_per_period })
        });
        scales.min_by_key(|scale| scale.time.0.abs())
    }
}

/// A trace that is not on the time line yet.
pub(super) struct Unplaced {
    stream: usize,
    engine: u32,
    traced_unit: Option<u32>,
    part: (u32, usize),
    trace: Trace,
    clock: Option<EngineClock>,
    is_measured: bool,
}

impl Unplaced {
    /// The trace with this `number` in the profile's stream `index`.
    pub(super) fn new(index: usize, stream: &Stream, number: usize, trace: Trace) -> Self {
        Self {
            stream: index,
            engine: stream.engine,
            traced_unit: stream.traced_unit,
            part: (stream.part, number),
            trace,
            clock: None,
            is_measured: false,
        }
    }

    fn usable_clock(&self) -> Option<&EngineClock> {
        self.clock.as_ref().filter(|clock| clock.reaches(self.trace.end_cycles))
    }

    fn into_recording(self) -> Option<Recording> {
        let clock = self.usable_clock()?.clone();
        let Self { stream, engine, traced_unit, part, trace, is_measured, .. } = self;
        Some(Recording {
            file: 0,
            stream,
            engine,
            traced_unit,
            part,
            trace,
            clock,
            is_measured,
            owners: Vec::new(),
            events: EventNumber::new(0)..EventNumber::new(0),
        })
    }
}

/// Gives each trace its clock, and puts them in order of part and engine.
pub(super) fn place(
    mut traces: Vec<Unplaced>,
    profile: &Profile,
    diagnostics: &mut Diagnostics,
) -> (Vec<Recording>, ClockSync) {
    traces.sort_by_key(|one| (one.part, one.engine));
    let traced_hz = traces.iter().find_map(|one| one.trace.log.realtime_hz);
    let stated_hz = profile.gpu.as_ref().and_then(|gpu| gpu.timestamp_hz).or(traced_hz);
    let ns_per_period = ns_per_period(stated_hz.unwrap_or(USUAL_TIMESTAMP_HZ));
    let first_queue_time = profile.queue_events.iter().filter_map(|event| event.gpu_start).min();
    let known_time = profile.calibrations.first().map(|calibration| calibration.gpu_time).or(first_queue_time);
    let anchor = give_sampled_clocks(&mut traces, known_time, ns_per_period);
    if anchor.is_some() && stated_hz.is_none() {
        let message = "The file does not state the rate of its realtime samples; 100 MHz is assumed.";
        diagnostics.add(DiagnosticCode::AssumedTimestampRate, None, 1, message);
    }
    let unit = give_other_clocks(&mut traces, profile, diagnostics);

    let mut recordings = Vec::new();
    for trace in traces {
        let engine = trace.engine;
        match trace.into_recording() {
            Some(recording) => recordings.push(recording),
            None => {
                let message = "A trace's times lie more than three days from the others or from each other, which is the limit. \
                               It is taken for damaged and left out; capture again.";
                diagnostics.add(DiagnosticCode::ImpossibleTimes, Some(engine), 1, message);
            }
        }
    }
    let earliest = recordings.iter().map(|recording| recording.clock.time(Cycles::ZERO)).min();
    let anchor_time = Ticks::ZERO - earliest.unwrap_or_default();
    for recording in &mut recordings {
        recording.clock.delay(anchor_time);
    }

    let timestamp = anchor.or(first_queue_time).or(known_time).unwrap_or(0);
    let has_rate = stated_hz.is_some() || anchor.is_some();
    let gpu = has_rate.then_some(TimestampScale { timestamp, time: anchor_time, ns_per_period });
    let mut clock_sync = ClockSync { unit, has_gpu_times: anchor.is_some() || recordings.is_empty(), gpu, cpu: None };
    clock_sync.cpu = clock_sync.cpu_scale(profile);
    (recordings, clock_sync)
}

pub(super) fn ns_per_period(hz: u64) -> f64 {
    1e9 / hz as f64
}

/// Gives a clock to each trace that has samples. Returns the GPU timestamp of their time 0.
fn give_sampled_clocks(traces: &mut [Unplaced], known_time: Option<u64>, ns_per_period: f64) -> Option<u64> {
    // Samples are cut to as few as 36 bits. The first is widened by a timestamp of the container, the rest by each other.
    let mut near = known_time;
    let mut sampled = Vec::new();
    for one in traces.iter_mut().filter(|one| one.trace.samples.list.len() >= 2) {
        let reading = one.trace.samples.first;
        let from = near.unwrap_or(reading.value);
        let first = from.wrapping_add_signed(reading.periods_since(from));
        near = Some(first);
        sampled.push((first, one));
    }
    // The median, so that one damaged trace does not put the others out of reach.
    sampled.sort_by_key(|&(first, _)| first);
    let anchor = sampled.get(sampled.len() / 2)?.0;

    let scale = TimestampScale { timestamp: anchor, time: Ticks::ZERO, ns_per_period };
    for (first, one) in sampled {
        let origin = scale.time_of(first).unwrap_or(Ticks(MAX_TICKS));
        let samples = std::mem::take(&mut one.trace.samples);
        one.clock = EngineClock::sampled(Arc::new(samples), ns_per_period, origin);
        one.is_measured = true;
    }
    Some(anchor)
}

/// Gives a clock to each trace without samples: another engine's, or a steady one. Returns what a tick then is.
fn give_other_clocks(traces: &mut [Unplaced], profile: &Profile, diagnostics: &mut Diagnostics) -> TickUnit {
    let measured_hz = traces.iter().find_map(Unplaced::usable_clock).map(|clock| clock.mean_hz() as u64);
    let stated_hz = profile.gpu.iter().flat_map(|gpu| [gpu.shader_clock_hz, gpu.max_shader_clock_hz]).flatten();
    let hz = measured_hz.into_iter().chain(stated_hz).find(|hz| PLAUSIBLE_SHADER_HZ.contains(hz));

    let mut unit = TickUnit::Nanosecond;
    let mut end_so_far: Option<Ticks> = None;
    for part in traces.chunk_by_mut(|a, b| a.part == b.part) {
        let sampled = part.iter().position(|one| one.usable_clock().is_some());
        let leader = sampled.unwrap_or(0);
        let clock = match part[leader].usable_clock() {
            Some(clock) => clock.clone(),
            None => {
                if hz.is_none() {
                    unit = TickUnit::ShaderCycle;
                }
                report_steady_clock(hz, end_so_far.is_some(), diagnostics);
                EngineClock::steady(hz, end_so_far.unwrap_or_default())
            }
        };
        for index in 0..part.len() {
            if part[index].clock.is_some() {
                continue;
            }
            let (leaders, own) = shared_instant(&part[leader].trace, &part[index].trace).unwrap_or_default();
            let one = &mut part[index];
            one.clock = Some(clock.lent(leaders, own));
            if sampled.is_some() && one.trace.edges.len() > 0 {
                let message = "The engine has no realtime samples, so its times are approximate: they use another engine's clock.";
                diagnostics.add(DiagnosticCode::BorrowedClock, Some(one.engine), 1, message);
            }
        }
        let ends = part.iter().filter_map(|one| Some(one.usable_clock()?.time(one.trace.end_cycles) + Ticks::ONE));
        end_so_far = end_so_far.max(ends.max());
    }
    unit
}

/// When both engines saw the same token, in the cycles of each.
fn shared_instant(a: &Trace, b: &Trace) -> Option<(Cycles, Cycles)> {
    let first_command = |trace: &Trace| trace.log.commands.first().map(|command| command.issued);
    a.log.first_initiator.zip(b.log.first_initiator).or(first_command(a).zip(first_command(b)))
}

fn report_steady_clock(hz: Option<u64>, follows_another: bool, diagnostics: &mut Diagnostics) {
    match hz.map(|hz| units::frequency(hz as f64)) {
        Some(rate) => {
            let message =
                format!("The trace has no realtime samples, so times are approximate: they assume a steady {rate}.");
            diagnostics.add(DiagnosticCode::SteadyClock, None, 1, message);
        }
        None => {
            let message = "The capture has no realtime samples and states no plausible shader clock, so all times in nanoseconds \
                           are null. Cycles are still in `waves` and `instructions`.";
            diagnostics.add(DiagnosticCode::NoClock, None, 1, message);
        }
    }
    if follows_another {
        let message = "Nothing says how far apart the traces lie, so they are laid end to end. The idle time between them means nothing.";
        diagnostics.add(DiagnosticCode::UnknownGaps, None, 1, message);
    }
}
