//! Axis-aligned rectangles in 2D.

use glam::{Affine2, Vec2};

/// An axis-aligned rectangle. With Y down, `min` is its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    /// The corner with the lowest coordinates.
    pub min: Vec2,
    /// The corner with the highest coordinates.
    pub max: Vec2,
}

impl Rect {
    /// From its top left corner and its size.
    pub fn new(corner: impl Into<Vec2>, size: impl Into<Vec2>) -> Self {
        let min = corner.into();
        Self { min, max: min + size.into() }
    }

    /// The smallest rectangle around `points`, or `None` if there are none.
    pub fn around(points: impl IntoIterator<Item = Vec2>) -> Option<Self> {
        points.into_iter().map(|point| Self { min: point, max: point }).reduce(Self::union)
    }

    /// Its width and height.
    #[inline]
    pub fn size(&self) -> Vec2 {
        self.max - self.min
    }

    /// Its centre.
    #[inline]
    pub fn center(&self) -> Vec2 {
        self.min.midpoint(self.max)
    }

    /// Whether the point lies inside, or on the top or left edge.
    pub fn contains(&self, point: impl Into<Vec2>) -> bool {
        let point = point.into();
        (self.min.cmple(point) & point.cmplt(self.max)).all()
    }

    /// Whether the two share more than an edge.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.min.cmplt(other.max) & other.min.cmplt(self.max)).all()
    }

    /// The smallest rectangle around both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The smallest rectangle around this one once `matrix` has moved it.
    #[inline]
    #[must_use]
    pub fn transformed(&self, matrix: &Affine2) -> Self {
        let (center, half) = (matrix.transform_point2(self.center()), matrix.matrix2.abs() * (self.size() / 2.0));
        Self { min: center - half, max: center + half }
    }

    #[inline]
    pub(crate) fn widened(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// Whether it is finite and has an area.
    pub(crate) fn is_proper(&self) -> bool {
        self.size().is_finite() && self.size().min_element() > 0.0
    }
}
