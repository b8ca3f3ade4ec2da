//! Groups a draw list's rows into batches, with a counting sort by [key](BatchKeys) that keeps the order of the blocks.

use std::slice::IterMut;

use super::DrawBatch;
use super::batch_keys::BatchKeys;
use crate::parallel;
use crate::tree::{BLOCK_ROWS, rows_of};

/// The cost of the sort is estimated from one block in this many.
const SAMPLE_STRIDE: usize = 32;

/// Unused counts after those of each chunk, so that no two threads write to one pair of cache lines.
const COUNT_PADDING: usize = 32;

/// Buffers, kept to save the allocations.
#[derive(Debug, Default)]
pub(super) struct Batcher {
    /// For each chunk of blocks, the row count of each key.
    counts: Vec<u32>,
    /// For each key, its row count and then the index of its batch.
    batch_indices: Vec<u32>,
    /// For each batch, its key.
    batch_keys: Vec<u32>,
    /// For each batch, its end in the rows.
    ends: Vec<u32>,
}

impl Batcher {
    /// Replaces `rows` and `batches`. `get_block` gives the index and the row mask of each of `block_count` blocks.
    pub fn sort(
        &mut self,
        keys: &BatchKeys<'_>,
        block_count: usize,
        get_block: impl Fn(usize) -> (usize, u64) + Sync,
        rows: &mut Vec<u32>,
        batches: &mut Vec<DrawBatch>,
    ) {
        let chunk_count = choose_chunk_count(keys, (0..block_count).step_by(SAMPLE_STRIDE).map(&get_block));
        let get_start = |chunk: usize| chunk * block_count / chunk_count;
        let iter_blocks = |chunk: usize| (get_start(chunk)..get_start(chunk + 1)).map(&get_block);

        let stride = keys.count() + COUNT_PADDING;
        self.counts.resize(chunk_count * stride, 0);
        parallel::for_each(chunk_count, self.counts.chunks_mut(stride).enumerate(), |(chunk, counts)| {
            counts.fill(0);
            for (block, mask) in iter_blocks(chunk) {
                keys.split(block, mask, |key, mask| counts[key] += mask.count_ones());
            }
        });
        self.batch_indices.resize(keys.count(), 0);
        parallel::sum_counts(chunk_count, |chunk| &self.counts[chunk * stride..], &mut self.batch_indices);
        self.list_batches(keys, batches);

        rows.resize(self.ends.last().map_or(0, |&end| end as usize), 0);
        let get_count = |chunk: usize, batch: usize| self.counts[chunk * stride + self.batch_keys[batch] as usize];
        let batch_indices = &self.batch_indices[..];
        parallel::scatter_by_key(chunk_count, get_count, &self.ends, rows, |chunk, outputs| {
            for (block, mask) in iter_blocks(chunk) {
                keys.split(block, mask, |key, mask| {
                    // A key with no rows has no batch.
                    if mask != 0 {
                        write_rows(&mut outputs[batch_indices[key] as usize], block, mask);
                    }
                });
            }
        });
    }

    /// Makes a batch of each key that has rows.
    fn list_batches(&mut self, keys: &BatchKeys<'_>, batches: &mut Vec<DrawBatch>) {
        batches.clear();
        self.batch_keys.clear();
        self.ends.clear();
        let mut end = 0;
        for (key, entry) in self.batch_indices.iter_mut().enumerate().filter(|(_, count)| **count > 0) {
            let start = end;
            end += std::mem::replace(entry, batches.len() as u32);
            batches.push(keys.create_batch(key, start..end));
            self.batch_keys.push(key as u32);
            self.ends.push(end);
        }
    }
}

/// Each chunk has a count for every key, so there are no more chunks than threads, and fewer if keys outnumber rows.
fn choose_chunk_count(keys: &BatchKeys<'_>, sampled_blocks: impl Iterator<Item = (usize, u64)>) -> usize {
    // Each mask that `split` yields costs about as much as a row of a dense sweep.
    let count_masks = |(block, mask): (usize, u64)| keys.find_sole_mesh(block).map_or(mask.count_ones(), |_| 1);
    let cost = SAMPLE_STRIDE * sampled_blocks.map(count_masks).sum::<u32>() as usize;
    parallel::task_count(cost).min(rayon::current_num_threads()).min(cost / keys.count().max(1)).max(1)
}

/// Appends the rows of `block` that `mask` names, which must be at least one.
#[inline(always)]
fn write_rows(output: &mut IterMut<'_, u32>, block: usize, mask: u64) {
    if mask == u64::MAX {
        let (entries, rest) = std::mem::take(output).into_slice().split_at_mut(BLOCK_ROWS);
        entries.iter_mut().zip((block * BLOCK_ROWS) as u32..).for_each(|(entry, row)| *entry = row);
        *output = rest.iter_mut();
    } else {
        rows_of(block, mask).zip(output).for_each(|(row, entry)| *entry = row as u32);
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use crate::parallel::run_on_each_pool;
    use crate::visibility::{DrawList, SceneVisibility, Viewpoint};
    use crate::{Mesh, Node, Orbit, Scene};

    #[test]
    fn rows_and_batches_are_identical_on_any_number_of_threads() {
        let (mut scene, mut rng) = (Scene::new(), fastrand::Rng::with_seed(1));
        let meshes = Vec::from_fn(50, |_| scene.add_mesh(Mesh::cube()));
        for index in 0..30_000 {
            // Blocks of one mesh come first, and then mixed ones with mirrored instances.
            let (mesh, is_mirrored) = if index < 5000 { (0, false) } else { (rng.usize(..50), rng.bool()) };
            let node = Node::mesh(meshes[mesh]).at(Vec3::from([(); 3].map(|()| rng.f32() * 20.0 - 10.0)));
            scene.spawn(scene.root(), node.scale(Vec3::splat(if is_mirrored { -1.0 } else { 1.0 }))).unwrap();
        }
        scene.update();
        let (scene, mut visibility) = (scene.snapshot(), SceneVisibility::default());
        visibility.update(scene);
        let viewpoint = Viewpoint::new(scene, Orbit { distance: 100.0, ..Orbit::default() }.into(), [64, 64]).unwrap();

        let [expected, others @ ..] = run_on_each_pool(|_| {
            let mut list = DrawList::default();
            list.refresh(scene, &visibility, &viewpoint);
            for batch in list.row_batches() {
                let rows = &list.rows[batch.instances.start as usize..batch.instances.end as usize];
                assert!(rows.iter().all(|&row| scene.mesh_rows()[row as usize] == batch.mesh));
            }
            (list.row_batches().iter().map(|batch| batch.instances.clone()).collect::<Vec<_>>(), list.rows)
        });
        assert_eq!((expected.0.len(), expected.1.len()), (100, 30_000));
        assert!(others.iter().all(|other| *other == expected));
    }
}
