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
mod file;
mod folder;
mod identity;
mod ingest;
mod reader;
mod run;
mod selector;
mod snapshot;
mod tags;
mod version;
mod writer;

pub use ingest::{Ingest, Ingested, ingest};
pub use reader::{is_store, read};
pub use run::{Run, runs};
pub use snapshot::{Snapshot, TABLES};

pub use tags::Tags;
pub use version::AnalysisVersion;
