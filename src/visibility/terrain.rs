//! Chooses the chunks of a terrain that a view draws.
//!
//! A chunk splits when the eye is within some multiple of its width. That depends on nothing but
//! the chunk, so a neighbour's level can be worked out and need not be looked up; and with a
//! multiple above the square root of 2, neighbours differ by one level at most.

use glam::{Affine3A, IVec2, Vec3A};
use smallvec::SmallVec;

use super::Instance;
use super::items::{Item, Items};
use super::mesh_metadata::MeshMetadata;
use super::view_context::ViewContext;
use crate::asset::{CHUNK_CELLS, Chunk, DetailLevel, HeightField};
use crate::math::{Bounds, MatrixRows};
use crate::node::Terrain;
use crate::tree::Slot;

const MIN_SPLIT_WIDTHS: f32 = 1.5;

/// In the order of the bits that `shaders/terrain.wesl` reads.
const SIDES: [IVec2; 4] = [IVec2::NEG_X, IVec2::X, IVec2::NEG_Y, IVec2::Y];

/// The rule, in the terrain's own space.
struct Splitter<'a> {
    field: &'a HeightField,
    terrain_bounds: Bounds,
    eye: Vec3A,
    /// A chunk splits if it is wider than the first, plus the second for each unit of distance.
    max_width: [f32; 2],
}

impl<'a> Splitter<'a> {
    fn new(view: &ViewContext<'_>, terrain: &'a Terrain, world: &Affine3A) -> Self {
        let (field, max_screen_fraction) = (&*terrain.field, CHUNK_CELLS as f32 / terrain.detail);
        Self {
            field,
            terrain_bounds: field.bounds(field.get_root_chunk()),
            eye: world.as_daffine3().inverse().transform_point3(view.eye.as_dvec3()).as_vec3a(),
            max_width: [
                max_screen_fraction * view.height[0] / MatrixRows::from(*world).largest_scale(),
                (max_screen_fraction * view.height[1]).min(MIN_SPLIT_WIDTHS.recip()),
            ],
        }
    }

    fn should_split(&self, chunk: Chunk) -> bool {
        let side = self.field.spacing() * (CHUNK_CELLS << chunk.level) as f32;
        let side = Vec3A::new(side.x, 0.0, side.y);
        // All chunks take the heights of the whole, or a cliff could put neighbours far apart.
        let min =
            self.terrain_bounds.min + side * Vec3A::new(chunk.coordinates.x as f32, 0.0, chunk.coordinates.y as f32);
        let distance = self.eye.distance(self.eye.max(min).min((min + side).with_y(self.terrain_bounds.max.y)));
        chunk.level > 0 && side.max_element() > self.max_width[0] + self.max_width[1] * distance
    }

    /// A bit for each side on which the neighbour is coarser.
    fn compute_seam_mask(&self, chunk: Chunk) -> u32 {
        let is_coarser = |side: IVec2| {
            let neighbour = Chunk { coordinates: chunk.coordinates.wrapping_add_signed(side), ..chunk };
            self.field.contains(neighbour)
                && !self.should_split(Chunk { level: chunk.level + 1, coordinates: neighbour.coordinates / 2 })
        };
        (0..).zip(SIDES).map(|(bit, side)| u32::from(is_coarser(side)) << bit).sum()
    }
}

impl Items {
    /// Adds the chunks of a terrain that are in view.
    pub fn add_terrain(&mut self, view: &ViewContext<'_>, slot: Slot, terrain: &Terrain, metadata: &[MeshMetadata]) {
        let row = view.scene.slots().row(slot);
        let color = view.get_instance_color(view.scene.color_rows()[row]);
        let Some(color) = color.filter(|color| color[3] > 0 && view.includes_node(slot)) else { return };
        let (world, mesh, first_item) =
            (view.compute_world_matrix(row), view.scene.get_mesh_index(slot), self.items.len());
        let (splitter, instance) = (Splitter::new(view, terrain, &world), Instance::new(&world, view.eye, color));
        let mut pending: SmallVec<Chunk, 32> = SmallVec::inline([terrain.field.get_root_chunk()]);
        while let Some(chunk) = pending.pop() {
            let bounds = terrain.field.bounds(chunk).transformed(&world);
            if !view.frustum.touches(&bounds) {
                continue;
            }
            if splitter.should_split(chunk) {
                pending.extend(chunk.get_children().into_iter().filter(|&child| terrain.field.contains(child)));
                continue;
            }
            let instance = Instance { record: self.records.len() as u32, ..instance };
            let [x, z] = chunk.first_sample().to_array();
            self.records.push([x, z, chunk.level | splitter.compute_seam_mask(chunk) << 16, mesh]);
            let item = Item {
                instance,
                slot,
                has_record: true,
                mesh,
                level: DetailLevel::FULL,
                depth: view.depth(bounds.center()),
            };
            self.push(item, bounds, &metadata[mesh as usize]);
        }
        self.nodes += usize::from(self.items.len() > first_item);
    }
}
