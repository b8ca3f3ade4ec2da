//! Geometry with its materials.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use super::deform::{Deform, JointBounds};
use super::{Alpha, HeightField, Map, Material, Notes, Origin};
use crate::math::Bounds;

/// What each run of indices makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Topology {
    /// One index makes a dot of one pixel.
    Points = 1,
    /// Two indices make a line one pixel wide.
    Lines = 2,
    /// Three indices make a triangle, whose front is the side from which they run anticlockwise.
    Triangles = 3,
}

/// A vertex, with the precision that the GPU gets.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    /// Linear.
    pub color: [u16; 4],
    pub uvs: [Vec2; 2],
    /// A unit direction along U, and the sign of the way up the image, in 32,767ths.
    pub tangent: [i16; 4],
}

impl Vertex {
    pub const NO_TANGENT: [i16; 4] = [0; 4];
}

/// Equal for equal finite vectors. The sum turns a negative zero positive.
pub(super) fn to_hash_key(vector: Vec3) -> [u32; 3] {
    (vector + 0.0).to_array().map(f32::to_bits)
}

/// What moves a part's vertices before the node's matrix does.
#[derive(Clone, Debug)]
pub(crate) enum Deformation {
    Rigid,
    /// Joints and morph targets.
    SkinOrMorph(Arc<Deform>),
    /// The vertices are a grid, which each instance lays over one chunk of the heights.
    Terrain(Arc<HeightField>),
}

/// Geometry that has one material. It has at least one primitive.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub vertices: Arc<[Vertex]>,
    pub indices: Arc<[u32]>,
    pub topology: Topology,
    /// False for points and lines that came without normals, which no light can shade.
    pub has_normals: bool,
    /// Whether some vertex has an alpha below 1.
    pub has_translucent_vertex: bool,
    pub has_opaque_vertex: bool,
    pub material: Material,
    pub deformation: Deformation,
    /// The primitive of a file that has this geometry.
    #[cfg_attr(not(feature = "gltf"), expect(dead_code, reason = "only saving reads it"))]
    pub origin: Origin,
    /// Whether that primitive has this material too.
    pub has_source_material: bool,
}

pub(crate) type PartData = (Arc<[Vertex]>, Arc<[u32]>, Deformation);

/// How much of a part hides what lies behind it, where it passes the alpha test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Coverage {
    Opaque,
    /// It is drawn twice: where its alpha is 1 with the opaque parts, and elsewhere with the blended ones.
    Mixed,
    Translucent,
}

impl Part {
    pub fn set_material(&mut self, material: Material) {
        if let Some(texture) = material.map(Map::Normal) {
            self.add_missing_tangents(texture.uv_set);
        }
        self.material = material;
        self.has_source_material = false;
    }

    /// Its joint influences and morph targets, if it has either.
    pub fn get_deform(&self) -> Option<&Deform> {
        if let Deformation::SkinOrMorph(deform) = &self.deformation { Some(deform) } else { None }
    }

    /// Identifies its vertices, indices and deformation, for as long as those live.
    pub fn get_data_addresses(&self) -> [usize; 3] {
        let deformation = match &self.deformation {
            Deformation::Rigid => 0,
            Deformation::SkinOrMorph(deform) => Arc::as_ptr(deform).addr(),
            Deformation::Terrain(field) => Arc::as_ptr(field).addr(),
        };
        [self.vertices.as_ptr().addr(), self.indices.as_ptr().addr(), deformation]
    }

    /// Keeps its [addresses](Self::get_data_addresses) from passing to other data.
    pub fn retain_data(&self) -> PartData {
        (Arc::clone(&self.vertices), Arc::clone(&self.indices), self.deformation.clone())
    }

    /// Whether its appearance depends on its UVs.
    pub fn reads_uvs(&self) -> bool {
        self.material.shader.is_some() || self.material.iter_textures().next().is_some()
    }

    pub fn alpha(&self) -> Alpha {
        let is_clear = self.has_translucent_vertex || self.material.color.alpha() < 1.0;
        self.material.alpha.unwrap_or(if is_clear { Alpha::Blend } else { Alpha::Opaque })
    }

    pub fn get_coverage(&self) -> Coverage {
        let material = &self.material;
        match self.alpha() {
            Alpha::Opaque | Alpha::Mask(_) => Coverage::Opaque,
            // A shader may change the alpha.
            Alpha::Blend if material.color.alpha() >= 1.0 && self.has_opaque_vertex && material.shader.is_none() => {
                match material.map(Map::Color).map_or([u8::MAX; 2], |texture| texture.image.get_alpha_range()) {
                    [u8::MAX, _] if !self.has_translucent_vertex => Coverage::Opaque,
                    [_, u8::MAX] => Coverage::Mixed,
                    _ => Coverage::Translucent,
                }
            }
            Alpha::Blend | Alpha::Add => Coverage::Translucent,
        }
    }

    /// Whether the corners of each primitive share one normal and one colour.
    pub fn is_faceted(&self) -> bool {
        let shade = |&index: &u32| (self.vertices[index as usize].normal, self.vertices[index as usize].color);
        self.indices
            .chunks(self.topology as usize)
            .all(|corners| corners.iter().all(|it| shade(it) == shade(&corners[0])))
    }
}

/// Geometry in one or more parts, each with its material. Clones share their vertices.
///
/// Take a built-in shape such as [`Mesh::cube`], or make your own with [`Mesh::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Mesh {
    pub(crate) parts: Vec<Part>,
    pub(crate) bounds: Bounds,
    pub(crate) joint_bounds: JointBounds,
    #[cfg_attr(not(feature = "gltf"), expect(dead_code, reason = "only saving reads them"))]
    pub(crate) notes: Notes,
}

impl Mesh {
    /// Gives every part this material.
    pub fn material(mut self, material: Material) -> Self {
        self.parts.iter_mut().for_each(|part| part.set_material(material.clone()));
        self
    }

    /// One mesh with the parts of both, so that one node can show several materials.
    #[doc(alias = "merge")]
    pub fn join(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self.bounds = self.bounds.union(other.bounds);
        self.joint_bounds.include(&other.joint_bounds);
        self
    }

    /// The colour of its parts' materials, if that is the same for all.
    pub(crate) fn get_shared_color(&self) -> Option<[u16; 4]> {
        let mut colors = self.parts.iter().map(|part| part.material.color.to_unorm16());
        colors.next().filter(|&first| colors.all(|color| color == first))
    }

    /// Half the diagonal of its bounds.
    pub(crate) fn get_radius(&self) -> f32 {
        self.bounds.size().length() / 2.0
    }

    /// Whether joints or morph targets move any of its parts.
    pub(crate) fn is_deformable(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.deformation, Deformation::SkinOrMorph(_)))
    }

    /// The number of joints that a [`Skin`](crate::Skin) for this mesh must have.
    pub fn joint_count(&self) -> usize {
        self.joint_bounds.joints.len()
    }

    /// The number of morph targets.
    pub fn morph_count(&self) -> usize {
        self.joint_bounds.targets.len()
    }

    /// The box around the vertices, before any skin or morph moves them.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The number of triangles, in all parts.
    pub fn triangle_count(&self) -> usize {
        self.parts.iter().filter(|part| part.topology == Topology::Triangles).map(|part| part.indices.len() / 3).sum()
    }
}
