//! Slice setters and animation give the same scene on any number of threads, at sizes that are written in parallel.

use fastrand::Rng;
use glam::{Affine3A, Mat3, Quat, Vec3};

use crate::parallel::run_on_each_pool;
use crate::{Clip, Dof, Keep, Keys, Node, NodeId, Playback, Scene, SceneError, Transform};

const NODE_COUNT: usize = 36_000;

/// The local transform and the world matrix of each node.
type Poses = Vec<(Transform, Affine3A)>;

fn generate_transform(rng: &mut Rng) -> Transform {
    let [position, axis, scale, origin] = [(); 4].map(|()| Vec3::from([(); 3].map(|()| rng.f32() - 0.5)));
    Transform { position, rotation: Quat::from_scaled_axis(axis), scale: scale + 1.0, origin }
}

/// A random tree with free rows, reused slots and a joint.
fn create_scene() -> (Scene, Vec<NodeId>) {
    let (mut scene, mut rng) = (Scene::new(), Rng::with_seed(1));
    let mut nodes = vec![scene.root()];
    while nodes.len() < NODE_COUNT {
        nodes.push(scene.spawn(nodes[rng.usize(..nodes.len())], Node::group()).unwrap());
    }
    scene.update();
    for _ in 0..100 {
        let removed = [(); 2].map(|()| scene.spawn(nodes[rng.usize(..nodes.len())], Node::group()).unwrap());
        removed.into_iter().for_each(|node| scene.remove(node).unwrap());
        nodes.push(scene.spawn(scene.root(), Node::group()).unwrap());
    }
    scene.set_dof(nodes[5], Dof::new().yaw(-0.1..=0.1)).unwrap();
    (scene, nodes)
}

/// Updates the scene, and returns the poses of `nodes`.
fn read_poses(scene: &mut Scene, nodes: &[NodeId]) -> Poses {
    scene.update();
    nodes.iter().map(|&node| (scene.transform(node).unwrap(), scene.world(node).unwrap())).collect()
}

/// Calls each setter with several lists, as a slice or in a loop, and returns the poses after each call.
fn run_setters(uses_slices: bool) -> Vec<Poses> {
    let ((mut scene, nodes), mut rng) = (create_scene(), Rng::with_seed(2));
    let mut shuffled = nodes.clone();
    rng.shuffle(&mut shuffled);
    let with_duplicates = [&nodes[100..], &shuffled[..200]].concat();
    let transforms = Vec::from_fn(1000, |_| generate_transform(&mut rng));
    let mut poses = Vec::new();
    for round in 0..5 {
        // The rows catch up with this only after the next write.
        scene.reparent(nodes[20 + round], nodes[round], Keep::Local).unwrap();
        let mut ascending = nodes.clone();
        ascending.sort_by_cached_key(|&node| scene.tree.slots().row(scene.slot(node).unwrap()));
        // The first list allocates the optional columns, and the others find them there.
        let list = [&nodes[..], &shuffled[1000..], &with_duplicates, &ascending[500..], &shuffled[..300]][round];
        macro_rules! check_setter {
            ($set_slice:ident, $set_one:ident, $get_value:expr) => {
                let values: Vec<_> = list.iter().map(|_| transforms[rng.usize(..1000)]).map($get_value).collect();
                if uses_slices {
                    scene.$set_slice(list, &values).unwrap();
                } else {
                    list.iter().zip(values).for_each(|(&node, value)| scene.$set_one(node, value).unwrap());
                }
                poses.push(read_poses(&mut scene, &nodes));
            };
        }
        check_setter!(set_positions, set_position, |it| it.position);
        check_setter!(set_rotations, set_rotation, |it| it.rotation * if round == 1 { 3.0 } else { 1.0 });
        check_setter!(set_scales, set_scale, |it| it.scale);
        scene.set_matrix(list[9], Affine3A::from_mat3(Mat3::from_cols(Vec3::X, Vec3::ONE, Vec3::Z))).unwrap();
        check_setter!(set_transforms, set_transform, |it| it);
    }
    poses
}

#[test]
fn slice_setters_match_single_setters_on_any_number_of_threads() {
    let expected = run_setters(false);
    run_on_each_pool(|thread_count| {
        let mismatch = run_setters(true).iter().zip(&expected).position(|(poses, expected)| poses != expected);
        assert_eq!(mismatch, None, "{thread_count} threads");
    });
}

#[test]
fn a_rejected_slice_changes_nothing_then_or_in_the_next_call() {
    run_on_each_pool(|_| {
        let (mut scene, nodes) = create_scene();
        let removed = scene.spawn(scene.root(), Node::group()).unwrap();
        scene.remove(removed).unwrap();
        let before = read_poses(&mut scene, &nodes);

        let mut positions = vec![Vec3::X; nodes.len()];
        let with_removed = [&nodes[1..], &[removed]].concat();
        assert_eq!(scene.set_positions(&with_removed, &positions), Err(SceneError::Removed(removed)));
        positions[NODE_COUNT / 2].y = f32::INFINITY;
        assert!(matches!(scene.set_positions(&nodes, &positions), Err(SceneError::NotFinite(_))));
        let mut rotations = vec![Quat::from_rotation_x(1.0); nodes.len()];
        rotations[NODE_COUNT - 1] *= 0.0;
        assert!(matches!(scene.set_rotations(&nodes, &rotations), Err(SceneError::BadRotation(_))));
        assert!(read_poses(&mut scene, &nodes) == before);

        scene.set_positions(&nodes[1000..], &vec![Vec3::Y; nodes.len() - 1000]).unwrap();
        assert!(read_poses(&mut scene, &nodes[..1000]) == before[..1000]);
    });
}

/// Plays a crowd through every case that the parallel write-back leaves to the caller, and returns each frame.
fn run_crowd() -> Vec<(Poses, Vec<f32>)> {
    const BONE_NAMES: [&str; 8] = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let (mut scene, mut rng) = (Scene::new(), Rng::with_seed(3));
    let [walk, run] = [(); 2].map(|()| {
        let mut clip = Clip::builder().opacity("a", Keys::linear([(0.0, rng.f32()), (1.0, rng.f32())]));
        for name in BONE_NAMES {
            let keys = [0.0, 1.0].map(|time| (time, generate_transform(&mut rng)));
            clip = clip
                .position(name, Keys::linear(keys.map(|(time, it)| (time, it.position))))
                .rotation(name, Keys::linear(keys.map(|(time, it)| (time, it.rotation))))
                .scale(name, Keys::linear(keys.map(|(time, it)| (time, it.scale))));
        }
        clip.build().unwrap()
    });
    let (mut rigs, mut bones) = (Vec::new(), Vec::new());
    while bones.len() * 3 < NODE_COUNT {
        let outer = scene.spawn(scene.root(), Node::group()).unwrap();
        let mut parent = scene.spawn(outer, Node::group()).unwrap();
        rigs.push(parent);
        for name in BONE_NAMES {
            parent = scene.spawn(parent, Node::group().name(name)).unwrap();
            bones.push(parent);
        }
    }
    rigs.iter().for_each(|&rig| scene.play(rig, &walk, Playback::looping().at(rng.f32())).unwrap());

    let run_frame = |frame| {
        match frame {
            1 => scene.set_dof(bones[77], Dof::new().yaw(-0.01..=0.01)).unwrap(),
            2 => scene.remove(bones.pop().unwrap()).unwrap(),
            3 => rigs.iter().step_by(7).for_each(|&rig| scene.pause(rig).unwrap()),
            4 => rigs.iter().step_by(5).for_each(|&rig| scene.play(rig, &run, Playback::looping().fade(0.15)).unwrap()),
            // A second player on the same bones.
            7 => scene.play(scene.parent(rigs[1]).unwrap().unwrap(), &run, Playback::looping()).unwrap(),
            _ => {}
        }
        scene.advance(0.1).unwrap();
        (read_poses(&mut scene, &bones), bones.iter().map(|&bone| scene.opacity(bone).unwrap()).collect())
    };
    (0..8).map(run_frame).collect()
}

#[test]
fn a_crowd_is_posed_identically_on_any_number_of_threads() {
    let [expected, others @ ..] = run_on_each_pool(|_| run_crowd());
    assert!(expected.array_windows().all(|[before, after]| before != after));
    for frames in others {
        assert_eq!(frames.iter().zip(&expected).position(|(frame, expected)| frame != expected), None);
    }
}
