//! A capture as a trace in Perfetto's native format.

mod arguments;
mod lanes;
mod proto;
mod tracks;
mod writer;

use std::io::{self, Write};

use rgp_analyze::Capture;

use self::writer::{Clock, Writer};
use crate::source::Source;
use crate::{counters, occupancy};

/// The steps of the occupancy tracks: one for every few waves, within these bounds.
const FEWEST_BUCKETS: u64 = 2048;
const MOST_BUCKETS: u64 = 1 << 16;

/// What [`write_perfetto`] adds to its usual tracks.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PerfettoOptions {
    waves: bool,
}

impl PerfettoOptions {
    /// Whether to write every wave, on a track for its SIMD. Each takes about 100 bytes.
    pub fn waves(self, waves: bool) -> Self {
        Self { waves }
    }
}

/// Why [`write_perfetto`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PerfettoError {
    /// The capture could not be read.
    #[error(transparent)]
    Capture(#[from] rgp_analyze::Error),
    /// The capture with this name has work but no times.
    #[error("{0}: the capture has no clock, so it has no time line; `rgp waves` gives its times in cycles")]
    Untimed(String),
    /// The trace could not be written.
    #[error(transparent)]
    Write(#[from] io::Error),
}

/// Writes a trace for Perfetto, with tracks for submissions, regions, events, barriers, occupancy and counters.
///
/// If the capture has a clock calibration (its summary's `cpu_origin`), timestamps are on the CPU's monotonic clock.
/// Slices have their tables' columns as arguments. It buffers by itself.
pub fn write_perfetto(capture: &Capture, options: PerfettoOptions, out: &mut dyn Write) -> Result<(), PerfettoError> {
    let (summary, events) = (capture.summary_row()?, capture.events()?);
    if summary.span_ns.is_none() && !events.is_empty() && events.iter().all(|event| event.start_ns.is_none()) {
        return Err(PerfettoError::Untimed(capture.name().into()));
    }
    let busy = occupancy::busy_stretches(capture, &summary)?;
    let buckets = (summary.waves.unwrap_or(0) / 8).clamp(FEWEST_BUCKETS, MOST_BUCKETS);
    let (steps, counters) = (occupancy::steps(capture, &summary, &busy, buckets)?, counters::series(capture)?);

    let earliest = (events.iter().filter_map(|event| event.start_ns))
        .chain(capture.regions()?.iter().filter_map(|region| region.start_ns))
        .chain(capture.submits()?.iter().flat_map(|submit| [submit.cpu_ns, submit.start_ns]).flatten())
        .chain(counters.iter().filter_map(|series| series.edges.first().copied()))
        .chain(steps.edges.first().copied())
        .fold(0, i64::min);
    let clock = match summary.cpu_origin.filter(|&origin| origin >= -earliest) {
        Some(origin) => Clock { origin, is_cpu: true },
        None => Clock { origin: -earliest, is_cpu: false },
    };

    let mut writer = Writer::new(out, clock)?;
    let gpu = summary.gpu.as_deref().or(summary.gfx.as_deref()).unwrap_or("GPU");
    let root = writer.track(None, &format!("{gpu}{}", if summary.complete { "" } else { " (incomplete capture)" }))?;
    let mut tracks = tracks::Tracks { capture, writer, root };
    tracks.summary(busy.first().zip(busy.last()).map_or(0..0, |(first, last)| first.start..last.end))?;
    tracks.submits()?;
    tracks.queues()?;
    tracks.occupancy(&steps, summary.wave_slots)?;
    tracks.counters(&counters)?;
    if options.waves {
        tracks.waves()?;
    }
    Ok(tracks.writer.finish()?)
}
