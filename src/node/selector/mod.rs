//! Switches and LODs: groups that select among their children.
//!
//! The selection is stored on each child, where propagation reads it. A child's sibling index is not stored, so an
//! edit only marks its parent as dirty, and the next update iterates over each dirty parent's children once.

mod lod;
mod switch;

pub use lod::Lod;
pub use switch::Switch;

use super::{Kind, KindTables};
use crate::tree::{NodeMap, Slot, Slots, Tree};

/// The visibility that a switch or a LOD gives one child. A child that is always shown has no entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ChildVisibility {
    Hidden,
    /// The screen sizes at which the child is drawn, from [`Lod::get_range`].
    LodRange([f32; 2]),
}

#[derive(Default)]
pub(crate) struct SelectorTable {
    /// As of the last update.
    pub child_visibilities: NodeMap<ChildVisibility>,
    pub has_had_lod: bool,
    /// The multi-child selections of switches that a clip overrides.
    pub(super) saved_selections: NodeMap<Switch>,
    /// The switches and LODs whose children have a stale visibility.
    dirty: NodeMap<()>,
}

impl SelectorTable {
    #[inline]
    pub(super) fn remove_node(&mut self, slot: Slot) {
        self.dirty.remove(slot);
        self.child_visibilities.remove(slot);
    }

    #[cold]
    fn mark_dirty(&mut self, tree: &mut Tree, parent: Slot) {
        tree.touch();
        self.dirty.insert(parent, ());
    }

    #[inline]
    fn set_child_visibility(&mut self, tree: &mut Tree, slot: Slot, visibility: Option<ChildVisibility>) {
        if self.child_visibilities.set(slot, visibility) != visibility {
            tree.mark_attributes_dirty(slot);
        }
    }
}

impl KindTables {
    /// Call this when the children of `parent`, or its selection, change.
    #[inline]
    pub fn invalidate_children(&mut self, tree: &mut Tree, parent: Slot) {
        if let Some(Kind::Switch(_) | Kind::Lod(_)) = self.values.get(parent) {
            self.selectors.mark_dirty(tree, parent);
        }
    }

    #[inline]
    pub(super) fn invalidate_moved_child(&mut self, tree: &mut Tree, slot: Slot, new_parent: Option<Slot>) {
        if !self.values.is_empty() || !self.selectors.child_visibilities.is_empty() {
            for parent in tree.slots().parent(slot).into_iter().chain(new_parent) {
                self.invalidate_children(tree, parent);
            }
            self.selectors.set_child_visibility(tree, slot, None);
        }
    }

    pub(super) fn update_child_visibility(&mut self, tree: &mut Tree) {
        while let Some(&(parent, ())) = self.selectors.dirty.entries().last() {
            self.selectors.dirty.remove(parent);
            let kind = self.values.get(parent);
            let (mut next, mut index) = (tree.slots().first_child(parent), 0);
            while let Some(child) = next {
                let visibility = match kind {
                    Some(Kind::Switch(switch)) => (!switch.shows(index)).then_some(ChildVisibility::Hidden),
                    Some(Kind::Lod(lod)) => Some(ChildVisibility::LodRange(lod.get_range(index))),
                    _ => None,
                };
                self.selectors.set_child_visibility(tree, child, visibility);
                (next, index) = (tree.slots().next_sibling(child), index + 1);
            }
        }
    }

    pub fn get_switch(&self, slot: Slot) -> Option<&Switch> {
        if let Some(Kind::Switch(switch)) = self.values.get(slot) { Some(switch) } else { None }
    }

    /// Applies a clip's selection to a switch. `None` restores the multi-child selection that a clip replaced.
    pub fn override_selection(&mut self, tree: &mut Tree, slot: Slot, selection: Option<Switch>) {
        let Some(Kind::Switch(switch)) = self.values.get_mut(slot) else { return };
        let saved = &mut self.selectors.saved_selections;
        let selection = selection.or_else(|| saved.remove(slot)).unwrap_or(Switch::All);
        if let previous @ (Switch::Set(_) | Switch::All) = std::mem::replace(switch, selection) {
            saved.insert(slot, previous);
        }
        self.selectors.mark_dirty(tree, slot);
    }

    /// Whether the node's parent is a switch that hides it. This needs no update first.
    pub fn is_switched_off(&self, slots: &Slots, slot: Slot) -> bool {
        match slots.parent(slot).filter(|&parent| self.selectors.dirty.get(parent).is_some()) {
            Some(parent) => self.iter_switched_off(slots, parent).any(|child| child == slot),
            None => self.selectors.child_visibilities.get(slot) == Some(&ChildVisibility::Hidden),
        }
    }

    /// The children that `parent` hides, if it is a switch.
    pub fn iter_switched_off(&self, slots: &Slots, parent: Slot) -> impl Iterator<Item = Slot> {
        self.get_switch(parent).into_iter().flat_map(move |switch| {
            slots.children(parent).enumerate().filter(|&(index, _)| !switch.shows(index)).map(|(_, child)| child)
        })
    }
}
