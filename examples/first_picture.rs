//! A turning cube in a window.

use phalanx::{Color, Mesh, Node, Scene, Viewer, glam::Quat};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let mesh = scene.add_mesh(Mesh::cube());
    let cube = scene.spawn(scene.root(), Node::mesh(mesh).color(Color::hex(0xff8040)))?;

    Viewer::new(scene).run(|frame| {
        frame.scene.rotate(cube, Quat::from_rotation_y(frame.dt))?;
        Ok(())
    })?;
    Ok(())
}
