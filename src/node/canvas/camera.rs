//! The cameras of a canvas.

use glam::{Affine2, Vec2};

use crate::math::Rect;

/// What a [`Canvas`](super::Canvas) shows, and where.
///
/// It never stretches: if its viewport has another shape than its size, it leaves margins.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Camera2d {
    /// The point of the world in the middle.
    pub center: Vec2,
    /// How much of the world is seen.
    pub size: Vec2,
    /// The camera's clockwise rotation. The world appears rotated in the opposite direction.
    pub angle: f32,
    /// Its part of the target, in fractions of the target's width and height.
    pub viewport: Rect,
}

impl Camera2d {
    /// A camera that shows `area` of the world, on the whole target.
    pub fn showing(area: Rect) -> Self {
        Self { center: area.center(), size: area.size(), angle: 0.0, viewport: Rect::new(Vec2::ZERO, Vec2::ONE) }
    }

    /// Sets the rotation angle.
    pub fn angle(self, angle: f32) -> Self {
        Self { angle, ..self }
    }

    /// Sets the part of the target.
    pub fn viewport(self, viewport: Rect) -> Self {
        Self { viewport, ..self }
    }

    /// The pixel, on a target of `[width, height]`, at which a point of the world is seen.
    pub fn to_screen(&self, point: impl Into<Vec2>, target: [u32; 2]) -> Vec2 {
        self.screen_from_world(target).transform_point2(point.into())
    }

    /// The point of the world that is seen at a pixel of a target of `[width, height]`.
    pub fn to_world(&self, pixel: impl Into<Vec2>, target: [u32; 2]) -> Vec2 {
        self.screen_from_world(target).inverse().transform_point2(pixel.into())
    }

    /// The pixels that it draws into.
    pub(crate) fn frame(&self, [width, height]: [u32; 2]) -> Rect {
        let available = self.viewport.transformed(&Affine2::from_scale(Vec2::new(width as f32, height as f32)));
        let size = self.size * (available.size() / self.size).min_element();
        Rect::new(available.center() - size / 2.0, size)
    }

    pub(crate) fn screen_from_world(&self, target: [u32; 2]) -> Affine2 {
        let frame = self.frame(target);
        Affine2::from_scale_angle_translation(Vec2::splat(frame.size().x / self.size.x), -self.angle, frame.center())
            * Affine2::from_translation(-self.center)
    }
}
