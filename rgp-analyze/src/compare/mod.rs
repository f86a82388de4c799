//! What got slower between two builds, how surely and why; and where in a history each change began.
//!
//! ```
//! use rgp_analyze::compare::{Options, Verdict, compare};
//! use rgp_analyze::store::runs;
//!
//! let (base, new) = (runs("../testdata/runs/before")?, runs("../testdata/runs/after")?);
//! let comparison = compare(&base, &new, &Options::default())?;
//! assert!(comparison.has_regression());
//! let lighting = comparison.rows().iter().find(|row| &*row.key == "Lighting").unwrap();
//! assert_eq!(lighting.verdict, Verdict::Slower);
//! assert!(lighting.cause.unwrap().contains("VGPRs 48 → 104"));
//! # Ok::<(), rgp_analyze::Error>(())
//! ```
//!
//! Each run is reduced to a profile, the repeats of a build are lined up, and the two builds are paired. The rows of
//! the pairing are then judged by their times, and given causes by what is exact.

mod align;
mod cause;
mod change_row;
mod comparison;
mod difference;
mod empty_slots;
mod event_reader;
mod example;
mod findings;
mod highlight;
mod judge;
mod label_matching;
mod options;
mod pairing;
mod parts;
mod prediction;
mod quantities;
mod repeats;
mod rows;
mod run_profile;
mod shader;
#[cfg(test)]
mod simulation;
mod statistics;
mod stutter;
mod subsequence;
mod suite;
mod time_unit;
mod trend;
mod warnings;
mod wave_time;

pub use comparison::{Comparison, ExplainedChange};
pub use difference::Cause;
pub use options::Options;
pub use parts::part::{ChangePart, PartKind};
pub use rows::{Change, CounterChange, Level, Verdict};
pub use shader::comparison::{ShaderComparison, TallyHighlights};
pub use shader::lines::{LineChange, ListingLine};
pub use shader::tally::{TallyBy, TallyRow};
pub use suite::comparison::{ComparedBenchmark, SuiteComparison, UnmatchedBenchmark, compare, compare_suites};
pub use time_unit::{RowTimes, TimeUnit};
pub use trend::find::{Trend, trend};
pub use trend::order::HistoryOrder;
pub use trend::rows::{LastingChange, SeriesPoint};
