//! Canvases, and the 2D node kinds that they draw. Units are pixels, and Y points down.

mod builders;
mod camera;
mod draw_order;
mod layering;
mod shape;
mod sprite;
mod text;

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec2;

pub use camera::Camera2d;
pub(crate) use draw_order::DrawEntry;
pub use layering::Blend;
pub(crate) use layering::{Layering, LayeringTable};
pub(crate) use shape::Tessellation;
pub use shape::{Corner, Geometry, Path2d, PathSegment, Shape};
pub use sprite::Sprite;
pub use text::{Align, FontId, Text};
pub(crate) use text::{GlyphImage, GlyphKey, TextLayout, TextTable, Typesetter};

use super::{Kind, KindTables};
use crate::error::{InvalidValue, require_valid};
use crate::math::Rect;
use crate::tree::{Slot, Slots};

/// The root of a tree of sprites, text and shapes, which it paints depth first.
///
/// Render from the canvas itself to see it alone. Every canvas that is shown is drawn over a 3D camera's image, as a
/// HUD. With no camera of its own, its units are the target's pixels.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Canvas {
    cameras: Arc<[Camera2d]>,
    pub(crate) is_offscreen: bool,
}

impl Canvas {
    /// A canvas with (0, 0) at the top left corner of the target.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a camera. Each paints the whole canvas in order, as for a split screen or a minimap.
    pub fn camera(self, camera: Camera2d) -> Self {
        Self { cameras: self.cameras.iter().copied().chain([camera]).collect(), ..self }
    }

    /// Excludes it from the images of 3D cameras, as for one that is drawn only into a texture.
    pub fn offscreen(self) -> Self {
        Self { is_offscreen: true, ..self }
    }

    /// Its cameras, or else the one that shows the pixels of a target of `[width, height]`.
    pub fn cameras(&self, [width, height]: [u32; 2]) -> impl Iterator<Item = Camera2d> {
        let pixels = Camera2d::showing(Rect::new(Vec2::ZERO, [width as f32, height as f32]));
        self.cameras.iter().copied().chain(self.cameras.is_empty().then_some(pixels))
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        for &Camera2d { center, size, angle, viewport } in self.cameras.iter() {
            require_valid(center.is_finite(), "center", center, "a finite point")?;
            require_valid(Rect::new(center, size).is_proper(), "size", size, "a finite size > 0")?;
            require_valid(angle.is_finite(), "angle", angle, "a finite value")?;
            require_valid(viewport.is_proper(), "viewport", viewport, "a finite, non-empty rectangle")?;
        }
        Ok(())
    }
}

/// The canvas nodes of a scene.
pub(super) type CanvasTable = BTreeSet<Slot>;

impl KindTables {
    /// Whether the node is a canvas or has one as an ancestor, so that 3D views skip it.
    pub fn is_on_canvas(&self, slots: &Slots, slot: Slot) -> bool {
        !self.canvases.is_empty() && slots.walk_up(slot).any(|ancestor| self.canvases.contains(&ancestor))
    }

    /// The local bounds of a sprite, a shape or a text.
    pub fn get_local_rect(&self, slot: Slot) -> Option<Rect> {
        match self.values.get(slot)? {
            Kind::Sprite(sprite) => Some(sprite.0.rect()),
            Kind::Shape(shape) => shape.data.rect(),
            _ => self.texts.text_layouts.get(slot)?.ink_bounds,
        }
    }
}
