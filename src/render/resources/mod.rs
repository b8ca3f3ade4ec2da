//! A scene's tables on the GPU, which all of its views share.

mod deformation;
pub(super) mod geometry;
pub(super) mod instances;
mod levels;
pub(super) mod materials;
pub(super) mod meshes;
mod textures;
