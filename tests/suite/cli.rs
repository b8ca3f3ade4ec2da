//! The `phalanx` command, as a script would call it.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::files::write;
use crate::gltf_files::{triangle, with};

/// The command, run in `directory` with no display.
pub fn phalanx(directory: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_phalanx"));
    command
        .current_dir(directory)
        .args(arguments.split_whitespace())
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY");
    command
}

fn run(directory: &TempDir, arguments: &str) -> Output {
    phalanx(directory.path(), arguments).output().unwrap()
}

pub fn json_of(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn report(directory: &TempDir, arguments: &str) -> Value {
    json_of(&mut phalanx(directory.path(), arguments))
}

/// `document` with a node of its own for this `KHR_lights_punctual` light, one unit along +Z.
pub fn with_light(mut document: Value, light: Value) -> Value {
    let nodes = document["nodes"].as_array_mut().unwrap();
    let index = nodes.len();
    nodes.push(json!({"translation": [0, 0, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}}));
    document["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
    with(document, "/extensions", json!({"KHR_lights_punctual": {"lights": [light]}}))
}

fn read_image(directory: &TempDir, name: &str) -> image::RgbImage {
    image::open(directory.path().join(name)).unwrap().into_rgb8()
}

#[test]
fn the_2d_benchmarks_run_in_one_draw_call() {
    let directory = TempDir::new().unwrap();
    // As SFML has them.
    let sprites = report(&directory, "bench sprites --nodes 1000 --frames 2");
    for (member, expected) in [("checksum", 17718.96), ("checksum_basis", 1845.87)] {
        assert!((sprites[member].as_f64().unwrap() - expected).abs() < 0.1, "{sprites}");
    }
    let labels = report(&directory, "bench labels --nodes 200 --frames 2");
    assert!(labels["drawn"].as_u64().unwrap() > 390, "{labels}");
    assert_eq!([&sprites["draw_calls"], &labels["draw_calls"]], [1, 1]);
}

#[test]
fn the_clock_benchmarks_run_their_workloads() {
    let directory = TempDir::new().unwrap();
    // As Bevy's animation player has it.
    let rigs = report(&directory, "bench animate --nodes 1000 --frames 5");
    assert!((rigs["checksum"].as_f64().unwrap() - 20639.25).abs() < 0.05, "{rigs}");
    let particles = report(&directory, "bench particles --nodes 1000 --frames 5")["particles"].as_u64().unwrap();
    assert!((990..=1010).contains(&particles), "{particles}");
}

#[test]
fn the_formation_is_one_draw_call_and_fills_the_image() {
    let directory = TempDir::new().unwrap();
    let report = report(&directory, "render -o f.png --nodes 10000 --background 000000 --msaa 1");
    assert_eq!([&report["drawn"], &report["draw_calls"], &report["batches"]], [10_000, 1, 1]);
    let output_image = read_image(&directory, "f.png");
    assert_eq!(output_image.dimensions(), (1280, 720));
    let count = |channel: usize| {
        output_image.pixels().filter(|it| (0..3).all(|i| i == channel || it[channel] / 3 * 2 > it[i])).count()
    };
    assert!(count(0) > 3000 && count(2) > 1000, "squadrons in red and in blue");
}

#[test]
fn the_clock_moves_the_formation_and_the_same_time_gives_the_same_image() {
    let directory = TempDir::new().unwrap();
    let [first, later, again] = [2, 7, 2].map(|time| {
        report(&directory, &format!("render -o f.ppm --nodes 137 --size 160x90 --time {time}"));
        read_image(&directory, "f.ppm")
    });
    assert!(first == again && first != later);
}

#[test]
fn each_copy_of_a_model_is_a_real_subtree() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", triangle().to_string());
    let [few, more] =
        [6, 7].map(|nodes| report(&directory, &format!("render -o f.png --size 64x36 --model a.gltf --nodes {nodes}")));
    // The file's two nodes, the group that fits them, and the aircraft itself.
    assert_eq!(more["nodes"].as_u64().unwrap() - few["nodes"].as_u64().unwrap(), 4);
    assert_eq!([&more["drawn"], &more["draw_calls"]], [7, 1]);
}

/// Writes the lit triangle as `a.gltf`, with this light, and logs `1.csv` and `49.csv` of so many agents at rest.
fn create_lit_inputs(light: Value) -> TempDir {
    let directory = TempDir::new().unwrap();
    let material = json!({"doubleSided": true, "pbrMetallicRoughness": {"baseColorFactor": [0.2, 0.05, 0.05, 1], "metallicFactor": 0}});
    write(&directory, "a.gltf", with_light(with(triangle(), "/materials", json!([material])), light).to_string());
    for agent_count in [1, 49] {
        let rows = (0..agent_count).map(|agent| format!("0,a{agent},{},{},0\n", agent / 7 * 4, agent % 7 * 4));
        write(&directory, &format!("{agent_count}.csv"), format!("time,id,x,y,z\n{}", rows.collect::<String>()));
    }
    directory
}

#[test]
fn copies_of_a_model_are_as_bright_as_one() {
    for light in [
        json!({"type": "directional", "intensity": 100}),
        json!({"type": "directional", "intensity": 2}),
        json!({"type": "point", "intensity": 20}),
        json!({"type": "spot", "intensity": 20, "spot": {}}),
    ] {
        let directory = create_lit_inputs(light.clone());
        let [one, many] = ["1.csv", "49.csv"].map(|log| {
            report(
                &directory,
                &format!("render {log} --model a.gltf -o f.png --size 320x240 --msaa 1 --background 000000"),
            );
            let mut reds: Vec<_> =
                read_image(&directory, "f.png").pixels().map(|it| it[0]).filter(|&red| red > 0).collect();
            reds.sort_unstable();
            reds[reds.len() / 2]
        });
        assert!(one.abs_diff(many) <= 4, "{light}: the median red is {one} for one agent and {many} for 49");
    }
}

#[test]
fn a_converted_log_has_the_models_directional_light_once_and_facing_an_agent_at_rest() {
    let directory = create_lit_inputs(json!({"type": "directional"}));
    report(&directory, "convert 49.csv a.glb --model a.gltf");
    let info = report(&directory, "info a.glb");
    let find_nodes =
        |kind: &str| Vec::from_iter(info["nodes"].as_array().unwrap().iter().filter(|it| it["kind"] == kind));
    let [light] = find_nodes("light")[..] else { panic!("expected one light: {info}") };
    // In the model, the light and the triangle have the same Z axis.
    for entry in 8..11 {
        let [actual, expected] = [light, find_nodes("mesh")[0]].map(|node| node["world"][entry].as_f64().unwrap());
        assert!((actual - expected).abs() < 1e-5, "{light}");
    }
}

#[test]
fn the_formation_is_not_lit_by_its_models_lights() {
    for kind in ["directional", "point"] {
        let directory = create_lit_inputs(json!({"type": kind, "intensity": 100}));
        let mut unlit: Value = serde_json::from_slice(&fs::read(directory.path().join("a.gltf")).unwrap()).unwrap();
        unlit["scenes"][0]["nodes"] = json!([0]);
        write(&directory, "b.gltf", unlit.to_string());
        // More copies than a view may have point lights.
        let [actual, expected] = ["a.gltf", "b.gltf"].map(|model| {
            report(&directory, &format!("render --nodes 5000 --model {model} -o f.png --size 160x90"));
            read_image(&directory, "f.png")
        });
        assert!(actual == expected, "{kind}");
    }
}

#[test]
fn a_file_is_framed_or_seen_through_its_own_camera() {
    let directory = TempDir::new().unwrap();
    let projection = json!([{"type": "orthographic", "orthographic": {"xmag": 1, "ymag": 0.1, "znear": 0, "zfar": 9}}]);
    let mut document = with(with(triangle(), "/cameras", projection), "/scenes/0/nodes", json!([0, 2]));
    document["nodes"].as_array_mut().unwrap().push(json!({"camera": 0, "translation": [1.5, 0.5, 1]}));
    write(&directory, "a.gltf", document.to_string());
    let red_pixels = |flags: &str| {
        report(&directory, &format!("render a.gltf -o f.png --size 40x40 --background 102030 {flags}"));
        read_image(&directory, "f.png").pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count()
    };
    assert_eq!(report(&directory, "info a.gltf")["nodes"][2]["camera"], 0);
    assert_eq!(red_pixels("--camera 0"), 1600);
    assert!((200..800).contains(&red_pixels("")));
    assert_eq!(read_image(&directory, "f.png")[(39, 0)].0, [0x10, 0x20, 0x30]);
}

#[test]
fn info_gives_the_tree_and_keeps_names_as_text() {
    let directory = TempDir::new().unwrap();
    let name = "a\"b\u{1b}[31m\n";
    write(&directory, "a.gltf", with(triangle(), "/nodes/1/name", name.into()).to_string());
    let world = [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 1.0];
    let expected =
        json!({"index": 1, "name": name, "kind": "mesh", "depth": 1, "world": world, "position": [1.0, 0.0, 0.0]});
    assert_eq!(report(&directory, "info a.gltf")["nodes"][1], expected);
    let text = String::from_utf8(run(&directory, "info a.gltf").stdout).unwrap();
    assert!(text.lines().count() == 3 && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn bad_input_exits_with_1_and_wrong_usage_with_2() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", triangle().to_string());
    write(&directory, "bad.glb", "glTF");
    write(&directory, "old.png", "precious");
    let cases = [
        ("info missing.glb", 1, "missing.glb"),
        ("render bad.glb -o old.png --json", 1, "bad.glb"),
        ("render a.gltf -o old.png --camera 2", 1, "has no camera 2"),
        ("render a.gltf -o old.png --size 999999x9", 1, "999999x9"),
        ("render a.gltf -o nowhere/f.png --size 8x8", 1, "nowhere/f.png"),
        ("render a.gltf -o f.tiff --size 8x8", 1, ".png or .ppm"),
        ("render -o old.png --model a.gltf --nodes 20000000", 1, "the limit of 20000000 nodes"),
        ("render a.gltf -o old.png --size 8x8 --frames 0..2", 1, "a pattern such as"),
        ("render a.gltf -o f.gif --size 8x8 --frames 0..2 --fps 60", 1, "at most 50"),
        ("convert a.gltf old.png", 1, "must end in .glb"),
        ("render -o f.gif --frames 5..5", 2, "--frames"),
        ("render -o f.gif --frames 0..5 --ids i.npy", 2, "a pattern such as"),
        ("render a.gltf -o old.png --trails", 2, "a track file"),
        ("render -o old.png --nodes 0", 2, "--nodes"),
        ("render -o old.png --size 0x0", 2, "--size"),
        ("render -o old.png --time nan", 2, "--time"),
        ("bench animate --motion still", 2, "--motion"),
        ("bench sprites --variant handles", 2, "--variant"),
        ("bench animate --nodes 10", 2, "25 nodes"),
        ("render -o old.png --msaa 2", 2, "--msaa"),
        ("bench propagate --image old.png", 2, "--image"),
        ("bench propagate --shape round", 2, "--shape"),
    ];
    for (arguments, status, cause) in cases {
        let output = run(&directory, arguments);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(cause), "{arguments}: {message}");
        assert!(output.stdout.is_empty());
    }
    assert_eq!(fs::read_to_string(directory.path().join("old.png")).unwrap(), "precious");
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 3);
}

#[test]
fn a_missing_adapter_error_names_the_driver_to_install() {
    let directory = TempDir::new().unwrap();
    // wgpu's `noop` backend is not compiled in, so asking for it alone leaves none.
    let output = phalanx(directory.path(), "render -o f.png --nodes 1").env("WGPU_BACKEND", "noop").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_demo_runs_headless_without_a_display() {
    let directory = TempDir::new().unwrap();
    let output = run(&directory, "--nodes 50 --frames 2");
    assert!(output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("no display"));
    assert!(String::from_utf8_lossy(&output.stdout).contains(" ms"));
    assert_eq!(read_image(&directory, "formation.png").dimensions(), (1280, 720));
}

#[test]
fn benchmarks_have_the_peers_checksums() {
    let directory = TempDir::new().unwrap();
    // What Bevy 0.20.1 prints for 3,000 nodes and 3 frames.
    let cases = [
        ("propagate --shape formation --motion all", -49752.859, 8853.153),
        ("propagate --shape formation --motion all --variant handles", -49752.859, 8853.153),
        ("propagate --shape formation --motion all --variant slices", -49752.859, 8853.153),
        ("propagate --shape binary --motion root --order up", -122806.839, 8490.905),
        ("propagate --shape flat --motion still", -777.859, 8907.886),
        ("propagate --shape random --motion sparse", 17696.454, 8364.85),
        ("propagate --shape chains --motion churn", -42448.697, 1673.628),
        ("frame --shape formation --motion all --view close", -49752.859, 8853.153),
    ];
    for (arguments, checksum, basis) in cases {
        let report = report(&directory, &format!("bench {arguments} --nodes 3000 --frames 3"));
        let close = |member: &str, expected: f64| {
            (report[member].as_f64().unwrap() - expected).abs() < 0.01 + 2e-6 * expected.abs()
        };
        assert!(close("checksum", checksum) && close("checksum_basis", basis), "{report}");
    }
}
