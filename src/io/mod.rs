//! Files, in and out.

#[cfg(feature = "gltf")]
pub mod gltf;
#[cfg(feature = "image")]
mod height_file;
#[cfg(feature = "image")]
mod image_file;
#[cfg(feature = "image")]
mod temporary_file;
#[cfg(feature = "tracks")]
#[doc(alias("trajectory", "csv"))]
pub mod tracks;
#[cfg(feature = "image")]
pub(crate) mod whole_file;
