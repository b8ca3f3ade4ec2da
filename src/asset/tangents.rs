//! Makes the tangents that a normal texture needs, as the programs that bake such textures do.

use std::sync::Arc;

use bevy_mikktspace::{Geometry, TangentSpace, generate_tangents};
use foldhash::HashMap;
use glam::Vec4;

use super::{Deformation, Part, Topology, Vertex};

/// MikkTSpace compares all triangles at a point with each other. Those at a point with more are
/// handed to it this many at a time, so that a huge fan takes linear time.
const MAX_FAN: usize = 256;

/// A direction and a sign, as a [`Vertex`] holds them.
pub(super) fn packed(tangent: Vec4) -> [i16; 4] {
    let unit = tangent.truncate().normalize_or(glam::Vec3::X).extend(1.0_f32.copysign(tangent.w));
    (unit * f32::from(i16::MAX)).round().to_array().map(|part| part as i16)
}

struct Corners<'a> {
    part: &'a Part,
    uv_set: usize,
    /// The triangles in hand.
    faces: &'a [usize],
    /// For all corners of the part.
    tangents: &'a mut [[i16; 4]],
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> &Vertex {
        &self.part.vertices[self.part.indices[3 * self.faces[face] + corner] as usize]
    }
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.faces.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).position.into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.vertex(face, corner).normal.into()
    }

    /// The method has V run up.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.vertex(face, corner).uvs[self.uv_set];
        [uv.x, 1.0 - uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        self.tangents[3 * self.faces[face] + corner] = packed(space.unwrap_or_default().tangent_encoded().into());
    }
}

impl Part {
    pub fn has_tangents(&self) -> bool {
        self.vertices[0].tangent != Vertex::NO_TANGENT
    }

    /// The triangles that have a corner at a point with more than [`MAX_FAN`], and the others.
    fn split_off_fans(&self) -> (Vec<usize>, Vec<usize>) {
        let point = |&index: &u32| (self.vertices[index as usize].position + 0.0).to_array().map(f32::to_bits);
        let mut counts = HashMap::<_, usize>::default();
        self.indices.iter().for_each(|index| *counts.entry(point(index)).or_default() += 1);
        counts.retain(|_, count| *count > MAX_FAN);
        let triangles = self.indices.as_chunks::<3>().0;
        (0..triangles.len()).partition(|&face| triangles[face].iter().any(|index| counts.contains_key(&point(index))))
    }

    /// A vertex whose triangles disagree, as on the seam of mirrored UVs, is split.
    pub fn add_missing_tangents(&mut self, uv_set: usize) {
        if self.topology != Topology::Triangles || self.has_tangents() {
            return;
        }
        let ((fanned, others), mut tangents) = (self.split_off_fans(), vec![packed(Vec4::X); self.indices.len()]);
        for faces in fanned.chunks(MAX_FAN).chain([&others[..]]) {
            _ = generate_tangents(&mut Corners { part: self, uv_set, faces, tangents: &mut tangents });
        }

        // For each vertex that is kept, the one that it comes from.
        let (mut sources, mut vertices, mut vertex_indices) = (Vec::new(), Vec::new(), HashMap::default());
        let find_or_add_vertex = |(&source, tangent): (&u32, [i16; 4])| {
            *vertex_indices.entry((source, tangent)).or_insert_with(|| {
                sources.push(source as usize);
                vertices.push(Vertex { tangent, ..self.vertices[source as usize] });
                vertices.len() as u32 - 1
            })
        };
        let indices = self.indices.iter().zip(tangents).map(find_or_add_vertex).collect();
        (self.indices, self.vertices) = (indices, vertices.into());
        if let Deformation::SkinOrMorph(deform) = &mut self.deformation {
            *deform = Arc::new(deform.picked(&sources));
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::{Vec2, Vec3};

    use crate::asset::Mesh;

    #[test]
    fn a_fan_too_large_to_compare_pair_by_pair_gets_its_tangents() {
        const BLADES: u32 = 40_000;
        let rim = (0..=BLADES).map(|blade| Vec2::from_angle(blade as f32 * 6.0 / BLADES as f32));
        let points = [Vec2::ZERO].into_iter().chain(rim);
        let builder = Mesh::builder(points.clone().map(|it| it.extend(0.0))).normals(points.clone().map(|_| Vec3::Z));
        let blades = (1..=BLADES).flat_map(|blade| [0, blade, blade + 1]);
        let mut part = builder.uvs(points.map(|it| [it.y, it.x])).indices(blades).build().unwrap().parts[0].clone();
        assert_eq!(part.split_off_fans().0.len(), BLADES as usize);
        part.add_missing_tangents(0);
        assert!(part.vertices.iter().all(|it| it.tangent[1] > 32_700 && it.tangent[3] > 0));
    }
}
