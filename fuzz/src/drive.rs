//! Does with a file what a program would, and panics if a promise is broken.
//!
//! The test suite includes this file too.

use std::error::Error;
use std::fmt::Display;
use std::path::Path;

use phalanx::gltf::{self, ErrorKind, Saver};
use phalanx::tracks::{self, Replay};
use phalanx::{Playback, Scene};

fn assert_printable(text: impl Display) {
    let text = text.to_string();
    assert!(!text.contains(char::is_control), "{text:?}");
}

fn assert_chain_printable(error: &dyn Error) {
    std::iter::successors(Some(error), |&error| error.source()).for_each(assert_printable);
}

/// Loads, plays and saves. Returns whether the file loaded.
pub fn gltf(path: &Path) -> bool {
    let mut scene = Scene::new();
    let root = scene.root();
    let Ok(model) = gltf::load(&mut scene, root, path).inspect_err(|error| assert_chain_printable(error)) else {
        assert_eq!(scene.node_count(), 1);
        return false;
    };
    model.omitted().iter().for_each(assert_printable);
    for clip in model.animations() {
        scene.play(model.top(), clip, Playback::looping()).unwrap();
        for time in [0.4, 1.7, 0.0] {
            scene.seek(time).unwrap();
            scene.update();
        }
    }
    scene.bounds(model.top()).unwrap();

    let copy = path.with_file_name("saved.glb");
    Saver::default().like(&model).skip_unsupported().save(&scene, model.top(), &copy).unwrap();
    if let Err(error) = gltf::load(&mut scene, root, &copy) {
        assert_eq!(error.kind(), ErrorKind::TooLarge, "what was saved does not load: {error}");
    }
    true
}

/// Reads, replays and makes a clip. Returns whether the file was read.
pub fn tracks(path: &Path) -> bool {
    let Ok(log) = tracks::read(path).inspect_err(|error| assert_chain_printable(error)) else { return false };
    let (start, end) = log.span().into_inner();
    assert!(start <= end && (end - start).is_finite(), "{start} to {end}");
    let times = [0.3, 0.8, 1.0, 0.0, -1.0, 2.0].map(|share| start + (end - start) * share);
    for (agent, time) in (0..log.ids().len()).flat_map(|agent| times.map(|time| (agent, time))) {
        assert_eq!(log.world(agent, time).is_some(), log.exists(agent, time));
    }

    // A pose may be refused, as one that overflows f32 is.
    let mut scene = Scene::new();
    let root = scene.root();
    let Ok(mut replay) = Replay::new(&mut scene, root, log) else {
        assert_eq!(scene.node_count(), 1);
        return true;
    };
    for (time, trails) in times.into_iter().zip([(end - start) / 4.0, f64::INFINITY, 0.0, 0.0, 0.0, 0.0]) {
        replay.set_trails(trails);
        _ = replay.pose(&mut scene, time).inspect_err(|error| assert_chain_printable(error));
        scene.update();
    }
    let top = replay.top();
    if let Ok(clip) = replay.into_clip(&mut scene) {
        scene.play(top, &clip, Playback::once()).unwrap();
        scene.seek(0.5).unwrap();
        scene.update();
    }
    true
}
