//! The billboards that the GPU orients: what it reads of them, and bounds that hold however they turn.
//!
//! Those are the rows whose own node is the only billboard at or above them, so that no other row's matrix matters.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec3A};

use super::Viewpoint;
use super::view_context::ViewContext;
use crate::math::Bounds;
use crate::node::Billboard;
use crate::scene::{BlockVersions, Snapshot, Version};
use crate::tree::{BLOCK_ROWS, rows_of};

/// The scales whose products a shader can normalize without overflow or underflow.
const REGULAR_SCALES: std::ops::Range<f32> = 1e-9..1e9;

/// Of the angle between the Y and Z axes. Beyond it, rounding would decide the direction of their cross product.
const MAX_SHEAR_COSINE: f32 = 0.999;

/// `shaders/billboard.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct BillboardRow {
    pub axis: Vec3,
    pub screen_size: f32,
    pub origin: Vec3,
    pub is_billboard: u32,
}

/// `shaders/billboard.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct BillboardCamera {
    pub rotation: [[f32; 4]; 3],
    pub heights: Vec2,
    pub padding: Vec2,
}

impl BillboardCamera {
    pub fn new(viewpoint: &Viewpoint) -> Self {
        let rotation = Mat3A::from_quat(viewpoint.rotation).to_cols_array_2d().map(|[x, y, z]| [x, y, z, 0.0]);
        Self { rotation, heights: viewpoint.projection.heights().into(), padding: Vec2::ZERO }
    }
}

/// The billboard of the row's own node, unless there is another above it.
pub(super) fn find_sole_billboard(scene: &Snapshot, row: usize) -> Option<&Billboard> {
    let slot = scene.get_row_slot(row);
    scene.billboards().get(slot).filter(|_| scene.find_ancestor_billboard(slot).is_none())
}

/// The billboards of one block.
#[derive(Clone, Copy, Debug)]
pub(super) struct BlockBillboards {
    pub rows: u64,
    /// Around all of their meshes, each in its own space.
    mesh_bounds: Bounds,
    max_screen_size: f32,
    /// Around all of their pivots, in the world.
    pivots: Bounds,
    /// How far any of them extends from its pivot, and how far in units of its own Y.
    radius: f32,
    relative_radius: f32,
}

impl BlockBillboards {
    pub const EMPTY: Self = Self {
        rows: 0,
        mesh_bounds: Bounds::EMPTY,
        max_screen_size: 0.0,
        pivots: Bounds::EMPTY,
        radius: 0.0,
        relative_radius: 0.0,
    };

    pub fn insert(&mut self, bit: usize, billboard: &Billboard, mesh_bounds: Bounds) {
        self.rows |= 1 << bit;
        self.mesh_bounds = self.mesh_bounds.union(mesh_bounds);
        self.max_screen_size = self.max_screen_size.max(billboard.get_screen_size().unwrap_or(0.0));
    }

    /// Catches up with the matrices of the block at `index`. Returns the rows that it leaves to the CPU, because their
    /// matrices are too near to singular for the shader.
    pub fn update_bounds(&mut self, scene: &Snapshot, index: usize) -> u64 {
        let (mut pivots, mut radii, mut singular_rows) = (Bounds::EMPTY, Vec2::ZERO, 0);
        for row in rows_of(index, self.rows) {
            let (world, origin) = (scene.world_rows()[row], Vec3A::from(scene.tree().get_row_origin(row)));
            let (scales, world) = (world.compute_scales(), Affine3A::from(world));
            let is_regular = REGULAR_SCALES.contains(&scales.y)
                && REGULAR_SCALES.contains(&scales.z)
                && world.y_axis.dot(world.z_axis).abs() < MAX_SHEAR_COSINE * scales.y * scales.z;
            if is_regular {
                let corner = (self.mesh_bounds.min - origin).abs().max((self.mesh_bounds.max - origin).abs());
                let radius = scales.dot(corner);
                radii = radii.max(Vec2::new(radius, radius / scales.y));
                pivots = pivots.union(Bounds::at(world.transform_point3a(origin)));
            } else {
                singular_rows |= 1 << (row % BLOCK_ROWS);
            }
        }
        (self.pivots, self.radius, self.relative_radius) = (pivots, radii.x, radii.y);
        singular_rows
    }

    /// Around all of them, at their own size.
    pub fn get_bounds(&self) -> Bounds {
        self.pivots.expanded(self.radius)
    }

    /// Around all of them as `view` draws them.
    pub fn compute_bounds(&self, view: &ViewContext<'_>) -> Bounds {
        self.expand_pivots(view, self.pivots)
    }

    /// Whether `view` sees the billboard in `row`. It is oriented only if it is close to a plane of the frustum.
    #[inline]
    pub fn is_in_view(&self, view: &ViewContext<'_>, row: usize, mesh_bounds: &Bounds) -> bool {
        let origin = view.scene.tree().get_row_origin(row);
        let pivot = Affine3A::from(view.scene.world_rows()[row]).transform_point3a(origin.into());
        let bounds = self.expand_pivots(view, Bounds::at(pivot));
        view.frustum.contains(&bounds)
            || (view.frustum.touches(&bounds) || !bounds.size().is_finite())
                && view.frustum.touches(&mesh_bounds.transformed(&view.compute_world_matrix(row)))
    }

    #[inline]
    fn expand_pivots(&self, view: &ViewContext<'_>, pivots: Bounds) -> Bounds {
        if self.max_screen_size == 0.0 {
            return pivots.expanded(self.radius);
        }
        let furthest = Vec3A::select(view.forward.cmpgt(Vec3A::ZERO), pivots.max, pivots.min);
        let screen_radius = self.relative_radius * self.max_screen_size * view.get_view_height_at(view.depth(furthest));
        pivots.expanded(self.radius.max(screen_radius))
    }
}

/// A column of the instance table. It ends with the last block that has had a billboard, so most scenes have none.
#[derive(Debug, Default)]
pub(crate) struct BillboardColumn {
    pub rows: Vec<BillboardRow>,
    pub versions: BlockVersions,
}

impl BillboardColumn {
    /// Catches up with the block at `index`, whose billboards are the rows in `mask`.
    pub(super) fn update_block(&mut self, scene: &Snapshot, index: usize, mask: u64) {
        if mask == 0 && self.versions.get(index) == Version::default() {
            return;
        }
        let mut values = [BillboardRow::zeroed(); BLOCK_ROWS];
        for row in rows_of(index, mask) {
            if let Some(billboard) = scene.billboards().get(scene.get_row_slot(row)) {
                values[row % BLOCK_ROWS] = BillboardRow {
                    axis: billboard.get_axis().unwrap_or_default(),
                    screen_size: billboard.get_screen_size().unwrap_or_default(),
                    origin: scene.tree().get_row_origin(row),
                    is_billboard: 1,
                };
            }
        }
        self.rows.resize(self.rows.len().max((index + 1) * BLOCK_ROWS), BillboardRow::zeroed());
        let stored = &mut self.rows[index * BLOCK_ROWS..][..BLOCK_ROWS];
        if *stored != values {
            stored.copy_from_slice(&values);
            self.versions.stamp(index, scene.version());
        }
    }
}
