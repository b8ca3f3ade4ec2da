//! Text once it has been laid out.

use glam::{IVec2, Vec2};

use crate::math::Rect;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Glyph {
    /// Among the typesetter's faces.
    pub face: u16,
    pub id: u16,
    /// On its baseline.
    pub position: Vec2,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct TextLayout {
    /// Those that have any ink.
    pub glyphs: Vec<Glyph>,
    pub size: f32,
    /// Around their outlines.
    pub ink_bounds: Option<Rect>,
}

/// One glyph at one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct GlyphKey {
    pub face: u16,
    pub id: u16,
    /// Quarters of a pixel to the em.
    pub quarters: u16,
    /// Quarters of a pixel of horizontal subpixel offset.
    pub shift: u16,
}

#[derive(Debug, Default)]
pub(crate) struct GlyphImage {
    pub size: [u32; 2],
    /// From the glyph's position to its top left corner.
    pub offset: IVec2,
    pub coverage: Vec<u8>,
}
