//! A large batch draws with welded indices, and looks as the same instances do in small batches.

use phalanx::glam::{Quat, Vec3};
use phalanx::{Image, Mesh};

use crate::fixture::{RenderFixture, count_differing_pixels};

/// The image of 1,024 instances, half of them mirrored, and the mesh bytes that each of two frames uploaded.
fn render_instances(mesh: &Mesh, mesh_count: usize, has_shadows: bool) -> (Image, [usize; 2]) {
    let mut fixture = RenderFixture::with_multi_draw();
    fixture.scene.set_shadows(has_shadows);
    let nodes = Vec::from_fn(mesh_count, |_| fixture.node(mesh.clone()));
    for index in 0..1024 {
        // Neighbours lie at four depths. Where two intersected, the rounding of their depths would decide pixels.
        let [x, y, z] = [index % 32, index / 32, index % 2 + 2 * (index / 32 % 2)].map(|it| it as f32);
        let position = Vec3::new(x * 0.233 - 3.6, y * 0.233 - 3.6, z * -0.5);
        let rotation = Quat::from_scaled_axis(Vec3::new(0.7, 1.3, 2.9).map(|rate| 3.0 * (rate * index as f32).sin()));
        let scale = [if index < 512 { 0.26 } else { -0.26 }; 3];
        fixture.add(nodes[index % mesh_count].clone().at(position).rotation(rotation).scale(scale));
    }
    let image = fixture.render_and_read();
    let first_bytes = fixture.stats.uploaded_mesh_bytes;
    assert_eq!(fixture.render_and_read(), image);
    (image, [first_bytes, fixture.stats.uploaded_mesh_bytes])
}

#[test]
fn welded_indices_are_uploaded_once_and_keep_the_image() {
    for (mesh, has_shadows) in [(Mesh::cube(), false), (Mesh::aircraft(), false), (Mesh::cube(), true)] {
        let (expected, [unwelded_bytes, _]) = render_instances(&mesh, 4, has_shadows);
        let (image, [welded_bytes, second_frame_bytes]) = render_instances(&mesh, 1, has_shadows);
        assert!(welded_bytes > unwelded_bytes && second_frame_bytes == 0, "{welded_bytes} and {unwelded_bytes} bytes");
        assert_eq!(count_differing_pixels(&image, &expected, 0), 0, "with has_shadows {has_shadows}");
    }
}
