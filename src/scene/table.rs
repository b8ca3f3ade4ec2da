//! Per-node data that most scenes do not have.

use crate::tree::Slot;

/// A value for every slot. It takes no memory beyond the last slot that is not the default.
#[derive(Debug, Default)]
pub(super) struct SlotTable<T> {
    values: Vec<T>,
    default: T,
}

impl<T: Clone + PartialEq> SlotTable<T> {
    /// Whether no slot has ever differed from the default.
    #[inline]
    pub fn is_unused(&self) -> bool {
        self.values.is_empty()
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> &T {
        self.values.get(slot.index()).unwrap_or(&self.default)
    }

    /// Includes free slots, which have the default.
    pub fn iter(&self) -> impl Iterator<Item = (Slot, &T)> {
        (0..).map(Slot::at).zip(&self.values)
    }

    /// Allocates the slot's entry if it has none.
    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> &mut T {
        if slot.index() >= self.values.len() {
            self.values.resize(slot.index() + 1, self.default.clone());
        }
        &mut self.values[slot.index()]
    }

    /// Returns the value before.
    #[inline]
    pub fn replace(&mut self, slot: Slot, value: T) -> T {
        if slot.index() >= self.values.len() && value == self.default {
            return value;
        }
        std::mem::replace(self.get_mut(slot), value)
    }
}
