//! Writes a list of values to the local transforms of nodes that come in any order.
//!
//! Tasks cannot split such a list, since any two entries may share a block or a node. So the list is inverted first: a
//! [`WriteIndex`] maps each slot to its value, and then each task owns a range of rows and gathers their values. The
//! reads are scattered in place of the writes, and reads do not take cache lines away from other cores.

use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::bitset::{BLOCK_ROWS, rows_of};
use super::layout::{CACHED_ROWS, Layout};
use super::scatter::WRITES_PER_COMPUTED_ROW;
use super::{Editor, LocalSliceMut, NodeId, Slots, Tree};
use crate::parallel;

/// Indexing and gathering measured 1.2 to 1.8 times the work of a serial write, which leaves two threads no gain.
const MIN_THREADS: usize = 3;

/// For each slot, the index of the value to write to each of `PARTS` parts of its transform.
#[derive(Debug, Default)]
pub(crate) struct WriteIndex<const PARTS: usize> {
    /// Each is a value's index plus `offset`. That moves past all entries for each list, so none has to be cleared.
    entries: Vec<[AtomicU32; PARTS]>,
    offset: u32,
    value_count: u32,
    /// A bit for each block that has a row to write.
    block_bits: Vec<AtomicU64>,
    block_count: AtomicUsize,
    max_block_count: usize,
    write_count: AtomicUsize,
    /// The set bits of `block_bits`. Kept to save the allocation.
    blocks: Vec<u32>,
}

/// The most blocks that are worth scanning for `write_count` writes: a row on each thread costs less than a serial write.
fn get_block_limit(write_count: usize) -> usize {
    write_count.saturating_mul(rayon::current_num_threads()) / BLOCK_ROWS
}

impl<const PARTS: usize> WriteIndex<PARTS> {
    /// Empties the index for up to `write_count` writes, whose value indices are below `value_count`.
    /// Returns false if the caller should write them serially, as it should any that fit in its own cache.
    pub fn begin(&mut self, layout: &Layout, write_count: usize, value_count: usize) -> bool {
        if write_count < CACHED_ROWS || rayon::current_num_threads() < MIN_THREADS || value_count >= u32::MAX as usize {
            return false;
        }
        let value_count = value_count as u32;
        // A new entry is 0, which is below every offset.
        self.offset = (self.offset + self.value_count).max(1);
        if self.offset.checked_add(value_count).is_none() {
            self.entries.clear();
            self.offset = 1;
        }
        self.value_count = value_count;
        self.entries.resize_with(layout.slots.capacity(), || std::array::from_fn(|_| AtomicU32::new(0)));
        self.block_bits.clear();
        self.block_bits.resize_with(layout.rows().div_ceil(BLOCK_ROWS * 64), AtomicU64::default);
        self.max_block_count = get_block_limit(write_count);
        *self.block_count.get_mut() = 0;
        *self.write_count.get_mut() = 0;
        true
    }

    /// For one task to add writes. Returns `None` once they are known to be too sparse to gather.
    #[inline]
    pub fn writer<'a>(&'a self, slots: &'a Slots) -> Option<IndexWriter<'a, PARTS>> {
        (self.block_count.load(Relaxed) <= self.max_block_count).then(|| IndexWriter {
            index: self,
            slots,
            entries: &self.entries,
            block_bits: &self.block_bits,
            offset: self.offset,
            block_count: 0,
            write_count: 0,
        })
    }

    /// Writes the rows of `block`, which `locals` holds. Returns the mask of those rows, and the number of writes that
    /// succeeded.
    #[inline]
    fn gather_block(
        &self,
        layout: &Layout,
        block: usize,
        locals: &mut LocalSliceMut<'_>,
        write: &impl Fn(&mut LocalSliceMut<'_>, usize, usize, usize) -> bool,
    ) -> (u64, usize) {
        let slots = &layout.slots_by_row[locals.first..][..locals.position.len().min(BLOCK_ROWS)];
        let (entries, offset, value_count) = (&self.entries[..], self.offset, self.value_count);
        // The look-ups come first and do not branch on their results, so that their cache misses overlap.
        let (mut value_indices, mut masks) = ([[0; PARTS]; BLOCK_ROWS], [0_u64; PARTS]);
        for (slot, value_indices) in slots.iter().zip(&mut value_indices).rev() {
            let entry = entries.get(slot.index());
            for part in 0..PARTS {
                value_indices[part] = entry.map_or(0, |entry| entry[part].load(Relaxed)).wrapping_sub(offset);
                masks[part] = 2 * masks[part] + u64::from(value_indices[part] < value_count);
            }
        }

        let (mut written_rows, mut write_count) = (0, 0);
        for part in 0..PARTS {
            let mask = masks[part] & !layout.free_rows(block);
            written_rows |= mask;
            for index in rows_of(0, mask) {
                write_count += usize::from(write(locals, index, part, value_indices[index][part] as usize));
            }
        }
        (written_rows, write_count)
    }
}

/// Adds its counts to the index when it is dropped.
pub(crate) struct IndexWriter<'a, const PARTS: usize> {
    index: &'a WriteIndex<PARTS>,
    slots: &'a Slots,
    // Copies of the index's fields, which the compiler would otherwise reload after each store.
    entries: &'a [[AtomicU32; PARTS]],
    block_bits: &'a [AtomicU64],
    offset: u32,
    block_count: usize,
    write_count: usize,
}

impl<const PARTS: usize> IndexWriter<'_, PARTS> {
    /// Returns false, and adds nothing, if `node` is not a live node of the tree.
    #[inline(always)]
    pub fn insert(&mut self, node: NodeId, part: usize, value_index: usize) -> bool {
        let Some(slot) = self.slots.resolve(node) else { return false };
        let block = self.slots.row(slot) / BLOCK_ROWS;
        self.entries[slot.index()][part].store(self.offset + value_index as u32, Relaxed);
        self.write_count += 1;
        let (word, bit) = (&self.block_bits[block / 64], 1 << (block % 64));
        if word.load(Relaxed) & bit == 0 {
            let previous = word.fetch_or(bit, Relaxed);
            self.block_count += usize::from(previous & bit == 0);
        }
        true
    }
}

impl<const PARTS: usize> Drop for IndexWriter<'_, PARTS> {
    #[inline(always)]
    fn drop(&mut self) {
        self.index.block_count.fetch_add(self.block_count, Relaxed);
        self.index.write_count.fetch_add(self.write_count, Relaxed);
    }
}

impl Tree {
    /// Performs the writes of `index` on all cores. `write` takes a block, a row's index in it, a part and a value's
    /// index, and returns the result of [`try_set`](super::LocalPart::try_set).
    ///
    /// If it returns false, the caller must perform all the writes serially, in order. That is when they are too
    /// sparse, when one needs a new column, or when two are to the same part of one node.
    pub fn try_gather<const PARTS: usize>(
        &mut self,
        index: &mut WriteIndex<PARTS>,
        write: impl Fn(&mut LocalSliceMut<'_>, usize, usize, usize) -> bool + Sync,
    ) -> bool {
        let expected_count = *index.write_count.get_mut();
        if *index.block_count.get_mut() > get_block_limit(expected_count) {
            return false;
        }
        index.blocks.clear();
        for (word, bits) in index.block_bits.iter_mut().enumerate() {
            index.blocks.extend(rows_of(word, *bits.get_mut()).map(|block| block as u32));
        }

        let cost = index.blocks.len() * BLOCK_ROWS * PARTS / WRITES_PER_COMPUTED_ROW;
        let (task_count, chunk_len) = parallel::plan_chunks(cost, index.blocks.len());
        self.stale |= expected_count > 0;
        if task_count > 1 {
            self.edited_by = Editor::Pool;
        }
        let mut rest = self.locals.as_mut_slice();
        let tasks = index.blocks.chunks(chunk_len).filter_map(|blocks| {
            let end = (*blocks.last()? as usize + 1) * BLOCK_ROWS;
            Some((blocks, rest.take(end - rest.first)?))
        });
        let total_count = AtomicUsize::new(0);
        parallel::for_each(task_count, tasks, |(blocks, mut rest)| {
            let (mut dirty, mut task_total) = (self.world.dirty.writer(), 0);
            for block in blocks.iter().map(|&block| block as usize) {
                rest.take(block * BLOCK_ROWS - rest.first);
                let Some(mut locals) = rest.take(BLOCK_ROWS) else { break };
                let (written_rows, write_count) = index.gather_block(&self.layout, block, &mut locals, &write);
                dirty.insert(block, written_rows);
                task_total += write_count;
            }
            total_count.fetch_add(task_total, Relaxed);
        });
        // Writes to the same part of one node share an entry, so they count once here.
        total_count.into_inner() == expected_count
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;
    use crate::math::Transform;
    use crate::tree::{LocalPart, Position, Slot};

    /// Gathers `x` into the position of each of `slots`.
    fn try_set_x(tree: &mut Tree, index: &mut WriteIndex<1>, slots: &[Slot], x: f32) -> bool {
        assert!(index.begin(&tree.layout, slots.len(), slots.len()));
        let mut writer = index.writer(tree.slots()).unwrap();
        assert!(slots.iter().zip(0..).all(|(&slot, value_index)| writer.insert(tree.slots().id(slot), 0, value_index)));
        drop(writer);
        tree.try_gather(index, |locals, row, _, _| Position::try_set(locals, row, Vec3::X * x))
    }

    #[test]
    fn gathers_dense_distinct_writes_and_ignores_earlier_lists_when_the_offset_wraps() {
        rayon::ThreadPoolBuilder::new().num_threads(MIN_THREADS).build().unwrap().install(|| {
            let (mut tree, mut index) = (Tree::new(), WriteIndex::default());
            let slots = Vec::from_fn(4 * CACHED_ROWS, |_| tree.spawn(Some(Slot::ROOT), Transform::IDENTITY, None));
            tree.update(|_| ());
            let select = |modulus, remainders: &[usize]| -> Vec<_> {
                slots.iter().copied().filter(|slot| remainders.contains(&(slot.index() % modulus))).collect()
            };
            let (first, second) = (select(3, &[0, 1]), select(3, &[1, 2]));
            assert!(try_set_x(&mut tree, &mut index, &first, 1.0));
            index.offset = u32::MAX - index.value_count;
            assert!(try_set_x(&mut tree, &mut index, &second, 2.0));
            for &slot in &slots {
                assert_eq!(tree.transform(slot).position.x, if slot.index() % 3 == 0 { 1.0 } else { 2.0 });
            }

            assert!(!try_set_x(&mut tree, &mut index, &select(4, &[0]), 3.0), "too sparse");
            assert!(!try_set_x(&mut tree, &mut index, &[&first[..], &first[..1]].concat(), 3.0), "a duplicate");
        });
    }
}
