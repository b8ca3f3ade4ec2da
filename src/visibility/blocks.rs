//! What is known of a scene's rows before any camera looks at them. It is computed once a frame, for all views.
//!
//! Siblings lie side by side, so a block of 64 rows is usually compact in space. Each block keeps a box
//! around its instances until one of them changes.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::{Affine3A, Vec3A, Vec4};

use super::Pass;
use super::billboards::{BillboardColumn, BlockBillboards, find_sole_billboard};
use super::mesh_metadata::{MeshMetadata, MeshMetadataTable};
use super::poses::PoseCache;
use super::view_context::ViewContext;
use crate::math::{Bounds, MatrixRows};
use crate::parallel;
use crate::scene::{NO_MESH, Snapshot, Version};
use crate::tree::{BLOCK_ROWS, Slot, rows_of};

/// Computing a block's bounds costs about as much as this many rows of a dense sweep.
const BOUNDS_COST: usize = 32;

#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    /// The rows that show a mesh where their world matrix puts it, or a billboard that the GPU orients.
    pub drawable: u64,
    /// Those that show any other billboard or a deformed mesh, which must be culled one by one.
    pub unbounded: u64,
    /// Of both, those that have something to blend.
    pub blended: u64,
    /// Of both, those whose alpha is below 1.
    pub faded: u64,
    /// Of the faded ones, those whose own alpha goes to the alpha test. The instance table has only its product with
    /// the inherited alpha.
    pub masked_by_alpha: u64,
    /// Those that have something opaque. Only the bits of drawable rows count.
    pub opaque: u64,
    /// Of both, those under a LOD.
    pub under_lod: u64,
    /// Of both, those in an annotation.
    annotations: u64,
    /// Of both, those in a partition.
    partitioned: u64,
    /// The least and the greatest slot index among the roots of those partitions.
    partition_range: [u32; 2],
    /// The mesh that all drawable rows share, if they do.
    pub sole_mesh: Option<u32>,
    /// Around all of their meshes, each in its own space, billboards aside.
    mesh_bounds: Bounds,
    /// Around all of their instances, in the world, unless a view resizes some: see [`Self::compute_bounds`].
    pub bounds: Bounds,
    /// Those whose world matrix mirrors its mesh.
    pub mirrored: u64,
    /// They are drawable while their matrices are regular, and otherwise unbounded.
    billboards: BlockBillboards,
}

impl Block {
    const EMPTY: Self = Self {
        drawable: 0,
        unbounded: 0,
        blended: 0,
        faded: 0,
        masked_by_alpha: 0,
        opaque: 0,
        under_lod: 0,
        annotations: 0,
        partitioned: 0,
        partition_range: [u32::MAX, 0],
        sole_mesh: None,
        mesh_bounds: Bounds::EMPTY,
        bounds: Bounds::EMPTY,
        mirrored: 0,
        billboards: BlockBillboards::EMPTY,
    };

    fn read_attributes(&mut self, scene: &Snapshot, rows: Range<usize>, metadata: &[MeshMetadata]) {
        *self = Self::EMPTY;
        let (meshes, colors) = (&scene.mesh_rows()[rows.clone()], &scene.color_rows()[rows.clone()]);
        let contexts = scene.context_rows().get(rows.clone()).unwrap_or_default();
        let mut last = NO_MESH;
        for (bit, &mesh) in meshes.iter().enumerate().filter(|&(_, &mesh)| mesh != NO_MESH) {
            let (metadata, context) = (&metadata[mesh as usize], contexts.get(bit).copied().unwrap_or_default());
            let is_faded = colors[bit][3] < u16::MAX;
            self.blended |= u64::from(is_faded || metadata.blended_parts > 0) << bit;
            self.faded |= u64::from(is_faded) << bit;
            self.masked_by_alpha |= u64::from(is_faded && metadata.masks_by_node_alpha) << bit;
            self.under_lod |= u64::from(context.lod.is_some()) << bit;
            let sole_billboard = context.billboard.and_then(|_| find_sole_billboard(scene, rows.start + bit));
            if metadata.is_deformable || (context.billboard.is_some() && sole_billboard.is_none()) {
                self.unbounded |= 1 << bit;
                continue;
            }
            if mesh != last {
                self.sole_mesh = (last == NO_MESH).then_some(mesh);
                last = mesh;
            }
            match sole_billboard {
                Some(billboard) => self.billboards.insert(bit, billboard, metadata.bounds),
                None => self.mesh_bounds = self.mesh_bounds.union(metadata.bounds),
            }
            self.drawable |= 1 << bit;
            self.opaque |= u64::from(!is_faded && metadata.opaque_parts > 0) << bit;
        }
        if scene.has_labels() {
            self.read_labels(scene, rows.start);
        }
    }

    fn read_labels(&mut self, scene: &Snapshot, first_row: usize) {
        for bit in rows_of(0, self.drawable | self.unbounded) {
            let labels = scene.get_row_labels(first_row + bit);
            self.annotations |= u64::from(labels.is_annotation) << bit;
            if let Some(index) = labels.partition.map(|root| root.index() as u32) {
                let [min, max] = self.partition_range;
                self.partition_range = [min.min(index), max.max(index)];
                self.partitioned |= 1 << bit;
            }
        }
    }

    /// Catches up with the world matrices of the block at `index`.
    fn update_bounds(&mut self, scene: &Snapshot, index: usize) {
        let worlds = &scene.world_rows()[index * BLOCK_ROWS..];
        self.bounds = self.compute_rigid_bounds(worlds);
        if self.billboards.rows != 0 {
            let singular_rows = self.billboards.update_bounds(scene, index);
            self.drawable = (self.drawable | self.billboards.rows) & !singular_rows;
            self.unbounded = self.unbounded & !self.billboards.rows | singular_rows;
            self.bounds = self.bounds.union(self.billboards.get_bounds());
        }
        let may_mirror = scene.tree().may_mirror();
        self.mirrored = select(if may_mirror { self.drawable } else { 0 }, |row| worlds[row].is_mirrored());
    }

    /// Bounds the rows that are no billboards by the range of each matrix entry, which takes six operations a row.
    fn compute_rigid_bounds(&self, worlds: &[MatrixRows]) -> Bounds {
        let rows = self.drawable & !self.billboards.rows;
        if rows == 0 {
            return Bounds::EMPTY;
        }
        let (mut low, mut high) = ([Vec4::INFINITY; 3], [Vec4::NEG_INFINITY; 3]);
        for row in rows_of(0, rows) {
            for (axis, entries) in worlds[row].0.map(Vec4::from).into_iter().enumerate() {
                (low[axis], high[axis]) = (low[axis].min(entries), high[axis].max(entries));
            }
        }
        let corner = self.mesh_bounds.min.abs().max(self.mesh_bounds.max.abs()).extend(0.0);
        let extent = Vec3A::from([0, 1, 2].map(|axis| low[axis].abs().max(high[axis].abs()).dot(corner)));
        let translation = |rows: [Vec4; 3]| Vec3A::from(rows.map(|row| row.w));
        Bounds { min: translation(low) - extent, max: translation(high) + extent }
    }

    /// Around the drawable rows as `view` draws them.
    #[inline]
    pub fn compute_bounds(&self, view: &ViewContext<'_>) -> Bounds {
        if self.drawable & self.billboards.rows == 0 {
            return self.bounds;
        }
        self.bounds.union(self.billboards.compute_bounds(view))
    }

    /// Those of the drawable `rows` that are in view, if this is the block at `index`.
    pub fn test(&self, view: &ViewContext<'_>, index: usize, rows: u64, metadata: &[MeshMetadata]) -> u64 {
        let (frustum, bounds) = (&view.frustum, self.compute_bounds(view));
        // One instance that has overflowed must not hide its neighbours.
        if bounds.size().is_finite() && !frustum.touches(&bounds) {
            return 0;
        }
        let rows = self.filter_by_lod(view, index, rows);
        if frustum.contains(&bounds) {
            return rows;
        }
        let first = index * BLOCK_ROWS;
        let (worlds, meshes) = (&view.scene.world_rows()[first..], &view.scene.mesh_rows()[first..]);
        let get_mesh_bounds = |bit: usize| &metadata[meshes[bit] as usize].bounds;
        let rigid_rows = select(rows & !self.billboards.rows, |bit| {
            frustum.touches(&get_mesh_bounds(bit).transformed(&Affine3A::from(worlds[bit])))
        });
        let billboard_rows = select(rows & self.billboards.rows, |bit| {
            self.billboards.is_in_view(view, first + bit, get_mesh_bounds(bit))
        });
        rigid_rows | billboard_rows
    }

    /// The rows that no partition or annotation keeps from `view`. Bits of rows that show nothing may be set.
    #[inline]
    pub fn filter_by_labels(&self, view: &ViewContext<'_>, index: usize) -> u64 {
        let [min, max] = self.partition_range;
        let foreign_rows = match view.viewpoint.scope.partition.map(|root| root.index() as u32) {
            None => 0,
            Some(own) if (min..=max).contains(&own) => {
                select(self.partitioned, |bit| !view.is_in_partition(index * BLOCK_ROWS + bit))
            }
            Some(_) => self.partitioned,
        };
        !(foreign_rows | if view.viewpoint.pass == Pass::Survey { self.annotations } else { 0 })
    }

    /// Those of `rows` that no `Lod` node leaves out.
    #[inline]
    pub fn filter_by_lod(&self, view: &ViewContext<'_>, index: usize, rows: u64) -> u64 {
        rows & !select(rows & self.under_lod, |bit| !view.is_selected_by_lod(index * BLOCK_ROWS + bit))
    }

    /// The matrix from which a drawable row's depth and level of detail follow. A billboard is oriented only if that
    /// can change either.
    #[inline(always)]
    pub fn get_sorting_matrix(&self, view: &ViewContext<'_>, row: usize, metadata: &MeshMetadata) -> MatrixRows {
        let is_oriented = self.billboards.rows >> (row % BLOCK_ROWS) & 1 == 1
            && (metadata.finest_level.is_some() || metadata.bounds.center() != view.scene.tree().get_row_origin(row));
        if is_oriented { view.compute_world_matrix(row).into() } else { view.scene.world_rows()[row] }
    }
}

#[inline]
pub(super) fn select(rows: u64, keep: impl Fn(usize) -> bool) -> u64 {
    rows_of(0, rows).fold(0, |kept, row| kept | u64::from(keep(row)) << row)
}

#[derive(Debug, Default)]
pub(crate) struct SceneVisibility {
    pub(super) meshes: MeshMetadataTable,
    pub(super) blocks: Vec<Block>,
    pub billboards: BillboardColumn,
    /// For each block, or for none while no block has had a row with a dynamic instance.
    /// One task at a time works on a block, so the locks are never contended.
    pub(super) poses: Vec<Mutex<PoseCache>>,
    version: Version,
}

impl SceneVisibility {
    pub fn count_blocks(&self) -> usize {
        self.blocks.len()
    }

    /// Whether one pass can draw both colour and a survey: they differ over blended surfaces and annotations.
    pub fn can_share_pass(&self, scene: &Snapshot) -> bool {
        let is_plain_terrain = |slot: Slot| {
            let row = scene.slots().row(slot);
            self.meshes.get_all()[scene.get_mesh_index(slot) as usize].blended_parts == 0
                && matches!(scene.color_rows()[row][3], 0 | u16::MAX)
                && !scene.get_row_labels(row).is_annotation
        };
        self.blocks.iter().all(|block| block.blended | block.annotations == 0)
            && scene.terrains().all(|(slot, _)| is_plain_terrain(slot))
    }

    /// Catches up with an updated scene, which must be the same one each time.
    pub fn update(&mut self, scene: &Snapshot) {
        self.meshes.refresh(scene);
        self.meshes.update_finest_levels(scene);
        let metadata = self.meshes.get_all();
        let previous = std::mem::replace(&mut self.version, scene.version());
        if previous == scene.version() {
            return;
        }
        let row_count = scene.mesh_rows().len();
        let block_count = row_count.div_ceil(BLOCK_ROWS);
        self.blocks.resize(block_count, Block::EMPTY);
        let has_dynamic_rows = AtomicBool::new(!self.poses.is_empty());
        let update_block = |index: usize, block: &mut Block| {
            let have_attributes_changed = scene.attribute_versions().get(index) > previous;
            if !have_attributes_changed && scene.world_versions().get(index) <= previous {
                return;
            }
            if have_attributes_changed {
                block.read_attributes(scene, index * BLOCK_ROWS..row_count.min((index + 1) * BLOCK_ROWS), metadata);
            }
            if block.drawable | block.billboards.rows != 0 {
                block.update_bounds(scene, index);
            }
            // The load keeps the cache line shared between threads.
            if block.unbounded | block.blended != 0 && !has_dynamic_rows.load(Ordering::Relaxed) {
                has_dynamic_rows.store(true, Ordering::Relaxed);
            }
        };
        let moved_count = (0..block_count).filter(|&index| scene.world_versions().get(index) > previous).count();
        parallel::for_each_chunk(moved_count * BOUNDS_COST, &mut self.blocks, |first, blocks| {
            (first..).zip(blocks).for_each(|(index, block)| update_block(index, block));
        });
        if has_dynamic_rows.into_inner() {
            self.poses.resize_with(block_count, Mutex::default);
        }
        if !scene.context_rows().is_empty() {
            self.update_billboard_column(scene, previous);
        }
    }

    fn update_billboard_column(&mut self, scene: &Snapshot, previous: Version) {
        for (index, block) in self.blocks.iter().enumerate() {
            // An origin is part of a transform.
            let may_have_new_origins = scene.tree().may_have_origins() && scene.world_versions().get(index) > previous;
            if may_have_new_origins || scene.attribute_versions().get(index) > previous {
                self.billboards.update_block(scene, index, block.billboards.rows);
            }
        }
    }
}
