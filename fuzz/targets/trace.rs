//! Traces: the bytes follow a header.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    klogline_fuzz::read(&[b"I0413 10:00:00.000000       1 trace.go:1] Trace[", bytes].concat());
});
