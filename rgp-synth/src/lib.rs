//! Builds synthetic captures with known answers, for tests and the demo.
