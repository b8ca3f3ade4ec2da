//! Defragments levels, a few rows each update, so that siblings are contiguous again after many edits.
//!
//! Scatter only slows passes over a whole level, so the cost is amortised over those: each adds a little credit, and a
//! scene that never sweeps never defragments.

use super::Tree;
use super::slots::Slot;

/// A step of defragmentation costs about 30 swept rows, so this adds an eighth to a sweep while it lasts.
const SWEPT_ROWS_PER_STEP: usize = 256;

/// The parents of a smaller level stay in the cache in any order.
const MIN_LEVEL_ROWS: u32 = 4096;

/// Moving a node rewrites each of its children, so one with more than this stays where it is.
const MAX_CHILDREN: usize = 1024;

#[derive(Debug, Default)]
pub(super) struct Defragmenter {
    credit: usize,
    pass: Option<Pass>,
}

/// A selection sort of one level, which walks the parents in row order and their children in
/// link order. Edits between its steps can make the result more fragmented, but never wrong.
#[derive(Clone, Copy, Debug)]
struct Pass {
    level: usize,
    /// The first parent row not yet begun.
    parent_row: usize,
    next_child: Option<Slot>,
    /// The first row of the level not yet filled.
    row: usize,
}

impl Defragmenter {
    pub fn add_credit(&mut self, swept_rows: usize) {
        self.credit = swept_rows / SWEPT_ROWS_PER_STEP;
    }
}

impl Tree {
    /// Spends the credit of the last update. The rows must have no pending hierarchy changes.
    pub(super) fn defragment(&mut self) {
        let mut credit = std::mem::take(&mut self.defragmenter.credit);
        while credit > 0 {
            let Some(mut pass) = self.defragmenter.pass.take().or_else(|| self.begin_pass()) else { return };
            if let Some(cost) = self.step(&mut pass) {
                credit = credit.saturating_sub(cost);
                self.defragmenter.pass = Some(pass);
            }
        }
    }

    fn begin_pass(&mut self) -> Option<Pass> {
        let mut levels = self.layout.levels.levels.iter_mut().enumerate().skip(1);
        let (depth, level) =
            levels.find(|(_, level)| level.live_count >= MIN_LEVEL_ROWS && level.scattered > level.live_count / 8)?;
        level.scattered = 0;
        Some(Pass { level: depth, parent_row: 0, next_child: None, row: 0 })
    }

    /// Begins one parent or moves one child, and returns the cost. `None` ends the pass.
    fn step(&mut self, pass: &mut Pass) -> Option<usize> {
        let (slots, levels) = (&self.layout.slots, &self.layout.levels);
        let still_here = |&child: &Slot| slots.is_alive(child) && slots[child].level as usize == pass.level;
        let Some(child) = pass.next_child.filter(still_here) else {
            let row = levels.levels[pass.level - 1].spans_from(pass.parent_row).next()?.start;
            pass.parent_row = row + 1;
            pass.next_child = self.layout.node_at(row).and_then(|parent| slots.first_child(parent));
            return Some(1);
        };
        pass.next_child = slots.next_sibling(child);
        let row = levels.levels[pass.level].spans_from(pass.row).next()?.start;
        pass.row = row + 1;
        Some(1 + self.swap_into(child, row))
    }

    /// Moves `slot` to `row` of the same level, and any node in that row to its old row.
    /// Returns the number of children looked at.
    fn swap_into(&mut self, slot: Slot, row: usize) -> usize {
        let layout = &mut self.layout;
        let (old_row, other) = (layout.slots.row(slot), layout.node_at(row));
        if old_row == row {
            return 0;
        }
        let moved = [Some((slot, row)), other.map(|other| (other, old_row))].into_iter().flatten();
        let children = moved.clone().flat_map(|(slot, _)| layout.slots.children(slot)).take(MAX_CHILDREN).count();
        if children == MAX_CHILDREN {
            return children;
        }

        for column in self.locals.columns() {
            column.swap_rows(&[(old_row as u32, row as u32)]);
        }
        layout.parents.swap(old_row, row);
        if other.is_none() {
            layout.levels.free_rows.remove(row);
            layout.levels.free_rows.insert(old_row);
            layout.dirty_attributes.insert(old_row);
        }
        for (slot, row) in moved {
            layout.assign_row(slot, row);
            self.world.dirty.insert(row);
            let mut next = layout.slots.first_child(slot);
            while let Some(child) = next {
                layout.update_parent_row(child);
                next = layout.slots.next_sibling(child);
            }
        }
        children
    }
}
