//! Packs images and glyphs into the layers of one texture.
//!
//! Entries are never evicted singly. A full atlas is rebuilt with what is in view, and as many spare layers again,
//! up to `MAX_SPARE_LAYERS`.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use etagere::{AtlasAllocator, size2};
use foldhash::HashMap;
use glam::{IVec2, UVec2};

use crate::asset::Image;
use crate::node::{GlyphImage, GlyphKey};
use crate::parallel::lock;
use crate::scene::Snapshot;

pub(crate) const ATLAS_SIDE: u32 = 2048;

/// Each takes 16 MiB, and a device may allow as few as 256 in all.
const MAX_SPARE_LAYERS: usize = 8;

/// A rectangle of the atlas. One of no size holds nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    pub corner: UVec2,
    pub size: UVec2,
    pub layer: u32,
    pub is_opaque: bool,
    /// From a glyph's position to its corner.
    pub offset: IVec2,
}

impl Cell {
    /// Its corner and its size.
    #[inline]
    pub fn packed(&self) -> [u16; 4] {
        [self.corner.x, self.corner.y, self.size.x, self.size.y].map(|number| number as u16)
    }
}

/// The images and glyphs that batching did not find in the atlas.
#[derive(Debug, Default)]
pub(super) struct AtlasRequest {
    pub images: Vec<Arc<Image>>,
    pub glyphs: BTreeSet<GlyphKey>,
}

#[derive(Default)]
pub(crate) struct Atlas {
    layers: Vec<AtlasAllocator>,
    /// By address, which the weak handle keeps from passing to another image.
    images: HashMap<usize, (Weak<Image>, Cell)>,
    glyphs: HashMap<GlyphKey, Cell>,
    /// The pixels that the GPU does not have yet, multiplied by their alpha.
    pub pending: Vec<(Cell, Vec<[u8; 4]>)>,
    /// Whether layers may be added, which they may only while all that it holds is pending.
    is_fresh: bool,
}

impl Atlas {
    pub fn fits(size: [u32; 2]) -> bool {
        size.iter().all(|side| side + 2 <= ATLAS_SIDE)
    }

    pub fn layer_count(&self) -> u32 {
        self.layers.len() as u32
    }

    #[inline]
    pub(super) fn get_image(&self, address: usize) -> Option<Cell> {
        self.images.get(&address).map(|&(_, cell)| cell)
    }

    #[inline]
    pub(super) fn get_glyph(&self, key: GlyphKey) -> Option<Cell> {
        self.glyphs.get(&key).copied()
    }

    /// Adds all that is requested, or else clears the atlas so that all will be requested again.
    pub(super) fn add(&mut self, requested: AtlasRequest, scene: &Snapshot) {
        if self.try_add(requested, scene).is_none() {
            *self = Self { is_fresh: true, ..Self::default() };
        }
    }

    fn try_add(&mut self, AtlasRequest { images, glyphs }: AtlasRequest, scene: &Snapshot) -> Option<()> {
        for image in images {
            let address = Arc::as_ptr(&image).addr();
            if !self.images.contains_key(&address) {
                let cell = self.store(image.size().into(), IVec2::ZERO, premultiply_pixels(&image))?;
                self.images.insert(address, (Arc::downgrade(&image), cell));
            }
        }
        for key in glyphs {
            if !self.glyphs.contains_key(&key) {
                let cell = self.store_glyph(lock(scene.typesetter()).rasterize(key))?;
                self.glyphs.insert(key, cell);
            }
        }
        Some(())
    }

    /// With a clear border, so that its edges are smooth when it is rotated.
    fn store_glyph(&mut self, GlyphImage { size, offset, coverage }: GlyphImage) -> Option<Cell> {
        if coverage.is_empty() || !Self::fits(size) {
            return Some(Cell::default());
        }
        let (size, width) = (UVec2::from(size) + 2, size[0] as usize);
        let mut pixels = vec![[0; 4]; size.element_product() as usize];
        for (row, coverage) in pixels.chunks_mut(width + 2).skip(1).zip(coverage.chunks(width)) {
            row[1..].iter_mut().zip(coverage).for_each(|(pixel, &alpha)| *pixel = [alpha; 4]);
        }
        self.store(size, offset - 1, pixels)
    }

    fn store(&mut self, size: UVec2, offset: IVec2, pixels: Vec<[u8; 4]>) -> Option<Cell> {
        let allocate = |layer: &mut AtlasAllocator| layer.allocate(size2(size.x as i32, size.y as i32));
        let (layer, allocation) = loop {
            match (0..).zip(&mut self.layers).find_map(|(number, layer)| Some((number, allocate(layer)?))) {
                Some(found) => break found,
                None if self.is_fresh => self.add_layer(),
                None => return None,
            }
        };
        let corner = IVec2::from(allocation.rectangle.min.to_array()).as_uvec2();
        let cell = Cell { corner, size, layer, is_opaque: pixels.iter().all(|pixel| pixel[3] == u8::MAX), offset };
        self.pending.push((cell, pixels));
        Some(cell)
    }

    fn add_layer(&mut self) {
        self.layers.push(AtlasAllocator::new(size2(ATLAS_SIDE as i32, ATLAS_SIDE as i32)));
    }

    /// Call this once a frame has no more requests.
    pub(super) fn reserve_spare_layers(&mut self) {
        if std::mem::take(&mut self.is_fresh) {
            (0..self.layers.len().min(MAX_SPARE_LAYERS)).for_each(|_| self.add_layer());
        }
    }
}

pub(crate) fn premultiply_pixels(image: &Image) -> Vec<[u8; 4]> {
    let multiply = |channel: u8, alpha: u8| ((u16::from(channel) * u16::from(alpha) + 127) / 255) as u8;
    image.pixels().iter().map(|&[r, g, b, a]| [multiply(r, a), multiply(g, a), multiply(b, a), a]).collect()
}
