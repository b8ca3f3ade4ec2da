//! Transparency.

use phalanx::glam::Vec3;
use phalanx::wgpu::{Features, Limits};
use phalanx::{Alpha, Billboard, Color, Filter, Image, Material, Mesh, Node, SceneError, Sky, Texture};

use crate::fixture::{BLACK, BLUE, GREEN, RED, RenderFixture, WHITE, assert_light, at, color, device, unlit};

#[test]
fn translucent_quads_of_one_mesh_are_depth_sorted_from_either_side() {
    let mut fixture = RenderFixture::new();
    let pane = fixture.node(Mesh::quad().material(Material::unlit(Color::WHITE).double_sided()));
    for (pixel, z) in [(RED, 1.0), (BLUE, -1.0)] {
        fixture.add(pane.clone().at([0.0, 0.0, z]).color(color(pixel).with_alpha(0.5)));
    }
    for (z, light) in [(10.0, [0.5, 0.0, 0.25]), (-10.0, [0.25, 0.0, 0.5])] {
        fixture.look_from([0.0, 0.0, z]);
        assert_light(at(&fixture.render_and_read(), 0.0, 0.0), light);
        assert_eq!((fixture.stats.drawn, fixture.stats.draw_calls), (2, 1));
    }
}

#[test]
fn blended_meshes_are_sorted_by_their_bounds() {
    let mut fixture = RenderFixture::new();
    let pane = fixture.square();
    // The node of this one is nearest, and its vertices lie between the other two.
    let corners = [[-1.0, -1.0, -5.0], [1.0, -1.0, -5.0], [0.0, 1.0, -5.0]];
    let offset = fixture.node(unlit(Mesh::builder(corners).build().unwrap()));
    for (node, pixel, z) in [(pane.clone(), RED, 1.0), (offset, GREEN, 5.0), (pane, BLUE, -1.0)] {
        fixture.add(node.at([0.0, 0.0, z]).color(color(pixel)).opacity(0.5));
    }
    assert_light(at(&fixture.render_and_read(), 0.0, 0.0), [0.5, 0.25, 0.125]);
}

#[test]
fn opacity_is_inherited_and_a_colours_alpha_is_not() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let square = fixture.square();
    let parent = fixture.add(square.clone().at([2.0, 0.0, 0.0]).color(Color::WHITE.with_alpha(0.5)));
    fixture.scene.spawn(parent, square.at([-2.0, 0.0, 0.0]).opacity(0.8))?;
    for (opacity, drawn) in [(0.5, 2), (0.0, 0), (1.0, 2)] {
        fixture.scene.set_opacity(fixture.scene.root(), opacity)?;
        let image = fixture.render_and_read();
        assert_light(at(&image, 2.0, 0.0), [0.5 * opacity; 3]);
        assert_light(at(&image, 0.0, 0.0), [0.8 * opacity; 3]);
        assert_eq!(fixture.stats.drawn, drawn);
    }
    Ok(())
}

#[test]
fn blended_meshes_draw_over_the_sky_and_behind_opaque_ones() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (square, blue) = (fixture.square(), color(BLUE));
    fixture.scene.set_background(Sky::new(blue, blue, blue))?;
    fixture.add(Node::light(phalanx::Light::directional(Color::BLACK)));
    fixture.add(square.clone().scale([6.0; 3]).color(color(RED)).opacity(0.5));
    fixture.add(square.at([2.0, 0.0, 1.0]).color(color(GREEN)));
    let image = fixture.render_and_read();
    assert_light(at(&image, 0.0, 0.0), [0.5, 0.0, 0.5]);
    assert_eq!(at(&image, 2.0, 0.0), GREEN);
    Ok(())
}

#[test]
fn each_alpha_mode_applies_to_a_texture() -> Result<(), SceneError> {
    let image = Image::new([2, 1], vec![255, 0, 0, 51, 255, 0, 0, 204]).unwrap();
    let material = Material::unlit(Color::WHITE).texture(Texture::new(image).filter(Filter::Nearest));
    let mut fixture = RenderFixture::new();
    fixture.scene.set_background(color(BLUE))?;
    let node = fixture.add(Node::group().scale([4.0; 3]));
    for (alpha, left, right) in [
        (Alpha::Opaque, [1.0, 0.0, 0.0], [1.0, 0.0, 0.0]),
        (Alpha::Mask(0.5), [0.0, 0.0, 1.0], [1.0, 0.0, 0.0]),
        (Alpha::Blend, [0.2, 0.0, 0.8], [0.8, 0.0, 0.2]),
        (Alpha::Add, [0.2, 0.0, 1.0], [0.8, 0.0, 1.0]),
    ] {
        fixture.scene.set_geometry(node, Mesh::quad().material(material.clone().alpha(alpha)))?;
        let image = fixture.render_and_read();
        assert_light(at(&image, -1.0, 0.0), left);
        assert_light(at(&image, 1.0, 0.0), right);
    }
    Ok(())
}

#[test]
fn opaque_parts_of_a_mesh_stay_opaque_beside_blended_parts() {
    let mut fixture = RenderFixture::new();
    let triangle =
        |x: f32, z: f32| Mesh::builder([[x - 1.0, -1.0, z], [x + 1.0, -1.0, z], [x, 1.0, z]]).build().unwrap();
    let glass = triangle(0.0, 1.0).join(triangle(2.5, 1.0)).material(Material::unlit(color(RED).with_alpha(0.5)));
    let car = fixture.node(glass.join(unlit(triangle(0.0, 0.0))).join(unlit(triangle(-2.5, 0.0))));
    fixture.add(car);
    let image = fixture.render_and_read();
    assert_light(at(&image, 0.0, 0.0), [1.0, 0.5, 0.5]);
    assert_light(at(&image, 2.5, 0.0), [0.5, 0.0, 0.0]);
    assert_eq!((at(&image, -2.5, 0.0), at(&image, 0.0, 3.0), fixture.stats.drawn), (WHITE, BLACK, 1));
}

#[test]
fn many_blended_instances_are_one_draw_call_and_are_cached_while_static() {
    let (mut fixture, mut random) = (RenderFixture::new(), fastrand::Rng::with_seed(1));
    let (square, mut layers) = (fixture.square().scale([0.2; 3]).opacity(0.5), Vec::from_iter(0..20_000_u16));
    random.shuffle(&mut layers);
    for layer in layers {
        let paint = [RED, GREEN].get(usize::from(layer)).map_or(color(BLUE), |&pixel| color(pixel));
        fixture.add(square.clone().at(Vec3::NEG_Z * f32::from(layer) / 100.0).color(paint));
    }
    assert_light(at(&fixture.render_and_read(), 0.0, 0.0), [0.5, 0.25, 0.25]);
    assert_eq!(fixture.stats.draw_calls, 1);
    assert_light(at(&fixture.render_and_read(), 0.0, 0.0), [0.5, 0.25, 0.25]);
    assert_eq!(fixture.stats.uploaded_bytes, 0);
}

#[test]
fn gathered_and_cpu_built_instances_blend_in_one_depth_order() -> Result<(), SceneError> {
    const SIDE: usize = 16;
    const LAYER_COUNT: usize = 3;
    // A page of the second device holds 96 instances.
    let small = Limits { max_storage_buffer_binding_size: 6144, ..Limits::default() };
    for (limits, draw_calls) in [(Limits::default(), 1), (small, SIDE * SIDE * LAYER_COUNT / 96)] {
        let mut fixture = RenderFixture::on(device(Features::empty(), limits));
        let (mut rng, square) = (fastrand::Rng::with_seed(1), fixture.square().scale([0.5; 3]).opacity(0.5));
        // The CPU builds the instances under a billboard. This one already faces the camera.
        let billboard = fixture.add(Node::group().billboard(Billboard::free()));
        let get_center = |cell: usize| Vec3::new((cell % SIDE) as f32, (cell / SIDE) as f32, 7.5) / 2.0 - 3.75;
        let mut nodes = Vec::new();
        for built_percentage in [50, 1, 0, 100] {
            nodes.drain(..).try_for_each(|node| fixture.scene.remove(node))?;
            let mut expected = Vec::new();
            for cell in 0..SIDE * SIDE {
                let mut layers = Vec::new();
                for (pixel, light) in [(RED, Vec3::X), (GREEN, Vec3::Y), (BLUE, Vec3::Z)] {
                    let z = rng.i8(-3..3);
                    let parent = if rng.u8(..100) < built_percentage { billboard } else { fixture.scene.root() };
                    let node = square.clone().at(get_center(cell).with_z(z.into())).color(color(pixel));
                    let node = fixture.scene.spawn(parent, node)?;
                    layers.push((z, node.index(), light));
                    nodes.push(node);
                }
                layers.sort_by_key(|&(z, slot_index, _)| (z, slot_index));
                expected.push(layers.iter().fold(Vec3::ZERO, |behind, &(.., light)| behind.midpoint(light)));
            }
            let image = fixture.render_and_read();
            for (cell, expected) in expected.into_iter().enumerate() {
                assert_light(at(&image, get_center(cell).x, get_center(cell).y), expected.into());
            }
            assert_eq!((fixture.stats.drawn, fixture.stats.draw_calls), (nodes.len(), draw_calls));
        }
    }
    Ok(())
}
