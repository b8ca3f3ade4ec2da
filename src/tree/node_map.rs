//! Per-node data that few nodes have.

use super::Slot;

const PAGE_SLOTS: usize = 1024;
const ABSENT: u32 = u32::MAX;

/// A sparse set: O(1) access by slot, values side by side, and memory only where there are some.
/// The order of its entries follows from the calls made, and from nothing else.
#[derive(Debug)]
pub(crate) struct NodeMap<T> {
    /// For each slot, its index in `entries`.
    pages: Vec<Option<Box<[u32; PAGE_SLOTS]>>>,
    entries: Vec<(Slot, T)>,
}

impl<T> Default for NodeMap<T> {
    fn default() -> Self {
        Self { pages: Vec::new(), entries: Vec::new() }
    }
}

impl<T> NodeMap<T> {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn entries(&self) -> &[(Slot, T)] {
        &self.entries
    }

    /// The slots must stay as they are.
    pub fn entries_mut(&mut self) -> &mut [(Slot, T)] {
        &mut self.entries
    }

    #[inline]
    fn find_entry(&self, slot: Slot) -> Option<usize> {
        let index = self.pages.get(slot.index() / PAGE_SLOTS)?.as_ref()?[slot.index() % PAGE_SLOTS];
        (index != ABSENT).then_some(index as usize)
    }

    fn set_entry_index(&mut self, slot: Slot, index: u32) {
        let page = slot.index() / PAGE_SLOTS;
        if page >= self.pages.len() {
            self.pages.resize(page + 1, None);
        }
        self.pages[page].get_or_insert_with(|| Box::new([ABSENT; PAGE_SLOTS]))[slot.index() % PAGE_SLOTS] = index;
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> Option<&T> {
        self.find_entry(slot).map(|index| &self.entries[index].1)
    }

    #[inline]
    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut T> {
        self.find_entry(slot).map(|index| &mut self.entries[index].1)
    }

    pub fn get_or_default(&mut self, slot: Slot) -> &mut T
    where
        T: Default,
    {
        let index = self.find_entry(slot).unwrap_or_else(|| {
            self.insert(slot, T::default());
            self.entries.len() - 1
        });
        &mut self.entries[index].1
    }

    /// Returns the value before.
    pub fn insert(&mut self, slot: Slot, value: T) -> Option<T> {
        if let Some(stored) = self.get_mut(slot) {
            return Some(std::mem::replace(stored, value));
        }
        self.set_entry_index(slot, self.entries.len() as u32);
        self.entries.push((slot, value));
        None
    }

    #[inline]
    pub fn remove(&mut self, slot: Slot) -> Option<T> {
        let index = self.find_entry(slot)?;
        self.set_entry_index(self.entries[self.entries.len() - 1].0, index as u32);
        self.set_entry_index(slot, ABSENT);
        Some(self.entries.swap_remove(index).1)
    }

    /// Inserts or removes, and returns the value before.
    pub fn set(&mut self, slot: Slot, value: Option<T>) -> Option<T> {
        match value {
            Some(value) => self.insert(slot, value),
            None => self.remove(slot),
        }
    }

    /// Gives `to` a clone of what `from` has, if anything, and returns it.
    #[inline]
    pub fn copy(&mut self, from: Slot, to: Slot) -> Option<&mut T>
    where
        T: Clone,
    {
        self.insert(to, self.get(from)?.clone());
        self.get_mut(to)
    }
}
