//! The shape of the tree: links, and the rows that mirror them.

use super::bitset::BitSet;
use super::levels::Levels;
use super::slots::{NONE, Slot, Slots};

/// About as many rows as a core's caches hold.
pub(super) const CACHED_ROWS: usize = 32_768;

#[derive(Debug)]
pub(crate) struct Layout {
    pub slots: Slots,
    pub(super) levels: Levels,
    /// For each row, its parent's row, or [`NONE`] for a root. It is undefined for a free row.
    pub(super) parents: Vec<u32>,
    /// For each row, its node. It is undefined for a free row.
    pub(super) slots_by_row: Vec<Slot>,
    /// Rows that gained or lost a node, or whose node changed parent, since this was last drained.
    pub dirty_attributes: BitSet,
}

impl Layout {
    pub(super) fn new() -> Self {
        Self {
            slots: Slots::new(),
            levels: Levels::default(),
            parents: Vec::new(),
            slots_by_row: Vec::new(),
            dirty_attributes: BitSet::default(),
        }
    }

    /// The number of rows, free rows included.
    #[inline]
    pub fn rows(&self) -> usize {
        self.parents.len()
    }

    /// What a row out of sequence or a link costs, in rows of a dense sweep.
    #[inline]
    pub(super) fn scattered_cost(&self) -> usize {
        if self.rows() <= CACHED_ROWS { 1 } else { 8 }
    }

    /// The mask of the free rows in `block`.
    #[inline]
    pub fn free_rows(&self, block: usize) -> u64 {
        self.levels.free_rows.block(block)
    }

    /// The node in `row`, which must not be free.
    #[inline]
    pub fn slot_of_row(&self, row: usize) -> Slot {
        self.slots_by_row[row]
    }

    /// The node in `row`, or `None` for a free row.
    #[inline]
    pub fn node_at(&self, row: usize) -> Option<Slot> {
        (!self.levels.free_rows.contains(row)).then(|| self.slots_by_row[row])
    }

    /// The level that the links call for, given that the parent's is right.
    #[inline]
    pub(super) fn level_under(&self, parent: Option<Slot>) -> u32 {
        parent.map_or(0, |parent| self.slots[parent].level + 1)
    }

    /// Points the row of `slot`, which is in the right level, at its parent's row.
    #[inline]
    pub(super) fn update_parent_row(&mut self, slot: Slot) {
        let row = self.slots.row(slot);
        let parent = self.slots.parent(slot).map_or(NONE, |parent| self.slots.row(parent) as u32);
        self.parents[row] = parent;
        if row > 0 && self.parents[row - 1] > parent && self.parents[row - 1] != NONE {
            let level = &mut self.levels.levels[self.slots[slot].level as usize];
            level.scattered = level.scattered.saturating_add(1);
        }
    }

    #[inline]
    pub(super) fn assign_row(&mut self, slot: Slot, row: usize) {
        self.slots.set_row(slot, row);
        self.slots_by_row[row] = slot;
        self.dirty_attributes.insert(row);
    }

    #[inline]
    pub(super) fn release_row(&mut self, row: usize, level: u32) {
        self.levels.release_row(row, level);
        self.dirty_attributes.insert(row);
    }
}
