//! glTF animations, skins and morph targets, on small files made here.

use phalanx::glam::{Quat, Vec3};
use phalanx::{Playback, Scene, gltf};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::cli::{json_of, phalanx};
use crate::files::{format_error_chain, write};
use crate::fixture::{BLACK, RED, RenderFixture, assert_near, at};
use crate::gltf_files::{data_uri, triangle, with};

/// Adds an accessor of `width` floats to an element, and returns its index.
pub fn add_floats(document: &mut Value, width: usize, floats: &[f32]) -> usize {
    let mut push = |list: &str, value: Value| {
        let list = document[list].as_array_mut().unwrap();
        list.push(value);
        list.len() - 1
    };
    let buffer =
        push("buffers", json!({"byteLength": 4 * floats.len(), "uri": data_uri(bytemuck::cast_slice(floats))}));
    let view = push("bufferViews", json!({"buffer": buffer, "byteLength": 4 * floats.len()}));
    let shape = if width == 1 { "SCALAR".into() } else { format!("VEC{width}") };
    push("accessors", json!({"bufferView": view, "componentType": 5126, "count": floats.len() / width, "type": shape}))
}

/// The triangle, with an animation of its unnamed node 1 that has keys at 1 and 3 seconds.
pub fn animated(mut document: Value, path: &str, interpolation: &str, width: usize, values: &[f32]) -> Value {
    let (input, output) = (add_floats(&mut document, 1, &[1.0, 3.0]), add_floats(&mut document, width, values));
    let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
    let channel = json!({"sampler": 0, "target": {"node": 1, "path": path}});
    with(document, "/animations", json!([{"name": "move", "samplers": [sampler], "channels": [channel]}]))
}

pub fn create_rising_triangle() -> Value {
    animated(triangle(), "translation", "LINEAR", 3, &[0.0, 0.0, 0.0, 0.0, 4.0, 0.0])
}

pub fn load_into(scene: &mut Scene, document: &Value) -> Result<gltf::Model, gltf::Error> {
    let (directory, root) = (TempDir::new().unwrap(), scene.root());
    gltf::load(scene, root, write(&directory, "a.gltf", document.to_string()))
}

pub fn play_at(scene: &mut Scene, document: &Value, time: f32) -> phalanx::NodeId {
    let model = load_into(scene, document).unwrap();
    scene.play(model.top(), &model.animations()[0], Playback::once().at(time)).unwrap();
    model.nodes()[1].unwrap()
}

#[test]
fn a_channel_with_no_target_node_leaves_the_others_to_play() {
    let (mut document, mut scene) = (create_rising_triangle(), Scene::new());
    document["nodes"].as_array_mut().unwrap().push(json!({"name": "outside the scene"}));
    let channels = document["animations"][0]["channels"].as_array_mut().unwrap();
    channels.insert(0, json!({"sampler": 0, "target": {"path": "rotation"}}));
    channels.push(json!({"sampler": 0, "target": {"node": 2, "path": "scale"}}));
    let node = play_at(&mut scene, &document, 1.5);
    assert_eq!(scene.position(node), Ok(Vec3::Y));
}

#[test]
fn a_cubic_rotation_between_keys_is_a_unit_quaternion() {
    let keys = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 2.0, 0.0], [0.0; 4], [0.0, 0.0, 1.0, 0.0], [0.0; 4]];
    let mut scene = Scene::new();
    let node = play_at(&mut scene, &animated(triangle(), "rotation", "CUBICSPLINE", 4, keys.as_flattened()), 2.0);
    assert!(scene.rotation(node).unwrap().abs_diff_eq(Quat::from_xyzw(0.0, 0.0, 1.0, 0.5).normalize(), 1e-6));
}

#[test]
fn a_cubic_rotation_that_passes_through_zero_saves_as_a_file_that_loads() {
    let keys = [0.0, 2.0, 0.0, 0.0, -2.0, 0.0].map(|w| [0.0, 0.0, 0.0, w]);
    let (directory, mut scene) = (TempDir::new().unwrap(), Scene::new());
    play_at(&mut scene, &animated(triangle(), "rotation", "CUBICSPLINE", 4, keys.as_flattened()), 0.0);
    let (path, root) = (directory.path().join("a.glb"), scene.root());
    gltf::save(&scene, root, &path).unwrap();
    assert_eq!(gltf::load(&mut scene, root, path).unwrap().animations()[0].duration(), 3.0);
}

#[test]
fn a_clip_finds_its_nodes_in_a_copy_and_by_name_in_another_load() {
    let (mut scene, named) = (Scene::new(), with(create_rising_triangle(), "/nodes/1/name", json!("tip")));
    let [first, second] = [(); 2].map(|()| load_into(&mut scene, &named).unwrap());
    scene.set_name(first.nodes()[1].unwrap(), "renamed").unwrap();
    for top in [scene.clone_subtree(first.top(), scene.root()).unwrap(), second.top()] {
        scene.play(top, first.animation("move").unwrap(), Playback::once().at(2.0)).unwrap();
        assert_near(scene.bounds(top).unwrap().unwrap().min(), [1.0, 2.0, 0.0]);
    }
    assert_near(scene.bounds(first.top()).unwrap().unwrap().min(), [1.0, 0.0, 0.0]);
}

/// The triangle on joint 1 of a skin, among weaker pulls in two sets.
pub fn skinned(joints: Value) -> Value {
    let mut document = triangle();
    let sets = [
        ("JOINTS_0", [0.0; 4]),
        ("WEIGHTS_0", [1e-4; 4]),
        ("JOINTS_1", [0.0, 1.0, 0.0, 0.0]),
        ("WEIGHTS_1", [0.0, 1.0, 0.0, 0.0]),
    ];
    for (name, values) in sets {
        let accessor = add_floats(&mut document, 4, [values; 3].as_flattened());
        document["meshes"][0]["primitives"][0]["attributes"][name] = json!(accessor);
    }
    document["nodes"] = json!([{"children": [1, 2]}, {"mesh": 0, "skin": 0}, {"translation": [-3, -3, 0]}, {}]);
    with(document, "/skins", json!([{"joints": joints}]))
}

#[test]
fn a_skin_positions_its_mesh() {
    let mut fixture = RenderFixture::new();
    load_into(&mut fixture.scene, &skinned(json!([0, 2]))).unwrap();
    let image = fixture.render_and_read();
    assert_eq!([at(&image, -2.5, -2.5), at(&image, 0.5, 0.5)], [RED, BLACK]);
}

#[test]
fn a_morph_target_follows_its_animation() {
    let (mut document, mut fixture) = (triangle(), RenderFixture::new());
    let offsets = add_floats(&mut document, 3, [[-8.0, 0.0, 0.0]; 3].as_flattened());
    let document = with(document, "/meshes/0/primitives/0/targets", json!([{}, {"POSITION": offsets}]));
    let node = play_at(&mut fixture.scene, &animated(document, "weights", "LINEAR", 1, &[0.0, 0.0, 0.5, 1.0]), 2.0);
    assert_eq!(fixture.scene.morph_weights(node).unwrap(), [0.25, 0.5]);
    assert_eq!(at(&fixture.render_and_read(), -2.5, 0.5), RED);
}

#[test]
fn invalid_skins_and_animations_name_their_cause_and_leave_no_nodes() {
    for (document, message) in [
        (skinned(json!([0, 3])), "node 1: skin 0: its joint, node 3, is not in the scene"),
        (
            with(
                animated(triangle(), "weights", "LINEAR", 1, &[0.0; 3]),
                "/meshes/0/primitives/0/targets",
                json!([{}, {}]),
            ),
            "animation 0: channel 0: its sampler has 3 weights for 2 targets",
        ),
        (
            with(create_rising_triangle(), "/buffers/1/uri", data_uri(bytemuck::cast_slice(&[0.0, f32::MAX])).into()),
            "animation 0: the time 3.4028235e38 is not within the limit of 4000000000 s",
        ),
        (
            skinned(json!([0])),
            "node 1: skin 0: cannot add it to the scene: the mesh needs 2 joints, and the skin has 1",
        ),
        (
            animated(triangle(), "scale", "CUBICSPLINE", 3, &[1.0; 6]),
            "animation 0: channel 0: its sampler has 2 values for 2 times",
        ),
        (
            animated(triangle(), "scale", "LINEAR", 3, &[f32::NAN; 6]),
            r#"animation 0: invalid keyframes: the scale keys of "node 1" hold NaN at key 0, expected a finite value"#,
        ),
        (
            with(create_rising_triangle(), "/animations/0/channels/0/target/node", json!(9)),
            "animation 0: channel 0: there is no node 9",
        ),
    ] {
        let mut scene = Scene::new();
        let error = format_error_chain(load_into(&mut scene, &document).unwrap_err());
        assert!(error.ends_with(message), "{error}");
        assert_eq!(scene.node_count(), 1);
    }
}

#[test]
fn the_command_poses_a_file_by_number_or_name_and_holds_at_the_ends() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", with(create_rising_triangle(), "/nodes/1/translation", json!([0, -1, 0])).to_string());
    for (flags, y) in
        [("", -1.0), ("--animation 0", 0.0), ("--animation move --time 2", 2.0), ("--animation 0 --time 99", 4.0)]
    {
        let report = json_of(&mut phalanx(directory.path(), &format!("info a.gltf {flags}")));
        assert_eq!(report["nodes"][1]["position"][1], y, "{flags}");
    }
    let rejected = phalanx(directory.path(), "render a.gltf -o f.png --animation run").output().unwrap();
    assert_eq!(rejected.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&rejected.stderr).contains(r#"has no animation "run""#));
}

#[test]
fn the_default_camera_is_static_and_frames_the_whole_animation() {
    let directory = TempDir::new().unwrap();
    write(&directory, "a.gltf", create_rising_triangle().to_string());
    let [start, end] = [1, 3].map(|time| {
        json_of(&mut phalanx(
            directory.path(),
            &format!("render a.gltf -o f.png --size 64x64 --animation 0 --time {time}"),
        ));
        let output_image = image::open(directory.path().join("f.png")).unwrap().into_rgba8();
        output_image.enumerate_pixels().filter(|(_, _, pixel)| pixel.0 == RED).map(|(_, y, _)| y).collect::<Vec<_>>()
    });
    assert!(start.len() > 50 && end.len() > 50 && start[0] > end[end.len() - 1]);
}

#[test]
fn copies_of_an_animated_model_have_different_phases() {
    let directory = TempDir::new().unwrap();
    let sided = with(triangle(), "/materials/0/doubleSided", json!(true));
    // It has no size for the first half of six seconds.
    let mut blinking = animated(sided, "scale", "STEP", 3, &[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    let end = add_floats(&mut blinking, 1, &[6.0]);
    blinking["animations"][0]["samplers"].as_array_mut().unwrap().push(json!({"input": end, "output": end}));
    write(&directory, "still.gltf", with(blinking.clone(), "/animations", json!([])).to_string());
    write(&directory, "a.gltf", blinking.to_string());
    let shown = |model: &str, time: u8| {
        let flags = format!("render -o f.png --model {model} --nodes 200 --time {time} --background 000000 --msaa 1");
        json_of(&mut phalanx(directory.path(), &flags));
        image::open(directory.path().join("f.png")).unwrap().into_rgb8().pixels().filter(|it| it.0 != [0; 3]).count()
            as f32
    };
    for time in [1, 4] {
        let share = shown("a.gltf", time) / shown("still.gltf", time);
        assert!((0.25..0.8).contains(&share), "{share} at {time}");
    }
}
