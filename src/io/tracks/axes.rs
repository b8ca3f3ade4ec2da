//! A log's axes, and the way from them to a scene's.

use glam::{DQuat, DVec3, DVec4, EulerRot};

/// The axis of a log that points up. Both sets of axes are right-handed, and so are all angles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "UpAxis")]
pub enum Up {
    /// An agent at rest faces +X and has +Y on its left, as in ROS.
    #[default]
    Z,
    /// An agent at rest faces +Z and has +X on its left, as in glTF.
    Y,
}

impl Up {
    /// Forward, left and up.
    pub(super) fn axes(self) -> [DVec3; 3] {
        match self {
            Self::Z => [DVec3::X, DVec3::Y, DVec3::Z],
            Self::Y => [DVec3::Z, DVec3::X, DVec3::Y],
        }
    }

    /// Yaw about up, then pitch about left, then roll about forward.
    pub(super) fn attitude(self, roll: f64, pitch: f64, yaw: f64) -> DQuat {
        DQuat::from_euler(if self == Self::Z { EulerRot::ZYX } else { EulerRot::YXZ }, yaw, pitch, roll)
    }

    /// `components` are a quaternion of any length if `is_quaternion`, and else roll, pitch and yaw.
    pub(super) fn decode_attitude(self, components: DVec4, is_quaternion: bool) -> DQuat {
        if is_quaternion {
            DQuat::from_vec4(components.normalize())
        } else {
            self.attitude(components.x, components.y, components.z)
        }
    }

    /// It only swaps and negates, so it loses no digit.
    pub(super) fn to_scene(self, vector: DVec3) -> DVec3 {
        if self == Self::Z { DVec3::new(vector.x, vector.z, -vector.y) } else { vector }
    }
}
