//! What is painted over what, and how.

use phalanx::glam::Vec4;
use phalanx::{Blend, Color, Material, Mesh, Node, SceneError, Shader, Text};

use super::{create_canvas_fixture, create_sprite, create_square};
use crate::fixture::{BLUE, GREEN, RED, RenderFixture, WHITE, at, color};

#[test]
fn a_node_is_painted_before_its_child_and_that_before_the_next_sibling() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let a = fixture.paint(Node::sprite(create_sprite(&[[RED]])).scale_xy([128.0; 2]));
    let b = fixture.paint(create_square(BLUE, 64.0));
    let letter = Text::new("I").size(2400.0).centered();
    let child =
        fixture.scene.spawn(a, Node::text(letter).color(color(GREEN)).scale_xy([1.0 / 640.0; 2]).xy([0.5; 2]))?;
    let image = fixture.render_and_read();
    assert_eq!([(10, 100), (66, 100), (62, 10)].map(|(x, y)| image.pixel(x, y).unwrap()), [RED, GREEN, BLUE]);
    assert_eq!((fixture.stats.drawn, fixture.stats.draw_calls), (3, 1));

    fixture.scene.raise(a)?;
    assert_eq!([fixture.pixel(10, 10), fixture.pixel(62, 10)], [RED, GREEN]);
    fixture.scene.lower(a)?;
    assert_eq!(fixture.pixel(62, 10), BLUE);
    fixture.scene.set_z_index(child, 1)?;
    assert_eq!([fixture.pixel(10, 10), fixture.pixel(62, 10)], [BLUE, GREEN]);
    fixture.scene.set_z_index(b, -1)?;
    assert_eq!(fixture.pixel(10, 10), RED);
    Ok(())
}

#[test]
fn children_sorted_by_y_are_reordered_as_they_move() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let field = fixture.paint(Node::group().sort_by_y());
    let [red, _] = [(RED, 9.0), (GREEN, 5.0)]
        .map(|(it, y)| fixture.scene.spawn(field, create_square(it, 30.0).xy([0.0, y])).unwrap());
    assert_eq!(fixture.pixel(20, 20), RED);
    fixture.scene.translate_xy(red, [0.0, -5.0])?;
    assert_eq!(fixture.pixel(20, 20), GREEN);
    Ok(())
}

#[test]
fn each_blend_mode_works_on_encoded_values() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    fixture.paint(create_square([200, 100, 0, 255], 128.0));
    let top = fixture.paint(Node::sprite(create_sprite(&[[[100, 200, 100, 128]]])).scale_xy([128.0; 2]));
    for (blend, expected, calls) in [
        (Blend::Alpha, [150, 150, 50, 255], 1),
        (Blend::Add, [250, 200, 50, 255], 1),
        (Blend::Multiply, [139, 89, 0, 255], 2),
        (Blend::None, [100, 200, 100, 128], 2),
    ] {
        fixture.scene.set_blend(top, blend)?;
        let pixel = fixture.pixel(9, 9);
        assert!(pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 1), "{blend:?}: {pixel:?}");
        assert_eq!(fixture.stats.draw_calls, calls);
    }
    Ok(())
}

const SWAP: &str = "fn paint(pixel: Pixel) -> vec4f {
    return select(pixel.color.bgra, pixel.parameters[1], pixel.uv.x > 0.5);
}";

#[test]
fn a_shader_changes_a_2d_node_and_a_material_and_its_parameters_are_live() -> Result<(), SceneError> {
    let shader = Shader::new(SWAP).unwrap().with_parameters([Vec4::ZERO, Vec4::ONE]);
    let (mut flat, mut deep) = (create_canvas_fixture(), RenderFixture::new());
    flat.paint(create_square(RED, 128.0).shader(shader.clone()));
    let wall = deep.node(Mesh::quad().material(Material::unlit(Color::linear(1.0, 0.0, 0.0)).shader(shader.clone())));
    deep.add(wall.scale([8.0; 3]));
    for right in [WHITE, GREEN] {
        for image in [flat.render_and_read(), deep.render_and_read()] {
            assert_eq!([at(&image, -2.0, 0.0), at(&image, 2.0, 0.0)], [BLUE, right]);
        }
        shader.set_parameters([Vec4::ZERO, Vec4::new(0.0, 1.0, 0.0, 1.0)]);
    }
    Ok(())
}

#[test]
fn a_shader_that_does_not_compile_is_an_error_that_shows_its_line() {
    for (source, line, shown) in [
        (SWAP.replace("bgra", "bgrq"), Some(2), "bgrq"),
        (SWAP.replace("select(", "select(("), Some(2), "select(("),
        (format!("{SWAP}\n@group(1) @binding(5) var<uniform> more: f32;"), Some(4), "bindings"),
        (String::new(), None, "paint"),
    ] {
        let error = Shader::new(source).unwrap_err();
        assert!(error.line() == line && error.to_string().contains(shown), "{:?}: {error}", error.line());
    }
}

#[test]
fn settings_in_2d_round_trip_and_preserve_z() -> Result<(), SceneError> {
    let mut scene = phalanx::Scene::new();
    let (root, deep) = (scene.root(), Node::group().at([7.0; 3]).scale([7.0; 3]).origin([7.0; 3]));
    let node = scene.spawn(root, deep.xy([1.0; 2]).scale_xy([1.0; 2]).origin_xy([1.0; 2]).sort_by_y().follow(root))?;
    scene.set_xy(node, [2.0; 2]).and(scene.set_scale_xy(node, [2.0; 2])).and(scene.set_origin_xy(node, [2.0; 2]))?;
    assert_eq!([scene.position(node)?, scene.scale(node)?, scene.origin(node)?], [[2.0, 2.0, 7.0].into(); 3]);
    assert_eq!((scene.sort_by_y(node)?, scene.follow(node)?, scene.shader(node)?), (true, Some(root), None));
    Ok(())
}

#[test]
fn a_lod_draws_its_first_child_and_unfilled_triangles_are_skipped() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let lod = fixture.paint(Node::lod(phalanx::Lod::new(1.0, [0.5])));
    let first = fixture.scene.spawn(lod, create_square(RED, 64.0))?;
    fixture.scene.spawn(lod, create_square(GREEN, 64.0))?;
    let corners = [[0.0, 0.0], [99.0, 0.0], [0.0, 99.0]].map(|position| phalanx::Corner::new(position, Color::WHITE));
    fixture.paint(Node::shape(phalanx::Shape::triangles(corners, None).fill(None)));
    assert_eq!((fixture.pixel(9, 9), fixture.scene.node_at(fixture.camera, [9.0; 2])?), (RED, Some(first)));
    Ok(())
}
