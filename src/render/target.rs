//! What is drawn into: a colour texture, with the depth and multisample textures that go with it.

use std::sync::{Arc, Mutex};

use wgpu::{LoadOp, Operations, StoreOp, TextureUsages};

use super::gpu::device::{Gpu, Serial, TextureLayers, begin_color_pass};
use super::gpu::readback::Premultiplication;
use super::{Format, RenderError};
use crate::asset::{Picture, Pixels};
use crate::math::Color;
use crate::parallel::lock;
use crate::visibility::features;

/// A texture to draw into. [`Renderer::create_target`](crate::Renderer::create_target) makes one,
/// and [`Renderer::wrap_texture`](crate::Renderer::wrap_texture) takes yours.
#[derive(Debug)]
pub struct Target {
    color: wgpu::TextureView,
    /// The same texture without sRGB, where that is allowed, so that a canvas can blend encoded values.
    encoded: wgpu::TextureView,
    encoded_format: Format,
    pub(super) attachments: Attachments,
    /// How the colours of the last image are premultiplied.
    pub(super) premultiplication: Arc<Mutex<Premultiplication>>,
    pub(super) device_serial: Option<Serial>,
}

/// The textures that a pass needs only while it runs, so that targets can share them.
#[derive(Clone, Debug)]
pub(super) struct Attachments {
    multisampled: Option<wgpu::TextureView>,
    depth: wgpu::TextureView,
    pub format: Format,
}

/// What a [`Picture`] of a target holds.
pub(super) struct LivePicture {
    pub texture: wgpu::Texture,
    pub format: Format,
    pub device_serial: Option<Serial>,
    premultiplication: Arc<Mutex<Premultiplication>>,
}

impl LivePicture {
    /// What a canvas must know to show it.
    pub fn features(&self) -> u32 {
        match *lock(&self.premultiplication) {
            _ if !self.format.shader_encodes() => features::LINEAR,
            Premultiplication::Linear => features::LINEAR_PREMULTIPLIED,
            Premultiplication::Straight | Premultiplication::Stored => 0,
        }
    }
}

impl Target {
    pub(super) fn new(gpu: &Gpu, size: [u32; 2], format: Format) -> Result<Self, RenderError> {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC;
        let has_linear_view = format.color.is_srgb();
        let layers = if has_linear_view { TextureLayers::WithLinearView } else { TextureLayers::Samples(1) };
        Self::from_texture(
            gpu,
            &gpu.create_texture("target", size, format.color, usage, layers)?,
            has_linear_view,
            format,
            None,
        )
    }

    /// Uses `spare` if it suits. `has_linear_view` says whether the texture may be viewed without sRGB.
    pub(super) fn from_texture(
        gpu: &Gpu,
        texture: &wgpu::Texture,
        has_linear_view: bool,
        format: Format,
        spare: Option<Attachments>,
    ) -> Result<Self, RenderError> {
        let format = format.color(texture.format());
        let attachment = |label, texture_format| {
            let (size, layers) = ([texture.width(), texture.height()], TextureLayers::Samples(format.samples));
            let texture = gpu.create_texture(label, size, texture_format, TextureUsages::RENDER_ATTACHMENT, layers);
            texture.map(|texture| texture.create_view(&Default::default()))
        };
        let attachments = match spare.filter(|it| it.format == format && it.depth.texture().size() == texture.size()) {
            Some(spare) => spare,
            None => Attachments {
                multisampled: (format.samples != 1).then(|| attachment("samples", format.color)).transpose()?,
                depth: attachment("depth", format.depth)?,
                format,
            },
        };
        let top_level = wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() };
        let encoded_format = if has_linear_view { format.color(format.color.remove_srgb_suffix()) } else { format };
        let encoded =
            texture.create_view(&wgpu::TextureViewDescriptor { format: Some(encoded_format.color), ..top_level });
        Ok(Self {
            color: texture.create_view(&top_level),
            encoded,
            encoded_format,
            attachments,
            premultiplication: Mutex::new(Premultiplication::Straight).into(),
            device_serial: gpu.serial,
        })
    }

    /// The texture that holds the picture.
    pub fn texture(&self) -> &wgpu::Texture {
        self.color.texture()
    }

    /// What it holds at any time, for a [`Sprite`](crate::Sprite) that is drawn into another target
    /// of the same device. Draw a 3D picture into this one from an [`Eye::Bare`](crate::Eye::Bare),
    /// so that the sprite is not drawn into it too.
    pub fn picture(&self) -> Picture {
        let live = LivePicture {
            texture: self.texture().clone(),
            format: self.encoded_format,
            device_serial: self.device_serial,
            premultiplication: self.premultiplication.clone(),
        };
        Picture(Pixels::Live(self.size(), Arc::new(live)))
    }

    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        [self.texture().width(), self.texture().height()]
    }

    /// The attachment that canvases are drawn into. They blend encoded values, unless they must blend `like_3d`.
    pub(super) fn get_canvas_attachment(&self, like_3d: bool) -> CanvasAttachment<'_> {
        let (view, format) =
            if like_3d { (&self.color, self.attachments.format) } else { (&self.encoded, self.encoded_format) };
        CanvasAttachment { view, format }
    }

    pub(super) fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        clear: wgpu::Color,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'a> {
        let Attachments { multisampled, depth, format } = &self.attachments;
        let load = LoadOp::Clear(clear);
        let (view, resolve_target, store) = match multisampled {
            Some(samples) => (samples, Some(&self.color), StoreOp::Discard),
            None => (&self.color, None, StoreOp::Store),
        };
        let color = wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target,
            ops: Operations { load, store },
        };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("scene"),
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(Operations { load: LoadOp::Clear(format.far_depth()), store: StoreOp::Discard }),
                stencil_ops: None,
            }),
            timestamp_writes,
            ..Default::default()
        })
    }
}

pub(super) struct CanvasAttachment<'a> {
    view: &'a wgpu::TextureView,
    pub format: Format,
}

impl CanvasAttachment<'_> {
    /// A pass with no depth and one sample, which keeps what is there unless it is to `clear` it.
    pub fn begin_pass<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        clear: Option<Color>,
        timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
    ) -> wgpu::RenderPass<'a> {
        let load = clear.map_or(LoadOp::Load, |color| LoadOp::Clear(self.format.clear_value(color)));
        begin_color_pass(encoder, "canvas", self.view, load, timestamp_writes)
    }
}
