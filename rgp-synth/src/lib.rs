//! Builds synthetic captures with known answers, for tests and the demo.

mod paths;

pub use paths::{corpus, testdata};
