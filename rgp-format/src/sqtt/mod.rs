//! The token stream.
