#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use phalanx_fuzz::{drive, mutate, mutated, with_file};

fuzz_target!(|bytes: &[u8]| with_file(bytes, |path| _ = drive::gltf(path)));

fuzz_mutator!(|room: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutated(room, [size, max_size], seed, |text, rng| {
        let mut document = serde_json::from_str(text).ok()?;
        match rng.u8(..5) {
            0 => mutate::embedded(&mut document, rng, |bytes, _| _ = fuzzer_mutate(bytes, bytes.len(), bytes.len())),
            1 => mutate::embedded(&mut document, rng, mutate::bytes),
            _ => mutate::json(&mut document, rng),
        }?;
        Some(document.to_string())
    })
});
