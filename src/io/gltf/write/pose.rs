//! Writes a node's transform. glTF has no origin, and no shear but in a matrix that decomposes without one.

use glam::{Affine3A, DMat3, DQuat, DVec3, Quat, Vec3};

use super::plan::Entry;
use super::schema;
use crate::math::{Decomposed, Transform};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// A matrix that was rounded to six digits shears by less than this.
const NEGLIGIBLE_SHEAR: f32 = 1e-5;

pub(super) fn is_sheared(scene: &Scene, node: NodeId) -> Result<bool, SceneError> {
    let skew = scene.snapshot().tree().local(scene.slot(node)?).skew;
    Ok(skew.is_some_and(|skew| !Affine3A::from(*skew).abs_diff_eq(Affine3A::IDENTITY, NEGLIGIBLE_SHEAR)))
}

/// Whether the node was loaded, and still has the transform that it was loaded with.
pub(super) fn is_as_loaded(scene: &Scene, entry: &Entry<'_>) -> Result<bool, SceneError> {
    let Some(source) = entry.source else { return Ok(false) };
    if scene.transform(entry.node)? != source.transform {
        return Ok(false);
    }
    let skew = scene.snapshot().tree().local(scene.slot(entry.node)?).skew;
    Ok(match entry.get_source_node().and_then(|source| source.get_json().get_matrix()) {
        Some(matrix) => Decomposed::new(matrix, Vec3::ZERO).skew == skew,
        None => skew.is_none(),
    })
}

/// Whether the source's own members still describe the pose. A node with a `matrix` cannot gain an animation.
pub(super) fn keeps_source_pose(scene: &Scene, entry: &Entry<'_>) -> Result<bool, SceneError> {
    let Some(source) = entry.get_source_node() else { return Ok(false) };
    let gains_animation = source.get_json().matrix.is_some() && entry.animation.by_new_channels.pose;
    Ok(!gains_animation && is_as_loaded(scene, entry)?)
}

/// Whether the pose takes two glTF nodes.
pub(super) fn needs_parent(scene: &Scene, entry: &Entry<'_>) -> Result<bool, SceneError> {
    let has_pivot = entry.animation.by_any_channel.pose && scene.origin(entry.node)? != Vec3::ZERO;
    Ok(has_pivot || entry.has_new_shear)
}

/// The transform with its origin folded into its position.
pub(super) fn flatten_origin(scene: &Scene, node: NodeId) -> Result<Transform, SceneError> {
    let transform = scene.transform(node)?;
    if transform.origin == Vec3::ZERO {
        return Ok(transform);
    }
    Ok(Transform { position: scene.matrix(node)?.translation.into(), origin: Vec3::ZERO, ..transform })
}

/// The parent that takes the outer part of a pose that [needs one](needs_parent).
pub(super) fn describe_added_parent(scene: &Scene, entry: &Entry<'_>) -> Result<schema::Node, SceneError> {
    let mut parent = schema::Node { children: entry.index.into_iter().collect(), ..schema::Node::default() };
    let (outer, _) = split_pose(scene, entry)?;
    set_transform(&mut parent, outer);
    Ok(parent)
}

/// Writes the pose into `json`, less the part that an added parent takes.
pub(super) fn write_pose(scene: &Scene, entry: &Entry<'_>, json: &mut schema::Node) -> Result<(), SceneError> {
    if entry.pose_index != entry.index {
        let (_, inner) = split_pose(scene, entry)?;
        set_transform(json, inner);
        return Ok(());
    }
    let Some(source) = entry.get_source_node() else {
        set_transform(json, flatten_origin(scene, entry.node)?);
        return Ok(());
    };
    let source_json = source.get_json();
    if keeps_source_pose(scene, entry)? {
        json.matrix.clone_from(&source_json.matrix);
        json.translation = source_json.translation;
        json.rotation = source_json.rotation;
        json.scale = source_json.scale;
        return Ok(());
    }
    let transform = flatten_origin(scene, entry.node)?;
    set_transform(json, transform);
    // A coordinate that has not been edited keeps the digits that an f32 cannot hold.
    let precise = source_json.get_translation();
    if let Some(translation) = &mut json.translation {
        for axis in (0..3).filter(|&axis| transform.position[axis] == precise[axis] as f32) {
            translation[axis] = precise[axis];
        }
    }
    if source_json.matrix.is_none() && transform.rotation == source.transform.rotation {
        json.rotation = source_json.rotation;
    }
    Ok(())
}

/// The transforms of the added parent and of the node.
fn split_pose(scene: &Scene, entry: &Entry<'_>) -> Result<(Transform, Transform), SceneError> {
    let transform = scene.transform(entry.node)?;
    if entry.animation.by_any_channel.pose {
        return Ok((transform, Transform::at(-transform.origin)));
    }
    let matrix = scene.matrix(entry.node)?;
    let rotation = find_right_singular_vectors(matrix.as_daffine3().matrix3);
    let outer = Decomposed::new(matrix * Affine3A::from_quat(rotation), Vec3::ZERO).transform;
    Ok((outer, Transform { rotation: rotation.inverse(), ..Transform::IDENTITY }))
}

/// The rotation after which the matrix's axes are orthogonal, by the one-sided Jacobi method.
fn find_right_singular_vectors(matrix: DMat3) -> Quat {
    const SWEEP_COUNT: usize = 8;
    let rotate = |rotation: DQuat, axis: usize| {
        let [a, b] = [1, 2].map(|next| matrix * (rotation * DVec3::AXES[(axis + next) % 3]));
        let tangent = 2.0 * a.dot(b) / (a.length_squared() - b.length_squared());
        let angle = if tangent.is_nan() { 0.0 } else { tangent.atan() / 2.0 };
        rotation * DQuat::from_axis_angle(DVec3::AXES[axis], angle)
    };
    (0..3 * SWEEP_COUNT).map(|step| step % 3).fold(DQuat::IDENTITY, rotate).normalize().as_quat()
}

fn set_transform(json: &mut schema::Node, Transform { position, rotation, scale, .. }: Transform) {
    json.translation = (position != Vec3::ZERO).then(|| position.as_dvec3().into());
    json.rotation = (rotation != Quat::IDENTITY).then_some(rotation.to_array().map(|part| part.clamp(-1.0, 1.0)));
    json.scale = (scale != Vec3::ONE).then_some(scale.into());
}
