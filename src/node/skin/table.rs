//! The skins and morph weights of a scene, and the joint matrices and bounds that follow from them.

use glam::{Affine3A, Vec3};

use super::Skin;
use crate::asset::{JointBounds, Mesh};
use crate::math::{Bounds, MatrixRows};
use crate::tree::{NodeMap, Slot, Tree};

#[derive(Default)]
pub(crate) struct DeformationTable {
    pub skins: NodeMap<Skin>,
    pub weights: NodeMap<Vec<f32>>,
}

impl DeformationTable {
    pub fn get_weights(&self, slot: Slot) -> &[f32] {
        self.weights.get(slot).map_or_default(Vec::as_slice)
    }

    /// The matrix whose handedness determines the winding of `mesh` on the node at `slot`.
    pub fn get_winding_matrix(&self, tree: &Tree, slot: Slot, mesh: &Mesh) -> MatrixRows {
        let skin = self.skins.get(slot).filter(|_| mesh.joint_count() > 0);
        let matrix = skin.and_then(|skin| match skin.skeleton.and_then(|node| tree.slots().resolve(node)) {
            Some(skeleton) => Some(tree.world(skeleton)),
            None => skin.get_joint_matrix(tree, mesh.joint_bounds.dominant_joint).map(Into::into),
        });
        matrix.unwrap_or_else(|| tree.world(slot))
    }

    /// Returns conservative world bounds of `mesh` on the node at `slot`, whose matrix is `world`. It visits no vertex.
    /// If the node has a skin, `visit_joint` gets the mesh-to-world matrix of each joint that the mesh uses.
    pub fn compute_pose(
        &self,
        tree: &Tree,
        slot: Slot,
        mesh: &Mesh,
        world: &Affine3A,
        visit_joint: impl FnMut(&Affine3A),
    ) -> Bounds {
        let weighted = mesh.joint_bounds.targets.iter().zip(self.get_weights(slot));
        let morph = weighted.fold(Bounds::at(Vec3::ZERO), |sum, (&offsets, &weight)| sum.shifted(offsets, weight));
        let to_world = |bounds: &Bounds, matrix: &Affine3A| transform_bounds(&bounds.shifted(morph, 1.0), matrix);
        match self.skins.get(slot) {
            Some(skin) => skin.bound_joints(tree, &mesh.joint_bounds, world, to_world, visit_joint),
            None => to_world(&mesh.bounds(), world),
        }
    }

    /// As [`Self::compute_pose`], but around the morphed vertices, which it visits if any weight is not 0.
    pub fn compute_tight_bounds(&self, tree: &Tree, slot: Slot, mesh: &Mesh, world: &Affine3A) -> Bounds {
        let weights = self.get_weights(slot);
        if weights.iter().all(|&weight| weight == 0.0) {
            return self.compute_pose(tree, slot, mesh, world, |_| ());
        }
        let joint_bounds = JointBounds::from_morphed(mesh, weights);
        match self.skins.get(slot) {
            Some(skin) => skin.bound_joints(tree, &joint_bounds, world, transform_bounds, |_| ()),
            None => transform_bounds(&joint_bounds.joints.into_iter().fold(joint_bounds.rigid, Bounds::union), world),
        }
    }
}

impl Skin {
    /// From mesh space to world space, unless the joint has been removed.
    #[inline]
    fn get_joint_matrix(&self, tree: &Tree, joint: usize) -> Option<Affine3A> {
        let slot = tree.slots().resolve(*self.joints.get(joint)?)?;
        Some(Affine3A::from(tree.world(slot)) * self.joint_from_mesh[joint])
    }

    /// A skinned vertex is a weighted mean of points in the joints' boxes, so it lies in their union.
    #[inline]
    fn bound_joints(
        &self,
        tree: &Tree,
        joint_bounds: &JointBounds,
        world: &Affine3A,
        to_world: impl Fn(&Bounds, &Affine3A) -> Bounds,
        mut visit_joint: impl FnMut(&Affine3A),
    ) -> Bounds {
        joint_bounds.joints.iter().enumerate().fold(to_world(&joint_bounds.rigid, world), |all, (joint, bounds)| {
            let matrix = self.get_joint_matrix(tree, joint).unwrap_or(*world);
            visit_joint(&matrix);
            all.union(to_world(bounds, &matrix))
        })
    }
}

#[inline]
fn transform_bounds(bounds: &Bounds, matrix: &Affine3A) -> Bounds {
    if bounds.is_empty() { Bounds::EMPTY } else { bounds.transformed(matrix) }
}
