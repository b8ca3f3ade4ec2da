//! The GPU orients a mesh node's own billboard, and the CPU orients a billboard above it. Both must give one image.

use fastrand::Rng;
use phalanx::glam::{Quat, Vec3};
use phalanx::wgpu::{Features, Limits};
use phalanx::{Billboard, Camera, Color, Mesh, Node, NodeId, SceneError, Transform};

use crate::fixture::{RenderFixture, SIZE, count_covered_pixels, count_differing_pixels, device};

const NODE_COUNT: usize = 300;

/// The two sides round differently, which can move an edge across the centre of a pixel.
const MAX_DIFFERING_PIXELS: usize = 4;

fn create_vector(rng: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0))
}

fn create_billboard(rng: &mut Rng) -> Option<Billboard> {
    let billboard = match rng.u8(..6) {
        0 => return None,
        1 => Billboard::about(Vec3::Y),
        2 => Billboard::about(Vec3::Z),
        3 => Billboard::about(create_vector(rng)),
        _ => Billboard::free(),
    };
    Some(if rng.u8(..4) == 0 { billboard.screen_size(0.04) } else { billboard })
}

/// Half are mirrored, some are singular, and many lie across the edge of the view or beyond it.
fn create_transform(rng: &mut Rng) -> Transform {
    let scale = create_vector(rng).map(|it| 0.4 * it + 0.4_f32.copysign(it));
    Transform {
        position: create_vector(rng) * 5.0,
        rotation: Quat::from_scaled_axis(create_vector(rng) * 2.0),
        scale: if rng.u8(..10) == 0 { scale.with_z(0.0) } else { scale },
        origin: if rng.bool() { create_vector(rng) } else { Vec3::ZERO },
    }
}

/// Returns the nodes that are to be billboards: the mesh nodes, or else their parents, which are sheared either way.
fn spawn_nodes(fixture: &mut RenderFixture, is_mesh_a_child: bool) -> Result<Vec<NodeId>, SceneError> {
    let mut rng = Rng::with_seed(1);
    let triangle = Mesh::builder([[1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [1.0, 1.0, 0.0]]).build().unwrap();
    let meshes = [Mesh::cube(), Mesh::quad(), triangle].map(|mesh| fixture.node(mesh));
    let parent = fixture.add(Node::group().scale([1.2, 0.8, 1.0]));
    let spawn = |_| {
        let mesh = meshes[rng.usize(..meshes.len())].clone().color(Color::hex(rng.u32(..1 << 24)));
        let mesh = mesh.opacity(if rng.u8(..3) == 0 { 0.5 } else { 1.0 });
        let group = fixture.scene.spawn(parent, Node::group())?;
        let mesh = fixture.scene.spawn(group, mesh)?;
        Ok(if is_mesh_a_child { group } else { mesh })
    };
    (0..NODE_COUNT).map(spawn).collect()
}

#[test]
fn billboards_look_the_same_whether_the_gpu_or_the_cpu_orients_them() -> Result<(), SceneError> {
    // A page holds 128 rows of the instance table.
    let small = Limits { max_storage_buffer_binding_size: 6144, ..Limits::default() };
    let mut fixtures = [RenderFixture::on(device(Features::empty(), small)), RenderFixture::new()];
    let nodes = [spawn_nodes(&mut fixtures[0], false)?, spawn_nodes(&mut fixtures[1], true)?];
    for frame in 0..8 {
        for (fixture, nodes) in fixtures.iter_mut().zip(&nodes) {
            let mut rng = Rng::with_seed(frame);
            // Each kind of edit also comes by itself, as does a rotation of the camera.
            for &node in nodes {
                if frame % 4 == 0 || frame % 4 == 1 {
                    fixture.scene.set_transform(node, create_transform(&mut rng))?;
                }
                if frame % 4 == 0 || frame % 4 == 2 {
                    fixture.scene.set_billboard(node, create_billboard(&mut rng))?;
                }
            }
            if frame % 4 == 0 {
                fixture
                    .scene
                    .set(fixture.camera, if frame == 0 { Camera::default() } else { Camera::orthographic(8.0) })?;
                fixture.look_from(create_vector(&mut rng).normalize() * 11.0);
            } else if frame % 4 == 3 {
                fixture.scene.rotate(fixture.camera, Quat::from_rotation_z(0.3))?;
            }
        }
        let [image, expected] = fixtures.each_mut().map(RenderFixture::render_and_read);
        assert!(count_covered_pixels(&expected) > 3000, "frame {frame}");
        let differing_count = count_differing_pixels(&image, &expected, 1);
        assert!(differing_count <= MAX_DIFFERING_PIXELS, "frame {frame}: {differing_count} pixels");
        let [drawn, expected] = fixtures.each_ref().map(|fixture| fixture.stats.drawn);
        assert!(drawn == expected && drawn < NODE_COUNT, "frame {frame}: {drawn} drawn, expected {expected}");

        let [survey, expected] =
            fixtures.each_mut().map(|it| it.renderer.survey(&mut it.scene, it.camera, [SIZE; 2]).unwrap());
        let differing_count = survey.ids().iter().zip(expected.ids()).filter(|(a, b)| a != b).count();
        assert!(differing_count <= MAX_DIFFERING_PIXELS, "frame {frame}: {differing_count} ids");
    }
    Ok(())
}

#[test]
fn a_billboard_casts_the_shadow_of_a_node_that_is_turned_to_the_camera() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (ground, cube) = (fixture.node(Mesh::cube()), fixture.node(Mesh::cube()));
    fixture.add(ground.at([0.0, -2.0, 0.0]).scale([8.0, 0.1, 8.0]));
    let node = fixture.add(cube.scale([3.0, 1.5, 0.2]).billboard(Billboard::free()));
    fixture.look_from([7.0, 6.0, -2.0]);
    let unshadowed = fixture.render_and_read();
    fixture.scene.set_shadows(true);
    let image = fixture.render_and_read();
    assert!(count_differing_pixels(&image, &unshadowed, 20) > 200);

    fixture.scene.set_billboard(node, None)?;
    fixture.scene.set_rotation(node, fixture.scene.transform(fixture.camera)?.rotation)?;
    // The shadow maps are fitted to other bounds.
    assert!(count_differing_pixels(&image, &fixture.render_and_read(), 20) < 20);
    Ok(())
}

#[test]
fn a_camera_that_moves_uploads_only_the_row_indices_of_billboards() {
    for opacity in [1.0, 0.5] {
        let mut fixture = RenderFixture::new();
        let (mut rng, square) = (Rng::with_seed(1), fixture.square().opacity(opacity).billboard(Billboard::free()));
        for _ in 0..2000 {
            fixture.add(square.clone().at(create_vector(&mut rng)).scale([0.05; 3]));
        }
        fixture.render_and_read();
        fixture.look_from([5.0, 5.0, 5.0]);
        fixture.render_and_read();
        assert_eq!((fixture.stats.drawn, fixture.stats.draw_calls), (2000, 1));
        // The rest is the uniforms, and the 64 matrices of the block that holds the camera.
        assert!(fixture.stats.uploaded_bytes < 2000 * 4 + 5000, "opacity {opacity}: {:?}", fixture.stats);
    }
}
