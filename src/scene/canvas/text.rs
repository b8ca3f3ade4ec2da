//! Fonts and labels.

use crate::node::{FontId, Text};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// # Text
impl Scene {
    /// Adds a font from the bytes of a TTF or OTF file. All text can then fall back on it, so it stays as long as
    /// the scene. The same bytes again give the same handle.
    pub fn add_font(&mut self, bytes: impl Into<Vec<u8>>) -> Result<FontId, SceneError> {
        let font = self.content.kinds.add_font(bytes.into())?;
        self.tree.touch();
        Ok(font)
    }

    /// Sets a text node's string. Only that node is laid out again, and only if it differs.
    pub fn set_text(&mut self, node: NodeId, string: impl AsRef<str>) -> Result<(), SceneError> {
        let (text, string) = (self.get::<Text>(node)?, string.as_ref());
        if text.as_str() == string { Ok(()) } else { self.set(node, text.string(string)) }
    }
}
