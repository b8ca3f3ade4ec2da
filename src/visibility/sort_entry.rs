//! What stands for a dynamic instance while it is sorted and batched.

use std::ops::Range;

use super::{DrawBatch, PartFilter, Stream};
use crate::asset::DetailLevel;

const LEVEL_BITS: u32 = DetailLevel::COUNT.next_power_of_two().ilog2();

/// Instances with equal keys can share a batch. From the highest bit: the mesh, the level, the winding and the fade.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BatchKey(u32);

impl BatchKey {
    #[inline]
    pub fn new(mesh: u32, level: DetailLevel, is_mirrored: bool, is_faded: bool) -> Self {
        Self((mesh << LEVEL_BITS | level.index() as u32) << 2 | u32::from(is_mirrored) << 1 | u32::from(is_faded))
    }

    #[inline]
    pub fn mesh(self) -> u32 {
        self.0 >> 2 >> LEVEL_BITS
    }

    /// Whether even the opaque parts are blended.
    #[inline]
    pub fn is_faded(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn create_batch(self, parts: PartFilter, instances: Range<u32>) -> DrawBatch {
        DrawBatch {
            stream: Stream::Instances,
            mesh: self.mesh(),
            level: DetailLevel::from_index((self.0 >> 2) as usize % (1 << LEVEL_BITS)),
            mirrored: self.0 & 2 != 0,
            parts,
            instances,
        }
    }
}

/// Where an instance comes from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Source {
    /// The GPU gathers it from this row.
    Row(u32),
    /// A task has built it, at `index` in its [`Items`](super::items::Items).
    Item { task: u16, index: u32 },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SortEntry {
    /// Of the centre of its bounds.
    pub depth: f32,
    pub batch_key: BatchKey,
    pub source: Source,
}
