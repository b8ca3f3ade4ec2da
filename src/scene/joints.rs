//! The API for joint limits and partial inheritance.

use glam::Vec3;

use super::component::{Component, NodeRemap, Tables};
use super::{Scene, SceneError};
use crate::math::{Inherit, Transform, check_vector};
use crate::node::{Dof, Extras, JointTable};
use crate::tree::{NodeId, Slot};

/// # Joints
impl Scene {
    /// Which parts of its parent's pose the node follows.
    pub fn inherit(&self, node: NodeId) -> Result<Inherit, SceneError> {
        Ok(self.tree.inherit(self.slot(node)?))
    }

    /// Sets which parts of its parent's pose the node follows. Its local transform stays.
    pub fn set_inherit(&mut self, node: NodeId, inherit: Inherit) -> Result<(), SceneError> {
        self.tree.edit(self.slot(node)?, |locals, row| locals.set_inherit(row, inherit));
        Ok(())
    }

    /// The limits of the node's movement, if it has any.
    pub fn dof(&self, node: NodeId) -> Result<Option<Dof>, SceneError> {
        Ok(self.content.joints.by_node.get(self.slot(node)?).map(|joint| joint.dof))
    }

    /// Limits the node's movement relative to its current pose. `None` removes the limits. A node that has
    /// limits already keeps its rest pose.
    pub fn set_dof(&mut self, node: NodeId, dof: impl Into<Option<Dof>>) -> Result<(), SceneError> {
        let (slot, dof) = (self.slot(node)?, dof.into());
        if let Some(dof) = &dof {
            dof.check()?;
        }
        self.content.joints.set_dof(&mut self.tree, slot, dof);
        Ok(())
    }

    /// The pitch, yaw and roll of a node with a [`Dof`], from its rest pose.
    pub fn dof_angles(&self, node: NodeId) -> Result<Vec3, SceneError> {
        Ok(self.content.joints.by_node.get(self.slot(node)?).ok_or(SceneError::NoDof(node))?.angles)
    }

    /// Sets the pitch, yaw and roll of a node with a [`Dof`], each clamped to its range.
    pub fn set_dof_angles(&mut self, node: NodeId, angles: impl Into<Vec3>) -> Result<(), SceneError> {
        let (slot, angles) = (self.slot(node)?, check_vector(angles.into(), "angles")?);
        self.content.joints.set_angles(&mut self.tree, slot, angles).ok_or(SceneError::NoDof(node))
    }
}

impl Scene {
    /// Runs a write that expresses the node's pose in another space, and moves its rest pose to match.
    pub(super) fn rebase_transform(
        &mut self,
        slot: Slot,
        write: impl FnOnce(&mut Self) -> Result<(), SceneError>,
    ) -> Result<(), SceneError> {
        let (joint, from) = (self.content.joints.by_node.remove(slot), self.tree.transform(slot).position);
        let written = write(self);
        if let Some(mut joint) = joint {
            let Transform { position, rotation, .. } = self.tree.transform(slot);
            joint.rebase(from, position, rotation);
            self.content.joints.by_node.insert(slot, joint);
        }
        written
    }
}

impl Component for Inherit {
    fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
        scene.tree.edit(slot, |locals, row| locals.set_inherit(row, extras.inherit));
    }

    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        let inherit = scene.tree.inherit(original);
        scene.tree.edit(copy, |locals, row| locals.set_inherit(row, inherit));
    }

    #[inline]
    fn remove_node(_: &mut Tables<'_>, _: Slot) {
        // It is a column of the tree, which resets it when it reuses the row.
    }
}

impl Component for JointTable {
    fn validate(_: &Scene, extras: &Extras) -> Result<(), SceneError> {
        Ok(extras.dof.as_ref().map_or(Ok(()), Dof::check)?)
    }

    fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
        scene.content.joints.set_dof(&mut scene.tree, slot, extras.dof);
    }

    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        scene.content.joints.by_node.copy(original, copy);
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.joints.by_node.remove(slot);
    }
}
