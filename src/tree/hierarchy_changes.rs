//! Applies hierarchy changes to the rows: a patch after a few edits, a flatten after many.

use super::Tree;
use super::bitset::BitSet;
use super::slots::{NONE, Slot};
use super::trim;
use crate::parallel;

/// Edits that touch more than one node in this many count as many: moving a row by itself costs
/// about that much more than moving it in a flatten.
const NODES_PER_EDIT: usize = 3;

/// Free rows that a small scene may keep without a flatten.
const SPARE_ROWS: usize = 4096;

/// The structural edits that the rows do not show yet.
#[derive(Debug, Default)]
pub(super) struct PendingChanges {
    /// Nodes with a new parent. Some may be listed twice, or have been removed since.
    reparented: Vec<Slot>,
    /// Too many to list.
    overflowed: bool,
    spawned: usize,

    // Scratch space of a patch, kept to save the allocations.
    /// Nodes whose depth changed, each with the level that it leaves.
    moved_nodes: Vec<(Slot, u32)>,
    /// The rows that they leave.
    released_rows: BitSet,
    /// Each one's old row and new row.
    moves: Vec<(u32, u32)>,
}

impl PendingChanges {
    #[inline]
    pub fn note_spawn(&mut self) {
        self.spawned += 1;
    }

    pub fn note_reparent(&mut self, slot: Slot, nodes: usize) {
        if self.reparented.len() > nodes / NODES_PER_EDIT {
            self.overflowed = true;
        } else {
            self.reparented.push(slot);
        }
    }
}

impl Tree {
    /// Afterwards every node's row is in the level of its depth, and points at its parent's row.
    pub(super) fn apply_hierarchy_changes(&mut self) {
        let nodes = self.layout.slots.len();
        let many = nodes / NODES_PER_EDIT;
        let built_in_bulk = self.pending.spawned > many;
        let flatten = self.pending.overflowed
            || self.layout.rows() > 2 * nodes + SPARE_ROWS
            || (built_in_bulk && !self.layout.levels.is_compact());
        if !flatten && self.update_depths(many) {
            self.move_rows();
        } else {
            self.flatten();
        }
        if built_in_bulk {
            self.trim();
        }
        self.pending.reparented.clear();
        self.pending.moved_nodes.clear();
        (self.pending.overflowed, self.pending.spawned) = (false, 0);
    }

    /// Gives each node its depth as its level and lists those that must move, or returns false after
    /// `budget` steps. Only a reparented node can disagree with its parent, so walks start there.
    fn update_depths(&mut self, budget: usize) -> bool {
        let (layout, pending) = (&mut self.layout, &mut self.pending);
        pending.reparented.retain(|&slot| layout.slots.is_alive(slot));
        pending.released_rows.grow(layout.rows());
        let mut steps = 0;
        for &root in &pending.reparented {
            let mut next = Some(root);
            while let Some(slot) = next {
                steps += 1;
                if steps > budget {
                    return false;
                }
                let level = layout.level_under(layout.slots.parent(slot));
                let old_level = std::mem::replace(&mut layout.slots[slot].level, level);
                if level == old_level {
                    next = layout.slots.skip_within(slot, root);
                    continue;
                }
                let row = layout.slots.row(slot);
                if !pending.released_rows.contains(row) {
                    pending.released_rows.insert(row);
                    pending.moved_nodes.push((slot, old_level));
                }
                next = layout.slots.next_within(slot, root);
            }
        }
        true
    }

    /// Each step is a loop of its own, so that the cache misses of many rows overlap.
    fn move_rows(&mut self) {
        let (layout, pending) = (&mut self.layout, &mut self.pending);
        // No old row is released before all new ones are taken, so no move overwrites another.
        pending.moves.clear();
        pending.moves.extend(pending.moved_nodes.iter().map(|&(slot, _)| {
            (layout.slots.row(slot) as u32, layout.levels.take_row(layout.slots[slot].level) as u32)
        }));
        self.grow_columns();

        let (layout, pending) = (&mut self.layout, &mut self.pending);
        let cost = pending.moves.len() * layout.scattered_cost();
        let assign_rows = || {
            for (&(slot, old_level), &(from, to)) in pending.moved_nodes.iter().zip(&pending.moves) {
                pending.released_rows.remove(from as usize);
                layout.release_row(from as usize, old_level);
                layout.assign_row(slot, to as usize);
                self.world.dirty.insert(to as usize);
            }
            // The child of a moved node has moved too, unless it was itself reparented.
            for slot in pending.moved_nodes.iter().map(|&(slot, _)| slot).chain(pending.reparented.iter().copied()) {
                layout.update_parent_row(slot);
            }
        };
        let move_locals = || self.locals.columns().into_iter().for_each(|column| column.swap_rows(&pending.moves));
        parallel::join(cost, assign_rows, move_locals);
    }

    /// Lays all rows out again, breadth first: siblings side by side, in their parents' order.
    fn flatten(&mut self) {
        let layout = &mut self.layout;
        let capacity = layout.slots.len() + layout.slots.len() / 32;
        let mut sources = Vec::with_capacity(capacity);
        layout.levels.clear();
        layout.slots_by_row.clear();
        layout.slots_by_row.extend(layout.slots.roots());
        layout.parents.clear();
        layout.parents.resize(layout.slots_by_row.len(), NONE);

        let mut start = 0;
        while start < layout.slots_by_row.len() {
            let (live_count, level) = (start..layout.slots_by_row.len(), layout.levels.levels.len() as u32);
            layout.levels.push(live_count.len());
            start = layout.levels.rows();
            layout.slots_by_row.resize(start, Slot::NONE);
            layout.parents.resize(start, NONE);
            for row in live_count {
                let slot = layout.slots_by_row[row];
                sources.push(layout.slots.row(slot) as u32);
                layout.slots.set_row(slot, row);
                layout.slots[slot].level = level;
                for child in layout.slots.children(slot) {
                    layout.slots_by_row.push(child);
                    layout.parents.push(row as u32);
                }
            }
            sources.resize(start, NONE);
        }

        let columns = self.locals.columns().into_iter();
        parallel::for_each(parallel::task_count(start).min(columns.len()), columns, |column| column.gather(&sources));
        for set in [&mut self.world.dirty, &mut layout.dirty_attributes] {
            set.reset(start);
            set.insert_range(0..start);
        }
        self.world.values.truncate(start);
        self.pending = PendingChanges::default();
        self.defragmenter = Default::default();
        self.trim();
    }

    fn trim(&mut self) {
        self.layout.slots.trim();
        trim(&mut self.layout.parents);
        trim(&mut self.layout.slots_by_row);
        trim(&mut self.world.values);
        for column in self.locals.columns() {
            column.trim();
        }
    }
}
