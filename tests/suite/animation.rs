//! Clips and their playback.

use std::f32::consts::{FRAC_PI_2, PI};

use phalanx::glam::{Affine3A, Mat3, Quat, Vec3};
use phalanx::{Clip, ClipBuilder, Easing, Keys, Node, NodeId, Playback, Scene, SceneError, Switch};

use crate::fixture::{BLACK, BLUE, GREEN, RED, RenderFixture, assert_light, assert_near, at, color};

/// A scene with one node, on which `clip` has been played up to `time`.
fn create_posed_scene(clip: ClipBuilder, time: f32) -> (Scene, NodeId) {
    let mut scene = Scene::new();
    let node = scene.spawn(scene.root(), Node::group()).unwrap();
    scene.play(node, &clip.build().unwrap(), Playback::once()).unwrap();
    scene.advance(time).unwrap();
    (scene, node)
}

/// Goes from the origin to `end` in one second.
fn create_translation_clip(end: Vec3) -> Clip {
    Clip::builder().position(Clip::TOP, Keys::linear([(0.0, Vec3::ZERO), (1.0, end)])).build().unwrap()
}

#[test]
fn each_interpolation_mode_gives_its_values_and_clamps_at_the_ends() {
    let keys = [(1.0, Vec3::ZERO), (3.0, Vec3::X * 8.0)];
    let tangents = [(1.0, [Vec3::Y, Vec3::ZERO, Vec3::X * 12.0]), (3.0, [Vec3::ZERO, Vec3::X * 8.0, Vec3::Y])];
    for (keys, at_a_quarter) in [
        (Keys::step(keys), 0.0),
        (Keys::linear(keys), 2.0),
        (Keys::eased(Easing::In, keys), 0.5),
        (Keys::eased(Easing::Out, keys), 3.5),
        (Keys::eased(Easing::InOut, keys), 1.25),
        (Keys::eased(Easing::Custom(f32::sqrt), keys), 4.0),
        (Keys::smooth(keys), 2.0),
        (Keys::cubic(tangents), 4.625),
    ] {
        for (time, x) in [(0.5, 0.0), (1.5, at_a_quarter), (9.0, 8.0)] {
            let (scene, node) = create_posed_scene(Clip::builder().position(Clip::TOP, keys.clone()), time);
            assert_near(scene.position(node).unwrap(), [x, 0.0, 0.0]);
        }
    }
}

#[test]
fn a_smooth_loop_has_a_continuous_tangent_at_its_seam() {
    let keys = [(0.0, Vec3::X), (1.0, Vec3::Y), (2.0, -Vec3::X), (3.0, -Vec3::Y), (4.0, Vec3::X)];
    let [after, before] = [0.01, 3.99].map(|time| {
        let (scene, node) = create_posed_scene(Clip::builder().position(Clip::TOP, Keys::smooth(keys)), time);
        scene.position(node).unwrap()
    });
    assert!(after.midpoint(before).distance(Vec3::X) < 1e-3 && after.y > 0.009);
}

#[test]
fn rotations_take_the_shortest_arc_at_constant_speed() {
    let keys = Keys::linear([(0.0, Quat::from_rotation_y(-2.0)), (1.0, Quat::from_rotation_y(2.0) * 3.0)]);
    let (scene, node) = create_posed_scene(Clip::builder().rotation(Clip::TOP, keys), 0.25);
    assert_near(scene.rotation(node).unwrap() * Vec3::Z, Quat::from_rotation_y(-2.0 - (PI - 2.0) / 2.0) * Vec3::Z);
}

#[test]
fn matrices_are_interpolated_by_component() {
    let turned = Affine3A::from_scale_rotation_translation(Vec3::splat(3.0), Quat::from_rotation_z(FRAC_PI_2), Vec3::X);
    let sheared = Affine3A::from_mat3(Mat3::from_cols(Vec3::new(1.0, 0.5, 0.2), Vec3::new(0.0, 2.0, 1.0), Vec3::Z));
    let halfway =
        Affine3A::from_scale_rotation_translation(Vec3::splat(2.0), Quat::from_rotation_z(PI / 4.0), Vec3::X / 2.0);
    for (time, expected) in [(0.5, halfway), (1.0, turned), (2.0, sheared)] {
        let keys = Keys::linear([(0.0, Affine3A::IDENTITY), (1.0, turned), (2.0, sheared)]);
        let (mut scene, node) = create_posed_scene(Clip::builder().matrix(Clip::TOP, keys), time);
        assert!(scene.matrix(node).unwrap().abs_diff_eq(expected, 1e-5), "at {time}");
        scene.stop(node).unwrap();
        assert_eq!(scene.matrix(node), Ok(Affine3A::IDENTITY));
    }
}

#[test]
fn clips_drive_what_is_drawn() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (switch, square) = (fixture.add(Node::switch(Switch::None)), fixture.square());
    fixture.scene.spawn(switch, square.clone().name("lamp"))?;
    fixture.scene.spawn(switch, square.color(color(GREEN)))?;
    let clip = Clip::builder()
        .switch(Clip::TOP, [(0.0, Some(0)), (3.0, Some(1)), (6.0, None)])
        .color("lamp", Keys::linear([(0.0, color(RED)), (1.0, color(BLUE))]))
        .visible("lamp", [(0.0, true), (2.0, false)])
        .opacity(Clip::TOP, Keys::linear([(4.0, 1.0), (6.0, 0.0)]));
    fixture.scene.play(switch, &clip.build().unwrap(), Playback::once())?;
    for (time, light) in [
        (0.0, [1.0, 0.0, 0.0]),
        (0.75, [0.25, 0.0, 0.75]),
        (2.0, [0.0; 3]),
        (5.0, [0.0, 0.5, 0.0]),
        (3.0, [0.0, 1.0, 0.0]),
    ] {
        fixture.scene.seek(time)?;
        assert_light(at(&fixture.render_and_read(), 0.0, 0.0), light);
    }
    fixture.scene.seek(7.0)?;
    assert_eq!((at(&fixture.render_and_read(), 0.0, 0.0), fixture.scene.get(switch)?), (BLACK, Switch::None));
    Ok(())
}

#[test]
fn a_clip_clamps_loops_or_reverses_at_its_ends() -> Result<(), SceneError> {
    for (playback, x, is_playing) in [
        (Playback::once(), 1.0, false),
        (Playback::looping(), 0.25, true),
        (Playback::ping_pong(), 0.75, true),
        (Playback::looping().speed(-1.0), 0.75, true),
        (Playback::once().speed(-0.2), 0.75, true),
        (Playback::once().speed(0.2).at(0.5), 0.75, true),
    ] {
        let mut scene = Scene::new();
        scene.seek(1e8)?;
        scene.play(scene.root(), &create_translation_clip(Vec3::X), playback)?;
        scene.advance(1.25)?;
        assert_near(scene.position(scene.root())?, [x, 0.0, 0.0]);
        assert_eq!(scene.is_playing(scene.root())?, is_playing);
    }
    Ok(())
}

#[test]
fn pause_seek_speed_and_stop_show_at_once() -> Result<(), SceneError> {
    let (mut scene, clip) = (Scene::new(), create_translation_clip(Vec3::X));
    let node = scene.spawn(scene.root(), Node::group().at([-1.0, 0.0, 0.0]))?;
    type Command<'a> = &'a dyn Fn(&mut Scene) -> Result<(), SceneError>;
    let script: [(Command<'_>, f32, f32); 7] = [
        (&|scene| scene.play(node, &clip, Playback::once()), 0.0, 0.25),
        (&|scene| scene.pause(node), 0.25, 0.25),
        (&|scene| scene.set_clip_time(node, 0.5), 0.5, 0.5),
        (&|scene| scene.resume(node), 0.5, 0.75),
        (&|scene| scene.set_clip_speed(node, 40.0), 0.75, 1.0),
        (&|scene| scene.set_clip_speed(node, -1.0), 1.0, 0.75),
        (&|scene| scene.stop(node), -1.0, -1.0),
    ];
    for (command, at_once, later) in script {
        command(&mut scene)?;
        assert_eq!(scene.position(node)?.x, at_once);
        scene.advance(0.25)?;
        assert_eq!(scene.position(node)?.x, later);
    }
    assert_eq!(scene.pause(node), Err(SceneError::NotPlaying(node)));
    Ok(())
}

#[test]
fn weights_blend_clips_with_each_other_and_with_the_rest_pose() -> Result<(), SceneError> {
    let (mut scene, east, up) = (Scene::new(), create_translation_clip(Vec3::X), create_translation_clip(Vec3::Y));
    let node = scene.spawn(scene.root(), Node::group().at(Vec3::Z))?;
    scene.play_also(node, &east, Playback::once().at(1.0).weight(0.25))?;
    scene.play_also(node, &up, Playback::once().at(1.0).weight(0.5))?;
    assert_near(scene.position(node)?, [0.25, 0.5, 0.25]);
    scene.set_clip_weight(node, &east, 1.5)?;
    assert_near(scene.position(node)?, [0.75, 0.25, 0.0]);
    scene.stop_clip(node, &east, 0.0)?;
    assert_near(scene.position(node)?, [0.0, 0.5, 0.5]);
    assert_eq!(scene.stop_clip(node, &east, 0.0), Err(SceneError::NotPlaying(node)));
    Ok(())
}

#[test]
fn a_cross_fade_restores_properties_that_only_the_old_clip_animated() -> Result<(), SceneError> {
    let turn = |angle: f32| Clip::builder().rotation(Clip::TOP, Keys::step([(0.0, Quat::from_rotation_y(angle))]));
    let old = turn(2.9).scale(Clip::TOP, Keys::step([(0.0, [3.0; 3])]));
    let (mut scene, node) = create_posed_scene(old, 1.0);
    scene.play(node, &turn(-2.9).build().unwrap(), Playback::looping().fade(2.0))?;
    scene.advance(1.0)?;
    assert_near(scene.rotation(node)? * Vec3::Z, -Vec3::Z);
    assert_near(scene.scale(node)?, [2.0; 3]);
    scene.advance(5.0)?;
    assert_near(scene.rotation(node)? * Vec3::Z, Quat::from_rotation_y(-2.9) * Vec3::Z);
    assert_eq!(scene.scale(node)?, Vec3::ONE);
    scene.seek(0.5)?;
    assert_near(scene.rotation(node)? * Vec3::Z, Quat::from_rotation_y(-2.9) * Vec3::Z);
    scene.set_scale(node, [7.0; 3])?;
    scene.set_clip_time(node, 0.5)?;
    assert_eq!(scene.scale(node)?.x, 7.0);
    Ok(())
}

#[test]
fn a_clip_fades_out_on_time_however_often_others_are_started() -> Result<(), SceneError> {
    let (mut scene, node) = create_posed_scene(Clip::builder().scale(Clip::TOP, Keys::step([(0.0, [1e6; 3])])), 0.0);
    for _ in 0..16 {
        scene.play(node, &create_translation_clip(Vec3::X), Playback::looping().fade(0.25))?;
        scene.advance(1.0 / 60.0)?;
    }
    assert_eq!(scene.scale(node)?, Vec3::ONE);
    Ok(())
}

#[test]
fn a_switch_selection_is_restored_when_a_clip_stops() -> Result<(), SceneError> {
    let (mut scene, clip) = (Scene::new(), Clip::builder().switch(Clip::TOP, [(0.0, Some(1))]).build().unwrap());
    for choice in [Switch::Set([0, 2].into()), Switch::All, Switch::None] {
        let switch = scene.spawn(scene.root(), Node::switch(choice.clone()))?;
        scene.play(switch, &clip, Playback::once())?;
        assert_eq!(scene.get(switch), Ok(Switch::One(1)));
        scene.stop(switch)?;
        assert_eq!(scene.get(switch), Ok(choice));
    }
    Ok(())
}

#[test]
fn behaviour_overrides_persist_between_steps_while_other_outputs_animate() -> Result<(), SceneError> {
    let keys = Keys::linear([(0.0, Vec3::ZERO), (1.0, Vec3::ONE)]);
    let (mut scene, node) =
        create_posed_scene(Clip::builder().position(Clip::TOP, keys.clone()).scale(Clip::TOP, keys), 0.0);
    scene.set_behaviour(node, |step| step.scene.set_scale(step.node, [5.0; 3]))?;
    for time in [0.02, 0.021, 0.5, 0.777] {
        scene.seek(time)?;
        scene.set_clip_speed(node, 1.0)?;
        assert_near(scene.position(node)?, [time; 3]);
        assert_eq!(scene.scale(node)?.x, 5.0);
    }
    scene.set_clip_speed(node, 0.0).and(scene.remove_behaviour(node)).and(scene.advance(0.1))?;
    assert_near(scene.scale(node)?, [0.777; 3]);
    Ok(())
}

#[test]
fn a_behaviour_overrides_through_the_end_of_a_fade_and_cannot_change_the_rate() -> Result<(), SceneError> {
    let growing = || Clip::builder().scale(Clip::TOP, Keys::linear([(0.0, Vec3::ZERO), (1.0, Vec3::ONE)]));
    let (mut scene, node) = create_posed_scene(growing(), 0.0);
    scene.set_behaviour(node, |step| {
        assert!(step.scene.set_step_rate(120).is_err());
        step.scene.set_scale(step.node, [5.0; 3])
    })?;
    scene.play(node, &growing().build().unwrap(), Playback::looping().fade(0.25))?;
    scene.advance(0.25 + 1.0 / 120.0)?;
    assert_eq!(scene.scale(node)?.x, 5.0);
    Ok(())
}

#[test]
fn setting_an_animated_switch_keeps_its_rest_value() -> Result<(), SceneError> {
    use phalanx::Switch;
    let (mut scene, rest) = (Scene::new(), Switch::Set([0, 2].into()));
    let door = scene.spawn(scene.root(), Node::switch(rest.clone()))?;
    scene.play(door, &Clip::builder().switch(Clip::TOP, [(0.0, Some(0))]).build().unwrap(), Playback::once())?;
    scene.set(door, Switch::One(1)).and(scene.stop(door))?;
    assert_eq!(scene.get::<Switch>(door)?, rest);
    Ok(())
}

#[test]
fn a_clip_that_ends_between_steps_leaves_the_same_pose_wherever_the_clock_has_stopped() -> Result<(), SceneError> {
    for stops in [&[1.02][..], &[1.003, 1.02], &[1.01, 1.02]] {
        let keys = Keys::linear([(0.0, Vec3::ZERO), (1.005, Vec3::X)]);
        let (mut scene, node) = create_posed_scene(Clip::builder().position(Clip::TOP, keys), 0.0);
        scene.set_behaviour(node, |step| step.scene.translate(step.node, Vec3::Y))?;
        stops.iter().try_for_each(|&time| scene.seek(time))?;
        assert_near(scene.position(node)?, [1.0, 1.0, 0.0]);
    }
    Ok(())
}

#[test]
fn replaced_keys_have_no_effect() -> Result<(), Box<dyn std::error::Error>> {
    let builder = Clip::builder().morph_weights(Clip::TOP, Keys::step([(10.0, [1.0; 6])]));
    let clip = builder.morph_weights(Clip::TOP, Keys::step([(1.0, [0.5])])).build()?;
    let mesh = (0..6).fold(phalanx::Mesh::builder(Vec3::AXES), |mesh, _| mesh.morph(Vec3::AXES)).build()?;
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(mesh);
    let node = scene.spawn(scene.root(), Node::mesh(mesh))?;
    scene.play(node, &clip, Playback::once())?;
    assert_eq!((clip.duration(), scene.morph_weights(node)?), (1.0, &[0.5, 0.0, 0.0, 0.0, 0.0, 0.0][..]));
    scene.set_geometry(node, phalanx::Mesh::builder(Vec3::AXES).morph(Vec3::AXES).build()?)?;
    assert_eq!(scene.morph_weights(node)?, [0.5]);
    Ok(())
}

#[test]
fn one_clip_animates_thousands_of_copies_at_independent_times() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let clip = Clip::builder()
        .position("hand", Keys::linear((0..=64_u8).map(|key| (f32::from(key), Vec3::X * f32::from(key)))));
    let pattern = scene.spawn_detached(Node::group())?;
    scene.spawn(pattern.top(), Node::group().name("hand"))?;
    scene.play(pattern.top(), &clip.build().unwrap(), Playback::looping())?;
    let mut hands = Vec::new();
    for copy in 0..5000_u16 {
        let top = scene.clone_subtree(pattern.top(), scene.root())?;
        scene.set_clip_time(top, f32::from(copy) / 8.0)?;
        hands.push(scene.find(top, "hand")?);
    }
    scene.remove(hands.pop().unwrap())?;
    for time in [0.5, 30.0, 2.0] {
        scene.seek(time)?;
        for (&hand, copy) in hands.iter().zip(0_u16..) {
            assert_eq!(scene.world_position(hand)?.x, (f32::from(copy) / 8.0 + time) % 64.0);
        }
    }
    Ok(())
}

#[test]
fn bad_keys_and_missing_nodes_are_rejected_with_their_cause() {
    let position = |keys: &[(f32, Vec3)]| Clip::builder().position("hip", Keys::linear(keys.iter().copied()));
    for (builder, message) in [
        (position(&[]), r#"the position keys of "hip" are empty"#),
        (
            position(&[(1.0, Vec3::X), (0.0, Vec3::X)]),
            r#"the position keys of "hip" have the time 0.0 at key 1, expected one >= 1.0"#,
        ),
        (position(&[(0.0, Vec3::NAN)]), r#"the position keys of "hip" hold NaN at key 0, expected a finite value"#),
        (
            Clip::builder().rotation("hip", Keys::step([(0.0, Quat::IDENTITY * 0.0)])),
            r#"the rotation keys of "hip" hold a zero quaternion at key 0, expected a non-zero one"#,
        ),
    ] {
        assert_eq!(builder.build().unwrap_err().to_string(), message);
    }
    let mut scene = Scene::new();
    let error = scene.play(scene.root(), &position(&[(0.0, Vec3::X)]).build().unwrap(), Playback::once());
    assert_eq!(error.unwrap_err().to_string(), r#"there is no "hip" under node 0v0"#);
    assert!(scene.play(scene.root(), &create_translation_clip(Vec3::X), Playback::once().speed(f32::NAN)).is_err());
}
