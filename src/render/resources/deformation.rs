//! Lays out what deforms a part, as `shaders/deform.wesl` and `shaders/terrain.wesl` read it.

use glam::Vec3;

use crate::asset::{Deform, Deformation, HeightField, Mesh, Part};
use crate::visibility::Record;

/// The entries from one vertex's to the next one's. All vertices of a terrain share the first.
pub(super) fn get_stride(mesh: &Mesh, part: &Part) -> usize {
    if let Deformation::SkinOrMorph(_) = part.deformation { 1 + 2 * mesh.morph_count() } else { 0 }
}

/// The number of entries.
pub(super) fn count_entries(mesh: &Mesh, part: &Part) -> usize {
    match &part.deformation {
        Deformation::Terrain(field) => 1 + field.heights.len().div_ceil(4),
        _ => part.vertices.len() * get_stride(mesh, part),
    }
}

pub(super) fn build_entries(mesh: &Mesh, part: &Part) -> Vec<Record> {
    let mut entries = vec![[0; 4]; count_entries(mesh, part)];
    match &part.deformation {
        Deformation::Rigid => {}
        Deformation::SkinOrMorph(deform) => write_skin_and_morphs(&mut entries, deform, get_stride(mesh, part)),
        Deformation::Terrain(field) => write_terrain(&mut entries, field),
    }
    entries
}

/// Morph targets that only other parts of the mesh have stay zero.
fn write_skin_and_morphs(entries: &mut [Record], deform: &Deform, stride: usize) {
    let entry = |vector: Vec3| bytemuck::cast(vector.extend(0.0));
    for (vertex, entries) in entries.chunks_mut(stride).enumerate() {
        entries[0] = bytemuck::cast(deform.influences[vertex]);
        for (pair, target) in entries[1..].as_chunks_mut().0.iter_mut().zip(&deform.targets) {
            *pair = [entry(target[vertex].position), entry(target[vertex].normal)];
        }
    }
}

fn write_terrain(entries: &mut [Record], field: &HeightField) {
    entries[0] = [field.samples.x, field.samples.y, field.spacing().x.to_bits(), field.spacing().y.to_bits()];
    entries[1..].as_flattened_mut()[..field.heights.len()].copy_from_slice(bytemuck::cast_slice(&field.heights));
}
