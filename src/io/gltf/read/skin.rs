//! Turns a glTF skin into a [`Skin`].

use glam::{Affine3A, Mat4};

use super::error::{Result, invalid, lookup};
use super::file::Source;
use super::source::SourceSkin;
use crate::asset::Origin;
use crate::node::Skin;
use crate::scene::Scene;
use crate::tree::NodeId;

/// `nodes` has the node for each of the file's that is in the scene.
pub(super) fn read(source: &Source, index: usize, scene: &Scene, nodes: &[Option<NodeId>]) -> Result<Skin> {
    let json = &source.document.skins[index];
    source.budget.spend(json.joints.len(), 2 * size_of::<(NodeId, Affine3A)>())?;
    let outside = |index: usize| invalid(format_args!("its joint, node {index}, is not in the scene"));
    let joints = json.joints.iter().map(|joint| lookup(nodes, "node", joint.0)?.ok_or_else(|| outside(joint.0)));
    let joints = joints.collect::<Result<Vec<_>>>()?;
    let matrices = match json.inverse_bind_matrices {
        Some(accessor) => source.floats(accessor.0)?,
        None => vec![Mat4::IDENTITY.to_cols_array(); joints.len()],
    };
    if matrices.len() < joints.len() {
        return Err(invalid(format_args!(
            "it has {} inverse bind matrices for {} joints",
            matrices.len(),
            joints.len()
        )));
    }
    let declared_skeleton = json.skeleton.and_then(|skeleton| *nodes.get(skeleton.0)?);
    let (common_ancestor, step_count) = scene.find_common_ancestor(joints.iter().copied())?;
    // Many skins at the bottom of one deep chain would otherwise take quadratic time.
    source.budget.spend(step_count, size_of::<NodeId>())?;
    let matrices = matrices.iter().map(|matrix| Affine3A::from_mat4(Mat4::from_cols_array(matrix)));
    Ok(Skin {
        skeleton: declared_skeleton.or(common_ancestor),
        origin: Origin::new(SourceSkin { file: source.file.clone(), index }),
        ..Skin::new(joints.into_iter().zip(matrices))
    })
}
