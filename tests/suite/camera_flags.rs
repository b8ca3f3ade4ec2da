//! The flags that choose the camera of `render`, and the records of it.

use std::fs;

use phalanx::glam::{DMat4, DVec3};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::write;

/// Two agents fly east in map coordinates, with `b` ahead of `a`.
const LOG: &str = "time,id,x,y,z,yaw\n0,a,500000,4000000,50,0\n0,b,500020,4000000,50,0\n\
    2,a,500100,4000000,50,0\n2,b,500120,4000000,50,0\n";

fn create_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    write(&directory, "log.csv", LOG);
    directory
}

/// The report of an image of the log, and the names of the agents in it.
fn render_log(directory: &TempDir, flags: &str) -> (Value, Vec<String>) {
    let arguments = format!("render log.csv --agent-size 4 --time 1 --size 160x120 -o a.png --ids i.npy {flags}");
    let report = json_of(&mut phalanx(directory.path(), &arguments));
    let names = report["ids"].as_object().unwrap().values().map(|it| it["name"].as_str().unwrap().to_owned()).collect();
    (report["camera"].clone(), names)
}

/// The position of a camera, and the direction in which it looks.
fn get_pose(record: &Value) -> [DVec3; 2] {
    let matrix = DMat4::from_cols_array(&serde_json::from_value(record["world_from_camera"].clone()).unwrap());
    [matrix.w_axis.truncate(), -matrix.z_axis.truncate()]
}

#[test]
fn vectors_and_records_are_in_the_log_s_own_coordinates() {
    let directory = create_directory();
    let (record, names) = render_log(
        &directory,
        "--eye 500050,3999990,50 --target 500050,4000000,50 --intrinsics 150,170,70,65.5 --trails",
    );
    let [position, direction] = get_pose(&record);
    assert!(
        position.abs_diff_eq(DVec3::new(500_050.0, 3_999_990.0, 50.0), 1e-3) && direction.abs_diff_eq(DVec3::Y, 1e-5)
    );
    assert_eq!((&record["intrinsics"], names), (&json!([150.0, 170.0, 70.0, 65.5]), vec!["a".into()]));

    for (side, expected) in [("top", DVec3::NEG_Z), ("front", DVec3::Y), ("side", DVec3::NEG_X)] {
        let (record, names) = render_log(&directory, &format!("--view {side}"));
        assert!(get_pose(&record)[1].abs_diff_eq(expected, 1e-5) && record["intrinsics"].is_null(), "{side}: {record}");
        assert!(names.contains(&"b".into()), "{side}: {names:?}");
    }
    let (record, _) = render_log(&directory, "--fov 90");
    assert!((record["intrinsics"][1].as_f64().unwrap() - 60.0).abs() < 1e-3, "{record}");
}

#[test]
fn a_chase_camera_shows_its_agent_and_a_camera_on_board_does_not() {
    let directory = create_directory();
    let (record, names) = render_log(&directory, "--follow a");
    let [position, direction] = get_pose(&record);
    assert!(
        position.x < 500_045.0 && position.z > 51.0 && direction.x > 0.9 && names.contains(&"a".into()),
        "{record}"
    );
    let (record, names) = render_log(&directory, "--ride a --fov 20");
    let [position, direction] = get_pose(&record);
    assert!(position.abs_diff_eq(DVec3::new(500_050.0, 4e6, 50.0), 1e-3) && direction.abs_diff_eq(DVec3::X, 1e-5));
    assert_eq!(names, ["b"]);
}

#[test]
fn a_film_writes_a_camera_beside_each_depth_image() {
    let directory = create_directory();
    let arguments = "render log.csv --ride a --frames 0..3 --fps 1 --size 16x16 -o %d.png --depth out/%d.npy";
    json_of(&mut phalanx(directory.path(), arguments));
    for frame in 0..3 {
        let record = serde_json::from_slice(&fs::read(directory.path().join(format!("out/{frame}.json"))).unwrap());
        assert!((get_pose(&record.unwrap())[0].x - 500_000.0 - 50.0 * f64::from(frame)).abs() < 1e-3);
    }
}

#[test]
fn invalid_camera_flags_are_rejected_by_name() {
    let directory = create_directory();
    for (flags, expected_code, expected_text) in [
        ("--eye 1,2", 2, "three finite numbers"),
        ("--fov 180", 2, "degrees from"),
        ("--intrinsics 0,1,2,3", 2, "FX and FY"),
        ("--view top --fov 30", 2, "cannot be used with"),
        ("--eye=-1,2,3 --target -1,2,3", 1, "are 0 apart"),
        ("--follow c", 1, "no agent or node is named \"c\""),
    ] {
        let output = phalanx(directory.path(), &format!("render log.csv -o a.png {flags}")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(expected_code) && message.contains(expected_text), "{flags}: {message}");
    }
}
