#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use phalanx_fuzz::{drive, mutate, mutated, with_file};

fuzz_target!(|bytes: &[u8]| with_file(bytes, |path| _ = drive::tracks(path)));

fuzz_mutator!(|room: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutated(room, [size, max_size], seed, mutate::cells)
});
