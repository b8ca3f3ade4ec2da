//! Merges the children that a load generated back into the glTF node that they came from.
//!
//! A child that has been edited in a way that node cannot express is written as a node of its own.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::Extras;
use super::bindings::Animated;
use super::plan::Entry;
use super::pose;
use super::source::{Role, SourceNode};
use crate::math::Color;
use crate::node::Kind;
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// Indices into the entries.
#[derive(Default)]
pub(super) struct MergedChildren {
    /// All of the mesh's, or none.
    pub mesh: Vec<usize>,
    pub camera: Option<usize>,
    pub light: Option<usize>,
}

/// `candidates` are the indices of the generated children, and `joints` are the nodes that saved skins refer to.
pub(super) fn merge_children(
    scene: &Scene,
    entries: &mut [Entry<'_>],
    candidates: &[usize],
    joints: &HashSet<NodeId>,
) -> Result<(), SceneError> {
    let mut merged_by_parent: BTreeMap<usize, MergedChildren> = BTreeMap::new();
    for &index in candidates {
        let child = &entries[index];
        let Some((source, parent_index)) = child.source.zip(child.parent) else { continue };
        let parent = &entries[parent_index];
        let is_owner = parent
            .get_source_node()
            .is_some_and(|owner| owner.index == source.index && std::sync::Arc::ptr_eq(&owner.file, &source.file));
        if !is_owner || child.is_original != parent.is_original || joints.contains(&child.node) {
            continue;
        }
        if !can_merge(scene, child, source, parent)? {
            continue;
        }
        let merged = merged_by_parent.entry(parent_index).or_default();
        match source.role {
            Role::MeshChild { index: position } if position == merged.mesh.len() => merged.mesh.push(index),
            Role::CameraChild if merged.camera.is_none() => merged.camera = Some(index),
            Role::LightChild if merged.light.is_none() => merged.light = Some(index),
            _ => {}
        }
    }
    for (index, mut merged) in merged_by_parent {
        let role = Role::Node { mesh_child_count: merged.mesh.len() };
        let is_complete = entries[index].source.is_some_and(|source| source.role == role);
        if !(is_complete && have_same_deformation(scene, merged.mesh.iter().map(|&child| entries[child].node))?) {
            merged.mesh.clear();
        }
        for &child in merged.mesh.iter().chain(&merged.camera).chain(&merged.light) {
            entries[child].is_merged = true;
        }
        entries[index].merged_children = Some(merged.into());
    }
    Ok(())
}

fn can_merge(scene: &Scene, child: &Entry<'_>, source: &SourceNode, parent: &Entry<'_>) -> Result<bool, SceneError> {
    let node = child.node;
    let kind = scene.kind(node)?;
    let is_plain = scene.name(node)?.is_none()
        && scene.data::<Extras>(node).is_err()
        && scene.visible(node)?
        && scene.children(node)?.next().is_none()
        && child.animation.by_new_channels == Animated::default()
        && kind.name() != scene.kind(parent.node)?.name();
    let is_unmoved = pose::is_as_loaded(scene, child)?;
    let fits_role = match (source.role, &kind) {
        (Role::MeshChild { .. }, Kind::Mesh(id)) => {
            // The instances of a mesh that is one submesh are written as they stand.
            let is_movable = source.get_json().get_instancing().is_some()
                && super::mesh::is_whole_source_mesh(&scene.mesh(*id)?.parts)
                && !pose::is_sheared(scene, node)?;
            let is_color_animated = child.animation.by_any_channel.color;
            scene.snapshot().get_drawn_mesh(scene.slot(node)?).is_some_and(|(drawn, _)| source.kind == drawn.into())
                && (is_unmoved || is_movable)
                && scene.color(node)? == source.color
                && child.tint == parent.tint
                && (child.tint == Color::WHITE || !is_color_animated)
        }
        (Role::CameraChild, Kind::Camera(_)) | (Role::LightChild, Kind::Light(_)) => is_unmoved,
        _ => false,
    };
    Ok(is_plain && fits_role)
}

/// A glTF node has one skin and one list of morph weights.
fn have_same_deformation(scene: &Scene, nodes: impl Iterator<Item = NodeId>) -> Result<bool, SceneError> {
    let mut first = None;
    for node in nodes {
        let deformation = (scene.skin(node)?, scene.morph_weights(node)?);
        if *first.get_or_insert(deformation) != deformation {
            return Ok(false);
        }
    }
    Ok(true)
}
