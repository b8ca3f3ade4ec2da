//! Degrees of freedom and partial inheritance.

use std::assert_matches;
use std::f32::consts::FRAC_PI_2;

use phalanx::glam::{Affine3A, EulerRot, Quat, Vec3};
use phalanx::{Clip, Dof, Inherit, Keep, Keys, Node, Playback, Scene, SceneError};

use crate::fixture::{BLACK, RenderFixture, WHITE, assert_near, at};

#[test]
fn every_write_to_a_joint_is_clamped_to_its_limits() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let rest = Quat::from_rotation_z(0.7);
    let dof = Dof::new().yaw(-1.0..=1.0).pitch(0.0..=0.5).slide([0.0; 3], [2.0, 0.0, 0.0]);
    let turret = scene.spawn(scene.root(), Node::group().at(Vec3::ONE).rotation(rest).dof(dof))?;
    scene.set_data(turret, ())?;
    let wild = rest * Quat::from_euler(EulerRot::YXZ, 1.4, 0.9, 0.0);
    let clip = Clip::builder().rotation(Clip::TOP, Keys::step([(0.0, wild)])).build().unwrap();
    type Write<'a> = &'a dyn Fn(&mut Scene) -> Result<(), SceneError>;
    let writes: [Write<'_>; 7] = [
        &|scene| scene.set_rotation(turret, wild),
        &|scene| scene.set_rotations(&[turret], &[wild]),
        &|scene| scene.set_matrix(turret, Affine3A::from_rotation_translation(wild, Vec3::ONE)),
        &|scene| scene.set_dof_angles(turret, [9.0, 9.0, 9.0]),
        &|scene| {
            scene.visit_transforms(|node, local| local.rotation = if node == turret { wild } else { local.rotation })
        },
        &|scene| scene.visit_data(|_, (): &mut (), local| local.rotation = wild),
        &|scene| scene.play(turret, &clip, Playback::once()),
    ];
    for write in writes {
        scene.set_dof_angles(turret, Vec3::ZERO)?;
        write(&mut scene)?;
        assert_near(scene.dof_angles(turret)?, [0.5, 1.0, 0.0]);
        assert!(scene.rotation(turret)?.abs_diff_eq(rest * Quat::from_euler(EulerRot::YXZ, 1.0, 0.5, 0.0), 1e-5));
    }
    scene.translate(turret, [50.0, 50.0, 50.0])?;
    assert_near(scene.position(turret)?, Vec3::ONE + rest * Vec3::X * 2.0);
    let backwards = Dof::new().yaw(std::ops::RangeInclusive::new(1.0, 0.0));
    assert_matches!(scene.set_dof(turret, backwards), Err(SceneError::Invalid(_)));
    Ok(())
}

#[test]
fn a_pose_within_the_limits_is_kept() -> Result<(), SceneError> {
    let (mut scene, mut random) = (Scene::new(), fastrand::Rng::with_seed(1));
    let node = scene.spawn(scene.root(), Node::group())?;
    for _ in 0..3000 {
        let reach = Vec3::from([(); 3].map(|()| [0.0, 0.4, 2.0, 3.1][random.usize(..4)]));
        let angles = reach * Vec3::from([(); 3].map(|()| random.f32() * 2.0 - 1.0));
        let rotation = Quat::from_euler(EulerRot::YXZ, angles.y, angles.x, angles.z);
        scene.set_dof(node, Dof::new().pitch(-reach.x..=reach.x).yaw(-reach.y..=reach.y).roll(-reach.z..=reach.z))?;
        scene.set_rotation(node, rotation)?;
        assert!((scene.rotation(node)? * rotation.inverse()).xyz().length() < 1e-3, "{angles} within {reach}");
    }
    Ok(())
}

#[test]
fn a_hinge_rotates_through_the_vertical_and_a_wheel_counts_its_revolutions() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let wheel = scene.spawn(scene.root(), Node::group().dof(Dof::new().pitch(f32::NEG_INFINITY..=10.0)))?;
    scene.set_position(wheel, Vec3::ONE)?;
    assert_eq!(scene.position(wheel)?, Vec3::ONE);
    for step in 1..=20_u8 {
        scene.rotate_local(wheel, Quat::from_rotation_x(FRAC_PI_2 / 2.0))?;
        assert_near(scene.dof_angles(wheel)?, [(f32::from(step) * FRAC_PI_2 / 2.0).min(10.0), 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_joint_under_a_tilted_parent_aims_and_keeps_its_limits_when_reparented() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let deck = fixture.add(Node::group().rotation(Quat::from_rotation_z(0.5)));
    let (barrel, scene) = (fixture.square().at([0.0, 0.0, -3.0]), &mut fixture.scene);
    let turret = scene.spawn(deck, Node::group().dof(Dof::new().yaw(-1.0..=1.0).pitch(-1.0..=1.0)))?;
    let muzzle = scene.spawn(turret, barrel)?;
    scene.look_at(turret, [-4.0, 2.0, -4.0], Vec3::Y)?;
    assert_near(scene.world_position(muzzle)?, [-2.0, 1.0, -2.0]);
    let angles = scene.dof_angles(turret)?;
    scene.reparent(turret, scene.root(), Keep::World)?;
    scene.set_dof_angles(turret, angles)?;
    assert_eq!(at(&fixture.render_and_read(), -2.0, 1.0), WHITE);
    Ok(())
}

#[test]
fn a_node_follows_only_the_parts_that_it_inherits() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let (turn, position) = (Quat::from_rotation_z(FRAC_PI_2), Vec3::new(5.0, 0.0, 0.0));
    let parent =
        scene.spawn(scene.root(), Node::group().at(position).rotation(turn).scale([2.0; 3]).origin(Vec3::ONE))?;
    let child = scene.spawn(parent, Node::group().at(Vec3::Y))?;
    for (inherit, rotation, scale) in [
        (Inherit::Position, Quat::IDENTITY, 1.0),
        (Inherit::PositionAndRotation, turn, 1.0),
        (Inherit::PositionAndScale, Quat::IDENTITY, 2.0),
    ] {
        scene.set_inherit(child, inherit)?;
        let (copy, before) = (scene.clone_subtree(child, parent)?, scene.world(child)?);
        let frame = Affine3A::from_scale_rotation_translation(Vec3::splat(scale), rotation, position);
        assert!(before.abs_diff_eq(frame * Affine3A::from_translation(Vec3::Y), 1e-5), "{inherit:?}");
        scene.update();
        assert_eq!([scene.world(child)?, scene.world(copy)?], [before; 2]);

        scene.reparent(copy, scene.root(), Keep::World)?;
        scene.reparent(copy, parent, Keep::World)?;
        assert!(scene.world(copy)?.abs_diff_eq(before, 1e-5));
        scene.remove(copy)?;
        let heir = scene.spawn(parent, Node::group())?;
        assert_eq!(scene.inherit(heir)?, Inherit::All);
    }
    Ok(())
}

#[test]
fn a_health_bar_stays_level_over_a_banking_aircraft() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (aircraft, bar) = (fixture.add(Node::group()), fixture.square().at([0.0, 2.0, 0.0]).scale([4.0, 0.5, 1.0]));
    fixture.scene.spawn(aircraft, bar.inherit(Inherit::Position))?;
    fixture.render_and_read();
    fixture.scene.set_matrix(
        aircraft,
        Affine3A::from_scale_rotation_translation(Vec3::splat(3.0), Quat::from_rotation_z(1.0), -Vec3::Y),
    )?;
    let image = fixture.render_and_read();
    assert_eq!(
        [(-1.9, 1.0), (1.9, 1.0), (2.1, 1.0), (0.0, 1.4)].map(|(x, y)| at(&image, x, y)),
        [WHITE, WHITE, BLACK, BLACK]
    );
    Ok(())
}
