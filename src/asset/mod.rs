//! What nodes share: meshes, materials and images. None of it needs a scene or a GPU.

mod aircraft;
mod builder;
mod deform;
mod detail_level;
mod heights;
mod image;
mod material;
mod merged_parts;
mod mesh;
mod mesh_part;
mod mipmap;
mod notes;
mod picture;
mod projection;
mod proxy;
mod shader;
mod shapes;
mod simplify;
mod tangents;
mod texture;
mod weld;

pub use builder::{MeshBuilder, MeshError};
pub(crate) use deform::{Deform, JointBounds};
#[cfg(feature = "gltf")]
pub(crate) use deform::{Influence, Shift};
pub(crate) use detail_level::DetailLevel;
pub(crate) use heights::{CHUNK_CELLS, Chunk, HeightField, iter_grid_coordinates};
pub use image::{Image, ImageSizeError};
pub use material::{Alpha, Material};
pub(crate) use material::{MAPS, Map, ShadingModel};
use mesh::to_hash_key;
pub(crate) use mesh::{Coverage, Deformation, Part, PartData, Vertex};
pub use mesh::{Mesh, Topology};
pub use mesh_part::MeshPart;
pub(crate) use notes::{Notes, Origin};
pub use picture::Picture;
pub(crate) use picture::Pixels;
pub(crate) use shader::Program;
pub use shader::Shader;
pub(crate) use simplify::{Levels, simplify_meshes};
pub(crate) use texture::Sampling;
pub use texture::{Filter, Texture, Wrap};
pub(crate) use weld::weld_triangles;
