//! AMD GPU thread traces as tables: what ran, for how long, at what occupancy, and why.
//!
//! ```
//! let capture = rgp_analyze::Capture::open("../testdata/demo.rgp")?;
//! let slowest = capture.dispatches()?.iter().max_by_key(|dispatch| dispatch.duration_ns).unwrap();
//! println!("{:?} took {:?} ns at occupancy {:?}", slowest.region, slowest.duration_ns, slowest.occupancy);
//! # Ok::<(), rgp_analyze::Error>(())
//! ```
//!
//! A [`Capture`] has a method for each of the [`tables`]. Each gives [`Rows`], which iterate as plain structs and are
//! stored as Arrow columns. With the feature `polars`, `to_polars()` makes a `DataFrame` of any table.
//!
//! What a capture does not say is `None`, never 0 and never a guess. What it lost is counted in
//! [`Capture::diagnostics`].

pub mod batch;
pub mod budget;
mod capture;
mod code;
mod columns;
pub mod compare;
mod context;
mod counters;
mod decode;
mod diagnostics;
mod error;
mod graphics;
mod ids;
mod ledger;
mod monitor;
mod named_enum;
mod parallel;
mod query;
mod selection;
mod source;
mod span;
pub mod store;
pub mod tables;
mod time;
mod timeline;
mod timing;
pub mod units;

pub use capture::Capture;
pub use columns::{Column, Hash, Row, RowIter, Rows, Table, TextFormat, Type, Unit, Value, without_formulas};
pub use decode::decoder::Decoder;
pub use error::{Error, ErrorKind};
pub use monitor::Monitor;
pub use query::{Query, TableOption, Takes};
pub use rgp_format as format;
pub use {arrow_array, arrow_schema};
