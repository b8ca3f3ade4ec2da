//! The options and the output of `phalanx bench`.

use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::write;
use crate::gltf_files::triangle;

#[test]
fn the_models_and_city_jobs_draw_their_nodes() {
    let directory = TempDir::new().unwrap();
    write(&directory, "model.gltf", triangle().to_string());
    let report = json_of(&mut phalanx(directory.path(), "bench models --model model.gltf --nodes 30 --frames 1"));
    assert!(
        report["drawn"] == 30 && report["triangles"] == 30 && report["gpu_draw_ms"].as_f64() > Some(0.0),
        "{report}"
    );
    let report = json_of(&mut phalanx(directory.path(), "bench city --nodes 100 --frames 1"));
    assert!((10..100).contains(&report["drawn"].as_u64().unwrap()) && report["draw_calls"] == 1, "{report}");

    let output = phalanx(directory.path(), "bench models").output().unwrap();
    assert!(output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("--model"));
}

#[test]
fn a_sweep_has_a_row_for_each_thread_count() {
    let arguments = "bench propagate --nodes 100 --frames 1 --threads 1,3";
    let report = json_of(&mut phalanx(".".as_ref(), arguments));
    assert_eq!([&report["results"][0]["threads"], &report["results"][1]["threads"]], [1, 3]);
}

#[test]
fn the_search_for_a_frame_rate_reports_a_count_that_holds_it() {
    let report = json_of(&mut phalanx(".".as_ref(), "bench propagate --nodes 100 --frames 3 --target-fps 2000"));
    assert!(report["median_ms"].as_f64() <= Some(0.5), "{report}");
}
