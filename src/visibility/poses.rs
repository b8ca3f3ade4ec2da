//! The joint palettes and bounds of skinned and morphed meshes.
//!
//! Each is computed when the first view of a frame asks for it, and then serves the other cameras and cascades. So
//! a mesh that no view's LOD chooses costs nothing.

use std::ops::Range;

use crate::asset::Mesh;
use crate::math::{Bounds, MatrixRows};
use crate::scene::{Snapshot, Version};
use crate::tree::BLOCK_ROWS;

#[derive(Clone, Debug)]
struct CachedPose {
    joints: Range<usize>,
    bounds: Bounds,
    scale: f32,
    is_mirrored: bool,
}

/// In world space.
pub(super) struct Pose<'a> {
    /// From the mesh's space, for each joint. It is empty without a skin.
    pub palette: &'a [MatrixRows],
    pub bounds: Bounds,
    /// The largest by which the node, or else the dominant joint, enlarges the mesh.
    pub scale: f32,
    pub is_mirrored: bool,
}

/// The poses of one block of rows.
#[derive(Debug, Default)]
pub(super) struct PoseCache {
    version: Version,
    /// By the row's index in the block.
    poses: Vec<Option<CachedPose>>,
    palettes: Vec<MatrixRows>,
}

impl PoseCache {
    pub fn get_pose(&mut self, scene: &Snapshot, row: usize, mesh: &Mesh) -> Pose<'_> {
        if self.version != scene.version() {
            self.version = scene.version();
            self.poses.clear();
            self.palettes.clear();
        }
        let index = row % BLOCK_ROWS;
        self.poses.resize(self.poses.len().max(index + 1), None);
        let cached = self.poses[index].get_or_insert_with(|| {
            let slot = scene.get_row_slot(row);
            let first_joint = self.palettes.len();
            let world = scene.world_rows()[row].into();
            let bounds = scene.pose(slot, mesh, &world, |&matrix| self.palettes.push(matrix.into()));
            let is_mirrored = scene.get_winding_matrix(slot, mesh).is_mirrored();
            let dominant_matrix = self.palettes.get(first_joint + mesh.joint_bounds.dominant_joint);
            let scale = dominant_matrix.unwrap_or(&scene.world_rows()[row]).largest_scale();
            CachedPose { joints: first_joint..self.palettes.len(), bounds, scale, is_mirrored }
        });
        let CachedPose { joints, bounds, scale, is_mirrored } = cached.clone();
        Pose { palette: &self.palettes[joints], bounds, scale, is_mirrored }
    }
}
