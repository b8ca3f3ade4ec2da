//! Samples a mesh on the CPU, in orthographic projections from all sides.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

pub(super) const DIRECTION_COUNT: usize = 9;

/// X, Y and Z, along which a formation is often seen. Then the axes of an icosahedron, which is tilted so that none
/// lies along an edge of a box.
pub(super) const DIRECTIONS: [[f32; 3]; DIRECTION_COUNT] = [
    [1.0, 0.0, 0.0],
    [0.0, 1.0, 0.0],
    [0.0, 0.0, 1.0],
    [-0.34, 0.28, 0.90],
    [0.01, -0.70, 0.72],
    [0.20, 0.94, 0.28],
    [-0.77, 0.64, 0.01],
    [0.68, 0.11, 0.72],
    [0.89, 0.37, -0.28],
];

/// A square grid of parallel rays.
pub(super) struct Projection {
    /// Along the rows, along the columns, and along the rays.
    axes: [Vec3; 3],
    min: Vec2,
    cell_size: Vec2,
    side: usize,
}

impl Projection {
    /// With `side` by `side` samples that just cover `positions`.
    pub fn fit(positions: &[Vec3], direction: [f32; 3], side: usize) -> Self {
        let direction = Vec3::from(direction).normalize();
        let (right, up) = direction.any_orthonormal_pair();
        let points = positions.iter().map(|position| Vec2::new(position.dot(right), position.dot(up)));
        let (min, max) = points.fold((Vec2::INFINITY, Vec2::NEG_INFINITY), |(min, max), it| (min.min(it), max.max(it)));
        Self { axes: [right, up, direction], min, cell_size: (max - min) / side as f32, side }
    }

    pub fn get_cell_area(&self) -> f32 {
        self.cell_size.element_product()
    }

    /// To the grid, in which samples have whole coordinates. Z is the distance along the rays.
    pub fn project(&self, position: Vec3) -> Vec3 {
        let point = Vec3::from(self.axes.map(|axis| axis.dot(position)));
        ((point.xy() - self.min) / self.cell_size - 0.5).extend(point.z)
    }

    /// Calls `visit` with each row that a projected triangle covers, and the columns in it.
    pub fn rasterize(&self, corners: [Vec3; 3], mut visit: impl FnMut(usize, Range<usize>)) {
        let [a, b, c] = corners.map(Vec3::truncate);
        let get_sample_range = |low: f32, high: f32| low.ceil() as usize..(high.ceil() as usize).min(self.side);
        for row in get_sample_range(a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y)) {
            let y = row as f32;
            let crossing_edges = [(a, b), (b, c), (c, a)].into_iter().filter(|(from, to)| (from.y <= y) != (to.y <= y));
            let crossings = crossing_edges.map(|(from, to)| from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y));
            let (left, right) = crossings.fold((f32::MAX, f32::MIN), |(left, right), x| (left.min(x), right.max(x)));
            let columns = get_sample_range(left, right);
            if !columns.is_empty() {
                visit(row, columns);
            }
        }
    }

    /// What each sample shows from either end of its ray.
    pub fn cast_rays(
        &self,
        positions: &[Vec3],
        indices: &[u32],
        is_double_sided: impl Fn(usize) -> bool,
    ) -> Vec<Option<Hit>> {
        let mut hits = vec![[None::<Hit>; 2]; self.side * self.side];
        for (triangle, indices) in indices.as_chunks::<3>().0.iter().enumerate() {
            let corners = indices.map(|index| self.project(positions[index as usize]));
            self.rasterize(corners, |row, columns| {
                for column in columns {
                    let [a, b, c] = corners.map(|corner| corner.xy() - Vec2::new(column as f32, row as f32));
                    let areas = Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b));
                    let barycentrics = areas / areas.element_sum();
                    let distance = barycentrics.dot(corners.map(|corner| corner.z).into());
                    for (nearest, sign) in hits[row * self.side + column].iter_mut().zip([1.0, -1.0]) {
                        let (depth, facing) = (-sign * distance, sign * areas.element_sum().signum());
                        let is_nearest = depth < nearest.map_or(f32::INFINITY, |hit| hit.depth);
                        if is_nearest && barycentrics.is_finite() && (facing > 0.0 || is_double_sided(triangle)) {
                            *nearest = Some(Hit { triangle, barycentrics, facing, depth });
                        }
                    }
                }
            });
        }
        hits.into_flattened()
    }
}

/// The point of a mesh that a sample shows.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub triangle: usize,
    pub barycentrics: Vec3,
    /// 1 for the front of the triangle, and -1 for its back.
    pub facing: f32,
    depth: f32,
}
