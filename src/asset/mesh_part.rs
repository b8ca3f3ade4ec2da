//! Read-only access to the geometry of a mesh.

use std::fmt;

use glam::{Vec2, Vec3};

use super::{Alpha, Material, Mesh, Part, Topology};
use crate::math::Color;

/// The geometry of a [`Mesh`] that has one material and one topology, before any skin or morph deforms it.
///
/// These are the vertices that are drawn, which may differ from those given to the builder: triangles that had no
/// normals get three vertices each, and a normal map may split vertices to give them tangents.
#[derive(Clone, Copy)]
#[doc(alias("primitive", "submesh"))]
pub struct MeshPart<'a>(&'a Part);

impl Mesh {
    /// Its parts, in the order in which they were [joined](Self::join).
    pub fn parts(&self) -> impl ExactSizeIterator<Item = MeshPart<'_>> + Clone {
        self.parts.iter().map(MeshPart)
    }
}

impl<'a> MeshPart<'a> {
    /// The position of each vertex.
    pub fn positions(self) -> impl ExactSizeIterator<Item = Vec3> + Clone {
        self.0.vertices.iter().map(|vertex| vertex.position)
    }

    /// The unit normal of each vertex, or `None` for points and lines that were built without normals.
    pub fn normals(self) -> Option<impl ExactSizeIterator<Item = Vec3> + Clone> {
        self.0.has_normals.then(|| self.0.vertices.iter().map(|vertex| vertex.normal))
    }

    /// The colour of each vertex, which is stored with 16 bits a channel. The default is white.
    pub fn colors(self) -> impl ExactSizeIterator<Item = Color> + Clone {
        self.0.vertices.iter().map(|vertex| Color::from_unorm16(vertex.color))
    }

    /// The texture coordinates of each vertex. The default is zero.
    pub fn uvs(self) -> impl ExactSizeIterator<Item = Vec2> + Clone {
        self.0.vertices.iter().map(|vertex| vertex.uvs[0])
    }

    /// The second texture coordinates of each vertex. The default is zero.
    pub fn second_uvs(self) -> impl ExactSizeIterator<Item = Vec2> + Clone {
        self.0.vertices.iter().map(|vertex| vertex.uvs[1])
    }

    /// The vertex indices of the primitives.
    pub fn indices(self) -> &'a [u32] {
        &self.0.indices
    }

    /// The type of the primitives.
    pub fn topology(self) -> Topology {
        self.0.topology
    }

    /// The material.
    pub fn material(self) -> &'a Material {
        &self.0.material
    }

    /// The alpha mode in effect: the material's, or else the default for its colour and these vertices.
    pub fn alpha(self) -> Alpha {
        self.0.alpha()
    }
}

impl fmt::Debug for MeshPart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MeshPart")
            .field("topology", &self.0.topology)
            .field("vertex_count", &self.0.vertices.len())
            .finish_non_exhaustive()
    }
}
