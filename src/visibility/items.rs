//! Builds the instances that the GPU cannot gather, and the sort entries of all dynamic instances.

use glam::Affine3A;

use super::blocks::SceneVisibility;
use super::cull::VisibleRows;
use super::mesh_metadata::MeshMetadata;
use super::poses::PoseCache;
use super::sort_entry::{BatchKey, SortEntry, Source};
use super::view_context::ViewContext;
use super::{Instance, Record};
use crate::asset::DetailLevel;
use crate::math::{Bounds, Color, MatrixRows};
use crate::parallel::lock;
use crate::tree::{BLOCK_ROWS, Slot, rows_of};

/// A level's error is that of the rest pose. Bending enlarges it, most visibly at the silhouettes of thin limbs.
const DEFORMED_ERROR_FACTOR: f32 = 2.0;

/// An instance before it is sorted.
#[derive(Clone, Copy, Debug)]
pub(super) struct Item {
    /// If it has a record, that counts from the start of its own [`Items`].
    pub instance: Instance,
    pub slot: Slot,
    pub has_record: bool,
    pub mesh: u32,
    pub level: DetailLevel,
    /// Of the centre of its bounds.
    pub depth: f32,
}

/// What one task has made.
#[derive(Debug, Default)]
pub(super) struct Items {
    task: u16,
    pub items: Vec<Item>,
    pub opaque: Vec<SortEntry>,
    pub blended: Vec<SortEntry>,
    pub records: Vec<Record>,
    /// The nodes among them that are not in [`VisibleRows::gathered`] as well.
    pub nodes: usize,
    /// Around all of `items`.
    pub bounds: Option<Bounds>,
    /// Kept to save the allocation.
    worlds: Vec<Affine3A>,
}

impl Items {
    pub fn begin(&mut self, task: u16) {
        self.items.clear();
        self.opaque.clear();
        self.blended.clear();
        self.records.clear();
        (self.task, self.nodes, self.bounds) = (task, 0, None);
    }

    /// Adds an instance to each pass in which its mesh has a part.
    #[inline(always)]
    pub fn push(&mut self, mut item: Item, bounds: Bounds, metadata: &MeshMetadata) {
        if let Some(color) = metadata.shared_color {
            item.instance.apply_material_color(color);
        }
        self.bounds = Some(self.bounds.map_or(bounds, |all| all.union(bounds)));
        let is_faded = item.instance.color[3] < u16::MAX;
        let entry = SortEntry {
            depth: item.depth,
            batch_key: BatchKey::new(item.mesh, item.level, item.instance.is_mirrored(), is_faded),
            source: Source::Item { task: self.task, index: self.items.len() as u32 },
        };
        if metadata.opaque_parts > 0 && !is_faded {
            self.opaque.push(entry);
        }
        if metadata.blended_parts > 0 || is_faded {
            self.blended.push(entry);
        }
        self.items.push(item);
    }

    /// Adds a sort entry for each of the [`VisibleRows::sorted`] of the block at `index`.
    pub fn add_sorted_rows(
        &mut self,
        view: &ViewContext<'_>,
        visibility: &SceneVisibility,
        index: usize,
        visible: VisibleRows,
    ) {
        let (block, metadata) = (&visibility.blocks[index], visibility.meshes.get_all());
        let meshes = view.scene.mesh_rows();
        self.nodes += (visible.sorted & !visible.gathered).count_ones() as usize;
        self.blended.extend(rows_of(index, visible.sorted).map(|row| {
            let metadata = &metadata[meshes[row] as usize];
            let world = block.get_sorting_matrix(view, row, metadata);
            let [is_mirrored, is_faded] = [block.mirrored, block.faded].map(|mask| mask >> (row % BLOCK_ROWS) & 1 == 1);
            SortEntry {
                depth: view.depth(Affine3A::from(world).transform_point3a(metadata.bounds.center().into())),
                batch_key: BatchKey::new(meshes[row], view.select_level(metadata, &world), is_mirrored, is_faded),
                source: Source::Row(row as u32),
            }
        }));
    }

    /// Adds an item for each of the [`VisibleRows::built`] of the block at `index` that is in view.
    pub fn add_built_rows(
        &mut self,
        view: &ViewContext<'_>,
        visibility: &SceneVisibility,
        index: usize,
        visible: VisibleRows,
    ) {
        let mut poses = visibility.poses.get(index).map(lock);
        // Each step waits on the last, so the processor overlaps more rows in two short loops than in a long one.
        let rows = || rows_of(index, visible.built);
        let mut worlds = std::mem::take(&mut self.worlds);
        worlds.clear();
        rows().for_each(|row| worlds.push(view.compute_world_matrix(row)));
        for (row, world) in rows().zip(&worlds) {
            self.add_row(view, row, world, visibility.meshes.get_all(), poses.as_deref_mut());
        }
        self.worlds = worlds;
    }

    #[inline(always)]
    fn add_row(
        &mut self,
        view: &ViewContext<'_>,
        row: usize,
        world: &Affine3A,
        metadata: &[MeshMetadata],
        poses: Option<&mut PoseCache>,
    ) {
        let scene = view.scene;
        let (mesh, slot) = (scene.mesh_rows()[row], scene.get_row_slot(row));
        let metadata = &metadata[mesh as usize];
        let (mut color, mut mask_alpha) = (scene.color_rows()[row], u16::MAX);
        if metadata.masks_by_node_alpha {
            let (own, inherited) = scene.get_alphas(slot, row);
            [mask_alpha, color[3]] = [own, inherited].map(|alpha| Color::WHITE.with_alpha(alpha).to_unorm16()[3]);
        }
        let Some(color) = view.get_instance_color(color) else { return };
        let mut instance = Instance::new(world, view.eye, color);
        instance.set_mask_alpha(mask_alpha);
        instance.record = mesh;
        let visible = match poses.filter(|_| metadata.is_deformable) {
            Some(poses) => self.add_pose(view, poses, row, metadata, &mut instance),
            None => Some(metadata.bounds.transformed(world))
                .filter(|bounds| view.frustum.touches(bounds))
                .map(|bounds| (bounds, view.select_level(metadata, &(*world).into()))),
        };
        if let Some((bounds, level)) = visible {
            self.nodes += 1;
            let depth = view.depth(bounds.center());
            let item = Item { instance, slot, has_record: metadata.is_deformable, mesh, level, depth };
            self.push(item, bounds, metadata);
        }
    }

    /// If the posed mesh is in view, writes the records that `shaders/deform.wesl` reads, and returns its bounds and level.
    #[inline(never)]
    fn add_pose(
        &mut self,
        view: &ViewContext<'_>,
        poses: &mut PoseCache,
        row: usize,
        metadata: &MeshMetadata,
        instance: &mut Instance,
    ) -> Option<(Bounds, DetailLevel)> {
        let scene = view.scene;
        let mesh_index = scene.mesh_rows()[row];
        let (_, mesh) = scene.meshes().at(mesh_index)?;
        let pose = poses.get_pose(scene, row, mesh);
        let billboard = view.compute_billboard_transform(row);
        let bounds = billboard.map_or(pose.bounds, |billboard| pose.bounds.transformed(&billboard));
        if !view.frustum.touches(&bounds) {
            return None;
        }
        instance.record = self.records.len() as u32;
        instance.set_mirrored(pose.is_mirrored);

        let weights = scene.weights_of(scene.get_row_slot(row)).iter().take(mesh.morph_count());
        let morphs = (0..).zip(weights).filter(|&(_, &weight)| weight != 0.0);
        self.records.push([morphs.clone().count() as u32, u32::from(!pose.palette.is_empty()), mesh_index, 0]);
        self.records.extend(morphs.map(|(target, weight)| [target, weight.to_bits(), 0, 0]));
        for &matrix in pose.palette {
            let matrix = billboard.map_or(matrix, |billboard| MatrixRows::from(billboard * Affine3A::from(matrix)));
            self.records.extend(bytemuck::cast::<_, [Record; 3]>(matrix.relative_to(view.eye.into())));
        }
        let scale = billboard.map_or(pose.scale, |billboard| pose.scale * MatrixRows::from(billboard).largest_scale());
        Some((bounds, view.select_level_at(metadata, bounds.center().into(), DEFORMED_ERROR_FACTOR * scale)))
    }
}
