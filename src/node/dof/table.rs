//! The joints of a scene, and the enforcement of their limits after each write.

use glam::Vec3;

use super::Dof;
use super::joint::Joint;
use crate::math::Transform;
use crate::tree::{NodeMap, Slot, Tree};

#[derive(Default)]
pub(crate) struct JointTable {
    pub by_node: NodeMap<Joint>,
}

impl JointTable {
    /// A node that already has limits keeps its rest pose.
    pub fn set_dof(&mut self, tree: &mut Tree, slot: Slot, dof: Option<Dof>) {
        let Transform { position, rotation, .. } = tree.transform(slot);
        let previous = self.by_node.remove(slot);
        let Some(dof) = dof else { return };
        let mut joint = previous.unwrap_or_else(|| Joint::new(dof, position, rotation));
        joint.dof = dof;
        joint.set_angles(joint.angles);
        tree.edit(slot, |locals, row| locals.set_rotation(row, joint.rotation()));
        constrain_node(tree, slot, &mut joint);
        self.by_node.insert(slot, joint);
    }

    /// Returns false if the node has no joint.
    pub fn set_angles(&mut self, tree: &mut Tree, slot: Slot, angles: Vec3) -> bool {
        let Some(joint) = self.by_node.get_mut(slot) else { return false };
        joint.set_angles(angles);
        tree.edit(slot, |locals, row| locals.set_rotation(row, joint.rotation()));
        true
    }

    /// Clamps a node that has just been written to its limits, if it has any.
    // Every setter calls this, so a scene without joints should pay one branch and no call.
    #[inline(always)]
    pub fn constrain(&mut self, tree: &mut Tree, slot: Slot) {
        if !self.by_node.is_empty() {
            std::hint::cold_path();
            if let Some(joint) = self.by_node.get_mut(slot) {
                constrain_node(tree, slot, joint);
            }
        }
    }

    /// As [`Self::constrain`], after a write to any number of nodes.
    pub fn constrain_edited(&mut self, tree: &mut Tree) {
        for (slot, joint) in self.by_node.entries_mut() {
            if tree.is_edited(*slot) {
                constrain_node(tree, *slot, joint);
            }
        }
    }
}

#[inline(always)]
fn constrain_node(tree: &mut Tree, slot: Slot, joint: &mut Joint) {
    let Transform { position, rotation, .. } = tree.transform(slot);
    let (position, rotation) = joint.constrain(position, rotation);
    tree.edit(slot, |locals, row| {
        locals.set_position(row, position);
        locals.set_rotation(row, rotation);
    });
}
