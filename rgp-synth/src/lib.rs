//! Builds synthetic captures with known answers, for tests and the demo.
//!
//! It shares no code with the reader, so that the two check each other. The same input gives the same bytes on every
//! machine.
//!
//! [`StreamBuilder`], [`marker`], [`CodeObject`] and [`Capture`] write a capture field by field. [`Frame`] describes
//! work for a modelled GPU, which gives a capture and the [`Truth`] about it.

mod bytes;
mod container;
mod elf;
mod example_kernel;
mod gpu;
mod line_table;
pub mod marker;
mod model;
mod paths;
mod scenes;
mod stream;

pub use container::{Capture, Counters, Driver, Queue, QueueEvent, QueueEventKind, Series};
pub use elf::{Abi, CodeObject, Function, Resources};
pub use gpu::{Gfx, Gpu, Lane, Pipe, Place, Stage};
pub use model::{
    Commands, Event, Frame, Image, ImageFormat, Kind, Op, Pipeline, PipelineId, RasterState, Shader, StageTruth, Truth,
    Work,
};
pub use paths::{corpus, gather_kernels, testdata};
pub use scenes::testdata_files;
pub use stream::{Count, StreamBuilder, event};
