//! A stub for the typesetter without the `text` feature, when no text passes its check.

use super::{FontId, GlyphImage, GlyphKey, Text, TextLayout};
use crate::error::InvalidValue;

#[derive(Default)]
pub(crate) struct Typesetter;

impl Typesetter {
    pub fn add_font(&mut self, bytes: Vec<u8>) -> Result<FontId, InvalidValue> {
        let expected = "a font that this build can parse, which needs the cargo feature `text`";
        Err(InvalidValue::new("bytes", format_args!("{} bytes", bytes.len()), expected))
    }

    pub fn has(&self, _: FontId) -> bool {
        false
    }

    pub fn lay_out(&mut self, _: &Text) -> TextLayout {
        TextLayout::default()
    }

    pub fn rasterize(&mut self, _: GlyphKey) -> GlyphImage {
        GlyphImage::default()
    }
}
