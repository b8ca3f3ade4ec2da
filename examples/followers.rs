//! Only the leader is moved. Its followers, and theirs, keep station because they are its children.

use phalanx::glam::{Quat, Vec3};
use phalanx::{Color, Mesh, Node, Orbit, Scene, Viewer};

const RADIUS: f32 = 7.0;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let jet = Node::mesh(scene.add_mesh(Mesh::aircraft()));
    let leader = scene.spawn(scene.root(), jet.clone().color(Color::hex(0xffc233)))?;
    for (side, livery) in [(-1.0, 0xff4b3e), (1.0, 0x1fc8c0)] {
        // A tint, unlike a colour, passes down to the children.
        let escort = scene.spawn(leader, jet.clone().at([1.6 * side, 0.0, 1.2]).tint(Color::hex(livery)))?;
        for side in [-1.0, 1.0] {
            scene.spawn(escort, jet.clone().at([0.6 * side, 0.0, 0.9]).scale([0.7; 3]))?;
        }
    }

    let mut heading = 0.0;
    let viewer = Viewer::new(scene).title("Followers").orbit(Orbit { distance: 20.0, pitch: 0.5, ..Orbit::default() });
    viewer.run(|frame| {
        heading += 0.5 * frame.dt;
        let (turn, bank) = (Quat::from_rotation_y(heading), Quat::from_rotation_z(0.5));
        frame.scene.set_position(leader, turn * Vec3::X * RADIUS)?;
        frame.scene.set_rotation(leader, turn * bank)?;
        Ok(())
    })?;
    Ok(())
}
