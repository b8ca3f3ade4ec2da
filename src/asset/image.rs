//! Pixels in memory.

use std::fmt;
use std::sync::OnceLock;

use crate::math::Color;

/// A picture: RGBA bytes in encoded sRGB, top row first.
#[derive(Clone)]
pub struct Image {
    size: [u32; 2],
    rgba: Vec<u8>,
    /// The least and the greatest alpha, once they have been asked for.
    alpha_range: OnceLock<[u8; 2]>,
}

/// Why there can be no [`Image`] of some width and height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ImageSizeError {
    /// It would be empty, or pass [`Image::MAX_SIDE`] or [`Image::MAX_PIXELS`].
    #[error("an image has from 1 to {} pixels a side and at most {} in all, not {}x{}", Image::MAX_SIDE, Image::MAX_PIXELS, .0[0], .0[1])]
    OutOfRange([u32; 2]),
    /// There are not four bytes for each pixel.
    #[error("{bytes} bytes do not make an RGBA image of {}x{} pixels", size[0], size[1])]
    WrongLength {
        /// The width and height.
        size: [u32; 2],
        /// The number given.
        bytes: usize,
    },
}

impl Image {
    /// The longest side. An f32 still tells 64ths of a pixel apart there.
    pub const MAX_SIDE: u32 = 1 << 17;

    /// The most pixels, which take 4 GiB.
    pub const MAX_PIXELS: u32 = 1 << 30;

    pub(crate) fn check_size(size: [u32; 2]) -> Result<(), ImageSizeError> {
        let fits = size.iter().all(|&side| side <= Self::MAX_SIDE)
            && (1..=Self::MAX_PIXELS).contains(&size[0].saturating_mul(size[1]));
        fits.ok_or(ImageSizeError::OutOfRange(size))
    }

    /// From four bytes for each of `[width, height]` pixels.
    pub fn new(size: [u32; 2], rgba: Vec<u8>) -> Result<Self, ImageSizeError> {
        Self::check_size(size)?;
        if rgba.len() as u64 != 4 * u64::from(size[0] * size[1]) {
            return Err(ImageSizeError::WrongLength { size, bytes: rgba.len() });
        }
        Ok(Self { size, rgba, alpha_range: OnceLock::new() })
    }

    /// Asks `color(x, y)` for each pixel.
    pub fn from_fn(size: [u32; 2], mut color: impl FnMut(u32, u32) -> Color) -> Result<Self, ImageSizeError> {
        Self::check_size(size)?;
        let pixel = |position: glam::UVec2| {
            let color = color(position.x, position.y);
            let [red, green, blue] = color.to_encoded();
            [red, green, blue, color.alpha()].map(|channel| (channel * 255.0).round() as u8)
        };
        Self::new(size, super::iter_grid_coordinates(size.into()).flat_map(pixel).collect())
    }

    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Every pixel, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.rgba.as_chunks().0
    }

    /// The least and the greatest alpha of any pixel.
    pub(crate) fn get_alpha_range(&self) -> [u8; 2] {
        let include = |[least, greatest]: [u8; 2], pixel: &[u8; 4]| [least.min(pixel[3]), greatest.max(pixel[3])];
        *self.alpha_range.get_or_init(|| self.pixels().iter().fold([u8::MAX, 0], include))
    }

    /// The pixel `x` from the left and `y` from the top, or `None` outside the image.
    pub fn pixel(&self, x: u32, y: u32) -> Option<[u8; 4]> {
        let [width, height] = self.size;
        (x < width && y < height).then(|| self.pixels()[y as usize * width as usize + x as usize])
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        (self.size, &self.rgba) == (other.size, &other.rgba)
    }
}

impl Eq for Image {}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Image({}x{})", self.size[0], self.size[1])
    }
}
