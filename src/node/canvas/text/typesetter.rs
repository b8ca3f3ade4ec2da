//! Shapes and lays out text with parley, and draws glyphs with swash.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{IVec2, Vec2};
use parley::fontique::{Blob, Collection, CollectionOptions, FontInfoOverride};
use parley::{
    Alignment, FontContext, FontData, FontFamily, FontFamilyName, Layout, LayoutContext, OverflowWrap,
    PositionedLayoutItem, StyleProperty,
};
use swash::scale::{Render, ScaleContext, Scaler, Source};

use super::layout::Glyph;
use super::{Align, FontId, GlyphImage, GlyphKey, Text, TextLayout};
use crate::error::{InvalidValue, require_valid};
use crate::math::Rect;
use crate::serial::create_serial;

/// The size at which outlines are measured. swash rounds them to a 64th of a pixel.
const MEASURING_SIZE: f32 = 1024.0;

/// Each layout falls back on all of them, and their faces are numbered in 16 bits.
const MAX_FONTS: usize = 1024;

pub(crate) struct Typesetter {
    fonts: FontContext,
    /// Each file's handle, which is also the name of its family. The built-in font is last.
    families: Vec<(FontId, String)>,
    /// The files that were added.
    files: Vec<(FontId, Blob<u8>)>,
    /// The faces that layouts have used.
    faces: Vec<FontData>,
    /// The box around each outline in ems, by face and glyph.
    ink_bounds: HashMap<(u16, u16), Option<Rect>>,
    // Scratch space.
    layouts: LayoutContext<()>,
    layout: Layout<()>,
    scalers: ScaleContext,
}

impl Default for Typesetter {
    fn default() -> Self {
        // The system's fonts would make images differ from machine to machine.
        let collection = Collection::new(CollectionOptions { shared: false, system_fonts: false });
        let mut typesetter = Self {
            fonts: FontContext { collection, source_cache: Default::default() },
            families: Vec::new(),
            files: Vec::new(),
            faces: Vec::new(),
            ink_bounds: HashMap::default(),
            layouts: LayoutContext::new(),
            layout: Layout::new(),
            scalers: ScaleContext::new(),
        };
        typesetter.register(Blob::new(Arc::new(epaint_default_fonts::UBUNTU_LIGHT)));
        typesetter
    }
}

impl Typesetter {
    /// A file that was already added keeps its handle.
    pub fn add_font(&mut self, bytes: Vec<u8>) -> Result<FontId, InvalidValue> {
        if let Some((known, _)) = self.files.iter().find(|(_, file)| file.data() == bytes) {
            return Ok(*known);
        }
        let font_count = self.files.len() + 1;
        let expected = format_args!("at most {MAX_FONTS} fonts in a scene");
        require_valid(font_count <= MAX_FONTS, "bytes", format_args!("font number {font_count}"), expected)?;
        let file = Blob::new(Arc::new(bytes));
        let Some(font) = self.register(file.clone()) else {
            return Err(InvalidValue::new("bytes", format_args!("{} bytes", file.len()), "a TTF or OTF font"));
        };
        self.files.push((font, file));
        Ok(font)
    }

    fn register(&mut self, file: Blob<u8>) -> Option<FontId> {
        let id = FontId(create_serial());
        // A name of its own keeps a bold file from merging with its regular one.
        let name = id.0.to_string();
        let naming = FontInfoOverride { family_name: Some(&name), ..Default::default() };
        self.fonts.collection.register_fonts(file, Some(naming)).first()?;
        self.families.insert(self.families.len().saturating_sub(1), (id, name));
        Some(id)
    }

    pub fn has(&self, font: FontId) -> bool {
        self.families.iter().any(|(id, _)| *id == font)
    }

    pub fn lay_out(&mut self, Text(text): &Text) -> TextLayout {
        let first = self.families.iter().find(|(id, _)| Some(*id) == text.font).or(self.families.last());
        let names: Vec<_> =
            first.into_iter().chain(&self.families).map(|(_, name)| FontFamilyName::named(name)).collect();
        let mut builder = self.layouts.ranged_builder(&mut self.fonts, &text.string, 1.0, false);
        builder.push_default(StyleProperty::FontFamily(FontFamily::List(Cow::Borrowed(&names))));
        builder.push_default(StyleProperty::FontSize(text.size));
        builder.push_default(StyleProperty::OverflowWrap(OverflowWrap::BreakWord));
        let mut layout = std::mem::take(&mut self.layout);
        builder.build_into(&mut layout, &text.string);
        let alignment = match text.align {
            Align::Start => Alignment::Start,
            Align::Left => Alignment::Left,
            Align::Center => Alignment::Center,
            Align::Right => Alignment::Right,
        };
        layout.set_alignment(alignment, Default::default());
        layout.break_all_lines(text.wrap);

        let corner = -text.anchor * Vec2::new(text.wrap.unwrap_or(layout.width()), layout.height());
        let mut text_layout = TextLayout { size: text.size, ..TextLayout::default() };
        for item in layout.lines().flat_map(|line| line.items()) {
            let PositionedLayoutItem::GlyphRun(run) = item else { continue };
            let face = self.get_face_index(run.run().font());
            for glyph in run.positioned_glyphs() {
                let glyph = Glyph { face, id: glyph.id as u16, position: corner + Vec2::new(glyph.x, glyph.y) };
                let Some(Rect { min, max }) = self.get_glyph_bounds(face, glyph.id) else { continue };
                let ink_bounds = Rect { min: glyph.position + min * text.size, max: glyph.position + max * text.size };
                text_layout.ink_bounds = Some(text_layout.ink_bounds.map_or(ink_bounds, |all| all.union(ink_bounds)));
                text_layout.glyphs.push(glyph);
            }
        }
        self.layout = layout;
        text_layout
    }

    fn get_face_index(&mut self, face: &FontData) -> u16 {
        self.faces.iter().position(|known| known == face).unwrap_or_else(|| {
            self.faces.push(face.clone());
            self.faces.len() - 1
        }) as u16
    }

    fn scaler(&mut self, face: u16, size: f32) -> Option<Scaler<'_>> {
        let FontData { data, index } = &self.faces[usize::from(face)];
        let font = swash::FontRef::from_index(data.data(), *index as usize)?;
        Some(self.scalers.builder_with_id(font, [data.id(), (*index).into()]).size(size).build())
    }

    fn get_glyph_bounds(&mut self, face: u16, id: u16) -> Option<Rect> {
        if let Some(&known) = self.ink_bounds.get(&(face, id)) {
            return known;
        }
        let bounds = self.scaler(face, MEASURING_SIZE).and_then(|mut it| it.scale_outline(id)).map(|it| it.bounds());
        // A font's Y runs up.
        let corners =
            bounds.into_iter().flat_map(|it| [it.min, it.max]).map(|it| Vec2::new(it.x, -it.y) / MEASURING_SIZE);
        *self.ink_bounds.entry((face, id)).or_insert(Rect::around(corners).filter(Rect::is_proper))
    }

    pub fn rasterize(&mut self, GlyphKey { face, id, quarters, shift }: GlyphKey) -> GlyphImage {
        let offset = swash::zeno::Vector::new(f32::from(shift) / 4.0, 0.0);
        let scaler = self.scaler(face, f32::from(quarters) / 4.0);
        let image =
            scaler.and_then(|mut scaler| Render::new(&[Source::Outline]).offset(offset).render(&mut scaler, id));
        image.map_or_else(GlyphImage::default, |image| GlyphImage {
            size: [image.placement.width, image.placement.height],
            offset: IVec2::new(image.placement.left, -image.placement.top),
            coverage: image.data,
        })
    }
}
