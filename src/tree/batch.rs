//! Joins masks of rows into long runs and lists, so that a rule's loop is not cut up by
//! unpredictable branches and the cache misses of scattered rows overlap.

use std::ops::Range;

use super::bitset::{BLOCK_ROWS, rows_of};

const LIST_ROWS: usize = 2 * BLOCK_ROWS;

/// The rows that a rule is to compute. All are live, and in one level. A run may include rows
/// that have not changed, so a rule must give the same value again for those.
#[derive(Clone)]
pub(crate) enum Rows<'a> {
    Run(Range<usize>),
    List(&'a [u32]),
}

impl Rows<'_> {
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        match self {
            Self::Run(rows) => rows.for_each(visit),
            Self::List(rows) => rows.iter().for_each(|&row| visit(row as usize)),
        }
    }
}

pub(super) struct Batch<F> {
    apply: F,
    run: Range<usize>,
    list: [u32; LIST_ROWS],
    listed: usize,
    count: usize,
}

impl<F: FnMut(Rows<'_>)> Batch<F> {
    #[inline]
    pub fn new(apply: F) -> Self {
        Self { apply, run: 0..0, list: [0; LIST_ROWS], listed: 0, count: 0 }
    }

    /// Adds the rows of `block` that are in `mask` and are not free.
    #[inline]
    pub fn push(&mut self, block: usize, mask: u64, free_rows: u64) {
        let mask = mask & !free_rows;
        if mask == 0 {
            return;
        }
        let (count, first, after) = (mask.count_ones() as usize, mask.trailing_zeros(), mask.leading_zeros());
        self.count += count;
        // From about this density on, going through the gaps is quicker than going around them.
        if count > BLOCK_ROWS * 5 / 8 && free_rows & (u64::MAX << first) & (u64::MAX >> after) == 0 {
            let start = block * BLOCK_ROWS + first as usize;
            if start != self.run.end {
                self.flush_run();
                self.run.start = start;
            }
            self.run.end = (block + 1) * BLOCK_ROWS - after as usize;
        } else {
            if self.listed + count > LIST_ROWS {
                self.flush_list();
            }
            self.list[self.listed..].iter_mut().zip(rows_of(block, mask)).for_each(|(entry, row)| *entry = row as u32);
            self.listed += count;
        }
    }

    #[inline]
    fn flush_run(&mut self) {
        if !self.run.is_empty() {
            (self.apply)(Rows::Run(self.run.clone()));
        }
    }

    #[inline]
    fn flush_list(&mut self) {
        if self.listed > 0 {
            (self.apply)(Rows::List(&self.list[..std::mem::take(&mut self.listed)]));
        }
    }

    /// Returns the number of rows pushed.
    #[inline]
    pub fn finish(&mut self) -> usize {
        self.flush_run();
        self.flush_list();
        self.count
    }
}
