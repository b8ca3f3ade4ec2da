//! Propagates changes down the tree, one depth level at a time, for any inherited value.
//!
//! A level reads only the finished level above it, so its rows can run in any order and on any
//! thread. Each level picks its own [`Strategy`], and unaffected levels are never visited:
//! the cost follows what changed, not the size of the scene.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::batch::{Batch, Rows};
use super::bitset::{BLOCK_ROWS, BitSet, blocks_of, mask_of, rows_of};
use super::layout::Layout;
use super::levels::Level;
use crate::parallel;

/// Scanning this many rows costs about as much as computing one in a dense sweep.
const SCANNED_ROWS_PER_COMPUTED: usize = 4;

/// The threads that wrote the edited rows, whose caches therefore hold them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Editor {
    /// The pool would first have to take them over, which leaves a quarter of the usual gain.
    Caller,
    Pool,
}

/// How a level learns which of its rows must be computed.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Strategy {
    /// They are marked already: edited, or found through the links of a few changed parents.
    Marked,
    /// Many parents changed: each row looks up whether its own did.
    Scan,
    /// Every parent changed, so all of them.
    All,
}

impl Strategy {
    /// In rows of a dense sweep, if about `affected_count` rows are to be computed.
    #[inline]
    fn cost(self, layout: &Layout, level: &Level, affected_count: usize) -> usize {
        let scattered = affected_count * layout.scattered_cost();
        match self {
            Self::Marked => scattered,
            Self::Scan => scattered + level.capacity as usize / SCANNED_ROWS_PER_COMPUTED,
            Self::All => level.live_count as usize,
        }
    }
}

/// A column without the span that is being written: where the finished parents are.
#[derive(Clone, Copy)]
pub(crate) struct ParentValues<'a, T> {
    pub(super) parents: &'a [u32],
    before: &'a [T],
    after: &'a [T],
    /// What a node with no parent inherits.
    root_value: &'a T,
}

impl<'a, T> ParentValues<'a, T> {
    #[inline(always)]
    pub fn parent_of(&self, row: usize) -> &'a T {
        self.at(self.parents[row])
    }

    #[inline(always)]
    pub(super) fn at(&self, row: u32) -> &'a T {
        self.before.get(row as usize).unwrap_or_else(|| {
            let after_start = self.parents.len() - self.after.len();
            self.after.get(row as usize - after_start).unwrap_or(self.root_value)
        })
    }
}

/// Computes `rows` from their parents, into a part of the column that starts at the given row.
pub(crate) trait Rule<T>: Fn(Rows<'_>, ParentValues<'_, T>, &mut [T], usize) + Sync {}

impl<T, F: Fn(Rows<'_>, ParentValues<'_, T>, &mut [T], usize) + Sync> Rule<T> for F {}

/// A value for each row that follows from the row's own data and its parent's value.
#[derive(Debug)]
pub(crate) struct Inherited<T> {
    pub values: Vec<T>,
    /// The rows whose own data changed; after [`Self::propagate`], their descendants too.
    pub dirty: BitSet,
    root_value: T,
    /// The levels that have dirty rows, with their number. Kept to save the allocation.
    seeds: Vec<(u32, u32)>,
}

impl<T: Copy + Send + Sync> Inherited<T> {
    /// `root_value` is what a node with no parent inherits.
    pub fn new(root_value: T) -> Self {
        Self { values: Vec::new(), dirty: BitSet::default(), root_value, seeds: Vec::new() }
    }

    /// Applies `rule` to every dirty row and its descendants, parents first.
    ///
    /// Returns the number of rows in the levels that were swept sequentially.
    pub fn propagate(&mut self, layout: &Layout, editor: Editor, rule: impl Rule<T>) -> usize {
        let levels = &layout.levels.levels;
        self.values.resize(layout.rows(), self.root_value);
        layout.levels.count_by_level(&self.dirty, &mut self.seeds);

        let (mut next_seed, mut swept) = (0, 0);
        while let Some(&(mut depth, _)) = self.seeds.get(next_seed) {
            let (mut strategy, mut expected) = (Strategy::Marked, 0);
            loop {
                let level = &levels[depth as usize];
                let seed = self.seeds.get(next_seed).filter(|seed| seed.0 == depth);
                let edited = seed.map_or(0, |&(_, edited)| edited as usize);
                next_seed += usize::from(seed.is_some());
                strategy = if edited == level.live_count as usize { Strategy::All } else { strategy };
                swept += if strategy == Strategy::Marked { 0 } else { level.capacity as usize };

                let cost = strategy.cost(layout, level, expected + edited);
                let tasks = parallel::task_count(if editor == Editor::Caller { cost - edited * 3 / 4 } else { cost });
                let changed = self.compute_level(layout, level, strategy, tasks, &rule);

                depth += 1;
                let Some(next) = levels.get(depth as usize).filter(|_| changed > 0) else { break };
                (strategy, expected) = self.choose_strategy(layout, level, changed, next);
            }
        }
        swept
    }

    /// The strategy for `next`, and an estimate of its affected rows.
    #[inline]
    fn choose_strategy(&mut self, layout: &Layout, level: &Level, changed: usize, next: &Level) -> (Strategy, usize) {
        if changed == level.live_count as usize {
            return (Strategy::All, next.live_count as usize);
        }
        let expected = (changed as u64 * u64::from(next.live_count) / u64::from(level.live_count)) as usize;
        let budget = next.capacity as usize / (SCANNED_ROWS_PER_COMPUTED * layout.scattered_cost());
        if changed + expected <= budget
            && let Some(marked) = mark_children(layout, level, &mut self.dirty, budget - changed)
        {
            return (Strategy::Marked, marked);
        }
        (Strategy::Scan, expected)
    }

    /// Returns the number of rows computed.
    #[inline]
    fn compute_level(
        &mut self,
        layout: &Layout,
        level: &Level,
        strategy: Strategy,
        level_tasks: usize,
        rule: &impl Rule<T>,
    ) -> usize {
        let mut changed = 0;
        for span in level.spans() {
            if strategy == Strategy::Marked && self.dirty.first_in(span.clone()).is_none() {
                continue;
            }
            let (before, rest) = self.values.split_at_mut(span.start);
            let (values, after) = rest.split_at_mut(span.len());
            let parent_values = ParentValues { parents: &layout.parents, before, after, root_value: &self.root_value };
            let job = Job { layout, dirty: &self.dirty, strategy, parent_values, rule };
            let tasks = if level_tasks == 1 { 1 } else { level_tasks * span.len() / level.capacity as usize };
            changed += if tasks <= 2 { job.run(values, span.start) } else { job.run_in_parallel(values, span, tasks) };
        }
        changed
    }
}

/// Marks the children of `level`'s dirty rows and counts them, or returns `None` after `budget`.
fn mark_children(layout: &Layout, level: &Level, dirty: &mut BitSet, budget: usize) -> Option<usize> {
    let mut marked = 0;
    for mut span in level.spans() {
        loop {
            let Some((block, mask)) = dirty.blocks_in(span.clone()).next() else { break };
            span.start = (block + 1) * BLOCK_ROWS;
            for row in rows_of(block, mask & !layout.free_rows(block)) {
                for child in layout.slots.children(layout.slots_by_row[row]) {
                    marked += 1;
                    if marked > budget {
                        return None;
                    }
                    dirty.insert(layout.slots.row(child));
                }
            }
        }
    }
    Some(marked)
}

/// The work on one span of one level.
struct Job<'a, T, R> {
    layout: &'a Layout,
    dirty: &'a BitSet,
    strategy: Strategy,
    parent_values: ParentValues<'a, T>,
    rule: &'a R,
}

impl<T: Copy + Send + Sync, R: Rule<T>> Job<'_, T, R> {
    /// Cuts the span into tasks between blocks, so that each block of `dirty` has one writer.
    fn run_in_parallel(&self, values: &mut [T], span: Range<usize>, tasks: usize) -> usize {
        let task_rows = span.len().div_ceil(tasks).next_multiple_of(BLOCK_ROWS);
        let (head, body) = values.split_at_mut(span.len().min(task_rows - span.start % BLOCK_ROWS));
        let starts = (span.start + head.len()..).step_by(task_rows);
        let parts = std::iter::once((head, span.start)).chain(body.chunks_mut(task_rows).zip(starts));
        let changed = AtomicUsize::new(0);
        parallel::for_each(tasks, parts, |(values, first)| {
            changed.fetch_add(self.run(values, first), Ordering::Relaxed);
        });
        changed.into_inner()
    }

    /// Computes the affected rows among `values`, whose first is row `first`, and counts them.
    #[inline]
    fn run(&self, values: &mut [T], first: usize) -> usize {
        let rows = first..first + values.len();
        if self.strategy == Strategy::All && rows.len() == 1 && self.layout.node_at(first).is_some() {
            // A link of a chain, for which setting up a batch would cost more than the work.
            self.dirty.writer().insert(first / BLOCK_ROWS, 1 << (first % BLOCK_ROWS));
            (self.rule)(Rows::List(&[first as u32]), self.parent_values, values, first);
            return 1;
        }
        let mut batch = Batch::new(|rows: Rows<'_>| (self.rule)(rows, self.parent_values, values, first));
        if self.strategy == Strategy::Marked {
            for (block, mask) in self.dirty.blocks_in(rows) {
                batch.push(block, mask, self.layout.free_rows(block));
            }
        } else {
            let mut dirty = self.dirty.writer();
            for block in blocks_of(&rows) {
                let free_rows = self.layout.free_rows(block);
                let mut mask = mask_of(&rows, block) & !free_rows;
                if self.strategy == Strategy::Scan && mask != 0 {
                    let start = rows.start.max(block * BLOCK_ROWS);
                    let parents = &self.layout.parents[start..rows.end.min((block + 1) * BLOCK_ROWS)];
                    mask &= self.dirty.block(block) | self.dirty.gather(parents) << (start % BLOCK_ROWS);
                }
                dirty.insert(block, mask);
                batch.push(block, mask, free_rows);
            }
        }
        batch.finish()
    }
}
