//! A car whose door switches through three states of damage, and smokes in the last.
//! Give a file name to save a picture in place of the window.

mod show;

use std::f32::consts::FRAC_PI_2;

use phalanx::glam::{Quat, Vec3};
use phalanx::{
    Clip, Color, Dof, Easing, Emitter, Keys, Mesh, Node, NodeId, Orbit, Playback, Scene, SceneError, Switch,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let root = scene.root();
    let road = scene.add_mesh(Mesh::cylinder());
    scene.spawn(root, Node::mesh(road).at([0.0, -0.05, 0.0]).scale([19.0, 0.1, 19.0]).color(Color::hex(0x8d9199)))?;

    let swing =
        [(4.0, Quat::from_rotation_y(-0.55)), (5.0, Quat::from_rotation_y(-1.5)), (6.0, Quat::from_rotation_y(-0.55))];
    let damage = Clip::builder()
        .switch("door", [(0.0, Some(0)), (2.0, Some(1)), (4.0, Some(2)), (9.0, Some(0))])
        .rotation("hinge", Keys::eased(Easing::InOut, swing))
        .build()?;
    // Three cars play the one clip out of step, so each state is in view.
    for (x, paint, start) in [(-4.2, 0x2f7de1, 2.5), (0.0, 0xffc233, 5.0), (4.2, 0xe23b2e, 1.0)] {
        let car = build_car(&mut scene, Color::hex(paint))?;
        scene.set_position(car, [x * 0.62, 0.0, -x * 0.9])?;
        scene.play(car, &damage, Playback::looping().at(start))?;
    }
    println!("{}", scene.dump(scene.find(root, "door")?)?);
    show::show(
        scene,
        root,
        Orbit { target: Vec3::Y * 1.2, distance: 12.5, yaw: 1.15, pitch: 0.27, ..Orbit::default() },
        7.0,
    )
}

fn build_car(scene: &mut Scene, paint: Color) -> Result<NodeId, SceneError> {
    let (cube, cylinder) = (scene.add_mesh(Mesh::cube()), scene.add_mesh(Mesh::cylinder()));
    let block = |at: [f32; 3], size: [f32; 3], color: Color| Node::mesh(cube).at(at).scale(size).color(color);
    let (glass, soot) = (Color::hex(0x9fd4f0).with_alpha(0.45), Color::hex(0x24211f));

    let car = scene.spawn(scene.root(), Node::group().name("car"))?;
    scene.spawn(car, block([0.0, 0.62, 0.0], [1.7, 0.6, 3.9], paint))?;
    scene.spawn(car, block([0.0, 1.18, -0.25], [1.5, 0.52, 1.9], glass))?;
    scene.spawn(car, block([0.0, 1.47, -0.25], [1.56, 0.07, 1.96], paint))?;
    scene.spawn(car, block([0.85, 0.65, 0.05], [0.02, 0.5, 1.24], soot))?;
    for side in [-1.0, 1.0] {
        scene.spawn(car, block([0.38 * side, 1.0, -0.4], [0.5, 0.6, 0.16], soot))?;
        scene.spawn(car, block([0.6 * side, 0.72, 1.95], [0.32, 0.16, 0.04], Color::hex(0xfff6d5)))?;
        for end in [-1.25, 1.25] {
            let wheel = Node::mesh(cylinder).at([0.8 * side, 0.36, end]).rotation(Quat::from_rotation_z(FRAC_PI_2));
            let wheel = scene.spawn(car, wheel.scale([0.72, 0.26, 0.72]).color(soot))?;
            scene.spawn(wheel, Node::mesh(cylinder).scale([0.55, 1.05, 0.55]).color(Color::hex(0xc8ccd2)))?;
        }
    }

    let door = scene.spawn(car, Node::switch(Switch::One(0)).name("door").at([0.88, 0.65, 0.65]))?;
    scene.spawn(door, block([0.0, 0.0, -0.6], [0.05, 0.46, 1.18], paint).name("whole"))?;
    let dented = scene.spawn(door, Node::group().name("dented").tint(paint * 0.55))?;
    let wrecked = scene.spawn(door, Node::group().name("wrecked"))?;
    // The clip asks for a wider swing than the hinge allows.
    let hinge = Node::group().name("hinge").dof(Dof::new().yaw(-1.1..=0.0));
    let hinge = scene.spawn(wrecked, hinge.tint(paint * 0.2))?;
    for state in [dented, hinge] {
        for (z, bend) in [(-0.2, -0.3), (-0.58, 0.45), (-0.96, -0.25)] {
            let panel = block([0.06, 0.0, z], [0.05, 0.46, 0.42], Color::WHITE);
            scene.spawn(state, panel.rotation(Quat::from_rotation_y(bend) * Quat::from_rotation_z(bend * 0.3)))?;
        }
    }

    let grey = Color::hex(0x77736f);
    let smoke = Emitter::new().rate(45.0).lifetime(2.0..=3.2).radius(0.2).velocity([0.5, 0.8, 0.0]).spread(0.35);
    let smoke = smoke.gravity([0.0, 0.6, -0.3]).drag(0.6).sizes([0.3, 1.2, 1.9]);
    let smoke = smoke.colors([soot.with_alpha(0.9), soot.lerp(grey, 0.4).with_alpha(0.4), grey.with_alpha(0.0)]);
    let sparks = Emitter::new().rate(40.0).burst(0.0, 150).lifetime(0.3..=0.9).velocity([1.5, 1.5, 0.0]).spread(1.6);
    let sparks = sparks.gravity([0.0, -6.0, 0.0]).sizes([0.14, 0.04]).colors([0xffd060, 0xff4010].map(Color::hex));
    for (name, emitter) in [("smoke", smoke), ("sparks", sparks.additive())] {
        scene.spawn(wrecked, Node::emitter(emitter).name(name).at([0.1, 0.1, -0.6]))?;
    }
    Ok(car)
}
