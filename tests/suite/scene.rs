//! The promises of the tree.

use std::assert_matches;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use phalanx::glam::{Affine3A, Mat3, Quat, Vec3};
use phalanx::{Camera, Color, Keep, Kind, Light, Mesh, Node, NodeId, Scene, SceneError, Transform};

/// A scene with one chain of nodes under its root.
fn create_chain<const N: usize>(nodes: [Node; N]) -> (Scene, [NodeId; N]) {
    let mut scene = Scene::new();
    let mut parent = scene.root();
    let ids = nodes.map(|node| {
        parent = scene.spawn(parent, node).unwrap();
        parent
    });
    (scene, ids)
}

fn at_x(x: f32) -> Node {
    Node::group().at([x, 0.0, 0.0])
}

/// All that can be read of the attached nodes.
fn snapshot(scene: &Scene) -> String {
    let describe = |id| {
        format!("{id} {:?}\n", (scene.parent(id), scene.world(id), scene.kind(id), scene.tint(id), scene.color(id)))
    };
    scene.descendants(scene.root()).unwrap().map(describe).chain([scene.node_count().to_string()]).collect()
}

#[track_caller]
fn assert_at(scene: &Scene, id: NodeId, expected: [f32; 3]) {
    let position = scene.world_position(id).unwrap();
    assert!(position.abs_diff_eq(expected.into(), 1e-5), "{position} is not {expected:?}");
}

#[test]
fn a_new_node_has_its_world_position_at_once() {
    let (scene, [_, child]) = create_chain([at_x(10.0), at_x(2.0)]);
    assert_at(&scene, child, [12.0, 0.0, 0.0]);
}

#[test]
fn moving_only_the_root_moves_three_levels() {
    let (mut scene, [_, _, leaf]) = create_chain([at_x(1.0), at_x(1.0), at_x(1.0)]);
    scene.update();
    scene.rotate(scene.root(), Quat::from_rotation_z(FRAC_PI_2)).unwrap();
    assert_at(&scene, leaf, [0.0, 3.0, 0.0]);
    scene.update();
    assert_at(&scene, leaf, [0.0, 3.0, 0.0]);
}

#[test]
fn cycles_are_rejected_and_change_nothing() {
    let (mut scene, [a, child, grandchild]) = create_chain([at_x(1.0), at_x(2.0), at_x(3.0)]);
    let before = snapshot(&scene);
    for (parent, keep) in [(a, Keep::Local), (grandchild, Keep::Local), (grandchild, Keep::World)] {
        assert_eq!(scene.reparent(a, parent, keep), Err(SceneError::Cycle { node: a, parent }));
    }
    assert_eq!(scene.move_before(a, grandchild), Err(SceneError::Cycle { node: a, parent: child }));
    assert_eq!(snapshot(&scene), before);

    let subtree = scene.detach(a).unwrap();
    let rejected = scene.attach(grandchild, subtree).unwrap_err();
    assert_eq!(rejected.cause, SceneError::Cycle { node: a, parent: grandchild });
    scene.update();
    scene.attach(scene.root(), rejected.subtree).unwrap();
    assert_eq!(snapshot(&scene), before);
}

#[test]
fn a_stale_or_foreign_handle_is_rejected() {
    let (mut scene, [old, child]) = create_chain([at_x(1.0), at_x(2.0).name("gone")]);
    scene.remove(old).unwrap();
    let reused = [(); 2].map(|()| scene.spawn(scene.root(), Node::group()).unwrap());
    assert!(reused.iter().any(|id| id.index() == old.index()));
    assert!(reused.iter().all(|&id| scene.name(id) == Ok(None)));
    for stale in [old, child] {
        assert_eq!(scene.world(stale), Err(SceneError::Removed(stale)));
        assert_eq!(scene.spawn(stale, Node::group()), Err(SceneError::Removed(stale)));
        assert_eq!(scene.remove(stale), Err(SceneError::Removed(stale)));
    }

    let mut other = Scene::new();
    let mesh = other.add_mesh(Mesh::cube());
    scene.add_mesh(Mesh::cube());
    assert_eq!(scene.translate(other.root(), Vec3::X), Err(SceneError::OtherScene(other.root())));
    assert_eq!(scene.spawn(scene.root(), Node::mesh(mesh)), Err(SceneError::UnknownMesh));
    let subtree = other.spawn_detached(Node::group()).unwrap();
    assert_matches!(scene.attach(scene.root(), subtree).unwrap_err().cause, SceneError::OtherScene(_));
}

#[test]
fn values_that_are_not_finite_are_rejected_and_change_nothing() {
    let (mut scene, [a, b]) = create_chain([at_x(f32::MAX), at_x(2.0)]);
    let before = snapshot(&scene);
    for bad in [f32::NAN, f32::INFINITY] {
        let (vector, color) = (Vec3::new(0.0, bad, 0.0), Color::linear(bad, 0.0, 0.0));
        let rotation = Quat::from_xyzw(bad, 0.0, 0.0, 1.0);
        let nodes = [
            Node::group().at(vector),
            Node::group().scale(vector),
            Node::group().origin(vector),
            Node::group().rotation(rotation),
            Node::group().looking_at(vector),
            Node::group().matrix(Affine3A::from_scale(vector)),
            Node::group().tint(color),
            Node::light(Light::directional(color)),
            Node::camera(Camera::perspective(bad)),
            Node::camera(Camera::orthographic(1.0).clip(0.0, bad)),
        ];
        assert_eq!(nodes.map(|node| scene.spawn(a, node).is_err()), [true; 10]);
        let results = [
            scene.set_position(a, vector),
            scene.set_rotation(a, rotation),
            scene.set_rotation(a, Quat::from_array([0.0; 4])),
            scene.set_scale(a, vector),
            scene.set_origin(a, vector),
            scene.set_matrix(a, Affine3A::from_translation(vector)),
            scene.set_transform(a, Transform::at(vector)),
            scene.translate(a, [f32::MAX, 0.0, 0.0]),
            scene.rotate(a, rotation),
            scene.scale_by(a, vector),
            scene.look_at(a, vector, Vec3::Y),
            scene.set_color(a, color),
            scene.set_tint(a, color),
            scene.set_background(color),
            scene.set_positions(&[a, b], &[Vec3::ONE, vector]),
            scene.set_rotations(&[a, b], &[Quat::from_rotation_x(1.0), rotation]),
            scene.set_scales(&[a, b], &[Vec3::ZERO]),
        ];
        assert_eq!(results.map(|result| result.is_err()), [true; 17]);
    }
    assert_eq!(snapshot(&scene), before);
}

#[test]
fn a_visit_restores_and_reports_a_node_with_an_invalid_transform() {
    let (mut scene, [a, b]) = create_chain([at_x(1.0), at_x(2.0)]);
    let result = scene.visit_transforms(|id, local| {
        local.position.y = 1.0;
        local.scale.z = if id == a { f32::NAN } else { 2.0 };
    });
    let expected_value = format!("{:?}", Vec3::new(1.0, 1.0, f32::NAN));
    assert_matches!(result, Err(SceneError::BadVisit { node, value })
        if node == a && value.parameter() == "scale" && value.value() == expected_value);
    assert_eq!(scene.transform(a), Ok(Transform::at([1.0, 0.0, 0.0])));
    assert_eq!(scene.scale(b), Ok(Vec3::new(1.0, 1.0, 2.0)));
    assert_at(&scene, b, [3.0, 2.0, 0.0]);
}

#[test]
fn a_visit_normalises_rotations_and_restores_only_invalid_ones() {
    let (mut scene, turn) = (Scene::new(), Quat::from_rotation_y(1.0));
    let nodes: Vec<_> = (0..203).map(|_| scene.spawn(scene.root(), at_x(1.0)).unwrap()).collect();
    for moves in [false, true] {
        let before: Vec<_> = nodes.iter().map(|&node| scene.transform(node).unwrap()).collect();
        let result = scene.visit_transforms(|id, local| {
            local.rotation = turn * [1.0, 3.0, 0.0, f32::NAN, 1e-3][id.index() % 5];
            local.position.y += f32::from(moves);
        });
        assert_matches!(result, Err(SceneError::BadVisit { node, value })
            if node == nodes[1] && value.parameter() == "rotation");
        for (&node, before) in nodes.iter().zip(before) {
            let after = scene.transform(node).unwrap();
            let is_written = after.rotation.abs_diff_eq(turn, 1e-6) && after.position.y == f32::from(moves);
            assert!(if matches!(node.index() % 5, 2 | 3) { after == before } else { is_written }, "{node}");
        }
    }
}

#[test]
fn writes_before_a_visit_panics_are_propagated() {
    let (mut scene, [a, b]) = create_chain([at_x(1.0), at_x(2.0)]);
    scene.update();
    let visit = |id, local: &mut Transform| {
        assert_ne!(id, b);
        (local.position.y, local.rotation) = (1.0, Quat::IDENTITY * 2.0);
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| scene.visit_transforms(visit))).is_err());
    assert_at(&scene, a, [1.0, 2.0, 0.0]);
    assert_eq!(scene.rotation(a), Ok(Quat::IDENTITY));
}

#[test]
fn reparenting_keeps_the_world_pose_with_its_shear() {
    let turned = at_x(1.0).rotation(Quat::from_rotation_z(FRAC_PI_4)).origin([0.5, 0.0, 0.0]);
    let (mut scene, [_, child]) = create_chain([Node::group().scale([2.0, 1.0, 1.0]), turned]);
    let world = scene.world(child).unwrap();
    assert!(world.x_axis.dot(world.y_axis).abs() > 1.0, "the case must have shear");
    let other =
        scene.spawn(scene.root(), at_x(5.0).scale([1.0, -3.0, 1.0]).rotation(Quat::from_rotation_x(1.0))).unwrap();
    for parent in [scene.root(), other] {
        scene.reparent(child, parent, Keep::World).unwrap();
        scene.update();
        assert!(scene.world(child).unwrap().abs_diff_eq(world, 1e-5));
    }
}

#[test]
fn setters_on_a_matrix_node_replace_their_part_and_keep_the_shear() {
    let shear = Affine3A::from_mat3(Mat3::from_cols(Vec3::new(1.0, 0.5, 0.0), Vec3::Y, Vec3::Z));
    let (mut scene, [node]) = create_chain([Node::group().matrix(shear)]);
    assert!(scene.matrix(node).unwrap().abs_diff_eq(shear, 1e-6));

    let turn = Quat::from_rotation_y(1.0);
    scene.set_position(node, Vec3::Z).unwrap();
    scene.rotate(node, turn).unwrap();
    scene.scale_by(node, [2.0; 3]).unwrap();
    let expected = Affine3A::from_scale_rotation_translation(Vec3::splat(2.0), turn, Vec3::Z) * shear;
    assert!(scene.matrix(node).unwrap().abs_diff_eq(expected, 1e-5));

    scene.set_transform(node, Transform::IDENTITY).unwrap();
    assert_eq!(scene.matrix(node), Ok(Affine3A::IDENTITY));
}

#[test]
fn a_zero_scale_has_no_inverse_and_is_fully_recovered_from() {
    let turned = |x| at_x(x).rotation(Quat::from_scaled_axis(Vec3::new(0.3, 0.7, -0.4)));
    let (mut scene, [_, parent, child]) = create_chain([turned(1.0), turned(2.0), turned(3.0)]);
    let outsider = scene.spawn(scene.root(), at_x(7.0)).unwrap();
    let world = scene.world(child).unwrap();
    for scale in [[0.0; 3], [1.0, 0.0, 1.0], [0.0, 0.0, 3.0]] {
        scene.set_scale(parent, scale).unwrap();
        scene.update();
        assert!(scene.world(child).unwrap().is_finite());
        assert_eq!(scene.world_inverse(child), Err(SceneError::NotInvertible(child)));
        assert_eq!(scene.reparent(outsider, child, Keep::World), Err(SceneError::NotInvertible(child)));
        assert_eq!(scene.look_at(child, Vec3::ZERO, Vec3::Y), Err(SceneError::NotInvertible(parent)));

        let copy = scene.clone_subtree(child, parent).unwrap();
        scene.reparent(copy, outsider, Keep::World).unwrap();
        assert!(scene.world(copy).unwrap().abs_diff_eq(scene.world(child).unwrap(), 1e-5));
    }
    scene.set_scale(parent, Vec3::ONE).unwrap();
    assert_eq!(scene.world(child), Ok(world));
    assert!((scene.world_inverse(child).unwrap() * world).abs_diff_eq(Affine3A::IDENTITY, 1e-5));
    assert_at(&scene, outsider, [7.0, 0.0, 0.0]);
}

#[test]
fn a_long_thin_parent_still_has_an_inverse() {
    let leaning = Node::group().rotation(Quat::from_rotation_arc(Vec3::ONE.normalize(), Vec3::X));
    let (scene, [_, child]) = create_chain([Node::group().scale([50.0, 0.01, 0.01]), leaning]);
    assert!((scene.world_inverse(child).unwrap() * scene.world(child).unwrap()).abs_diff_eq(Affine3A::IDENTITY, 1e-3));
}

#[test]
fn a_million_small_rotations_leave_the_scale_unchanged() {
    let (mut scene, [node]) = create_chain([Node::group()]);
    let step = Quat::from_scaled_axis(Vec3::new(0.001, 0.002, -0.0007));
    (0..1_000_000).for_each(|_| scene.rotate(node, step).unwrap());
    let matrix = scene.world(node).unwrap().matrix3;
    assert!([matrix.x_axis, matrix.y_axis, matrix.z_axis].iter().all(|axis| (axis.length() - 1.0).abs() < 2e-6));
}

#[test]
fn a_parents_scale_scales_its_childrens_offsets() {
    let (scene, [_, child]) = create_chain([Node::group().scale([2.0, 3.0, 4.0]), Node::group().at([1.0; 3])]);
    assert_at(&scene, child, [2.0, 3.0, 4.0]);
}

#[test]
fn the_origin_is_the_pivot_of_position_rotation_and_scale() {
    let pivoted = at_x(10.0).origin([1.0, 0.0, 0.0]).scale([2.0; 3]).rotation(Quat::from_rotation_z(FRAC_PI_2));
    let (scene, [node, child]) = create_chain([pivoted, Node::group()]);
    assert_at(&scene, node, [10.0, 0.0, 0.0]);
    assert_at(&scene, child, [10.0, -2.0, 0.0]);
}

#[test]
fn look_at_aims_in_world_space_and_is_stable_where_undefined() {
    let parent = at_x(3.0).scale([2.0, 1.0, 0.5]).rotation(Quat::from_rotation_y(1.0));
    let (mut scene, [_, node]) = create_chain([parent, Node::group().at([0.3, 5.0, 0.7]).scale([1.0, 1.0, -1.0])]);
    let eye = scene.world_position(node).unwrap();
    for target in [Vec3::new(-4.0, 2.0, 9.0), eye - Vec3::Y * 5.0] {
        scene.look_at(node, target, Vec3::Y).unwrap();
        let forward = scene.world(node).unwrap().transform_vector3(Vec3::NEG_Z).normalize();
        assert!(forward.abs_diff_eq((target - eye).normalize(), 1e-5));

        let rotation = scene.rotation(node).unwrap();
        for again in [target, eye] {
            scene.look_at(node, again, Vec3::Y).unwrap();
            assert!(scene.rotation(node).unwrap().dot(rotation).abs() > 1.0 - 1e-6);
        }
    }
}

#[test]
fn a_detached_subtree_lives_until_its_owner_drops_it() {
    let (mut scene, [_, top, leaf]) = create_chain([at_x(10.0), at_x(2.0), at_x(1.0)]);
    let subtree = scene.detach(top).unwrap();
    scene.update();
    assert_at(&scene, leaf, [3.0, 0.0, 0.0]);
    assert_eq!(scene.is_shown(leaf), Ok(false));
    assert_eq!(scene.remove(top), Err(SceneError::Detached(top)));
    assert_eq!(scene.remove(scene.root()), Err(SceneError::Root));

    drop(subtree);
    scene.update();
    assert!(!scene.contains(top) && !scene.contains(leaf));
    assert_eq!(scene.node_count(), 2);
}

#[test]
fn walks_follow_the_order_of_children() {
    let (mut scene, [a, a1]) = create_chain([Node::group().name("a"), Node::group().name("a1")]);
    let root = scene.root();
    let b = scene.spawn(root, Node::group().name("b")).unwrap();
    scene.move_before(b, a).unwrap();
    scene.clone_subtree(a, a1).unwrap();
    let names: Vec<_> = scene.descendants(root).unwrap().map(|id| scene.name(id).unwrap().unwrap()).collect();
    assert_eq!(names, ["b", "a", "a1", "a", "a1"]);
    assert!(scene.children(root).unwrap().eq([b, a]));
    assert!(scene.ancestors(a1).unwrap().eq([a, root]));
}

#[test]
fn a_mesh_can_be_removed_once_no_node_shows_it() {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::cube());
    let [a, b] = [(); 2].map(|()| scene.spawn(scene.root(), Node::mesh(mesh)).unwrap());
    assert_eq!(scene.remove_mesh(mesh), Err(SceneError::MeshInUse(2)));
    scene.remove(a).unwrap();
    scene.set_kind(b, Kind::Group).unwrap();
    assert_eq!(scene.remove_mesh(mesh), Ok(()));
    scene.add_mesh(Mesh::sphere());
    assert_eq!(scene.set_kind(b, Kind::Mesh(mesh)), Err(SceneError::UnknownMesh));
}

#[test]
fn a_chain_a_million_deep_can_be_built_from_the_bottom_up() {
    const DEPTH: usize = 1_000_000;
    let mut scene = Scene::new();
    let mut subtree = scene.spawn_detached(at_x(1.0)).unwrap();
    let leaf = subtree.top();
    for _ in 1..DEPTH {
        let above = scene.spawn_detached(at_x(1.0)).unwrap();
        scene.attach(above.top(), subtree).unwrap();
        subtree = above;
    }
    let top = scene.attach(scene.root(), subtree).unwrap();
    assert_at(&scene, leaf, [DEPTH as f32, 0.0, 0.0]);
    scene.update();
    assert_at(&scene, leaf, [DEPTH as f32, 0.0, 0.0]);
    scene.remove(top).unwrap();
    assert_eq!(scene.node_count(), 1);
}

#[test]
fn a_scene_can_be_sent_and_shared_between_threads() {
    let (scene, [_, child]) = create_chain([at_x(10.0), at_x(2.0)]);
    let scene = std::sync::Arc::new(scene);
    std::thread::spawn(move || assert_at(&scene, child, [12.0, 0.0, 0.0])).join().unwrap();
}
