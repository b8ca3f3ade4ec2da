//! Skinning and morph weights.

mod table;

use std::sync::Arc;

use glam::Affine3A;

pub(crate) use table::DeformationTable;

use crate::asset::Origin;
use crate::tree::NodeId;

/// The nodes that a mesh's [joint numbers](crate::MeshBuilder::joints) refer to.
///
/// Joints are ordinary nodes: move them, play clips on them, attach other nodes to them. As in
/// glTF, they alone position the vertices that they influence, and the mesh's own node does not. The
/// vertices of a joint that has been removed go back to that node.
///
/// Triangles are wound the other way while the joint with the most weight mirrors them. For a skin from a glTF file,
/// its `skeleton` decides, or else the joints' nearest common ancestor.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Skin {
    pub(crate) joints: Box<[NodeId]>,
    pub(crate) joint_from_mesh: Arc<[Affine3A]>,
    /// The node whose handedness decides the winding, for a skin from a file.
    pub(crate) skeleton: Option<NodeId>,
    pub(crate) origin: Origin,
}

impl Skin {
    /// From each joint with its inverse bind matrix, which takes the mesh's space to the joint's.
    /// [`Scene::bind_skin`](crate::Scene::bind_skin) computes those.
    pub fn new(joints: impl IntoIterator<Item = (NodeId, Affine3A)>) -> Self {
        let (joints, matrices): (Vec<_>, Vec<_>) = joints.into_iter().unzip();
        Self { joints: joints.into(), joint_from_mesh: matrices.into(), skeleton: None, origin: Origin::default() }
    }

    /// The joints, in the order in which the mesh numbers them.
    pub fn joints(&self) -> &[NodeId] {
        &self.joints
    }
}
