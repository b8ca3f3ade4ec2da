//! Several triangle parts of a mesh as one triangle list.

use std::sync::Arc;

use super::deform::{Influence, Shift};
use super::{Deform, Deformation, Material, Mesh, Part};

pub(super) struct MergedParts {
    /// Its material is not used.
    pub part: Part,
    /// For each vertex, the index of its source among the parts that were merged.
    pub vertex_parts: Vec<usize>,
}

impl MergedParts {
    /// `parts` are at least one of those of `mesh`, at any level of detail.
    pub fn new(mesh: &Mesh, parts: &[&Part]) -> Self {
        let (mut vertices, mut indices, mut vertex_parts) = (Vec::new(), Vec::new(), Vec::new());
        for (part_index, part) in parts.iter().enumerate() {
            indices.extend(part.indices.iter().map(|index| index + vertices.len() as u32));
            vertices.extend_from_slice(&part.vertices);
            vertex_parts.resize(vertices.len(), part_index);
        }
        let deformation = if mesh.is_deformable() {
            Deformation::SkinOrMorph(Arc::new(merge_deforms(mesh, parts)))
        } else {
            Deformation::Rigid
        };
        let part = Part {
            vertices: vertices.into(),
            indices: indices.into(),
            deformation,
            material: Material::default(),
            ..parts[0].clone()
        };
        Self { part, vertex_parts }
    }
}

fn merge_deforms(mesh: &Mesh, parts: &[&Part]) -> Deform {
    let mut merged = Deform { influences: Vec::new(), targets: vec![Vec::new(); mesh.morph_count()] };
    for part in parts {
        let vertex_count = merged.influences.len() + part.vertices.len();
        if let Some(deform) = part.get_deform() {
            merged.influences.extend(&deform.influences);
            merged.targets.iter_mut().zip(&deform.targets).for_each(|(all, shifts)| all.extend(shifts));
        }
        merged.influences.resize(vertex_count, Influence::default());
        merged.targets.iter_mut().for_each(|shifts| shifts.resize(vertex_count, Shift::default()));
    }
    merged
}
