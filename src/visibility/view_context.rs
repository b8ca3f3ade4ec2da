//! What a scene looks like from one viewpoint: what is in view, how large, and how billboards are rotated.

use glam::{Affine3A, Mat3A, Vec3A};
use smallvec::SmallVec;

use super::{Pass, Viewpoint};
use crate::math::Frustum;
use crate::node::{BillboardView, Camera};
use crate::scene::Snapshot;
use crate::tree::Slot;

/// A survey passes through a node whose alpha is lower, as `shaders/forward.wesl` does through such a pixel.
pub(crate) const MIN_SURVEY_ALPHA: u16 = u16::MAX / 20;

pub(crate) struct ViewContext<'a> {
    /// It must be up to date.
    pub scene: &'a Snapshot,
    pub viewpoint: Viewpoint,
    pub frustum: Frustum,
    pub projection: Camera,
    pub eye: Vec3A,
    pub forward: Vec3A,
    rotation: Mat3A,
    /// As [`Camera::heights`] gives them.
    pub height: [f32; 2],
    /// Of the angle between the view's axis and the ray through the furthest corner of the image.
    pub corner_cosine: f32,
}

impl<'a> ViewContext<'a> {
    pub fn new(scene: &'a Snapshot, viewpoint: &Viewpoint) -> Self {
        let corner_rays = viewpoint.get_unprojection().get_corner_rays();
        Self {
            scene,
            frustum: Frustum::new(viewpoint.clip_from_world()),
            projection: viewpoint.projection,
            eye: viewpoint.eye.into(),
            forward: viewpoint.forward().into(),
            rotation: Mat3A::from_quat(viewpoint.rotation),
            height: viewpoint.projection.heights(),
            corner_cosine: corner_rays.map(|[_, direction]| direction.length_recip()).into_iter().fold(1.0, f32::min),
            viewpoint: *viewpoint,
        }
    }

    #[inline]
    pub fn depth(&self, point: impl Into<Vec3A>) -> f32 {
        (point.into() - self.eye).dot(self.forward)
    }

    #[inline]
    pub fn get_view_height_at(&self, distance: f32) -> f32 {
        self.height[0] + self.height[1] * distance
    }

    /// Whether the row is shared, or in the camera's partition. A camera in no partition sees all.
    #[inline]
    pub fn is_in_partition(&self, row: usize) -> bool {
        let partitions = self.viewpoint.scope.partition.zip(self.scene.get_row_labels(row).partition);
        partitions.is_none_or(|(own, other)| own == other)
    }

    /// Whether the view draws a terrain or an emitter. Blocks have masks that decide the same for meshes.
    pub fn includes_node(&self, slot: Slot) -> bool {
        let (slots, row) = (self.scene.slots(), self.scene.slots().row(slot));
        let is_beneath = |root| std::iter::successors(Some(slot), |&it| slots.parent(it)).any(|it| it == root);
        self.is_selected_by_lod(row)
            && self.is_in_partition(row)
            && !self.viewpoint.scope.excluded.is_some_and(is_beneath)
            && !(self.viewpoint.pass == Pass::Survey && self.scene.get_row_labels(row).is_annotation)
    }

    /// Whether each LOD above the row chooses the child that leads to it.
    #[inline]
    pub fn is_selected_by_lod(&self, mut row: usize) -> bool {
        while let Some((lod, [min_fraction, max_fraction])) =
            self.scene.context_rows().get(row).and_then(|context| context.lod)
        {
            row = self.scene.slots().row(lod);
            let world = &self.scene.world_rows()[row];
            let screen_fraction =
                world.largest_scale() / self.get_view_height_at(self.eye.distance(world.translation().into()));
            // At the eye, the fraction is infinite or NaN.
            if !(min_fraction..max_fraction).contains(&screen_fraction.min(f32::MAX)) {
                return false;
            }
        }
        true
    }

    /// The transform that the billboards at and above the row apply to it, in world space, if there are any.
    #[inline(always)]
    pub fn compute_billboard_transform(&self, row: usize) -> Option<Affine3A> {
        let innermost = self.scene.context_rows().get(row)?.billboard?;
        if self.scene.find_ancestor_billboard(innermost).is_some() {
            return self.compose_nested_billboards(innermost);
        }
        self.compute_pivot_transform(innermost, &self.scene.tree().world(innermost).into())
    }

    #[inline(never)]
    fn compose_nested_billboards(&self, innermost: Slot) -> Option<Affine3A> {
        let billboards: SmallVec<_, 4> =
            std::iter::successors(Some(innermost), |&inner| self.scene.find_ancestor_billboard(inner)).collect();
        billboards.into_iter().rev().try_fold(Affine3A::IDENTITY, |outer, slot| {
            Some(self.compute_pivot_transform(slot, &(outer * Affine3A::from(self.scene.tree().world(slot))))? * outer)
        })
    }

    /// The transform of one billboard about its pivot, given its world matrix.
    #[inline(always)]
    fn compute_pivot_transform(&self, slot: Slot, world: &Affine3A) -> Option<Affine3A> {
        let pivot = world.transform_point3a(self.scene.tree().origin(slot).into());
        let toward = if self.projection.is_perspective() { self.eye - pivot } else { -self.forward };
        let billboard_view =
            BillboardView { rotation: self.rotation, toward, height: self.get_view_height_at(self.depth(pivot)) };
        let matrix3 = self.scene.billboards().get(slot)?.compute_correction(world, &billboard_view);
        Some(Affine3A { matrix3, translation: pivot - matrix3 * pivot })
    }

    /// A survey draws an instance as opaque, or not at all if its alpha is below `MIN_SURVEY_ALPHA`.
    #[inline]
    pub fn get_instance_color(&self, [red, green, blue, alpha]: [u16; 4]) -> Option<[u16; 4]> {
        if self.viewpoint.pass != Pass::Survey {
            return Some([red, green, blue, alpha]);
        }
        (alpha >= MIN_SURVEY_ALPHA).then_some([red, green, blue, u16::MAX])
    }

    /// The row's world matrix as this view draws it.
    #[inline(always)]
    pub fn compute_world_matrix(&self, row: usize) -> Affine3A {
        let world = Affine3A::from(self.scene.world_rows()[row]);
        self.compute_billboard_transform(row).map_or(world, |billboard| billboard * world)
    }
}
