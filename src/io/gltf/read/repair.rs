//! Repairs the vertex attributes that exporters get wrong on degenerate faces. Each function returns whether it had to.

use glam::{DVec3, Vec3};

use crate::asset::Topology;

pub(super) fn replace_non_finite(values: &mut [f32], replacement: f32) -> bool {
    let mut is_repaired = false;
    for value in values.iter_mut().filter(|value| !value.is_finite()) {
        *value = replacement;
        is_repaired = true;
    }
    is_repaired
}

/// Replaces each normal that has no direction by the area-weighted normal of its triangles. Points and lines have
/// no triangles, so they lose their normals, and are then drawn unlit.
pub(super) fn repair_normals(
    normals: &mut Option<Vec<[f32; 3]>>,
    positions: &[[f32; 3]],
    indices: &[u32],
    topology: Topology,
) -> bool {
    let is_defective = |normal: &[f32; 3]| !Vec3::from(*normal).is_finite() || *normal == [0.0; 3];
    let Some(values) = normals.as_mut().filter(|values| values.iter().any(is_defective)) else { return false };
    if topology != Topology::Triangles {
        *normals = None;
        return true;
    }
    let mut sums = vec![DVec3::ZERO; positions.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| Vec3::from(positions[index as usize]).as_dvec3());
        for &index in triangle {
            sums[index as usize] += (b - a).cross(c - a);
        }
    }
    for (normal, sum) in values.iter_mut().zip(sums).filter(|(normal, _)| is_defective(normal)) {
        *normal = sum.normalize_or(DVec3::Y).as_vec3().into();
    }
    true
}
