//! 2D cameras, HUDs and textures.

use std::f32::consts::FRAC_PI_2;

use phalanx::glam::Vec2;
use phalanx::wgpu::TextureFormat;
use phalanx::{Camera, Camera2d, Canvas, Color, Emitter, Eye, Format, Node, Rect, SceneError, Shape, Sprite};

use super::{create_canvas_fixture, create_square, measure_extent};
use crate::fixture::{BLACK, BLUE, GREEN, RED, RenderFixture, WHITE, color, count_differing_pixels};

#[test]
fn a_canvas_keeps_its_orientation_and_aspect_ratio_on_any_target() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    fixture.scene.set(fixture.camera, Canvas::new().camera(Camera2d::showing(Rect::new([0.0; 2], [100.0; 2]))))?;
    fixture.paint(Node::shape(Shape::circle(10.0).fill(Color::hex(0x808080))).xy([30.0, 10.0]));
    // The last two are those of windows.
    let formats = [
        Format::default(),
        Format::default().color(TextureFormat::Bgra8Unorm).samples(1),
        Format::default().color(TextureFormat::Bgra8UnormSrgb),
    ];
    for (size, format, [left, top]) in [
        ([200; 2], formats[0], [0.0, 0.0]),
        ([320, 200], formats[1], [60.0, 0.0]),
        ([200, 300], formats[2], [0.0, 50.0]),
    ] {
        let target = fixture.renderer.create_target(size, format).unwrap();
        let wrapped = fixture.renderer.wrap_texture(target.texture(), format).unwrap();
        for target in [target, wrapped] {
            fixture.target = target;
            let image = fixture.render_and_read();
            assert_eq!(measure_extent(&image), [left + 40.0, top, left + 80.0, top + 40.0]);
            assert_eq!(image.pixel(left as u32 + 60, top as u32 + 20), Some([128, 128, 128, 255]));
        }
    }
    Ok(())
}

#[test]
fn cameras_split_the_screen_and_convert_points_in_both_directions() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let half =
        |x: f32| Camera2d::showing(Rect::new([-16.0, -32.0], [32.0, 64.0])).viewport(Rect::new([x, 0.0], [0.5, 1.0]));
    let (upright, turned) = (half(0.0), half(0.5).angle(FRAC_PI_2));
    fixture.scene.set(fixture.camera, Canvas::new().camera(upright).camera(turned))?;
    fixture.paint(create_square(RED, 500.0));
    let image = fixture.render_and_read();
    assert_eq!(
        [(40, 100), (70, 100), (100, 100), (100, 20)].map(|(x, y)| image.pixel(x, y).unwrap()),
        [RED, BLACK, BLACK, RED]
    );
    assert!(turned.to_screen([5.0, 1.0], [128; 2]).abs_diff_eq(Vec2::new(98.0, 54.0), 1e-4));
    assert!(turned.to_world([98.0, 54.0], [128; 2]).abs_diff_eq(Vec2::new(5.0, 1.0), 1e-4));
    Ok(())
}

#[test]
fn a_hud_draws_over_3d_and_its_markers_follow_3d_nodes() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    fixture.use_format(Format::default());
    fixture.scene.set(fixture.camera, Camera::perspective(FRAC_PI_2))?;
    let wall = fixture.square().scale([99.0; 3]);
    let (hud, jet) = (fixture.add(Node::canvas(Canvas::new())), fixture.add(Node::group().at([5.0, 5.0, 0.0])));
    fixture.add(wall);
    let hidden = fixture.add(Node::canvas(Canvas::new().offscreen()));
    fixture.scene.spawn(hidden, create_square(BLUE, 128.0))?;
    fixture.scene.spawn(hud, create_square(RED, 10.0))?;
    let marker = fixture.scene.spawn(hud, Node::group().follow(jet).xy([0.0, -10.0]))?;
    fixture.scene.spawn(marker, create_square(GREEN, 2.0))?;
    assert_eq!([fixture.pixel(5, 5), fixture.pixel(96, 22), fixture.pixel(96, 32)], [RED, GREEN, WHITE]);
    fixture.scene.set_position(jet, [0.0, 0.0, 20.0])?;
    assert!(!fixture.render_and_read().pixels().contains(&GREEN));
    fixture.scene.remove(hud)?;
    assert_eq!(fixture.pixel(5, 5), WHITE);
    Ok(())
}

#[test]
fn a_sprite_shows_what_is_drawn_into_a_target() -> Result<(), SceneError> {
    for format in [Format::default(), Format::default().color(TextureFormat::Rgba16Float)] {
        let mut fixture = create_canvas_fixture();
        let (screen, inner) =
            (fixture.renderer.create_target([128; 2], format).unwrap(), fixture.add(Node::canvas(Canvas::new())));
        let shown = fixture.scene.spawn(inner, create_square([128, 64, 200, 255], 40.0))?;
        fixture.paint(Node::sprite(Sprite::new(screen.picture())));
        for y in [3.0, 50.0] {
            fixture.scene.set_xy(shown, [9.0, y])?;
            fixture.renderer.render(&mut fixture.scene, inner, &screen).unwrap();
            let direct = fixture.renderer.capture(&mut fixture.scene, inner, [128; 2]).unwrap();
            assert_eq!(
                (measure_extent(&direct), count_differing_pixels(&fixture.render_and_read(), &direct, 1)),
                ([9.0, y, 49.0, y + 40.0], 0)
            );
        }
    }
    Ok(())
}

#[test]
fn a_sprite_of_a_translucent_target_matches_one_of_its_image() -> Result<(), Box<dyn std::error::Error>> {
    let mut fixture = create_canvas_fixture();
    let (screen, glass) = (fixture.renderer.create_target([16; 2], Format::default())?, fixture.square().opacity(0.5));
    let (rear, inner) = (fixture.add(Node::camera(Camera::default())), fixture.add(Node::canvas(Canvas::new())));
    fixture.add(glass.at([0.0, 0.0, -1.0]));
    fixture.scene.spawn(inner, create_square(WHITE, 16.0).opacity(0.5))?;
    fixture.scene.set_background(phalanx::Background::Transparent)?;
    fixture.paint(create_square([128, 128, 128, 255], 64.0));
    fixture.paint(Node::sprite(Sprite::new(screen.picture())));
    for eye in [Eye::Bare(rear), inner.into(), Eye::Bare(rear)] {
        fixture.renderer.render(&mut fixture.scene, eye, &screen)?;
        assert!(fixture.pixel(8, 8)[0].abs_diff(192) <= 2, "{eye:?}");
    }
    Ok(())
}

#[test]
fn a_hud_shows_a_second_camera_and_neither_is_uploaded_again() -> Result<(), SceneError> {
    let mut fixture = RenderFixture::new();
    let (mirror, wall) = (fixture.renderer.create_target([16; 2], Format::default()).unwrap(), fixture.square());
    let rear = fixture.add(Node::camera(Camera::default()).at([50.0, 0.0, 1.0]));
    fixture.add(wall.at([50.0, 0.0, 0.0]).color(color(GREEN)));
    let [under, over] = [(); 2].map(|()| fixture.add(Node::canvas(Canvas::new())));
    fixture.scene.spawn(over, Node::sprite(Sprite::new(mirror.picture())))?;
    fixture.scene.spawn(under, create_square(RED, 64.0))?;
    for is_first in [true, false] {
        let sent = fixture.renderer.render(&mut fixture.scene, Eye::Bare(rear), &mirror).unwrap().uploaded_bytes;
        assert_eq!((fixture.pixel(8, 8), sent + fixture.stats.uploaded_bytes > 0), (GREEN, is_first));
    }
    fixture.scene.raise(under)?;
    assert_eq!(fixture.pixel(8, 8), RED);
    Ok(())
}

#[test]
fn canvas_particles_follow_the_draw_order_and_are_excluded_from_3d() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let emitter = Emitter::new()
        .burst(0.0, 20)
        .lifetime(2.0..=2.0)
        .velocity([40.0, 0.0, 0.0])
        .sizes([30.0])
        .colors([color(GREEN)]);
    fixture.paint(create_square(RED, 128.0));
    fixture.paint(Node::emitter(emitter).xy([24.0, 64.0]));
    fixture.paint(create_square(BLUE, 62.0).xy([0.0, 30.0]));
    fixture.scene.advance(1.0)?;
    assert_eq!([fixture.pixel(60, 64), fixture.pixel(66, 64), fixture.pixel(90, 64)], [BLUE, GREEN, RED]);
    assert_eq!((fixture.stats.particles, fixture.stats.draw_calls), (20, 1));
    fixture.camera = fixture.add(Node::camera(Camera::orthographic(500.0)).at([0.0, 0.0, 9.0]));
    fixture.render_and_read();
    assert_eq!(fixture.stats.particles, 20);
    Ok(())
}
