//! Viewers in a real window.

use phalanx::winit::keyboard::KeyCode;
use phalanx::{Canvas, Color, Node, Scene, Shape, Viewer};

use crate::display::{Display, IS_RERUN, RED, assert_exits_successfully, wait_until};
use crate::files::write;
use crate::gltf_files::triangle;

#[test]
fn the_demo_ends_after_its_frames() {
    let display = Display::start();
    assert_exits_successfully(display.demo("demo --frames 5"));
    assert!(!display.directory.path().join("formation.png").exists(), "it flew headless");
}

#[test]
fn a_log_and_a_model_show_in_a_window() {
    let display = Display::start();
    write(&display.directory, "a.csv", crate::track_replay::HARBOUR);
    write(&display.directory, "a.gltf", triangle().to_string());
    assert_exits_successfully(display.demo("view a.csv --model a.gltf --trails --frames 3"));
    let view = display.demo("view a.gltf");
    wait_until("the triangle shows", || display.extent(RED).is_some());
    display.drive("windowfocus --sync key --window 0 Escape");
    assert_exits_successfully(view);
}

#[test]
fn the_window_handles_keys_mouse_and_resizing() {
    let display = Display::start();
    let blank = display.screen();
    let demo = display.demo("demo --nodes 100 --no-inspector");
    wait_until("a frame shows", || display.screen() != blank);
    display.drive("windowfocus --sync");
    display.drive("key --window 0 space");
    let paused = display.wait_for_stable_screen(&blank);

    display.drive("windowsize --sync 1 1");
    let shrunk = display.wait_for_stable_screen(&paused);
    display.drive("windowsize --sync 1280 720");
    wait_until("the same image is back", || display.screen() == paused);
    assert!(shrunk != paused);

    display.drive("mousemove 600 300 click 4");
    let zoomed = display.wait_for_stable_screen(&paused);
    display.drive("mousedown 1 mousemove 650 320 mouseup 1");
    display.wait_for_stable_screen(&zoomed);
    display.drive("key --window 0 Escape");
    assert_exits_successfully(demo);
}

#[test]
fn a_canvas_in_a_window_keeps_its_orientation_and_aspect_ratio_and_gets_held_keys() {
    if std::env::var_os(IS_RERUN).is_some() {
        let mut scene = Scene::new();
        let canvas = scene.spawn(scene.root(), Node::canvas(Canvas::new())).unwrap();
        let dot = scene.spawn(canvas, Node::shape(Shape::circle(50.0).fill(Color::hex(0xff0000)))).unwrap();
        let doomed = scene.spawn(scene.root(), Node::canvas(Canvas::new())).unwrap();
        let ran = Viewer::new(scene).camera(doomed).without_stats().run(|frame| {
            // It outlives its camera, and takes another.
            match frame.camera {
                Some(camera) if *camera == doomed => frame.scene.remove(doomed)?,
                _ => *frame.camera = Some(canvas),
            }
            Ok(frame.scene.set_xy(dot, [if frame.keys.contains(&KeyCode::KeyD) { 900.0 } else { 200.0 }, 180.0])?)
        });
        return ran.unwrap();
    }
    let display = Display::start();
    let game = display.rerun("window::a_canvas_in_a_window_keeps_its_orientation_and_aspect_ratio_and_gets_held_keys");
    let is_at = |x: usize| {
        let near = |found: [usize; 4]| found.iter().zip([x - 50, 130, x + 50, 230]).all(|(a, b)| a.abs_diff(b) <= 1);
        display.extent(RED).is_some_and(near)
    };
    wait_until("the dot shows", || is_at(200));
    display.drive("windowfocus --sync keydown --window 0 d");
    wait_until("it has moved", || is_at(900));
    display.drive("keyup --window 0 d");
    wait_until("it is back", || is_at(200));
    display.drive("key --window 0 Escape");
    assert_exits_successfully(game);
}
