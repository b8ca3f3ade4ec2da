//! The half of a draw list that is rebuilt for each frame, and the order in which it blends.

use std::ops::Range;

use bytemuck::Zeroable;

use super::blocks::SceneVisibility;
use super::cull::VisibleRows;
use super::draws::FEW_INSTANCES;
use super::items::{Item, Items};
use super::mesh_metadata::MeshMetadata;
use super::particles::SortedParticles;
use super::sort_entry::{BatchKey, SortEntry, Source};
use super::view_context::ViewContext;
use super::{DrawBatch, Instance, InstanceId, PartFilter, ParticleInstance, Record, Stream, Viewpoint, radix_sort};
use crate::asset::DetailLevel;
use crate::math::{Bounds, ascending};
use crate::parallel;
use crate::scene::{Snapshot, Version};
use crate::tree::Slot;

/// Making an instance costs about as much as this many rows of a dense sweep, and a deformed mesh's more.
const ITEM_COST: usize = 16;

/// Making the sort entry of a row costs about this many.
const SORTED_ROW_COST: usize = 2;

/// Fetching an item out of order costs about this many.
const FETCH_COST: usize = 4;

/// In [`DynamicDraws::rows`], for an instance that the CPU has built. It is in no page, so the gather pass skips it.
const NO_ROW: u32 = u32::MAX;

/// Deformed meshes, terrain, particles, the billboards that the CPU orients, and all that is blended.
///
/// Instances that the GPU gathers share one array with those that the CPU builds, so that a draw call can span both.
#[derive(Debug, Default)]
pub(crate) struct DynamicDraws {
    /// Only those of [`Self::iter_built_indices`] are valid.
    pub instances: Vec<Instance>,
    /// For each of `instances`, the row from which the GPU gathers it.
    pub rows: Vec<u32>,
    /// For each of `instances`, in a pass that writes ids.
    pub ids: Vec<InstanceId>,
    pub records: Vec<Record>,
    pub(super) opaque_batches: Vec<DrawBatch>,
    /// From back to front.
    pub blended_batches: Vec<DrawBatch>,
    /// The nodes that are drawn only here.
    pub nodes: usize,
    particles: SortedParticles,
    /// What it was last made for.
    cache_key: Option<(Version, [u64; 2], Viewpoint, f64)>,
    // Kept to save the allocations.
    blocks: Vec<usize>,
    tasks: Vec<Items>,
    order: Vec<SortEntry>,
    sort_scratch: Vec<SortEntry>,
}

impl DynamicDraws {
    pub fn particles(&self) -> &[ParticleInstance] {
        &self.particles.sorted
    }

    /// The indices of the instances that the CPU has built.
    pub fn iter_built_indices(&self) -> impl Iterator<Item = usize> {
        let rows = if self.tasks.iter().all(|task| task.items.is_empty()) { &[] } else { &self.rows[..] };
        rows.iter().enumerate().filter(|&(_, &row)| row == NO_ROW).map(|(index, _)| index)
    }

    pub fn has_gathered_instances(&self) -> bool {
        self.rows.iter().any(|&row| row != NO_ROW)
    }

    /// Returns false if it is as it was.
    pub(super) fn refresh(
        &mut self,
        view: &ViewContext<'_>,
        visibility: &SceneVisibility,
        blocks: &[VisibleRows],
    ) -> bool {
        let metadata = visibility.meshes.get_all();
        let scene = view.scene;
        let time = if scene.emitters().is_empty() { 0.0 } else { scene.time() };
        let state = (scene.version(), [scene.meshes().version, visibility.meshes.lod_version], view.viewpoint, time);
        let was_empty = self.is_empty();
        let is_unused = blocks.is_empty() && scene.emitters().is_empty() && scene.terrains().next().is_none();
        let previous_state = self.cache_key.replace(state);
        if previous_state == Some(state) || (was_empty && is_unused) {
            return false;
        }
        self.records.clear();
        if view.viewpoint.pass.writes_color() {
            self.particles.refresh(view, metadata, &mut self.records);
        }
        self.build_items(view, visibility, blocks);
        self.ids.clear();
        let opaque_count = self.order_opaque();
        self.append_ids(view);
        self.order_blended(scene, opaque_count, metadata);
        self.append_ids(view);
        !(was_empty && self.is_empty())
    }

    /// Boxes around the instances that the CPU has built.
    pub(super) fn bounds(&self) -> impl Iterator<Item = Bounds> {
        self.tasks.iter().filter_map(|items| items.bounds)
    }

    fn is_empty(&self) -> bool {
        self.opaque_batches.is_empty() && self.blended_batches.is_empty()
    }

    fn build_items(&mut self, view: &ViewContext<'_>, visibility: &SceneVisibility, blocks: &[VisibleRows]) {
        self.blocks.clear();
        self.blocks.extend((0..blocks.len()).filter(|&index| blocks[index].sorted | blocks[index].built != 0));
        let estimate_cost = |&index: &usize| {
            let VisibleRows { sorted, built, .. } = blocks[index];
            sorted.count_ones() as usize * SORTED_ROW_COST + built.count_ones() as usize * ITEM_COST
        };
        let (tasks, chunk_len) = parallel::plan_chunks(self.blocks.iter().map(estimate_cost).sum(), self.blocks.len());
        self.tasks.resize_with(self.tasks.len().max(tasks), Items::default);
        (0..).zip(&mut self.tasks).for_each(|(task, items)| items.begin(task));

        let chunks = self.blocks.chunks(chunk_len).zip(&mut self.tasks);
        parallel::for_each(tasks, chunks, |(indices, items)| {
            for &index in indices {
                items.add_sorted_rows(view, visibility, index, blocks[index]);
                items.add_built_rows(view, visibility, index, blocks[index]);
            }
        });
        for (slot, terrain) in view.scene.terrains() {
            self.tasks[0].add_terrain(view, slot, terrain, visibility.meshes.get_all());
        }

        self.nodes = self.tasks.iter().map(|items| items.nodes).sum();
        for items in self.tasks.iter_mut().filter(|items| !items.records.is_empty()) {
            for item in items.items.iter_mut().filter(|item| item.has_record) {
                item.instance.record += self.records.len() as u32;
            }
            self.records.extend_from_slice(&items.records);
        }
    }

    /// Writes the rows and the instances of the sort entries, from index `first` on.
    fn write_instances(&mut self, first: usize) {
        let count = self.order.len();
        let (tasks, chunk_len) = parallel::plan_chunks(count * FETCH_COST, count);
        self.instances.resize(self.instances.len().max(first + count), Instance::zeroed());
        self.rows.resize(self.instances.len(), NO_ROW);
        let outputs = self.instances[first..].chunks_mut(chunk_len).zip(self.rows[first..].chunks_mut(chunk_len));
        parallel::for_each(tasks, self.order.chunks(chunk_len).zip(outputs), |(order, (instances, rows))| {
            for (entry, (instance, row)) in order.iter().zip(instances.iter_mut().zip(rows)) {
                match entry.source {
                    Source::Row(source_row) => *row = source_row,
                    Source::Item { task, index } => {
                        (*instance, *row) = (get_item(&self.tasks, task, index).instance, NO_ROW);
                    }
                }
            }
        });
    }

    /// Adds the ids of the sort entries, if the view's pass writes them.
    fn append_ids(&mut self, view: &ViewContext<'_>) {
        if view.viewpoint.pass.writes_ids() {
            let rows = self.order.iter().map(|entry| view.scene.slots().row(get_slot(view.scene, &self.tasks, entry)));
            self.ids.extend(rows.map(|row| InstanceId(view.scene.get_row_segmentation_id(row))));
        }
    }

    /// By mesh and winding, and within those, if there are few, from front to back. Returns their number.
    fn order_opaque(&mut self) -> usize {
        self.order.clear();
        self.tasks.iter().for_each(|items| self.order.extend_from_slice(&items.opaque));
        if self.order.len() <= FEW_INSTANCES {
            self.order.sort_unstable_by_key(|entry| (entry.batch_key, ascending(entry.depth)));
        } else {
            parallel::sort_by_key(&mut self.order, |entry| entry.batch_key);
        }
        self.write_instances(0);
        let groups = assign_ranges(0, self.order.chunk_by(|a, b| a.batch_key == b.batch_key));
        self.opaque_batches.clear();
        self.opaque_batches
            .extend(groups.map(|(entry, instances)| entry.batch_key.create_batch(PartFilter::Opaque, instances)));
        self.order.len()
    }

    /// From back to front, with the particles in between. Their instances follow the first `opaque`.
    fn order_blended(&mut self, scene: &Snapshot, opaque: usize, metadata: &[MeshMetadata]) {
        let chunks = Vec::from_iter(self.tasks.iter().map(|items| &items.blended[..]).filter(|it| !it.is_empty()));
        // Ties are broken by slot index: row indices change between updates.
        let get_slot_index = |entry: &SortEntry| get_slot(scene, &self.tasks, entry).index();
        let get_key = |entry: &SortEntry| !ascending(entry.depth);
        radix_sort::sort_by_key(&chunks, &mut self.order, &mut self.sort_scratch, get_key, get_slot_index);
        self.write_instances(opaque);
        self.instances.truncate(opaque + self.order.len());
        self.rows.truncate(self.instances.len());
        let (batches, particles, mut drawn) = (&mut self.blended_batches, &self.particles, 0);
        let mut add_particles_up_to = |batches: &mut Vec<DrawBatch>, end: u32| {
            let range = drawn..end.max(drawn);
            drawn = range.end;
            particles.split_batches(range, &self.records, |mesh, instances| {
                batches.push(DrawBatch {
                    stream: Stream::Particles,
                    mesh,
                    level: DetailLevel::FULL,
                    mirrored: false,
                    parts: PartFilter::Faded,
                    instances,
                });
            });
        };
        let count_behind =
            |entry: &SortEntry| if particles.sorted.is_empty() { 0 } else { particles.count_behind(entry.depth) };
        // A batch is drawn part by part, which for several parts would undo the order.
        let has_one_part = |key: BatchKey| {
            let MeshMetadata { part_count, blended_parts, .. } = metadata[key.mesh() as usize];
            (if key.is_faded() { part_count } else { blended_parts }) == 1
        };
        let can_merge = |a: &SortEntry, b: &SortEntry| {
            a.batch_key == b.batch_key && has_one_part(a.batch_key) && count_behind(a) == count_behind(b)
        };
        batches.clear();
        for (entry, instances) in assign_ranges(opaque as u32, self.order.chunk_by(can_merge)) {
            add_particles_up_to(batches, count_behind(&entry));
            let parts = if entry.batch_key.is_faded() { PartFilter::Faded } else { PartFilter::Blended };
            batches.push(entry.batch_key.create_batch(parts, instances));
        }
        add_particles_up_to(batches, particles.sorted.len() as u32);
    }
}

fn get_item(tasks: &[Items], task: u16, index: u32) -> &Item {
    &tasks[usize::from(task)].items[index as usize]
}

fn get_slot(scene: &Snapshot, tasks: &[Items], entry: &SortEntry) -> Slot {
    match entry.source {
        Source::Row(row) => scene.get_row_slot(row as usize),
        Source::Item { task, index } => get_item(tasks, task, index).slot,
    }
}

/// The first entry of each group, with the index range of its instances if those start at `next`.
fn assign_ranges<'a>(
    mut next: u32,
    groups: impl Iterator<Item = &'a [SortEntry]>,
) -> impl Iterator<Item = (SortEntry, Range<u32>)> {
    groups.map(move |group| {
        let start = next;
        next += group.len() as u32;
        (group[0], start..next)
    })
}
