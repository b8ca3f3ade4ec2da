//! Numbers each combination of mesh, level of detail and winding, for the counting sort of a draw list's rows.

use std::ops::Range;

use super::blocks::Block;
use super::mesh_metadata::MeshMetadataTable;
use super::{DrawBatch, PartFilter, Stream};
use crate::asset::DetailLevel;
use crate::tree::{BLOCK_ROWS, rows_of};

/// The lowest bit of a key is set for mirrored instances. The others count through all meshes at full detail, and
/// then through the levels of only those meshes that can have any.
pub(super) struct BatchKeys<'a> {
    pub meshes: &'a [u32],
    pub metadata: &'a MeshMetadataTable,
    pub blocks: &'a [Block],
    /// For each block, or empty if all rows are drawn at full detail.
    pub levels: &'a [[DetailLevel; BLOCK_ROWS]],
}

impl BatchKeys<'_> {
    pub fn count(&self) -> usize {
        let simplifiable_count = if self.levels.is_empty() { 0 } else { self.metadata.simplifiable.len() };
        2 * (self.metadata.get_all().len() + simplifiable_count * DetailLevel::COUNT)
    }

    #[inline]
    fn encode(&self, mesh: u32, level: DetailLevel, is_mirrored: bool) -> usize {
        let metadata = self.metadata.get_all();
        let geometry = match level {
            DetailLevel::FULL => mesh as usize,
            _ => {
                metadata.len()
                    + metadata[mesh as usize].simplifiable_index as usize * DetailLevel::COUNT
                    + level.index()
            }
        };
        2 * geometry + usize::from(is_mirrored)
    }

    pub fn create_batch(&self, key: usize, instances: Range<u32>) -> DrawBatch {
        let (mesh, level) = match (key / 2).checked_sub(self.metadata.get_all().len()) {
            None => (key as u32 / 2, DetailLevel::FULL),
            Some(index) => (
                self.metadata.simplifiable[index / DetailLevel::COUNT].0,
                DetailLevel::from_index(index % DetailLevel::COUNT),
            ),
        };
        DrawBatch { stream: Stream::Rows, mesh, level, mirrored: key % 2 == 1, parts: PartFilter::Opaque, instances }
    }

    /// The mesh of all rows of the block at `index`, if they share one and it is drawn only at full detail.
    #[inline]
    pub fn find_sole_mesh(&self, index: usize) -> Option<u32> {
        let has_one_level =
            |&mesh: &u32| self.levels.is_empty() || self.metadata.get_all()[mesh as usize].finest_level.is_none();
        self.blocks[index].sole_mesh.filter(has_one_level)
    }

    /// Splits some rows of the block at `index` into masks that each have one key.
    #[inline]
    pub fn split(&self, index: usize, rows: u64, mut visit: impl FnMut(usize, u64)) {
        let block = &self.blocks[index];
        let levels = self.levels.get(index);
        for (is_mirrored, mask) in [(false, rows & !block.mirrored), (true, rows & block.mirrored)] {
            if let Some(mesh) = self.find_sole_mesh(index) {
                visit(self.encode(mesh, DetailLevel::FULL, is_mirrored), mask);
                continue;
            }
            for row in rows_of(index, mask) {
                let level = levels.map_or(DetailLevel::FULL, |levels| levels[row % BLOCK_ROWS]);
                visit(self.encode(self.meshes[row], level, is_mirrored), 1 << (row % BLOCK_ROWS));
            }
        }
    }
}
