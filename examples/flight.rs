//! Three jets draw contrails over mountains and a forest, all of which lose detail with distance.
//! Give a file name to save a picture in place of the window.

mod show;

use std::f32::consts::TAU;

use phalanx::glam::{Quat, Vec2, Vec3};
use phalanx::{
    Billboard, Clip, Color, Emitter, Keys, Light, Lod, Material, Mesh, Node, Orbit, Playback, Scene, SceneError, Sky,
    Terrain,
};

const LAND: f32 = 9000.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let root = scene.root();
    let haze = Color::hex(0xc4d6e6);
    scene.set_background(Sky::new(Color::hex(0x2f66b8), haze, haze).haze(9000.0))?;
    scene.spawn(root, Node::light(Light::directional(Color::linear(1.1, 1.0, 0.85))).looking_at([0.7, -0.55, -0.2]))?;

    let terrain = Terrain::from_fn([1025; 2], [LAND; 2], height)?.detail(160.0).paint(cover);
    scene.spawn(root, Node::terrain(terrain.clone()))?;
    let lake = scene.add_mesh(Mesh::plane().material(Material::lit(Color::hex(0x2a6f9e))));
    scene.spawn(root, Node::mesh(lake).scale([LAND; 3]))?;
    plant_forest(&mut scene, &terrain)?;

    let circuit = scene.spawn(root, Node::group().at([0.0, 470.0, 0.0]))?;
    let thirds = [0.0, 1.0, 2.0, 3.0].map(|third| (20.0 * third, Quat::from_rotation_y(TAU * third / 3.0)));
    let rolls =
        [(0.0, 0.3), (15.0, 0.6), (35.0, 0.1), (60.0, 0.3)].map(|(time, bank)| (time, Quat::from_rotation_z(bank)));
    let patrol =
        Clip::builder().rotation(Clip::TOP, Keys::linear(thirds)).rotation("leader", Keys::smooth(rolls)).build()?;
    let leader = scene.spawn(circuit, Node::group().name("leader").at([1100.0, 0.0, 0.0]))?;
    scene.play(circuit, &patrol, Playback::looping())?;

    let jet = scene.add_mesh(Mesh::aircraft());
    let vapour = [0.0, 0.5, 0.35, 0.2, 0.1, 0.0].map(|alpha| Color::WHITE.with_alpha(alpha));
    let contrail = Emitter::new().rate(260.0).lifetime(4.0..=5.0).spread(0.7).sizes([1.0, 4.5, 7.0]).colors(vapour);
    for (place, livery) in [([0.0; 3], 0xff4b3e), ([-19.0, 0.0, 18.0], 0xffc233), ([19.0, 0.0, 18.0], 0xffc233)] {
        let aircraft = scene.spawn(leader, Node::group().at(place))?;
        scene.spawn(aircraft, Node::mesh(jet).scale([16.0; 3]).color(Color::hex(livery)))?;
        for side in [-1.0, 1.0] {
            scene.spawn(aircraft, Node::emitter(contrail.clone()).at([2.0 * side, 0.0, 3.0]))?;
        }
    }
    let orbit = Orbit { target: Vec3::new(0.0, -4.0, 14.0), distance: 75.0, yaw: 3.6, pitch: 0.3, fov_y: 0.85 };
    show::show(scene, leader, orbit, 9.0)
}

/// Ridges, from waves that are turned against each other and halve in size.
fn height(x: f32, z: f32) -> f32 {
    let (mut point, mut size, mut sum) = (Vec2::new(x, z) / 900.0, 1.0, 0.0);
    for _ in 0..7 {
        let ridge = 1.0 - ((point.x + 0.8 * point.y.sin()).sin() * (point.y + 1.3).cos()).abs();
        (sum, size) = (sum + size * ridge * ridge, size * (0.3 + 0.22 * ridge));
        point = Vec2::from_angle(0.9).rotate(point) * 2.07 + 1.7;
    }
    330.0 * sum - 130.0
}

fn cover(point: Vec3, normal: Vec3) -> Color {
    let between = |value: f32, low: f32, high: f32| ((value - low) / (high - low)).clamp(0.0, 1.0);
    Color::hex(0xc9bb8a)
        .lerp(Color::hex(0x5d8a3c), between(point.y, 2.0, 12.0))
        .lerp(Color::hex(0x7a6f63), between(normal.y, 0.9, 0.78).max(between(point.y, 170.0, 260.0)))
        .lerp(Color::WHITE, between(point.y * normal.y, 290.0, 320.0))
}

/// Near trees are cones on trunks, far ones a triangle that faces the camera, and the furthest nothing.
fn plant_forest(scene: &mut Scene, terrain: &Terrain) -> Result<(), SceneError> {
    let (cone, green) = (scene.add_mesh(Mesh::cone()), Color::hex(0x2b5a30));
    let triangle = scene.add_mesh(Mesh::builder([[-6.0, 2.0, 0.0], [6.0, 2.0, 0.0], [0.0, 24.0, 0.0]]).build()?);
    let tree = scene.spawn_detached(Node::lod(Lod::new(24.0, [0.04, 0.005])))?;
    let near = scene.spawn(tree.top(), Node::group())?;
    scene.spawn(near, Node::mesh(cone).at([0.0, 5.0, 0.0]).scale([3.0, 14.0, 3.0]).color(Color::hex(0x5a4028)))?;
    for (y, width) in [(10.0, 12.0), (17.5, 8.0)] {
        scene.spawn(near, Node::mesh(cone).at([0.0, y, 0.0]).scale([width, 13.0, width]).color(green))?;
    }
    scene.spawn(tree.top(), Node::mesh(triangle).color(green).billboard(Billboard::about(Vec3::Y)))?;

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..60_000 {
        let [x, z] = [(); 2].map(|()| (random.f32() - 0.5) * 0.7 * LAND);
        if let Some(y) = terrain.height_at(x, z).filter(|y| (12.0..60.0 + 150.0 * random.f32()).contains(y)) {
            let copy = scene.clone_subtree(tree.top(), scene.root())?;
            scene.set_position(copy, [x, y, z])?;
        }
    }
    Ok(())
}
