//! Which rows belong to which depth level, and which of them are free.
//!
//! A flatten makes each level one range. A level that then fills up gains a further range at the
//! end of the columns, so growth moves no row. Removal leaves a free row: filling it would renumber an unrelated node,
//! and with it the parent row of each of its children.

use std::ops::Range;

use smallvec::SmallVec;

use super::bitset::BitSet;

#[derive(Clone, Debug, Default)]
pub(super) struct Level {
    /// In ascending order.
    spans: SmallVec<Range<u32>, 2>,
    /// The span and the row at which the search for a free row resumes.
    search: (u32, u32),
    pub capacity: u32,
    pub live_count: u32,
    /// Roughly how many rows are out of their parents' order.
    pub scattered: u32,
}

impl Level {
    #[inline]
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        self.spans.iter().map(|span| span.start as usize..span.end as usize)
    }

    /// The level's rows from `row` on, span by span.
    pub fn spans_from(&self, row: usize) -> impl Iterator<Item = Range<usize>> {
        self.spans().filter(move |span| span.end > row).map(move |span| span.start.max(row)..span.end)
    }

    /// Doubles a small level, so that it takes few spans, and adds an eighth to a large one.
    fn growth(&self) -> u32 {
        self.capacity.clamp(1, 64).max(self.capacity / 8)
    }
}

/// Where a span begins. It ends where the next begins.
#[derive(Clone, Copy, Debug)]
struct SpanStart {
    row: u32,
    level: u32,
}

#[derive(Debug, Default)]
pub(super) struct Levels {
    pub levels: Vec<Level>,
    starts: Vec<SpanStart>,
    pub free_rows: BitSet,
    rows: usize,
}

impl Levels {
    /// The number of rows, free rows included.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Whether each level is one range, and its rows are nearly all in their parents' order.
    pub fn is_compact(&self) -> bool {
        self.starts.len() == self.levels.len()
            && self.levels.iter().all(|level| level.scattered <= level.live_count / 64)
    }

    /// Removes all levels.
    pub fn clear(&mut self) {
        self.levels.clear();
        self.starts.clear();
        self.free_rows.reset(0);
        self.rows = 0;
    }

    /// Appends a level whose first `live_count` rows are taken.
    pub fn push(&mut self, live_count: usize) {
        let (start, live_count) = (self.rows as u32, live_count as u32);
        let capacity = live_count + live_count / 32;
        let spans = std::iter::once(start..start + capacity).collect();
        self.starts.push(SpanStart { row: start, level: self.levels.len() as u32 });
        self.levels.push(Level { spans, search: (0, start), capacity, live_count, scattered: 0 });
        self.rows += capacity as usize;
        self.free_rows.grow(self.rows);
        self.free_rows.insert_range((start + live_count) as usize..self.rows);
    }

    /// Takes a free row in level `depth`. This may add rows.
    #[inline]
    pub fn take_row(&mut self, depth: u32) -> usize {
        if self.levels.get(depth as usize).is_none_or(|level| level.live_count == level.capacity) {
            self.grow(depth);
        }
        let level = &mut self.levels[depth as usize];
        let (mut span, mut row) = (level.search.0 as usize, level.search.1 as usize);
        let row = loop {
            if let Some(free_row) = self.free_rows.first_in(row..level.spans[span].end as usize) {
                break free_row;
            }
            span = (span + 1) % level.spans.len();
            row = level.spans[span].start as usize;
        };
        level.search = (span as u32, row as u32 + 1);
        level.live_count += 1;
        self.free_rows.remove(row);
        row
    }

    #[cold]
    fn grow(&mut self, depth: u32) {
        if self.levels.len() <= depth as usize {
            self.levels.resize_with(depth as usize + 1, Level::default);
        }
        let level = &mut self.levels[depth as usize];
        let (start, growth) = (self.rows as u32, level.growth());
        match level.spans.last_mut() {
            Some(last) if last.end == start => last.end += growth,
            _ => {
                level.spans.push(start..start + growth);
                self.starts.push(SpanStart { row: start, level: depth });
            }
        }
        level.capacity += growth;
        level.search = (level.spans.len() as u32 - 1, start);
        self.rows += growth as usize;
        self.free_rows.grow(self.rows);
        self.free_rows.insert_range(start as usize..self.rows);
    }

    #[inline]
    pub fn release_row(&mut self, row: usize, depth: u32) {
        self.levels[depth as usize].live_count -= 1;
        self.free_rows.insert(row);
    }

    /// Lists each level that has live rows in `set`, with their number, shallowest first.
    pub fn count_by_level(&self, set: &BitSet, counts: &mut Vec<(u32, u32)>) {
        counts.clear();
        let (mut span, mut end) = (0, 0);
        while let Some(row) = set.first_in(end..self.rows) {
            if row > end {
                span += self.starts[span..].partition_point(|start| start.row as usize <= row) - 1;
            }
            end = self.starts.get(span + 1).map_or(self.rows, |next| next.row as usize);
            let live_count =
                set.blocks_in(row..end).map(|(block, mask)| (mask & !self.free_rows.block(block)).count_ones());
            counts.push((self.starts[span].level, live_count.sum()));
            span += 1;
        }
        counts.sort_unstable_by_key(|&(level, _)| level);
        counts.dedup_by(|next, kept| {
            let same_level = next.0 == kept.0;
            kept.1 += if same_level { next.1 } else { 0 };
            same_level
        });
    }
}
