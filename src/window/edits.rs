//! The record of what the user has changed in the inspector.

use glam::{Quat, Vec3};

use crate::node::Switch;
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// A new value for one property of a node.
#[derive(Clone, Debug)]
pub(super) enum PropertyValue {
    Visible(bool),
    Position(Vec3),
    Rotation(Quat),
    Scale(Vec3),
    Switch(Switch),
}

#[derive(Clone, Debug)]
struct Edit {
    node: NodeId,
    value: PropertyValue,
    is_saved: bool,
}

impl Edit {
    fn apply(&self, scene: &mut Scene) -> Result<(), SceneError> {
        match self.value.clone() {
            PropertyValue::Visible(visible) => scene.set_visible(self.node, visible),
            PropertyValue::Position(position) => scene.set_position(self.node, position),
            PropertyValue::Rotation(rotation) => scene.set_rotation(self.node, rotation),
            PropertyValue::Scale(scale) => scene.set_scale(self.node, scale),
            PropertyValue::Switch(switch) => scene.set(self.node, switch),
        }
    }
}

/// The last value that the user gave to each property in an [`Inspector`](super::Inspector).
///
/// An edit is forgotten when its node is removed or the scene is replaced.
#[derive(Clone, Debug, Default)]
pub struct EditLog {
    edits: Vec<Edit>,
}

impl EditLog {
    /// Writes every edit to the scene again. Call it after posing, so that edits override the animation.
    pub fn apply(&self, scene: &mut Scene) -> Result<(), SceneError> {
        for edit in &self.edits {
            if scene.contains(edit.node) {
                edit.apply(scene)?;
            }
        }
        Ok(())
    }

    /// Whether the user has edited this node.
    pub fn contains(&self, node: NodeId) -> bool {
        self.edits.iter().any(|edit| edit.node == node)
    }

    /// Whether there has been an edit since the last call to [`Self::mark_saved`].
    pub fn has_unsaved(&self) -> bool {
        self.edits.iter().any(|edit| !edit.is_saved)
    }

    /// Call it when a [`FileRequest::Save`](super::FileRequest::Save) has succeeded.
    pub fn mark_saved(&mut self) {
        for edit in &mut self.edits {
            edit.is_saved = true;
        }
    }

    /// Changes the scene, and records the edit if the scene accepts it.
    pub(super) fn set(&mut self, scene: &mut Scene, node: NodeId, value: PropertyValue) -> Result<(), SceneError> {
        let property = std::mem::discriminant(&value);
        let edit = Edit { node, value, is_saved: false };
        edit.apply(scene)?;
        self.edits.retain(|old| old.node != node || std::mem::discriminant(&old.value) != property);
        self.edits.push(edit);
        Ok(())
    }

    pub(super) fn forget_removed_nodes(&mut self, scene: &Scene) {
        self.edits.retain(|edit| scene.contains(edit.node));
    }
}
