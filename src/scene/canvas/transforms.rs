//! A node's transform as seen within the XY plane.

use glam::{Quat, Vec2, Vec3};

use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// # Transforms in 2D
///
/// These are the usual local transform, with Z left alone. Y runs down, so angles run clockwise.
impl Scene {
    /// The node's position.
    #[inline]
    pub fn xy(&self, node: NodeId) -> Result<Vec2, SceneError> {
        Ok(self.position(node)?.truncate())
    }

    /// Sets the node's position.
    #[inline]
    pub fn set_xy(&mut self, node: NodeId, position: impl Into<Vec2>) -> Result<(), SceneError> {
        self.set_position(node, position.into().extend(self.position(node)?.z))
    }

    /// Moves the node, in its parent's space.
    #[inline]
    pub fn translate_xy(&mut self, node: NodeId, offset: impl Into<Vec2>) -> Result<(), SceneError> {
        self.translate(node, offset.into().extend(0.0))
    }

    /// The node's rotation angle, from -π to π.
    pub fn angle(&self, node: NodeId) -> Result<f32, SceneError> {
        Ok((self.rotation(node)? * Vec3::X).truncate().to_angle())
    }

    /// Sets the node's rotation angle.
    #[inline]
    pub fn set_angle(&mut self, node: NodeId, radians: f32) -> Result<(), SceneError> {
        self.set_rotation(node, Quat::from_rotation_z(radians))
    }

    /// Adds to the node's rotation angle.
    #[inline]
    pub fn turn(&mut self, node: NodeId, radians: f32) -> Result<(), SceneError> {
        self.rotate(node, Quat::from_rotation_z(radians))
    }

    /// Sets the scale along the local X and Y.
    #[inline]
    pub fn set_scale_xy(&mut self, node: NodeId, scale: impl Into<Vec2>) -> Result<(), SceneError> {
        self.set_scale(node, scale.into().extend(self.scale(node)?.z))
    }

    /// Multiplies the scale along the local X and Y.
    pub fn scale_xy_by(&mut self, node: NodeId, factors: impl Into<Vec2>) -> Result<(), SceneError> {
        self.scale_by(node, factors.into().extend(1.0))
    }

    /// Sets the pivot. It shifts the node's children too.
    pub fn set_origin_xy(&mut self, node: NodeId, origin: impl Into<Vec2>) -> Result<(), SceneError> {
        self.set_origin(node, origin.into().extend(self.origin(node)?.z))
    }

    /// The world position of the node's origin.
    pub fn world_xy(&self, node: NodeId) -> Result<Vec2, SceneError> {
        Ok(self.world_position(node)?.truncate())
    }

    /// The world angle of the node's X axis, from -π to π.
    pub fn world_angle(&self, node: NodeId) -> Result<f32, SceneError> {
        Ok(self.world(node)?.x_axis.truncate().to_angle())
    }

    /// Takes a point of the node's local space to the world. [`Camera2d`](crate::Camera2d) takes it on to the screen.
    pub fn to_world_xy(&self, node: NodeId, point: impl Into<Vec2>) -> Result<Vec2, SceneError> {
        Ok(self.tree.world(self.slot(node)?).as_affine2().transform_point2(point.into()))
    }

    /// Takes a point of the world to the node's local space.
    pub fn to_local_xy(&self, node: NodeId, point: impl Into<Vec2>) -> Result<Vec2, SceneError> {
        let inverse = self.tree.world(self.slot(node)?).invert_2d();
        Ok(inverse.ok_or(SceneError::NotInvertible(node))?.transform_point2(point.into()))
    }
}
