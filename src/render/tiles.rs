//! Splits an image of any size into tiles that every device can draw, and puts their pixels together.
//!
//! All tiles share one draw list and one set of shadow maps. Only the projection differs, so no seam shows.

use glam::{Mat4, UVec2, Vec2, Vec3};

use super::RenderError;
use crate::asset::Image;

/// With four samples, a tile of this side takes 600 MB.
const MAX_TILE_SIDE: u32 = 4096;

/// The part of an image that one pass draws. It may extend past the right and bottom edges.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Tile {
    pub image_size: UVec2,
    pub corner: UVec2,
    pub size: UVec2,
    /// Where it is drawn in its target.
    pub viewport_corner: UVec2,
}

impl Tile {
    pub fn whole(size: [u32; 2]) -> Self {
        Self { image_size: size.into(), corner: UVec2::ZERO, size: size.into(), viewport_corner: UVec2::ZERO }
    }

    /// The fewest tiles of one size that cover an image, row by row.
    pub fn covering(size: [u32; 2], limits: &wgpu::Limits) -> Result<Vec<Self>, RenderError> {
        Image::check_size(size)?;
        let side = MAX_TILE_SIDE.min(limits.max_texture_dimension_2d);
        let (image_size, counts) = (UVec2::from(size), UVec2::from(size.map(|whole| whole.div_ceil(side))));
        let size = (image_size + counts - 1) / counts;
        Ok(crate::asset::iter_grid_coordinates(counts)
            .map(|coordinates| Self { image_size, corner: coordinates * size, size, viewport_corner: UVec2::ZERO })
            .collect())
    }

    /// From the image's clip space to the tile's.
    pub fn get_crop_matrix(&self) -> Mat4 {
        let [image_size, corner, size] = [self.image_size, self.corner, self.size].map(|it| it.as_vec2());
        let size = size.max(Vec2::ONE);
        let shift = (image_size - size - 2.0 * corner) / size * Vec2::new(1.0, -1.0);
        Mat4::from_translation(shift.extend(0.0)) * Mat4::from_scale(Vec3::from((image_size / size, 1.0)))
    }

    /// A scissor in the image as one in the tile, unless nothing is left of it.
    pub fn scissor(&self, [x, y, width, height]: [u32; 4]) -> Option<[u32; 4]> {
        let [min, max] =
            [[x, y], [x + width, y + height]].map(|it| UVec2::from(it).saturating_sub(self.corner).min(self.size));
        min.cmplt(max).all().then(|| [min.x, min.y, max.x - min.x, max.y - min.y])
    }

    /// Adds the tile's texels to those of the tiles before it.
    pub fn paste<T: bytemuck::Pod>(&self, texels: Vec<T>, image: &mut Vec<T>) -> Result<(), RenderError> {
        if self.size == self.image_size {
            *image = texels;
            return Ok(());
        }
        if image.is_empty() {
            let len = self.image_size.element_product() as usize;
            *image = bytemuck::allocation::try_zeroed_vec(len).map_err(|()| RenderError::OutOfMemory)?;
        }
        for (row, tile_row) in (0..).zip(texels.chunks(self.size.x as usize)) {
            self.paste_row(row, tile_row, image);
        }
        Ok(())
    }

    /// Copies what lies within the image of one row of the tile.
    pub fn paste_row<T: Copy>(&self, row: u32, texels: &[T], image: &mut [T]) {
        let corner = self.corner + UVec2::Y * row;
        if corner.y < self.image_size.y {
            let width = self.size.x.min(self.image_size.x - corner.x) as usize;
            let first = corner.y as usize * self.image_size.x as usize + corner.x as usize;
            image[first..][..width].copy_from_slice(&texels[..width]);
        }
    }
}
