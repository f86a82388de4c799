//! Code objects, their metadata and their instructions.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rgp_tests::read_code(bytes));
