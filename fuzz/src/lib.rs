//! What the fuzz targets share.

pub mod drive;
pub mod mutate;

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use tempfile::TempDir;

/// The readers take paths. The folder holds nothing else, so an input can refer to no other file.
pub fn with_file(bytes: &[u8], read: impl FnOnce(&Path)) {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        // On one thread an input takes the same branches each time.
        rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
        TempDir::new().unwrap()
    });
    let path = FOLDER.path().join("input");
    std::fs::write(&path, bytes).unwrap();
    read(&path);
}

/// Changes the first `size` bytes of `room` by `edit`, or else as libFuzzer would. Returns the new size.
pub fn mutated(
    room: &mut [u8],
    [size, max_size]: [usize; 2],
    seed: u32,
    edit: impl FnOnce(&str, &mut Rng) -> Option<String>,
) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&room[..size]).ok().filter(|_| rng.u8(..4) > 0);
    match text.and_then(|text| edit(text, &mut rng)).filter(|edited| edited.len() <= max_size) {
        Some(edited) => {
            room[..edited.len()].copy_from_slice(edited.as_bytes());
            edited.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(room, size, max_size),
    }
}
