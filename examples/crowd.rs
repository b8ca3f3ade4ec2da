//! A crowd of skinned walkers, each at its own point of one clip.
//! Give a file name to save a picture in place of the window.

mod show;

use std::f32::consts::{PI, TAU};

use phalanx::glam::{Quat, Vec3};
use phalanx::{
    Clip, ClipError, Color, Keys, Mesh, MeshError, Node, NodeId, Orbit, Playback, Scene, SceneError, Sky, Subtree,
};

const FIELD: f32 = 70.0;

/// Each joint's name, its parent's number and its place at rest. Walkers face +Z.
const JOINTS: [(&str, Option<usize>, [f32; 3]); 10] = [
    ("hips", None, [0.0, 0.92, 0.0]),
    ("chest", Some(0), [0.0, 1.2, 0.0]),
    ("left thigh", Some(0), [0.1, 0.92, 0.0]),
    ("left shin", Some(2), [0.1, 0.48, 0.0]),
    ("right thigh", Some(0), [-0.1, 0.92, 0.0]),
    ("right shin", Some(4), [-0.1, 0.48, 0.0]),
    ("left arm", Some(1), [0.25, 1.42, 0.0]),
    ("left forearm", Some(6), [0.25, 1.12, 0.0]),
    ("right arm", Some(1), [-0.25, 1.42, 0.0]),
    ("right forearm", Some(8), [-0.25, 1.12, 0.0]),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let root = scene.root();
    scene.set_background(Sky::default().haze(260.0))?;
    let ground = scene.add_mesh(Mesh::plane());
    scene.spawn(root, Node::mesh(ground).scale([1.1 * FIELD; 3]).color(Color::hex(0xcbb894)))?;
    let (walker, walk) = (build_walker(&mut scene)?, walk()?);
    let (pole, cloth) = (scene.add_mesh(Mesh::cylinder()), scene.add_mesh(Mesh::cube()));

    let mut random = fastrand::Rng::with_seed(1);
    for number in 0..2000 {
        let (copy, pace) = (scene.clone_subtree(walker.top(), root)?, 0.8 + 0.4 * random.f32());
        let shirt = Color::hex([0xff4b3e, 0xffc233, 0x1fc8c0, 0x3d8bff, 0xf4f1ea][number % 5]);
        scene.set_color(scene.find(copy, "clothes")?, shirt)?;
        scene.set_position(copy, Vec3::new(random.f32() - 0.5, 0.0, random.f32() - 0.5) * FIELD)?;
        scene.play(copy, &walk, Playback::looping().speed(pace).at(random.f32()))?;
        scene.set_behaviour(copy, move |step| {
            let here = step.scene.position(step.node)?;
            let z = (here.z + 1.4 * pace * step.dt + FIELD / 2.0) % FIELD - FIELD / 2.0;
            step.scene.set_position(step.node, here.with_z(z))
        })?;
        // A joint is an ordinary node, so anything can hang from it.
        if number % 23 == 0 {
            let grip = Node::group().at([0.0, -0.28, 0.0]).rotation(Quat::from_rotation_x(0.55));
            let hand = scene.spawn(scene.find(copy, "right forearm")?, grip)?;
            scene.spawn(
                hand,
                Node::mesh(pole).at([-0.06, 0.7, 0.0]).scale([0.03, 2.0, 0.03]).color(Color::hex(0x5a4028)),
            )?;
            scene.spawn(hand, Node::mesh(cloth).at([-0.06, 1.5, -0.3]).scale([0.01, 0.38, 0.6]).color(shirt))?;
        }
    }
    let orbit = Orbit { target: Vec3::new(0.0, 1.0, 26.0), distance: 13.0, yaw: 0.9, pitch: 0.2, ..Orbit::default() };
    show::show(scene, root, orbit, 1.0)
}

fn build_walker(scene: &mut Scene) -> Result<Subtree, SceneError> {
    let walker = scene.spawn_detached(Node::group())?;
    let mut joints: Vec<NodeId> = Vec::new();
    for (name, parent, place) in JOINTS {
        let offset = Vec3::from(place) - parent.map_or(Vec3::ZERO, |parent| JOINTS[parent].2.into());
        joints.push(
            scene.spawn(parent.map_or(walker.top(), |parent| joints[parent]), Node::group().name(name).at(offset))?,
        );
    }

    let (shirt, trousers) = (Color::WHITE, Color::WHITE * 0.12);
    let mut clothes = limb([1, 0], [1.52, 0.82], 0.19, shirt)?;
    for (leg, arm) in [(2, 6), (4, 8)] {
        clothes = clothes.join(limb([leg, leg + 1], [1.0, 0.0], 0.085, trousers)?);
        clothes = clothes.join(limb([arm, arm + 1], [1.47, 0.8], 0.06, shirt)?);
    }
    for (name, mesh) in [("clothes", clothes), ("head", limb([1, 1], [1.8, 1.52], 0.115, Color::hex(0xd9a57e))?)] {
        let mesh = scene.add_mesh(mesh);
        let part = scene.spawn(walker.top(), Node::mesh(mesh).name(name))?;
        scene.bind_skin(part, &joints)?;
    }
    Ok(walker)
}

/// A rounded, upright tube between two heights, which passes from one joint to the next at its middle.
fn limb(joints: [u16; 2], [top, bottom]: [f32; 2], radius: f32, color: Color) -> Result<Mesh, MeshError> {
    const SIDES: u32 = 8;
    // The share of the way down, and of the radius.
    const RINGS: [(f32, f32); 7] =
        [(0.0, 0.0), (0.04, 0.7), (0.25, 1.0), (0.5, 1.0), (0.75, 0.92), (0.97, 0.7), (1.0, 0.0)];
    let outwards = |side: u32| Quat::from_rotation_y(TAU * side as f32 / SIDES as f32) * Vec3::Z;
    let vertices = || RINGS.into_iter().flat_map(|ring| (0..SIDES).map(move |side| (ring, outwards(side))));
    let axis = Vec3::from(JOINTS[usize::from(joints[0])].2);
    let cell = |first: u32| {
        let next = first / SIDES * SIDES + (first + 1) % SIDES;
        [first, first + SIDES, next + SIDES, first, next + SIDES, next]
    };
    let pulls = |down: f32| [(1.5 - 2.0 * down).min(1.0), (2.0 * down - 0.5).min(1.0), 0.0, 0.0];
    Mesh::builder(
        vertices().map(|((down, width), out)| axis.with_y(top + (bottom - top) * down) + out * width * radius),
    )
    .normals(vertices().map(|((down, width), out)| out * width + Vec3::Y * (1.0 - 2.0 * down).powi(3)))
    .colors(vertices().map(|_| color))
    .joints(vertices().map(|((down, _), _)| ([joints[0], joints[1], 0, 0], pulls(down))))
    .indices((0..SIDES * (RINGS.len() as u32 - 1)).flat_map(cell))
    .build()
}

/// Two paces in one second.
fn walk() -> Result<Clip, ClipError> {
    let times = || (0..=8_u8).map(|key| f32::from(key) / 8.0);
    let swing = |middle: f32, reach: f32, phase: f32| {
        Keys::smooth(times().map(|time| (time, Quat::from_rotation_x(middle + reach * (TAU * time + phase).sin()))))
    };
    let bob = Keys::smooth(times().map(|time| (time, [0.0, 0.89 + 0.025 * (2.0 * TAU * time).cos(), 0.0])));
    let mut clip = Clip::builder().name("walk").position("hips", bob);
    for (side, phase) in [("left", 0.0), ("right", PI)] {
        clip = clip
            .rotation(&format!("{side} thigh"), swing(-0.12, 0.48, phase))
            .rotation(&format!("{side} shin"), swing(0.45, 0.45, phase - 1.2))
            .rotation(&format!("{side} arm"), swing(0.0, 0.4, phase + PI))
            .rotation(&format!("{side} forearm"), swing(-0.55, 0.2, phase + PI));
    }
    clip.build()
}
