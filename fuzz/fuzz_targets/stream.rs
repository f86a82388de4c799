//! Tokens and markers, with each kernel against the plain decoder.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rgp_tests::decode_stream(bytes));
