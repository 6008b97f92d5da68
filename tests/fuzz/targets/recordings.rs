#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| fencescope::fuzz::recordings(bytes));
