//! Puts one rectangle on the screen under many world matrices, two points to a vector.

use glam::{Affine2, Vec2, Vec2Swizzles, Vec4, Vec4Swizzles};

use crate::math::{MatrixRows, Rect};

pub(super) struct QuadTransform {
    /// The camera's axes and its translation, each twice over.
    camera: [Vec4; 3],
    /// The first corner and the offset to the second, each as `xxyy`.
    corner: Vec4,
    size: Vec4,
    /// The clip's `max`, then its `min` negated.
    limits: Vec4,
}

impl QuadTransform {
    #[inline]
    pub fn new([first, second]: [Vec2; 2], camera: &Affine2, clip: Rect) -> Self {
        Self {
            camera: [camera.x_axis, camera.y_axis, camera.translation].map(Vec2::xyxy),
            corner: first.xxyy(),
            size: (second - first).xxyy(),
            limits: Vec4::from((clip.max, -clip.min)),
        }
    }

    /// The first corner and the two sides, unless the rectangle lies outside the clip.
    #[inline(always)]
    pub fn apply(&self, MatrixRows([x, y, _]): &MatrixRows) -> Option<[Vec2; 3]> {
        let (x, y, [camera_x, camera_y, shift]) = (Vec4::from(*x), Vec4::from(*y), self.camera);
        let sum = |pair: Vec4| pair + pair.zwxy();
        let axes = camera_x * x.xxyy() + camera_y * y.xxyy();
        let corner = camera_x * x.wwww() + camera_y * y.wwww() + shift + sum(axes * self.corner);
        let sides = axes * self.size;
        let signs = Vec4::new(1.0, 1.0, -1.0, -1.0);
        let lowest = (corner + sum(sides) * 0.5) * signs - sum(sides.abs()) * 0.5;
        lowest.cmplt(self.limits).all().then(|| [corner.xy(), sides.xy(), sides.zw()])
    }
}
