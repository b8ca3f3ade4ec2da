//! Draws many cameras as one frame, one below another in the same textures.
//!
//! Each camera is an ordinary [`View`] with a viewport of its own, so it shows all that one would show alone.

mod format;
mod images;
mod target;

use foldhash::HashMap;
use glam::UVec2;

use super::frame::{FrameResources, FrameView, Recorder};
use super::gpu::device::Gpu;
use super::gpu::queue::FrameQueue;
use super::gpu::readback::Premultiplication;
use super::tiles::Tile;
use super::view::get_clear_color;
use super::{Format, FrameStats, RenderError, View};
use crate::asset::Image;
use crate::error::InvalidValue;
use crate::scene::{Background, Scene, SceneError};
use crate::visibility::{CameraMatrices, Eye, Pass};
pub use format::BatchFormat;
pub use images::{BatchImages, PendingBatch};
use target::count_views_per_strip;
pub use target::{BatchStrip, BatchTarget};

/// Of all views together. Their colour, depths and ids take 12 GiB.
const MAX_PIXELS: u64 = 1 << 30;

/// A longer batch is drawn as several frames, which use the same views in turn.
const MAX_VIEWS_PER_FRAME: usize = 256;

/// Each view may have buffers for all of a scene's rows and meshes. This bounds those of one frame to about 600 MB.
const MAX_ROWS_PER_FRAME: usize = 1 << 23;

/// The target of a batch that is read back is kept for the next one, if its views have at most this many pixels.
const MAX_KEPT_PIXELS: u32 = 1 << 22;

/// The image of one camera, or one tile of an image that is too large for a texture.
#[derive(Clone, Copy, Debug)]
struct ViewTile {
    view: usize,
    camera: Eye,
    tile: Tile,
}

fn check_size(view_count: usize, size @ [width, height]: [u32; 2]) -> Result<(), RenderError> {
    Image::check_size(size)?;
    if (view_count as u64).saturating_mul(u64::from(width) * u64::from(height)) > MAX_PIXELS {
        let value = format_args!("{view_count} views of {width}x{height}");
        return Err(SceneError::from(InvalidValue::new("cameras", value, "at most 2^30 pixels in all")).into());
    }
    Ok(())
}

/// What drawing a batch needs of its renderer. The scene must have been updated.
pub(super) struct BatchContext<'a> {
    pub gpu: &'a Gpu,
    pub resources: &'a mut FrameResources,
    pub queue: &'a mut FrameQueue,
    pub scene: &'a Scene,
}

/// What a renderer keeps from batch to batch.
#[derive(Default)]
pub(super) struct BatchRenderer {
    /// A view's lists, shadow maps and occlusion state suit only one pass.
    views: HashMap<Pass, Vec<View>>,
    /// Of the scene that those are for.
    tree_id: Option<u32>,
    /// It has one strip.
    readback_target: Option<BatchTarget>,
}

impl BatchRenderer {
    pub fn draw(
        &mut self,
        context: &mut BatchContext<'_>,
        cameras: &[Eye],
        target: &BatchTarget,
    ) -> Result<Vec<CameraMatrices>, RenderError> {
        if cameras.len() != target.view_count() {
            let value = format_args!("{} cameras", cameras.len());
            let expected = format_args!("{}, as many as `target` has views", target.view_count());
            return Err(SceneError::from(InvalidValue::new("cameras", value, expected)).into());
        }
        let matrices = compute_matrices(context.scene, cameras, target.format.size)?;
        let tiles = list_tiles(cameras, &[Tile::whole(target.format.size)]);
        for strip in target.strips() {
            self.draw_strip(context, &tiles[strip.views.clone()], target, strip)?;
        }
        Ok(matrices)
    }

    pub fn draw_and_start_read(
        &mut self,
        context: &mut BatchContext<'_>,
        cameras: &[Eye],
        format: BatchFormat,
    ) -> Result<PendingBatch, RenderError> {
        let BatchContext { gpu, scene, .. } = *context;
        check_size(cameras.len(), format.size)?;
        let is_transparent = scene.background() == Background::Transparent;
        let premultiplication = if is_transparent { Premultiplication::Linear } else { Premultiplication::Straight };
        let mut pending =
            PendingBatch::new(format.size, compute_matrices(scene, cameras, format.size)?, premultiplication);

        let tiles = list_tiles(cameras, &Tile::covering(format.size, &gpu.limits)?);
        let Some(tile_size) = tiles.first().map(|first| first.tile.size) else { return Ok(pending) };
        let mut tile_format = format;
        tile_format.size = tile_size.into();
        let tile_count = count_views_per_strip(gpu, tile_format.size).min(tiles.len());
        let kept = self.readback_target.take().filter(|it| (it.format, it.view_count()) == (tile_format, tile_count));
        let target = kept.map_or_else(|| BatchTarget::new(gpu, tile_count, tile_format), Ok)?;
        let strip = &target.strips()[0];
        for tiles in tiles.chunks(tile_count) {
            let stats = self.draw_strip(context, tiles, &target, strip)?;
            pending.start_read(gpu, strip, tiles, stats)?;
        }
        self.readback_target = (tile_size.element_product() <= MAX_KEPT_PIXELS).then_some(target);
        Ok(pending)
    }

    fn draw_strip(
        &mut self,
        BatchContext { gpu, resources, queue, scene }: &mut BatchContext<'_>,
        tiles: &[ViewTile],
        target: &BatchTarget,
        strip: &BatchStrip,
    ) -> Result<FrameStats, RenderError> {
        let scene = scene.snapshot();
        let formats = &target.format.list_passes(resources.can_share_pass(gpu, scene)?);
        let row_count = scene.mesh_rows().len() + scene.meshes().iter().len();
        // Each view has shadow maps of its own, which take up to 64 MB.
        let max_views = if scene.has_shadows() && strip.color.is_some() { 1 } else { MAX_VIEWS_PER_FRAME };
        let views_per_frame = (MAX_ROWS_PER_FRAME / (formats.len() * row_count).max(1)).clamp(1, max_views);
        if self.tree_id.replace(scene.slots().tree()) != Some(scene.slots().tree()) {
            self.views.clear();
        }
        formats.iter().for_each(|format| self.views.entry(format.get_pass()).or_default().truncate(views_per_frame));

        let mut stats = FrameStats::default();
        for (first, tiles) in (0..).step_by(views_per_frame).zip(tiles.chunks(views_per_frame)) {
            let views = &mut self.configure_views(formats, first, tiles);
            let frame_stats = queue.submit(gpu, |encoder| {
                let frame_views = &mut Vec::from_iter(views.iter_mut().map(|view| FrameView { view, target: None }));
                let recorder = Recorder { encoder, timestamps: &mut Default::default(), is_submitted_by_host: false };
                let stats = resources.record_frame(gpu, scene, frame_views, recorder)?;
                for views in views.chunks(tiles.len()) {
                    let format = views[0].format;
                    let background = (first == 0).then(|| format.clear_value(get_clear_color(scene)));
                    let pass = &mut target.begin_pass(encoder, strip, format, background);
                    for view in views {
                        let Tile { viewport_corner: corner, size, .. } = view.tile;
                        view.draw_at(pass, corner.into(), [corner.x, corner.y, size.x, size.y]);
                    }
                }
                Ok(stats)
            })?;
            stats = stats.plus(frame_stats);
        }
        Ok(stats)
    }

    /// For each of `formats`, a view of each of `tiles`. They lie in their strip from index `first` on.
    fn configure_views(&mut self, formats: &[Format], first: u32, tiles: &[ViewTile]) -> Vec<&mut View> {
        let mut configured = Vec::with_capacity(formats.len() * tiles.len());
        for (&pass, views) in &mut self.views {
            let Some(&format) = formats.iter().find(|format| format.get_pass() == pass) else { continue };
            views.resize_with(views.len().max(tiles.len()), || View::new(tiles[0].camera, [1; 2], format));
            for (view, (index, &ViewTile { camera, tile, .. })) in views.iter_mut().zip((first..).zip(tiles)) {
                view.tile = Tile { viewport_corner: UVec2::Y * index * tile.size.y, ..tile };
                (view.camera, view.format, view.is_batched) = (camera, format, true);
                configured.push(view);
            }
        }
        configured
    }
}

fn compute_matrices(scene: &Scene, cameras: &[Eye], size: [u32; 2]) -> Result<Vec<CameraMatrices>, SceneError> {
    cameras.iter().map(|&camera| CameraMatrices::new(scene, camera, size)).collect()
}

fn list_tiles(cameras: &[Eye], tiles: &[Tile]) -> Vec<ViewTile> {
    let views = cameras.iter().enumerate();
    views.flat_map(|(view, &camera)| tiles.iter().map(move |&tile| ViewTile { view, camera, tile })).collect()
}
