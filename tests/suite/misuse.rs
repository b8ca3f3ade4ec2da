//! Calls that are wrong or extreme. Each is rejected or succeeds, and leaves all else working.

use std::assert_matches;
use std::panic::{AssertUnwindSafe, catch_unwind};

use phalanx::glam::{Vec3, Vec4};
use phalanx::wgpu::{Features, Limits};
use phalanx::{
    Alpha, Canvas, Clip, Color, Easing, Emitter, Format, Keys, Light, Material, Mesh, Node, Orbit, Playback,
    RenderError, Renderer, Scene, SceneError, Shader, Shape, Sprite, Switch, View,
};
use serde_json::json;
use tempfile::TempDir;

use crate::cli::phalanx;
use crate::files::write;
use crate::fixture::{RenderFixture, count_covered_pixels, device};
use crate::gltf_files::{triangle, with};

type Outcome = Result<(), Box<dyn std::error::Error>>;

#[test]
fn a_behaviour_cannot_move_the_clock_and_one_that_panics_does_not_stop_it() -> Outcome {
    let mut scene = Scene::new();
    let nodes = [(); 30].map(|()| scene.spawn(scene.root(), Node::group()).unwrap());
    nodes.iter().try_for_each(|&node| scene.set_behaviour(node, |step| step.scene.advance(1.0)))?;
    assert_matches!(scene.advance(1.0), Err(SceneError::ReentrantClock));
    assert_eq!(scene.time(), 1.0 / 60.0);

    nodes.iter().try_for_each(|&node| scene.remove_behaviour(node))?;
    scene.set_behaviour(nodes[0], |_| panic!("on purpose"))?;
    assert!(catch_unwind(AssertUnwindSafe(|| scene.advance(1.0))).is_err());
    scene.remove(nodes[0])?;
    Ok(scene.seek(5.0)?)
}

#[test]
fn a_panicking_easing_does_not_remove_other_nodes_clips() -> Outcome {
    let mut scene = Scene::new();
    let fails_late = Easing::Custom(|share| if share > 0.5 { panic!("on purpose") } else { share });
    let nodes = [Easing::InOut, fails_late].map(|easing| {
        let keys = Keys::eased(easing, [(0.0, Vec3::ZERO), (1.0, Vec3::X)]);
        let node = scene.spawn(scene.root(), Node::group()).unwrap();
        scene.play(node, &Clip::builder().position(Clip::TOP, keys).build().unwrap(), Playback::once()).unwrap();
        node
    });
    assert!(catch_unwind(AssertUnwindSafe(|| scene.advance(0.75))).is_err());
    scene.remove(nodes[1])?;
    scene.advance(1.0)?;
    assert_eq!(scene.position(nodes[0])?, Vec3::X);
    Ok(())
}

#[test]
fn huge_counts_are_rejected_or_cheap() -> Outcome {
    let mut fixture = RenderFixture::new();
    let flood = Node::emitter(Emitter::new().rate(1e10).lifetime(1e-3..=1e-3));
    assert_matches!(fixture.scene.spawn(fixture.camera, flood), Err(SceneError::Invalid(_)));

    let canvas = fixture.add(Node::canvas(Canvas::new()));
    let zigzag = Shape::line((0..40).map(|step| [step as f32, (step % 2) as f32]), 1e7);
    fixture.scene.spawn(canvas, Node::shape(zigzag))?;
    assert!(
        count_covered_pixels(&fixture.render_and_read()) > 0 && fixture.stats.uploaded_bytes < 4 << 20,
        "{:?}",
        fixture.stats
    );

    let light_group = fixture.add(Node::group());
    (0..4097).try_for_each(|_| fixture.scene.spawn(light_group, Node::light(Light::point(Color::WHITE))).map(drop))?;
    let RenderFixture { scene, camera, renderer, target, .. } = &mut fixture;
    assert_eq!(renderer.render(scene, *camera, target), Err(RenderError::TooManyLights(4097)));
    scene.remove(light_group)?;
    assert!(count_covered_pixels(&fixture.render_and_read()) > 0);
    Ok(())
}

#[test]
fn resources_of_another_device_are_rejected_and_a_view_is_reset() -> Outcome {
    let (mut scene, mut renderers) = (Scene::new(), [Renderer::new()?, Renderer::new()?]);
    let cube = scene.add_mesh(Mesh::cube());
    scene.spawn(scene.root(), Node::mesh(cube))?;
    scene.update();
    let mut view = View::new(Orbit::default(), [8, 8], Format::default());
    for renderer in &mut renderers {
        let mut encoder = renderer.device().create_command_encoder(&Default::default());
        assert!(renderer.prepare(&scene, &mut view, &mut encoder)?.uploaded_bytes > 0);
        renderer.queue().submit([encoder.finish()]);
    }

    let [first, second] = &mut renderers;
    let foreign = first.create_target([8, 8], Format::default())?;
    assert_eq!(second.render(&mut scene, Orbit::default(), &foreign), Err(RenderError::OtherDevice));
    assert_eq!(second.read(&foreign), Err(RenderError::OtherDevice));
    let canvas = scene.spawn(scene.root(), Node::canvas(Canvas::new()))?;
    scene.spawn(canvas, Node::sprite(Sprite::new(foreign.picture())))?;
    assert_eq!(second.capture(&mut scene, canvas, [8, 8]), Err(RenderError::OtherDevice));
    foreign.texture().destroy();
    scene.spawn(canvas, Node::sprite(Sprite::new(foreign.picture())))?;
    assert_matches!(first.capture(&mut scene, canvas, [8, 8]), Err(RenderError::Device(_)));
    Ok(())
}

#[test]
fn a_rejected_frame_leaves_the_hosts_encoder_valid() -> Outcome {
    let small = Limits { max_storage_buffer_binding_size: 6144, ..Limits::default() };
    let mut fixture = RenderFixture::on(device(Features::empty(), small));
    let crowd = Node::emitter(Emitter::new().burst(0.0, 1).sizes([1.0; 999]));
    fixture.add(crowd);
    fixture.scene.advance(0.1)?;
    let RenderFixture { scene, camera, renderer, .. } = &mut fixture;
    let (mut view, mut encoder) =
        (View::new(*camera, [8, 8], Format::default()), renderer.device().create_command_encoder(&Default::default()));
    assert_matches!(renderer.prepare(scene, &mut view, &mut encoder), Err(RenderError::BufferSize { .. }));
    renderer.queue().submit([encoder.finish()]);
    Ok(renderer.wait()?)
}

#[test]
fn alpha_tests_follow_shader_parameters_in_surveys_and_shadows() -> Outcome {
    let mut fixture = RenderFixture::new();
    let shader = Shader::new("fn paint(pixel: Pixel) -> vec4f { return pixel.parameters[0]; }")?;
    let screen = fixture.wall(Material::unlit(Color::WHITE).alpha(Alpha::Mask(0.5)).shader(shader.clone()));
    fixture.scene.set_position(screen, [-3.0, 8.0, 6.0])?;
    fixture.wall(Material::default());
    fixture.scene.set_shadows(true);
    let [open, shaded] = [0.0, 1.0].map(|alpha| {
        shader.set_parameters([Vec4::splat(alpha)]);
        fixture.render_and_read().pixel(64, 64).unwrap()[0]
    });
    assert!(shaded < open - 50, "{shaded} {open}");

    fixture.scene.set_position(screen, Vec3::Z)?;
    for alpha in [0.0, 1.0] {
        shader.set_parameters([Vec4::splat(alpha)]);
        let survey = fixture.renderer.survey(&mut fixture.scene, fixture.camera, [8, 8])?;
        assert_eq!(survey.nodes()[0].1 == screen, alpha == 1.0);
    }
    Ok(())
}

#[test]
fn a_removed_switch_does_not_leak_a_pending_selection_into_its_slot() -> Outcome {
    let mut scene = Scene::new();
    let switch = scene.spawn(scene.root(), Node::switch(Switch::None))?;
    scene.spawn(switch, Node::group())?;
    scene.remove(switch)?;
    let parent = scene.spawn(scene.root(), Node::group())?;
    let child = scene.spawn(parent, Node::group())?;
    scene.update();
    assert!(scene.is_shown(child)?);
    Ok(())
}

#[test]
fn names_are_escaped_for_terminals_and_preserved_in_json() {
    let (directory, name) = (TempDir::new().unwrap(), "a\u{1b}[2J\u{9b}2J\u{7f}\u{202e}\"\né");
    write(&directory, "a.gltf", with(triangle(), "/nodes/0/name", json!(name)).to_string());
    write(&directory, "a.csv", format!("time,id,x,y,z\n0,\"{}\",0,0,0\n", name.replace('"', "\"\"")));
    for arguments in ["info a.gltf", "info a.csv", "info a.gltf --json", "info a.csv --json"] {
        let text = String::from_utf8(phalanx(directory.path(), arguments).output().unwrap().stdout).unwrap();
        assert!(text.contains('é') && !text.contains(['\u{1b}', '\u{9b}', '\u{7f}', '\u{202e}']), "{text:?}");
        if arguments.ends_with("json") {
            assert_eq!(serde_json::from_str::<serde_json::Value>(&text).unwrap()["nodes"][0]["name"], name);
        }
    }
}
