//! Writes the default scene, and keeps the other scenes of an edited document valid.

use foldhash::HashSet;

use super::json::Json;
use super::plan::Entry;
use super::references::List;
use super::schema::Whole;
use super::{Extras, Writer};
use crate::scene::SceneError;

pub(super) fn write_scene(writer: &mut Writer<'_, '_>) -> Result<(), SceneError> {
    let Writer { scene, plan, model, output, .. } = writer;
    let index = model.map_or(0, |model| model.source.document.scene.0);
    let scenes = &mut output.lists[List::Scenes];
    let index = if scenes.is_empty() {
        output.root.set("scene", &0);
        scenes.push(Json::default());
        0
    } else {
        index
    };
    let json = &mut scenes[index];
    let roots: Vec<_> = match plan.entries.first() {
        Some(top) if top.index.is_none() => plan.iter_child_indices(0).collect(),
        top => top.and_then(|top| top.pose_index).into_iter().collect(),
    };
    json.set_or_remove("nodes", &roots);
    if let Some(top) = plan.entries.first().filter(|top| top.index.is_none()) {
        let name = scene.name(top.node)?;
        let extras = scene.data::<Extras>(top.node).ok();
        // The top of a subtree that holds the model has nothing to say of the model's scene.
        let is_model_top = model.is_none_or(|model| model.top == top.node);
        if is_model_top || name.is_some() {
            json.set_or_remove("name", &name);
        }
        if is_model_top || extras.is_some() {
            json.set_or_remove("extras", &extras);
        }
    }
    if scenes.len() == 1 {
        return Ok(());
    }

    // A scene lists only nodes that have no parent.
    let is_child = |entry: &&Entry<'_>| {
        entry.pose_index != entry.index || entry.parent.is_some_and(|parent| plan.entries[parent].index.is_some())
    };
    let originals = plan.entries.iter().filter(|entry| entry.is_original);
    let has_parent: HashSet<_> = originals.filter(is_child).filter_map(|entry| entry.index).collect();
    let mut losses = Vec::new();
    for (other, json) in scenes.iter_mut().enumerate().filter(|_| !has_parent.is_empty()) {
        let mut nodes: Vec<Whole> = json.get("nodes").and_then(|nodes| nodes.parse()).unwrap_or_default();
        if nodes.extract_if(.., |node| has_parent.contains(node)).count() > 0 {
            losses.push(format!("scene {other}"));
            json.set_or_remove("nodes", &nodes);
        }
    }
    for scene in losses {
        output.report_loss("shares a root node that now has a parent", scene);
    }
    Ok(())
}
