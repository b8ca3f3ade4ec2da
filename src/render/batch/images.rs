//! A batch's pending readback, and its images in memory.

use std::fmt;

use bytemuck::Pod;
use glam::Vec3;

use super::{BatchStrip, ViewTile};
use crate::asset::Image;
use crate::render::gpu::device::Gpu;
use crate::render::gpu::readback::{Premultiplication, Texels};
use crate::render::{FrameStats, RenderError};
use crate::visibility::CameraMatrices;

/// The images of a batch. Each array runs `[view, row, column]`, from the top row, and is empty if the
/// [format](crate::BatchFormat) left it out.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct BatchImages {
    /// The width and the height of each view.
    pub size: [u32; 2],
    /// For each view.
    pub cameras: Vec<CameraMatrices>,
    /// sRGB, with straight alpha.
    pub color: Vec<[u8; 4]>,
    /// [Segmentation ids](crate::Scene::segmentation_id), or 0 for nothing.
    pub ids: Vec<u32>,
    /// The distance from the camera along its axis, or infinity for nothing.
    pub depths: Vec<f32>,
    /// Unit normals in the world, of the side that is seen and before any normal map, or zero for nothing.
    pub normals: Vec<Vec3>,
    /// The sums over all views and passes.
    pub stats: FrameStats,
}

impl BatchImages {
    /// A copy of the colour of one view, if there is one.
    pub fn to_image(&self, view: usize) -> Option<Image> {
        let pixels = self.color.chunks(count_pixels(self.size)).nth(view)?;
        Image::new(self.size, pixels.as_flattened().to_vec()).ok()
    }
}

impl fmt::Debug for BatchImages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchImages")
            .field("views", &self.cameras.len())
            .field("size", &self.size)
            .finish_non_exhaustive()
    }
}

fn count_pixels([width, height]: [u32; 2]) -> usize {
    width as usize * height as usize
}

/// A larger batch is copied out as it is drawn, so that it is never in memory twice.
const MAX_PENDING_PIXELS: usize = 1 << 24;

/// One kind of image, for all views.
struct PendingArray<T> {
    /// Empty until a strip has been copied into it.
    values: Vec<T>,
    len: usize,
    /// The texels of each strip, with the tiles that it holds from top to bottom.
    strips: Vec<(Texels<T>, Vec<ViewTile>)>,
    pending_pixel_count: usize,
}

impl<T: Pod> PendingArray<T> {
    fn new(len: usize) -> Self {
        Self { values: Vec::new(), len, strips: Vec::new(), pending_pixel_count: 0 }
    }

    fn start_read(
        &mut self,
        gpu: &Gpu,
        texture: Option<&wgpu::Texture>,
        tiles: &[ViewTile],
    ) -> Result<(), RenderError> {
        let Some(texture) = texture else { return Ok(()) };
        if self.pending_pixel_count >= MAX_PENDING_PIXELS {
            self.copy_strips()?;
        }
        self.strips.push((Texels::start(gpu, texture)?, tiles.into()));
        self.pending_pixel_count += count_pixels([texture.width(), texture.height()]);
        Ok(())
    }

    fn copy_strips(&mut self) -> Result<(), RenderError> {
        if self.values.is_empty() && !self.strips.is_empty() {
            self.values = bytemuck::allocation::try_zeroed_vec(self.len).map_err(|()| RenderError::OutOfMemory)?;
        }
        self.pending_pixel_count = 0;
        self.strips.drain(..).try_for_each(|(texels, tiles)| {
            let mut rows = tiles.iter().flat_map(|it| (0..it.tile.size.y).map(move |row| (it, row)));
            texels.visit_rows(|texels| {
                if let Some((ViewTile { view, tile, .. }, row)) = rows.next() {
                    tile.paste_row(row, texels, &mut self.values[view * count_pixels(tile.image_size.into())..]);
                }
            })
        })
    }

    fn wait(mut self) -> Result<Vec<T>, RenderError> {
        self.copy_strips().map(|()| self.values)
    }
}

/// The pending readback of a batch, which [`Renderer::start_batch`](crate::Renderer::start_batch) has asked for.
#[must_use]
pub struct PendingBatch {
    size: [u32; 2],
    cameras: Vec<CameraMatrices>,
    premultiplication: Premultiplication,
    color: PendingArray<[u8; 4]>,
    ids: PendingArray<u32>,
    depths: PendingArray<f32>,
    normals: PendingArray<[f32; 4]>,
    stats: FrameStats,
}

impl PendingBatch {
    pub(super) fn new(size: [u32; 2], cameras: Vec<CameraMatrices>, premultiplication: Premultiplication) -> Self {
        let len = cameras.len() * count_pixels(size);
        Self {
            size,
            cameras,
            premultiplication,
            color: PendingArray::new(len),
            ids: PendingArray::new(len),
            depths: PendingArray::new(len),
            normals: PendingArray::new(len),
            stats: FrameStats::default(),
        }
    }

    /// Asks for what `strip` holds now, which drawing `tiles` has put there with these `stats`.
    pub(super) fn start_read(
        &mut self,
        gpu: &Gpu,
        strip: &BatchStrip,
        tiles: &[ViewTile],
        stats: FrameStats,
    ) -> Result<(), RenderError> {
        self.stats = self.stats.plus(stats);
        self.color.start_read(gpu, strip.color.as_ref(), tiles)?;
        self.ids.start_read(gpu, strip.ids.as_ref(), tiles)?;
        self.depths.start_read(gpu, strip.depths.as_ref(), tiles)?;
        self.normals.start_read(gpu, strip.normals.as_ref(), tiles)
    }

    /// Blocks until the readback completes. It does not wait for what was submitted later.
    pub fn wait(self) -> Result<BatchImages, RenderError> {
        let Self { size, cameras, stats, .. } = self;
        let mut color = self.color.wait()?;
        self.premultiplication.remove_from(&mut color);
        let (ids, depths) = (self.ids.wait()?, self.depths.wait()?);
        let normals = self.normals.wait()?.iter().map(|it| Vec3::from_slice(it)).collect();
        Ok(BatchImages { size, cameras, color, ids, depths, normals, stats })
    }
}

impl fmt::Debug for PendingBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PendingBatch({} of {}x{})", self.cameras.len(), self.size[0], self.size[1])
    }
}
