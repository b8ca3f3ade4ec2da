//! Text on a canvas.

mod layout;
mod table;
#[cfg_attr(not(feature = "text"), path = "no_typesetter.rs")]
mod typesetter;

use std::sync::Arc;

use glam::Vec2;

pub(crate) use layout::{GlyphImage, GlyphKey, TextLayout};
pub(crate) use table::TextTable;
pub(crate) use typesetter::Typesetter;

use crate::error::{InvalidValue, require_valid};

/// A handle to a font that a scene holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FontId(pub(crate) u64);

/// How lines are aligned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Align {
    /// On the side at which the script starts.
    #[default]
    Start,
    /// On the left.
    Left,
    /// In the middle.
    Center,
    /// On the right.
    Right,
}

/// Shaped Unicode text, in the node's colour. It stays sharp at any scale and angle.
///
/// Characters that its font lacks are taken from the scene's other fonts, in the order in which
/// they were added, and last from the built-in one. It needs the `text` feature.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Text(pub(crate) Arc<Settings>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub string: String,
    pub size: f32,
    pub font: Option<FontId>,
    pub wrap: Option<f32>,
    pub align: Align,
    pub anchor: Vec2,
}

impl Text {
    /// Text of size 16 in the built-in font, with its top left corner at the node.
    pub fn new(string: impl Into<String>) -> Self {
        let (string, align) = (string.into(), Align::Start);
        Self(Arc::new(Settings { string, size: 16.0, font: None, wrap: None, align, anchor: Vec2::ZERO }))
    }

    fn with(mut self, edit: impl FnOnce(&mut Settings)) -> Self {
        edit(Arc::make_mut(&mut self.0));
        self
    }

    /// The string.
    pub fn as_str(&self) -> &str {
        &self.0.string
    }

    /// Sets the string.
    pub fn string(self, string: impl Into<String>) -> Self {
        self.with(|it| it.string = string.into())
    }

    /// Sets the size of an em.
    pub fn size(self, size: f32) -> Self {
        self.with(|it| it.size = size)
    }

    /// Sets the font that is tried first.
    pub fn font(self, font: FontId) -> Self {
        self.with(|it| it.font = Some(font))
    }

    /// Breaks lines so that they fit this width, and aligns them within it.
    pub fn wrap(self, width: f32) -> Self {
        self.with(|it| it.wrap = Some(width))
    }

    /// Sets how its lines are aligned.
    pub fn align(self, align: Align) -> Self {
        self.with(|it| it.align = align)
    }

    /// Sets the point of its block of lines that is anchored at the node, from `[0.0, 0.0]` at the top
    /// left to `[1.0, 1.0]`.
    pub fn anchor(self, anchor: impl Into<Vec2>) -> Self {
        self.with(|it| it.anchor = anchor.into())
    }

    /// Centres each line, and anchors the centre of the block at the node.
    pub fn centered(self) -> Self {
        self.anchor([0.5; 2]).align(Align::Center)
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        let check_length = |parameter, length: f32| {
            require_valid(length > 0.0 && length <= 1e7, parameter, length, "a value > 0 and <= 10000000")
        };
        let settings = &*self.0;
        require_valid(cfg!(feature = "text"), "kind", "text", "a kind that does not need the cargo feature `text`")?;
        check_length("size", settings.size)?;
        if let Some(width) = settings.wrap {
            check_length("wrap", width)?;
        }
        require_valid(settings.anchor.is_finite(), "anchor", settings.anchor, "a finite point")
    }
}
