//! Finds the rows that one camera can see. Only a block whose box crosses the edge of the view has its
//! instances tested one by one.

use std::sync::atomic::{AtomicBool, Ordering};

use super::blocks::{Block, SceneVisibility};
use super::view_context::ViewContext;
use super::{Pass, Viewpoint};
use crate::parallel;
use crate::scene::Version;
use crate::tree::BLOCK_ROWS;

/// Testing a block, with its fraction of those tested row by row, costs about as much as this many rows of a dense sweep.
const TEST_COST: usize = 4;

/// The rows of one block that may be in view.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct VisibleRows {
    /// Those with opaque parts, whose instances the GPU gathers.
    pub gathered: u64,
    /// Those with blended parts, whose instances the GPU gathers once the CPU has sorted them.
    pub sorted: u64,
    /// Those whose instances the CPU builds.
    pub built: u64,
}

impl VisibleRows {
    fn new(view: &ViewContext<'_>, visibility: &SceneVisibility, index: usize, block: &Block) -> Self {
        let rows = block.filter_by_labels(view, index);
        let mut visible = block.filter_by_lod(view, index, block.unbounded & rows);
        if block.drawable & rows != 0 {
            visible |= block.test(view, index, block.drawable & rows, visibility.meshes.get_all());
        }
        let pass = view.viewpoint.pass;
        // A survey replaces the alpha of a faded instance, and nothing that is blended casts a shadow.
        let built = block.unbounded | if pass == Pass::Survey { block.faded } else { block.masked_by_alpha };
        let sorted = if pass == Pass::Shadow { 0 } else { block.blended & !built };
        Self { gathered: visible & block.drawable & block.opaque, sorted: visible & sorted, built: visible & built }
    }
}

/// What one camera sees of one scene.
#[derive(Debug, Default)]
pub(super) struct Culler {
    /// For each block.
    pub visible: Vec<VisibleRows>,
    version: Version,
    /// Of the levels of detail and of the default ids, which change with no edit of a row.
    table_versions: (u64, usize),
    viewpoint: Option<Viewpoint>,
}

impl Culler {
    /// Catches up with an updated scene. Returns false if all gathered rows are as they were.
    pub fn refresh(&mut self, view: &ViewContext<'_>, visibility: &SceneVisibility) -> bool {
        let ViewContext { scene, viewpoint, .. } = *view;
        let has_camera_moved = self.viewpoint != Some(viewpoint);
        self.viewpoint = Some(viewpoint);
        let previous = std::mem::replace(&mut self.version, scene.version());
        let table_versions = (visibility.meshes.lod_version, scene.count_assigned_ids());
        let have_tables_changed = std::mem::replace(&mut self.table_versions, table_versions) != table_versions;
        if !has_camera_moved && previous == scene.version() {
            return have_tables_changed;
        }

        let blocks = &visibility.blocks;
        let has_changed =
            AtomicBool::new(has_camera_moved || have_tables_changed || blocks.len() != self.visible.len());
        self.visible.resize(blocks.len(), VisibleRows::default());
        let is_stale = |index: usize| {
            has_camera_moved
                || scene.world_versions().get(index) > previous
                || scene.attribute_versions().get(index) > previous
        };
        let stale_count = (0..blocks.len()).filter(|&index| is_stale(index)).count();
        parallel::for_each_chunk(stale_count * TEST_COST, &mut self.visible, |first, chunk| {
            let mut gathered_before_or_after = 0;
            for (index, rows) in (first..).zip(chunk).filter(|&(index, _)| is_stale(index)) {
                gathered_before_or_after |= rows.gathered;
                *rows = VisibleRows::new(view, visibility, index, &blocks[index]);
                gathered_before_or_after |= rows.gathered;
            }
            if gathered_before_or_after != 0 {
                has_changed.store(true, Ordering::Relaxed);
            }
        });
        if let Some(root) = viewpoint.scope.excluded {
            scene.slots().subtree(root).for_each(|slot| self.exclude_row(scene.slots().row(slot)));
        }
        has_changed.into_inner()
    }

    fn exclude_row(&mut self, row: usize) {
        if let Some(VisibleRows { gathered, sorted, built }) = self.visible.get_mut(row / BLOCK_ROWS) {
            [gathered, sorted, built].into_iter().for_each(|rows| *rows &= !(1 << (row % BLOCK_ROWS)));
        }
    }
}
