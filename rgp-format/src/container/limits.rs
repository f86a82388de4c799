//! Every bound on what a file may ask of us. `docs/limits.md` lists them for users.

use super::ContainerErrorKind;
use super::error::Refusal;

pub(super) const MIB: u64 = 1 << 20;

/// Bytes from a pipe, an archive, or all the compressed chunks of a file.
pub(super) const EXPANDED_BYTES: u64 = 8192 * MIB;
/// Compressed data may always expand to this much...
const FREE_EXPANSION: u64 = 256 * MIB;
/// ...and beyond it, this many times. Real captures compress less than 20 times.
const EXPANSION_RATIO: u64 = 500;
/// Zeros in a row from a pipe or an archive. Token streams are padded with a few dozen.
pub(super) const ZERO_RUN_BYTES: u64 = 16 * MIB;
/// Archives within archives.
pub(super) const ARCHIVE_DEPTH: usize = 3;
/// Entries of a zip archive, or of a folder and those within it.
pub(super) const FILES: usize = 200_000;
/// The start of a file, by which it is recognised. A log's first row may follow much of the program's own output.
pub(super) const HEAD_BYTES: usize = 4 << 20;
/// Bytes of an `INTEL_MEASURE` log.
pub(super) const LOG_BYTES: usize = 1 << 30;
/// Rows of such a log. With this many, every table fits in 4 GB.
pub(super) const LOG_ROWS: usize = 2_500_000;
/// Bytes of a JSON chunk that we parse. Those of real files have up to 40 kB.
pub(super) const JSON_BYTES: u64 = MIB;
/// Bytes of a CSV or text file beside a profiler's traces. A million dispatches with long names take about 500 MB.
pub(super) const DESCRIPTION_BYTES: u64 = 2048 * MIB;
/// Bytes of all the source files that a profiler saved, with their paths.
pub(super) const SOURCE_BYTES: u64 = 64 * MIB;
/// Bytes of the path of one of them.
pub(super) const PATH_BYTES: usize = 4096;
/// Counters in a file, each instance counted.
pub(super) const COUNTERS: usize = 65_536;
/// Chunks in a file. RDF takes one for each queue event.
pub(super) const CHUNKS: usize = 1_000_000;
/// Records of one kind in a file: code objects, loader events, correlations, queues or queue events.
pub(super) const RECORDS: usize = 1_000_000;
/// Shader engines. The CU masks have room for 32, and rocprofv3's header for 64.
pub(super) const ENGINES: u32 = 256;
/// Token streams in a file or folder. rocprofv3 writes one for each dispatch and engine.
pub(super) const STREAMS: usize = 65_536;
/// Damaged parts of one file.
pub(super) const PROBLEMS: usize = 10_000;

/// The most that `compressed` bytes may expand to.
pub(super) fn expansion_of(compressed: usize) -> u64 {
    (compressed as u64).saturating_mul(EXPANSION_RATIO).saturating_add(FREE_EXPANSION).min(EXPANDED_BYTES)
}

/// The most that the chunks of an RDF file of `len` bytes may expand to. Small ones stay in memory, so it is less.
pub(super) fn rdf_expansion_of(len: usize) -> u64 {
    (len as u64).saturating_mul(100).saturating_add(64 * MIB).min(EXPANDED_BYTES)
}

/// Refuses `count` of `what` if that is more than `limit`.
pub(super) fn check(count: usize, limit: usize, what: &str) -> Result<(), Refusal> {
    if count <= limit {
        return Ok(());
    }
    let message = format!("it has more than {limit} {what}, which is the limit; capture less work at a time");
    Err(Refusal::new(ContainerErrorKind::Limit, message))
}
