//! Runs, and the small tables that stand for them: read from captures, or from a store of Parquet files.
//!
//! ```
//! use rgp_analyze::{store, tables::Region};
//!
//! for run in store::runs("../testdata/runs/before")? {
//!     for snapshot in run.load()? {
//!         snapshot.require_complete()?;
//!         println!("{}: {} regions", run.name(), snapshot.rows::<Region>()?.len());
//!     }
//! }
//! # Ok::<(), rgp_analyze::Error>(())
//! ```

mod catalogue;
mod disk;
mod file;
mod filter;
mod folder;
mod identity;
mod ingest;
mod ingest_job;
mod listing;
mod new_capture;
mod path_tags;
mod query;
mod reader;
mod rows;
mod run;
mod run_files;
mod run_names;
mod selector;
mod shader_rows;
mod snapshot;
mod stored_run;
mod stored_tables;
mod tag_dates;
mod tag_order;
mod tags;
mod version;
mod writer;

pub use disk::{StoreHold, hold};
pub use ingest::{Ingest, Ingested, ingest};
pub use listing::runs;
pub use path_tags::runs_with_tags;
pub use query::{read, read_with, require_complete};
pub use reader::is_store;
pub use run::Run;
pub(crate) use run_names::{capture_stem, is_repeat_name};
pub use snapshot::Snapshot;
pub use stored_tables::TABLES;
pub(crate) use tag_order::{ORDERED_VALUES, order_keys};

pub use tags::Tags;
pub use version::AnalysisVersion;
