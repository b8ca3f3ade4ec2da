//! A ray segment, and its intersection tests.

use glam::{Affine3A, Vec3A};
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::ray::{Ray, RayHit};

use crate::math::Bounds;

/// Boxes are widened by this fraction of their coordinates, and triangles by this fraction of their sides,
/// so that rounding opens no crack.
const TOLERANCE: f32 = 1e-6;

/// Distances count in lengths of its direction, so they stay the same in any space.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub origin: Vec3A,
    pub direction: Vec3A,
    inverse: Vec3A,
    pub near: f32,
    pub far: f32,
}

#[inline]
pub(super) fn widened(Bounds { min, max }: Bounds) -> Aabb {
    let margin = (min.abs() + max.abs()) * TOLERANCE + 1e-12;
    Aabb::new(min - margin, max + margin)
}

impl Line {
    pub fn new(origin: Vec3A, direction: Vec3A, [near, far]: [f32; 2]) -> Self {
        Self { origin, direction, inverse: direction.recip().clamp(Vec3A::splat(-1e25), Vec3A::splat(1e25)), near, far }
    }

    /// `None` if it is not finite there.
    pub fn transformed(&self, matrix: &Affine3A) -> Option<Self> {
        let (origin, direction) = (matrix.transform_point3a(self.origin), matrix.transform_vector3a(self.direction));
        (origin.is_finite() && direction.is_finite()).then(|| Self::new(origin, direction, [self.near, self.far]))
    }

    /// The distance at which it enters the box, if it does.
    #[inline]
    pub fn intersect_bounds(&self, bounds: Bounds) -> Option<f32> {
        let Aabb { min, max } = widened(bounds);
        let (low, high) = ((min - self.origin) * self.inverse, (max - self.origin) * self.inverse);
        let (entry, exit) = (low.min(high).max_element(), low.max(high).min_element() * (1.0 + TOLERANCE));
        (entry <= exit && entry <= self.far * (1.0 + TOLERANCE) && exit >= self.near).then_some(entry)
    }

    /// Calls `visit` with each box of the BVH that it may enter, mostly near ones first. It returns the maximum
    /// distance that is still relevant.
    pub fn traverse(&self, bvh: &Bvh2, mut visit: impl FnMut(usize) -> f32) {
        let ray = Ray {
            origin: self.origin,
            direction: self.direction,
            inv_direction: self.inverse,
            tmin: 0.0,
            tmax: f32::INFINITY,
        };
        // The tolerance lets ties be visited.
        bvh.ray_traverse(ray, &mut RayHit::none(), |_, index| {
            visit(bvh.primitive_indices[index] as usize) * (1.0 + 4.0 * TOLERANCE) + TOLERANCE
        });
    }

    /// The distance to a triangle, and whether that is seen from the front (Möller and Trumbore).
    pub fn intersect_triangle(&self, corners: [Vec3A; 3]) -> Option<(f32, bool)> {
        let ([a, b, c], direction) = (corners.map(|corner| corner.as_dvec3()), self.direction.as_dvec3());
        let (offset, across) = (self.origin.as_dvec3() - a, direction.cross(c - a));
        let (area, along) = ((b - a).dot(across), offset.cross(b - a));
        let [u, v, distance] =
            [offset.dot(across), direction.dot(along), (c - a).dot(along)].map(|it| (it / area) as f32);
        let is_inside = u >= -TOLERANCE && v >= -TOLERANCE && u + v <= 1.0 + TOLERANCE;
        (is_inside && (self.near..=self.far).contains(&distance)).then_some((distance, area > 0.0))
    }
}
