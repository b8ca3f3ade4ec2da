//! What glTF cannot express.

use foldhash::HashSet;
use glam::Vec3;

use super::plan::Entry;
use super::skin::SavedSkin;
use crate::asset::{Alpha, Part};
use crate::math::Inherit;
use crate::node::{Camera, Kind};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// Decomposing a matrix squares its entries, which must still fit an f32.
const MAX_ENTRY: f32 = 1e18;

/// The first feature of the node itself that would be lost, if any. What is as a file had it is written back as it was.
pub(super) fn find_node_feature(scene: &Scene, entry: &Entry<'_>) -> Result<Option<&'static str>, SceneError> {
    let node = entry.node;
    let animated = entry.animation.by_any_channel;
    let (snapshot, slot) = (scene.snapshot(), scene.slot(node)?);
    let kind_feature = match snapshot.kinds().get(slot) {
        None => snapshot.get_drawn_mesh(slot).and_then(|(_, mesh)| mesh.parts.iter().find_map(find_part_feature)),
        Some(kind) if entry.source.is_some_and(|source| source.kind == *kind) => None,
        Some(Kind::Camera(Camera::Orthographic { near: ..0.0, .. })) => Some("camera that sees behind itself"),
        Some(Kind::Camera(Camera::Pinhole { .. } | Camera::Matrix { .. })) => {
            Some("camera with intrinsics or a matrix")
        }
        Some(Kind::Light(light)) if light.color().to_linear().iter().any(|&it| it < 0.0) => Some("negative light"),
        Some(Kind::Camera(_) | Kind::Light(_)) => None,
        Some(other) => Some(other.name()),
    };
    let overflows = (entry.has_new_shear || scene.origin(node)? != Vec3::ZERO)
        && !scene.matrix(node)?.to_cols_array().iter().all(|entry| entry.abs() <= MAX_ENTRY);
    let others = [
        (overflows, "shear or origin at a vast scale"),
        (scene.billboard(node)?.is_some(), "billboard"),
        (scene.inherit(node)? != Inherit::default(), "partial inheritance"),
        (animated.pose && scene.dof(node)?.is_some(), "animation within DOF limits"),
        (animated.shear || (animated.pose && entry.has_new_shear), "animation with shear"),
        (animated.opacity, "animated opacity"),
    ];
    Ok(kind_feature.or_else(|| others.into_iter().find_map(|(is_found, feature)| is_found.then_some(feature))))
}

fn find_part_feature(part: &Part) -> Option<&'static str> {
    let additive = (part.alpha() == Alpha::Add).then_some("additive blending");
    part.material.shader.as_ref().map(|_| "shader").or(additive)
}

pub(super) fn find_skin_feature(skin: &SavedSkin<'_>, is_saved: impl Fn(NodeId) -> bool) -> Option<&'static str> {
    if !skin.iter_joints().all(is_saved) {
        return Some("skin with a joint that is not saved");
    }
    let has_duplicate = skin.iter_joints().collect::<HashSet<_>>().len() < skin.iter_joints().count();
    (has_duplicate && skin.source.is_none()).then_some("skin that has a joint twice")
}
