//! The intermediate state of a surface during simplification, centred and scaled to its mesh's radius.

use std::sync::Arc;

use glam::Vec3;
use meshoptimizer_rs::{AttributesMut, Error, PositionsMut, SimplifyOptions, SimplifySettings, VertexFlags, Workspace};

use super::attributes::{ATTRIBUTE_COUNT, Attributes};
use crate::asset::merged_parts::MergedParts;
use crate::asset::{Deformation, Part, Vertex, to_hash_key};
use crate::math::Color;

/// No level has fewer, so that no surface vanishes.
const MIN_TRIANGLES: usize = 8;

#[derive(Clone)]
pub(super) struct WorkingMesh {
    pub indices: Vec<u32>,
    pub positions: Vec<Vec3>,
    pub attributes: Vec<Attributes>,
    flags: Vec<VertexFlags>,
    /// For each vertex, its index in the merged parts.
    sources: Vec<usize>,
    /// The estimate of all simplifications so far.
    error: f32,
}

impl WorkingMesh {
    pub fn new(merged: &MergedParts, parts: &[&Part], center: Vec3, radius: f32) -> Self {
        let Part { vertices, indices, .. } = &merged.part;
        Self {
            indices: indices.to_vec(),
            positions: vertices.iter().map(|vertex| (vertex.position - center) / radius).collect(),
            attributes: Vec::from_fn(vertices.len(), |index| Attributes::new(merged, parts, index, radius)),
            flags: flag_part_borders(merged),
            sources: (0..vertices.len()).collect(),
            error: 0.0,
        }
    }

    /// Collapses edges until the total error would pass `max_error`.
    pub fn simplify(
        &self,
        max_error: f32,
        weights: &[f32; ATTRIBUTE_COUNT],
        workspace: &mut Workspace,
    ) -> Result<Self, Error> {
        let mut mesh = self.clone();
        let settings = SimplifySettings {
            target_index_count: (3 * MIN_TRIANGLES).min(self.indices.len()),
            // Quadric errors are root mean squares.
            target_error: (max_error.powi(2) - self.error.powi(2)).max(0.0).sqrt(),
            options: SimplifyOptions::ERROR_ABSOLUTE | SimplifyOptions::PERMISSIVE,
        };
        let attributes = bytemuck::cast_slice_mut(&mut mesh.attributes);
        let result = meshoptimizer_rs::simplify_with_update(
            &mut mesh.indices,
            &mut PositionsMut::from_packed(bytemuck::cast_slice_mut(&mut mesh.positions)),
            Some(&mut AttributesMut::from_interleaved(
                attributes,
                self.sources.len(),
                ATTRIBUTE_COUNT,
                ATTRIBUTE_COUNT,
                0,
            )?),
            weights,
            Some(&self.flags),
            settings,
            workspace,
        )?;
        mesh.indices.truncate(result.index_count);
        mesh.error = self.error.hypot(result.error);
        mesh.compact(workspace)
    }

    /// Orders the triangles for the vertex cache, and keeps only the vertices that they use, in the order of first use.
    pub fn compact(self, workspace: &mut Workspace) -> Result<Self, Error> {
        let mut indices = meshoptimizer_rs::optimize_vertex_cache(&self.indices, self.sources.len(), workspace)?;
        let mut new_indices = vec![None; self.sources.len()];
        let mut used = Vec::new();
        for index in &mut indices {
            *index = *new_indices[*index as usize].get_or_insert_with(|| {
                used.push(*index as usize);
                used.len() as u32 - 1
            });
        }
        Ok(Self {
            indices,
            positions: used.iter().map(|&vertex| self.positions[vertex]).collect(),
            attributes: used.iter().map(|&vertex| self.attributes[vertex]).collect(),
            flags: used.iter().map(|&vertex| self.flags[vertex]).collect(),
            sources: used.iter().map(|&vertex| self.sources[vertex]).collect(),
            error: self.error,
        })
    }

    /// The geometry of each of `parts`, from which `merged` and this were made, with its vertices at `positions`.
    ///
    /// A triangle goes to the part of most of its corners, so a small part can lose all of its own.
    pub fn split_into_parts(&self, merged: &MergedParts, parts: &[&Part], positions: &[Vec3]) -> Vec<Part> {
        let get_part = |vertex: usize| merged.vertex_parts[self.sources[vertex]];
        let mut builders = vec![PartBuilder::default(); parts.len()];
        for corners in self.indices.as_chunks::<3>().0 {
            let [a, b, c] = corners.map(|index| index as usize);
            let owner = if get_part(b) == get_part(c) { b } else { a };
            let PartBuilder { indices, vertices, sources, new_indices } = &mut builders[get_part(owner)];
            indices.extend([a, b, c].map(|corner| {
                *new_indices.entry(corner).or_insert_with(|| {
                    // The UVs and the colour of another part mean nothing here.
                    let shading = if get_part(corner) == get_part(owner) { corner } else { owner };
                    vertices.push(self.create_vertex(merged, shading, positions[corner]));
                    sources.push(self.sources[corner]);
                    vertices.len() as u32 - 1
                })
            }));
        }
        let build = |(builder, &source): (PartBuilder, &&Part)| Part {
            vertices: builder.vertices.into(),
            indices: builder.indices.into(),
            deformation: match merged.part.get_deform().filter(|_| source.get_deform().is_some()) {
                Some(deform) => Deformation::SkinOrMorph(Arc::new(deform.picked(&builder.sources))),
                None => Deformation::Rigid,
            },
            // The levels outlast an edit of the material, and must not hold its textures.
            material: Default::default(),
            ..source.clone()
        };
        builders.into_iter().zip(parts).map(build).collect()
    }

    fn create_vertex(&self, merged: &MergedParts, index: usize, position: Vec3) -> Vertex {
        let original = merged.part.vertices[self.sources[index]];
        let Attributes { normal, color, uvs, .. } = self.attributes[index];
        let color = Color::from_vec4(color.into()).saturated().to_unorm16();
        Vertex { position, normal: normal.normalize_or(original.normal), color, uvs, ..original }
    }
}

/// Two materials meet in a visible edge even in a flat surface, along which quadrics alone would let that edge slide.
fn flag_part_borders(MergedParts { part, vertex_parts }: &MergedParts) -> Vec<VertexFlags> {
    if vertex_parts.first() == vertex_parts.last() {
        return vec![VertexFlags::EMPTY; vertex_parts.len()];
    }
    let keys = part.vertices.iter().map(|vertex| to_hash_key(vertex.position));
    let mut owners = foldhash::HashMap::default();
    for (key, &part_index) in keys.clone().zip(vertex_parts) {
        let (first_part, flags) = owners.entry(key).or_insert((part_index, VertexFlags::EMPTY));
        if *first_part != part_index {
            *flags = VertexFlags::PRIORITY;
        }
    }
    keys.map(|key| owners[&key].1).collect()
}

#[derive(Clone, Default)]
struct PartBuilder {
    indices: Vec<u32>,
    vertices: Vec<Vertex>,
    /// For each of `vertices`, its index in the merged parts.
    sources: Vec<usize>,
    /// By the index in the working mesh.
    new_indices: foldhash::HashMap<usize, u32>,
}
