//! Checks over a directory of published glTF models, which is not part of the project.
//!
//! Each model has a directory of its own with an `expected.json`. Run them with
//! `PHALANX_MODELS=FOLDER scripts/test -- --ignored`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::fixture::count_differing_pixels;

/// Each model's main file, and its samples: the rest pose, then moments of its animations.
fn models() -> Vec<(PathBuf, Value)> {
    let directory =
        fs::canonicalize(std::env::var_os("PHALANX_MODELS").expect("PHALANX_MODELS names the models' directory"))
            .unwrap();
    let folders = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let read = |directory: PathBuf| {
        let expected: Value = serde_json::from_slice(&fs::read(directory.join("expected.json")).unwrap()).unwrap();
        assert!(expected["samples"][0]["animation"].is_null());
        (directory.join(expected["file"].as_str().unwrap()), expected["samples"].clone())
    };
    let models: Vec<_> = folders.map(read).collect();
    assert!(!models.is_empty());
    models
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_array().into_iter().flatten().map(|number| number.as_f64().unwrap()).collect()
}

#[test]
#[ignore = "needs the directory that PHALANX_MODELS names"]
fn every_model_has_each_of_its_expected_poses() {
    assert_poses(&models());
}

fn assert_poses(models: &[(PathBuf, Value)]) {
    let samples =
        models.iter().flat_map(|(file, samples)| samples.as_array().unwrap().iter().map(move |it| (file, it)));
    for (file, sample) in samples {
        let moment = match &sample["animation"] {
            Value::Null => String::new(),
            animation => format!("--animation {animation} --time {}", sample["time"]),
        };
        let report = json_of(phalanx(".".as_ref(), &format!("info {moment}")).arg(file));
        let (nodes, expected) = (report["nodes"].as_array().unwrap(), sample["nodes"].as_array().unwrap());
        // A scene of more than 200 nodes lists only that many.
        let count = nodes.iter().filter(|node| !node["index"].is_null()).count().min(200);
        assert_eq!(count, expected.len(), "{file:?}");
        // The expected values of these two use quaternions that are not quite of unit length.
        let is_rough = ["SimpleSkin", "TextureEncodingTest"].iter().any(|name| file.file_stem().unwrap() == *name);
        for expected in expected {
            let node = nodes.iter().find(|node| node["index"] == expected["index"]).unwrap();
            assert_eq!(node["name"], expected["name"], "{file:?}");
            for member in ["world", "weights"] {
                let (found, expected_values) = (numbers(&node[member]), numbers(&expected[member]));
                let tolerance = expected_values.iter().fold(1.0, |size, entry| entry.abs().max(size))
                    * if is_rough { 1e-3 } else { 1e-4 };
                let agrees = found.len() == expected_values.len()
                    && found.iter().zip(&expected_values).all(|(a, b)| (a - b).abs() <= tolerance);
                assert!(agrees, "{file:?} {moment}: {node} is not {expected}");
            }
        }
    }
}

#[test]
#[ignore = "needs the directory that PHALANX_MODELS names"]
fn every_model_shows_and_converts_to_a_valid_file_with_the_same_poses_and_image() {
    let directory = TempDir::new().unwrap();
    let render_model = |file: &Path| {
        json_of(phalanx(directory.path(), "render -o f.png --size 128x128 --background ff00ff").arg(file));
        phalanx::Image::load(directory.path().join("f.png")).unwrap()
    };
    let (mut sources, mut converted) = (Vec::new(), Vec::new());
    for (number, (file, samples)) in models().into_iter().enumerate() {
        let copy = directory.path().join(format!("{number}/{}.glb", file.file_stem().unwrap().display()));
        fs::create_dir(copy.parent().unwrap()).unwrap();
        json_of(phalanx(directory.path(), "convert").arg(&file).arg(&copy));
        let expected = render_model(&file);
        assert!(expected.pixels().iter().filter(|&&pixel| pixel != [255, 0, 255, 255]).count() > 100, "{file:?}");
        assert_eq!(count_differing_pixels(&render_model(&copy), &expected, 1), 0, "{file:?}");
        sources.push(file);
        converted.push((copy, samples));
    }
    assert_poses(&converted);
    let copies: Vec<_> = converted.into_iter().map(|(copy, _)| copy).collect();
    for ((file, own), errors) in sources.iter().zip(validate(&sources)).zip(validate(&copies)) {
        assert!(errors.iter().all(|error| own.contains(error)), "{file:?}: {errors:?}");
    }
}

#[test]
#[ignore = "needs Node.js, and installs the Khronos validator"]
fn a_scene_and_a_log_made_here_save_as_valid_files() {
    let (directory, mut scene) = (TempDir::new().unwrap(), phalanx::Scene::new());
    let files = ["empty.glb", "sampler.glb", "log.glb"].map(|name| directory.path().join(name));
    phalanx::gltf::save(&scene, scene.root(), &files[0]).unwrap();
    let top = crate::gltf_saving::sampler(&mut scene).unwrap();
    phalanx::gltf::save(&scene, top, &files[1]).unwrap();
    crate::files::write(&directory, "log.csv", crate::track_replay::HARBOUR);
    json_of(&mut phalanx(directory.path(), "convert log.csv log.glb"));
    assert_eq!(validate(&files), [[""; 0]; 3]);
}

#[test]
#[ignore = "needs Node.js, and installs the Khronos validator"]
fn edits_add_no_validator_error() {
    let directories = crate::gltf_round_trip::save_edited_documents();
    let paths: Vec<_> = directories.iter().map(|directory| directory.path().join("saved.glb")).collect();
    // The first of each document's edits changes nothing.
    for (document, errors) in validate(&paths).chunks(crate::gltf_round_trip::EDITS.len()).enumerate() {
        for (edit, codes) in errors.iter().enumerate() {
            assert!(codes.iter().all(|code| errors[0].contains(code)), "document {document}, edit {edit}: {codes:?}");
        }
    }
}

/// The codes of the errors that the Khronos validator finds in each file.
fn validate(files: &[PathBuf]) -> Vec<Vec<String>> {
    static ONE_INSTALLER: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _alone = ONE_INSTALLER.lock();
    let output =
        Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/validate-gltf")).args(files).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let lists: Vec<Vec<String>> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(lists.len(), files.len());
    lists
}
