//! Occlusion culling removes work and never changes a pixel. A device without indirect draws gives the reference.

use fastrand::Rng;
use phalanx::glam::{Quat, Vec3};
use phalanx::wgpu::{DeviceType, TextureFormat};
use phalanx::{Alpha, Billboard, Camera, Color, Format, Image, Material, Mesh, NodeId, Renderer, SceneError, Topology};

use crate::fixture::{RED, RenderFixture, at, color, count_differing_pixels, unlit};

/// A GPU culls only much larger scenes than a software driver does.
fn get_node_count(renderer: &Renderer) -> usize {
    if renderer.device().adapter_info().device_type == DeviceType::Cpu { 8000 } else { 400_000 }
}

fn create_vector(rng: &mut Rng) -> Vec3 {
    Vec3::from([(); 3].map(|()| rng.f32() * 2.0 - 1.0))
}

/// A dense cloud that is mostly cubes, with every kind of mesh that needs care among them.
fn spawn_cloud(fixture: &mut RenderFixture, rng: &mut Rng) -> Vec<NodeId> {
    let off_centre = Mesh::builder([[3.0, 0.0, 0.0], [4.0, 0.0, 0.0], [3.0, 1.0, 0.0]]).build().unwrap();
    let line = Mesh::builder([Vec3::ZERO, Vec3::X]).topology(Topology::Lines).build().unwrap();
    let rare_nodes = [
        fixture.node(Mesh::quad()),
        fixture.node(Mesh::quad().material(Material::default().double_sided())),
        fixture.node(Mesh::cube().material(Material::default().alpha(Alpha::Mask(0.5)))),
        fixture.node(Mesh::cube().material(Material::lit(Color::WHITE.with_alpha(0.4)).alpha(Alpha::Mask(0.5)))),
        fixture.node(Mesh::cube().material(Material::lit(Color::WHITE.with_alpha(0.5))).join(off_centre)),
        fixture.node(Mesh::cone()),
        fixture.node(line),
    ];
    let cube = fixture.node(Mesh::cube());
    let spawn = |index: usize| {
        let node = if index.is_multiple_of(40) { &rare_nodes[rng.usize(..rare_nodes.len())] } else { &cube };
        // Some are smaller than a pixel, and half are mirrored.
        let scale = create_vector(rng) * if index.is_multiple_of(5) { 0.05 } else { 0.9 };
        let node =
            node.clone().at(create_vector(rng) * 2.5).scale(scale).color(Color::srgb(rng.u8(..), rng.u8(..), 255));
        let rotation = if index.is_multiple_of(3) { Vec3::ZERO } else { create_vector(rng) };
        fixture.scene.spawn(fixture.scene.root(), node.rotation(Quat::from_scaled_axis(rotation))).unwrap()
    };
    (0..get_node_count(&fixture.renderer)).map(spawn).collect()
}

fn capture(
    renderer: &mut Renderer,
    scene: &mut phalanx::Scene,
    camera: NodeId,
    size: [u32; 2],
    format: Format,
) -> Image {
    renderer.start_capture(scene, camera, size, format).unwrap().wait().unwrap()
}

#[test]
fn the_culled_image_is_the_unculled_image_whatever_the_history() -> Result<(), SceneError> {
    let mut rng = Rng::with_seed(1);
    let mut fixture = RenderFixture::with_multi_draw();
    let mut reference = RenderFixture::new().renderer;
    let mut nodes = spawn_cloud(&mut fixture, &mut rng);
    let one_sample = Format::default().samples(1);
    let perspective = Camera::perspective(0.9).clip(1.0, 30.0);
    for (camera, size, format) in [
        (perspective, [128, 128], one_sample),
        (perspective.clip(0.01, f32::INFINITY), [131, 77], Format::default()),
        (Camera::orthographic(7.0).clip(0.0, 30.0), [77, 131], one_sample),
        (perspective, [100, 100], one_sample.standard_depth().depth(TextureFormat::Depth16Unorm)),
        (perspective, [3, 1], one_sample),
    ] {
        fixture.scene.set_kind(fixture.camera, camera.into())?;
        let mut most_occluded = 0;
        for frame in 0..6 {
            // Occluders of the last frame move, vanish and are replaced, and the camera cuts into the cloud.
            for _ in 0..100 {
                let node = nodes[rng.usize(..nodes.len())];
                fixture.scene.translate(node, create_vector(&mut rng) * 0.3)?;
                fixture.scene.set_visible(node, rng.u8(..4) > 0)?;
                fixture.scene.remove(nodes.swap_remove(rng.usize(..nodes.len())))?;
                nodes.push(fixture.scene.clone_subtree(nodes[rng.usize(..nodes.len())], fixture.scene.root())?);
            }
            fixture.look_from(if frame == 4 { [1.0, 2.0, -2.6] } else { [frame as f32 / 10.0, 0.0, 9.0] });
            let RenderFixture { scene, camera, renderer, .. } = &mut fixture;
            let expected = capture(&mut reference, scene, *camera, size, format);
            let image = capture(renderer, scene, *camera, size, format);
            assert_eq!(count_differing_pixels(&image, &expected, 0), 0, "{format:?} at {size:?}, frame {frame}");
            assert_eq!((renderer.stats().drawn, reference.stats().occluded), (reference.stats().drawn, 0));
            most_occluded = most_occluded.max(renderer.stats().occluded);
        }
        assert!(most_occluded > nodes.len() / 2, "{format:?} at {size:?}: {most_occluded}");
    }
    Ok(())
}

#[test]
fn billboards_are_culled_as_they_are_drawn() -> Result<(), SceneError> {
    let mut rng = Rng::with_seed(3);
    let mut fixture = RenderFixture::with_multi_draw();
    let mut reference = RenderFixture::new().renderer;
    let nodes = spawn_cloud(&mut fixture, &mut rng);
    let billboards = [Billboard::free(), Billboard::about(Vec3::Y), Billboard::free().screen_size(0.01)];
    for &node in &nodes {
        fixture.scene.set_billboard(node, rng.choice(billboards))?;
    }
    fixture.scene.set_kind(fixture.camera, Camera::perspective(0.9).clip(1.0, 30.0).into())?;
    for frame in 0..4 {
        fixture.look_from([frame as f32, 3.0, 9.0]);
        let RenderFixture { scene, camera, renderer, .. } = &mut fixture;
        let [image, expected] =
            [renderer, &mut reference].map(|it| capture(it, scene, *camera, [128; 2], Format::default()));
        assert_eq!(count_differing_pixels(&image, &expected, 0), 0, "frame {frame}");
    }
    assert!(fixture.renderer.stats().occluded > nodes.len() / 4, "{:?}", fixture.renderer.stats());
    Ok(())
}

#[test]
fn a_change_of_only_blended_nodes_keeps_the_culling_result() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let mut reference = RenderFixture::new().renderer;
    let nodes = spawn_cloud(&mut fixture, &mut Rng::with_seed(4));
    // No opaque node shares a block of rows with the last of these. Their meshes alternate, so they are a multi-draw.
    let meshes = [Mesh::quad(), Mesh::cube()].map(|mesh| fixture.node(mesh).opacity(0.5));
    let blended = Vec::from_fn(100, |index| fixture.add(meshes[index % 2].clone().at([0.0, 0.0, 5.0]).scale([0.2; 3])));
    for frame in 0..8 {
        if frame >= 4 {
            fixture.scene.set_position(blended[103 - frame], [frame as f32 - 6.0, 1.0, 7.0])?;
        }
        let RenderFixture { scene, camera, renderer, .. } = &mut fixture;
        let [image, expected] =
            [renderer, &mut reference].map(|it| capture(it, scene, *camera, [64; 2], Format::default()));
        assert_eq!(count_differing_pixels(&image, &expected, 0), 0, "frame {frame}");
        let stats = fixture.renderer.stats();
        assert!(frame < 4 || (stats.prepass_draw_calls == 0 && stats.occluded > nodes.len() / 2), "{frame}: {stats:?}");
    }
    Ok(())
}

#[test]
fn a_still_scene_is_culled_again_when_the_target_grows() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    spawn_cloud(&mut fixture, &mut Rng::with_seed(2));
    // Otherwise the size changes the levels of detail too.
    fixture.scene.set_lod_error(0.0)?;
    let RenderFixture { scene, camera, renderer, .. } = &mut fixture;
    for _ in 0..4 {
        capture(renderer, scene, *camera, [16, 16], Format::default());
    }
    assert!(renderer.stats().occluded > 0);
    let expected = capture(&mut RenderFixture::new().renderer, scene, *camera, [128, 128], Format::default());
    assert_eq!(
        count_differing_pixels(&capture(renderer, scene, *camera, [128, 128], Format::default()), &expected, 0),
        0
    );
    Ok(())
}

#[test]
fn what_a_wall_hides_is_culled_in_one_call_and_shows_as_soon_as_the_wall_goes() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let count = get_node_count(&fixture.renderer);
    let cube = fixture.node(unlit(Mesh::cube()));
    let wall = fixture.add(cube.clone().at([0.0, 0.0, 5.0]).scale([9.0, 9.0, 0.1]).color(color(RED)));
    let side = count.isqrt();
    for index in 0..side * side {
        let position = Vec3::new((index % side) as f32, (index / side) as f32, 0.0) / side as f32 * 7.0 - 3.5;
        fixture.add(cube.clone().at(position).scale([0.1; 3]));
    }
    let hidden = fixture.render_and_read();
    for _ in 0..4 {
        assert_eq!(fixture.render_and_read(), hidden);
    }
    let stats = fixture.stats;
    assert_eq!([stats.drawn, stats.occluded], [side * side + 1, side * side]);
    assert_eq!([stats.draw_calls, stats.batches], [1, 1]);
    // Nothing has changed, so the last result is drawn again.
    assert_eq!([stats.prepass_draw_calls, stats.uploaded_bytes], [0, 0]);

    fixture.scene.set_visible(wall, false)?;
    let shown = fixture.render_and_read();
    assert_eq!(fixture.stats.prepass_draw_calls, 1);
    assert_eq!([at(&hidden, 0.0, 0.0), at(&shown, 0.0, 0.0)], [RED, crate::fixture::WHITE]);

    // Now little is hidden, so the prepass stops.
    for frame in 0..8 {
        fixture.scene.set_position(fixture.camera, [0.0, 0.0, 10.0 + frame as f32 / 100.0])?;
        assert_eq!(fixture.render_and_read(), shown);
    }
    assert_eq!([fixture.stats.prepass_draw_calls, fixture.stats.occluded], [0, 0]);
    Ok(())
}
