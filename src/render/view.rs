//! One camera's state on the GPU, and its part in each stage of a frame.

use std::fmt;

use super::draw_list::GpuDrawList;
use super::frame::FrameContext;
use super::gpu::device::Serial;
use super::gpu::readback::Premultiplication;
use super::passes::canvas::{CanvasOutput, CanvasPass};
use super::passes::forward::ForwardPass;
use super::target::CanvasAttachment;
use super::tiles::Tile;
use super::{Format, FrameStats, RenderError, Target};
use crate::math::Color;
use crate::node::Canvas;
use crate::parallel::lock;
use crate::scene::{Background, Scene, SceneError, Snapshot};
use crate::visibility::{CanvasSelection, Eye, SceneVisibility, Viewpoint};

/// One camera's picture, for drawing inside a render pass of your own.
///
/// [`Renderer::render`](crate::Renderer::render) keeps one for you. To draw by hand, update the
/// scene, call [`Renderer::prepare`](crate::Renderer::prepare), then [`View::draw`]. A view owns
/// its buffers, so several can be prepared for one submit. Keep it with one renderer.
pub struct View {
    pub(super) camera: Eye,
    pub(super) tile: Tile,
    pub(super) format: Format,
    /// Of the tables that the passes were created for.
    scene_serial: Option<Serial>,
    /// `None` if the camera is a canvas.
    forward: Option<ForwardPass>,
    canvases: Option<CanvasPass>,
    /// Whether it is one of a batch, which has no canvases.
    pub(super) is_batched: bool,
}

impl View {
    /// A view from `camera` into a pass of this size, in pixels, and format.
    pub fn new(camera: impl Into<Eye>, size: [u32; 2], format: Format) -> Self {
        Self {
            camera: camera.into(),
            tile: Tile::whole(size),
            format,
            scene_serial: None,
            forward: None,
            canvases: None,
            is_batched: false,
        }
    }

    /// Changes any of the three, and keeps the buffers.
    pub fn configure(&mut self, camera: impl Into<Eye>, size: [u32; 2], format: Format) {
        (self.camera, self.tile, self.format) = (camera.into(), Tile::whole(size), format);
    }

    /// The camera's matrix, with the format's direction of depth, for draws of your own in the same pass.
    pub fn clip_from_world(&self, scene: &Scene) -> Result<glam::Mat4, crate::SceneError> {
        Ok(self.format.depth_from_reversed()
            * Viewpoint::new(scene.snapshot(), self.camera, self.tile.image_size.into())?.clip_from_world())
    }

    /// Records what was last prepared. Clear depth to 0, unless the format has [standard depth](Format::standard_depth).
    ///
    /// A [`Sky`](crate::Sky) is drawn wherever the depth is still as cleared. A background colour is left
    /// to the pass's own clear. What is blended and then the canvases come last, so draw your own
    /// opaque things first.
    pub fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.draw_forward(pass);
        self.draw_canvases(pass);
    }

    /// The same, into the part of the pass that starts at the pixel `corner` and has the view's size.
    ///
    /// Nothing is drawn outside `clip`, which is `[x, y, width, height]` and must lie within the pass.
    /// It leaves the viewport set to the view, and the scissor to `clip`.
    pub fn draw_at(&self, pass: &mut wgpu::RenderPass<'_>, corner: [u32; 2], clip: [u32; 4]) {
        let [[x, y], [width, height]] = [corner, self.tile.size.into()].map(|pair| pair.map(|it| it as f32));
        pass.set_viewport(x, y, width, height, 0.0, 1.0);
        pass.set_scissor_rect(clip[0], clip[1], clip[2], clip[3]);
        self.draw_forward(pass);
        if let Some(canvases) = &self.canvases {
            canvases.record(pass, corner.into(), clip);
        }
    }

    fn draw_forward(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(forward) = &self.forward {
            forward.draw(pass);
        }
    }

    fn draw_canvases(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(canvases) = &self.canvases {
            canvases.record(pass, glam::UVec2::ZERO, [0, 0, self.tile.size.x, self.tile.size.y]);
        }
    }
}

/// The stages that `frame.rs` calls, in their order.
impl View {
    /// Forgets what the GPU is thought to hold.
    pub(super) fn reset(&mut self) {
        self.forward = None;
        self.canvases = None;
    }

    /// The 3D viewpoint, unless the camera is a canvas, and which canvases show.
    pub(super) fn resolve_camera(&self, scene: &Snapshot) -> Result<(Option<Viewpoint>, CanvasSelection), SceneError> {
        let pass = self.format.get_pass();
        if let Eye::Node(node) = self.camera
            && self.shows_canvases()
            && scene.get::<Canvas>(node).is_ok()
        {
            return Ok((None, CanvasSelection::Alone(scene.slot(node)?)));
        }
        let lod_pixels = if pass.writes_ids() { scene.survey_lod_error() } else { scene.lod_error() };
        let lod_error = lod_pixels / self.tile.image_size.y.max(1) as f32;
        let viewpoint =
            Viewpoint { pass, lod_error, ..Viewpoint::new(scene, self.camera, self.tile.image_size.into())? };
        Ok((Some(viewpoint), CanvasSelection::Over(viewpoint.clip_from_world())))
    }

    fn shows_canvases(&self) -> bool {
        !self.is_batched && !matches!(self.camera, Eye::Bare(_))
    }

    /// Creates its passes and culls its canvases. [`Self::cull_meshes`] does the rest.
    pub(super) fn begin_cull(&mut self, context: &FrameContext<'_>) -> Result<(), RenderError> {
        if self.scene_serial != Some(context.scene_serial) {
            self.scene_serial = Some(context.scene_serial);
            self.reset();
        }
        let (viewpoint, selection) = self.resolve_camera(context.scene)?;
        match (viewpoint, &mut self.forward) {
            (Some(viewpoint), Some(forward)) => forward.viewpoint = viewpoint,
            (Some(viewpoint), None) => self.forward = Some(ForwardPass::new(context, viewpoint)?),
            (None, _) => self.forward = None,
        }
        if self.shows_canvases() && !context.scene.canvases().is_empty() {
            self.canvases.get_or_insert_with(|| CanvasPass::new(context.gpu)).cull(context.scene, selection, self.tile);
        } else {
            self.canvases = None;
        }
        Ok(())
    }

    /// It needs no device, so views can do this in parallel.
    pub(super) fn cull_meshes(&mut self, scene: &Snapshot, visibility: &SceneVisibility) {
        if let Some(forward) = &mut self.forward {
            forward.cull_meshes(scene, visibility);
        }
    }

    pub(super) fn cull_lights(&mut self, context: &FrameContext<'_>) -> Result<(), RenderError> {
        self.forward.as_mut().map_or(Ok(()), |forward| forward.cull_lights(context))
    }

    pub(super) fn upload(
        &mut self,
        context: &mut FrameContext<'_>,
        target: Option<&Target>,
    ) -> Result<FrameStats, RenderError> {
        let mut stats = FrameStats::default();
        if let Some(forward) = &mut self.forward {
            stats = forward.upload(context, self.format, self.tile)?;
        }
        let format = target.map_or(self.format, |target| self.get_canvas_attachment(context.scene, target).format);
        if let Some(canvases) = &mut self.canvases {
            let output = CanvasOutput { tile: self.tile, format, has_own_pass: target.is_some() };
            let mut uploads = context.staging.begin(context.encoder);
            let canvas_stats = canvases.upload(context.gpu, context.pipelines, &mut uploads, output)?;
            stats = stats.plus(FrameStats { uploaded_bytes: uploads.finish()?, ..canvas_stats });
        }
        Ok(stats)
    }

    /// The lists that this frame draws.
    pub(super) fn iter_draw_lists(&self) -> impl Iterator<Item = &GpuDrawList> {
        self.forward.iter().flat_map(|forward| forward.shadows.iter_stale_lists().chain([&forward.list]))
    }

    pub(super) fn record_occlusion_passes(&mut self, context: &mut FrameContext<'_>) {
        if let Some(forward) = &mut self.forward {
            forward.occlusion.record_passes(context, &forward.list);
        }
    }

    pub(super) fn record_shadow_passes(&self, context: &mut FrameContext<'_>) {
        if let Some(forward) = &self.forward {
            forward.shadows.record_passes(context);
        }
    }

    pub(super) fn record_forward_pass(&self, context: &mut FrameContext<'_>, target: &Target) {
        let Some(forward) = &self.forward else { return };
        let clear_value = self.format.clear_value(get_clear_color(context.scene));
        let timestamps = context.timestamps.time_render_pass(|times| &mut times.draw);
        forward.draw(&mut target.begin_pass(context.encoder, clear_value, timestamps));
    }

    pub(super) fn record_canvas_pass(&self, context: &mut FrameContext<'_>, target: &Target) {
        let clear_color = get_clear_color(context.scene);
        let attachment = self.get_canvas_attachment(context.scene, target);
        if self.forward.is_none() || self.canvases.as_ref().is_some_and(|canvases| !canvases.is_empty()) {
            let clear = self.forward.is_none().then_some(clear_color);
            let timestamps = context.timestamps.time_render_pass(|times| &mut times.canvas);
            self.draw_canvases(&mut attachment.begin_pass(context.encoder, clear, timestamps));
        }
        *lock(&target.premultiplication) = match (clear_color.alpha() == 0.0, attachment.format.color.is_srgb()) {
            (false, _) => Premultiplication::Straight,
            (true, true) => Premultiplication::Linear,
            (true, false) => Premultiplication::Stored,
        };
    }

    /// Over a transparent background, all of an image must be premultiplied in one colour space.
    fn get_canvas_attachment<'a>(&self, scene: &Snapshot, target: &'a Target) -> CanvasAttachment<'a> {
        target.get_canvas_attachment(self.forward.is_some() && scene.background() == Background::Transparent)
    }
}

pub(super) fn get_clear_color(scene: &Snapshot) -> Color {
    match scene.background() {
        Background::Color(color) => color.with_alpha(1.0),
        Background::Sky(_) => Color::BLACK,
        Background::Transparent => Color::BLACK.with_alpha(0.0),
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("camera", &self.camera).field("format", &self.format).finish_non_exhaustive()
    }
}
