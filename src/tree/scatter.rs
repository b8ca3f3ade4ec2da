//! Writes a list of values to the local transforms of nodes whose rows ascend.
//!
//! Each task can own a part of the list and the rows that it names. Any other list is
//! written serially, or [gathered](super::gather).

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::bitset::BLOCK_ROWS;
use super::layout::CACHED_ROWS;
use super::{Editor, LocalPart, NodeId, Slot, Tree};
use crate::parallel;

/// Writing this many rows costs about as much as computing one.
pub(super) const WRITES_PER_COMPUTED_ROW: usize = 2;

/// The number of nodes from which the order of a list is estimated.
const SAMPLE_COUNT: usize = 32;

/// The written rows of one block. They collect in a register, so that each does not wait for the last one's store.
#[derive(Default)]
struct PendingRows {
    block: usize,
    mask: u64,
}

impl PendingRows {
    /// Adds `row`. If it is in another block, it returns the previous block and its mask.
    #[inline(always)]
    fn push(&mut self, row: usize) -> Option<(usize, u64)> {
        let finished = if row / BLOCK_ROWS == self.block { None } else { self.take() };
        self.block = row / BLOCK_ROWS;
        self.mask |= 1 << (row % BLOCK_ROWS);
        finished
    }

    #[inline(always)]
    fn take(&mut self) -> Option<(usize, u64)> {
        (self.mask != 0).then(|| (self.block, std::mem::take(&mut self.mask)))
    }
}

impl Tree {
    /// Whether [`Self::try_scatter`] is likely to succeed and to pay. The handles need not be valid.
    pub fn should_scatter(&self, nodes: &[NodeId]) -> bool {
        let get_row = |&node| self.slots().resolve(node).map(|slot| self.slots().row(slot));
        nodes.len() >= CACHED_ROWS
            && rayon::current_num_threads() > 1
            && nodes.iter().step_by(nodes.len() / SAMPLE_COUNT).map(get_row).is_sorted()
    }

    /// Writes `get_value(index)` to each of `nodes`, on all cores. The handles must be valid and the values normalized.
    ///
    /// If it returns false, the caller must write them all serially. That is when a row lies
    /// outside its task's range, or a value needs a new column.
    pub fn try_scatter<P: LocalPart>(
        &mut self,
        nodes: &[NodeId],
        get_value: impl Fn(usize) -> P::Value + Copy + Sync,
    ) -> bool {
        let (task_count, chunk_len) = parallel::plan_chunks(nodes.len() / WRITES_PER_COMPUTED_ROW, nodes.len());
        (self.stale, self.edited_by) = (true, Editor::Pool);
        let (slots, row_count) = (&self.layout.slots, self.layout.rows());
        let get_row = move |index: usize| slots.row(Slot::of_checked(nodes[index]));
        let get_block = |index: usize| get_row(index) / BLOCK_ROWS;

        // Tasks are cut between blocks, so that each block of the dirty set has one writer.
        let (mut rest, mut start) = (self.locals.as_mut_slice(), 0);
        let tasks = std::iter::from_fn(|| {
            let cut = (start + chunk_len..nodes.len()).find(|&index| get_block(index) != get_block(index - 1));
            let (end, end_row) = cut.map_or((nodes.len(), row_count), |end| (end, get_block(end) * BLOCK_ROWS));
            let locals = rest.take(end_row.checked_sub(rest.first)?)?;
            Some((std::mem::replace(&mut start, end)..end, locals))
        });
        let write_count = AtomicUsize::new(0);
        parallel::for_each(task_count, tasks, |(indices, locals)| {
            // Local copies, which the compiler need not reload after each store.
            let (mut locals, get_row, get_value) = (locals, get_row, get_value);
            let (mut dirty, mut pending) = (self.world.dirty.writer(), PendingRows::default());
            for index in indices.clone() {
                let row = get_row(index);
                let offset = row.wrapping_sub(locals.first);
                let is_written = offset < locals.position.len() && P::try_set(&mut locals, offset, get_value(index));
                if !is_written {
                    return;
                }
                if let Some((block, mask)) = pending.push(row) {
                    dirty.insert(block, mask);
                }
            }
            if let Some((block, mask)) = pending.take() {
                dirty.insert(block, mask);
            }
            write_count.fetch_add(indices.len(), Relaxed);
        });
        write_count.into_inner() == nodes.len()
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::math::Transform;
    use crate::tree::Position;

    #[test]
    fn scatters_ascending_rows_and_rejects_a_row_of_another_task() {
        rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
            let mut tree = Tree::new();
            let slots = Vec::from_fn(CACHED_ROWS, |_| tree.spawn(Some(Slot::ROOT), Transform::IDENTITY, None));
            tree.update(|_| ());
            let mut nodes: Vec<_> = slots.iter().map(|&slot| tree.slots().id(slot)).collect();
            let get_position = |index| Vec3::X * index as f32;
            assert!(tree.should_scatter(&nodes) && tree.try_scatter::<Position>(&nodes, get_position));
            tree.update(|_| ());
            assert!(slots.iter().zip(0..).all(|(&slot, index)| tree.world(slot).translation().x == index as f32));

            nodes.push(nodes[0]);
            assert!(!tree.try_scatter::<Position>(&nodes, get_position));
            nodes.reverse();
            assert!(!tree.should_scatter(&nodes) && !tree.try_scatter::<Position>(&nodes, get_position));
        });
    }
}
