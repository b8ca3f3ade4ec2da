//! The images of materials on the GPU. Those of one size and format are layers of shared array textures, so that
//! materials which differ only in their images share a bind group.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, Weak};

use foldhash::{HashMap, HashSet};
use wgpu::{AddressMode, FilterMode, MipmapFilterMode, TextureFormat, TextureUsages};

use crate::asset::{Filter, Image, Sampling, Wrap};
use crate::parallel::lock;
use crate::render::RenderError;
use crate::render::gpu::device::{Gpu, TextureLayers};

/// The material table holds a layer's index in a byte.
const MAX_LAYERS: usize = 256;

/// An array is freed only with its last layer, so larger ones would hold too much memory back.
const MAX_ARRAY_BYTES: usize = 512 << 20;

/// The most that is set aside for images that may come later.
const MAX_SPARE_BYTES: usize = 32 << 20;

/// What the layers of one array have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct LayerFormat {
    size: [u32; 2],
    /// Whether the bytes are encoded sRGB.
    is_color: bool,
}

pub(super) struct TextureArray {
    pub view: wgpu::TextureView,
    pub serial: u64,
    free_layers: Mutex<Vec<u8>>,
}

pub(super) struct TextureLayer {
    pub array: Arc<TextureArray>,
    pub index: u8,
    /// Keeps the address, which is the key, from passing to another image.
    _image: Weak<Image>,
}

impl Drop for TextureLayer {
    fn drop(&mut self) {
        lock(&self.array.free_layers).push(self.index);
    }
}

#[derive(Default)]
pub(super) struct TextureStore {
    /// By the image's address, and whether it holds colours.
    layers: HashMap<(usize, bool), Weak<TextureLayer>>,
    arrays: HashMap<LayerFormat, Vec<Weak<TextureArray>>>,
    /// How many more images are about to be uploaded.
    expected_counts: HashMap<LayerFormat, usize>,
    samplers: HashMap<Sampling, wgpu::Sampler>,
    created_count: u64,
}

impl TextureStore {
    /// Announces images, each with whether it holds colours.
    pub fn expect<'a>(&mut self, images: impl Iterator<Item = (&'a Arc<Image>, bool)>) {
        let mut seen = HashSet::default();
        self.expected_counts.clear();
        for (image, is_color) in images {
            let key = (Arc::as_ptr(image).addr(), is_color);
            if self.layers.get(&key).is_none_or(|layer| layer.strong_count() == 0) && seen.insert(key) {
                *self.expected_counts.entry(LayerFormat { size: image.size(), is_color }).or_default() += 1;
            }
        }
    }

    /// Uploads the image if it is new.
    pub fn get_layer(
        &mut self,
        gpu: &Gpu,
        image: &Arc<Image>,
        is_color: bool,
    ) -> Result<Arc<TextureLayer>, RenderError> {
        let key = (Arc::as_ptr(image).addr(), is_color);
        if let Some(layer) = self.layers.get(&key).and_then(Weak::upgrade) {
            return Ok(layer);
        }
        let (array, index) = self.allocate_layer(gpu, LayerFormat { size: image.size(), is_color })?;
        let origin = wgpu::Origin3d { x: 0, y: 0, z: index.into() };
        let levels = std::iter::successors(Some(Cow::Borrowed(&**image)), |it| it.halved(is_color).map(Cow::Owned));
        for (mip_level, level) in (0..).zip(levels) {
            let destination = wgpu::TexelCopyTextureInfo { mip_level, origin, ..array.view.texture().as_image_copy() };
            gpu.write_texels(destination, level.size(), level.pixels());
        }
        let layer = Arc::new(TextureLayer { array, index, _image: Arc::downgrade(image) });
        self.layers.insert(key, Arc::downgrade(&layer));
        Ok(layer)
    }

    fn allocate_layer(&mut self, gpu: &Gpu, format: LayerFormat) -> Result<(Arc<TextureArray>, u8), RenderError> {
        let remaining_count = self.expected_counts.entry(format).or_default();
        let needed_count = std::mem::replace(remaining_count, remaining_count.saturating_sub(1));
        let arrays = self.arrays.entry(format).or_default();
        let mut existing_count = 0;
        for array in arrays.iter().filter_map(Weak::upgrade) {
            let free_layer = lock(&array.free_layers).pop();
            if let Some(index) = free_layer {
                return Ok((array, index));
            }
            existing_count += array.view.texture().depth_or_array_layers() as usize;
        }
        // Doubling keeps the number of arrays logarithmic when images arrive one at a time.
        let layer_bytes = 4 * format.size[0] as usize * format.size[1] as usize * 4 / 3;
        let layer_count = (needed_count.min(MAX_ARRAY_BYTES / layer_bytes))
            .max(existing_count.min(MAX_SPARE_BYTES / layer_bytes))
            .clamp(1, MAX_LAYERS.min(gpu.limits.max_texture_array_layers as usize));
        let texture_format = if format.is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let layers = TextureLayers::MipmappedArray(layer_count as u32);
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        let view = (gpu.create_texture("material", format.size, texture_format, usage, layers)?)
            .create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        self.created_count += 1;
        let free_layers = Mutex::new((1..layer_count).rev().map(|index| index as u8).collect());
        let array = Arc::new(TextureArray { view, serial: self.created_count, free_layers });
        arrays.push(Arc::downgrade(&array));
        Ok((array, 0))
    }

    pub fn get_sampler(&mut self, gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
        self.samplers.entry(sampling).or_insert_with(|| create_sampler(gpu, sampling)).clone()
    }

    /// Forgets the layers and the arrays that have been dropped.
    pub fn trim(&mut self) {
        self.layers.retain(|_, layer| layer.strong_count() > 0);
        self.arrays.retain(|_, arrays| {
            arrays.retain(|array| array.strong_count() > 0);
            !arrays.is_empty()
        });
    }
}

fn create_sampler(gpu: &Gpu, Sampling { wrap, enlarged, shrunk, mipmaps }: Sampling) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Repeat => AddressMode::Repeat,
        Wrap::Mirror => AddressMode::MirrorRepeat,
        Wrap::Clamp => AddressMode::ClampToEdge,
    });
    let [mag_filter, min_filter] =
        [enlarged, shrunk].map(|it| if it == Filter::Nearest { FilterMode::Nearest } else { FilterMode::Linear });
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter: if mipmaps == Some(Filter::Smooth) {
            MipmapFilterMode::Linear
        } else {
            MipmapFilterMode::Nearest
        },
        // A quarter keeps to the top level, yet lets the sampler tell shrinking from enlarging.
        lod_max_clamp: if mipmaps.is_some() { 32.0 } else { 0.25 },
        ..Default::default()
    })
}
