//! The fonts of a scene, and the layout of each text node.

use std::sync::{LazyLock, Mutex};

use super::{FontId, Text, TextLayout, Typesetter};
use crate::error::{InvalidValue, require_valid};
use crate::node::{Kind, KindTables};
use crate::parallel::lock;
use crate::tree::{NodeMap, Slot};

#[derive(Default)]
pub(crate) struct TextTable {
    pub text_layouts: NodeMap<TextLayout>,
    /// Created for the first text or font. A view locks it to rasterise glyphs.
    pub typesetter: LazyLock<Mutex<Typesetter>>,
}

impl TextTable {
    /// Validates `text`, including its font handle.
    pub fn check(&self, text: &Text) -> Result<(), InvalidValue> {
        text.check()?;
        let Some(font) = text.0.font else { return Ok(()) };
        require_valid(lock(&self.typesetter).has(font), "font", font, "a font that was added to this scene")
    }

    pub fn insert(&mut self, slot: Slot, text: &Text) {
        self.text_layouts.insert(slot, lock(&self.typesetter).lay_out(text));
    }
}

impl KindTables {
    /// Also lays out all text again, since any of it may fall back on the new font.
    pub fn add_font(&mut self, bytes: Vec<u8>) -> Result<FontId, InvalidValue> {
        let mut typesetter = lock(&self.texts.typesetter);
        let font = typesetter.add_font(bytes)?;
        for (slot, text_layout) in self.texts.text_layouts.entries_mut() {
            if let Some(Kind::Text(text)) = self.values.get(*slot) {
                *text_layout = typesetter.lay_out(text);
            }
        }
        Ok(font)
    }
}
