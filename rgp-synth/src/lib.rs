//! Builds synthetic captures with known answers, for tests and the demo.
//!
//! It shares no code with the reader, so that the two check each other. The same input gives the same bytes on every
//! machine.
//!
//! [`StreamBuilder`], [`marker`], [`CodeObject`] and [`Capture`] write a capture field by field.

mod bytes;
mod container;
mod elf;
mod gpu;
pub mod marker;
mod paths;
mod stream;

pub use container::{Capture, Counters, Driver, Queue, QueueEvent, QueueEventKind, Series};
pub use elf::{Abi, CodeObject, Function, Resources};
pub use gpu::{Gfx, Gpu, Lane, Pipe, Place, Stage};
pub use paths::{corpus, testdata};
pub use stream::{Count, StreamBuilder, event};
