//! Clustering changes which lights a pixel evaluates, and never its colour.

use fastrand::Rng;
use phalanx::glam::Vec3;
use phalanx::wgpu::{Features, Limits};
use phalanx::{Camera, Color, Format, Image, Light, Material, Mesh, Node, NodeId, SceneError};

use crate::fixture::{RenderFixture, count_covered_pixels, count_differing_pixels, device};

fn generate_position(rng: &mut Rng) -> Vec3 {
    Vec3::new(20.0 * rng.f32() - 10.0, 1.5 * rng.f32(), 20.0 * rng.f32() - 10.0)
}

/// Spawns a ground plane, spheres, 100 lights of short range, and a few that reach everything.
///
/// Returns a hidden group of two black lights, extremely far apart. While it is shown, the grid spans them, so a few
/// clusters contain the whole scene. It also moves the bit of each light that is spawned after it.
fn populate_scene(fixture: &mut RenderFixture, rng: &mut Rng) -> Result<NodeId, SceneError> {
    fixture.scene.set_ambient(Color::BLACK, Color::BLACK)?;
    let distant_lights = fixture.add(Node::group().visible(false));
    for coordinate in [-1e30, 1e30] {
        fixture.scene.spawn(distant_lights, Node::light(Light::point(Color::BLACK).range(4e30)).at([coordinate; 3]))?;
    }
    let ground = fixture.node(Mesh::plane());
    fixture.add(ground.scale([200.0; 3]));
    let sphere = fixture.node(Mesh::sphere().material(Material::pbr(Color::WHITE, 0.0, 0.4)));
    for _ in 0..20 {
        fixture.add(sphere.clone().at(generate_position(rng)));
    }
    for _ in 0..100 {
        let color = Color::hex(rng.u32(..1 << 24));
        let light = if rng.bool() { Light::point(color) } else { Light::spot(color * 4.0, 0.1, 0.1 + 1.4 * rng.f32()) };
        let target = generate_position(rng).with_y(-5.0);
        fixture.add(Node::light(light.range(0.5 + 3.0 * rng.f32())).at(generate_position(rng)).looking_at(target));
    }
    fixture.add(Node::light(Light::point(Color::WHITE * 0.5)).at([0.0, 5.0, 0.0]));
    // Those after the fourth are evaluated as punctual lights.
    for _ in 0..6 {
        fixture.add(Node::light(Light::directional(Color::WHITE * 0.005)).looking_at([1.0, -2.0, 0.0]));
    }
    Ok(distant_lights)
}

#[track_caller]
fn assert_matches_coarse_grid(
    fixture: &mut RenderFixture,
    distant_lights: NodeId,
    render: impl Fn(&mut RenderFixture) -> Image,
    case: &str,
) {
    let [coarse, fine] = [true, false].map(|is_visible| {
        fixture.scene.set_visible(distant_lights, is_visible).unwrap();
        render(fixture)
    });
    assert!(count_covered_pixels(&coarse) > coarse.pixels().len() / 4, "{case}");
    assert_eq!(count_differing_pixels(&fine, &coarse, 0), 0, "{case}");
}

#[test]
fn the_image_is_independent_of_the_grid_for_each_camera() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    fixture.use_format(Format::default().samples(4));
    let distant_lights = populate_scene(&mut fixture, &mut Rng::with_seed(1))?;
    let cases = [
        (Camera::default(), [12.0, 9.0, 15.0]),
        (Camera::perspective(2.6).clip(0.01, 30.0), [2.0, 0.4, -3.0]),
        (Camera::perspective(0.004), [3000.0, 4000.0, 500.0]),
        (Camera::orthographic(20.0).clip(-50.0, 50.0), [-1.0, 2.0, 1.0]),
    ];
    for (camera, eye) in cases {
        fixture.scene.set(fixture.camera, camera)?;
        fixture.look_from(eye);
        let case = format!("{camera:?} at {eye:?}");
        assert_matches_coarse_grid(&mut fixture, distant_lights, RenderFixture::render_and_read, &case);
    }
    fixture.render_and_read();
    assert_eq!(fixture.stats.uploaded_bytes, 0);
    Ok(())
}

#[test]
fn the_image_is_independent_of_the_grid_across_tiles() -> Result<(), SceneError> {
    let limits = Limits { max_texture_dimension_2d: 2048, ..Limits::default() };
    let mut fixture = RenderFixture::on(device(Features::empty(), limits));
    let distant_lights = populate_scene(&mut fixture, &mut Rng::with_seed(2))?;
    fixture.scene.set(fixture.camera, Camera::orthographic(0.1))?;
    fixture.look_from([0.0, 10.0, 1.0]);
    let capture = |RenderFixture { renderer, scene, camera, .. }: &mut RenderFixture| {
        renderer.capture(scene, *camera, [2050, 10]).unwrap()
    };
    assert_matches_coarse_grid(&mut fixture, distant_lights, capture, "two tiles");
    Ok(())
}
