//! Brings results back from the GPU. Starting a read does not block, and finishing it does.

use std::sync::mpsc::{Receiver, channel};

use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};

use crate::asset::Image;
use crate::math::Color;
use crate::render::RenderError;
use crate::render::gpu::device::Gpu;
use crate::render::tiles::Tile;

/// Bytes on their way back.
#[derive(Debug)]
pub(in crate::render) struct Readback {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    submission: wgpu::SubmissionIndex,
    mapped: Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl Readback {
    /// Lets `copy` fill a buffer of `size` bytes.
    pub fn start(
        gpu: &Gpu,
        size: u64,
        copy: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer),
    ) -> Result<Self, RenderError> {
        gpu.check_buffer_size(size, wgpu::BufferUsages::MAP_READ)?;
        let buffer = gpu.create_buffer("readback", size, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
        let mut encoder = gpu.create_encoder();
        copy(&mut encoder, &buffer);
        let submission = gpu.submit(Some(encoder))?;
        let (sender, mapped) = channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = sender.send(result));
        Ok(Self { gpu: gpu.clone(), buffer, submission, mapped })
    }

    pub fn finish<T>(self, take: impl FnOnce(&[u8]) -> T) -> Result<T, RenderError> {
        self.gpu.checked(|| {
            self.gpu.wait_for(self.submission)?;
            // Another thread that polls the device may be the one to finish the mapping, so wait for its callback.
            self.mapped.recv().ok().and_then(Result::ok).ok_or(RenderError::DeviceLost)?;
            Ok(take(&self.buffer.get_mapped_range(..).map_err(RenderError::from_wgpu_error)?))
        })
    }
}

/// The texels of a texture on their way back, each as one `T`.
#[derive(Debug)]
pub(in crate::render) struct Texels<T> {
    readback: Readback,
    size: [u32; 2],
    texel: std::marker::PhantomData<T>,
}

impl<T: bytemuck::Pod> Texels<T> {
    fn get_padded_row_bytes(width: u32) -> u32 {
        (size_of::<T>() as u32 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    pub fn start(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Self, RenderError> {
        let (size, row) = ([texture.width(), texture.height()], Self::get_padded_row_bytes(texture.width()));
        let readback = Readback::start(gpu, u64::from(row) * u64::from(size[1]), |encoder, buffer| {
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
            encoder.copy_texture_to_buffer(
                texture.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                texture.size(),
            );
        })?;
        Ok(Self { readback, size, texel: std::marker::PhantomData })
    }

    /// Calls `visit` with each row, from the top.
    pub fn visit_rows(self, visit: impl FnMut(&[T])) -> Result<(), RenderError> {
        let width = self.size[0];
        self.readback.finish(|bytes| Self::iter_rows(bytes, width).for_each(visit))
    }

    fn iter_rows(bytes: &[u8], width: u32) -> impl Iterator<Item = &[T]> {
        let rows = bytes.chunks(Self::get_padded_row_bytes(width) as usize);
        rows.map(move |row| &bytemuck::cast_slice(row)[..width as usize])
    }

    /// Row by row, from the top.
    pub fn finish(self) -> Result<Vec<T>, RenderError> {
        let width = self.size[0];
        self.readback.finish(|bytes| Vec::from_iter(Self::iter_rows(bytes, width)).concat())
    }
}

/// Whether an image's colours are premultiplied by its alpha, and in which colour space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::render) enum Premultiplication {
    Straight,
    /// They were multiplied by it as linear light.
    Linear,
    /// They were multiplied by it as they are stored.
    Stored,
}

impl Premultiplication {
    pub fn remove_from(self, pixels: &mut [[u8; 4]]) {
        if self != Self::Straight {
            let partial = pixels.iter_mut().filter(|pixel| pixel[3] < u8::MAX && **pixel != [0; 4]);
            partial.for_each(|pixel| *pixel = self.unpremultiply(*pixel));
        }
    }

    /// Light that was only added gets the least alpha that can carry it.
    fn unpremultiply(self, [red, green, blue, alpha]: [u8; 4]) -> [u8; 4] {
        let stored = glam::Vec3::from([red, green, blue].map(f32::from)) / 255.0;
        let color = if self == Self::Linear { Color::from_encoded(stored).to_linear().into() } else { stored };
        let alpha = color.max_element().max(f32::from(alpha) / 255.0);
        let [red, green, blue] =
            if self == Self::Linear { Color::from_rgb(color / alpha).to_encoded() } else { (color / alpha).into() };
        [red, green, blue, alpha].map(|channel| (channel * 255.0).round() as u8)
    }
}

/// A picture on its way from the GPU, which [`Renderer::start_capture`](crate::Renderer::start_capture) or
/// [`Renderer::start_read`](crate::Renderer::start_read) has asked for.
#[must_use]
pub struct PendingImage {
    texels: Texels<[u8; 4]>,
    tile: Tile,
    /// The whole image, with the tiles before this one in it. It is empty if there were none.
    earlier: Vec<[u8; 4]>,
    is_bgra: bool,
    premultiplication: Premultiplication,
}

impl PendingImage {
    /// `texture` holds `tile`, and `before` the tiles before that. It waits for those.
    pub(in crate::render) fn start(
        gpu: &Gpu,
        texture: &wgpu::Texture,
        premultiplication: Premultiplication,
        tile: Tile,
        before: Option<Self>,
    ) -> Result<Self, RenderError> {
        let format = texture.format().remove_srgb_suffix();
        if !matches!(format, Rgba8Unorm | Bgra8Unorm) || !texture.usage().contains(wgpu::TextureUsages::COPY_SRC) {
            return Err(RenderError::Unreadable(texture.format()));
        }
        let (texels, earlier) = (Texels::start(gpu, texture)?, before.map_or(Ok(Vec::new()), Self::pixels)?);
        Ok(Self { texels, tile, earlier, is_bgra: format == Bgra8Unorm, premultiplication })
    }

    /// Blocks until the picture is here. It does not wait for what was submitted later.
    pub fn wait(self) -> Result<Image, RenderError> {
        Ok(Image::new(self.tile.image_size.into(), self.pixels()?.into_flattened())?)
    }

    fn pixels(mut self) -> Result<Vec<[u8; 4]>, RenderError> {
        let mut pixels = self.texels.finish()?;
        if self.is_bgra {
            pixels.iter_mut().for_each(|pixel| pixel.swap(0, 2));
        }
        self.premultiplication.remove_from(&mut pixels);
        self.tile.paste(pixels, &mut self.earlier).map(|()| self.earlier)
    }
}

impl std::fmt::Debug for PendingImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "PendingImage({}x{})", self.tile.image_size.x, self.tile.image_size.y)
    }
}
