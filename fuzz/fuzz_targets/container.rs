//! Containers, archives and logs.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rgp_tests::read_container(bytes));
