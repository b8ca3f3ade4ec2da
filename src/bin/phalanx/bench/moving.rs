//! The scenes that the clock moves: a crowd of rigs, and fountains of particles.

use anyhow::Result;
use phalanx::glam::Vec3;
use phalanx::{Clip, Color, Emitter, Keys, Node, NodeId, Playback, Scene};

use super::workload::Workload;

pub const FRAME_SECONDS: f64 = 1.0 / 60.0;

const JOINTS: usize = 24;
pub const RIG_NODES: usize = JOINTS + 1;
const JOINTS_PER_LIMB: usize = 6;
const KEYS: usize = 33;

const LIFETIME: f32 = 2.0;

/// Adds a rig for each 25 nodes, all playing one clip out of step, and returns their nodes.
pub fn spawn_rigs(scene: &mut Scene, workload: &Workload, nodes: usize) -> Result<Vec<NodeId>> {
    let template = scene.spawn_detached(Node::group())?;
    let (mut clip, mut joints) = (Clip::builder(), Vec::new());
    for joint in 0..JOINTS {
        let (name, parent) = (joint.to_string(), if joint % JOINTS_PER_LIMB == 0 { 0 } else { joint - 1 });
        joints.push(scene.spawn(*joints.get(parent).unwrap_or(&template.top()), Node::group().name(&*name))?);
        let rotations = (0..KEYS).map(|key| (key as f32 / 30.0, workload.rotation(10 * joint, 8 * key)));
        let positions = rotations.clone().map(|(time, rotation)| (time, [rotation.x, 0.3, rotation.z]));
        clip = clip.rotation(&name, Keys::linear(rotations)).position(&name, Keys::linear(positions));
    }
    let clip = clip.build()?;

    let mut ids = Vec::with_capacity(nodes);
    for rig in 0..nodes / RIG_NODES {
        let top = scene.clone_subtree(template.top(), scene.root())?;
        scene.set_position(top, [(rig % 64) as f32, 0.0, (rig / 64) as f32])?;
        scene.play(top, &clip, Playback::looping().at((rig * 37 % 100) as f32 / 100.0))?;
        ids.push(top);
        ids.extend(scene.descendants(top)?);
    }
    Ok(ids)
}

/// Adds emitters along a ring, and runs them until they have `particles` alive between them.
pub fn spawn_fountains(scene: &mut Scene, emitters: usize, particles: usize) -> Result<Vec<NodeId>> {
    let fountain = Emitter::new()
        .rate(particles as f32 / emitters as f32 / LIFETIME)
        .lifetime(LIFETIME..=LIFETIME)
        .velocity([0.0, 60.0, 0.0])
        .spread(25.0)
        .gravity([0.0, -50.0, 0.0])
        .drag(0.4)
        .sizes([0.5, 1.0])
        .colors([Color::WHITE, Color::hex(0x3d8bff).with_alpha(0.2)]);
    let get_position = |emitter: usize| {
        let (sin, cos) = (std::f32::consts::TAU * emitter as f32 / emitters as f32).sin_cos();
        Vec3::new(cos, 0.0, sin) * 60.0
    };
    let spawn = |emitter| scene.spawn(scene.root(), Node::emitter(fountain.clone()).at(get_position(emitter)));
    let ids = (0..emitters).map(spawn).collect::<Result<_, _>>()?;
    scene.advance(LIFETIME)?;
    Ok(ids)
}
