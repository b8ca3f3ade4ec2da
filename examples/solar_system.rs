//! Planets, moons and a belt of 20,000 rocks, all turned by one clip at different speeds.
//! Give a file name to save a picture in place of the window.

mod show;

use std::f32::consts::TAU;

use phalanx::glam::{Quat, Vec3};
use phalanx::{
    Billboard, Clip, Color, Emitter, Inherit, Keys, Light, Material, Mesh, MeshError, Node, NodeId, Orbit, Playback,
    Scene, SceneError, Topology,
};

/// Name, colour, radius of the orbit, diameter and number of moons.
const PLANETS: [(&str, u32, f32, f32, usize); 6] = [
    ("Mercury", 0xb5a79b, 4.0, 0.5, 0),
    ("Venus", 0xf0cf8f, 5.8, 0.9, 0),
    ("Earth", 0x3d8bff, 8.2, 1.0, 1),
    ("Mars", 0xe2603a, 10.6, 0.7, 2),
    ("Jupiter", 0xdcae82, 17.5, 2.4, 4),
    ("Saturn", 0xeadba8, 23.0, 1.9, 0),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let root = scene.root();
    scene.set_background(Color::hex(0x04050d))?;
    scene.set_ambient(Color::WHITE * 0.08, Color::WHITE * 0.04)?;
    scene.spawn(root, Node::light(Light::directional(Color::WHITE * 1.2)).looking_at([0.6, -0.6, -0.6]))?;
    let (ball, rock) = (scene.add_mesh(Mesh::sphere()), scene.add_mesh(Mesh::cube()));
    let (track, rings) = (scene.add_mesh(circle()?), scene.add_mesh(rings()?));
    let pointer = scene.add_mesh(Mesh::cone().material(Material::unlit(Color::hex(0x7dffb0))));
    let thirds = [0.0, 1.0, 2.0, 3.0].map(|third| (third / 3.0, Quat::from_rotation_y(TAU * third / 3.0)));
    let revolve = Clip::builder().rotation(Clip::TOP, Keys::linear(thirds)).build()?;
    // An arm that goes round `centre` as Kepler says, for whatever hangs from it.
    let arm = |scene: &mut Scene, centre: NodeId, radius: f32| -> Result<NodeId, SceneError> {
        let arm = scene.spawn(centre, Node::group())?;
        scene.play(arm, &revolve, Playback::looping().speed(0.8 * radius.powf(-1.5)).at(radius * 0.37)).map(|()| arm)
    };

    let sun = scene.add_mesh(Mesh::sphere().material(Material::unlit(Color::hex(0xffe9a8))));
    scene.spawn(root, Node::mesh(sun).name("Sun").scale([3.6; 3]))?;
    let flame = [0.0, 0.1, 0.04, 0.0].map(|alpha| Color::hex(0xff8a2a).with_alpha(alpha));
    let corona = Emitter::new().rate(60.0).lifetime(2.0..=3.0).radius(1.2).spread(0.6).sizes([3.5, 6.0]);
    scene.spawn(root, Node::emitter(corona.colors(flame).additive()))?;

    for (name, rgb, radius, size, moons) in PLANETS {
        scene.spawn(root, Node::mesh(track).scale([radius; 3]).opacity(0.12))?;
        let carrier = arm(&mut scene, root, radius)?;
        // It goes round without turning, so that the tilt of rings and moons stays as it is.
        let place = scene.spawn(carrier, Node::group().at([radius, 0.0, 0.0]))?;
        let planet = scene
            .spawn(place, Node::group().name(name).inherit(Inherit::Position).rotation(Quat::from_rotation_z(0.35)))?;
        scene.spawn(planet, Node::mesh(ball).scale([size; 3]).color(Color::hex(rgb)))?;
        for distance in (0..moons).map(|moon| 0.7 * size + 0.3 * (moon + 1) as f32) {
            let carrier = arm(&mut scene, planet, 1.5 * distance)?;
            scene.spawn(carrier, Node::mesh(ball).at([distance, 0.0, 0.0]).scale([0.22; 3]))?;
        }
    }
    scene.spawn(scene.find(root, "Saturn")?, Node::mesh(rings))?;
    let marker =
        scene.spawn(scene.find(root, "Earth")?, Node::group().billboard(Billboard::free().screen_size(0.022)))?;
    scene.spawn(marker, Node::mesh(pointer).at([0.0, 2.2, 0.0]).scale([0.9, -1.0, 0.9]))?;

    let mut random = fastrand::Rng::with_seed(1);
    for radius in (0..40).map(|lane| 12.4 + 0.06 * lane as f32) {
        let lane = arm(&mut scene, root, radius)?;
        for _ in 0..500 {
            let place =
                Quat::from_rotation_y(TAU * random.f32()) * Vec3::new(radius, 0.5 * (random.f32() - random.f32()), 0.0);
            let tumbled = Node::mesh(rock).at(place).rotation(Quat::from_scaled_axis(place * 9.0));
            scene.spawn(lane, tumbled.scale([0.015 + 0.07 * random.f32().powi(6); 3]).color(Color::hex(0xa08f7c)))?;
        }
    }
    show::show(
        scene,
        root,
        Orbit { target: Vec3::Y * -2.5, distance: 43.0, yaw: 0.0, pitch: 0.45, ..Orbit::default() },
        76.0,
    )
}

fn around(step: u32) -> Vec3 {
    Quat::from_rotation_y(TAU * step as f32 / 128.0) * Vec3::X
}

fn circle() -> Result<Mesh, MeshError> {
    Mesh::builder((0..128).flat_map(|step| [around(step), around(step + 1)])).topology(Topology::Lines).build()
}

fn rings() -> Result<Mesh, MeshError> {
    let corners = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)];
    let band =
        |radii: [f32; 2]| (0..128).flat_map(move |step| corners.map(|(next, edge)| around(step + next) * radii[edge]));
    let ice = Material::unlit(Color::hex(0xd9c89a).with_alpha(0.55)).double_sided();
    Ok(Mesh::builder([[1.25, 1.75], [1.85, 2.15]].into_iter().flat_map(band)).build()?.material(ice))
}
