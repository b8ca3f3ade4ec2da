//! Joints that move only within limits.

mod joint;
mod table;

use std::ops::RangeInclusive;

use glam::Vec3;

pub(crate) use table::JointTable;

use crate::error::{InvalidValue, require_valid};

/// The degrees of freedom of a joint: how far a node may rotate and translate from its rest pose.
///
/// The rest pose is the one that the node has when it gets the limits. From then on every setter,
/// visit and clip is clamped to them. The node yaws about its rest Y, then pitches about its X,
/// then rolls about its Z. An axis that is given no range is locked, and a range may be infinite.
/// The position is limited only by [`Dof::slide`].
///
/// ```
/// # use phalanx::Dof;
/// let turret = Dof::new().yaw(-2.5..=2.5).pitch(-0.1..=1.2);
/// let piston = Dof::new().slide([0.0, 0.0, 0.0], [0.0, 0.3, 0.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
#[doc(alias("JointLimits", "constraint"))]
pub struct Dof {
    /// The least and the greatest angle about each axis.
    angle_limits: [Vec3; 2],
    slide: [Vec3; 2],
}

impl Dof {
    /// A joint that cannot rotate, and can translate freely.
    pub fn new() -> Self {
        Self { angle_limits: [Vec3::ZERO; 2], slide: [Vec3::NEG_INFINITY, Vec3::INFINITY] }
    }

    /// Allows rotation about X.
    pub fn pitch(self, radians: RangeInclusive<f32>) -> Self {
        self.with_angle_range(0, radians)
    }

    /// Allows rotation about Y.
    pub fn yaw(self, radians: RangeInclusive<f32>) -> Self {
        self.with_angle_range(1, radians)
    }

    /// Allows rotation about Z.
    pub fn roll(self, radians: RangeInclusive<f32>) -> Self {
        self.with_angle_range(2, radians)
    }

    /// Keeps the node between these offsets along its rest axes, in its parent's units.
    pub fn slide(self, min: impl Into<Vec3>, max: impl Into<Vec3>) -> Self {
        Self { slide: [min.into(), max.into()], ..self }
    }

    fn with_angle_range(mut self, axis: usize, radians: RangeInclusive<f32>) -> Self {
        (self.angle_limits[0][axis], self.angle_limits[1][axis]) = radians.into_inner();
        self
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        let is_range = |min: f32, max: f32| min <= max && min <= f32::MAX && max >= f32::MIN;
        let expected = "min <= max, with a finite value in the range";
        for (axis, parameter) in ["pitch", "yaw", "roll"].into_iter().enumerate() {
            let [min, max] = self.angle_limits.map(|limits| limits[axis]);
            require_valid(is_range(min, max), parameter, min..=max, expected)?;
        }
        let [min, max] = self.slide;
        require_valid((0..3).all(|axis| is_range(min[axis], max[axis])), "slide", min..=max, expected)
    }
}

/// # Getters
impl Dof {
    /// The range of the angle about X. It is `0.0..=0.0` if the axis is locked.
    pub fn get_pitch(&self) -> RangeInclusive<f32> {
        self.angle_limits[0].x..=self.angle_limits[1].x
    }

    /// The range of the angle about Y.
    pub fn get_yaw(&self) -> RangeInclusive<f32> {
        self.angle_limits[0].y..=self.angle_limits[1].y
    }

    /// The range of the angle about Z.
    pub fn get_roll(&self) -> RangeInclusive<f32> {
        self.angle_limits[0].z..=self.angle_limits[1].z
    }

    /// The minimum and the maximum offset from the rest position.
    pub fn get_slide(&self) -> [Vec3; 2] {
        self.slide
    }
}

impl Default for Dof {
    fn default() -> Self {
        Self::new()
    }
}
