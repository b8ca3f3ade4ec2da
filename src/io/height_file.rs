//! Loads height maps.

use std::io;
use std::path::Path;

use glam::Vec3;

use super::image_file::Undecoded;
use crate::node::{Terrain, TerrainError};

impl Terrain {
    /// As [`Self::from_image`], from a PNG, JPEG or PGM file. A 16-bit file keeps all its steps.
    pub fn load(path: impl AsRef<Path>, size: impl Into<Vec3>) -> Result<Self, TerrainError> {
        let path = path.as_ref();
        let file_error = |error: io::Error| TerrainError::File { path: path.into(), cause: error.into() };
        Self::from_encoded(Undecoded::open(path), size.into(), file_error)
    }

    /// As [`Self::load`], from the bytes of a file.
    #[doc(alias("from_bytes", "heightmap"))]
    pub fn decode(bytes: &[u8], size: impl Into<Vec3>) -> Result<Self, TerrainError> {
        Self::from_encoded(Undecoded::from_bytes(bytes), size.into(), |error| TerrainError::Decode(error.into()))
    }

    fn from_encoded(
        image: io::Result<Undecoded<'_>>,
        Vec3 { x, y, z }: Vec3,
        wrap_error: impl Fn(io::Error) -> TerrainError,
    ) -> Result<Self, TerrainError> {
        let image = image.map_err(&wrap_error)?;
        Self::check_samples(image.size())?;
        let grey = image.decode().map_err(&wrap_error)?.into_luma16();
        Self::from_heights(grey.dimensions().into(), [x, z], grey.iter().map(|&step| f32::from(step) / 65535.0 * y))
    }
}
