//! A flag that has no effect on the given input is a usage error.

use serde_json::json;
use tempfile::TempDir;

use crate::cli::{json_of, phalanx, with_light};
use crate::files::write;
use crate::gltf_files::triangle;
use crate::gltf_motion::create_rising_triangle;

const INPUT_COUNT: usize = 5;

fn create_inputs() -> TempDir {
    let directory = TempDir::new().unwrap();
    write(&directory, "static.gltf", triangle().to_string());
    write(&directory, "animated.gltf", create_rising_triangle().to_string());
    write(&directory, "lamp.gltf", with_light(triangle(), json!({"type": "point"})).to_string());
    write(&directory, "log.csv", "time,id,x,y,z,yaw\n0,a,0,0,0,0\n1,a,5,0,0,1\n");
    write(&directory, "instant.csv", "time,id,x,y,z\n0,a,0,0,0\n");
    directory
}

#[test]
fn a_flag_with_no_effect_exits_with_2_and_writes_nothing() {
    let directory = create_inputs();
    let cases: [(&str, &[&str]); _] = [
        ("info static.gltf", &["--up z", "--up y", "--angles deg", "--time 1"]),
        ("info animated.gltf", &["--time 1"]),
        ("info instant.csv", &["--angles deg"]),
        ("info log.csv", &["--root .", "--animation 0"]),
        ("convert static.gltf a.glb", &["--up y", "--angles rad", "--agent-size 2", "--model static.gltf"]),
        ("convert log.csv a.glb", &["--root .", "--skip-unsupported"]),
        ("render -o a.png", &["--up y", "--angles deg", "--agent-size 2", "--trails", "--root .", "--animation 0"]),
        ("render -o a.png", &["--camera 0", "--fps 10"]),
        ("render -o a.gif --frames 0..2", &["--loop"]),
        ("render -o a.png static.gltf", &["--up y", "--trails", "--nodes 5", "--time 1", "--model static.gltf"]),
        ("render -o a.png animated.gltf", &["--time 1"]),
        ("render -o a.png animated.gltf --animation 0", &["--loop"]),
        ("render -o %d.png --frames 0..2 animated.gltf", &["--loop", "--fps 10"]),
        ("render -o a.gif --frames 0..2 instant.csv", &["--loop"]),
        ("render -o a.png lamp.gltf", &["--shadows"]),
        ("render -o a.png log.csv", &["--root .", "--animation 0", "--camera 0", "--nodes 5"]),
        ("view static.gltf", &["--up y", "--angles deg", "--trails", "--time 1", "--model static.gltf"]),
        ("view log.csv", &["--root .", "--animation 0"]),
        ("demo", &["--root .", "--animation 0"]),
        ("", &["--root ."]),
        ("bench", &["--nodes 5", "--motion root", "--image a.png", "--target-fps 60"]),
        ("bench propagate", &["--emitters 10", "--view close", "--image a.png"]),
        ("bench propagate --motion root", &["--variant handles"]),
        ("bench frame", &["--emitters 2", "--model static.gltf", "--lod-error 1"]),
        ("bench animate", &["--shape flat", "--motion root", "--view close", "--order up", "--variant slices"]),
        ("bench particles", &["--shape flat", "--motion root", "--order up", "--variant slices"]),
        ("bench sprites", &["--view close", "--order up", "--variant slices", "--emitters 2"]),
        ("bench labels", &["--view close", "--shape flat", "--emitters 2"]),
    ];
    for (command, flags) in cases {
        for flag in flags {
            let output = phalanx(directory.path(), &format!("{command} {flag}")).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            let expected = format!("{} has no effect without", flag.split(' ').next().unwrap());
            assert!(output.status.code() == Some(2) && message.contains(&expected), "{command} {flag}: {message}");
        }
    }
    assert_eq!(directory.path().read_dir().unwrap().count(), INPUT_COUNT);
}

#[test]
fn a_flag_is_accepted_where_it_has_an_effect() {
    let directory = create_inputs();
    for arguments in [
        "info log.csv --up y --angles deg --time 1",
        "info animated.gltf --root . --animation 0 --time 1",
        "convert static.gltf a.glb --root . --skip-unsupported",
        "convert log.csv a.glb --model static.gltf --root . --agent-size 2 --up y --skip-unsupported",
        "render --size 8x8 -o a.png --nodes 2 --model animated.gltf --animation 0 --root . --time 1 --shadows --lod-error 0",
        "render --size 8x8 -o a.png log.csv --model animated.gltf --animation 0 --trails --shadows",
        "render --size 8x8 -o a.gif static.gltf --frames 0..2 --fps 10 --shadows",
        "render --size 8x8 -o %d.png animated.gltf --animation 0 --frames 0..2 --fps 10 --loop",
        "bench particles --nodes 50 --frames 1 --emitters 2 --view close",
        // As the comparison with peers describes a cell.
        "bench animate --nodes 50 --frames 1 --variant visit --shape formation --motion all --view wide",
    ] {
        assert!(json_of(&mut phalanx(directory.path(), arguments)).is_object(), "{arguments}");
    }
}
