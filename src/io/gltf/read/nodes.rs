//! Checks the hierarchy, and describes its nodes.

use glam::{DVec3, Quat, Vec3};

use super::error::{Result, Within, invalid, lookup};
use super::file::Source;
use super::schema::{self, Document};
use crate::math::Transform;
use crate::node::Node;

/// What a node takes in a scene, with its share of the slack.
pub(super) const NODE_BYTES: usize = 512;

/// The nodes of the default scene, each with its parent. They are depth first, which is close to the order of most files.
pub(super) fn list_in_order(document: &Document) -> Result<Vec<(usize, Option<usize>)>> {
    let nodes = &document.nodes;
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        node.mesh.map(|it| lookup(&document.meshes, "mesh", it.0)).transpose().within("node", index)?;
        node.camera.map(|it| lookup(&document.cameras, "camera", it.0)).transpose().within("node", index)?;
        node.skin.map(|it| lookup(&document.skins, "skin", it.0)).transpose().within("node", index)?;
        for child in &node.children {
            if let Some(other) = *lookup(&parents, "node", child.0).within("node", index)? {
                return Err(invalid(format_args!("node {} is a child of both node {other} and node {index}", child.0)));
            }
            parents[child.0] = Some(index);
        }
    }
    let list_subtrees = |roots: &[usize]| {
        let (mut order, mut stack) = (Vec::new(), Vec::from_iter(roots.iter().rev().copied()));
        while let Some(index) = stack.pop() {
            order.push(index);
            stack.extend(nodes[index].children.iter().rev().map(|child| child.0));
        }
        order
    };

    // With one parent at most, a node that no root leads to can only be in or under a cycle.
    let all_roots: Vec<_> = (0..nodes.len()).filter(|&index| parents[index].is_none()).collect();
    let mut order = list_subtrees(&all_roots);
    let mut unreached = vec![true; nodes.len()];
    order.iter().for_each(|&index| unreached[index] = false);
    if let Some(index) = unreached.iter().position(|&unreached| unreached) {
        return Err(invalid(format_args!("the ancestors of node {index} form a cycle")));
    }

    if !document.scenes.is_empty() {
        let scene = lookup(&document.scenes, "scene", document.scene.0)?;
        let roots = check_roots(scene, &parents).within("scene", document.scene.0)?;
        if roots != all_roots {
            order = list_subtrees(&roots);
        }
    }
    Ok(order.into_iter().map(|index| (index, parents[index])).collect())
}

fn check_roots(scene: &schema::Scene, parents: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut listed = vec![false; parents.len()];
    let check = |&schema::Whole(top)| match lookup(parents, "node", top)? {
        Some(parent) => Err(invalid(format_args!("it lists node {top}, which is a child of node {parent}"))),
        None if std::mem::replace(&mut listed[top], true) => Err(invalid(format_args!("it lists node {top} twice"))),
        None => Ok(top),
    };
    scene.nodes.iter().map(check).collect()
}

/// Gives `node` the name, pose and visibility that `json` has.
pub(super) fn describe(node: Node, json: &schema::Node) -> Node {
    let node = match json.get_matrix() {
        Some(matrix) => node.matrix(matrix),
        None => node
            .at(DVec3::from(json.get_translation()).as_vec3())
            .rotation(json.rotation.map_or(Quat::IDENTITY, Quat::from_array))
            .scale(json.scale.map_or(Vec3::ONE, Vec3::from)),
    };
    let visible = json.get_visibility().unwrap_or(true);
    Node { name: json.name.clone(), ..node.visible(visible) }
}

/// The pose of each copy of a node's mesh. It pays for a node for each of the mesh's submeshes.
pub(super) fn instances(
    source: &Source,
    attributes: &schema::Attributes,
    submesh_count: usize,
) -> Result<Vec<Transform>> {
    let counts = attributes.values().map(|it| source.count(it.0)).collect::<Result<Vec<_>>>()?;
    let count = counts.first().copied().unwrap_or(1);
    if counts.iter().any(|&other| other != count) {
        return Err(invalid("the attributes of its instances differ in length"));
    }
    source.budget.spend(count, submesh_count.saturating_mul(NODE_BYTES))?;
    let mut poses = vec![Transform::IDENTITY; count];
    for (name, &schema::Whole(accessor)) in attributes {
        let poses = poses.iter_mut();
        match name.as_str() {
            "TRANSLATION" => {
                poses.zip(source.floats(accessor)?).for_each(|(pose, it)| pose.position = Vec3::from_array(it))
            }
            "ROTATION" => {
                poses.zip(source.floats(accessor)?).for_each(|(pose, it)| pose.rotation = Quat::from_array(it))
            }
            "SCALE" => poses.zip(source.floats(accessor)?).for_each(|(pose, it)| pose.scale = Vec3::from_array(it)),
            _ => {}
        }
    }
    Ok(poses)
}
