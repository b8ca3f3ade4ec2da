//! Reading and writing one node's local transform.

use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3};

use super::error::require_finite;
use super::{Scene, SceneError};
use crate::math::{Decomposed, Transform, TransformError, check_rotation, check_vector, looking_along};
use crate::tree::{Locals, NodeId};

#[inline]
fn check_decomposed(Decomposed { transform, skew }: Decomposed) -> Result<Decomposed, TransformError> {
    Ok(Decomposed { transform: transform.checked()?, skew })
}

/// # Local transforms
///
/// All are relative to the parent. See [`Transform`] for how the parts combine.
impl Scene {
    /// The node's position, rotation, scale and origin.
    #[inline]
    pub fn transform(&self, node: NodeId) -> Result<Transform, SceneError> {
        Ok(self.tree.transform(self.slot(node)?))
    }

    /// The position of the node's origin in its parent's space.
    #[inline]
    pub fn position(&self, node: NodeId) -> Result<Vec3, SceneError> {
        Ok(self.transform(node)?.position)
    }

    /// The node's rotation, a unit quaternion.
    #[inline]
    pub fn rotation(&self, node: NodeId) -> Result<Quat, SceneError> {
        Ok(self.transform(node)?.rotation)
    }

    /// The node's scale factor along each local axis.
    #[inline]
    pub fn scale(&self, node: NodeId) -> Result<Vec3, SceneError> {
        Ok(self.transform(node)?.scale)
    }

    /// The node's pivot, in its own space.
    #[inline]
    pub fn origin(&self, node: NodeId) -> Result<Vec3, SceneError> {
        Ok(self.tree.origin(self.slot(node)?))
    }

    /// The whole local transform as a matrix, shear included.
    pub fn matrix(&self, node: NodeId) -> Result<Affine3A, SceneError> {
        Ok(self.tree.local_matrix(self.slot(node)?).into())
    }

    /// Replaces the whole local transform. Any shear is removed.
    #[inline]
    pub fn set_transform(&mut self, node: NodeId, transform: Transform) -> Result<(), SceneError> {
        self.write(node, check_decomposed(transform.into()), Locals::set)
    }

    /// Sets the position of the node's origin in its parent's space.
    #[inline(always)]
    pub fn set_position(&mut self, node: NodeId, position: impl Into<Vec3>) -> Result<(), SceneError> {
        self.write(node, check_vector(position.into(), "position"), Locals::set_position)
    }

    /// Sets the rotation, which is normalised if it needs to be.
    #[inline(always)]
    pub fn set_rotation(&mut self, node: NodeId, rotation: Quat) -> Result<(), SceneError> {
        self.write(node, check_rotation(rotation), Locals::set_rotation)
    }

    /// Sets the scale factor along each local axis. It scales the children's offsets too.
    #[inline(always)]
    pub fn set_scale(&mut self, node: NodeId, scale: impl Into<Vec3>) -> Result<(), SceneError> {
        self.write(node, check_vector(scale.into(), "scale"), Locals::set_scale)
    }

    /// Sets the pivot: the point of the node's local space that maps to its position.
    #[inline]
    pub fn set_origin(&mut self, node: NodeId, origin: impl Into<Vec3>) -> Result<(), SceneError> {
        self.write(node, check_vector(origin.into(), "origin"), Locals::set_origin)
    }

    /// Sets the local transform to any affine matrix, sheared and singular ones included.
    ///
    /// The node keeps its origin, and the matrix is decomposed, to within f32 rounding, into a
    /// position, a rotation, a scale (the length of each axis, with X negative for a mirror) and
    /// whatever shear remains. The other getters and setters go on working: each reads or replaces
    /// its own part and keeps the shear, which only [`Self::set_transform`] or another matrix drops.
    pub fn set_matrix(&mut self, node: NodeId, matrix: Affine3A) -> Result<(), SceneError> {
        require_finite(matrix.is_finite(), "matrix", matrix)?;
        self.write(node, check_decomposed(Decomposed::new(matrix, self.origin(node)?)), Locals::set)
    }

    /// Moves the node by `offset`, in its parent's space.
    #[inline]
    pub fn translate(&mut self, node: NodeId, offset: impl Into<Vec3>) -> Result<(), SceneError> {
        self.set_position(node, self.position(node)? + offset.into())
    }

    /// Rotates the node about its origin, around its parent's axes.
    #[inline]
    pub fn rotate(&mut self, node: NodeId, rotation: Quat) -> Result<(), SceneError> {
        self.set_rotation(node, check_rotation(rotation)? * self.rotation(node)?)
    }

    /// Rotates the node about its origin, around its own axes: roll, pitch or yaw.
    #[inline]
    pub fn rotate_local(&mut self, node: NodeId, rotation: Quat) -> Result<(), SceneError> {
        self.set_rotation(node, self.rotation(node)? * check_rotation(rotation)?)
    }

    /// Multiplies the node's scale, axis by axis.
    #[inline]
    pub fn scale_by(&mut self, node: NodeId, factors: impl Into<Vec3>) -> Result<(), SceneError> {
        self.set_scale(node, self.scale(node)? * factors.into())
    }

    /// Points the node's -Z at `target` with its +Y closest to `up`, both in world space.
    ///
    /// A target at the node itself leaves the rotation alone. One straight along `up` gets the shortest rotation. A
    /// node with a [`Dof`](crate::Dof) aims as a turret does: its up is that of its rest pose.
    pub fn look_at(&mut self, node: NodeId, target: impl Into<Vec3>, up: impl Into<Vec3>) -> Result<(), SceneError> {
        let (target, up) = (check_vector(target.into(), "target")?, check_vector(up.into(), "up")?);
        let Transform { position, rotation, scale, .. } = self.transform(node)?;
        let slot = self.slot(node)?;
        let parent = self.tree.slots().parent(slot);
        let parent_from_world = parent.map_or(Ok(DAffine3::IDENTITY), |parent| self.inverse_frame(slot, parent))?;
        let forward = parent_from_world.transform_point3(target.as_dvec3()) - position.as_dvec3();
        // A target taken from the node's own world position differs from it by rounding alone.
        let rounding = parent_from_world.matrix3.abs() * target.abs().as_dvec3() + position.abs().as_dvec3();
        let forward =
            if forward.length() > rounding.length() * f64::from(f32::EPSILON) { forward } else { DVec3::ZERO };
        // A negative scale reverses an axis after the rotation has aimed it.
        let (up, signs) = (parent_from_world.transform_vector3(up.as_dvec3()), scale.signum().as_dvec3());
        let rest_up = self.content.joints.by_node.get(slot).map(|joint| (joint.rest_rotation * Vec3::Y).as_dvec3());
        self.set_rotation(node, looking_along(forward * signs.z, rest_up.unwrap_or(up * signs.y), rotation))
    }

    #[inline(always)]
    fn write<T>(
        &mut self,
        node: NodeId,
        value: Result<T, TransformError>,
        set: impl FnOnce(&mut Locals, usize, T),
    ) -> Result<(), SceneError> {
        let (value, slot) = (value?, self.slot(node)?);
        self.tree.edit(slot, |locals, row| set(locals, row, value));
        self.content.joints.constrain(&mut self.tree, slot);
        Ok(())
    }
}
