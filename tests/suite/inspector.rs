//! The inspector, driven by mouse and keys in a real window.

use std::os::unix::process::ExitStatusExt;

use phalanx::glam::Vec4;
use phalanx::{Color, Inspector, Material, Mesh, Node, Scene, Shader, Switch, Viewer};
use serde_json::json;

use crate::display::{Display, IS_RERUN, RED, Running, assert_exits_successfully, wait_until};
use crate::faults::{has_open_file, send_signal};
use crate::files::{names, write};
use crate::gltf_files::{triangle, with};
use crate::gltf_motion::animated;

pub const GREEN: [u8; 3] = [0, 255, 0];
const HIGHLIGHT: [u8; 3] = [255, 160, 0];
const ERROR: [u8; 3] = [140, 24, 24];

impl Display {
    /// Waits for something red, and returns its extent.
    pub fn focus_on_red(&self) -> [usize; 4] {
        wait_until("something red shows", || self.extent(RED).is_some());
        self.drive("windowfocus --sync");
        self.wait_for_stable_screen(&[]);
        self.extent(RED).unwrap()
    }

    pub fn view_triangle(&self) -> (Running, [usize; 4]) {
        write(&self.directory, "a.gltf", triangle().to_string());
        (self.demo("view a.gltf"), self.focus_on_red())
    }

    pub fn click(&self, x: usize, y: usize) {
        self.drive(&format!("mousemove {x} {y} click 1"));
    }

    pub fn wait_for(&self, color: [u8; 3], shows: bool) {
        wait_until(&format!("it is {shows} that {color:?} shows"), || self.extent(color).is_some() == shows);
    }
}

#[test]
fn a_clicked_node_is_highlighted_moved_hidden_and_saved() {
    let display = Display::start();
    // The edit is to something that a paused animation drives, and must be saved all the same.
    let driven = animated(triangle(), "translation", "LINEAR", 3, &[0.0; 6]);
    write(&display.directory, "a.gltf", driven.to_string());
    let (_view, [left, top, right, bottom]) = (display.demo("view a.gltf --time 2"), display.focus_on_red());
    display.after(|| display.click((3 * left + right) / 4, (top + 2 * bottom) / 3));
    assert!(display.extent(HIGHLIGHT).is_some());

    display.after(|| display.click(1083, 109));
    display.after(|| display.drive("key --window 0 ctrl+a 0 period 5 Return"));
    assert!(display.extent(RED).unwrap()[0] > left + 30);
    display.drive("key --window 0 F12 ctrl+s");
    let [screenshot_path, model] =
        ["phalanx-001.png", "phalanx-001.glb"].map(|name| display.directory.path().join(name));
    wait_until("both files are there", || screenshot_path.exists() && model.exists());
    assert_eq!(image::image_dimensions(screenshot_path).unwrap(), (1280, 720));
    let mut saved = Scene::new();
    let root = saved.root();
    phalanx::gltf::load(&mut saved, root, model).unwrap();
    assert_eq!(saved.bounds(root).unwrap().unwrap().min().x, 1.5);
    assert!(display.extent(RED).unwrap()[0] > left + 30);

    display.click(1056, 66);
    display.wait_for(RED, false);
}

#[test]
fn an_interrupt_during_a_screenshot_leaves_the_whole_image_and_no_temporary_file() {
    let display = Display::start();
    let (view, _) = display.view_triangle();
    // It polls without a pause, so that the signal closely follows the creation of the unnamed temporary file.
    let directory = display.directory.path().to_owned();
    let process_id = view.id();
    std::thread::spawn(move || {
        let screenshot = directory.join("phalanx-001.png");
        while directory.exists() && !screenshot.exists() && !has_open_file(process_id, &directory) {}
        send_signal(process_id, 15);
    });
    display.drive("key --window 0 F12");
    assert_eq!(view.wait().signal(), Some(15));
    assert_eq!(names(&display.directory), ["Xvfb_screen0", "a.gltf", "phalanx-001.png"]);
    assert_eq!(image::open(display.directory.path().join("phalanx-001.png")).unwrap().width(), 1280);
}

#[test]
fn a_search_selects_and_the_overlays_hide_with_the_panels() {
    let display = Display::start();
    let (view, _) = display.view_triangle();
    display.after(|| display.drive("key --window 0 ctrl+f"));
    display.after(|| display.drive("key --window 0 A R E N"));
    display.drive("key --window 0 Return");
    display.wait_for(HIGHLIGHT, true);
    display.drive("key --window 0 i");
    display.wait_for(HIGHLIGHT, false);
    display.drive("key --window 0 Escape");
    assert_exits_successfully(view);
}

#[test]
fn a_changed_file_is_loaded_again_and_a_broken_one_keeps_the_scene() {
    let display = Display::start();
    let (_view, extent) = display.view_triangle();
    write(&display.directory, "a.gltf", "{");
    display.wait_for(ERROR, true);
    assert_eq!(display.extent(RED).unwrap()[2..], extent[2..]);

    let green = with(triangle(), "/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0, 1, 0, 1]));
    write(&display.directory, "a.gltf", green.to_string());
    wait_until("it is green at the same position", || display.extent(GREEN) == Some(extent));
    display.wait_for(ERROR, false);
}

#[test]
fn a_dropped_file_replaces_the_scene_unless_it_is_invalid() {
    let display = Display::start();
    let (_view, extent) = display.view_triangle();
    display.drop_file(&write(&display.directory, "broken.gltf", "{")).unwrap();
    display.wait_for(ERROR, true);
    assert_eq!(display.extent(RED).unwrap()[2..], extent[2..]);

    let green = with(triangle(), "/materials/0/pbrMetallicRoughness/baseColorFactor", json!([0, 1, 0, 1]));
    display.drop_file(&write(&display.directory, "b.gltf", green.to_string())).unwrap();
    wait_until("only the new file shows", || display.extent(GREEN) == Some(extent) && display.extent(RED).is_none());
}

#[test]
fn gizmos_align_with_their_nodes_through_a_file_camera() {
    let display = Display::start();
    let camera = json!([{"type": "orthographic", "orthographic": {"xmag": 16, "ymag": 9, "znear": 0.1, "zfar": 9}}]);
    let nodes = json!([{"mesh": 0, "children": [1]}, {"camera": 0, "translation": [0, -3, 5]}]);
    write(&display.directory, "a.gltf", with(with(triangle(), "/cameras", camera), "/nodes", nodes).to_string());
    let _view = display.demo("view a.gltf");
    display.focus_on_red();
    display.after(|| display.click(215, 12));
    display.after(|| display.click(200, 36));
    // A unit is 40 pixels, and the triangle's node stands three above the middle.
    let assert_at = |color, expected: [usize; 4]| {
        let found = display.extent(color).unwrap();
        assert!(found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 2), "{color:?} at {found:?}");
    };
    assert_at(RED, [640, 160, 720, 240]);
    let overlays = [
        (371, [0, 255, 255], [640, 160, 720, 240]),
        (441, [80, 230, 80], [640, 211, 640, 240]),
        (494, [255, 0, 255], [640, 240, 640, 358]),
    ];
    for (checkbox, color, expected) in overlays {
        assert_eq!(display.extent(color), None);
        display.click(checkbox, 12);
        display.wait_for(color, true);
        assert_at(color, expected);
        display.click(checkbox, 12);
        display.wait_for(color, false);
    }
}

#[test]
fn a_paused_viewer_redraws_when_only_shader_parameters_change() {
    if std::env::var_os(IS_RERUN).is_some() {
        let (mut scene, mut inspector) = (Scene::new(), Inspector::default());
        let shader = Shader::new("fn paint(pixel: Pixel) -> vec4f { return pixel.parameters[0]; }").unwrap();
        let cube = scene.add_mesh(Mesh::cube().material(Material::unlit(Color::WHITE).shader(shader.clone())));
        scene.spawn(scene.root(), Node::mesh(cube)).unwrap();
        inspector.timeline.paused = true;
        let viewer = Viewer::new(scene).inspector(inspector).run(|frame| {
            shader.set_parameters([Vec4::W + if frame.keys.is_empty() { Vec4::X } else { Vec4::Y }]);
            Ok(())
        });
        return viewer.unwrap();
    }
    let display = Display::start();
    let _view = display.rerun("inspector::a_paused_viewer_redraws_when_only_shader_parameters_change");
    display.focus_on_red();
    display.drive("keydown --window 0 g");
    display.wait_for(GREEN, true);
}

#[test]
fn flying_moves_the_camera_and_frame_all_finds_the_scene_again() {
    let display = Display::start();
    let (_view, _) = display.view_triangle();
    display.after(|| display.click(78, 12));
    display.drive("keydown --window 0 d");
    display.wait_for(RED, false);
    display.drive("keyup --window 0 d key --window 0 Home");
    display.wait_for(RED, true);
}

#[test]
fn a_click_on_the_time_pauses_a_log_and_moves_an_agent_unless_it_is_followed() {
    let display = Display::start();
    write(&display.directory, "a.csv", "time,id,x,y,z\n0,a,0,0,0\n1000,a,9,0,0\n");
    write(&display.directory, "a.gltf", with(triangle(), "/materials/0/doubleSided", json!(true)).to_string());
    let _view = display.demo("view a.csv --model a.gltf");
    display.wait_for(RED, true);
    let start = display.extent(RED).unwrap();
    display.drive("windowfocus --sync mousemove 900 708 click 1");
    wait_until("the agent has moved", || display.extent(RED).is_some_and(|now| now[0] > start[0] + 100));
    display.wait_for_stable_screen(&[]);

    display.after(|| display.drive("key --window 0 ctrl+f"));
    display.after(|| display.drive("key --window 0 a Return"));
    display.after(|| display.click(130, 12));
    let followed = display.extent(RED).unwrap();
    display.after(|| display.drive("mousemove 400 708 mousedown 1"));
    assert!(followed[0].abs_diff(640) < 80 && display.extent(RED).unwrap()[0].abs_diff(followed[0]) <= 1);
}

#[test]
fn a_click_hits_the_right_node_on_a_high_dpi_screen() {
    let display = Display::start();
    write(&display.directory, "a.gltf", triangle().to_string());
    let _view = display.demo_scaled("view a.gltf", 2);
    display.drive("windowsize --sync 1280 720");
    let [left, _, right, _] = display.focus_on_red();
    assert!(left >= 480 && right <= 800, "the panels are twice as wide");
    display.click(left + 60, 400);
    display.wait_for(HIGHLIGHT, true);
}

#[test]
fn a_switch_is_set_from_the_panel() {
    if std::env::var_os(IS_RERUN).is_some() {
        let (mut scene, mut inspector) = (Scene::new(), Inspector::default());
        let switch = scene.spawn(scene.root(), Node::switch(Switch::One(0))).unwrap();
        let cube = scene.add_mesh(Mesh::cube().material(Material::unlit(Color::hex(0xff0000))));
        scene.spawn(switch, Node::mesh(cube)).unwrap();
        (inspector.selected, inspector.timeline.paused) = (Some(switch), true);
        return Viewer::new(scene).inspector(inspector).run(|_| Ok(())).unwrap();
    }
    let display = Display::start();
    let _view = display.rerun("inspector::a_switch_is_set_from_the_panel");
    display.focus_on_red();
    display.click(1115, 219);
    display.wait_for(RED, false);
}
