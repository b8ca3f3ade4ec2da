//! The textures that a batch is drawn into.

use std::ops::Range;

use wgpu::{LoadOp, Operations, StoreOp, TextureUsages};

use super::BatchFormat;
use crate::render::gpu::device::{Gpu, Serial, TextureLayers};
use crate::render::{Format, RenderError};

/// A strip of several views has no more pixels, so that each of its images can be read back on any device.
const MAX_STRIP_PIXELS: u64 = 1 << 22;

/// Textures that hold some views of a batch, one below another. Each can be sampled and copied from.
#[derive(Debug)]
#[non_exhaustive]
pub struct BatchStrip {
    /// The indices of its cameras. The first starts at the top row.
    pub views: Range<usize>,
    /// `Rgba8UnormSrgb`. Over a transparent background it is premultiplied.
    pub color: Option<wgpu::Texture>,
    /// `R32Uint`.
    pub ids: Option<wgpu::Texture>,
    /// `R32Float`.
    pub depths: Option<wgpu::Texture>,
    /// `Rgba32Float`, with an alpha of 0.
    pub normals: Option<wgpu::Texture>,
}

/// The images of a batch, on the GPU. [`Renderer::create_batch_target`](crate::Renderer::create_batch_target) makes one.
#[derive(Debug)]
pub struct BatchTarget {
    pub(super) format: BatchFormat,
    strips: Vec<BatchStrip>,
    /// These are for all strips in turn.
    depth: wgpu::TextureView,
    /// The colour and the depth.
    multisampled: Option<[wgpu::TextureView; 2]>,
    pub(in crate::render) device_serial: Option<Serial>,
}

/// The most views of `size` that one strip holds.
pub(super) fn count_views_per_strip(gpu: &Gpu, [width, height]: [u32; 2]) -> usize {
    let max_rows = u64::from(gpu.limits.max_texture_dimension_2d).min(MAX_STRIP_PIXELS / u64::from(width.max(1)));
    (max_rows / u64::from(height.max(1))).max(1) as usize
}

impl BatchTarget {
    pub(in crate::render) fn new(gpu: &Gpu, view_count: usize, format: BatchFormat) -> Result<Self, RenderError> {
        super::check_size(view_count, format.size)?;
        let views_per_strip = count_views_per_strip(gpu, format.size).min(view_count).max(1);
        let size = [format.size[0], format.size[1] * views_per_strip as u32];
        let create_texture = |texture_format, usage, samples| {
            let usage = TextureUsages::RENDER_ATTACHMENT | usage;
            gpu.create_texture("batch", size, texture_format, usage, TextureLayers::Samples(samples))
        };
        let create_attachment = |texture_format, samples| {
            create_texture(texture_format, TextureUsages::empty(), samples)
                .map(|it| it.create_view(&Default::default()))
        };
        let create_strip = |first: usize| {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
            let formats = format.to_combined().get_target_formats();
            let [color, ids, depths, normals] = formats.map(|it| it.map(|it| create_texture(it, usage, 1)).transpose());
            let views = first..view_count.min(first + views_per_strip);
            Ok(BatchStrip { views, color: color?, ids: ids?, depths: depths?, normals: normals? })
        };
        let create_multisampled = |Format { color, depth, samples, .. }| {
            Ok::<_, RenderError>([create_attachment(color, samples)?, create_attachment(depth, samples)?])
        };
        Ok(Self {
            format,
            strips: (0..view_count).step_by(views_per_strip).map(create_strip).collect::<Result<_, RenderError>>()?,
            depth: create_attachment(format.to_combined().depth, 1)?,
            multisampled: format.to_color().filter(|it| it.samples != 1).map(create_multisampled).transpose()?,
            device_serial: gpu.serial,
        })
    }

    /// In the order of the cameras. Another strip begins wherever one would pass 2^22 pixels or the device's
    /// largest texture.
    pub fn strips(&self) -> &[BatchStrip] {
        &self.strips
    }

    /// The number of cameras that it is for.
    pub fn view_count(&self) -> usize {
        self.strips.last().map_or(0, |strip| strip.views.end)
    }

    /// A pass into those images of `strip` that `format` has. It clears them if it is given a `background`.
    pub(super) fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        strip: &BatchStrip,
        format: Format,
        background: Option<wgpu::Color>,
    ) -> wgpu::RenderPass<'a> {
        let textures = [&strip.color, &strip.ids, &strip.depths, &strip.normals];
        let views = textures.into_iter().zip(format.get_target_formats());
        let views =
            Vec::from_iter(views.map(|(texture, it)| Some(it.and(texture.as_ref())?.create_view(&Default::default()))));
        let multisampled = self.multisampled.as_ref().filter(|_| format.samples != 1);
        let (zero, infinity) = (wgpu::Color::TRANSPARENT, wgpu::Color { r: f64::INFINITY, ..wgpu::Color::TRANSPARENT });
        let loads = background.map_or([LoadOp::Load; 4], |color| [color, zero, infinity, zero].map(LoadOp::Clear));
        let mut attachments = Vec::from_iter(views.iter().zip(loads).map(|(view, load)| {
            let view = view.as_ref()?;
            Some(wgpu::RenderPassColorAttachment {
                view: multisampled.map_or(view, |[color, _]| color),
                depth_slice: None,
                resolve_target: multisampled.and(Some(view)),
                ops: Operations { load, store: StoreOp::Store },
            })
        }));
        attachments.truncate(attachments.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("batch"),
            color_attachments: &attachments,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: multisampled.map_or(&self.depth, |[_, depth]| depth),
                depth_ops: Some(Operations { load: LoadOp::Clear(format.far_depth()), store: StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}
