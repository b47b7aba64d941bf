//! Records and their rules. The first record makes the rest count as the apiserver's.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    klogline_fuzz::read(&[b"I0413 10:00:00.000000       1 instance.go:1] Using reconciler: lease\n", bytes].concat());
});
