//! Facing the camera.

use glam::{Affine3A, Mat3A, Vec3, Vec3A};

use crate::error::{InvalidValue, require_positive, require_valid};
use crate::math::orientation;
use crate::tree::NodeMap;

/// Rotates a node and its descendants about its pivot, so that its +Z faces each camera.
///
/// Only rendering is affected. World transforms, bounds and lights stay as they are, so any number of
/// views can each see it head on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Billboard {
    axis: Option<Vec3>,
    screen_size: Option<f32>,
}

/// The rotation depends on the view, so there is no state to update: each view computes it from the [`Billboard`].
pub(crate) type BillboardTable = NodeMap<Billboard>;

/// A camera as a billboard sees it.
pub(crate) struct BillboardView {
    pub rotation: Mat3A,
    /// From the billboard's pivot to the eye.
    pub toward: Vec3A,
    /// The height of the view at the pivot's depth.
    pub height: f32,
}

impl Billboard {
    /// Stays parallel to the screen and upright on it, as a label does.
    pub const fn free() -> Self {
        Self { axis: None, screen_size: None }
    }

    /// Rotates only about one of the node's own axes: `Vec3::Y` for a tree.
    pub fn about(axis: impl Into<Vec3>) -> Self {
        Self { axis: Some(axis.into().normalize_or_zero()), screen_size: None }
    }

    /// Also scales the node, so that one unit of the node's own Y spans this fraction of the view's
    /// height at any distance.
    pub const fn screen_size(self, fraction: f32) -> Self {
        Self { screen_size: Some(fraction), ..self }
    }

    pub(crate) fn get_axis(&self) -> Option<Vec3> {
        self.axis
    }

    pub(crate) fn get_screen_size(&self) -> Option<f32> {
        self.screen_size
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        if let Some(axis) = self.axis {
            require_valid(axis != Vec3::ZERO, "axis", axis, "a finite, non-zero vector")?;
        }
        self.screen_size.map_or(Ok(()), |fraction| require_positive("screen_size", fraction))
    }

    /// The rotation and scale to apply, in world axes and about its pivot, to a node with this world matrix.
    /// `shaders/billboard.wesl` has the same formula.
    #[inline(always)]
    pub(crate) fn compute_correction(&self, world: &Affine3A, billboard_view: &BillboardView) -> Mat3A {
        let facing = orientation(world);
        let rotation = match self.axis {
            None => billboard_view.rotation * facing.transpose(),
            Some(axis) => {
                let axis = facing * Vec3A::from(axis);
                let frame = |front: Vec3A| {
                    let side = axis.cross(front).try_normalize()?;
                    Some(Mat3A::from_cols(side, axis, side.cross(axis)))
                };
                let frames = frame(billboard_view.toward).zip(frame(facing.z_axis));
                frames.map_or(Mat3A::IDENTITY, |(target, current)| target * current.transpose())
            }
        };
        self.screen_size
            .map_or(rotation, |fraction| rotation * (fraction * billboard_view.height.max(0.0) / world.y_axis.length()))
    }
}
