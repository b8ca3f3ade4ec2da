//! The public face of drawing.

use std::fmt;

use super::batch::{BatchContext, BatchRenderer};
use super::frame::{FrameResources, FrameView, Recorder};
use super::gpu::device::{Gpu, Serial};
use super::gpu::queue::FrameQueue;
use super::gpu::timestamps::Timestamps;
use super::target::Attachments;
use super::tiles::Tile;
use super::{
    BatchFormat, BatchImages, BatchTarget, Format, FrameStats, GpuTimes, PendingBatch, PendingImage, RenderError,
    Survey, Target, View, WorldMatrices,
};
use crate::asset::Image;
use crate::parallel::lock;
use crate::scene::Scene;
use crate::visibility::{CameraMatrices, Eye};

/// So many cameras can alternate, as for textures that a frame shows, and each keep its buffers.
const MAX_VIEWS: usize = 8;

/// A single capture keeps its target if that has at most so many pixels, which take about 150 MB.
const MAX_KEPT_PIXELS: u32 = 1 << 22;

/// Draws scenes on one device.
///
/// It keeps a copy of the last scene that it drew, and sends only what has changed since. It can
/// draw another, at the price of a full upload, so give each long-lived scene its own renderer.
///
/// ```
/// use phalanx::{Camera, Mesh, Node, Renderer, Scene};
///
/// let mut scene = Scene::new();
/// let cube = scene.add_mesh(Mesh::cube());
/// scene.spawn(scene.root(), Node::mesh(cube))?;
/// let camera = scene.spawn(scene.root(), Node::camera(Camera::default()).at([0.0, 0.0, 3.0]))?;
/// let image = Renderer::new()?.capture(&mut scene, camera, [320, 200])?;
/// assert_ne!(image.pixel(160, 100), image.pixel(0, 100));
/// # Ok::<(), phalanx::RenderError>(())
/// ```
pub struct Renderer {
    gpu: Gpu,
    /// Made at the first frame, and again after a failure has left it in doubt.
    resources: Option<FrameResources>,
    /// One for each camera that drew lately, the latest last.
    views: Vec<View>,
    timestamps: Timestamps,
    is_timed: bool,
    /// Those of the texture that was last wrapped.
    attachments: Option<Attachments>,
    /// That of the last capture, if it took one tile.
    capturing: Option<Target>,
    batches: BatchRenderer,
    frames: FrameQueue,
    stats: FrameStats,
}

impl Renderer {
    /// Opens the fastest adapter, and blocks until it is ready.
    ///
    /// wgpu's environment variables, such as `WGPU_BACKEND` and `WGPU_POWER_PREF`, are honoured.
    pub fn new() -> Result<Self, RenderError> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        Ok(Self::open(&instance, None)?.0)
    }

    /// As [`Self::new`], with an adapter that can present to `surface`.
    pub(crate) fn open(
        instance: &wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<(Self, wgpu::Adapter), RenderError> {
        let (device, queue, adapter) = pollster::block_on(super::gpu::device::request(instance, surface))?;
        let mut renderer = Self::with_device(device, queue);
        renderer.gpu.serial = Some(Serial::next());
        renderer.gpu.checked(|| Ok(())).map(|()| (renderer, adapter))
    }

    /// Draws on a device of yours, whose error handlers and callbacks it leaves alone.
    ///
    /// WebGPU's default limits are enough for any number of mesh nodes, and no feature is required.
    /// They hold 4 million vertices and 11 million triangles, and the manual has the other limits.
    /// With `INDIRECT_FIRST_INSTANCE`, many meshes are one multi-draw call instead of a call each.
    pub fn with_device(device: wgpu::Device, queue: wgpu::Queue) -> Self {
        Self {
            gpu: Gpu::new(device, queue),
            resources: None,
            views: Vec::new(),
            timestamps: Timestamps::default(),
            is_timed: false,
            attachments: None,
            capturing: None,
            batches: BatchRenderer::default(),
            frames: FrameQueue::default(),
            stats: FrameStats::default(),
        }
    }

    /// The device that it draws on.
    pub fn device(&self) -> &wgpu::Device {
        &self.gpu.device
    }

    /// That device's queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.gpu.queue
    }

    /// Makes a texture of `[width, height]` pixels to draw into, sample and read.
    pub fn create_target(&self, size: [u32; 2], format: Format) -> Result<Target, RenderError> {
        self.gpu.checked(|| Target::new(&self.gpu, size, format))
    }

    /// Makes a target of a texture of yours, whose own colour format replaces that of `format`.
    ///
    /// This is cheap while the size and format stay the same, so call it for each of a surface's frames.
    pub fn wrap_texture(&mut self, texture: &wgpu::Texture, format: Format) -> Result<Target, RenderError> {
        self.wrap(texture, false, format)
    }

    /// `has_linear_view` says whether the texture may be viewed without sRGB.
    pub(crate) fn wrap(
        &mut self,
        texture: &wgpu::Texture,
        has_linear_view: bool,
        format: Format,
    ) -> Result<Target, RenderError> {
        let target = self
            .gpu
            .checked(|| Target::from_texture(&self.gpu, texture, has_linear_view, format, self.attachments.take()))?;
        self.attachments = Some(target.attachments.clone());
        Ok(target)
    }

    /// Updates the scene and draws it as `camera` sees it: a camera node, a canvas or an orbit.
    /// It submits the work, and waits only if the GPU has fallen three frames behind.
    pub fn render(
        &mut self,
        scene: &mut Scene,
        camera: impl Into<Eye>,
        target: &Target,
    ) -> Result<FrameStats, RenderError> {
        scene.update();
        self.stats = self.render_tile(scene, camera.into(), target, Tile::whole(target.size()))?;
        Ok(self.stats)
    }

    fn render_tile(
        &mut self,
        scene: &Scene,
        camera: Eye,
        target: &Target,
        tile: Tile,
    ) -> Result<FrameStats, RenderError> {
        self.gpu.check_owns(target.device_serial)?;
        self.views.retain(|view| view.camera.node().is_none_or(|node| scene.contains(node)));
        let known = self.views.iter().position(|view| view.camera.is_same_camera(camera));
        let spare = known.or((self.views.len() == MAX_VIEWS).then_some(0)).map(|index| self.views.remove(index));
        let view =
            self.views.push_mut(spare.unwrap_or_else(|| View::new(camera, target.size(), target.attachments.format)));
        view.camera = camera;
        view.tile = tile;
        view.format = target.attachments.format;

        let gpu = &self.gpu;
        with_resources(gpu, &mut self.resources, |resources| {
            self.frames.submit(gpu, |encoder| {
                let recorder = Recorder { encoder, timestamps: &mut self.timestamps, is_submitted_by_host: false };
                resources.record_frame(gpu, scene.snapshot(), &mut [FrameView { view, target: Some(target) }], recorder)
            })
        })
        .inspect_err(|_| self.frames.clear())
    }

    /// Culls an updated scene for `view`, and records the uploads that [`View::draw`] needs.
    ///
    /// Submit every encoder that is passed here, and in the same order: later frames send only
    /// what has changed since.
    pub fn prepare(
        &mut self,
        scene: &Scene,
        view: &mut View,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<FrameStats, RenderError> {
        with_resources(&self.gpu, &mut self.resources, |resources| {
            let recorder = Recorder { encoder, timestamps: &mut Timestamps::default(), is_submitted_by_host: true };
            resources.record_frame(&self.gpu, scene.snapshot(), &mut [FrameView { view, target: None }], recorder)
        })
        .inspect_err(|_| view.reset())
    }

    /// Records the upload of every world matrix of an updated scene that has changed, and returns the
    /// buffers. Without this, only those in view are kept up to date. Submit the encoder as for [`Self::prepare`].
    pub fn world_matrices(
        &mut self,
        scene: &Scene,
        encoder: &mut wgpu::CommandEncoder,
    ) -> Result<WorldMatrices, RenderError> {
        with_resources(&self.gpu, &mut self.resources, |resources| {
            resources.upload_world_matrices(&self.gpu, scene.snapshot(), encoder)
        })
    }

    /// Updates the scene, and waits for an id image and a depth image of `[width, height]` pixels, however small the device.
    pub fn survey(&mut self, scene: &mut Scene, camera: impl Into<Eye>, size: [u32; 2]) -> Result<Survey, RenderError> {
        let images = self.render_batch(scene, [camera.into()], BatchFormat::new(size).without_color())?;
        Ok(Survey::new(scene, images))
    }

    /// Updates the scene, draws it from each of `cameras` in one frame, and waits for their images.
    /// `format` is a [`BatchFormat`], or `[width, height]` for colour, depths and ids. Canvases are not drawn.
    pub fn render_batch(
        &mut self,
        scene: &mut Scene,
        cameras: impl IntoIterator<Item: Into<Eye>>,
        format: impl Into<BatchFormat>,
    ) -> Result<BatchImages, RenderError> {
        self.start_batch(scene, cameras, format)?.wait()
    }

    /// As [`Self::render_batch`], but it does not wait for the images, so the next step can be computed meanwhile.
    /// A batch of over 2^24 pixels, or of over three frames, waits for all but its last part.
    pub fn start_batch(
        &mut self,
        scene: &mut Scene,
        cameras: impl IntoIterator<Item: Into<Eye>>,
        format: impl Into<BatchFormat>,
    ) -> Result<PendingBatch, RenderError> {
        let (cameras, format) = (Vec::from_iter(cameras.into_iter().map(Into::into)), format.into());
        self.run_batch(scene, |batches, context| batches.draw_and_start_read(context, &cameras, format))
    }

    /// Makes the textures for [`Self::draw_batch`].
    pub fn create_batch_target(
        &self,
        view_count: usize,
        format: impl Into<BatchFormat>,
    ) -> Result<BatchTarget, RenderError> {
        self.gpu.checked(|| BatchTarget::new(&self.gpu, view_count, format.into()))
    }

    /// As [`Self::start_batch`], but the images stay on the GPU, in `target`. Returns the matrices of each camera.
    pub fn draw_batch(
        &mut self,
        scene: &mut Scene,
        cameras: impl IntoIterator<Item: Into<Eye>>,
        target: &BatchTarget,
    ) -> Result<Vec<CameraMatrices>, RenderError> {
        self.gpu.check_owns(target.device_serial)?;
        let cameras = Vec::from_iter(cameras.into_iter().map(Into::into));
        self.run_batch(scene, |batches, context| batches.draw(context, &cameras, target))
    }

    fn run_batch<T>(
        &mut self,
        scene: &mut Scene,
        work: impl FnOnce(&mut BatchRenderer, &mut BatchContext<'_>) -> Result<T, RenderError>,
    ) -> Result<T, RenderError> {
        scene.update();
        let (gpu, queue) = (&self.gpu, &mut self.frames);
        with_resources(gpu, &mut self.resources, |resources| {
            work(&mut self.batches, &mut BatchContext { gpu, resources, queue, scene })
        })
        .inspect_err(|_| self.frames.clear())
    }

    /// Whether a [`Shader`](crate::Shader) has been given other values since it was last drawn.
    #[cfg(feature = "window")]
    pub(crate) fn has_new_parameters(&self) -> bool {
        self.resources.as_ref().is_some_and(|resources| resources.pipelines.effects.has_new_parameters())
    }

    #[cfg(feature = "window")]
    pub(crate) fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Blocks until the GPU has finished all that was submitted.
    pub fn wait(&self) -> Result<(), RenderError> {
        self.gpu.wait()
    }

    /// Waits for the GPU, and returns what `target` holds. It must be 8-bit RGBA or BGRA, with the usage `COPY_SRC`.
    pub fn read(&self, target: &Target) -> Result<Image, RenderError> {
        self.start_read(target)?.wait()
    }

    /// Asks for what `target` holds now, and does not wait. The next frame may be drawn into it at once.
    pub fn start_read(&self, target: &Target) -> Result<PendingImage, RenderError> {
        self.read_tile(target, Tile::whole(target.size()), None)
    }

    fn read_tile(
        &self,
        target: &Target,
        tile: Tile,
        before: Option<PendingImage>,
    ) -> Result<PendingImage, RenderError> {
        self.gpu.check_owns(target.device_serial)?;
        self.gpu.checked(|| {
            PendingImage::start(&self.gpu, target.texture(), *lock(&target.premultiplication), tile, before)
        })
    }

    /// Draws one picture of `[width, height]` pixels in the default format, and waits for it.
    /// A large one is drawn in tiles, so the device's largest texture is no limit.
    pub fn capture(&mut self, scene: &mut Scene, camera: impl Into<Eye>, size: [u32; 2]) -> Result<Image, RenderError> {
        let image = self.start_capture(scene, camera, size, Format::default())?.wait();
        self.capturing.take_if(|target| target.size().into_iter().product::<u32>() > MAX_KEPT_PIXELS);
        image
    }

    /// As [`Self::capture`], in any 8-bit format. It does not wait for the last tile, so the next frame can be begun,
    /// and it keeps its target for that.
    pub fn start_capture(
        &mut self,
        scene: &mut Scene,
        camera: impl Into<Eye>,
        size: [u32; 2],
        format: Format,
    ) -> Result<PendingImage, RenderError> {
        let (camera, tiles) = (camera.into(), Tile::covering(size, &self.gpu.limits)?);
        let tile_size = tiles[0].size.into();
        let kept = self.capturing.take().filter(|it| (it.size(), it.attachments.format) == (tile_size, format));
        let target = kept.map_or_else(|| self.create_target(tile_size, format), Ok)?;
        scene.update();
        self.stats = self.render_tile(scene, camera, &target, tiles[0])?;
        let mut pending = self.read_tile(&target, tiles[0], None)?;
        for &tile in &tiles[1..] {
            self.render_tile(scene, camera, &target, tile)?;
            pending = self.read_tile(&target, tile, Some(pending))?;
        }
        self.capturing = (tiles.len() == 1).then_some(target);
        Ok(pending)
    }

    /// What the last [`Self::render`] or capture drew. Each tile of a capture draws all of it.
    pub fn stats(&self) -> FrameStats {
        self.stats
    }

    /// Starts or stops timing each [`Self::render`]: its culling, and its work on the GPU if the device has timestamps.
    pub fn set_timing(&mut self, on: bool) {
        if self.is_timed != on {
            self.is_timed = on;
            self.timestamps = if on { Timestamps::new(&self.gpu) } else { Timestamps::default() };
        }
    }

    /// What the CPU spent on culling and sorting in the last [`Self::render`], if that was timed.
    pub fn cull_time(&self) -> std::time::Duration {
        self.resources.as_ref().filter(|_| self.is_timed).map_or_default(|resources| resources.cull_time)
    }

    /// Waits for the last frame and returns its times, or `None` if frames are not timed or the driver has given none.
    pub fn gpu_times(&self) -> Result<Option<GpuTimes>, RenderError> {
        self.gpu.checked(|| self.timestamps.read(&self.gpu))
    }
}

/// Runs `work`. If it fails, its uploads may never reach the GPU, so the next frame starts afresh.
fn with_resources<T>(
    gpu: &Gpu,
    resources: &mut Option<FrameResources>,
    work: impl FnOnce(&mut FrameResources) -> Result<T, RenderError>,
) -> Result<T, RenderError> {
    gpu.checked(|| work(resources.get_or_insert_with(|| FrameResources::new(gpu)))).inspect_err(|error| {
        // These are found before anything is recorded.
        if !matches!(error, RenderError::Scene(_) | RenderError::NotUpdated | RenderError::Image(_)) {
            *resources = None;
            // The queue holds on to what was written through it until the next submit.
            _ = gpu.checked(|| gpu.submit(None));
        }
    })
}

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("adapter", &self.device().adapter_info().name).finish_non_exhaustive()
    }
}
