//! Decides what each camera draws, and in which order. It reads the scene and needs no GPU.

mod batch_keys;
mod batching;
mod billboards;
mod blocks;
mod camera_matrices;
mod canvas;
mod cascades;
mod clusters;
mod cull;
mod depth_buckets;
mod draws;
mod dynamic;
mod items;
mod lights;
mod list;
mod lod_selection;
mod mesh_metadata;
mod occlusion_input;
mod orbit;
mod particles;
mod poses;
mod radix_sort;
mod sort_entry;
mod terrain;
mod view_context;
mod viewpoint;

pub(crate) use billboards::{BillboardCamera, BillboardRow};
pub(crate) use blocks::SceneVisibility;
pub use camera_matrices::CameraMatrices;
pub(crate) use canvas::{
    ATLAS_SIDE, Atlas, CanvasDrawList, CanvasSelection, QuadInstance, features, premultiply_pixels,
};
pub(crate) use cascades::{Cascade, MAX_CASCADES, SHADOW_SIDE};
pub(crate) use clusters::{ClusterGrid, LightClusters};
pub(crate) use draws::{DrawBatch, Instance, InstanceId, PartFilter, ParticleInstance, Record, Stream};
pub(crate) use lights::{DirectionalLight, Lights, MAX_DIRECTIONAL_LIGHTS, MAX_PUNCTUAL_LIGHTS, PunctualLight};
pub(crate) use list::{Changes, DrawList};
pub(crate) use occlusion_input::{BlockBox, OcclusionInput, RowSegment, compute_padded_half_size, select_occluders};
pub use orbit::Orbit;
pub use viewpoint::Eye;
pub(crate) use viewpoint::{Pass, Viewpoint};
#[cfg(feature = "picking")]
pub(crate) use {
    mesh_metadata::{MeshMetadata, MeshMetadataTable},
    view_context::{MIN_SURVEY_ALPHA, ViewContext},
};
