//! The API for billboards.

use super::component::{Component, NodeRemap, Tables};
use super::{Scene, SceneError};
use crate::node::{Billboard, Extras};
use crate::tree::{NodeId, Slot};

/// # Billboards
impl Scene {
    /// How the node faces cameras, if it does.
    pub fn billboard(&self, node: NodeId) -> Result<Option<Billboard>, SceneError> {
        Ok(self.content.billboards.get(self.slot(node)?).copied())
    }

    /// Makes the node and its descendants face each camera. `None` disables that.
    pub fn set_billboard(&mut self, node: NodeId, billboard: impl Into<Option<Billboard>>) -> Result<(), SceneError> {
        let (slot, billboard) = (self.slot(node)?, billboard.into());
        if let Some(billboard) = &billboard {
            billboard.check()?;
        }
        self.content.billboards.set(slot, billboard);
        self.tree.mark_attributes_dirty(slot);
        Ok(())
    }
}

impl Component for Billboard {
    fn validate(_: &Scene, extras: &Extras) -> Result<(), SceneError> {
        Ok(extras.billboard.as_ref().map_or(Ok(()), Billboard::check)?)
    }

    fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
        scene.content.billboards.set(slot, extras.billboard);
    }

    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        scene.content.billboards.copy(original, copy);
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.billboards.remove(slot);
    }
}
