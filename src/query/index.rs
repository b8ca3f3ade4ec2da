//! Finds the rows whose boxes a probe may touch.
//!
//! A BVH covers each block of rows that has not changed since it was built, and the others are scanned.
//! Building costs as much as many scans, so it starts only after enough scans of unchanged blocks, and that threshold
//! doubles with each BVH that goes stale before it has been of use.

use std::sync::{Arc, Mutex};

use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;

use super::QueryContext;
use super::line::{self, Line};
use crate::math::Bounds;
use crate::parallel::{self, lock};
use crate::scene::{NO_MESH, Snapshot, Version};
use crate::tree::{BLOCK_ROWS, rows_of};
use crate::visibility::{MeshMetadata, MeshMetadataTable};

/// About so many scans take as long as a build.
const BUILD_COST: usize = 64;

/// Fewer blocks are scanned in a few microseconds.
const MIN_BLOCKS: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum Probe {
    Line(Line),
    Box(Bounds),
}

impl Probe {
    /// How far along a line the box starts, if the probe may touch it.
    #[inline]
    fn intersect(&self, bounds: Bounds) -> Option<f32> {
        match self {
            Self::Line(line) => line.intersect_bounds(bounds),
            Self::Box(own) => line::widened(bounds).intersect_aabb(&Aabb::new(own.min, own.max)).then_some(0.0),
        }
    }
}

/// Masks of rows.
#[derive(Clone, Copy, Default)]
struct Block {
    /// Those whose box follows from their own world matrix.
    rigid: u64,
    /// Deformed meshes and billboards.
    dynamic: u64,
}

struct BuiltBvh {
    bvh: Bvh2,
    /// For each of its boxes.
    rows: Vec<u32>,
    version: Version,
}

#[derive(Default)]
pub(super) struct Index {
    /// The scene, and its version at the last query.
    seen: (Option<u32>, Version),
    metadata: MeshMetadataTable,
    blocks: Vec<Block>,
    built: Option<BuiltBvh>,
    building: Option<Arc<Mutex<Option<BuiltBvh>>>>,
    /// The blocks that have view-dependent rows, or rigid ones that the BVH does not cover, and how many of them the
    /// latter.
    to_scan: Vec<usize>,
    uncovered_count: usize,
    /// The blocks scanned since the last build that a BVH could have covered.
    wasted_scan_count: usize,
    doublings: u32,
    queries_served: usize,
}

fn last_change(scene: &Snapshot, block: usize) -> Version {
    scene.world_versions().get(block).max(scene.attribute_versions().get(block))
}

#[inline]
fn compute_rigid_bounds(scene: &Snapshot, metadata: &[MeshMetadata], row: usize) -> Bounds {
    metadata[scene.mesh_rows()[row] as usize].bounds.transformed(&scene.world_rows()[row].into())
}

impl Index {
    pub fn build_now(&mut self, scene: &Snapshot) {
        self.refresh(scene);
        (self.built, self.building) = (Some(self.plan_build(scene)()), None);
        self.list_blocks_to_scan(scene);
    }

    /// Calls `visit` with each row that the probe may touch, with its bounds. It returns the maximum distance that is
    /// still relevant.
    pub fn visit(&mut self, context: QueryContext<'_>, probe: Probe, mut visit: impl FnMut(usize, Bounds) -> f32) {
        let scene = context.scene;
        let wasted = self.refresh(scene);
        self.consider_building(scene, wasted);

        let mut far = f32::INFINITY;
        let mut test_candidate = |row: usize, entry: f32| {
            if entry <= far * 1.001 && context.is_included(row) {
                far = visit(row, context.bounds(row));
            }
            far
        };
        if let Some(BuiltBvh { bvh, rows, version }) = &self.built {
            let mut test_candidate = |index: usize| {
                let row = rows[index] as usize;
                let is_covered = row < scene.mesh_rows().len() && last_change(scene, row / BLOCK_ROWS) <= *version;
                if is_covered { test_candidate(row, 0.0) } else { f32::INFINITY }
            };
            match probe {
                Probe::Line(line) => line.traverse(bvh, test_candidate),
                Probe::Box(Bounds { min, max }) => bvh.aabb_traverse(Aabb::new(min, max), |bvh, leaf| {
                    let leaf = &bvh.nodes[leaf as usize];
                    let indices = &bvh.primitive_indices[leaf.first_index as usize..][..leaf.prim_count as usize];
                    indices.iter().for_each(|&index| _ = test_candidate(index as usize));
                    true
                }),
            }
        }
        self.scan(context, probe).into_iter().for_each(|(entry, row)| _ = test_candidate(row, entry));
    }

    /// From near to far.
    fn scan(&mut self, context: QueryContext<'_>, probe: Probe) -> Vec<(f32, usize)> {
        let (scene, metadata) = (context.scene, self.metadata.refresh(context.scene));
        let terrains = scene.terrains().map(|(slot, _)| scene.slots().row(slot));
        let intersect_dynamic = |row: usize| Some((probe.intersect(context.bounds(row))?, row));
        let found = Mutex::new(Vec::from_iter(
            terrains.filter(|&row| scene.color_rows()[row][3] > 0).filter_map(intersect_dynamic),
        ));

        let (task_count, chunk_len) = parallel::plan_chunks(self.to_scan.len() * BLOCK_ROWS, self.to_scan.len());
        let version = self.built.as_ref().map(|built| built.version);
        parallel::for_each(task_count, self.to_scan.chunks(chunk_len), |indices| {
            let mut own = Vec::new();
            for (index, Block { rigid, dynamic }) in indices.iter().map(|&index| (index, self.blocks[index])) {
                let rigid = rows_of(index, if Some(last_change(scene, index)) > version { rigid } else { 0 });
                own.extend(
                    rigid.filter_map(|row| Some((probe.intersect(compute_rigid_bounds(scene, metadata, row))?, row))),
                );
                own.extend(rows_of(index, dynamic).filter_map(intersect_dynamic));
            }
            lock(&found).append(&mut own);
        });
        let mut found = std::mem::take(&mut *lock(&found));
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        found
    }

    /// Synchronises with the scene. Returns the number of blocks to scan that have not changed since the last query.
    fn refresh(&mut self, scene: &Snapshot) -> usize {
        let id = Some(scene.slots().tree());
        if self.seen.0 != id {
            *self = Self::default();
        }
        let seen = std::mem::replace(&mut self.seen, (id, scene.version())).1;
        let ready = self.building.as_ref().and_then(|building| lock(building).take());
        if seen == scene.version() && ready.is_none() {
            return self.uncovered_count;
        }
        if ready.is_some() {
            (self.built, self.building) = (ready, None);
        }

        let (meshes, metadata) = (scene.mesh_rows(), self.metadata.refresh(scene));
        self.blocks.resize(meshes.len().div_ceil(BLOCK_ROWS), Block::default());
        for (index, block) in
            self.blocks.iter_mut().enumerate().filter(|&(index, _)| scene.attribute_versions().get(index) > seen)
        {
            *block = Block::default();
            for (bit, row) in (index * BLOCK_ROWS..meshes.len())
                .take(BLOCK_ROWS)
                .enumerate()
                .filter(|&(_, row)| meshes[row] != NO_MESH)
            {
                let is_billboard = scene.context_rows().get(row).is_some_and(|context| context.billboard.is_some());
                *(if is_billboard || metadata[meshes[row] as usize].is_deformable {
                    &mut block.dynamic
                } else {
                    &mut block.rigid
                }) |= 1 << bit;
            }
        }
        self.list_blocks_to_scan(scene);
        self.to_scan
            .iter()
            .filter(|&&index| self.is_uncovered(scene, index) && last_change(scene, index) <= seen)
            .count()
    }

    fn is_uncovered(&self, scene: &Snapshot, index: usize) -> bool {
        self.blocks[index].rigid != 0
            && self.built.as_ref().is_none_or(|built| last_change(scene, index) > built.version)
    }

    fn list_blocks_to_scan(&mut self, scene: &Snapshot) {
        self.to_scan = (0..self.blocks.len())
            .filter(|&index| self.blocks[index].dynamic != 0 || self.is_uncovered(scene, index))
            .collect();
        self.uncovered_count = self.to_scan.iter().filter(|&&index| self.is_uncovered(scene, index)).count();
    }

    fn consider_building(&mut self, scene: &Snapshot, wasted: usize) {
        self.queries_served += usize::from(self.built.is_some() && self.uncovered_count < self.blocks.len() / 2);
        if self.queries_served >= BUILD_COST {
            self.doublings = 0;
        }
        self.wasted_scan_count += if wasted >= MIN_BLOCKS { wasted } else { 0 };
        if self.building.is_some()
            || self.wasted_scan_count < (self.blocks.len() << self.doublings).max(2 * MIN_BLOCKS) / 2
        {
            return;
        }
        (self.wasted_scan_count, self.queries_served, self.doublings) =
            (0, 0, (self.doublings + 1).min(2 * BUILD_COST.ilog2()));
        let (build, result) = (self.plan_build(scene), Arc::clone(self.building.insert(Arc::default())));
        rayon::spawn(move || {
            let built = build();
            *lock(&result) = Some(built);
        });
    }

    /// Takes what a build needs from the scene. It only copies, which is quicker than testing each node would be.
    fn plan_build(&mut self, scene: &Snapshot) -> impl FnOnce() -> BuiltBvh + Send + use<> {
        use rayon::prelude::*;
        let (metadata, version) = (self.metadata.refresh(scene), scene.version());
        let rows = self.blocks.iter().enumerate().flat_map(|(index, block)| rows_of(index, block.rigid));
        let mut rows: Vec<_> = rows.map(|row| row as u32).collect();
        let mut boxes: Vec<_> =
            rows.par_iter().map(|&row| line::widened(compute_rigid_bounds(scene, metadata, row as usize))).collect();
        move || {
            // A box that has overflowed would invalidate all its ancestors, and nothing can be hit there.
            let is_finite = |aabb: &Aabb| aabb.diagonal().length_squared().is_finite();
            let mut finite_flags = boxes.iter().map(is_finite);
            rows.retain(|_| finite_flags.next() == Some(true));
            boxes.retain(is_finite);
            BuiltBvh { bvh: super::bvh::build(&boxes), rows, version }
        }
    }
}
