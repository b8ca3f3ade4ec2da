//! Terrain from a grid of heights.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3};

use super::{Kind, KindTables};
use crate::asset::{HeightField, Image, Material, Mesh, Texture, Wrap, iter_grid_coordinates};
use crate::error::{InvalidValue, SharedIoError, require_valid};
use crate::math::Color;
use crate::tree::Slot;

/// Why heights do not make a terrain.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say what each variant and field means")]
pub enum TerrainError {
    #[error("a terrain has from 2 to {} samples each way, not {}x{}", Terrain::MAX_SAMPLES, .0[0], .0[1])]
    Samples([u32; 2]),
    #[error("invalid `size`: {0}, expected a finite width and depth > 0")]
    Size(Vec2),
    /// `found` is at most `expected + 1`, since the iterator may be infinite.
    #[error("invalid `heights`: {}{found} values, expected {expected}", if found > expected { "at least " } else { "" })]
    CountMismatch { expected: usize, found: usize },
    #[error("the height in column {column} of row {row} is not finite: {height}")]
    NotFinite { column: usize, row: usize, height: f32 },
    #[error("cannot read the height map {path:?}")]
    File {
        path: std::path::PathBuf,
        #[source]
        cause: SharedIoError,
    },
    #[error("cannot decode the height map")]
    Decode(#[source] SharedIoError),
}

/// A height field over a rectangle of the node's XZ plane, centred on its origin. Clones share their heights.
///
/// Each view draws it in chunks that grow coarser with distance and meet with no cracks. All are
/// instances of one grid. A texture covers the whole rectangle once, with its top towards -Z.
///
/// ```
/// # use phalanx::Terrain;
/// let hills = Terrain::from_fn([257, 257], [1000.0, 1000.0], |x, z| 20.0 * (x / 90.0).sin() * (z / 70.0).cos())?;
/// assert_eq!(hills.height_at(0.0, 0.0), Some(0.0));
/// # Ok::<(), phalanx::TerrainError>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Terrain {
    pub(crate) field: Arc<HeightField>,
    pub(crate) mesh: Arc<Mesh>,
    pub(crate) detail: f32,
}

impl Terrain {
    /// The maximum number of samples along each axis. To be drawn, all of a scene's heights must also fit one storage
    /// binding, at four bytes each: 33 million under WebGPU's default limits.
    pub const MAX_SAMPLES: u32 = 16_385;

    /// From `[columns, rows]` heights, row by row from -Z, over `size` along X and Z.
    pub fn from_heights(
        samples: [u32; 2],
        size: impl Into<Vec2>,
        heights: impl IntoIterator<Item = f32>,
    ) -> Result<Self, TerrainError> {
        let (size, columns) = (size.into(), samples[0] as usize);
        Self::check_samples(samples)?;
        if !(size.is_finite() && size.min_element() > 0.0) {
            return Err(TerrainError::Size(size));
        }
        let count = columns * samples[1] as usize;
        let heights: Vec<f32> = heights.into_iter().take(count + 1).collect();
        if heights.len() != count {
            return Err(TerrainError::CountMismatch { expected: count, found: heights.len() });
        }
        if let Some(index) = heights.iter().position(|height| !height.is_finite()) {
            return Err(TerrainError::NotFinite {
                column: index % columns,
                row: index / columns,
                height: heights[index],
            });
        }
        let field = Arc::new(HeightField::new(samples.into(), size, heights));
        Ok(Self { mesh: field.create_mesh().into(), field, detail: 96.0 })
    }

    /// Calls `height(x, z)` for each of `[columns, rows]` samples.
    pub fn from_fn(
        samples: [u32; 2],
        size: impl Into<Vec2>,
        mut height: impl FnMut(f32, f32) -> f32,
    ) -> Result<Self, TerrainError> {
        let (size, cells) = (size.into(), UVec2::from(samples).as_vec2() - 1.0);
        let points = iter_grid_coordinates(samples.into()).map(|sample| (sample.as_vec2() / cells - 0.5) * size);
        Self::from_heights(samples, size, points.map(|point| height(point.x, point.y)))
    }

    /// From a greyscale image, in which black is at height 0 and white at `size.y`.
    pub fn from_image(image: &Image, size: impl Into<Vec3>) -> Result<Self, TerrainError> {
        let Vec3 { x, y, z } = size.into();
        Self::from_heights(image.size(), [x, z], image.pixels().iter().map(|pixel| f32::from(pixel[0]) / 255.0 * y))
    }

    pub(crate) fn check_samples(samples: [u32; 2]) -> Result<(), TerrainError> {
        let fits = samples.iter().all(|count| (2..=Self::MAX_SAMPLES).contains(count));
        fits.ok_or(TerrainError::Samples(samples))
    }

    /// Sets the material. The default is lit and white.
    pub fn material(self, material: Material) -> Self {
        Self { mesh: Mesh::clone(&self.mesh).material(material).into(), ..self }
    }

    /// Gives it a lit material with the colours that `paint(position, normal)` chooses, at each
    /// sample or, beyond 4,096 each way, at that many.
    pub fn paint(self, mut paint: impl FnMut(Vec3, Vec3) -> Color) -> Self {
        let (field, size) = (&self.field, self.field.samples.min(UVec2::splat(4096)));
        let pixel = |x: u32, y: u32| {
            let sample = (UVec2::new(x, y) * (field.samples - 1) + (size - 1) / 2) / (size - 1);
            paint(field.get_position(sample), field.compute_normal(sample))
        };
        let image = Image::from_fn(size.into(), pixel).expect("a terrain has samples");
        // The edges of the terrain lie on the centres of the outer texels.
        let texel = size.as_vec2().recip();
        let texture = Texture::new(image).wrap(Wrap::Clamp, Wrap::Clamp).transform(texel / 2.0, 0.0, 1.0 - texel);
        self.material(Material::default().texture(texture))
    }

    /// Sets the least number of cells that span the height of a view, where the samples allow it.
    /// The default is 96.
    pub fn detail(self, cells: f32) -> Self {
        Self { detail: cells, ..self }
    }

    /// The height of the finest surface in the node's local space, or `None` beyond its edges.
    pub fn height_at(&self, x: f32, z: f32) -> Option<f32> {
        self.field.interpolate_height(Vec2::new(x, z))
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        require_valid(self.detail > 0.0, "detail", self.detail, "a value > 0")
    }
}

/// Clones are equal.
impl PartialEq for Terrain {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.mesh, &other.mesh) && self.detail == other.detail
    }
}

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Terrain({}x{})", self.field.samples.x, self.field.samples.y)
    }
}

/// The terrain nodes of a scene. Each view selects their chunks, so there is no state to update.
pub(super) type TerrainTable = BTreeSet<Slot>;

impl KindTables {
    pub fn iter_terrains(&self) -> impl Iterator<Item = (Slot, &Terrain)> {
        self.terrains.iter().filter_map(|&slot| match self.values.get(slot)? {
            Kind::Terrain(terrain) => Some((slot, terrain)),
            _ => None,
        })
    }
}
