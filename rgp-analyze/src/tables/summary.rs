use std::sync::Arc;

use rgp_format::container::Container;

use crate::columns::{Table, table};
use crate::context::Context;
use crate::error::Error;
use crate::ledger::queue_overlap::queue_waves;
use crate::query::Query;
use crate::selection::Selection;
use crate::span::{Span, Spans};
use crate::time::Ticks;
use crate::timeline::cycle_counter::CycleCounter;
use crate::timeline::event::{ClockedTime, EventKind};
use crate::timeline::idle::IdleCauses;
use crate::timeline::submits::Bound;
use crate::units::ratio;

table! {
    /// The capture at a glance, in one row. With filters, the counts and times are those of the events kept.
    Summary in "summary" {
        /// The kind of file: `legacy`, `rdf`, `att` or `intel-measure`.
        container: Arc<str>,
        /// The driver or tool that wrote it.
        producer: Option<Arc<str>>,
        /// The API.
        api: Option<Arc<str>>,
        /// The GPU's name.
        gpu: Option<Arc<str>>,
        /// Its generation: `gfx8`, `gfx9`, `gfx10.1`, `gfx10.3`, `gfx11`, `gfx11.5` or `gfx12`.
        gfx: Option<Arc<str>>,
        /// The chip, such as `gfx950`; null where the capture names only the generation, as Mesa's do.
        target: Option<Arc<str>>,
        /// The shader engines that were traced.
        traced_engines: Option<u64>,
        /// Events that launched compute work.
        dispatches: u64,
        /// Events that drew.
        draws: u64,
        /// Barriers.
        barriers: Option<u64>,
        /// All waves, those of no event included.
        waves: Option<u64>,
        /// From the first wave's start to the last wave's end.
        span_ns: Option<i64> [Ns],
        /// The part of the span in which any wave ran.
        busy_ns: Option<i64> [Ns],
        /// The sum of the events' shares of the busy time. With filters it is less than `busy_ns` if other work ran too.
        attributed_ns: Option<i64> [Ns],
        /// The part of the span that lies between the files of a run.
        untraced_ns: Option<i64> [Ns],
        /// The rest of the span; null with filters. The next three columns divide it.
        idle_ns: Option<i64> [Ns],
        /// Idle time inside barriers.
        idle_barrier_ns: Option<i64> [Ns],
        /// Idle time between submissions, when no command buffer ran; null without their timestamps.
        idle_submit_ns: Option<i64> [Ns],
        /// All other idle time: state changes, fixed-function work, copies by DMA.
        idle_other_ns: Option<i64> [Ns],
        /// The mean time from present to present; null with fewer than two.
        frame_ns: Option<i64> [Ns],
        /// The share of the frames in which no command buffer ran; without two presents, of the submissions' span.
        gpu_idle: Option<f64> [Share],
        /// `gpu` if `gpu_idle` is at most 5 %; else `display` if the frames keep to a display's period, or `cpu`. Null with
        /// fewer than two presents.
        bound: Option<Bound>,
        /// The command buffers that ran during the trace; null if the driver recorded no queue events.
        submits: Option<u64>,
        /// The shader clock, measured while waves ran.
        shader_clock_hz: Option<u64> [Hz],
        /// The wave slots of the traced engines.
        wave_slots: Option<u64>,
        /// The occupancy achieved over the busy time.
        occupancy: Option<f64> [Share],
        /// The driver's version, where the file states it.
        driver: Option<Arc<str>>,
        /// What the CPU's clock read at time 0, in nanoseconds; null without a clock calibration.
        cpu_origin: Option<i64>,
        /// `busy_ns` in shader clocks, which a capture without a clock has too.
        busy_cycles: Option<u64> [Cycles],
        /// Some event is `approximate`.
        approximate: bool,
        /// False if anything shows that work is missing: a cut file, lost packets, a full buffer, broken framing.
        complete: bool,
    }
}

pub(super) fn build(context: &Context, query: &Query) -> Result<Table, Error> {
    let timeline = if query.is_filtered() { context.timeline()? } else { context.outline()? };
    let selection = Selection::new(context.name(), timeline, query)?;
    let profile = context.profile()?;
    let is_whole = !selection.is_filtered();
    let events = || selection.events().map(|(_, event)| event);
    let count = |kind| events().filter(|event| event.kind == Some(kind)).count() as u64;
    let has_waves = profile.container != Container::IntelMeasure;
    let was_measured = !has_waves || !timeline.recordings.is_empty();
    let stray_waves = if is_whole { timeline.stray_waves } else { 0 };

    let span =
        if is_whole { timeline.busy.hull() } else { events().filter_map(|event| event.worked()).reduce(Span::hull) };
    let (busy, attributed, wave_time) = if is_whole {
        (timeline.busy.len(), timeline.busy.len(), timeline.wave_time)
    } else {
        let attributed = events().map(|event| event.activity.attributed).sum();
        (busy_time_of(&selection), attributed, events().map(|event| i128::from(event.activity.wave_time)).sum())
    };
    let untraced = span.map(|span| timeline.untraced.covers(span));
    let idle = span.filter(|_| is_whole).map(|span| IdleCauses::new(timeline).within(span));
    let causes = idle.filter(|_| has_waves);
    let clocked = events().map(|event| event.clocked).fold(ClockedTime::default(), ClockedTime::plus);
    let row = Summary {
        container: profile.container.name().into(),
        producer: profile.producer.map(|producer| producer.name().into()),
        api: profile.api.as_ref().map(|info| info.api.name().into()),
        gpu: profile.gpu.as_ref().and_then(|gpu| gpu.name.as_deref()).map(Arc::from),
        gfx: timeline.gfx.map(|gfx| gfx.name().into()),
        target: timeline
            .code
            .chip()
            .map(|chip| chip.name())
            .or(profile.gpu.as_ref().and_then(|gpu| gpu.target.as_deref()))
            .map(Arc::from),
        traced_engines: has_waves.then_some(timeline.engines.len() as u64),
        dispatches: count(EventKind::Dispatch),
        draws: count(EventKind::Draw),
        barriers: has_waves.then(|| count(EventKind::Barrier)),
        waves: has_waves.then(|| events().map(|event| event.waves()).sum::<u64>() + stray_waves),
        span_ns: selection.ns(span.map(Span::len)),
        busy_ns: selection.ns(was_measured.then_some(busy)),
        attributed_ns: selection.ns(was_measured.then_some(attributed)),
        untraced_ns: selection.ns(untraced),
        idle_ns: selection.ns(idle.map(|idle| idle.total)),
        idle_barrier_ns: selection.ns(causes.map(|causes| causes.in_barriers)),
        idle_submit_ns: selection.ns(causes.and_then(|causes| causes.between_submits)),
        idle_other_ns: selection.ns(causes.map(|causes| causes.other)),
        frame_ns: selection.ns(timeline.queues.frame_time),
        gpu_idle: timeline.queues.gpu_idle,
        bound: timeline.queues.bound,
        submits: timeline.queues.traced_submits,
        shader_clock_hz: clocked.hz(),
        busy_cycles: CycleCounter::new(timeline).count(busy, clocked).filter(|_| was_measured),
        wave_slots: timeline.wave_slots,
        occupancy: timeline.occupancy(ratio(wave_time, busy)),
        driver: profile.driver.as_deref().map(Arc::from),
        cpu_origin: timeline.clock_sync.cpu_origin_ns(),
        approximate: events().any(|event| event.is_approximate),
        complete: timeline.diagnostics.is_complete(),
    };
    let table = Table::from_rows([row]);
    Ok(if is_whole {
        table
    } else {
        table.with_note(
            "with filters, `busy_ns` is the time in which the kept events ran, and idle time is not theirs to have",
        )
    })
}

/// The time in which any of the kept events ran. This goes through all waves again.
fn busy_time_of(selection: &Selection) -> Ticks {
    let timeline = selection.timeline;
    let busy: Spans = if timeline.container == Container::IntelMeasure {
        selection.events().map(|(_, event)| event.span).collect()
    } else {
        let by_queue = queue_waves(timeline, |owner| owner.is_some_and(|owner| selection.keeps(owner)));
        by_queue.iter().flat_map(|waves| waves.kept.iter()).collect()
    };
    busy.len()
}
