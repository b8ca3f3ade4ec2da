//! The API for skins and morph weights.

use glam::Affine3A;

use super::component::{Component, NodeRemap, Tables};
use super::error::require_finite;
use super::{Scene, SceneError};
use crate::asset::Mesh;
use crate::error::require_valid;
use crate::math::{Bounds, MatrixRows};
use crate::node::{DeformationTable, Skin};
use crate::tree::{NodeId, Slot};

/// # Characters
impl Scene {
    /// The skin of the node's mesh, if it has one.
    pub fn skin(&self, node: NodeId) -> Result<Option<&Skin>, SceneError> {
        Ok(self.content.deformations.skins.get(self.slot(node)?))
    }

    /// Sets the skin that deforms the node's mesh. `None` removes it. When a subtree is cloned, the copy
    /// of a skin gets the copies of its joints.
    pub fn set_skin(&mut self, node: NodeId, skin: impl Into<Option<Skin>>) -> Result<(), SceneError> {
        let (slot, skin) = (self.slot(node)?, skin.into());
        if let Some(skin) = &skin {
            let (needed, given) = (self.mesh(self.get(node)?)?.joint_count(), skin.joints.len());
            if given < needed {
                return Err(SceneError::TooFewJoints { needed, given });
            }
            require_valid(given <= u16::MAX.into(), "skin", format_args!("{given} joints"), "at most 65535")?;
            skin.joints.iter().try_for_each(|&joint| self.slot(joint).map(drop))?;
            for matrix in skin.joint_from_mesh.iter() {
                require_finite(matrix.is_finite(), "joints", format_args!("the inverse bind matrix {matrix}"))?;
            }
        }
        self.content.deformations.skins.set(slot, skin);
        self.tree.touch();
        Ok(())
    }

    /// Gives the node's mesh a skin of `joints`, whose current pose is the bind pose.
    pub fn bind_skin(&mut self, node: NodeId, joints: &[NodeId]) -> Result<(), SceneError> {
        let world = self.world(node)?.as_daffine3();
        let bind = |&joint: &NodeId| Ok((joint, (self.inverse_world(self.slot(joint)?)? * world).as_affine3a()));
        let joints = joints.iter().map(bind).collect::<Result<Vec<_>, SceneError>>()?;
        self.set_skin(node, Skin::new(joints))
    }

    /// The weight of each morph target of the node's mesh, or none if they have never been set.
    pub fn morph_weights(&self, node: NodeId) -> Result<&[f32], SceneError> {
        let slot = self.slot(node)?;
        let weights = self.weights_of(slot);
        // They may have been set for another mesh.
        Ok(if weights.is_empty() { weights } else { &weights[..weights.len().min(self.get_morph_count(slot))] })
    }

    /// Sets the weights of the morph targets of the node's mesh. Omitted weights are 0.
    pub fn set_morph_weights(&mut self, node: NodeId, weights: &[f32]) -> Result<(), SceneError> {
        let (targets, given) = (self.mesh(self.get(node)?)?.morph_count(), weights.len());
        if given > targets {
            return Err(SceneError::TooManyWeights { targets, given });
        }
        for &weight in weights {
            require_finite(weight.is_finite(), "weights", weight)?;
        }
        let stored = self.weights_mut(Slot::of_checked(node));
        stored.fill(0.0);
        stored[..given].copy_from_slice(weights);
        Ok(())
    }
}

impl Scene {
    pub(crate) fn weights_of(&self, slot: Slot) -> &[f32] {
        self.content.deformations.get_weights(slot)
    }

    fn get_morph_count(&self, slot: Slot) -> usize {
        self.meshes.at(self.attributes.styles.get(slot).mesh).map_or(0, |(_, mesh)| mesh.morph_count())
    }

    /// One for each morph target of the node's mesh.
    pub(super) fn weights_mut(&mut self, slot: Slot) -> &mut [f32] {
        let targets = self.get_morph_count(slot);
        self.tree.touch();
        let weights = self.content.deformations.weights.get_or_default(slot);
        weights.resize(targets, 0.0);
        weights
    }

    /// The matrix whose handedness determines the winding of `mesh` on the node at `slot`.
    pub(crate) fn get_winding_matrix(&self, slot: Slot, mesh: &Mesh) -> MatrixRows {
        self.content.deformations.get_winding_matrix(&self.tree, slot, mesh)
    }

    /// See [`DeformationTable::compute_pose`].
    #[inline]
    pub(crate) fn pose(&self, slot: Slot, mesh: &Mesh, world: &Affine3A, visit_joint: impl FnMut(&Affine3A)) -> Bounds {
        self.content.deformations.compute_pose(&self.tree, slot, mesh, world, visit_joint)
    }

    /// See [`DeformationTable::compute_tight_bounds`].
    pub(crate) fn get_tight_bounds(&self, slot: Slot, mesh: &Mesh, world: &Affine3A) -> Bounds {
        self.content.deformations.compute_tight_bounds(&self.tree, slot, mesh, world)
    }
}

impl Component for DeformationTable {
    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, remap: &mut NodeRemap<'_>) {
        scene.content.deformations.weights.copy(original, copy);
        if let Some(skin) = scene.content.deformations.skins.copy(original, copy) {
            for node in skin.joints.iter_mut().chain(&mut skin.skeleton) {
                remap.apply(scene.tree.slots(), node);
            }
        }
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.deformations.skins.remove(slot);
        tables.content.deformations.weights.remove(slot);
    }
}
