//! Sorts the visible rows into batches that can each be one instanced draw.

use super::batch_keys::BatchKeys;
use super::batching::Batcher;
use super::blocks::{Block, SceneVisibility};
use super::cull::Culler;
use super::draws::FEW_INSTANCES;
use super::dynamic::DynamicDraws;
use super::view_context::ViewContext;
use super::{DrawBatch, InstanceId, Viewpoint};
use crate::asset::DetailLevel;
use crate::math::Bounds;
use crate::parallel;
use crate::scene::Snapshot;
use crate::tree::{BLOCK_ROWS, rows_of};

/// Selecting an instance's level of detail costs about as much as this many rows of a dense sweep.
const LEVEL_COST: usize = 2;

/// Which of a list's two halves were rebuilt.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Changes {
    pub rows: bool,
    pub dynamic: bool,
}

/// What one camera draws of one scene.
#[derive(Debug, Default)]
pub(crate) struct DrawList {
    /// The row of each gathered instance. Each batch is ordered roughly front to back, so that the depth test
    /// spares the shading of what is hidden.
    pub rows: Vec<u32>,
    /// For each of `rows`, in a pass that writes ids.
    pub ids: Vec<InstanceId>,
    batches: Vec<DrawBatch>,
    pub dynamic: DynamicDraws,
    culler: Culler,
    /// Blocks or rows, each with its depth.
    order: Vec<(f32, u32)>,
    /// For each block, or for none while all rows are drawn at full detail.
    levels: Vec<[DetailLevel; BLOCK_ROWS]>,
    batcher: Batcher,
}

impl DrawList {
    /// Catches up with an updated scene, which must be the same one each time.
    pub fn refresh(&mut self, scene: &Snapshot, visibility: &SceneVisibility, viewpoint: &Viewpoint) -> Changes {
        let view = ViewContext::new(scene, viewpoint);
        let rows = self.culler.refresh(&view, visibility);
        let may_have_dynamic = !visibility.poses.is_empty();
        let dynamic =
            self.dynamic.refresh(&view, visibility, if may_have_dynamic { &self.culler.visible } else { &[] });
        if rows {
            self.sort_blocks(&visibility.blocks, viewpoint);
            self.select_levels(&view, visibility);
            self.fill(scene, visibility);
            if self.rows.len() <= FEW_INSTANCES {
                self.sort_instances(scene, viewpoint);
            }
            if viewpoint.pass.writes_ids() {
                self.ids.clear();
                self.ids.extend(self.rows.iter().map(|&row| InstanceId(scene.get_row_segmentation_id(row as usize))));
            }
        }
        Changes { rows, dynamic }
    }

    /// The batches that may be drawn in any order, and before all that is blended.
    pub fn opaque_batches(&self) -> impl Iterator<Item = &DrawBatch> {
        self.batches.iter().chain(&self.dynamic.opaque_batches)
    }

    /// The batches of [`Self::rows`], in its order.
    pub fn row_batches(&self) -> &[DrawBatch] {
        &self.batches
    }

    /// The batches that it draws at less than full detail.
    pub fn iter_simplified_batches(&self) -> impl Iterator<Item = &DrawBatch> {
        let batches = self.opaque_batches().chain(&self.dynamic.blended_batches);
        batches.filter(|batch| batch.level != DetailLevel::FULL)
    }

    /// A mask of the listed rows of a block.
    pub(super) fn get_gathered_rows(&self, block: usize) -> u64 {
        self.culler.visible[block].gathered
    }

    /// The blocks that hold any listed row, in ascending order.
    pub fn blocks(&self) -> impl Iterator<Item = usize> {
        self.culler.visible.iter().enumerate().filter(|(_, rows)| rows.gathered != 0).map(|(index, _)| index)
    }

    /// The blocks of the instance table that the GPU gathers from, for either half of the list, in ascending order.
    pub fn iter_gathered_blocks(&self) -> impl Iterator<Item = usize> {
        let blocks = self.culler.visible.iter().enumerate();
        blocks.filter(|(_, rows)| rows.gathered | rows.sorted != 0).map(|(index, _)| index)
    }

    /// A box around all that is drawn, particles aside. It is empty if there is nothing.
    pub fn get_bounds(&self, scene: &Snapshot, visibility: &SceneVisibility, viewpoint: &Viewpoint) -> Bounds {
        let view = &ViewContext::new(scene, viewpoint);
        let blocks = visibility.blocks.iter().zip(&self.culler.visible);
        let blocks = blocks.filter(|(block, rows)| (rows.gathered | rows.sorted | rows.built) & block.drawable != 0);
        let blocks = blocks.map(|(block, _)| block.compute_bounds(view));
        blocks.chain(self.dynamic.bounds()).fold(Bounds::EMPTY, Bounds::union)
    }

    /// Sorting blocks costs a 64th of sorting instances, and keeps the gather's reads in sequence.
    fn sort_blocks(&mut self, blocks: &[Block], viewpoint: &Viewpoint) {
        let (mut order, forward) = (std::mem::take(&mut self.order), viewpoint.forward());
        order.clear();
        order.extend(self.blocks().map(|index| (blocks[index].bounds.center().dot(forward), index as u32)));
        sort_by_depth(&mut order);
        self.order = order;
    }

    fn sort_instances(&mut self, scene: &Snapshot, viewpoint: &Viewpoint) {
        let (worlds, forward) = (scene.world_rows(), viewpoint.forward());
        for batch in &self.batches {
            let rows = &mut self.rows[batch.instances.start as usize..batch.instances.end as usize];
            self.order.clear();
            self.order.extend(rows.iter().map(|&row| (worlds[row as usize].translation().dot(forward), row)));
            sort_by_depth(&mut self.order);
            rows.iter_mut().zip(&self.order).for_each(|(entry, &(_, row))| *entry = row);
        }
    }

    fn select_levels(&mut self, view: &ViewContext<'_>, visibility: &SceneVisibility) {
        if !visibility.meshes.has_levels || view.viewpoint.lod_error == 0.0 {
            return self.levels.clear();
        }
        let (meshes, metadata) = (view.scene.mesh_rows(), visibility.meshes.get_all());
        self.levels.resize(visibility.blocks.len(), [DetailLevel::FULL; BLOCK_ROWS]);
        parallel::for_each_chunk(self.order.len() * BLOCK_ROWS * LEVEL_COST, &mut self.levels, |first, chunk| {
            for (block, levels) in (first..).zip(chunk) {
                for row in rows_of(block, self.culler.visible[block].gathered) {
                    let metadata = &metadata[meshes[row] as usize];
                    let world = visibility.blocks[block].get_sorting_matrix(view, row, metadata);
                    levels[row % BLOCK_ROWS] = view.select_level(metadata, &world);
                }
            }
        });
    }

    /// A counting sort by mesh, level and winding, which keeps the order of the blocks.
    fn fill(&mut self, scene: &Snapshot, visibility: &SceneVisibility) {
        let keys = BatchKeys {
            meshes: scene.mesh_rows(),
            metadata: &visibility.meshes,
            blocks: &visibility.blocks,
            levels: &self.levels,
        };
        let (order, visible) = (&self.order[..], &self.culler.visible[..]);
        let get_block = move |index: usize| {
            let block = order[index].1 as usize;
            (block, visible[block].gathered)
        };
        self.batcher.sort(&keys, order.len(), get_block, &mut self.rows, &mut self.batches);
    }
}

fn sort_by_depth(order: &mut [(f32, u32)]) {
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
}
