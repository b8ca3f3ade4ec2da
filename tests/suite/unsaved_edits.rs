//! The viewer saves every edit, and asks before it loses one.

use std::path::PathBuf;

use phalanx::glam::{Quat, Vec3};
use phalanx::{NodeId, Scene, gltf};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::display::{Display, RED, Running, assert_exits_successfully, wait_until};
use crate::files::write;
use crate::gltf_files::{data_uri, triangle, with};
use crate::gltf_motion::{add_floats, animated};
use crate::inspector::GREEN;

const VISIBLE_CHECKBOX: [usize; 2] = [1056, 66];
const POSITION_X: [usize; 2] = [1083, 109];
const ROTATION_X: [usize; 2] = [1083, 152];
const SCALE_X: [usize; 2] = [1083, 195];

const PANEL_COLOR: [u8; 3] = [27, 27, 27];

impl Display {
    /// Paused, so that the screen settles after each step.
    fn open_paused(&self, arguments: &str, is_playing: bool) -> Running {
        let viewer = self.demo(arguments);
        self.wait_for(PANEL_COLOR, true);
        self.drive("windowfocus --sync");
        if is_playing {
            self.press_keys("space");
        }
        self.wait_for_stable_screen(&[]);
        viewer
    }

    fn press_keys(&self, keys: &str) {
        self.drive(&format!("key --window 0 {keys}"));
    }

    fn select_by_name(&self, name: &str) {
        self.after(|| self.press_keys("ctrl+f"));
        let keys: String = name.chars().flat_map(|letter| [letter, ' ']).collect();
        self.after(|| self.press_keys(&format!("{keys}Return")));
    }

    fn type_into_field(&self, [x, y]: [usize; 2], digits: &str) {
        self.after(|| self.click(x, y));
        self.after(|| self.press_keys(&format!("ctrl+a {digits} Return")));
    }

    fn toggle_visible(&self) {
        self.after(|| self.click(VISIBLE_CHECKBOX[0], VISIBLE_CHECKBOX[1]));
    }

    /// Whether the dialog's backdrop dims the margin of the left panel.
    fn is_dialog_open(&self) -> bool {
        self.screen()[4..7] != PANEL_COLOR
    }

    fn wait_for_dialog(&self, expected: bool) {
        wait_until(&format!("it is {expected} that the dialog is open"), || self.is_dialog_open() == expected);
    }

    fn get_save_path(&self, number: u8) -> PathBuf {
        self.directory.path().join(format!("phalanx-{number:03}.glb"))
    }

    fn load_saved(&self, number: u8) -> (Scene, gltf::Model) {
        wait_until("the file is saved", || self.get_save_path(number).exists());
        let mut scene = Scene::new();
        let root = scene.root();
        let model = gltf::load(&mut scene, root, self.get_save_path(number)).unwrap();
        (scene, model)
    }

    /// Moves the triangle's parent from x = 1 to x = 2.
    fn move_triangle(&self) {
        self.select_by_name("parent");
        self.type_into_field(POSITION_X, "2");
    }

    fn open_edited_triangle(&self) -> Running {
        let (viewer, _) = self.view_triangle();
        self.move_triangle();
        viewer
    }
}

fn find_node(scene: &Scene, name: &str) -> NodeId {
    scene.find(scene.root(), name).unwrap()
}

fn create_green_triangle() -> String {
    with(triangle(), "/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0, 1, 0, 1])).to_string()
}

/// The triangle as "subject", with an animation of every property that the inspector offers.
fn create_fully_animated() -> Value {
    let mut document = animated(triangle(), "translation", "LINEAR", 3, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    document["nodes"][1]["name"] = json!("subject");
    document["nodes"][1]["extensions"] = json!({"KHR_node_visibility": {"visible": true}});
    let rotations = add_floats(&mut document, 4, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    let scales = add_floats(&mut document, 3, &[1.0; 6]);
    let mut push = |pointer: &str, value: Value| {
        let list = document.pointer_mut(pointer).unwrap().as_array_mut().unwrap();
        list.push(value);
        list.len() - 1
    };
    let buffer = push("/buffers", json!({"byteLength": 2, "uri": data_uri(&[1, 1])}));
    let view = push("/bufferViews", json!({"buffer": buffer, "byteLength": 2}));
    let flags = push("/accessors", json!({"bufferView": view, "componentType": 5121, "count": 2, "type": "SCALAR"}));
    let pointer = json!({"KHR_animation_pointer": {"pointer": "/nodes/1/extensions/KHR_node_visibility/visible"}});
    for (output, target) in [
        (rotations, json!({"node": 1, "path": "rotation"})),
        (scales, json!({"node": 1, "path": "scale"})),
        (flags, json!({"path": "pointer", "extensions": pointer})),
    ] {
        let sampler = push("/animations/0/samplers", json!({"input": 2, "output": output, "interpolation": "STEP"}));
        push("/animations/0/channels", json!({"sampler": sampler, "target": target}));
    }
    with(document, "/extensionsUsed", json!(["KHR_animation_pointer", "KHR_node_visibility"]))
}

/// Edits every field of the node `name`, and saves once paused and once playing.
fn assert_every_field_is_saved(display: &Display, name: &str) -> gltf::Model {
    display.select_by_name(name);
    display.type_into_field(POSITION_X, "7");
    display.type_into_field(ROTATION_X, "3 0");
    display.type_into_field(SCALE_X, "2");
    display.toggle_visible();
    let save_and_check = |number: u8| {
        display.press_keys("ctrl+s");
        let (scene, model) = display.load_saved(number);
        let node = find_node(&scene, name);
        let transform = scene.transform(node).unwrap();
        let (_, pitch, _) = transform.rotation.to_euler(phalanx::glam::EulerRot::YXZ);
        assert_eq!([transform.position.x, transform.scale.x], [7.0, 2.0], "save {number}");
        assert!((pitch.to_degrees() - 30.0).abs() < 0.01, "save {number}: {pitch}");
        assert_eq!(scene.visible(node), Ok(false), "save {number}");
        model
    };
    save_and_check(1);
    display.press_keys("space");
    // So that many frames have been posed since the edits.
    std::thread::sleep(std::time::Duration::from_secs(1));
    save_and_check(2)
}

#[test]
fn every_field_of_an_animated_model_is_saved() {
    let display = Display::start();
    write(&display.directory, "a.gltf", create_fully_animated().to_string());
    let _viewer = display.open_paused("view a.gltf --time 2", false);
    assert_eq!(assert_every_field_is_saved(&display, "subject").animations().len(), 1);
    assert_eq!(display.extent(RED), None, "the animation has overridden the edit");
}

#[test]
fn every_field_of_a_logs_agent_is_saved() {
    let display = Display::start();
    write(&display.directory, "a.csv", "time,id,x,y,z\n0,subject,0,0,0\n9,subject,5,0,0\n");
    let _viewer = display.open_paused("view a.csv --time 2", false);
    assert_every_field_is_saved(&display, "subject");
}

#[test]
fn every_field_of_the_formation_is_saved() {
    let display = Display::start();
    let _viewer = display.open_paused("demo --nodes 5", true);
    assert_every_field_is_saved(&display, "armada");
}

#[test]
fn an_edit_during_playback_is_saved_and_the_pose_is_not() {
    let display = Display::start();
    write(&display.directory, "a.gltf", create_fully_animated().to_string());
    let _viewer = display.open_paused("view a.gltf --time 2", false);
    display.select_by_name("subject");
    display.press_keys("space");
    display.click(VISIBLE_CHECKBOX[0], VISIBLE_CHECKBOX[1]);
    display.wait_for(RED, false);
    display.press_keys("ctrl+s");
    let (scene, _) = display.load_saved(1);
    let node = find_node(&scene, "subject");
    assert_eq!(scene.visible(node), Ok(false));
    assert_eq!(scene.position(node), Ok(Vec3::ZERO));
    assert_eq!(scene.rotation(node), Ok(Quat::IDENTITY));
}

#[test]
fn an_edit_of_the_root_is_saved() {
    let display = Display::start();
    let (_viewer, _) = display.view_triangle();
    display.after(|| display.click(80, 84));
    display.type_into_field(POSITION_X, "5");
    display.press_keys("ctrl+s");
    let (scene, _) = display.load_saved(1);
    assert_eq!(scene.position(find_node(&scene, "parent")).unwrap().x, 1.0);
    assert_eq!(scene.bounds(scene.root()).unwrap().unwrap().min().x, 6.0);
}

#[test]
fn escape_and_closing_ask_and_can_be_cancelled_or_save() {
    let display = Display::start();
    let viewer = display.open_edited_triangle();
    display.press_keys("Escape");
    display.wait_for_dialog(true);
    display.press_keys("Escape");
    display.wait_for_dialog(false);
    display.request_close().unwrap();
    display.wait_for_dialog(true);
    display.press_keys("ctrl+s");
    assert_exits_successfully(viewer);
    let (scene, _) = display.load_saved(1);
    assert_eq!(scene.position(find_node(&scene, "parent")).unwrap().x, 2.0);
}

#[test]
fn saved_edits_do_not_delay_closing() {
    let display = Display::start();
    let viewer = display.open_edited_triangle();
    display.press_keys("ctrl+s Escape");
    assert_exits_successfully(viewer);
    assert!(display.get_save_path(1).exists());
}

#[test]
fn an_edit_just_before_escape_is_not_lost() {
    let display = Display::start();
    let (_viewer, _) = display.view_triangle();
    display.select_by_name("parent");
    let [x, y] = VISIBLE_CHECKBOX;
    display.drive(&format!("mousemove {x} {y} mousedown 1 mouseup 1 key --delay 0 --window 0 Escape"));
    display.wait_for_dialog(true);
}

#[test]
fn a_failed_save_does_not_count_as_saved() {
    let display = Display::start();
    let input = write(&display.directory, "a.gltf", triangle().to_string());
    let working_directory = TempDir::new().unwrap();
    let mut viewer = Running::start(display.create_command("view").arg(input).current_dir(&working_directory));
    display.focus_on_red();
    display.move_triangle();
    working_directory.close().unwrap();
    display.after(|| display.press_keys("ctrl+s"));
    display.press_keys("Escape");
    display.wait_for_dialog(true);
    display.after(|| display.press_keys("ctrl+s"));
    assert!(viewer.is_running() && display.is_dialog_open());
    display.press_keys("ctrl+d");
    assert_exits_successfully(viewer);
}

#[test]
fn a_reload_asks_and_cancelling_keeps_the_edits() {
    let display = Display::start();
    let viewer = display.open_edited_triangle();
    let edited_extent = display.extent(RED);
    write(&display.directory, "a.gltf", create_green_triangle());
    display.wait_for_dialog(true);
    display.after(|| display.press_keys("Escape"));
    assert_eq!(display.extent(RED), edited_extent);

    write(&display.directory, "a.gltf", create_green_triangle() + " ");
    display.wait_for_dialog(true);
    display.press_keys("ctrl+d");
    display.wait_for(GREEN, true);
    display.press_keys("Escape");
    assert_exits_successfully(viewer);
    assert!(!display.get_save_path(1).exists());
}

#[test]
fn a_drop_asks_and_a_file_that_fails_to_load_leaves_the_edits_unsaved() {
    let display = Display::start();
    let _viewer = display.open_edited_triangle();
    display.drop_file(&write(&display.directory, "broken.gltf", "{")).unwrap();
    display.wait_for_dialog(true);
    display.press_keys("ctrl+d");
    display.wait_for_dialog(false);

    display.drop_file(&write(&display.directory, "b.gltf", create_green_triangle())).unwrap();
    display.wait_for_dialog(true);
    display.press_keys("ctrl+s");
    display.wait_for(GREEN, true);
    let (scene, _) = display.load_saved(1);
    assert_eq!(scene.position(find_node(&scene, "parent")).unwrap().x, 2.0);
}

#[test]
fn resizing_the_formation_asks() {
    let display = Display::start();
    let _viewer = display.open_paused("demo --nodes 5", true);
    display.select_by_name("armada");
    display.toggle_visible();
    display.press_keys("plus");
    display.wait_for_dialog(true);
    display.after(|| display.press_keys("ctrl+s"));
    display.press_keys("ctrl+s");
    for (number, aircraft_count, is_visible) in [(1, 5, false), (2, 50, true)] {
        let (scene, _) = display.load_saved(number);
        let armada = find_node(&scene, "armada");
        let meshes = scene.descendants(armada).unwrap().filter(|&node| scene.get::<phalanx::MeshId>(node).is_ok());
        assert_eq!(meshes.count(), aircraft_count);
        assert_eq!(scene.visible(armada), Ok(is_visible));
    }
}
