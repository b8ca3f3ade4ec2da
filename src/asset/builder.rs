//! Checks the user's vertices and makes a mesh of them.

use std::fmt::Debug;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use super::deform::{Deform, Influence, JointBounds, Shift};
use super::{Deformation, Material, Mesh, Notes, Origin, Part, Topology, Vertex, tangents};
use crate::error::InvalidValue;
use crate::math::{Bounds, Color};

/// Why vertices do not make a mesh.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what each variant and field means")]
pub enum MeshError {
    #[error("the mesh is empty")]
    Empty,
    #[error("there are {positions} positions but {found} {attribute}s")]
    CountMismatch { attribute: &'static str, positions: usize, found: usize },
    #[error("the {attribute} of vertex {vertex} is {}, expected {}", value.value(), value.expected())]
    NotFinite { attribute: &'static str, vertex: usize, value: InvalidValue },
    #[error("index {index} is past the last of {vertices} vertices")]
    IndexOutOfRange { index: u32, vertices: usize },
    #[error("{corners} corners do not make whole primitives of {each}")]
    Incomplete { corners: usize, each: usize },
}

/// Vertices on their way to becoming a [`Mesh`].
///
/// ```
/// # use phalanx::Mesh;
/// let quad = Mesh::builder([[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]])
///     .indices([0, 1, 2, 0, 2, 3])
///     .build()?;
/// assert_eq!(quad.triangle_count(), 2);
/// # Ok::<(), phalanx::MeshError>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct MeshBuilder {
    positions: Vec<Vec3>,
    normals: Option<Vec<Vec3>>,
    colors: Option<Vec<Color>>,
    uvs: [Option<Vec<Vec2>>; 2],
    tangents: Option<Vec<Vec4>>,
    indices: Option<Vec<u32>>,
    topology: Topology,
    influences: Option<Vec<([u16; 4], Vec4)>>,
    /// For each morph target, its offsets of the positions and of the normals.
    targets: Vec<(Vec<Vec3>, Option<Vec<Vec3>>)>,
}

impl Mesh {
    /// Starts a mesh from the positions of its vertices.
    pub fn builder(positions: impl IntoIterator<Item = impl Into<Vec3>>) -> MeshBuilder {
        let positions = positions.into_iter().map(Into::into).collect();
        MeshBuilder {
            positions,
            normals: None,
            colors: None,
            uvs: [None, None],
            tangents: None,
            indices: None,
            topology: Topology::Triangles,
            influences: None,
            targets: Vec::new(),
        }
    }
}

impl MeshBuilder {
    /// A normal for each vertex, of any length. Without them each triangle is shaded flat.
    pub fn normals(self, normals: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        Self { normals: Some(normals.into_iter().map(Into::into).collect()), ..self }
    }

    /// A colour for each vertex. The default is white.
    pub fn colors(self, colors: impl IntoIterator<Item = Color>) -> Self {
        Self { colors: Some(colors.into_iter().collect()), ..self }
    }

    /// A texture coordinate for each vertex.
    pub fn uvs(mut self, uvs: impl IntoIterator<Item = impl Into<Vec2>>) -> Self {
        self.uvs[0] = Some(uvs.into_iter().map(Into::into).collect());
        self
    }

    /// Another for each vertex, for textures that [ask for it](crate::Texture::second_uvs).
    pub fn second_uvs(mut self, uvs: impl IntoIterator<Item = impl Into<Vec2>>) -> Self {
        self.uvs[1] = Some(uvs.into_iter().map(Into::into).collect());
        self
    }

    /// For each vertex, the direction in which U grows, then 1, or -1 where the UVs are mirrored.
    /// They count only beside normals.
    pub fn tangents(self, tangents: impl IntoIterator<Item = impl Into<Vec4>>) -> Self {
        Self { tangents: Some(tangents.into_iter().map(Into::into).collect()), ..self }
    }

    /// The corners of the primitives. The default is each vertex in turn.
    pub fn indices(self, indices: impl IntoIterator<Item = u32>) -> Self {
        Self { indices: Some(indices.into_iter().collect()), ..self }
    }

    /// What the corners make. The default is triangles.
    pub fn topology(self, topology: Topology) -> Self {
        Self { topology, ..self }
    }

    /// For each vertex, four joints of a [`Skin`](crate::Skin) and how hard each pulls on it.
    /// The weights need not add up to 1.
    pub fn joints(self, influences: impl IntoIterator<Item = ([u16; 4], [f32; 4])>) -> Self {
        let influences = influences.into_iter().map(|(joints, weights)| (joints, weights.into()));
        Self { influences: Some(influences.collect()), ..self }
    }

    /// Adds a morph target: how far each vertex moves at a weight of 1.
    pub fn morph(mut self, offsets: impl IntoIterator<Item = impl Into<Vec3>>) -> Self {
        self.targets.push((offsets.into_iter().map(Into::into).collect(), None));
        self
    }

    /// As [`Self::morph`], with what it adds to each unit normal.
    pub fn morph_with_normals(
        mut self,
        offsets: impl IntoIterator<Item = impl Into<Vec3>>,
        normals: impl IntoIterator<Item = impl Into<Vec3>>,
    ) -> Self {
        let normals = normals.into_iter().map(Into::into).collect();
        self.targets.push((offsets.into_iter().map(Into::into).collect(), Some(normals)));
        self
    }

    /// A mesh with the default material.
    pub fn build(mut self) -> Result<Mesh, MeshError> {
        let count = self.positions.len();
        check("position", Some(&self.positions), count, Vec3::is_finite)?;
        check("normal", self.normals.as_ref(), count, Vec3::is_finite)?;
        check("colour", self.colors.as_ref(), count, Color::is_finite)?;
        self.uvs.iter().try_for_each(|uvs| check("UV", uvs.as_ref(), count, Vec2::is_finite))?;
        self.tangents.take_if(|_| self.normals.is_none());
        check("tangent", self.tangents.as_ref(), count, Vec4::is_finite)?;
        check("joint weight", self.influences.as_ref(), count, |(_, weights)| weights.is_finite())?;
        for (offsets, normals) in &self.targets {
            check("morph offset", Some(offsets), count, Vec3::is_finite)?;
            check("morph normal", normals.as_ref(), count, Vec3::is_finite)?;
        }
        let mut indices = self.indices.take().unwrap_or_else(|| (0..count as u32).collect());
        if let Some(&index) = indices.iter().find(|&&index| index as usize >= count) {
            return Err(MeshError::IndexOutOfRange { index, vertices: count });
        }
        if !indices.len().is_multiple_of(self.topology as usize) {
            return Err(MeshError::Incomplete { corners: indices.len(), each: self.topology as usize });
        }
        let bounds = Bounds::around(indices.iter().map(|&index| self.positions[index as usize]));
        let bounds = bounds.ok_or(MeshError::Empty)?;

        let shade_flat = self.normals.is_none() && self.topology == Topology::Triangles;
        // For each vertex of the mesh, the one given. A flat triangle needs corners of its own.
        let mut sources: Vec<u32> = (0..if shade_flat { indices.len() } else { count } as u32).collect();
        if shade_flat {
            std::mem::swap(&mut sources, &mut indices);
        }
        let mut vertices: Vec<_> = sources.iter().map(|&source| self.vertex(source as usize)).collect();
        if shade_flat {
            for corners in vertices.as_chunks_mut().0 {
                let normal = face_normal(corners.map(|corner: Vertex| corner.position));
                corners.iter_mut().for_each(|corner| corner.normal = normal);
            }
        }

        let deform = self.deform(&sources, shade_flat.then_some(&vertices[..]));
        let joint_bounds =
            deform.as_ref().map_or(JointBounds::rigid(bounds), |deform| JointBounds::new(&vertices, deform));
        let part = Part {
            vertices: vertices.into(),
            indices: indices.into(),
            topology: self.topology,
            has_normals: shade_flat || self.normals.is_some(),
            has_translucent_vertex: self.colors.iter().flatten().any(|color| color.alpha() < 1.0),
            has_opaque_vertex: self
                .colors
                .as_ref()
                .is_none_or(|colors| colors.iter().any(|color| color.alpha() >= 1.0)),
            origin: Origin::default(),
            has_source_material: false,
            material: Material::default(),
            deformation: deform.map_or(Deformation::Rigid, |deform| Deformation::SkinOrMorph(Arc::new(deform))),
        };
        Ok(Mesh { parts: vec![part], bounds, joint_bounds, notes: Notes::default() })
    }

    /// `flat` holds the vertices if their normals are those of their triangles, so must follow a morph.
    fn deform(&self, sources: &[u32], flat: Option<&[Vertex]>) -> Option<Deform> {
        if self.influences.is_none() && self.targets.is_empty() {
            return None;
        }
        let sources = || sources.iter().map(|&source| source as usize);
        let influence = |source: usize| {
            self.influences.as_ref().map_or_else(Influence::default, |all| Influence::new(all[source].0, all[source].1))
        };
        let target = |(offsets, normals): &(Vec<Vec3>, Option<Vec<Vec3>>)| {
            let normal = |source: usize| normals.as_ref().map_or(Vec3::ZERO, |normals| normals[source]);
            let mut shifts: Vec<_> = sources().map(|it| Shift { position: offsets[it], normal: normal(it) }).collect();
            for (shifts, corners) in shifts.chunks_mut(3).zip(flat.unwrap_or_default().chunks(3)) {
                let normal = face_normal([0, 1, 2].map(|i| corners[i].position + shifts[i].position));
                shifts.iter_mut().for_each(|shift| shift.normal = normal - corners[0].normal);
            }
            shifts
        };
        Some(Deform {
            influences: sources().map(influence).collect(),
            targets: self.targets.iter().map(target).collect(),
        })
    }

    fn vertex(&self, index: usize) -> Vertex {
        Vertex {
            position: self.positions[index],
            normal: self.normals.as_ref().map_or(Vec3::Y, |normals| normals[index].normalize_or(Vec3::Y)),
            color: self.colors.as_ref().map_or(Color::WHITE, |colors| colors[index]).to_unorm16(),
            uvs: self.uvs.each_ref().map(|uvs| uvs.as_ref().map_or(Vec2::ZERO, |uvs| uvs[index])),
            tangent: self.tangents.as_ref().map_or(Vertex::NO_TANGENT, |all| tangents::packed(all[index])),
        }
    }
}

fn face_normal(corners: [Vec3; 3]) -> Vec3 {
    let [a, b, c] = corners.map(|corner| corner.as_dvec3());
    (b - a).cross(c - a).try_normalize().map_or(Vec3::Y, |normal| normal.as_vec3())
}

fn check<T: Copy + Debug>(
    attribute: &'static str,
    values: Option<&Vec<T>>,
    positions: usize,
    is_finite: impl Fn(T) -> bool,
) -> Result<(), MeshError> {
    let Some(values) = values else { return Ok(()) };
    if values.len() != positions {
        return Err(MeshError::CountMismatch { attribute, positions, found: values.len() });
    }
    match values.iter().position(|&value| !is_finite(value)) {
        Some(vertex) => {
            let value = InvalidValue::new(attribute, values[vertex], "a finite value");
            Err(MeshError::NotFinite { attribute, vertex, value })
        }
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_vertices_are_refused_with_their_cause() {
        let triangle = || Mesh::builder([Vec3::ZERO, Vec3::X, Vec3::Y]);
        let cases = [
            (Mesh::builder([Vec3::ZERO; 0]), "the mesh is empty"),
            (triangle().indices([]), "the mesh is empty"),
            (triangle().normals([Vec3::Z]), "there are 3 positions but 1 normals"),
            (
                Mesh::builder([Vec3::ZERO, Vec3::NAN, Vec3::Y]),
                "the position of vertex 1 is Vec3(NaN, NaN, NaN), expected a finite value",
            ),
            (triangle().indices([0, 1, 3]), "index 3 is past the last of 3 vertices"),
            (triangle().topology(Topology::Lines), "3 corners do not make whole primitives of 2"),
        ];
        for (builder, message) in cases {
            assert_eq!(builder.build().unwrap_err().to_string(), message);
        }
    }
}
