//! The user's data, behaviours, deferred edits and geometry.

use std::assert_matches;
use std::f32::consts::FRAC_PI_2;
use std::sync::{Arc, Mutex};

use phalanx::glam::{Quat, Vec3};
use phalanx::{Color, Edits, Keep, Material, Mesh, MeshId, Node, NodeId, Scene, SceneError, Tags, Terrain};

use crate::fixture::{RenderFixture, assert_near, count_covered_pixels, unlit};

#[derive(Clone, Debug, PartialEq)]
struct Speed(f32);

#[test]
fn data_of_any_type_is_dropped_with_its_node() -> Result<(), SceneError> {
    let (mut scene, witness) = (Scene::new(), Arc::new(()));
    let root = scene.root();
    let [slow, fast] = [scene.spawn(root, Node::group())?, scene.spawn(root, Node::group())?];
    scene.set_data(slow, Speed(1.0))?;
    scene.set_data(fast, Speed(4.0))?;
    scene.set_data(slow, Mutex::new(Arc::clone(&witness)))?;
    scene.each_data_mut::<Speed>().for_each(|(_, speed)| speed.0 *= 2.0);
    scene.visit_data(|_, speed: &mut Speed, local| local.position.x += speed.0)?;
    assert_eq!((scene.position(slow)?.x, scene.position(fast)?.x), (2.0, 8.0));

    scene.allow_cloning::<Speed>();
    let copy = scene.clone_subtree(slow, root)?;
    assert_eq!(scene.data::<Speed>(copy)?, &Speed(2.0));
    assert_matches!(scene.data::<Mutex<Arc<()>>>(copy), Err(SceneError::NoData { .. }));
    scene.remove(slow)?;
    assert_eq!((Arc::strong_count(&witness), scene.take_data(copy)?), (1, Speed(2.0)));
    assert!(scene.each_data().eq([(fast, &Speed(8.0))]));
    let result = scene.visit_data(|_, _: &mut Speed, local| local.scale = Vec3::NAN);
    assert_matches!(result, Err(SceneError::BadVisit { node, value }) if node == fast && value.parameter() == "scale");
    Ok(())
}

#[test]
fn behaviours_run_parents_first_as_the_tree_changes() -> Result<(), SceneError> {
    let (mut scene, log) = (Scene::new(), Arc::new(Mutex::new(Vec::new())));
    let mut nodes = Vec::new();
    for _ in 0..3 {
        let (node, log) = (scene.spawn(scene.root(), Node::group())?, Arc::clone(&log));
        scene.set_behaviour(node, move |step| {
            log.lock().unwrap().push(step.node);
            Ok(())
        })?;
        nodes.push(node);
    }
    let ran = |scene: &mut Scene| -> Vec<NodeId> {
        scene.advance(1.0_f32 / 60.0).unwrap();
        std::mem::take(&mut log.lock().unwrap())
    };
    assert_eq!(ran(&mut scene), nodes);
    scene.reparent(nodes[0], nodes[1], Keep::Local)?;
    scene.reparent(nodes[1], nodes[2], Keep::Local)?;
    assert_eq!(ran(&mut scene), [nodes[2], nodes[1], nodes[0]]);
    let copy = scene.clone_subtree(nodes[0], nodes[2])?;
    let _kept = scene.detach(nodes[1])?;
    assert_eq!(ran(&mut scene), [nodes[2], copy]);
    Ok(())
}

#[test]
fn fixed_steps_do_not_depend_on_how_time_is_advanced() -> Result<(), SceneError> {
    let fall = |frames: u16| -> Result<Vec3, SceneError> {
        let (mut scene, mut speed) = (Scene::new(), 0.0);
        let stone = scene.spawn(scene.root(), Node::group())?;
        scene.set_behaviour(stone, move |step| {
            speed -= 9.8 * step.dt;
            step.scene.translate(step.node, Vec3::Y * speed * step.dt)
        })?;
        (0..frames).try_for_each(|_| scene.advance(2.0 / f32::from(frames)))?;
        assert_eq!(scene.time(), 2.0);
        assert!(scene.seek(1.0).is_err() && scene.advance(1e6).is_err() && scene.advance(f32::NAN).is_err());
        scene.position(stone)
    };
    assert_near(fall(1)?, [0.0, -9.8 * 121.0 / 60.0, 0.0]);
    assert_eq!([fall(48)?, fall(120)?, fall(288)?], [fall(1)?; 3]);
    Ok(())
}

#[test]
fn edits_queued_in_a_traversal_are_applied_after_it() -> Result<(), SceneError> {
    let mut scene = Scene::new();
    let root = scene.root();
    let target = scene.spawn(root, Node::group())?;
    for _ in 0..2 {
        let shot = scene.spawn(root, Node::group())?;
        scene.set_behaviour(shot, move |step| {
            assert!(step.scene.contains(target));
            step.later.remove(target);
            step.scene.remove(step.node)
        })?;
    }
    scene.advance(1.0)?;
    assert_eq!(scene.node_count(), 1);

    (0..20_000).try_for_each(|_| scene.spawn(root, Node::group()).map(drop))?;
    let later = Edits::new();
    scene.visit_transforms(|node, _| later.remove(node))?;
    assert_eq!((scene.apply(later), scene.node_count()), (Err(SceneError::Root), 1));
    Ok(())
}

#[test]
fn a_broadcast_visits_each_live_match_once() -> Result<(), SceneError> {
    let (mut scene, mut reached) = (Scene::new(), Vec::new());
    let root = scene.root();
    let nodes = [0b01, 0b10, 0b11, 0b01].map(|mask| scene.spawn(root, Node::group().tags(Tags(mask))).unwrap());
    scene.reparent(nodes[3], nodes[0], Keep::Local)?;
    scene.broadcast(Tags(1), |scene, node| {
        reached.push(node);
        scene.spawn(root, Node::group().tags(Tags(1)))?;
        scene.remove(node)
    })?;
    assert_eq!(reached, [nodes[0], nodes[2]]);
    Ok(())
}

#[test]
fn geometry_that_changes_each_frame_is_drawn_and_freed() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let parent = fixture.add(Node::group().scale([2.0; 3]));
    let ribbon = fixture.scene.spawn(parent, Node::group())?;
    fixture.scene.set_behaviour(ribbon, |step| {
        let width = (step.time * 60.0).round() as f32 / 32.0;
        let corners = [[0.0, 0.0, 0.0], [width, 0.0, 0.0], [width, 1.0, 0.0], [0.0, 1.0, 0.0]];
        step.scene
            .set_geometry(step.node, unlit(Mesh::builder(corners).indices([0, 1, 2, 0, 2, 3].repeat(100)).build()?))
    })?;
    // Ground whose heights must outlast the buffers that the ribbons fill.
    let ground = Terrain::from_fn([9; 2], [1.0; 2], |_, _| 0.0).unwrap().material(Material::unlit(Color::WHITE));
    fixture.add(Node::terrain(ground).rotation(Quat::from_rotation_x(FRAC_PI_2)).at([-2.0, 0.0, 0.0]));
    let mut last = None;
    for frame in 1..=40 {
        fixture.scene.advance(1.0 / 60.0)?;
        assert_eq!(count_covered_pixels(&fixture.render_and_read()), 256 + frame * 32);
        let before = last.replace(fixture.scene.get::<MeshId>(ribbon)?);
        assert!(before.is_none_or(|mesh| fixture.scene.mesh(mesh).is_err()));
    }
    Ok(())
}
