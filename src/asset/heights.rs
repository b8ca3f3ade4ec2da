//! A grid of heights, and the square chunks in which it is drawn.

use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec3A};

use super::deform::JointBounds;
use super::{Deformation, Mesh};
use crate::math::Bounds;

/// Cells along the side of a chunk, as `shaders/terrain.wesl` declares.
pub(crate) const CHUNK_CELLS: u32 = 32;

/// A square of a quadtree over the grid. Its cells are `2^level` samples wide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chunk {
    pub level: u32,
    /// Among the chunks of its level.
    pub coordinates: UVec2,
}

impl Chunk {
    pub fn first_sample(self) -> UVec2 {
        self.coordinates * (CHUNK_CELLS << self.level)
    }

    pub fn get_children(self) -> [Self; 4] {
        [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE]
            .map(|it| Self { level: self.level - 1, coordinates: 2 * self.coordinates + it })
    }
}

/// Heights over a rectangle that is centred on the origin. In a `Vec2` here, `y` runs along Z.
#[derive(Debug)]
pub(crate) struct HeightField {
    /// At least two along each axis.
    pub samples: UVec2,
    pub size: Vec2,
    /// Row by row, from -Z.
    pub heights: Vec<f32>,
    /// For each level and each of its chunks, the lowest and the highest sample.
    height_ranges: Vec<Vec<[f32; 2]>>,
}

impl HeightField {
    pub fn new(samples: UVec2, size: Vec2, heights: Vec<f32>) -> Self {
        let mut field = Self { samples, size, heights, height_ranges: Vec::new() };
        while field.height_ranges.last().is_none_or(|height_ranges| height_ranges.len() > 1) {
            let level = field.height_ranges.len() as u32;
            let height_ranges = iter_grid_coordinates(field.count_chunks(level))
                .map(|coordinates| field.compute_height_range(Chunk { level, coordinates }))
                .collect();
            field.height_ranges.push(height_ranges);
        }
        field
    }

    fn compute_height_range(&self, chunk: Chunk) -> [f32; 2] {
        let union = |[low, high]: [f32; 2], other: [f32; 2]| [low.min(other[0]), high.max(other[1])];
        let empty_range = [f32::INFINITY, f32::NEG_INFINITY];
        if chunk.level == 0 {
            let samples = iter_grid_coordinates(UVec2::splat(CHUNK_CELLS + 1));
            samples.map(|sample| [self.get_height(chunk.first_sample() + sample); 2]).fold(empty_range, union)
        } else {
            chunk
                .get_children()
                .into_iter()
                .filter(|&it| self.contains(it))
                .map(|it| self.get_height_range(it))
                .fold(empty_range, union)
        }
    }

    fn count_chunks(&self, level: u32) -> UVec2 {
        (self.samples - 1).map(|cells| cells.div_ceil(CHUNK_CELLS << level))
    }

    fn get_height_range(&self, Chunk { level, coordinates }: Chunk) -> [f32; 2] {
        self.height_ranges[level as usize][(coordinates.y * self.count_chunks(level).x + coordinates.x) as usize]
    }

    /// Coordinates are clamped to the grid.
    fn get_height(&self, sample: UVec2) -> f32 {
        let sample = sample.min(self.samples - 1);
        self.heights[sample.y as usize * self.samples.x as usize + sample.x as usize]
    }

    pub fn spacing(&self) -> Vec2 {
        self.size / (self.samples - 1).as_vec2()
    }

    /// The chunk that covers the whole grid.
    pub fn get_root_chunk(&self) -> Chunk {
        Chunk { level: self.height_ranges.len() as u32 - 1, coordinates: UVec2::ZERO }
    }

    pub fn contains(&self, chunk: Chunk) -> bool {
        chunk.coordinates.cmplt(self.count_chunks(chunk.level)).all()
    }

    /// The box around a chunk that the grid holds.
    pub fn bounds(&self, chunk: Chunk) -> Bounds {
        let corner =
            |sample: UVec2, height: f32| Vec3A::from(self.get_position(sample.min(self.samples - 1)).with_y(height));
        let (first, [low, high]) = (chunk.first_sample(), self.get_height_range(chunk));
        Bounds { min: corner(first, low), max: corner(first + (CHUNK_CELLS << chunk.level), high) }
    }

    pub fn get_position(&self, sample: UVec2) -> Vec3 {
        let Vec2 { x, y: z } = sample.as_vec2() * self.spacing() - self.size / 2.0;
        Vec3::new(x, self.get_height(sample), z)
    }

    pub fn compute_normal(&self, sample: UVec2) -> Vec3 {
        let central_difference = |step: UVec2| {
            self.get_position((sample + step).min(self.samples - 1)) - self.get_position(sample.saturating_sub(step))
        };
        central_difference(UVec2::Y).cross(central_difference(UVec2::X)).normalize_or(Vec3::Y)
    }

    /// On the same triangles that the finest chunks draw.
    pub fn interpolate_height(&self, point: Vec2) -> Option<f32> {
        if !point.abs().cmple(self.size / 2.0).all() {
            return None;
        }
        let grid_position = (point + self.size / 2.0) / self.spacing();
        let cell = grid_position.as_uvec2().min(self.samples - 2);
        let fraction = grid_position - cell.as_vec2();
        let side = if fraction.x > fraction.y { UVec2::X } else { UVec2::Y };
        let [first, second, last] = [UVec2::ZERO, side, UVec2::ONE].map(|corner| self.get_height(cell + corner));
        Some(first + (second - first) * fraction.max_element() + (last - second) * fraction.min_element())
    }

    /// The grid that draws any chunk, with the bounds of all of them.
    pub fn create_mesh(self: &Arc<Self>) -> Mesh {
        let (mut grid, bounds) = (Mesh::grid(CHUNK_CELLS), self.bounds(self.get_root_chunk()));
        grid.parts[0].deformation = Deformation::Terrain(Arc::clone(self));
        Mesh { bounds, joint_bounds: JointBounds::rigid(bounds), ..grid }
    }
}

/// The coordinates of each cell of a grid of `size`, row by row.
pub(crate) fn iter_grid_coordinates(size: UVec2) -> impl Iterator<Item = UVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)))
}
