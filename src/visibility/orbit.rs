//! A camera pose that circles a point.

use std::f32::consts::FRAC_PI_2;

use glam::{EulerRot, Quat, Vec2, Vec3};

use crate::math::{Bounds, Transform};
use crate::node::Camera;
use crate::scene::Scene;

/// A perspective camera that looks at a point from a distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Orbit {
    /// The point at the centre of the picture.
    pub target: Vec3,
    /// How far the eye is from the target.
    pub distance: f32,
    /// The angle about Y. At 0 the eye is on the target's +Z side.
    pub yaw: f32,
    /// The angle of the eye above the target's level.
    pub pitch: f32,
    /// The angle from the bottom of the picture to the top.
    pub fov_y: f32,
}

impl Default for Orbit {
    /// Looks at the origin from the front (+Z), above and to the right.
    fn default() -> Self {
        Self { target: Vec3::ZERO, distance: 5.0, yaw: 0.6, pitch: 0.35, fov_y: 0.7 }
    }
}

impl Orbit {
    /// Keeps the angles, and moves so that all that is shown just fits a picture of `[width, height]`.
    #[must_use]
    pub fn framing(self, scene: &Scene, size: [u32; 2]) -> Self {
        scene.bounds(scene.root()).ok().flatten().map_or(self, |bounds| self.framing_bounds(bounds, size))
    }

    /// As [`Self::framing`], for any box.
    #[must_use]
    pub fn framing_bounds(self, bounds: Bounds, [width, height]: [u32; 2]) -> Self {
        const MARGIN: f32 = 1.15;
        let aspect = width.max(1) as f32 / height.max(1) as f32;
        let slopes = Vec2::new(aspect, 1.0) * (self.fov_y / 2.0).tan() / MARGIN;
        let distance_for = |corner: u32| {
            let signs = Vec3::from([1, 2, 4].map(|axis| if corner & axis == 0 { -0.5 } else { 0.5 }));
            let view_corner = self.rotation().inverse() * (bounds.size() * signs);
            view_corner.z + (view_corner.truncate().abs() / slopes).max_element()
        };
        let distance = (0..8).map(distance_for).fold(0.0, f32::max);
        Self { target: bounds.center(), distance: if distance > 0.0 { distance } else { self.distance }, ..self }
    }

    pub(super) fn transform(&self) -> Transform {
        let rotation = self.rotation();
        Transform { rotation, ..Transform::at(self.target + rotation * Vec3::Z * self.distance) }
    }

    /// A projection whose near plane suits the distance, so that scenes of any size show whole.
    pub(super) fn get_projection(&self) -> Camera {
        Camera::perspective(self.fov_y).clip(self.distance / 1000.0, f32::INFINITY)
    }

    /// Circles the target by these angles, and stops straight above or below it.
    pub fn turn(&mut self, yaw: f32, pitch: f32) {
        self.yaw += yaw;
        self.pitch = (self.pitch + pitch).clamp(-FRAC_PI_2, FRAC_PI_2);
    }

    /// As [`Self::turn`], but the eye stays and the target circles it.
    pub fn look(&mut self, yaw: f32, pitch: f32) {
        let eye = self.transform().position;
        self.turn(yaw, pitch);
        self.target += eye - self.transform().position;
    }

    /// Multiplies the distance, within what f32 can draw.
    pub fn zoom(&mut self, factor: f32) {
        self.distance = (self.distance * factor).clamp(1e-12, 1e12);
    }

    /// Slides the target right and up, by fractions of the picture's height.
    pub fn pan(&mut self, right: f32, up: f32) {
        self.target += self.rotation() * Vec3::new(right, up, 0.0) * 2.0 * self.distance * (self.fov_y / 2.0).tan();
    }

    pub(crate) fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, -self.pitch, 0.0)
    }
}
