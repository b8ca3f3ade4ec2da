//! Chooses each instance's automatic level of detail: the coarsest whose error is under the threshold on screen.
//!
//! The choice depends only on the present frame, and not on which levels have been built.

use glam::Vec3A;

use super::mesh_metadata::MeshMetadata;
use super::view_context::ViewContext;
use crate::asset::DetailLevel;
use crate::math::MatrixRows;

impl ViewContext<'_> {
    /// For an instance of a rigid mesh.
    #[inline]
    pub(super) fn select_level(&self, metadata: &MeshMetadata, world: &MatrixRows) -> DetailLevel {
        if metadata.finest_level.is_none() {
            return DetailLevel::FULL;
        }
        let center = glam::Affine3A::from(*world).transform_point3a(metadata.bounds.center().into());
        self.select_level_at(metadata, center, world.largest_scale())
    }

    /// For an instance whose bounds are centred on `center`, and which enlarges its mesh by at most `scale`.
    #[inline]
    pub(super) fn select_level_at(&self, metadata: &MeshMetadata, center: Vec3A, scale: f32) -> DetailLevel {
        let radius = metadata.radius * scale;
        // Shadow casters outside the view count as if they were at its corner, at the same distance.
        let depth = self.depth(center).max(self.eye.distance(center) * self.corner_cosine);
        let max_error = self.viewpoint.lod_error * self.get_view_height_at((depth - radius).max(0.0));
        let level = DetailLevel::from_relative_error(max_error / radius);
        if metadata.finest_level.is_some_and(|finest| level >= finest) { level } else { DetailLevel::FULL }
    }
}
