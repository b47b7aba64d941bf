//! Archives, exports, prefixes and wraps: the bytes are the whole file.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| klogline_fuzz::read(bytes));
