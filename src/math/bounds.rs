//! Axis-aligned boxes.

use glam::{Affine3A, Vec3, Vec3A};

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub(crate) min: Vec3A,
    pub(crate) max: Vec3A,
}

impl Bounds {
    /// Encloses nothing, and leaves any box unchanged in a union.
    pub(crate) const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    /// The smallest box around `points`, or `None` if there are none.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Option<Self> {
        points.into_iter().map(Self::at).reduce(Self::union)
    }

    #[inline]
    pub(crate) fn at(point: impl Into<Vec3A>) -> Self {
        let point = point.into();
        Self { min: point, max: point }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// The box around every sum of a point of this one and `factor` times a point of `offsets`.
    #[inline]
    pub(crate) fn shifted(self, offsets: Self, factor: f32) -> Self {
        let (a, b) = (offsets.min * factor, offsets.max * factor);
        Self { min: self.min + a.min(b), max: self.max + a.max(b) }
    }

    /// The box that extends `margin` further on each side.
    #[inline]
    pub(crate) fn expanded(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The corner with the lowest coordinates.
    pub fn min(&self) -> Vec3 {
        self.min.into()
    }

    /// The corner with the highest coordinates.
    pub fn max(&self) -> Vec3 {
        self.max.into()
    }

    /// The centre of the box.
    #[inline]
    pub fn center(&self) -> Vec3 {
        self.min.midpoint(self.max).into()
    }

    /// The length of the box along each axis.
    pub fn size(&self) -> Vec3 {
        (self.max - self.min).into()
    }

    /// Whether the two have a point in common.
    #[inline]
    pub fn touches(&self, other: &Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// The smallest box around both.
    #[inline]
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The smallest box around this one once `matrix` has moved it. Exact under shear too.
    #[inline]
    #[must_use]
    pub fn transformed(&self, matrix: &Affine3A) -> Self {
        let center = matrix.transform_point3a(self.min.midpoint(self.max));
        let half = matrix.matrix3.abs() * ((self.max - self.min) * 0.5);
        Self { min: center - half, max: center + half }
    }
}
