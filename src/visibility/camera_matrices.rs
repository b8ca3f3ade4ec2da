//! What relates the pixels of an image to the world.

use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};

use super::{Eye, Viewpoint};
use crate::node::{Intrinsics, Unprojection};
use crate::scene::{Scene, SceneError};

/// The pose and the projection with which a camera draws an image.
///
/// The camera looks along its -Z, with +Y up. The centre of the top left pixel is (0, 0).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("extrinsics", "calibration"))]
pub struct CameraMatrices {
    /// A rotation and a translation. The scale of a camera's node does not count.
    pub world_from_camera: Mat4,
    /// Into WebGPU's clip space, with a depth of 1 at the near plane and 0 at the far plane.
    pub clip_from_camera: Mat4,
    /// `None` for a projection that is orthographic or skewed.
    pub intrinsics: Option<Intrinsics>,
    /// The width and the height of the image, in pixels.
    pub size: [u32; 2],
}

impl CameraMatrices {
    /// For the current pose of `camera`, and an image of `[width, height]` pixels.
    pub fn new(scene: &Scene, camera: impl Into<Eye>, size: [u32; 2]) -> Result<Self, SceneError> {
        let viewpoint = Viewpoint::new(scene.snapshot(), camera.into(), size)?;
        Ok(Self {
            world_from_camera: Mat4::from_rotation_translation(viewpoint.rotation, viewpoint.eye),
            clip_from_camera: viewpoint.projection.clip_from_view(viewpoint.aspect),
            intrinsics: viewpoint.projection.compute_intrinsics(size),
            size,
        })
    }

    /// The point in the world that `[column, row]` shows at `depth`, which is its value in a depth image.
    pub fn unproject(&self, pixel: impl Into<Vec2>, depth: f32) -> Vec3 {
        let ndc = convert_to_ndc(pixel.into() + 0.5, self.size);
        let [origin, direction] = Unprojection::new(&self.clip_from_camera).get_ray(ndc);
        self.world_from_camera.transform_point3(origin + direction * depth)
    }

    /// The extrinsic matrix as OpenCV has it: from the world to a camera that looks along +Z, with +Y down.
    pub fn compute_opencv_extrinsics(&self) -> Mat4 {
        Mat4::from_diagonal(Vec4::new(1.0, -1.0, -1.0, 1.0)) * self.world_from_camera.inverse()
    }
}

/// `point` counts pixels from the top left corner of an image of `size`.
pub(super) fn convert_to_ndc(point: Vec2, size: [u32; 2]) -> Vec2 {
    (2.0 * point / UVec2::from(size).as_vec2() - 1.0) * Vec2::new(1.0, -1.0)
}
