//! Bevy's animation player and transform systems on a crowd of rigs, with only the systems that
//! sampling and propagation need. Variants: `uneven` has the curves that Bevy's glTF loader makes,
//! and `even` has those for evenly spaced keys, which need no search.

#[path = "../../common/workload.rs"]
mod workload;

use std::time::Duration;

use bevy_animation::{prelude::*, *};
use bevy_app::App;
use bevy_asset::{AssetPlugin, Assets};
use bevy_curve::{Interval, SampleAutoCurve, UnevenSampleAutoCurve};
use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor};
use bevy_math::{Quat, Vec3};
use bevy_tasks::{ComputeTaskPool, IoTaskPool, TaskPool};
use bevy_time::Time;
use bevy_transform::{prelude::*, systems::*};
use workload::Workload;

const JOINTS: usize = 24;
const KEYS: usize = 33;
const SECONDS: f32 = 32.0 / 30.0;

fn target(joint: usize) -> AnimationTargetId {
    AnimationTargetId::from_name(&Name::new(joint.to_string()))
}

fn main() {
    let mut w = Workload::from_args();
    ComputeTaskPool::get_or_init(TaskPool::default);
    IoTaskPool::get_or_init(TaskPool::default);
    let mut app = App::new();
    app.add_plugins((AssetPlugin::default(), AnimationPlugin));
    app.insert_resource(Time::<()>::default()).insert_resource(StaticTransformOptimizations::Disabled);

    let mut clip = AnimationClip::default();
    for joint in 0..JOINTS {
        let turns: Vec<_> = (0..KEYS).map(|key| Quat::from_array(w.rotation[(10 * joint + 8 * key) & 255])).collect();
        let places: Vec<_> = turns.iter().map(|turn| Vec3::new(turn.x, 0.3, turn.z)).collect();
        macro_rules! add {
            ($field:ident, $values:expr) => {{
                let property = animated_field!(Transform::$field);
                if w.arg("variant") == "even" {
                    let curve = SampleAutoCurve::new(Interval::new(0.0, SECONDS).unwrap(), $values).unwrap();
                    clip.add_curve_to_target(target(joint), AnimatableCurve::new(property, curve));
                } else {
                    let curve = UnevenSampleAutoCurve::new((0..).map(|key| key as f32 / 30.0).zip($values)).unwrap();
                    clip.add_curve_to_target(target(joint), AnimatableCurve::new(property, curve));
                }
            }};
        }
        add!(rotation, turns);
        add!(translation, places);
    }
    let world = app.world_mut();
    let (graph, playing) = AnimationGraph::from_clip(world.resource_mut::<Assets<AnimationClip>>().add(clip));
    let graph = world.resource_mut::<Assets<AnimationGraph>>().add(graph);

    let (mut ids, targets) = (Vec::new(), std::array::from_fn::<_, JOINTS, _>(target));
    for rig in 0..w.nodes / (JOINTS + 1) {
        let mut player = AnimationPlayer::default();
        player.play(playing).repeat().set_seek_time((rig * 37 % 100) as f32 / 100.0);
        let place = Transform::from_xyz((rig % 64) as f32, 0.0, (rig / 64) as f32);
        let top = world.spawn((place, player, AnimationGraphHandle(graph.clone()))).id();
        ids.push(top);
        for joint in 0..JOINTS {
            let parent = ids[ids.len() - if joint % 6 == 0 { joint.max(1) } else { 1 }];
            ids.push(world.spawn((Transform::IDENTITY, targets[joint], AnimatedBy(top), ChildOf(parent))).id());
        }
    }
    // These deliver the assets' events, from which Bevy prepares the graph.
    (0..3).for_each(|_| app.update());

    let (world, mut schedule) = (app.world_mut(), Schedule::default());
    schedule.set_executor(SingleThreadedExecutor::new());
    schedule.add_systems((advance_animations, animate_targets, propagate_parent_transforms).chain());
    w.measure(|_, _, _| {
        world.resource_mut::<Time>().advance_by(Duration::from_secs_f64(1.0 / 60.0));
        schedule.run(world);
        world.clear_trackers();
    });

    let worlds = ids.iter().map(|&id| world.get::<GlobalTransform>(id).unwrap().affine().to_cols_array());
    w.report("bevy", "0.20.1", worlds, "");
}
