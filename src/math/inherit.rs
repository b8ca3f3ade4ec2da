//! Following only a part of the parent's pose.

use glam::{Affine3A, Mat3A, Vec3};

use super::{MatrixRows, orientation};

/// Which parts of its parent's world pose a node follows.
///
/// With less than all of it, the node's position counts from the parent's pivot: along the world's
/// axes if it does not follow the rotation, and in world units if it does not follow the scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Inherit {
    /// Position, rotation, scale and shear.
    #[default]
    All,
    /// As for a health bar over a banking aircraft.
    Position,
    /// As for a tool that keeps its size in any hand.
    PositionAndRotation,
    /// As for a cabin on a big wheel.
    PositionAndScale,
}

impl Inherit {
    /// The inherited part of the world matrix of a parent that rotates about `pivot`.
    #[inline]
    pub(crate) fn filter(self, parent: MatrixRows, pivot: Vec3) -> MatrixRows {
        let world = Affine3A::from(parent);
        let matrix3 = match self {
            Self::All => return parent,
            Self::Position => Mat3A::IDENTITY,
            Self::PositionAndRotation => orientation(&world),
            Self::PositionAndScale => {
                Mat3A::from_diagonal([0, 1, 2].map(|axis| world.matrix3.col(axis).length()).into())
            }
        };
        Affine3A { matrix3, translation: world.transform_point3a(pivot.into()) }.into()
    }
}
