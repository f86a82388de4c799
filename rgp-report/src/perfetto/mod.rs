//! A capture as a trace in Perfetto's native format.

mod arguments;
mod lanes;
mod pieces;
mod proto;
mod tracks;
mod waves;
mod writer;

use std::io::{self, Write};

use rgp_analyze::Capture;
use rgp_analyze::tables::{Event, Region};

use self::tracks::TrackBuilder;
use self::writer::{TimestampClock, TraceWriter};
use crate::event_limit::require_few_enough_events;
use crate::occupancy::OccupancyOverTime;
use crate::source::TableSource;
use crate::{counters, times};

/// The steps of the occupancy tracks: one for every few waves, within these bounds.
const WAVES_PER_BUCKET: u64 = 8;
const MIN_BUCKETS: u64 = 2048;
const MAX_BUCKETS: u64 = 1 << 16;

/// What [`write_perfetto`] adds to its usual tracks.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PerfettoOptions {
    waves: bool,
    states: bool,
}

impl PerfettoOptions {
    /// Whether to write every wave, on a track for its SIMD. Each takes about 100 bytes.
    pub fn waves(self, waves: bool) -> Self {
        Self { waves, ..self }
    }

    /// Whether to write the table `pieces`: the states of the traced waves of one SIMD, instruction by instruction.
    /// Each takes about 150 bytes.
    pub fn states(self, states: bool) -> Self {
        Self { states, ..self }
    }
}

/// Why [`write_perfetto`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PerfettoError {
    /// The capture could not be read.
    #[error(transparent)]
    Capture(#[from] rgp_analyze::Error),
    /// The trace could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// Writes a trace for Perfetto, with tracks for submissions, regions, passes, events, barriers, occupancy and counters.
///
/// If the capture has a clock calibration (its summary's `cpu_origin`), timestamps are on the CPU's monotonic clock.
/// If it has no clock at all, a nanosecond stands for a shader clock, and the top track's name says so.
/// Slices have their tables' columns as arguments. It buffers by itself, and refuses more than 500,000 events.
pub fn write_perfetto(capture: &Capture, options: PerfettoOptions, out: &mut dyn Write) -> Result<(), PerfettoError> {
    require_few_enough_events(capture, "an export")?;
    let summary = capture.summary_row()?;
    let buckets = (summary.waves.unwrap_or(0) / WAVES_PER_BUCKET).clamp(MIN_BUCKETS, MAX_BUCKETS);
    let occupancy = OccupancyOverTime::of(capture, buckets)?;
    let counters = counters::series(capture)?;
    let events = capture.timed::<Event>()?;
    let is_in_cycles = !capture.has_clock()?;

    let mut starts = times::column(&events, "start")?;
    starts.extend(times::column(&capture.timed::<Region>()?, "start")?);
    starts.extend(capture.submits()?.iter().flat_map(|submit| [submit.cpu_ns, submit.start_ns]));
    starts.extend(counters.iter().map(|series| series.edges.first().copied()));
    starts.push(occupancy.waves.edges.first().copied());
    let earliest = starts.into_iter().flatten().fold(0, i64::min);
    let clock = match summary.cpu_origin {
        Some(origin) if origin >= -earliest && !is_in_cycles => TimestampClock { origin, is_cpu: true },
        _ => TimestampClock { origin: -earliest, is_cpu: false },
    };

    let mut name = summary.gpu.as_deref().or(summary.gfx.as_deref()).unwrap_or("GPU").to_owned();
    if is_in_cycles {
        name += " (no clock: 1 ns stands for 1 cycle)";
    }
    if !summary.complete {
        name += " (incomplete capture)";
    }
    let mut writer = TraceWriter::new(out, clock)?;
    let root = writer.track(None, &name)?;
    let mut tracks = TrackBuilder { capture, writer, root };
    let busy = &occupancy.busy;
    tracks.summary(busy.first().zip(busy.last()).map_or(0..0, |(first, last)| first.start..last.end))?;
    tracks.submits()?;
    tracks.queues()?;
    tracks.passes()?;
    tracks.occupancy(&occupancy.waves, summary.wave_slots)?;
    tracks.counters(&counters)?;
    if options.waves {
        tracks.waves()?;
    }
    if options.states {
        tracks.pieces()?;
    }
    Ok(tracks.writer.finish()?)
}
