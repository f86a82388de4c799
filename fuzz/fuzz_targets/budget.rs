//! Budget files, and the times and patterns in them.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| drop(rgp_analyze::budget::Budget::parse("input", text)));
