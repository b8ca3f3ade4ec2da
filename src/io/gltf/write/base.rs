//! Starts the output from a model's source document, into which the scene's edits are then written.
//!
//! Every object keeps its index, unless nodes were removed. What only those nodes used is then removed too, provided
//! that the document has no unknown extension, whose indices could not be renumbered.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::codes::{DRACO, MESHOPT};
use super::import::Importer;
use super::json::Json;
use super::output::{Output, append_aligned};
use super::references::{List, PerList, has_known_references};
use super::schema::Whole;
use super::source_document::SourceDocument;
use crate::parallel;

/// The cost of finding an object's references, in rows of a dense sweep.
const ROWS_PER_OBJECT: usize = 32;

/// What has become of a node of the source.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum NodeState {
    /// It lies outside the default scene.
    NotLoaded,
    Saved,
    Removed,
}

/// `output` must be empty. The caller writes the saved nodes, and the default scene's list of them.
pub(super) fn import_document<'a>(output: &mut Output<'a>, importer: &mut Importer<'a>, nodes: &[NodeState]) {
    let document = &mut importer.document;
    let file = document.file;
    let is_renumbered = nodes.contains(&NodeState::Removed)
        && file.document.extensions_used.iter().all(|name| has_known_references(name));
    if nodes.contains(&NodeState::Removed) {
        unlink_saved_nodes(document, nodes);
    }
    let is_kept = if is_renumbered {
        mark_reachable(document, nodes)
    } else {
        PerList::from_fn(|list, _| vec![true; document.lists[list].len()])
    };
    for (list, _) in List::ALL {
        let mut output_indices = (0..).map(Whole);
        importer.indices[list] = is_kept[list].iter().map(|&is_kept| is_kept.then(|| output_indices.next())?).collect();
        output.lists[list].resize(output_indices.next().map_or(0, |count| count.0), Json::default());
    }
    importer.preserves_indices = !is_renumbered;

    import_root(output, &mut importer.document);
    pack_views(output, importer);
    for (list, _) in List::ALL {
        for index in 0..importer.indices[list].len() {
            let Some(Whole(output_index)) = importer.indices[list][index] else { continue };
            if list == List::Nodes && nodes[index] == NodeState::Saved {
                continue;
            }
            let mut json = importer.clone_object(list, index);
            importer.relocate_object(output, list, index, &mut json);
            output.lists[list][output_index] = json;
        }
    }
}

/// A saved node may have been moved out from under a removed one, which must then cease to list it.
fn unlink_saved_nodes(document: &mut SourceDocument<'_>, nodes: &[NodeState]) {
    for (index, node) in document.file.document.nodes.iter().enumerate() {
        let is_saved = |child: &Whole| nodes[child.0] == NodeState::Saved;
        if nodes[index] == NodeState::Removed && node.children.iter().any(is_saved) {
            let json = &mut document.lists[List::Nodes][index];
            let children: Vec<_> = node.children.iter().filter(|child| !is_saved(child)).collect();
            json.remove("children");
            if !children.is_empty() {
                json.set("children", &children);
            }
        }
    }
}

/// Marks what can be reached from the saved nodes, and from the objects that nothing in the source refers to.
fn mark_reachable(document: &mut SourceDocument<'_>, nodes: &[NodeState]) -> PerList<Vec<bool>> {
    let lengths = PerList::from_fn(|list, _| document.lists[list].len());
    let references = PerList::from_fn(|list, _| {
        let collect_references = |json: &Json<'_>| {
            // Visiting parses the object, and holding all of them parsed costs more than parsing some again.
            let mut json = json.clone();
            let mut found = Vec::new();
            for &(pattern, target) in list.get_references() {
                json.visit(pattern, &mut |reference| {
                    let index = reference.parse().filter(|index: &Whole| index.0 < lengths[target]);
                    found.extend(index.map(|index| (target, index.0)));
                });
            }
            found
        };
        let mut references = vec![Vec::new(); lengths[list]];
        parallel::for_each_chunk(lengths[list] * ROWS_PER_OBJECT, &mut references, |first_index, chunk| {
            for (found, json) in chunk.iter_mut().zip(&document.lists[list][first_index..]) {
                *found = collect_references(json);
            }
        });
        references
    });
    let mut is_root = PerList::from_fn(|list, _| vec![true; lengths[list]]);
    for &(target, index) in List::ALL.iter().flat_map(|&(list, _)| &references[list]).flatten() {
        is_root[target][index] = false;
    }
    is_root[List::Nodes] = nodes.iter().map(|&state| state != NodeState::Removed).collect();

    let default_scene = (List::Scenes, document.file.document.scene.0);
    let mut pending = Vec::new();
    for (list, _) in List::ALL {
        pending.extend((0..lengths[list]).filter(|&index| is_root[list][index]).map(|index| (list, index)));
    }
    let mut is_kept = is_root;
    while let Some((list, index)) = pending.pop() {
        let gets_new_children =
            (list, index) == default_scene || (list == List::Nodes && nodes[index] == NodeState::Saved);
        for &(target, target_index) in &references[list][index] {
            if !(is_kept[target][target_index] || (gets_new_children && target == List::Nodes)) {
                is_kept[target][target_index] = true;
                pending.push((target, target_index));
            }
        }
    }
    // The accessors that remain in a view with a removed one are repacked.
    for (index, accessor) in document.lists[List::Accessors].iter_mut().enumerate() {
        let view = accessor.get("bufferView").and_then(|view| view.parse::<Whole>());
        if !is_kept[List::Accessors][index]
            && let Some(is_view_kept) = view.and_then(|view| is_kept[List::BufferViews].get_mut(view.0))
        {
            *is_view_kept = false;
        }
    }
    is_kept
}

fn import_root<'a>(output: &mut Output<'a>, document: &mut SourceDocument<'a>) {
    let file = document.file;
    let is_kept = |name: &&String| *name != DRACO && !MESHOPT.contains(&name.as_str());
    output.extensions_used = file.document.extensions_used.iter().filter(is_kept).cloned().collect();
    output.extensions_required = file.document.extensions_required.iter().filter(is_kept).cloned().collect();
    output.extra_chunks = &file.extra_chunks;
    output.root = document.root.clone();
    for name in ["extensionsUsed", "extensionsRequired", "buffers"] {
        output.root.remove(name);
    }
    let mut uris = Vec::new();
    output.root.visit("extensions/*", &mut |extension| {
        collect_relative_uris(&extension.parse().unwrap_or_default(), &mut uris);
    });
    for uri in uris {
        output.report_loss("file that an unknown extension names", uri);
    }
}

/// By glTF's convention, a member that names a file is `uri`, or ends in `Uri`.
fn collect_relative_uris(value: &Value, uris: &mut Vec<String>) {
    for item in value.as_array().into_iter().flatten() {
        collect_relative_uris(item, uris);
    }
    for (name, member) in value.as_object().into_iter().flatten() {
        match member.as_str() {
            Some(uri) if (name == "uri" || name.ends_with("Uri")) && !uri.contains(':') => uris.push(uri.into()),
            _ if name == "extras" => {}
            _ => collect_relative_uris(member, uris),
        }
    }
}

/// Copies the bytes that the kept views cover, once where views overlap, and rewrites their offsets.
///
/// All go to the binary chunk, except that a further buffer with a name, extras or extensions stays a buffer.
fn pack_views<'a>(output: &mut Output<'a>, importer: &mut Importer<'a>) {
    let SourceDocument { file, root, lists, views } = &mut importer.document;
    let mut views_by_buffer: BTreeMap<usize, Vec<(usize, usize)>> = BTreeMap::new();
    for (index, view) in views.iter().enumerate() {
        if importer.indices[List::BufferViews][index].is_none() {
            continue;
        }
        let json = &mut lists[List::BufferViews][index];
        json.visit("extensions/*/buffer", &mut |_| {
            output.report_loss("unknown extension that refers to a buffer", format!("buffer view {index}"));
        });
        match view.location {
            Some((buffer, offset)) => views_by_buffer.entry(buffer).or_default().push((offset, index)),
            None => json.merge(Json::new(&output.append_bytes(&view.bytes))),
        }
    }
    let mut buffers = root.get("buffers").and_then(Json::as_array).cloned().unwrap_or_default();
    buffers.resize(file.buffers.len(), Json::default());
    for (buffer, mut json) in buffers.into_iter().enumerate() {
        for name in MESHOPT {
            json.remove(&format!("extensions/{name}"));
        }
        json.remove("uri");
        json.remove("byteLength");
        let is_separate = buffer > 0 && json.as_object().is_some_and(|members| !members.is_empty());
        let output_buffer = if is_separate { output.buffers.len() } else { 0 };
        let mut separate_bytes = Vec::new();
        let destination = if is_separate { &mut separate_bytes } else { &mut output.binary };

        let mut sorted_views = views_by_buffer.remove(&buffer).unwrap_or_default();
        sorted_views.sort_unstable();
        let mut remaining = &sorted_views[..];
        while let Some(&(first_offset, _)) = remaining.first() {
            let mut end = first_offset;
            let mut overlapping_count = 0;
            while let Some(&(offset, index)) = remaining.get(overlapping_count).filter(|view| view.0 <= end) {
                end = end.max(offset + views[index].bytes.len());
                overlapping_count += 1;
            }
            // Accessors are aligned relative to the buffer, so offsets keep their remainder.
            let start = first_offset / 4 * 4;
            let output_start = append_aligned(destination, &file.buffers[buffer][start..end]);
            for &(offset, index) in &remaining[..overlapping_count] {
                let view = &mut lists[List::BufferViews][index];
                view.set("buffer", &output_buffer);
                view.set("byteOffset", &(output_start + offset - start));
            }
            remaining = &remaining[overlapping_count..];
        }
        if is_separate {
            separate_bytes.resize(separate_bytes.len().max(4), 0);
            let data = BASE64_STANDARD.encode(&separate_bytes);
            json.set("uri", &format!("data:application/octet-stream;base64,{data}"));
            json.set("byteLength", &separate_bytes.len());
            output.buffers.push(json);
        } else if buffer == 0 {
            output.buffers[0] = json;
        }
    }
}
