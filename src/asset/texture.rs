//! How an image is laid on a surface.

use std::sync::Arc;

use glam::{Affine2, Vec2};

use super::Image;

/// An image and the way it is sampled. Textures that share one `Arc<Image>` share it on the GPU.
#[derive(Clone, Debug)]
#[must_use]
pub struct Texture {
    pub(crate) image: Arc<Image>,
    pub(crate) sampling: Sampling,
    /// 0 or 1.
    pub(crate) uv_set: usize,
    pub(crate) offset: Vec2,
    pub(crate) rotation: f32,
    pub(crate) scale: Vec2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Sampling {
    pub wrap: [Wrap; 2],
    pub enlarged: Filter,
    pub shrunk: Filter,
    pub mipmaps: Option<Filter>,
}

impl Default for Sampling {
    fn default() -> Self {
        let smooth = Filter::Smooth;
        Self { wrap: [Wrap::Repeat; 2], enlarged: smooth, shrunk: smooth, mipmaps: Some(smooth) }
    }
}

impl Texture {
    /// Smooth, repeating and with mipmaps. UV (0, 0) is the top left corner.
    pub fn new(image: impl Into<Arc<Image>>) -> Self {
        let (image, sampling) = (image.into(), Sampling::default());
        Self { image, sampling, uv_set: 0, offset: Vec2::ZERO, rotation: 0.0, scale: Vec2::ONE }
    }

    /// Sets what lies beyond the edges, across and down.
    pub fn wrap(self, u: Wrap, v: Wrap) -> Self {
        Self { sampling: Sampling { wrap: [u, v], ..self.sampling }, ..self }
    }

    /// Sets how the image looks when enlarged.
    #[doc(alias = "mag_filter")]
    pub fn filter(self, filter: Filter) -> Self {
        Self { sampling: Sampling { enlarged: filter, ..self.sampling }, ..self }
    }

    /// Sets how the image looks when shrunk: within one mipmap, and between two, or with `None`, with no mipmaps.
    #[doc(alias = "min_filter")]
    pub fn shrink(self, filter: Filter, mipmaps: impl Into<Option<Filter>>) -> Self {
        Self { sampling: Sampling { shrunk: filter, mipmaps: mipmaps.into(), ..self.sampling }, ..self }
    }

    /// Places it by the mesh's [second UVs](crate::MeshBuilder::second_uvs).
    pub fn second_uvs(self) -> Self {
        Self { uv_set: 1, ..self }
    }

    /// Scales the UVs, turns them anticlockwise, and then shifts them. A number that is not finite counts as 0.
    pub fn transform(self, offset: impl Into<Vec2>, rotation: f32, scale: impl Into<Vec2>) -> Self {
        let finite = |number: f32| if number.is_finite() { number } else { 0.0 };
        Self { offset: offset.into().map(finite), rotation: finite(rotation), scale: scale.into().map(finite), ..self }
    }

    pub(crate) fn image_from_uv(&self) -> Affine2 {
        // V runs down, which reverses the sense of an angle.
        Affine2::from_scale_angle_translation(self.scale, -self.rotation, self.offset)
    }

    /// The texel of the full-size image at a point that [`Self::image_from_uv`] has transformed.
    pub(crate) fn sample_nearest(&self, point: Vec2) -> [u8; 4] {
        let size = self.image.size();
        let [x, y] = [0, 1].map(|axis| {
            let coordinate = match self.sampling.wrap[axis] {
                Wrap::Repeat => point[axis].rem_euclid(1.0),
                Wrap::Mirror => 1.0 - (point[axis].rem_euclid(2.0) - 1.0).abs(),
                Wrap::Clamp => point[axis],
            };
            ((coordinate * size[axis] as f32) as usize).min(size[axis] as usize - 1)
        });
        self.image.pixels()[y * size[0] as usize + x]
    }
}

/// # Getters
impl Texture {
    /// The image.
    pub fn image(&self) -> &Arc<Image> {
        &self.image
    }

    /// The wrap modes along U and V.
    pub fn get_wrap(&self) -> [Wrap; 2] {
        self.sampling.wrap
    }

    /// The magnification filter.
    pub fn get_filter(&self) -> Filter {
        self.sampling.enlarged
    }

    /// The minification filter, and the mipmap filter if it has mipmaps.
    pub fn get_shrink(&self) -> (Filter, Option<Filter>) {
        (self.sampling.shrunk, self.sampling.mipmaps)
    }

    /// 0, or 1 if it uses the [second UVs](Self::second_uvs).
    pub fn uv_set(&self) -> usize {
        self.uv_set
    }

    /// The translation of the [UV transform](Self::transform).
    pub fn offset(&self) -> Vec2 {
        self.offset
    }

    /// The angle of the UV transform.
    pub fn rotation(&self) -> f32 {
        self.rotation
    }

    /// The scale of the UV transform.
    pub fn scale(&self) -> Vec2 {
        self.scale
    }
}

/// What a texture shows for UVs outside 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[doc(alias = "AddressMode")]
pub enum Wrap {
    /// The image again.
    Repeat,
    /// The image again, flipped every other time.
    Mirror,
    /// The pixels at the edge.
    Clamp,
}

/// What shows between the pixels of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Neighbouring pixels blend.
    #[doc(alias("Linear", "bilinear"))]
    Smooth,
    /// Each pixel is a sharp square.
    Nearest,
}
