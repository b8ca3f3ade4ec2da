//! Sprites and the atlas.

use std::assert_matches;

use phalanx::{Color, Filter, Image, Node, Rect, SceneError, Sprite};

use super::{create_canvas_fixture, create_sprite, measure_extent};
use crate::fixture::{BLACK, BLUE, GREEN, RED, WHITE, color, count_differing_pixels};

#[test]
fn a_negative_scale_is_a_mirror_image_and_so_is_a_flip() {
    let sprite = create_sprite(&[[RED, GREEN], [BLUE, WHITE]]).centered();
    let [plain, scaled, flipped] = [(sprite.clone(), 9.0), (sprite.clone(), -9.0), (sprite.flip(true, false), 9.0)]
        .map(|(sprite, x)| {
            let mut fixture = create_canvas_fixture();
            fixture.paint(Node::sprite(sprite).xy([64.0; 2]).scale_xy([x, 9.0]));
            fixture.render_and_read()
        });
    assert_eq!(
        (measure_extent(&plain), plain.pixel(60, 60), plain.pixel(60, 70)),
        ([55.0, 55.0, 73.0, 73.0], Some(RED), Some(BLUE))
    );
    assert!((0..128).all(|x| (0..128).all(|y| scaled.pixel(x, y) == plain.pixel(127 - x, y))));
    assert_eq!(count_differing_pixels(&scaled, &flipped, 0), 0);
}

#[test]
fn no_pixel_bleeds_in_from_around_a_cell() {
    let (mut fixture, mut random) = (create_canvas_fixture(), fastrand::Rng::with_seed(1));
    let is_inside = |x, y| (4..8).contains(&x) && (4..8).contains(&y);
    let sheet = Image::from_fn([12; 2], |x, y| Color::hex(if is_inside(x, y) { 0x00ff00 } else { 0xff00ff })).unwrap();
    let cell = Sprite::new(sheet).cell([4; 2], [4; 2]);
    for number in 0..400 {
        let sprite = cell.clone().filter([Filter::Smooth, Filter::Nearest][number % 2]);
        let sprite = if number % 3 == 0 { sprite.repeat(Rect::new([-1.3, 0.7], [9.0, 7.5])) } else { sprite };
        let position = [random.f32() * 128.0, random.f32() * 128.0];
        fixture.paint(
            Node::sprite(sprite)
                .xy(position)
                .scale_xy([0.2 + 2.0 * random.f32(); 2])
                .angle(random.f32() * (number % 4) as f32),
        );
    }
    let image = fixture.render_and_read();
    assert!(image.pixels().iter().all(|pixel| [GREEN, BLACK].contains(pixel)) && image.pixels().contains(&GREEN));
}

#[test]
fn a_sprite_is_tinted_smoothed_and_repeated() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let sprite = create_sprite(&[[BLACK, WHITE]]);
    let node = fixture.paint(Node::sprite(sprite.clone().filter(Filter::Smooth)).scale_xy([3.0; 2]));
    assert_eq!([fixture.pixel(1, 0)[0], fixture.pixel(2, 0)[0], fixture.pixel(3, 0)[0]], [0, 85, 170]);
    fixture.scene.set(node, sprite.repeat(Rect::new([-1.0, 0.0], [5.0, 3.0])))?;
    fixture.scene.set_tint(fixture.camera, Color::hex(0x804020))?;
    let (image, brown) = (fixture.render_and_read(), [0x80, 0x40, 0x20, 255]);
    assert_eq!([1, 4, 7, 10, 13, 16].map(|x| image.pixel(x, 8).unwrap()), [brown, BLACK, brown, BLACK, brown, BLACK]);
    Ok(())
}

#[test]
fn a_transparent_pixel_shows_the_background_among_opaque_sprites() {
    let mut fixture = create_canvas_fixture();
    fixture.paint(Node::sprite(create_sprite(&[[RED, RED]])));
    fixture.paint(Node::sprite(create_sprite(&[[GREEN, [0; 4]]])));
    assert_eq!([fixture.pixel(0, 0), fixture.pixel(1, 0)], [GREEN, RED]);
}

#[test]
fn sprite_frames_follow_the_rows_of_a_sheet_from_their_start_time() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let sheet = create_sprite(&[[WHITE, RED], [GREEN, BLUE]]).cell([1, 0], [1, 1]);
    fixture.scene.advance(7.3)?;
    fixture.paint(Node::sprite(sheet.clone().looping(3, 10.0)));
    fixture.paint(Node::sprite(sheet.clone().once(3, 10.0)).xy([1.0, 0.0]));
    for expected in [[RED, RED], [GREEN, GREEN], [BLUE, BLUE], [RED, BLUE]] {
        assert_eq!([fixture.pixel(0, 0), fixture.pixel(1, 0)], expected);
        fixture.scene.advance(0.1)?;
    }
    for bad in [sheet.clone().looping(4, 1.0), sheet.clone().cell([1, 0], [2, 1]), sheet.cell([0; 2], [0; 2])] {
        assert_matches!(fixture.scene.spawn(fixture.camera, Node::sprite(bad)), Err(SceneError::Invalid(_)));
    }
    Ok(())
}

#[test]
fn replaced_images_share_one_draw_call_and_a_large_one_gets_its_own() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let plain = |size: [u32; 2], pixel: [u8; 4]| {
        Sprite::new(Image::new(size, pixel.repeat((size[0] * size[1]) as usize)).unwrap())
    };
    let nodes = [0.0, 1.0, 2.0].map(|x| fixture.paint(Node::group().xy([x, 0.0])));
    for round in 0..7 {
        let pixels = [0, 1, 2].map(|index| [30 * round, 80 * index, 9, 255]);
        (0..3).try_for_each(|index| fixture.scene.set_kind(nodes[index], plain([1500, 900], pixels[index]).into()))?;
        assert_eq!((&fixture.render_and_read().pixels()[..3], fixture.stats.draw_calls), (&pixels[..], 1));
    }
    fixture.paint(Node::sprite(plain([5000, 2], WHITE)).xy([-4990.0, 0.0]).color(color(RED)));
    assert_eq!((fixture.pixel(9, 1), fixture.stats.draw_calls), (RED, 2));
    Ok(())
}
