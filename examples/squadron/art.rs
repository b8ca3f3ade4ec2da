//! All the game's art, drawn in code.

use phalanx::glam::{Vec2, Vec3};
use phalanx::{Color, Emitter, Image, ImageSizeError, Node, NodeId, Scene, SceneError, Shape, Sprite};

/// Smooth noise from 0 to 1, which repeats over the unit square.
fn noise(point: Vec2, seed: u64) -> f32 {
    let octave = |cells: u64| {
        let at = point * cells as f32;
        let corner = |x: u64, y: u64| {
            let number = (at.x as u64 + x) % cells + (at.y as u64 + y) % cells * 131 + cells * 17_161;
            fastrand::Rng::with_seed(number * 7919 + seed).f32()
        };
        let blend = at.fract().map(|part| part * part * (3.0 - 2.0 * part));
        let row = |y| corner(0, y) + (corner(1, y) - corner(0, y)) * blend.x;
        row(0) + (row(1) - row(0)) * blend.y
    };
    (0..5).map(|level| octave(4 << level) / (2 << level) as f32).sum::<f32>() / 0.97
}

fn tile(side: u32, seed: u64, color: impl Fn(f32, f32) -> Color) -> Result<Sprite, ImageSizeError> {
    let height = |x: u32, y: u32| noise(Vec2::new(x as f32, y as f32) / side as f32, seed);
    Ok(Sprite::new(Image::from_fn([side; 2], |x, y| color(height(x, y), height(x + 2, y + 2) - height(x, y)))?))
}

pub fn islands() -> Result<Sprite, ImageSizeError> {
    const BANDS: [(f32, u32); 7] = [
        (0.0, 0x0b3560),
        (0.45, 0x125a8c),
        (0.585, 0x3fb8c4),
        (0.595, 0xf0e2ae),
        (0.61, 0xe2cf90),
        (0.62, 0x5fa548),
        (1.0, 0x0f3d1e),
    ];
    tile(960, 3, |height, slope| {
        let above = BANDS.partition_point(|band| band.0 <= height).min(BANDS.len() - 1);
        let ((from, low), (to, high)) = (BANDS[above - 1], BANDS[above]);
        let light = if height > 0.61 { 1.0 + 40.0 * slope } else { 1.0 };
        Color::hex(low).lerp(Color::hex(high), (height - from) / (to - from)) * light
    })
}

pub fn clouds() -> Result<Sprite, ImageSizeError> {
    tile(400, 11, |height, _| Color::WHITE.with_alpha(((height - 0.56) * 3.5).clamp(0.0, 0.75)))
}

/// A jet that points up, with its shadow and its exhaust. Returns the node of its hull.
pub fn jet(scene: &mut Scene, parent: NodeId, livery: Color) -> Result<NodeId, SceneError> {
    let half = [
        [0.0, -30.0],
        [4.0, -18.0],
        [6.0, -6.0],
        [27.0, 12.0],
        [27.0, 17.0],
        [7.0, 13.0],
        [6.0, 19.0],
        [13.0, 26.0],
        [3.0, 25.0],
    ];
    let hull = Shape::polygon(half.into_iter().chain(half[1..].iter().rev().map(|&[x, y]| [-x, y])));
    scene.spawn(
        parent,
        Node::shape(hull.clone().fill(Color::BLACK.with_alpha(0.22))).xy([14.0, 26.0]).scale_xy([0.8; 2]),
    )?;
    let flame =
        Emitter::new().rate(70.0).lifetime(0.15..=0.25).velocity(Vec3::Y * 160.0).spread(12.0).sizes([13.0, 4.0]);
    let flame = flame.colors([Color::hex(0xffd070), Color::hex(0xff4010).with_alpha(0.0)]).additive();
    scene.spawn(parent, Node::emitter(flame).xy([0.0, 26.0]))?;
    let hull = scene.spawn(parent, Node::shape(hull.fill(livery).outline(1.5, livery * 0.12)))?;
    scene.spawn(hull, Node::shape(Shape::line([[0.0, -8.0], [0.0, 20.0]], 4.0)).color(livery * 0.55))?;
    scene.spawn(
        hull,
        Node::shape(Shape::circle(3.0).fill(Color::hex(0x12304a))).xy([0.0, -11.0]).scale_xy([1.0, 2.2]),
    )?;
    for x in [-17.0, 17.0] {
        scene.spawn(hull, Node::shape(Shape::circle(2.5)).xy([x, 10.0]))?;
    }
    Ok(hull)
}

pub fn bullet(color: Color) -> Shape {
    Shape::rounded([4.0, 14.0], 2.0).outline(2.0, color)
}

pub fn explosion(size: f32) -> Emitter {
    let fire = [
        Color::hex(0xfff4c0),
        Color::hex(0xff8a20),
        Color::hex(0x502820).with_alpha(0.6),
        Color::BLACK.with_alpha(0.0),
    ];
    let blast =
        Emitter::new().burst(0.0, (50.0 * size) as u32).lifetime(0.3 * size..=0.9 * size).spread(280.0).drag(5.0);
    blast.sizes([22.0 * size, 34.0 * size]).colors(fire)
}
