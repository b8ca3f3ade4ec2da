//! Draws the built-in meshes into `shapes.png`, with no window.

use phalanx::{Camera, Color, Mesh, Node, Renderer, Scene};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut scene = Scene::new();
    let root = scene.root();
    let shapes = [
        (Mesh::cube(), 0xff4b3e),
        (Mesh::sphere(), 0xffc233),
        (Mesh::cylinder(), 0x1fc8c0),
        (Mesh::cone(), 0x3d8bff),
        (Mesh::aircraft(), 0xf2569f),
    ];
    for ((mesh, rgb), place) in shapes.into_iter().zip(-2_i8..) {
        let mesh = scene.add_mesh(mesh);
        scene.spawn(root, Node::mesh(mesh).at([1.5 * f32::from(place), 0.5, 0.0]).color(Color::hex(rgb)))?;
    }
    let floor = scene.add_mesh(Mesh::plane());
    scene.spawn(root, Node::mesh(floor).scale([8.0, 1.0, 2.5]))?;
    let camera = scene.spawn(root, Node::camera(Camera::default()).at([1.5, 2.6, 6.5]).looking_at([0.2, 0.4, 0.0]))?;

    Renderer::new()?.capture(&mut scene, camera, [1280, 720])?.save("shapes.png")?;
    println!("Wrote shapes.png");
    Ok(())
}
