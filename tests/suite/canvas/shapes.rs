//! Shapes.

use std::f32::consts::PI;

use phalanx::glam::Vec2;
use phalanx::{Blend, Color, Corner, Image, Node, Path2d, Shader, Shape};

use super::{create_canvas_fixture, measure_coverage, measure_extent};
use crate::fixture::{BLACK, BLUE, GREEN, RED, WHITE, color};

fn create_l_shape() -> Shape {
    Shape::polygon([[0.0, 0.0], [10.0, 0.0], [10.0, 20.0], [30.0, 20.0], [30.0, 30.0], [0.0, 30.0]])
}

#[test]
fn each_shape_covers_its_area_with_antialiased_edges_under_any_transform() {
    let square =
        |path: Path2d, side: f32| path.line_to([side, -side]).line_to([side; 2]).line_to([-side, side]).close();
    for (shape, area) in [
        (Shape::rectangle([30.0, 20.0]), 600.0),
        (Shape::rectangle([30.0, 20.0]).fill(None).outline(2.0, Color::WHITE), 200.0),
        (Shape::rounded([30.0, 20.0], 8.0), 600.0 - (4.0 - PI) * 64.0),
        (Shape::circle(15.0), 225.0 * PI),
        (Shape::circle(15.0).fill(None).outline(3.0, Color::WHITE), 90.0 * PI),
        (create_l_shape(), 500.0),
        (Shape::line([[0.0, 0.0], [30.0, 0.0]], 4.0), 120.0 + 4.0 * PI),
        (Shape::path(square(square(Path2d::new([-15.0; 2]), 15.0).move_to([-5.0; 2]), 5.0)), 800.0),
        (Shape::path(Path2d::new([0.0; 2]).curve_to([0.0, 30.0], [30.0; 2], [30.0, 0.0]).close()), 540.0),
    ] {
        let mut fixture = create_canvas_fixture();
        let node = fixture.paint(Node::shape(shape.clone()).xy([64.3, 63.6]));
        for (scale, angle) in [([1.0, 1.0], 0.0), ([-1.7, 0.8], 0.6)] {
            fixture.scene.set_scale_xy(node, scale).and(fixture.scene.set_angle(node, angle)).unwrap();
            let (image, area) = (fixture.render_and_read(), area * (scale[0] * scale[1]).abs());
            assert!(
                (measure_coverage(&image) / area - 1.0).abs() < 0.02,
                "{shape:?}: {} is not {area}",
                measure_coverage(&image)
            );
            assert!(image.pixels().iter().filter(|pixel| (40..215).contains(&pixel[0])).count() > 25, "{shape:?}");
        }
    }
}

#[test]
fn subpixel_shapes_have_partial_coverage() {
    for shape in [Shape::line([[0.0, 0.0], [100.0, 0.0]], 0.2), Shape::rectangle([100.0, 0.2])] {
        let mut fixture = create_canvas_fixture();
        fixture.paint(Node::shape(shape.clone()).xy([9.0; 2]).angle(0.3));
        let area = measure_coverage(&fixture.render_and_read());
        assert!((area / 20.0 - 1.0).abs() < 0.15, "{shape:?}: {area}");
    }
}

#[test]
fn neither_a_shader_nor_replacing_paints_beyond_a_shape() {
    let opaque = Shader::new("fn paint(pixel: Pixel) -> vec4f { return vec4f(1.0); }").unwrap();
    let circle = Node::shape(Shape::circle(20.0)).xy([64.0; 2]);
    for node in [circle.clone().shader(opaque), circle.blend(Blend::None)] {
        let mut fixture = create_canvas_fixture();
        fixture.paint(super::create_square(GREEN, 128.0));
        fixture.paint(node);
        assert!(
            fixture.pixel(46, 46) == GREEN
                && (measure_coverage(&fixture.render_and_read()) / (400.0 * PI) - 1.0).abs() < 0.02
        );
    }
}

#[test]
fn a_translucent_concave_polygon_has_no_seams() {
    let mut fixture = create_canvas_fixture();
    fixture.paint(Node::shape(create_l_shape()).scale_xy([4.0; 2]).opacity(0.4));
    let image = fixture.render_and_read();
    let is_inside = |x: u32, y: u32| x < 120 && y < 120 && (x < 40 || y >= 80);
    assert!(
        (0..128)
            .all(|x| (0..128).all(|y| image.pixel(x, y).unwrap()[0].abs_diff(102 * u8::from(is_inside(x, y))) <= 1))
    );
}

#[test]
fn an_outline_straddles_the_edge() {
    for shape in [Shape::rectangle([20.0; 2]), Shape::polygon([[0.0, 0.0], [20.0, 0.0], [20.0, 20.0], [0.0, 20.0]])] {
        let mut fixture = create_canvas_fixture();
        fixture.paint(Node::shape(shape.fill(color(RED)).outline(4.0, color(GREEN))).xy([10.0; 2]));
        let image = fixture.render_and_read();
        assert_eq!([7, 8, 11, 12].map(|x| image.pixel(x, 20).unwrap()), [BLACK, GREEN, GREEN, RED]);
    }
}

#[test]
fn custom_triangles_use_their_vertex_colours_and_texture() {
    let mut fixture = create_canvas_fixture();
    let corners =
        [([0.0, 0.0], RED), ([200.0, 0.0], GREEN), ([0.0, 200.0], BLUE)].map(|(at, it)| Corner::new(at, color(it)));
    let node = fixture.paint(Node::shape(Shape::triangles(corners, None)));
    assert_eq!(fixture.pixel(39, 79), [103, 50, 101, 255]);

    let image = Image::new([2, 2], [WHITE, RED, BLUE, GREEN].concat()).unwrap();
    let mapped = [Vec2::ZERO, Vec2::X, Vec2::Y].map(|uv| Corner { position: uv * 100.0, color: Color::WHITE, uv });
    fixture.scene.set(node, Shape::triangles(mapped, Some(image.into()))).unwrap();
    assert_eq!([fixture.pixel(5, 5), fixture.pixel(85, 5), fixture.pixel(5, 85)], [WHITE, RED, BLUE]);
    assert!(measure_extent(&fixture.render_and_read())[2] <= 100.0);

    let by_uv = Shader::new("fn paint(pixel: Pixel) -> vec4f { return vec4f(pixel.uv, 0.0, 1.0); }").unwrap();
    fixture.scene.set(node, Shape::triangles(mapped, None)).and(fixture.scene.set_shader(node, by_uv)).unwrap();
    assert_eq!(fixture.pixel(59, 19), [152, 50, 0, 255]);
}

#[test]
fn empty_shapes_are_accepted_and_invalid_ones_are_rejected() {
    let mut fixture = create_canvas_fixture();
    for shape in [
        Shape::polygon([Vec2::ONE; 0]),
        Shape::polygon([Vec2::ONE; 5]),
        Shape::circle(0.0),
        Shape::rectangle([0.0, 9.0]),
    ] {
        fixture.paint(Node::shape(shape).xy([20.3; 2]));
    }
    assert_eq!(measure_coverage(&fixture.render_and_read()), 0.0);
    for shape in
        [Shape::circle(-1.0), Shape::polygon([Vec2::NAN; 3]), Shape::line([Vec2::ZERO, Vec2::X], f32::INFINITY)]
    {
        assert!(fixture.scene.spawn(fixture.camera, Node::shape(shape)).is_err());
    }
}
