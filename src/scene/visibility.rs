//! Effective visibility: the rule, and the queries that apply it without waiting for an update.

use foldhash::HashSet;

use super::Scene;
use super::render_attributes::Style;
use crate::math::MatrixRows;
use crate::tree::Slot;

/// Whether a node is effectively visible. The root's parent counts as visible, and a detached subtree's as hidden.
#[inline]
pub(super) fn resolve_visibility(is_parent_visible: bool, style: &Style, is_switched_off: bool) -> bool {
    is_parent_visible && style.visible && !is_switched_off
}

impl Scene {
    /// The effective visibility of one node, in O(depth).
    pub(crate) fn shows(&self, slot: Slot) -> bool {
        let slots = self.tree.slots();
        let is_visible_under_parent = |&slot: &Slot| {
            resolve_visibility(true, self.attributes.styles.get(slot), self.content.kinds.is_switched_off(slots, slot))
        };
        slots.walk_up(slot).take_while(is_visible_under_parent).last() == Some(Slot::ROOT)
    }

    /// Calls `visit` with the world matrix of each visible node in the subtree of `root`, whose ancestors are ignored.
    pub(crate) fn walk_visible(&self, root: Slot, mut visit: impl FnMut(Slot, MatrixRows)) {
        let mut switched_off = HashSet::default();
        self.tree.walk_worlds(root, |slot, world| {
            // The walk skips the descendants of a hidden node, so the parent is visible.
            let is_visible = resolve_visibility(true, self.attributes.styles.get(slot), switched_off.contains(&slot));
            if is_visible {
                switched_off.extend(self.content.kinds.iter_switched_off(self.tree.slots(), slot));
                visit(slot, world);
            }
            is_visible
        });
    }
}
