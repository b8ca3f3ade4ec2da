//! The fuzzers' seeds, each damaged in many ways: a reader accepts or rejects them, and never panics.

#[path = "../../fuzz/src/drive.rs"]
mod drive;
#[path = "../../fuzz/src/mutate.rs"]
mod mutate;

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::Value;
use tempfile::TempDir;

use crate::files::write;

/// Reads `rounds` mutants of each seed that `edit` applies to. Some must be accepted and some rejected,
/// or the edits would prove little.
fn assert_survives_mutation(
    kind: &str,
    read: fn(&Path) -> bool,
    rounds: u64,
    edit: impl Fn(&[u8], &mut Rng) -> Option<Vec<u8>>,
) {
    let (directory, mut outcomes) = (TempDir::new().unwrap(), [0; 2]);
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(kind)).unwrap() {
        let (seed, read) = (entry.unwrap().path(), |bytes: &[u8]| read(&write(&directory, "mutant", bytes)));
        let whole = fs::read(&seed).unwrap();
        assert!(read(&whole), "{seed:?}");
        for round in 0..rounds {
            let mut rng = Rng::with_seed(round);
            let Some(mutant) = (0..=round % 2).try_fold(whole.clone(), |bytes, _| edit(&bytes, &mut rng)) else {
                continue;
            };
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| read(&mutant)));
            outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("{seed:?}, round {round}")))] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > rounds / 4), "{outcomes:?} rejected and accepted");
}

fn document(edit: impl Fn(&mut Value, &mut Rng) -> Option<()>) -> impl Fn(&[u8], &mut Rng) -> Option<Vec<u8>> {
    move |bytes, rng| {
        let mut document = serde_json::from_slice(bytes).ok()?;
        edit(&mut document, rng).map(|()| document.to_string().into())
    }
}

fn overwritten(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut bytes = bytes.to_vec();
    mutate::bytes(&mut bytes, rng);
    Some(bytes)
}

#[test]
fn gltf_survives_changed_members() {
    assert_survives_mutation("gltf", drive::gltf, 150, document(mutate::json));
}

#[test]
fn gltf_survives_changed_buffers_and_images() {
    assert_survives_mutation(
        "gltf",
        drive::gltf,
        60,
        document(|document, rng| mutate::embedded(document, rng, mutate::bytes)),
    );
}

#[test]
fn gltf_survives_changed_bytes() {
    assert_survives_mutation("gltf", drive::gltf, 100, overwritten);
}

#[test]
fn tracks_survive_changed_cells() {
    assert_survives_mutation("tracks", drive::tracks, 120, |bytes, rng| {
        mutate::cells(str::from_utf8(bytes).ok()?, rng).map(Into::into)
    });
}

#[test]
fn tracks_survive_changed_bytes() {
    assert_survives_mutation("tracks", drive::tracks, 120, overwritten);
}
