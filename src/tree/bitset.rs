//! A set of rows whose iteration cost follows its length, not its capacity.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Rows to a block. A block is one word of a [`BitSet`], and the unit of uploads and bulk culling.
pub(crate) const BLOCK_ROWS: usize = 64;

/// One bit for each row, and above those one bit for each block that has any.
///
/// The words are atomic only so that tasks can each add to their own blocks while they read the
/// level above. No two tasks write one block, and a job's start and end order everything else.
#[derive(Debug, Default)]
pub(crate) struct BitSet {
    blocks: Vec<AtomicU64>,
    summary: Vec<AtomicU64>,
}

impl BitSet {
    /// Allocates capacity for rows below `rows`.
    pub fn grow(&mut self, rows: usize) {
        let blocks = rows.div_ceil(BLOCK_ROWS);
        if blocks > self.blocks.len() {
            self.blocks.resize_with(blocks, AtomicU64::default);
            self.summary.resize_with(blocks.div_ceil(64), AtomicU64::default);
        }
    }

    /// Empties the set, and keeps capacity for rows below `rows` only.
    pub fn reset(&mut self, rows: usize) {
        self.blocks.clear();
        self.summary.clear();
        self.grow(rows);
    }

    /// False also for a row beyond the capacity.
    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.blocks.get(row / BLOCK_ROWS).is_some_and(|block| block.load(Relaxed) >> (row % BLOCK_ROWS) & 1 == 1)
    }

    /// Bit `i` says whether the set holds `rows[i]`, of which there are at most 64.
    #[inline]
    pub fn gather(&self, rows: &[u32]) -> u64 {
        let blocks = &self.blocks[..];
        let bit = |&row: &u32| blocks.get(row as usize / BLOCK_ROWS).map_or(0, |it| it.load(Relaxed)) >> (row % 64) & 1;
        let fold = |rows: &[u32]| rows.iter().rev().fold(0, |mask, row| 2 * mask + bit(row));
        let (eights, rest) = rows.as_chunks::<8>();
        eights.iter().rev().fold(fold(rest), |mask, eight| mask << 8 | fold(eight))
    }

    #[inline]
    pub fn block(&self, block: usize) -> u64 {
        self.blocks[block].load(Relaxed)
    }

    #[inline]
    pub fn insert(&mut self, row: usize) {
        self.insert_block(row / BLOCK_ROWS, 1 << (row % BLOCK_ROWS));
    }

    /// Adds the rows of `block` that `mask` names, which must be at least one.
    #[inline]
    pub fn insert_block(&mut self, block: usize, mask: u64) {
        let bits = self.blocks[block].get_mut();
        if std::mem::replace(bits, *bits | mask) == 0 {
            *self.summary[block / 64].get_mut() |= 1 << (block % 64);
        }
    }

    /// For a task to add to the blocks that it alone owns.
    #[inline]
    pub fn writer(&self) -> BlockWriter<'_> {
        BlockWriter { set: self, word: 0, bits: 0 }
    }

    pub fn insert_range(&mut self, rows: Range<usize>) {
        for block in blocks_of(&rows) {
            self.insert_block(block, mask_of(&rows, block));
        }
    }

    #[inline]
    pub fn remove(&mut self, row: usize) {
        let block = row / BLOCK_ROWS;
        let bits = self.blocks[block].get_mut();
        *bits &= !(1 << (row % BLOCK_ROWS));
        *self.summary[block / 64].get_mut() &= !(u64::from(*bits == 0) << (block % 64));
    }

    /// The first block in `blocks` that holds any row.
    #[inline]
    fn first_block(&self, blocks: Range<usize>) -> Option<usize> {
        let mut block = blocks.start;
        while block < blocks.end {
            let ahead = self.summary[block / 64].load(Relaxed) >> (block % 64);
            if ahead != 0 {
                return Some(block + ahead.trailing_zeros() as usize).filter(|found| *found < blocks.end);
            }
            block = (block / 64 + 1) * 64;
        }
        None
    }

    /// Each block that holds any of `rows`, with the mask of those.
    #[inline]
    pub fn blocks_in(&self, rows: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
        let mut blocks = blocks_of(&rows);
        std::iter::from_fn(move || {
            loop {
                let block = self.first_block(blocks.clone())?;
                blocks.start = block + 1;
                let mask = self.block(block) & mask_of(&rows, block);
                if mask != 0 {
                    return Some((block, mask));
                }
            }
        })
    }

    #[inline]
    pub fn first_in(&self, rows: Range<usize>) -> Option<usize> {
        if !rows.is_empty() && self.contains(rows.start) {
            return Some(rows.start);
        }
        let (block, mask) = self.blocks_in(rows).next()?;
        rows_of(block, mask).next()
    }

    /// Empties the set, and passes each block that held any row to `visit` with its mask.
    pub fn drain(&mut self, mut visit: impl FnMut(usize, u64)) {
        for (index, summary) in self.summary.iter_mut().enumerate() {
            for block in rows_of(index, std::mem::take(summary.get_mut())) {
                visit(block, std::mem::take(self.blocks[block].get_mut()));
            }
        }
    }
}

/// Buffers its changes to the summary, which tasks share, until it leaves a word or is dropped.
pub(crate) struct BlockWriter<'a> {
    set: &'a BitSet,
    word: usize,
    bits: u64,
}

impl BlockWriter<'_> {
    /// Adds the rows of `block` that `mask` names.
    #[inline]
    pub fn insert(&mut self, block: usize, mask: u64) {
        let before = self.set.block(block);
        self.set.blocks[block].store(before | mask, Relaxed);
        if block / 64 != self.word {
            self.flush();
            self.word = block / 64;
        }
        self.bits |= u64::from(before == 0 && mask != 0) << (block % 64);
    }

    #[inline]
    fn flush(&mut self) {
        if self.bits != 0 {
            self.set.summary[self.word].fetch_or(std::mem::take(&mut self.bits), Relaxed);
        }
    }
}

impl Drop for BlockWriter<'_> {
    #[inline]
    fn drop(&mut self) {
        self.flush();
    }
}

/// The blocks that overlap `rows`.
#[inline]
pub(crate) fn blocks_of(rows: &Range<usize>) -> Range<usize> {
    if rows.is_empty() { 0..0 } else { rows.start / BLOCK_ROWS..rows.end.div_ceil(BLOCK_ROWS) }
}

/// The part of `block` that lies in `rows`. The two must overlap.
#[inline]
pub(crate) fn mask_of(rows: &Range<usize>, block: usize) -> u64 {
    let first = block * BLOCK_ROWS;
    (u64::MAX << rows.start.saturating_sub(first)) & (u64::MAX >> (first + BLOCK_ROWS).saturating_sub(rows.end))
}

/// The rows of `block` that `mask` names, in order.
#[inline]
pub(crate) fn rows_of(block: usize, mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(block * BLOCK_ROWS + bit)
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn agrees_with_an_ordered_set() {
        const ROWS: usize = 20_000;
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut bits, mut expected) = (BitSet::default(), BTreeSet::new());
        bits.grow(ROWS);
        for _ in 0..2000 {
            let start = rng.usize(..ROWS);
            let range = start..rng.usize(start..=ROWS);
            match rng.u8(..40) {
                0 => {
                    let short = start..range.end.min(start + 150);
                    bits.insert_range(short.clone());
                    expected.extend(short);
                }
                1..10 => {
                    bits.insert(start);
                    expected.insert(start);
                }
                _ => {
                    let row = expected.range(start..).next().copied().unwrap_or(start);
                    bits.remove(row);
                    expected.remove(&row);
                }
            }
            let rows = bits.blocks_in(range.clone()).flat_map(|(block, mask)| rows_of(block, mask));
            assert!(rows.eq(expected.range(range).copied()));
        }
        let mut drained = BTreeSet::new();
        bits.drain(|block, mask| drained.extend(rows_of(block, mask)));
        assert_eq!(drained, expected);
        assert_eq!(bits.first_in(0..ROWS), None);
    }
}
