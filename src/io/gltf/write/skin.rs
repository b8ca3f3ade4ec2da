//! Writes skins.

use foldhash::HashMap;
use glam::{Affine3A, Mat4};

use super::Writer;
use super::json::Json;
use super::references::List;
use super::schema::Whole;
use super::source::{SourcePrimitive, SourceSkin};
use crate::math::MatrixRows;
use crate::node::{Kind, Skin};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// A node's skin, as glTF would have it.
pub(super) struct SavedSkin<'a> {
    pub skin: &'a Skin,
    pub source: Option<&'a SourceSkin>,
    /// glTF has no vertex that stays with its node, so where there are any, the node is one more joint.
    own_joint: Option<NodeId>,
}

/// How a mesh must be written to suit its skin.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Skinning {
    pub joint_count: usize,
    pub has_own_joint: bool,
    /// glTF takes the winding from the skeleton's root. This is set where that root has the wrong handedness.
    pub reverses_winding: bool,
}

impl<'a> SavedSkin<'a> {
    /// `None` unless the node has a skin that deforms its mesh, or both are as a file had them.
    pub fn of(scene: &'a Scene, node: NodeId) -> Result<Option<Self>, SceneError> {
        let Some(skin) = scene.skin(node)? else { return Ok(None) };
        let Kind::Mesh(mesh) = scene.kind(node)? else { return Ok(None) };
        let mesh = scene.mesh(mesh)?;
        let source = skin.origin.get::<SourceSkin>();
        let is_as_loaded = source.is_some() && mesh.parts.iter().all(|part| part.origin.is::<SourcePrimitive>());
        let own_joint = (!is_as_loaded && !mesh.joint_bounds.rigid.is_empty()).then_some(node);
        let is_used = is_as_loaded || (1..=skin.joints.len()).contains(&mesh.joint_count());
        Ok(is_used.then_some(Self { skin, source, own_joint }))
    }

    pub fn iter_joints(&self) -> impl Iterator<Item = NodeId> {
        self.skin.joints.iter().copied().chain(self.own_joint)
    }

    pub fn get_skinning(&self, scene: &Scene, node: NodeId) -> Result<Skinning, SceneError> {
        let mut reverses_winding = false;
        if self.skin.skeleton.is_none()
            && let (Some(root), _) = scene.find_common_ancestor(self.iter_joints())?
        {
            let mesh = scene.mesh(scene.get(node)?)?;
            let is_mirrored = scene.get_winding_matrix(scene.slot(node)?, mesh).is_mirrored();
            reverses_winding = is_mirrored != MatrixRows::from(scene.world(root)?).is_mirrored();
        }
        Ok(Skinning {
            joint_count: self.iter_joints().count(),
            has_own_joint: self.own_joint.is_some(),
            reverses_winding,
        })
    }
}

/// The skins that have been written, by their joints and the address of their matrices.
#[derive(Default)]
pub(super) struct SkinCache(HashMap<(Vec<Whole>, usize), Whole>);

impl SkinCache {
    pub fn write_skin<'a>(&mut self, writer: &mut Writer<'a, '_>, saved: &SavedSkin<'a>) -> Whole {
        let Writer { plan, output, importers, .. } = writer;
        let matrices = &saved.skin.joint_from_mesh;
        let joints: Vec<_> = saved.iter_joints().filter_map(|joint| plan.get_entry(joint)?.index).collect();
        *self.0.entry((joints, matrices.as_ptr().addr())).or_insert_with_key(|(joints, _)| {
            let mut json = Json::default();
            if let Some(SourceSkin { file, index }) = saved.source {
                let importer = importers.get(file);
                let source_joints = file.document.skins[*index].joints.iter();
                let base_joints = source_joints.map(|joint| importer.indices[List::Nodes][joint.0]);
                if base_joints.eq(joints.iter().copied().map(Some)) {
                    return importer.import(output, List::Skins, *index);
                }
                json = importer.clone_object(List::Skins, *index);
                if saved.own_joint.is_some() {
                    json.remove("inverseBindMatrices");
                }
                importer.relocate(output, List::Skins, &mut json);
                let skeleton = saved.skin.skeleton.and_then(|skeleton| plan.get_entry(skeleton)?.index);
                if let (Some(_), Some(skeleton), None) = (json.remove("skeleton"), skeleton, saved.own_joint) {
                    json.set("skeleton", &skeleton);
                }
            }
            if saved.source.is_none() || saved.own_joint.is_some() {
                let matrices = matrices.iter().chain([&Affine3A::IDENTITY]).take(joints.len());
                let accessor = output.add_accessor(matrices.map(|&matrix| Mat4::from(matrix).to_cols_array()), None);
                json.set("inverseBindMatrices", &accessor);
            }
            json.set("joints", joints);
            output.add_json(List::Skins, json)
        })
    }
}
