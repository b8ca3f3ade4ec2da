//! Node identity: names, descriptions, ids and tags.

use std::sync::Arc;

use foldhash::HashMap;

use super::component::{Component, NodeRemap, Tables};
use super::table::SlotTable;
use super::{Scene, SceneError};
use crate::animation::Mark;
use crate::node::{Extras, Tags};
use crate::tree::{NodeId, NodeMap, Slot};

#[derive(Default)]
pub(super) struct Identities {
    pub names: SlotTable<Option<Arc<str>>>,
    pub descriptions: NodeMap<Arc<str>>,
    pub tags: NodeMap<Tags>,
    pub marks: NodeMap<Mark>,
    pub user_ids: NodeMap<u64>,
    pub by_user_id: HashMap<u64, Slot>,
}

impl Identities {
    /// Rejects an id that a node other than `owner` has.
    pub fn require_unused_id(&self, id: Option<u64>, owner: Option<Slot>) -> Result<(), SceneError> {
        let is_taken = |id: &u64| self.by_user_id.get(id).is_some_and(|&holder| Some(holder) != owner);
        id.filter(is_taken).map_or(Ok(()), |id| Err(SceneError::IdTaken(id)))
    }

    #[inline]
    pub fn set_user_id(&mut self, slot: Slot, id: Option<u64>) {
        if let Some(old) = self.user_ids.set(slot, id) {
            self.by_user_id.remove(&old);
        }
        if let Some(id) = id {
            self.by_user_id.insert(id, slot);
        }
    }

    pub fn set_tags(&mut self, slot: Slot, tags: Tags) {
        self.tags.set(slot, (tags != Tags::NONE).then_some(tags));
    }
}

/// # Identity
impl Scene {
    /// The node's name, if it has one.
    pub fn name(&self, node: NodeId) -> Result<Option<&str>, SceneError> {
        Ok(self.get_name(self.slot(node)?))
    }

    /// Names the node. Names need not be unique.
    pub fn set_name(&mut self, node: NodeId, name: impl Into<Arc<str>>) -> Result<(), SceneError> {
        self.content.identities.names.replace(self.slot(node)?, Some(name.into()));
        Ok(())
    }

    /// The node's human-readable description, if it has one.
    pub fn description(&self, node: NodeId) -> Result<Option<&str>, SceneError> {
        Ok(self.content.identities.descriptions.get(self.slot(node)?).map(|text| &**text))
    }

    /// Gives the node a human-readable description.
    pub fn set_description(&mut self, node: NodeId, description: impl Into<Arc<str>>) -> Result<(), SceneError> {
        self.content.identities.descriptions.insert(self.slot(node)?, description.into());
        Ok(())
    }

    /// The number that you gave the node, if any.
    pub fn user_id(&self, node: NodeId) -> Result<Option<u64>, SceneError> {
        Ok(self.content.identities.user_ids.get(self.slot(node)?).copied())
    }

    /// Gives the node a number of yours that no other node has, or removes it. Copies get none.
    pub fn set_user_id(&mut self, node: NodeId, id: impl Into<Option<u64>>) -> Result<(), SceneError> {
        let (slot, id) = (self.slot(node)?, id.into());
        self.content.identities.require_unused_id(id, Some(slot))?;
        self.content.identities.set_user_id(slot, id);
        Ok(())
    }

    /// The node's tags. Children do not inherit them.
    pub fn tags(&self, node: NodeId) -> Result<Tags, SceneError> {
        Ok(self.content.identities.tags.get(self.slot(node)?).copied().unwrap_or_default())
    }

    /// Replaces the node's tags.
    pub fn set_tags(&mut self, node: NodeId, tags: Tags) -> Result<(), SceneError> {
        self.content.identities.set_tags(self.slot(node)?, tags);
        Ok(())
    }

    #[inline]
    pub(super) fn get_name(&self, slot: Slot) -> Option<&str> {
        self.content.identities.names.get(slot).as_deref()
    }

    /// Marks `node` and its copies for the clips of a file, and returns the target that binds to them.
    #[cfg(any(feature = "gltf", feature = "tracks"))]
    pub(crate) fn mark(&mut self, node: NodeId, mark: Mark) -> Result<crate::animation::Target, SceneError> {
        let (slot, identities) = (self.slot(node)?, &mut self.content.identities);
        identities.marks.insert(slot, mark);
        Ok(crate::animation::Target { mark: Some(mark), name: identities.names.get(slot).clone() })
    }
}

impl Component for Identities {
    fn validate(scene: &Scene, extras: &Extras) -> Result<(), SceneError> {
        scene.content.identities.require_unused_id(extras.user_id, None)
    }

    fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
        let identities = &mut scene.content.identities;
        identities.descriptions.set(slot, extras.description.take());
        identities.set_user_id(slot, extras.user_id);
        identities.set_tags(slot, extras.tags);
    }

    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        // The user id is unique, so it is not copied.
        let identities = &mut scene.content.identities;
        if let Some(name) = identities.names.get(original).clone() {
            identities.names.replace(copy, Some(name));
        }
        identities.descriptions.copy(original, copy);
        identities.tags.copy(original, copy);
        identities.marks.copy(original, copy);
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        let identities = &mut tables.content.identities;
        identities.names.replace(slot, None);
        identities.descriptions.remove(slot);
        identities.tags.remove(slot);
        identities.marks.remove(slot);
        identities.set_user_id(slot, None);
    }
}
