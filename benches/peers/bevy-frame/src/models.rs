//! The job `models`: a copy of a glTF model on each node, as Bevy draws it by default.

use bevy::{camera::primitives::Aabb, gltf::Gltf, prelude::*};

/// The longest side of a copy.
const MODEL_SIDE: f32 = 2.0;

/// Adds a copy under each of `parents`, and returns the players of their first animation with its duration.
pub fn attach_models(app: &mut App, path: &str, parents: &[Entity]) -> Vec<(Entity, AnimationNodeIndex, f32)> {
    let server = app.world().resource::<AssetServer>().clone();
    let handle: Handle<Gltf> = server.load(std::path::absolute(path).expect("--model"));
    while !server.is_loaded_with_dependencies(&handle) {
        assert!(!server.load_state(&handle).is_failed(), "{path} cannot be loaded: {:?}", server.load_state(&handle));
        app.update();
    }
    let gltf = app.world().resource::<Assets<Gltf>>().get(&handle).unwrap();
    let (root, clip) = (WorldAssetRoot(gltf.scenes[0].clone()), gltf.animations.first().cloned());

    let probe = app.world_mut().spawn(root.clone()).id();
    (0..3).for_each(|_| app.update());
    let fitted = fit_model(app.world_mut());
    app.world_mut().despawn(probe);
    let spawn_copy = |&parent| app.world_mut().spawn((root.clone(), fitted, ChildOf(parent))).id();
    let copies: Vec<_> = parents.iter().map(spawn_copy).collect();
    app.update();

    let (Some(clip), world) = (clip, app.world_mut()) else { return Vec::new() };
    let duration = world.resource::<Assets<AnimationClip>>().get(&clip).unwrap().duration();
    let (graph, index) = AnimationGraph::from_clip(clip);
    let graph = AnimationGraphHandle(world.add_asset(graph));
    let mut children = world.query::<&Children>();
    let mut players = Vec::new();
    for copy in copies {
        let is_player = |&entity: &Entity| world.get::<AnimationPlayer>(entity).is_some();
        players.extend(children.query(world).iter_descendants(copy).find(is_player));
    }
    world.insert_batch(players.iter().map(|&player| (player, graph.clone())).collect::<Vec<_>>());
    players.into_iter().map(|player| (player, index, duration)).collect()
}

/// Starts the copies out of step, as `phalanx bench` does.
pub fn start_players(world: &mut World, players: &[(Entity, AnimationNodeIndex, f32)]) {
    for (copy, &(player, index, duration)) in players.iter().enumerate() {
        let phase = (copy as f64 * std::f64::consts::GOLDEN_RATIO).fract() as f32;
        world.get_mut::<AnimationPlayer>(player).unwrap().play(index).repeat().seek_to(phase * duration);
    }
}

/// The transform that centres the meshes in `world`, and scales their longest side to `MODEL_SIDE`.
fn fit_model(world: &mut World) -> Transform {
    let (mut min, mut max) = (Vec3A::INFINITY, Vec3A::NEG_INFINITY);
    for (bounds, transform) in world.query_filtered::<(&Aabb, &GlobalTransform), With<Mesh3d>>().iter(world) {
        let center = transform.affine().transform_point3a(bounds.center);
        let extent = transform.affine().matrix3.abs() * bounds.half_extents;
        (min, max) = (min.min(center - extent), max.max(center + extent));
    }
    let scale = MODEL_SIDE / (max - min).max_element();
    Transform::from_translation((-scale * (min + max) / 2.0).into()).with_scale(Vec3::splat(scale))
}
