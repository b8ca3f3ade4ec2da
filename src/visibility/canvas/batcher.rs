//! Converts sprites, text and particles to quads.

use std::sync::Arc;

use glam::{Affine2, Mat2, UVec2, Vec2};

use super::atlas::{Atlas, AtlasRequest, Cell};
use super::quad_transform::QuadTransform;
use super::{CanvasSelection, QuadInstance, Span, features};
use crate::asset::{Filter, Map, Picture, Pixels, Shader};
use crate::math::{Color, Rect, premultiplied_srgb};
use crate::node::{Blend, DrawEntry, GlyphKey, Kind, Space, Sprite, TextLayout};
use crate::scene::Snapshot;
use crate::tree::Slot;

/// Larger glyphs are drawn at this many pixels to the em, and enlarged.
const MAX_GLYPH_SIZE: f32 = 1024.0;

/// Text that is rotated or zoomed is drawn at this many sizes to each doubling, and shrunk to fit.
const GLYPH_SIZES_PER_OCTAVE: f32 = 6.0;

/// One camera on one target.
#[derive(Clone, Copy)]
pub(super) struct CanvasViewport {
    pub screen_from_world: Affine2,
    pub clip: Rect,
    pub target: Rect,
    pub selection: CanvasSelection,
}

/// The output of one task.
#[derive(Default)]
pub(super) struct QuadChunk {
    pub quads: Vec<QuadInstance>,
    pub spans: Vec<Span>,
    pub nodes: usize,
    pub particles: usize,
    /// Whether it would be otherwise at another time, and under another 3D camera.
    pub is_animated: bool,
    pub has_followers: bool,
    requested: Option<AtlasRequest>,
    /// Scratch space for a shape: each point on the screen, and its outward normal.
    pub points: Vec<[Vec2; 2]>,
}

impl QuadChunk {
    pub fn take_requests(&mut self) -> Option<AtlasRequest> {
        self.requested.take()
    }
}

pub(super) struct QuadBatcher<'a> {
    scene: &'a Snapshot,
    atlas: &'a Atlas,
    pub viewport: CanvasViewport,
    pub chunks: &'a mut QuadChunk,
    /// The last image looked up, by its address.
    last_picture: (usize, Option<Cell>),
    // Of the node that is being batched.
    blend: Blend,
    shader: Option<&'a Shader>,
    tint: [u16; 4],
}

impl<'a> QuadBatcher<'a> {
    pub fn new(scene: &'a Snapshot, atlas: &'a Atlas, viewport: CanvasViewport, chunks: &'a mut QuadChunk) -> Self {
        chunks.quads.clear();
        chunks.spans.clear();
        (chunks.nodes, chunks.particles, chunks.is_animated, chunks.has_followers) = (0, 0, false, false);
        Self {
            scene,
            atlas,
            viewport,
            chunks,
            last_picture: (0, None),
            blend: Blend::Alpha,
            shader: None,
            tint: [0; 4],
        }
    }

    pub fn build_quads(&mut self, mut nodes: &[DrawEntry]) {
        let scene = self.scene;
        let (kinds, layerings) = (scene.kinds(), scene.layerings());
        let states = |slot| layerings.get(slot).map_or((Blend::Alpha, None), |it| (it.blend, it.shader.as_ref()));
        while let [DrawEntry { slot, follower, .. }, rest @ ..] = nodes {
            (self.blend, self.shader) = states(*slot);
            self.chunks.has_followers |= follower.is_some();
            let camera =
                follower.map_or(Some(self.viewport.screen_from_world), |follower| self.get_follower_matrix(follower));
            let Some(Kind::Sprite(sprite)) = kinds.get(*slot) else {
                if let Some(camera) = &camera {
                    self.add_node(*slot, camera);
                }
                nodes = rest;
                continue;
            };
            // Consecutive clones of a sprite, as in a tile map, differ only in matrix and tint.
            let is_clone = |other: &&DrawEntry| {
                matches!(kinds.get(other.slot), Some(Kind::Sprite(its)) if Arc::ptr_eq(&its.0, &sprite.0))
                    && (other.follower, states(other.slot)) == (*follower, (self.blend, self.shader))
            };
            let clones;
            (clones, nodes) = nodes.split_at(1 + rest.iter().take_while(is_clone).count());
            if let Some(camera) = &camera {
                self.add_sprites(sprite, clones, camera);
            }
        }
    }

    /// Adds a node of any kind but a sprite.
    #[inline]
    fn add_node(&mut self, slot: Slot, camera: &Affine2) {
        let (scene, first_quad) = (self.scene, self.chunks.quads.len());
        let row = scene.slots().row(slot);
        self.tint = scene.color_rows()[row];
        let matrix = *camera * scene.world_rows()[row].as_affine2();
        match scene.kinds().get(slot) {
            _ if self.tint[3] == 0 => {}
            Some(Kind::Shape(shape)) => self.add_shape(shape, &matrix),
            Some(Kind::Text(_)) => scene.text_layouts().get(slot).into_iter().for_each(|it| self.add_text(it, &matrix)),
            _ => {
                self.add_particles(slot, camera, &matrix);
                return self.chunks.particles += self.chunks.quads.len() - first_quad;
            }
        }
        self.chunks.nodes += usize::from(self.chunks.quads.len() > first_quad);
    }

    /// The camera's matrix, moved so that (0, 0) is where the node that `follower` follows is seen.
    fn get_follower_matrix(&self, follower: Slot) -> Option<Affine2> {
        let (scene, CanvasSelection::Over(clip_from_world)) = (self.scene, self.viewport.selection) else {
            return None;
        };
        let target = scene.layerings().get(follower)?.follows?;
        let row = scene.slots().row(scene.slots().resolve(target)?);
        let clip = clip_from_world * scene.world_position(target).ok()?.extend(1.0);
        let translation = (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * self.viewport.target.size();
        let is_seen = scene.is_row_shown(row) && (0.0..=clip.w).contains(&clip.z);
        is_seen.then_some(Affine2 { translation, ..self.viewport.screen_from_world })
    }

    /// `color` under the node's tint, as a quad holds it.
    #[inline(always)]
    pub fn apply_tint(&self, color: Color) -> [u8; 4] {
        let linear =
            if color == Color::WHITE { self.tint } else { (color * Color::from_unorm16(self.tint)).to_unorm16() };
        premultiplied_srgb(linear)
    }

    /// Adds a quad, which shows `standalone` if its image is not in the atlas.
    #[inline(always)]
    pub fn push(&mut self, mut quad: QuadInstance, standalone: Option<&Picture>) {
        quad.mode |= self.get_mode(quad.colors[0]);
        self.chunks.quads.push(quad);
        self.extend_span(1, quad.mode, standalone);
    }

    /// The features that a quad needs for its colour and the node's blending.
    #[inline(always)]
    fn get_mode(&self, color: [u8; 4]) -> u32 {
        let tinted = if color == [u8::MAX; 4] { 0 } else { features::TINTED };
        tinted | if self.blend == Blend::Add { features::ADDED } else { 0 }
    }

    /// Accounts for the last `len` quads, which have the bits of `modes` between them.
    #[inline(always)]
    fn extend_span(&mut self, len: usize, modes: u32, standalone: Option<&Picture>) {
        let blend = if self.blend == Blend::Add { Blend::Alpha } else { self.blend };
        let (used, shader) = (modes & features::ALL, self.shader);
        match self.chunks.spans.last_mut() {
            Some(span) if (span.blend, span.shader.as_ref(), span.picture.as_ref()) == (blend, shader, standalone) => {
                (span.len, span.features) = (span.len + len, span.features | used);
            }
            _ => {
                let (corner, size) = (self.viewport.clip.min.as_uvec2(), self.viewport.clip.size().as_uvec2());
                let (clip, shader, picture) =
                    ([corner.x, corner.y, size.x, size.y], shader.cloned(), standalone.cloned());
                self.chunks.spans.push(Span { blend, shader, picture, clip, features: used, len });
            }
        }
    }

    /// The cell of `picture`, and `picture` again if it has a standalone texture.
    #[inline]
    pub fn find_cell<'p>(&mut self, picture: &'p Picture) -> Option<(Cell, Option<&'p Picture>)> {
        let image = match &picture.0 {
            Pixels::Image(image) if Atlas::fits(image.size()) => image,
            _ => return Some((Cell { size: picture.size().into(), ..Cell::default() }, Some(picture))),
        };
        if self.last_picture.0 != picture.address() {
            self.last_picture = (picture.address(), self.atlas.get_image(picture.address()));
            if self.last_picture.1.is_none() {
                self.chunks.requested.get_or_insert_default().images.push(Arc::clone(image));
            }
        }
        Some((self.last_picture.1?, None))
    }

    fn add_sprites(&mut self, sprite: &'a Sprite, nodes: &[DrawEntry], camera: &Affine2) {
        let (slots, worlds, tints) = (self.scene.slots(), self.scene.world_rows(), self.scene.color_rows());
        let (quad_transform, first_quad) =
            (QuadTransform::new(sprite.0.corners(), camera, self.viewport.clip), self.chunks.quads.len());
        let mut visible = nodes.iter().map(|node| slots.row(node.slot)).filter_map(|row| {
            Some((quad_transform.apply(&worlds[row]).filter(|_| tints[row][3] > 0)?, premultiplied_srgb(tints[row])))
        });
        // An image enters the atlas only once it is in view.
        let Some(first) = visible.next() else { return };
        let Some((template, standalone)) = self.create_sprite_template(sprite) else { return };
        let mut modes = 0;
        std::iter::once(first).chain(visible).for_each(|(points, color)| {
            let mode = template.mode | self.get_mode(color);
            self.chunks.quads.push(QuadInstance { points, colors: [color; 3], mode, ..template });
            modes |= mode;
        });
        let count = self.chunks.quads.len() - first_quad;
        self.chunks.nodes += count;
        self.extend_span(count, modes, standalone);
    }

    /// The sprite's quad without its position and colour, and its image if that has a standalone texture.
    fn create_sprite_template(&mut self, Sprite(sprite): &'a Sprite) -> Option<(QuadInstance, Option<&'a Picture>)> {
        let (picture, standalone) = self.find_cell(&sprite.picture)?;
        self.chunks.is_animated |= sprite.is_animated();
        let cell = Cell { corner: picture.corner + sprite.corner_at(self.scene.time()), size: sprite.cell, ..picture };
        let filter = if sprite.filter == Filter::Nearest { features::NEAREST } else { features::SMOOTH };
        let mut quad = create_image_quad(sprite.rect(), &Affine2::IDENTITY, cell, filter, [0; 4]);
        if let Some(area) = sprite.repeat {
            let (start, span) = (area.min.rem_euclid(sprite.cell.as_vec2()), area.size());
            (quad.mode, quad.extra) = (quad.mode | features::REPEAT, [start.x, start.y, span.x, span.y]);
        }
        Some((quad, standalone))
    }

    fn add_text(&mut self, layout: &TextLayout, matrix: &Affine2) {
        if !layout
            .ink_bounds
            .is_some_and(|bounds| bounds.transformed(matrix).widened(2.0).overlaps(&self.viewport.clip))
        {
            return;
        }
        let size = layout.size * matrix.x_axis.length().max(matrix.y_axis.length());
        // Upright text at a size of its own is drawn pixel for pixel.
        let is_exact = matrix.matrix2.abs_diff_eq(Mat2::from_diagonal(Vec2::splat(size / layout.size)), 1e-4)
            && (1.0..=128.0).contains(&size);
        let stepped = ((size.log2() * GLYPH_SIZES_PER_OCTAVE).ceil() / GLYPH_SIZES_PER_OCTAVE).exp2();
        let quarters = (4.0 * if is_exact { size } else { stepped }.clamp(1.0, MAX_GLYPH_SIZE)).round();
        let (color, padded_clip) = (self.apply_tint(Color::WHITE), self.viewport.clip.widened(2.0 * size));
        for glyph in &layout.glyphs {
            let position = matrix.transform_point2(glyph.position);
            if !padded_clip.contains(position) {
                continue;
            }
            let (glyph_matrix, shift) = if is_exact {
                let x = (position.x * 4.0).round() / 4.0;
                (Affine2::from_translation(Vec2::new(x.floor(), position.y.round())), (x - x.floor()) * 4.0)
            } else {
                (Affine2::from_mat2_translation(matrix.matrix2 * (4.0 * layout.size / quarters), position), 0.0)
            };
            let key = GlyphKey { face: glyph.face, id: glyph.id, quarters: quarters as u16, shift: shift as u16 };
            match self.atlas.get_glyph(key) {
                Some(cell) if cell.size == UVec2::ZERO => {}
                Some(cell) => {
                    let rect = Rect::new(cell.offset.as_vec2(), cell.size.as_vec2());
                    self.push(create_image_quad(rect, &glyph_matrix, cell, features::SMOOTH, color), None);
                }
                None => _ = self.chunks.requested.get_or_insert_default().glyphs.insert(key),
            }
        }
    }

    fn add_particles(&mut self, slot: Slot, camera: &Affine2, node_matrix: &Affine2) {
        let scene = self.scene;
        let Some(particles) = scene.emitters().get(slot).map(|source| &source.particles) else { return };
        self.chunks.is_animated = true;
        let settings = &particles.emitter.0;
        let texture =
            scene.meshes().at(scene.get_mesh_index(slot)).and_then(|(_, mesh)| mesh.parts[0].material.map(Map::Color));
        let picture = texture.map(|texture| Picture::from(Arc::clone(&texture.image)));
        let found = picture.as_ref().map(|picture| self.find_cell(picture));
        let (space, scale) = (
            if settings.space == Space::Local { node_matrix } else { camera },
            node_matrix.matrix2.determinant().abs().sqrt(),
        );
        self.blend = if settings.additive { Blend::Add } else { self.blend };
        for particle in particles
            .iter_ranges()
            .flat_map(|particle_range| particles.iter_positions(particle_range, scene.time()))
            .flatten()
        {
            let (size, color) = settings.sample_size_and_color(particle.w);
            let rect = Rect::new(space.transform_point2(Vec2::new(particle.x, particle.y)), Vec2::ZERO)
                .widened(size * scale / 2.0);
            match found {
                _ if particle.w >= 1.0 || !rect.overlaps(&self.viewport.clip) => {}
                Some(Some((cell, standalone))) => self.push(
                    create_image_quad(rect, &Affine2::IDENTITY, cell, features::SMOOTH, self.apply_tint(color)),
                    standalone,
                ),
                Some(None) => return,
                None => self.add_rounded_rect(rect, 0.0, &Affine2::IDENTITY, [self.apply_tint(color), [0; 4]], 0.0),
            }
        }
    }
}

#[inline(always)]
fn create_image_quad(rect: Rect, matrix: &Affine2, cell: Cell, filter: u32, color: [u8; 4]) -> QuadInstance {
    let (size, texels) = (rect.size(), cell.size.as_vec2());
    QuadInstance {
        points: [matrix.transform_point2(rect.min), matrix.x_axis * size.x, matrix.y_axis * size.y],
        colors: [color; 3],
        mode: filter | if cell.is_opaque { 0 } else { features::TRANSLUCENT } | cell.layer << 16,
        cell: cell.packed(),
        extra: [0.0, 0.0, texels.x, texels.y],
    }
}
