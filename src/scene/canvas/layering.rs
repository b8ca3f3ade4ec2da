//! Stores the draw order, blend mode, shader and followed node of 2D nodes.

use crate::node::{Extras, Layering};
use crate::scene::component::{Component, NodeRemap, Tables};
use crate::scene::{Scene, SceneError};
use crate::tree::Slot;

impl Component for Layering {
    fn validate(scene: &Scene, extras: &Extras) -> Result<(), SceneError> {
        extras.layering.follows.map_or(Ok(()), |target| scene.slot(target).map(drop))
    }

    fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
        scene.content.layerings.set(slot, std::mem::take(&mut extras.layering));
    }

    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, remap: &mut NodeRemap<'_>) {
        if let Some(Layering { follows: Some(target), .. }) = scene.content.layerings.by_node.copy(original, copy) {
            remap.apply(scene.tree.slots(), target);
        }
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.layerings.by_node.remove(slot);
    }
}
