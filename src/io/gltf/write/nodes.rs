//! Serialises the nodes, in parallel chunks. A node that was loaded keeps every member that has not been edited.

use serde::Serialize;

use super::codes::{INSTANCING, LIGHTS, VISIBILITY};
use super::contents::Contents;
use super::import::Importer;
use super::json::{Json, append_value};
use super::references::List;
use super::schema::{self, Member, Whole};
use super::{Extras, Writer, pose};
use crate::parallel;
use crate::scene::{SceneError, Snapshot};

/// The cost of serialising a node, in rows of a dense sweep.
const ROWS_PER_NODE: usize = 16;

/// Enough for a short name, a whole transform and a mesh. Pages that are not written cost nothing.
const RESERVED_BYTES_PER_NODE: usize = 192;

/// A node that borrows the members for which [`schema::Node`] would allocate.
#[derive(Serialize)]
struct BorrowedNode<'a> {
    #[serde(skip_serializing_if = "Member::is_absent")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Member::is_absent")]
    children: Option<&'a [Whole]>,
    #[serde(flatten)]
    others: &'a schema::Node,
}

/// Replaces the output's nodes with chunks of text, each of which holds several. `contents` is by entry.
pub(super) fn write_nodes(writer: &mut Writer<'_, '_>, contents: &[Contents]) -> Result<(), SceneError> {
    let node_count = writer.plan.node_count;
    let mut entry_indices = vec![None; node_count];
    for (entry, entry_index) in writer.plan.entries.iter().zip(0_u32..) {
        for Whole(index) in [entry.index, entry.pose_index].into_iter().flatten() {
            entry_indices[index] = Some(entry_index);
        }
    }
    let (task_count, chunk_len) = parallel::plan_chunks(node_count * ROWS_PER_NODE, node_count);
    let mut texts = vec![Ok(Vec::new()); node_count.div_ceil(chunk_len)];
    let chunks = entry_indices.chunks(chunk_len).zip((0..).step_by(chunk_len));
    parallel::for_each(task_count, chunks.zip(&mut texts), |((entry_indices, first_index), text)| {
        *text = serialize_chunk(writer, contents, first_index, entry_indices);
    });
    let chunks = texts.into_iter().map(|text| text.map(|text| Json::Text(text.into())));
    writer.output.lists[List::Nodes] = chunks.collect::<Result<_, _>>()?;
    Ok(())
}

/// The nodes from `first_index` on, separated by commas. One that has no entry stays as the edited document has it.
fn serialize_chunk(
    writer: &Writer<'_, '_>,
    contents: &[Contents],
    first_index: usize,
    entry_indices: &[Option<u32>],
) -> Result<Vec<u8>, SceneError> {
    let &Writer { scene, plan, ref output, ref importers, .. } = writer;
    let mut text = Vec::with_capacity(entry_indices.len() * RESERVED_BYTES_PER_NODE);
    let mut children = Vec::new();
    for (offset, entry_index) in entry_indices.iter().enumerate() {
        if offset % Snapshot::PREFETCH_NODE_COUNT == 0 {
            let batch = entry_indices[offset..].iter().take(Snapshot::PREFETCH_NODE_COUNT).flatten();
            let nodes = batch.map(|&entry_index| plan.entries[entry_index as usize].node);
            scene.snapshot().prefetch_transforms(nodes.clone());
            scene.snapshot().prefetch_names(nodes);
        }
        let index = first_index + offset;
        if offset > 0 {
            text.push(b',');
        }
        let Some(entry_index) = entry_index.map(|entry_index| entry_index as usize) else {
            output.lists[List::Nodes][index].append_to(&mut text);
            continue;
        };
        let entry = &plan.entries[entry_index];
        if entry.index != Some(Whole(index)) {
            append_value(&mut text, &pose::describe_added_parent(scene, entry)?);
            continue;
        }

        let mut others = contents[entry_index].to_node();
        others.extras = scene.data::<Extras>(entry.node).ok().cloned();
        pose::write_pose(scene, entry, &mut others)?;
        children.clear();
        children.extend(plan.iter_child_indices(entry_index));
        let children = (!children.is_empty()).then_some(&children[..]);
        let node = BorrowedNode { name: scene.name(entry.node)?, children, others: &others };
        // Only `extensions` can hold anything that a clone's own members do not express.
        match entry.get_source_node().filter(|source| entry.is_original || source.get_json().extensions.is_some()) {
            Some(source) => patch_source_node(&importers[&source.file], source.index, &node).append_to(&mut text),
            None => append_value(&mut text, &node),
        }
    }
    Ok(text)
}

/// The source's JSON for the node at `index`, with each member that differs replaced by that of `node`.
fn patch_source_node<'a>(importer: &Importer<'a>, index: usize, node: &BorrowedNode<'_>) -> Json<'a> {
    let &BorrowedNode { name, children, others: node } = node;
    let mut json = importer.clone_object(List::Nodes, index);
    let loaded = &importer.document.file.document.nodes[index];
    let is_renumbered = !importer.preserves_indices;
    if name != loaded.name.as_deref() {
        json.set_or_remove("name", &name);
    }
    if is_renumbered || children.unwrap_or_default() != loaded.children {
        json.set_or_remove("children", &children);
    }
    macro_rules! patch {
        ($is_forced:expr; $($member:ident),*) => {$(
            if $is_forced || node.$member != loaded.$member {
                json.set_or_remove(stringify!($member), &node.$member);
            }
        )*};
    }
    patch!(false; extras, matrix, translation, rotation, scale, weights);
    patch!(is_renumbered; mesh, camera, skin);
    if node.extensions.is_none() && loaded.extensions.is_none() {
        return json;
    }
    if node.get_visibility() != loaded.get_visibility() {
        json.set(&format!("extensions/{VISIBILITY}/visible"), &node.get_visibility());
    }
    let mut patch_extension = |name: &str, member: &str, value: Option<Json<'a>>| match value {
        Some(value) => json.insert(&format!("extensions/{name}/{member}"), value),
        None => drop(json.remove(&format!("extensions/{name}"))),
    };
    if is_renumbered || node.get_light() != loaded.get_light() {
        patch_extension(LIGHTS, "light", node.get_light().as_ref().map(Json::new));
    }
    if is_renumbered || node.get_instancing() != loaded.get_instancing() {
        patch_extension(INSTANCING, "attributes", node.get_instancing().map(Json::new));
    }
    json
}
