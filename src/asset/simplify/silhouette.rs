//! Measures the mean projected area of a mesh, and restores it after simplification.
//!
//! Edge collapses cut into convex surfaces, so without this a distant swarm would thin out.

use glam::Vec3;

use crate::asset::projection::{DIRECTION_COUNT, DIRECTIONS, Projection};
use crate::asset::to_hash_key;
use crate::math::Bounds;
use crate::parallel;

/// The samples along each side of a projection. A row is one word.
const GRID_SIDE: usize = u64::BITS as usize;

/// Steps of the secant method.
const MAX_ITERATIONS: usize = 3;

/// Relative errors of the area: that which is not worth another step, and the greatest that is accepted.
const TARGET_ERROR: f32 = 0.005;
const MAX_ERROR: f32 = 0.04;

fn measure_area(positions: &[Vec3], indices: &[u32], direction: [f32; 3]) -> f32 {
    let projection = Projection::fit(positions, direction, GRID_SIDE);
    let projected: Vec<_> = positions.iter().map(|&position| projection.project(position)).collect();
    let mut rows = [0; GRID_SIDE];
    for triangle in indices.as_chunks::<3>().0 {
        projection.rasterize(triangle.map(|index| projected[index as usize]), |row, columns| {
            rows[row] |= u64::MAX >> (GRID_SIDE - columns.len()) << columns.start;
        });
    }
    rows.iter().map(|row| row.count_ones()).sum::<u32>() as f32 * projection.get_cell_area()
}

/// The area of a mesh's orthographic projection, averaged over the evenly spread directions.
pub(super) fn measure_mean_area(positions: &[Vec3], indices: &[u32]) -> f32 {
    let mut areas = [0.0; DIRECTION_COUNT - Vec3::AXES.len()];
    let tasks = areas.iter_mut().zip(&DIRECTIONS[Vec3::AXES.len()..]);
    parallel::for_each(parallel::task_count(indices.len()), tasks, |(area, &direction)| {
        *area = measure_area(positions, indices, direction);
    });
    areas.iter().sum::<f32>() / areas.len() as f32
}

/// The projected areas that a mesh must keep, for each direction.
#[derive(Clone, Copy)]
pub(super) struct DirectionalAreas {
    areas: [f32; DIRECTION_COUNT],
    /// Relative.
    max_error: f32,
}

impl DirectionalAreas {
    pub fn measure(positions: &[Vec3], indices: &[u32], max_error: f32) -> Self {
        Self { areas: DIRECTIONS.map(|direction| measure_area(positions, indices, direction)), max_error }
    }

    /// Where a flat mesh is seen edge on, its area counts as larger.
    pub fn are_kept_by(&self, positions: &[Vec3], indices: &[u32]) -> bool {
        let min_area = self.areas.iter().sum::<f32>() / DIRECTION_COUNT as f32 / 4.0;
        DIRECTIONS.into_iter().zip(self.areas).all(|(direction, expected)| {
            (measure_area(positions, indices, direction) - expected).abs() <= self.max_error * expected.max(min_area)
        })
    }

    /// Scales `positions` about their centre, by factors within `max_change` of 1, to restore the areas along X, Y and Z.
    pub fn restore_proportions(&self, positions: &[Vec3], indices: &[u32], max_change: f32) -> Vec<Vec3> {
        let areas = Vec3::AXES.map(|axis| measure_area(positions, indices, axis.into()));
        let ratios = Vec3::from_slice(&self.areas) / Vec3::from(areas);
        // The area along each axis grows with the product of the other two factors.
        let factors = Some(ratios.element_product().sqrt() / ratios).filter(|it| it.is_finite()).unwrap_or(Vec3::ONE);
        let factors = factors.clamp(Vec3::splat(1.0 / (1.0 + max_change)), Vec3::splat(1.0 + max_change));
        let center = positions.iter().fold(Bounds::EMPTY, |all, &it| all.union(Bounds::at(it))).center();
        positions.iter().map(|&position| center + (position - center) * factors).collect()
    }
}

/// For each vertex, the gradient of the surface area, with a length of at most 1. It is the mean curvature normal on a
/// closed surface, and points out of the border of an open one. Vertices at one position get one gradient.
fn compute_area_gradients(positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut sums = foldhash::HashMap::<_, (Vec3, f32)>::default();
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|index| positions[index as usize]);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        for (corner, opposite_edge) in [(a, c - b), (b, a - c), (c, b - a)] {
            let (gradient, edge_length) = sums.entry(to_hash_key(corner)).or_default();
            *gradient += normal.cross(opposite_edge);
            *edge_length += opposite_edge.length();
        }
    }
    let get_gradient = |&position: &Vec3| {
        let (gradient, edge_length) = sums.get(&to_hash_key(position)).copied().unwrap_or_default();
        // Gently curved regions move as far as corners do, and flat ones stay.
        gradient / gradient.length().max(0.1 * edge_length).max(f32::MIN_POSITIVE)
    };
    positions.iter().map(get_gradient).collect()
}

/// Moves each vertex by at most `max_offset`, within `bounds`, so that the mesh has the `expected` mean projected area.
/// Returns `None` if that is not enough.
pub(super) fn restore_mean_area(
    positions: &[Vec3],
    indices: &[u32],
    expected: f32,
    max_offset: f32,
    bounds: Bounds,
) -> Option<Vec<Vec3>> {
    let gradients = compute_area_gradients(positions, indices);
    let evaluate = |offset: f32| {
        let displace = |(&position, &gradient): (&Vec3, &Vec3)| position + gradient * offset;
        let moved: Vec<_> =
            positions.iter().zip(&gradients).map(displace).map(|it| it.max(bounds.min()).min(bounds.max())).collect();
        Sample { offset, error: measure_mean_area(&moved, indices) / expected - 1.0, positions: moved }
    };
    let mut best = evaluate(0.0);
    let mut offset = -best.error.signum() * max_offset / 4.0;
    for _ in 0..MAX_ITERATIONS {
        if best.error.abs() <= TARGET_ERROR || !offset.is_finite() {
            break;
        }
        let sample = evaluate(offset);
        let slope = (sample.error - best.error) / (sample.offset - best.offset);
        if sample.error.abs() < best.error.abs() {
            best = sample;
        }
        offset = (best.offset - best.error / slope).max(-max_offset).min(max_offset);
    }
    (best.error.abs() <= MAX_ERROR).then_some(best.positions)
}

/// One step of the search.
struct Sample {
    offset: f32,
    /// Of the projected area, relative to that expected.
    error: f32,
    positions: Vec<Vec3>,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Mesh;

    #[test]
    fn a_convex_mesh_projects_to_a_quarter_of_its_surface_area() {
        // Cauchy's surface area formula.
        for (mesh, expected) in [(Mesh::cube(), 6.0 / 4.0), (Mesh::sphere(), std::f32::consts::PI / 4.0)] {
            let part = mesh.parts().next().unwrap();
            let area = measure_mean_area(&Vec::from_iter(part.positions()), part.indices());
            assert!((area / expected - 1.0).abs() < 0.05, "{area} is not {expected}");
        }
    }
}
