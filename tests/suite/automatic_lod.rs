//! Automatic levels of detail save triangles, and keep the image.

use std::f32::consts::TAU;

use phalanx::glam::{Affine3A, Quat, Vec2, Vec3};
use phalanx::wgpu::{Features, Limits};
use phalanx::{
    Camera, Color, Format, FrameStats, Image, Material, Mesh, MeshBuilder, Node, NodeId, SceneError, Skin, Texture,
};

use crate::fixture::{RenderFixture, count_differing_pixels, device};

/// The quads along each side of a surface.
const CELLS: u32 = 32;
const COPIES: usize = 64;

fn iter_uvs() -> impl Iterator<Item = Vec2> {
    (0..(CELLS + 1).pow(2))
        .map(|index| Vec2::new((index % (CELLS + 1)) as f32, (index / (CELLS + 1)) as f32) / CELLS as f32)
}

/// A parametric surface, from a position and a normal for each point of the unit square.
fn create_surface(evaluate: impl Fn(Vec2) -> [Vec3; 2]) -> MeshBuilder {
    let corners = (0..CELLS * CELLS).map(|cell| cell / CELLS * (CELLS + 1) + cell % CELLS);
    let indices = corners.flat_map(|corner| [0, 1, CELLS + 2, 0, CELLS + 2, CELLS + 1].map(|offset| corner + offset));
    let [positions, normals] = [0, 1].map(|member| Vec::from_iter(iter_uvs().map(|uv| evaluate(uv)[member])));
    Mesh::builder(positions).normals(normals).uvs(iter_uvs()).indices(indices)
}

fn create_torus(tube_radius: f32) -> MeshBuilder {
    create_surface(|uv| {
        let rotation = Quat::from_rotation_z(TAU * uv.x.fract());
        let normal = rotation * Quat::from_rotation_y(-TAU * uv.y.fract()) * Vec3::X;
        [rotation * Vec3::X * 0.4 + normal * tube_radius, normal]
    })
}

fn create_sheet() -> MeshBuilder {
    create_surface(|uv| [(uv - 0.5).extend(0.0), Vec3::Z])
}

/// Copies in a grid, each about 8 pixels wide, with many rotations.
fn spawn_copies(fixture: &mut RenderFixture, mesh: Mesh) -> Vec<NodeId> {
    fixture.use_format(Format::default());
    fixture.scene.set_background(phalanx::Background::Transparent).unwrap();
    let node = fixture.node(mesh).scale([0.5; 3]);
    let spawn = |index: usize| {
        let position = [(index % 8) as f32 * 0.97 - 3.4, (index / 8) as f32 * 0.97 - 3.4, 0.0];
        let rotation = Quat::from_scaled_axis(Vec3::new(0.7, 1.3, 2.9).map(|rate| (rate * index as f32).sin()));
        fixture.add(node.clone().at(position).rotation(rotation))
    };
    (0..COPIES).map(spawn).collect()
}

fn render_with_error(fixture: &mut RenderFixture, pixels: f32) -> (Image, FrameStats) {
    fixture.scene.set_lod_error(pixels).unwrap();
    (fixture.render_and_read(), fixture.stats)
}

#[track_caller]
fn assert_simplified_faithfully(fixture: &mut RenderFixture, name: &str) {
    let (expected, full_stats) = render_with_error(fixture, 0.0);
    let (image, stats) = render_with_error(fixture, phalanx::Scene::DEFAULT_LOD_ERROR);
    let sum_alpha = |image: &Image| image.pixels().iter().map(|pixel| f32::from(pixel[3])).sum::<f32>();
    let coverage = sum_alpha(&image) / sum_alpha(&expected);
    assert!((coverage - 1.0).abs() < 0.05, "{name}: the coverage is {coverage} of that at full detail");
    // A quarter of the samples of an edge may differ, and seldom more.
    let premultiply = |image: &Image| {
        let pixels = image
            .pixels()
            .iter()
            .flat_map(|&[r, g, b, a]| [r, g, b, 255].map(|it| (u16::from(it) * u16::from(a) / 255) as u8));
        Image::new(image.size(), pixels.collect::<Vec<_>>()).unwrap()
    };
    let differing = count_differing_pixels(&premultiply(&image), &premultiply(&expected), 70);
    assert!(differing < image.pixels().len() / 100, "{name}: {differing} pixels differ");
    assert!(stats.triangles < full_stats.triangles / 4, "{name}: {stats:?} against {full_stats:?}");
    assert_eq!(stats.drawn, full_stats.drawn);
}

#[test]
fn a_swarm_keeps_its_coverage_and_its_colours() {
    let stripes = Texture::new(Image::new([4, 1], [[255, 0, 0, 255], [0, 0, 255, 255]].repeat(2).concat()).unwrap());
    let half_red = iter_uvs().map(|uv| Color::linear(1.0, f32::from(uv.x > 0.5), 0.0));
    for (name, mesh) in [
        ("thick", create_torus(0.15).build().unwrap()),
        ("thin", create_torus(0.025).build().unwrap()),
        ("textured", create_torus(0.15).build().unwrap().material(Material::default().texture(stripes))),
        ("coloured", create_sheet().colors(half_red).build().unwrap()),
        ("blended", create_torus(0.15).build().unwrap().material(Material::lit(Color::WHITE.with_alpha(0.5)))),
    ] {
        let mut fixture = RenderFixture::with_multi_draw();
        spawn_copies(&mut fixture, mesh);
        assert_simplified_faithfully(&mut fixture, name);
    }
}

#[test]
fn a_flat_sheet_keeps_the_vertices_that_its_morph_or_its_skin_bends() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let wave = iter_uvs().map(|uv| Vec3::Y * 0.3 * (TAU * uv.x).sin());
    for node in spawn_copies(&mut fixture, create_sheet().morph(wave).build()?) {
        fixture.scene.set_morph_weights(node, &[1.0])?;
    }
    assert_simplified_faithfully(&mut fixture, "morphed");

    let mut fixture = RenderFixture::new();
    let weights = iter_uvs().map(|uv| (1.0 - 4.0 * (uv.x - 0.5).abs()).max(0.0));
    let sheet = create_sheet().joints(weights.map(|weight| ([0, 1, 0, 0], [1.0 - weight, weight, 0.0, 0.0])));
    for node in spawn_copies(&mut fixture, sheet.build()?) {
        let joint = fixture.scene.spawn(node, Node::group().at([0.0, 0.4, 0.0]))?;
        fixture.scene.set_skin(node, Skin::new([node, joint].map(|joint| (joint, Affine3A::IDENTITY))))?;
    }
    assert_simplified_faithfully(&mut fixture, "skinned");
    Ok(())
}

#[test]
fn a_frame_of_an_approach_is_the_same_alone_as_in_a_run() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    spawn_copies(&mut fixture, create_torus(0.15).build()?);
    fixture.scene.set_shadows(true);
    fixture.scene.set_kind(fixture.camera, Camera::perspective(0.8).into())?;
    let mut triangle_counts = Vec::new();
    for distance in [100.0, 30.0, 10.0] {
        fixture.look_from([0.0, 0.0, distance]);
        let image = fixture.render_and_read();
        triangle_counts.push(fixture.stats.triangles);
        let mut alone = RenderFixture::with_multi_draw().renderer;
        assert_eq!(alone.capture(&mut fixture.scene, fixture.camera, image.size()).unwrap(), image);
    }
    // The counts include the shadow maps.
    assert!(triangle_counts.is_sorted() && triangle_counts[0] < COPIES * 200, "{triangle_counts:?}");
    Ok(())
}

#[test]
fn a_survey_has_full_detail_unless_it_is_given_an_error() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    spawn_copies(&mut fixture, create_torus(0.15).build()?);
    let mut survey = |lod_error, survey_lod_error| {
        fixture.scene.set_lod_error(lod_error).unwrap();
        fixture.scene.set_survey_lod_error(survey_lod_error).unwrap();
        fixture.render_and_read();
        fixture.renderer.survey(&mut fixture.scene, fixture.camera, [128; 2]).unwrap()
    };
    let expected = survey(0.0, 0.0);
    assert!(survey(2.0, 0.0) == expected && survey(0.0, 2.0) != expected);
    Ok(())
}

#[test]
fn levels_are_built_once_and_not_for_a_light_scene_or_for_streamed_geometry() -> Result<(), SceneError> {
    let torus = create_torus(0.15).build()?;
    let full_count = torus.triangle_count();
    let mut fixture = RenderFixture::new();
    let nodes = spawn_copies(&mut fixture, torus.clone());
    fixture.render_and_read();
    let simplified_count = fixture.stats.triangles;

    let material = fixture.scene.add_material(Material::lit(Color::linear(1.0, 0.0, 0.0)));
    nodes.iter().try_for_each(|&node| fixture.scene.set_material(node, material))?;
    fixture.render_and_read();
    assert!(
        fixture.stats.triangles == simplified_count && fixture.stats.uploaded_mesh_bytes < 100,
        "{:?}",
        fixture.stats
    );

    nodes[4..].iter().try_for_each(|&node| fixture.scene.remove(node))?;
    fixture.render_and_read();
    assert_eq!(fixture.stats.triangles, 4 * full_count);

    let mut fixture = RenderFixture::new();
    for node in spawn_copies(&mut fixture, Mesh::cube()) {
        fixture.scene.set_geometry(node, torus.clone())?;
    }
    fixture.render_and_read();
    assert_eq!(fixture.stats.triangles, COPIES * full_count);
    Ok(())
}

#[test]
fn a_mesh_whose_levels_would_pass_the_buffer_limit_is_drawn_at_full_detail() -> Result<(), SceneError> {
    let torus = create_torus(0.15).build()?;
    let limits = Limits { max_buffer_size: 72 << 10, ..Limits::default() };
    let mut fixture = RenderFixture::on(device(Features::empty(), limits));
    spawn_copies(&mut fixture, torus.clone());
    fixture.render_and_read();
    assert_eq!(fixture.stats.triangles, COPIES * torus.triangle_count());
    Ok(())
}

/// Enough copies for a proxy, each about 2 pixels wide, on black.
fn spawn_distant_copies(fixture: &mut RenderFixture, mesh: Mesh) -> Vec<NodeId> {
    fixture.use_format(Format::default().linear());
    fixture.scene.set_background(Color::BLACK).unwrap();
    let node = fixture.node(mesh).scale([0.11; 3]);
    let spawn = |index: usize| {
        let position = [(index % 32) as f32 * 0.233 - 3.6, (index / 32) as f32 * 0.233 - 3.6, 0.0];
        let rotation = Quat::from_scaled_axis(Vec3::new(0.7, 1.3, 2.9).map(|rate| 3.0 * (rate * index as f32).sin()));
        fixture.add(node.clone().at(position).rotation(rotation))
    };
    (0..1024).map(spawn).collect()
}

/// A red textured ring around a green sphere.
fn create_two_part_mesh(create_material: fn(Color) -> Material) -> Mesh {
    let red = Texture::new(Image::new([2, 1], [[255, 0, 0, 255], [120, 0, 0, 255]].concat()).unwrap());
    let sphere = create_surface(|uv| {
        let normal = Quat::from_rotation_z(TAU * uv.x.fract()) * Quat::from_rotation_y(1.5 - 3.0 * uv.y) * Vec3::X;
        [0.3 * normal, normal]
    });
    let ring = create_torus(0.15).build().unwrap().material(create_material(Color::WHITE).texture(red));
    ring.join(sphere.build().unwrap().material(create_material(Color::linear(0.0, 0.8, 0.3))))
}

#[test]
fn a_proxy_is_one_part_that_keeps_the_mean_colour() {
    let sum_light = |image: &Image| -> Vec3 {
        image.pixels().iter().map(|&[red, green, blue, _]| Vec3::from([red, green, blue].map(f32::from))).sum()
    };
    let materials: [fn(Color) -> Material; 3] = [Material::unlit, Material::lit, |it| Material::pbr(it, 0.0, 0.8)];
    for create_material in materials {
        let mut fixture = RenderFixture::with_multi_draw();
        spawn_distant_copies(&mut fixture, create_two_part_mesh(create_material));
        // With MSAA, full detail is biased: it shades its tiny triangles with extrapolated normals.
        fixture.use_format(Format::default().linear().samples(1));
        let expected = sum_light(&render_with_error(&mut fixture, 0.0).0);
        for samples in [1, 4] {
            fixture.use_format(Format::default().linear().samples(samples));
            let (image, stats) = render_with_error(&mut fixture, 0.5);
            let error = (sum_light(&image) - expected) / expected.max_element();
            assert!(error.abs().max_element() < 0.06, "with {samples} samples the mean colour is off by {error}");
            assert!(stats.batches == 1 && stats.triangles < 1024 * 4096 / 20, "{stats:?}");
        }
    }
}

#[test]
fn a_proxy_follows_the_scene_and_not_the_renderer_s_history() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::with_multi_draw();
    let nodes = spawn_distant_copies(&mut fixture, create_two_part_mesh(Material::lit));
    let count_batches = |fixture: &mut RenderFixture| {
        let (image, stats) = render_with_error(fixture, 0.5);
        let mut alone = RenderFixture::with_multi_draw().renderer;
        let target = alone.create_target(image.size(), Format::default().linear()).unwrap();
        alone.render(&mut fixture.scene, fixture.camera, &target).unwrap();
        assert_eq!(alone.read(&target).unwrap(), image);
        stats.batches
    };
    let material = fixture.scene.add_material(Material::lit(Color::linear(0.0, 0.0, 1.0)));
    nodes[..512].iter().try_for_each(|&node| fixture.scene.set_part_material(node, 1, material))?;
    assert_eq!(count_batches(&mut fixture), 2);
    fixture.scene.edit_material(material, |_| Material::lit(Color::WHITE))?;
    assert_eq!(count_batches(&mut fixture), 3, "an edited mesh is drawn part by part");
    nodes[..900].iter().try_for_each(|&node| fixture.scene.remove(node))?;
    assert_eq!(count_batches(&mut fixture), 2, "and so is one that few nodes show");
    Ok(())
}
