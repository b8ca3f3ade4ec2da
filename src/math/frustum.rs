//! What a camera can see, as planes laid out for SIMD.

use glam::{Mat4, Vec3A, Vec4, Vec4Swizzles};

use super::Bounds;

/// Four planes, one to a lane. A point is inside where `x * p.x + y * p.y + z * p.z + w >= 0`.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Planes(Mat4);

impl Planes {
    /// For each plane, the distance of the box's centre and the box's projected radius.
    #[inline]
    fn compute_distance_and_radius(&self, center: Vec3A, half: Vec3A) -> (Vec4, Vec4) {
        let Mat4 { x_axis: x, y_axis: y, z_axis: z, w_axis: w } = self.0;
        let (center, half) = (center.extend(0.0), half.extend(0.0));
        let distance = x * center.xxxx() + y * center.yyyy() + (z * center.zzzz() + w);
        (distance, x.abs() * half.xxxx() + y.abs() * half.yyyy() + z.abs() * half.zzzz())
    }
}

/// The volume inside a camera's six clip planes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frustum([Planes; 2]);

impl Frustum {
    /// Takes the planes from the rows of the matrix (Gribb and Hartmann), for depths of 0 to 1.
    pub fn new(clip_from_world: Mat4) -> Self {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| clip_from_world.row(row));
        let sides = Mat4::from_cols(w + x, w - x, w + y, w - y);
        let ends = Mat4::from_cols(z, w - z, z, w - z);
        Self([sides, ends].map(|planes| Planes(planes.transpose())))
    }

    /// False only if no part of `bounds` can be seen.
    #[inline]
    pub fn touches(&self, bounds: &Bounds) -> bool {
        self.all_planes(bounds, |distance, radius| distance + radius)
    }

    /// Whether all of `bounds` is in view.
    #[inline]
    pub fn contains(&self, bounds: &Bounds) -> bool {
        self.all_planes(bounds, |distance, radius| distance - radius)
    }

    #[inline]
    fn all_planes(&self, bounds: &Bounds, margin: impl Fn(Vec4, Vec4) -> Vec4) -> bool {
        let (center, half) = (bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) * 0.5);
        let inside = |planes: &Planes| {
            let (distance, radius) = planes.compute_distance_and_radius(center, half);
            margin(distance, radius).cmpge(Vec4::ZERO)
        };
        (inside(&self.0[0]) & inside(&self.0[1])).all()
    }
}
