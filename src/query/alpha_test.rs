//! Whether a camera sees through a point of a triangle, as the shaders decide it for an id image.

use glam::{Vec3, Vec3A};

use crate::asset::{Alpha, Map, Part};
use crate::visibility::MIN_SURVEY_ALPHA;

/// `point` lies in the triangle whose `corners` are those of the part's at index `triangle`, in any affine space.
pub(super) fn is_discarded(part: &Part, triangle: usize, corners: [Vec3A; 3], point: Vec3A, node_alpha: f32) -> bool {
    let material = &part.material;
    let (threshold, factor) = match part.alpha() {
        Alpha::Mask(_) => (material.get_alpha_threshold(), if material.masks_by_node_alpha { node_alpha } else { 1.0 }),
        Alpha::Blend | Alpha::Add => (f32::from(MIN_SURVEY_ALPHA) / f32::from(u16::MAX), 1.0),
        _ => return false,
    };
    let weights = compute_barycentrics(corners, point);
    let vertices = [0, 1, 2].map(|corner| &part.vertices[part.indices[3 * triangle + corner] as usize]);
    let vertex_alpha = weights.dot(vertices.map(|vertex| f32::from(vertex.color[3]) / f32::from(u16::MAX)).into());
    let texture_alpha = material.map(Map::Color).map_or(1.0, |texture| {
        let uv = (0..3).map(|corner| vertices[corner].uvs[texture.uv_set] * weights[corner]).sum();
        f32::from(texture.sample_nearest(texture.image_from_uv().transform_point2(uv))[3]) / 255.0
    });
    factor * material.color.alpha() * vertex_alpha * texture_alpha < threshold
}

fn compute_barycentrics(corners: [Vec3A; 3], point: Vec3A) -> Vec3 {
    let [a, b, c] = corners.map(|corner| (corner - point).as_dvec3());
    let normal = (b - a).cross(c - a);
    let areas = [b.cross(c), c.cross(a), a.cross(b)].map(|area| area.dot(normal) / normal.length_squared());
    areas.map(|area| area as f32).into()
}
