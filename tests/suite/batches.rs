//! Many cameras in one frame.

use std::assert_matches;

use phalanx::glam::{Quat, Vec3};
use phalanx::wgpu::{Features, Limits};
use phalanx::{
    Background, BatchFormat, BatchImages, Camera, Color, Emitter, Format, Light, Material, Mesh, Node, NodeId,
    RenderError, SceneError, Shader, Sky, Terrain,
};

use crate::fixture::{RenderFixture, count_differing_pixels, device};

const SIZE: [u32; 2] = [72, 56];
const PIXEL_COUNT: usize = 72 * 56;

/// Meshes of each pipeline over terrain, with particles, and cameras all around them.
fn spawn_swarm(fixture: &mut RenderFixture, camera_count: usize) -> Vec<NodeId> {
    fixture.scene.set_background(Background::Sky(Sky::default())).unwrap();
    let metal = Mesh::cube().material(Material::pbr(Color::hex(0xffc040), 1.0, 0.4));
    let nodes = [Mesh::aircraft(), Mesh::cube(), metal].map(|mesh| fixture.node(mesh));
    let mut rng = fastrand::Rng::with_seed(1);
    let mut create_vector = || Vec3::from([(); 3].map(|()| rng.f32() - 0.5));
    for index in 0..60 {
        let rotation = Quat::from_scaled_axis(4.0 * create_vector());
        fixture.add(nodes[index % 3].clone().at(14.0 * create_vector()).rotation(rotation));
    }
    let ground = Terrain::from_fn([33; 2], [40.0; 2], |x, z| (x * z % 3.0) / 3.0).unwrap();
    fixture.add(Node::terrain(ground).at([0.0, -9.0, 0.0]));
    fixture.add(Node::emitter(Emitter::new().rate(40.0).spread(3.0).sizes([1.0])));
    fixture.scene.advance(1.0).unwrap();
    let camera = Node::camera(Camera::perspective(1.0));
    (0..camera_count).map(|_| fixture.add(camera.clone().at(24.0 * create_vector()).looking_at(Vec3::ZERO))).collect()
}

/// Each view must match a capture and a survey from its camera, to a thousandth of its pixels.
#[track_caller]
fn assert_views_match_alone(fixture: &mut RenderFixture, cameras: &[NodeId], samples: u32) -> BatchImages {
    let RenderFixture { renderer, scene, .. } = fixture;
    let images = renderer.render_batch(scene, cameras, BatchFormat::new(SIZE).samples(samples)).unwrap();
    for (view, &camera) in cameras.iter().enumerate() {
        let color = renderer.start_capture(scene, camera, SIZE, Format::default().samples(samples)).unwrap();
        let differing_count = count_differing_pixels(&images.to_image(view).unwrap(), &color.wait().unwrap(), 2);
        assert!(differing_count <= PIXEL_COUNT / 1000, "view {view}: {differing_count} colours differ");
        let survey = renderer.survey(scene, camera, SIZE).unwrap();
        let is_different = |&pixel: &usize| {
            let (depth, expected) = (images.depths[view * PIXEL_COUNT + pixel], survey.depths()[pixel]);
            images.ids[view * PIXEL_COUNT + pixel] != survey.ids()[pixel] || (depth - expected).abs() > 1e-3 * expected
        };
        let differing_count = (0..PIXEL_COUNT).filter(is_different).count();
        assert!(differing_count <= PIXEL_COUNT / 1000, "view {view}: {differing_count} ids or depths differ");
        assert!(survey.nodes().len() > 2 && images.cameras[view] == *survey.camera());
    }
    images
}

#[test]
fn each_view_equals_its_camera_alone_in_one_pass_and_in_two() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let cameras = spawn_swarm(&mut fixture, 9);
    let one_pass = assert_views_match_alone(&mut fixture, &cameras, 1);
    let multisampled = assert_views_match_alone(&mut fixture, &cameras, 4);
    assert_eq!(multisampled.stats.drawn, 2 * one_pass.stats.drawn);

    let sphere = fixture.node(Mesh::sphere()).scale([4.0; 3]);
    let glass = fixture.add(sphere.opacity(0.4));
    let blended = assert_views_match_alone(&mut fixture, &cameras, 1);
    assert!(blended.ids.contains(&fixture.scene.segmentation_id(glass)?));
    Ok(())
}

#[test]
fn each_view_has_its_own_lights_and_shadows() {
    let mut fixture = RenderFixture::new();
    let cameras = spawn_swarm(&mut fixture, 3);
    fixture.add(Node::light(Light::directional(Color::WHITE)).looking_at([0.3, -1.0, 0.2]));
    fixture.add(Node::light(Light::point(Color::linear(30.0, 0.0, 0.0)).range(9.0)));
    let unshadowed = assert_views_match_alone(&mut fixture, &cameras, 1);
    fixture.scene.set_shadows(true);
    assert!(assert_views_match_alone(&mut fixture, &cameras, 1).color != unshadowed.color);
}

#[test]
fn a_batch_may_exceed_one_texture_in_its_views_and_in_their_size() -> Result<(), RenderError> {
    let limits = Limits { max_texture_dimension_2d: 128, ..Limits::default() };
    let mut fixture = RenderFixture::on(device(Features::empty(), limits));
    let cameras = spawn_swarm(&mut fixture, 5);
    assert_views_match_alone(&mut fixture, &cameras, 1);
    let target = fixture.renderer.create_batch_target(5, SIZE)?;
    assert_eq!(Vec::from_iter(target.strips().iter().map(|strip| strip.views.clone())), [0..2, 2..4, 4..5]);

    let tiled = fixture.renderer.render_batch(&mut fixture.scene, &cameras[..2], [201, 131])?;
    let whole = RenderFixture::new().renderer.render_batch(&mut fixture.scene, &cameras[..2], [201, 131])?;
    let differing_count = tiled.ids.iter().zip(&whole.ids).filter(|(a, b)| a != b).count();
    assert!(tiled.ids.len() == 2 * 201 * 131 && differing_count < 50, "{differing_count} ids differ");
    Ok(())
}

#[test]
fn images_that_stay_on_the_gpu_or_overlap_the_next_step_are_the_same() -> Result<(), RenderError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let cameras = spawn_swarm(&mut fixture, 4);
    let RenderFixture { renderer, scene, .. } = &mut fixture;
    let expected = renderer.render_batch(scene, &cameras, SIZE)?;
    let target = renderer.create_batch_target(4, SIZE)?;
    assert_eq!(renderer.draw_batch(scene, &cameras, &target)?, expected.cameras);
    let color = renderer.wrap_texture(target.strips()[0].color.as_ref().unwrap(), Format::default().samples(1))?;
    assert!(renderer.read(&color)?.pixels() == expected.color);

    let pending = renderer.start_batch(scene, &cameras, SIZE)?;
    scene.translate(cameras[0], Vec3::X)?;
    let next = renderer.start_batch(scene, &cameras, SIZE)?;
    let first = pending.wait()?;
    assert!(first.ids == expected.ids && first.color == expected.color && next.wait()?.ids != expected.ids);
    Ok(())
}

#[test]
fn normals_are_in_the_world_and_face_the_camera() -> Result<(), RenderError> {
    let mut fixture = RenderFixture::new();
    let rotation = Quat::from_rotation_y(0.5);
    let back = fixture.node(Mesh::quad().material(Material::default().double_sided()));
    let sphere = fixture.node(Mesh::sphere());
    let back = fixture.add(back.at([-2.0, 0.0, 0.0]).rotation(rotation * Quat::from_rotation_x(std::f32::consts::PI)));
    let sphere = fixture.add(sphere.at([2.0, 0.0, 0.0]).scale([3.0; 3]));
    let [back, sphere] = [back, sphere].map(|node| fixture.scene.segmentation_id(node).unwrap());
    for format in [BatchFormat::new([64; 2]), BatchFormat::new([64; 2]).without_color()] {
        let images = fixture.renderer.render_batch(&mut fixture.scene, [fixture.camera], format.with_normals())?;
        assert!(images.ids.contains(&back) && images.ids.contains(&sphere));
        for (index, (&id, &normal)) in images.ids.iter().zip(&images.normals).enumerate() {
            let point = images.cameras[0].unproject([(index % 64) as f32, (index / 64) as f32], images.depths[index]);
            let expected = match id {
                0 => Vec3::ZERO,
                _ if id == back => rotation * Vec3::Z,
                _ => (point - Vec3::X * 2.0).normalize(),
            };
            assert!(normal.abs_diff_eq(expected, 0.01), "pixel {index} has {normal}, expected {expected}");
        }
    }
    Ok(())
}

#[test]
fn a_batch_has_only_the_images_that_it_is_asked_for_and_rejects_bad_input() -> Result<(), RenderError> {
    let RenderFixture { mut renderer, mut scene, camera, .. } = RenderFixture::new();
    let mut measure = |cameras: &[NodeId], format: BatchFormat| {
        let images = renderer.render_batch(&mut scene, cameras, format)?;
        Ok::<_, RenderError>([images.color.len(), images.ids.len(), images.depths.len(), images.normals.len()])
    };
    let format = BatchFormat::new([3, 2]);
    assert_eq!(measure(&[camera; 2], format.only_color())?, [12, 0, 0, 0]);
    assert_eq!(measure(&[camera; 300], format.without_color())?, [0, 1800, 1800, 0]);
    assert_eq!(measure(&[], format)?, [0; 4]);
    assert_matches!(measure(&[camera], BatchFormat::new([0, 2])), Err(RenderError::Image(_)));
    let error = measure(&[camera; 2000], BatchFormat::new([1024; 2])).unwrap_err();
    assert!(error.to_string().contains("2000 views of 1024x1024"), "{error}");
    let (root, target) = (scene.root(), renderer.create_batch_target(2, format)?);
    assert_matches!(renderer.draw_batch(&mut scene, [camera, root], &target), Err(RenderError::Scene(_)));
    assert!(renderer.draw_batch(&mut scene, [camera], &target).unwrap_err().to_string().contains("1 cameras"));
    Ok(())
}

#[test]
fn a_survey_is_unaffected_by_the_colour_batches_before_it() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::with_multi_draw();
    let (nodes, swarm) = ([Mesh::cube(), Mesh::aircraft()].map(|mesh| fixture.node(mesh)), fixture.add(Node::group()));
    // Enough for occlusion culling, and most cover no pixel's centre.
    for index in 0..4000 {
        let position = [(index % 64) as f32 * 0.117 - 3.7, (index / 64) as f32 * 0.117 - 3.7, 0.0];
        fixture.scene.spawn(swarm, nodes[index % 2].clone().at(position).scale([0.06; 3]))?;
    }
    fixture.scene.set_shadows(true);
    let RenderFixture { renderer, scene, camera, .. } = &mut fixture;
    let expected = renderer.survey(scene, *camera, SIZE)?;
    for _ in 0..2 {
        renderer.render_batch(scene, [*camera], BatchFormat::new(SIZE).only_color())?;
    }
    assert!(renderer.survey(scene, *camera, SIZE)? == expected);
    scene.remove(swarm)?;
    assert_eq!(renderer.survey(scene, *camera, SIZE)?.nodes(), []);
    Ok(())
}

#[test]
fn the_holes_that_a_shader_cuts_show_in_ids_in_one_pass_and_in_two() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = RenderFixture::new();
    let shader =
        Shader::new("fn paint(pixel: Pixel) -> vec4f { if pixel.uv.x < 0.5 { discard; } return pixel.color; }")?;
    fixture.wall(Material::unlit(Color::WHITE).shader(shader));
    for samples in [1, 4] {
        let format = BatchFormat::new([8; 2]).samples(samples);
        let images = fixture.renderer.render_batch(&mut fixture.scene, [fixture.camera], format)?;
        assert_eq!(images.ids.iter().filter(|&&id| id == 0).count(), 32, "with {samples} samples");
    }
    Ok(())
}
