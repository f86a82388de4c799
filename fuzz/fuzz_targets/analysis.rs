//! Every table, by the fast paths and by their plain twins.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rgp_tests::analyse(bytes));
