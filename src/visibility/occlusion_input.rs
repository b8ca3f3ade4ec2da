//! What occlusion culling on the GPU needs of a draw list: its rows as bit masks, and a box for each block.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};

use super::view_context::ViewContext;
use super::{DrawList, SceneVisibility, Viewpoint};
use crate::math::Bounds;
use crate::parallel;
use crate::scene::Snapshot;
use crate::tree::{BLOCK_ROWS, rows_of};

/// In a frame with no history, one instance in this many is an occluder.
const INSTANCES_PER_OCCLUDER: usize = 8;

/// The instances from which the size of an occluder is estimated.
const SAMPLE_COUNT: usize = 1024;

/// Marks the word of a segment that no mask filters.
const NEVER_CULLED: u32 = 1 << 31;

/// `shaders/compact.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct RowSegment {
    pub word: u32,
    pub rows: u32,
}

/// The bounds of a block, relative to the eye.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct BlockBox {
    pub center: Vec3,
    pub block: u32,
    pub half_size: Vec3,
    pub padding: u32,
}

/// Half the size of `bounds`, with a margin for the rounding of points in it as they are transformed.
pub(crate) fn compute_padded_half_size(bounds: Bounds) -> Vec3 {
    bounds.size() / 2.0 + bounds.min.abs().max(bounds.max.abs()).max_element() * (16.0 * f32::EPSILON)
}

#[derive(Debug, Default)]
pub(crate) struct OcclusionInput {
    /// In the order of the list, and then an empty one.
    pub segments: Vec<RowSegment>,
    pub block_boxes: Vec<BlockBox>,
    /// For each batch and for the end of the list: its first instance, and its first segment.
    batch_starts: Vec<(u32, u32)>,
}

impl OcclusionInput {
    pub fn update(&mut self, list: &DrawList, scene: &Snapshot, visibility: &SceneVisibility, viewpoint: &Viewpoint) {
        self.segments.clear();
        self.batch_starts.clear();
        for batch in list.row_batches() {
            self.batch_starts.push((batch.instances.start, self.segments.len() as u32));
            let flag = if visibility.meshes.get_all()[batch.mesh as usize].is_occludable { 0 } else { NEVER_CULLED };
            self.append_segments(&list.rows[batch.instances.start as usize..batch.instances.end as usize], flag);
        }
        self.batch_starts.push((list.rows.len() as u32, self.segments.len() as u32));
        self.segments.push(RowSegment::zeroed());

        let view = ViewContext::new(scene, viewpoint);
        self.block_boxes.clear();
        self.block_boxes.extend(list.blocks().map(|block| {
            let bounds = visibility.blocks[block].compute_bounds(&view);
            let (center, half_size) = (bounds.center() - viewpoint.eye, compute_padded_half_size(bounds));
            // A box that has overflowed is replaced by one around the eye, which always passes.
            let is_finite = (center + half_size).is_finite();
            let (center, half_size) = if is_finite { (center, half_size) } else { (Vec3::ZERO, Vec3::splat(1e18)) };
            BlockBox { center, block: block as u32, half_size, padding: 0 }
        }));
    }

    fn append_segments(&mut self, mut rows: &[u32], flag: u32) {
        while let Some(&first) = rows.first() {
            // Most segments are full, and this test for that has no branch for each row.
            let is_full = first % 32 == 0
                && rows
                    .first_chunk::<32>()
                    .is_some_and(|chunk| *chunk == std::array::from_fn(|bit| first + bit as u32));
            let (len, bits) = if is_full {
                (32, u32::MAX)
            } else {
                let segment = rows.chunk_by(|a, b| a < b && a / 32 == b / 32).next().unwrap_or_default();
                (segment.len(), segment.iter().fold(0, |bits, row| bits | 1 << (row % 32)))
            };
            self.segments.push(RowSegment { word: (first / 32) | flag, rows: bits });
            rows = &rows[len..];
        }
    }

    /// The segments of the batch that has these instances.
    pub fn find_segments(&self, instances: Range<u32>) -> Range<u32> {
        let find = |instance| self.batch_starts[self.batch_starts.partition_point(|&(first, _)| first < instance)].1;
        find(instances.start)..find(instances.end)
    }
}

/// A mask, with a word for each block, of the listed rows that are largest on screen.
pub(crate) fn select_occluders(list: &DrawList, scene: &Snapshot, visibility: &SceneVisibility, eye: Vec3) -> Vec<u64> {
    let get_angular_size = |row: usize| {
        let world = &scene.world_rows()[row];
        let radius = visibility.meshes.get_all()[scene.mesh_rows()[row] as usize].radius;
        radius * world.largest_scale() / Vec3A::from(world.translation() - eye).length()
    };
    let sampled_rows = list.rows.iter().step_by(list.rows.len().div_ceil(SAMPLE_COUNT).max(1));
    let mut sizes: Vec<f32> = sampled_rows.map(|&row| get_angular_size(row as usize)).collect();
    sizes.sort_unstable_by(|a, b| b.total_cmp(a));
    let min_size = sizes.get(sizes.len() / INSTANCES_PER_OCCLUDER).copied().unwrap_or_default();

    let mut mask = vec![0; visibility.blocks.len()];
    parallel::for_each_chunk(list.rows.len(), &mut mask, |first, words| {
        for (block, word) in (first..).zip(words) {
            let rows = rows_of(block, list.get_gathered_rows(block));
            *word = rows.fold(0, |word, row| word | u64::from(get_angular_size(row) >= min_size) << (row % BLOCK_ROWS));
        }
    });
    mask
}
