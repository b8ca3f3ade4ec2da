//! Text.

use phalanx::glam::Vec2;
use phalanx::{Align, Blend, Node, Rect, Scene, SceneError, Text};

use super::{create_canvas_fixture, create_square, measure_coverage, measure_extent};
use crate::fixture::{GREEN, count_differing_pixels};

fn get_rect(scene: &mut Scene, text: Text) -> Rect {
    let node = scene.spawn(scene.root(), Node::text(text)).unwrap();
    scene.local_rect(node).unwrap().unwrap()
}

#[test]
fn a_label_centred_by_its_bounds_is_centred_and_they_enclose_its_ink() -> Result<(), SceneError> {
    for string in ["jumpy", "Åg\nTwo", "  _,  "] {
        let mut fixture = create_canvas_fixture();
        let label = fixture.paint(Node::text(Text::new(string).size(36.0)).xy([64.0; 2]));
        fixture.scene.set_origin_xy(label, fixture.scene.local_rect(label)?.unwrap().center())?;
        let (Rect { min, max }, drawn) =
            (fixture.scene.world_rect(label)?.unwrap(), measure_extent(&fixture.render_and_read()));
        assert!(min.midpoint(max).abs_diff_eq(Vec2::splat(64.0), 1e-3));
        // Glyphs are aligned to whole pixels, and affect each pixel that they overlap.
        assert!(
            drawn.iter().zip([min.x, min.y, max.x, max.y]).all(|(a, b)| (a - b).abs() <= 1.5),
            "{drawn:?} {min} {max}"
        );
    }
    Ok(())
}

#[test]
fn a_thousand_bars_each_followed_by_a_label_are_one_draw_call() {
    let mut fixture = create_canvas_fixture();
    for number in 0..1000_u16 {
        let position = [f32::from(number % 40) * 3.0, f32::from(number / 40) * 4.0];
        fixture
            .paint(create_square(GREEN, 3.0).xy(position).blend([Blend::Alpha, Blend::Add][usize::from(number % 2)]));
        fixture.paint(Node::text(Text::new(number.to_string())).xy(position));
    }
    fixture.render_and_read();
    assert_eq!((fixture.stats.drawn, fixture.stats.draw_calls), (2000, 1));
    fixture.render_and_read();
    assert_eq!(fixture.stats.uploaded_bytes, 0);
    fixture.scene.advance(1.0).unwrap();
    fixture.render_and_read();
    assert_eq!(fixture.stats.uploaded_bytes, 0, "nothing on it follows the clock");
}

#[test]
fn text_is_kerned_wrapped_and_aligned() {
    let mut scene = Scene::new();
    let mut rect = |text: Text| get_rect(&mut scene, text.size(100.0));
    let [kerned, apart] = ["AVAVA", "AAAVV"].map(|string| rect(Text::new(string)).size().x);
    assert!(kerned < apart - 5.0);
    let words = Text::new("one two three four").wrap(500.0);
    let [left, middle, right] =
        [Align::Left, Align::Center, Align::Right].map(|align| rect(words.clone().align(align)));
    assert!(
        left.size().x <= 500.0 && left.size().y > 150.0 && left.min.x < 12.0 && right.max.x > 488.0,
        "{left:?} {right:?}"
    );
    assert!((middle.center().x - 250.0).abs() < 8.0);
    let lines = rect(Text::new("i\nmmm").centered());
    assert!(lines.center().x.abs() < 8.0, "{lines:?}");
}

#[test]
fn right_to_left_text_runs_from_the_right() {
    let [overridden, reversed] = ["\u{202e}HIM", "MIH"].map(|string| {
        let mut fixture = create_canvas_fixture();
        fixture.paint(Node::text(Text::new(string).size(40.0)));
        fixture.render_and_read()
    });
    assert!(measure_coverage(&reversed) > 100.0 && count_differing_pixels(&overridden, &reversed, 0) == 0);
}

#[test]
fn hebrew_runs_from_the_right_and_arabic_letters_join() {
    let [hebrew, forced, joined, apart] = ["אבג", "\u{202d}גבא", "ببب", "ب\u{200c}ب\u{200c}ب"].map(|string| {
        let mut fixture = create_canvas_fixture();
        fixture.scene.add_font(dejavu::sans::regular()).unwrap();
        fixture.paint(Node::text(Text::new(string).size(40.0)));
        fixture.render_and_read()
    });
    assert!(measure_coverage(&hebrew) > 300.0 && count_differing_pixels(&hebrew, &forced, 0) == 0);
    let empty_columns = |image: &phalanx::Image| {
        let [left, _, right, _] = measure_extent(image).map(|edge| edge as u32);
        (left..right).filter(|&x| (0..128).all(|y| image.pixel(x, y).unwrap()[0] == 0)).count()
    };
    assert!(empty_columns(&joined) == 0 && empty_columns(&apart) >= 2);
}

#[test]
fn a_loaded_font_is_used_when_selected_and_as_a_fallback() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    // The built-in font has no full block.
    fixture.paint(Node::text(Text::new("█").size(50.0)));
    let missing = measure_coverage(&fixture.render_and_read());
    let hack = fixture.scene.add_font(epaint_default_fonts::HACK_REGULAR)?;
    assert!(measure_coverage(&fixture.render_and_read()) > 1500.0 && missing < 700.0);
    let width = |scene: &mut Scene, text: Text| get_rect(scene, text).size().x;
    assert!(
        width(&mut fixture.scene, Text::new("iiii").font(hack)) > 2.0 * width(&mut fixture.scene, Text::new("iiii"))
    );
    assert!(fixture.scene.add_font(*b"not a font").is_err());
    let mut other = Scene::new();
    assert!(other.spawn(other.root(), Node::text(Text::new("a").font(hack))).is_err());
    Ok(())
}

#[test]
fn text_stays_sharp_when_scaled_and_rotated() -> Result<(), SceneError> {
    let mut fixture = create_canvas_fixture();
    let label = fixture.paint(Node::text(Text::new("x").size(120.0).centered()).xy([64.0; 2]));
    fixture.scene.set_text(label, "B")?;
    let grey = |image: &phalanx::Image| image.pixels().iter().filter(|pixel| (32..224).contains(&pixel[0])).count();
    let native = fixture.render_and_read();
    fixture.scene.set(label, Text::new("B").size(6.0).centered())?;
    fixture.scene.set_scale_xy(label, [20.0; 2])?;
    fixture.scene.set_angle(label, 0.5)?;
    let turned = fixture.render_and_read();
    assert!(
        (measure_coverage(&turned) / measure_coverage(&native) - 1.0).abs() < 0.03 && grey(&turned) < 2 * grey(&native)
    );
    fixture.scene.set_scale_xy(label, [0.0; 2])?;
    assert_eq!(measure_coverage(&fixture.render_and_read()), 0.0);
    Ok(())
}
