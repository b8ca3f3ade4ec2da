//! Reading world transforms and bounds.

use glam::{Affine3A, DAffine3, DVec3, Vec3};

use super::{Scene, SceneError};
use crate::math::{Bounds, MatrixRows};
use crate::tree::{NodeId, Slot};

/// # World transforms
///
/// These are never stale. After an [`update`](Self::update) they are a look-up; between an edit
/// and the next update they are composed along the ancestors, with the very same result. In a
/// detached subtree they are relative to the parent space of its root.
impl Scene {
    /// The matrix that takes the node's local space to the world.
    #[inline]
    #[doc(alias("global_transform", "world_matrix"))]
    pub fn world(&self, node: NodeId) -> Result<Affine3A, SceneError> {
        Ok(self.tree.world(self.slot(node)?).into())
    }

    /// The world position of the node's origin.
    #[inline]
    pub fn world_position(&self, node: NodeId) -> Result<Vec3, SceneError> {
        Ok(self.world(node)?.transform_point3(self.origin(node)?))
    }

    /// The index of the node's matrix among the [`WorldMatrices`](crate::WorldMatrices), from the last update
    /// to the next edit of the tree. An update may move it, so ask each frame.
    #[inline]
    pub fn row(&self, node: NodeId) -> Result<u32, SceneError> {
        Ok(self.tree.slots().row(self.slot(node)?) as u32)
    }

    /// The matrix that takes the world to the node's local space, if there is one.
    pub fn world_inverse(&self, node: NodeId) -> Result<Affine3A, SceneError> {
        Ok(self.inverse_world(self.slot(node)?)?.as_affine3a())
    }

    /// A world-space box around the meshes and terrain that are visible in the node's subtree, as they
    /// are posed, or `None` if there are none. It visits each of those nodes, and the vertices of those
    /// that are morphed, and no particle.
    pub fn bounds(&self, node: NodeId) -> Result<Option<Bounds>, SceneError> {
        let mut all = None::<Bounds>;
        self.walk_visible(self.slot(node)?, |slot, world| {
            let is_emitter = self.content.kinds.emitters.states.get(slot).is_some();
            if let Some((_, mesh)) = self.meshes.at(self.attributes.get_mesh_index(slot)).filter(|_| !is_emitter) {
                let bounds = self.get_tight_bounds(slot, mesh, &world.into());
                all = Some(all.map_or(bounds, |all| all.union(bounds)));
            }
        });
        Ok(all)
    }

    pub(super) fn inverse_world(&self, slot: Slot) -> Result<DAffine3, SceneError> {
        self.inverse(self.tree.world(slot), slot)
    }

    /// From the world to the space that the local transform of `slot` would be in under `parent`.
    pub(super) fn inverse_frame(&self, slot: Slot, parent: Slot) -> Result<DAffine3, SceneError> {
        self.inverse(self.tree.frame_under(slot, parent), parent)
    }

    /// The inverse of a matrix that comes from the node at `slot`.
    fn inverse(&self, world: MatrixRows, slot: Slot) -> Result<DAffine3, SceneError> {
        let world = Affine3A::from(world).as_daffine3();
        // A zero scale between two rotations leaves axes that are off one plane by rounding alone.
        let [x, y, z] = world.matrix3.to_cols_array_2d().map(|axis| DVec3::from(axis).normalize_or_zero());
        let largest_face = [x.cross(y), y.cross(z), z.cross(x)].map(DVec3::length).into_iter().fold(0.0, f64::max);
        let has_volume = x.cross(y).dot(z).abs() > largest_face * 16.0 * f64::from(f32::EPSILON);
        let inverse = world.inverse();
        if has_volume && inverse.as_affine3a().is_finite() {
            Ok(inverse)
        } else {
            Err(SceneError::NotInvertible(self.id(slot)))
        }
    }
}
