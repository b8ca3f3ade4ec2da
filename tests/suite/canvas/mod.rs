//! 2D.

mod order;
mod queries;
mod shapes;
mod sprites;
mod text;
mod views;

use phalanx::{Canvas, Filter, Format, Image, Node, NodeId, Shape, Sprite};

use crate::fixture::{BLACK, RenderFixture, color};

/// A fixture that looks at a canvas of 128x128 pixels, which is its `camera`.
fn create_canvas_fixture() -> RenderFixture {
    let mut fixture = RenderFixture::new();
    fixture.use_format(Format::default());
    fixture.camera = fixture.add(Node::canvas(Canvas::new()));
    fixture
}

impl RenderFixture {
    fn paint(&mut self, node: Node) -> NodeId {
        self.scene.spawn(self.camera, node).unwrap()
    }

    fn pixel(&mut self, x: u32, y: u32) -> [u8; 4] {
        self.render_and_read().pixel(x, y).unwrap()
    }
}

fn create_square(pixel: [u8; 4], side: f32) -> Node {
    Node::shape(Shape::rectangle([side; 2]).fill(color(pixel)))
}

/// A sprite of these rows of pixels, with sharp edges.
fn create_sprite<const W: usize>(rows: &[[[u8; 4]; W]]) -> Sprite {
    let image = Image::new([W as u32, rows.len() as u32], rows.as_flattened().concat()).unwrap();
    Sprite::new(image).filter(Filter::Nearest)
}

/// The area that is covered, in pixels, if all that is drawn is white.
fn measure_coverage(image: &Image) -> f32 {
    image.pixels().iter().map(|pixel| f32::from(pixel[0]) / 255.0).sum()
}

/// The left, top, right and bottom edges of what is not black.
fn measure_extent(image: &Image) -> [f32; 4] {
    let width = image.size()[0] as usize;
    let covered_pixels = image.pixels().iter().enumerate().filter(|(_, pixel)| **pixel != BLACK);
    covered_pixels
        .map(|(index, _)| ((index % width) as f32, (index / width) as f32))
        .fold([f32::MAX, f32::MAX, 0.0, 0.0], |[left, top, right, bottom], (x, y)| {
            [left.min(x), top.min(y), right.max(x + 1.0), bottom.max(y + 1.0)]
        })
}
