//! All parts of a mesh as one triangle list, whose materials can be evaluated on the CPU.

use glam::{Vec2, Vec3};

use crate::asset::merged_parts::MergedParts;
use crate::asset::{Map, Material, Mesh, Part, Vertex};
use crate::math::{Color, linear_from_srgb};

/// The steps of a low-discrepancy sequence in the unit square (Roberts 2018).
const R2_STEP: Vec2 = Vec2::new(0.754_877_7, 0.569_840_3);

pub(super) struct MergedSurface<'a> {
    /// Its material is not used.
    pub part: Part,
    /// For each triangle.
    pub materials: Vec<&'a Material>,
    /// Whether instances carry the materials' colour, so that it is left out here.
    is_color_shared: bool,
}

impl<'a> MergedSurface<'a> {
    /// `geometries` has that of each of the parts of `mesh`, at any level of detail.
    pub fn new(mesh: &'a Mesh, geometries: &[&Part]) -> Self {
        let MergedParts { part, vertex_parts } = MergedParts::new(mesh, geometries);
        let first_corners = part.indices.iter().step_by(3);
        let materials = first_corners.map(|&index| &mesh.parts[vertex_parts[index as usize]].material).collect();
        Self { part, materials, is_color_shared: mesh.get_shared_color().is_some() }
    }

    /// A point of a triangle, seen through a pixel that is `pixel_size` wide in the mesh's units.
    pub fn get_point(&self, triangle: usize, barycentrics: Vec3, pixel_size: f32) -> SurfacePoint<'_> {
        let corners = [0, 1, 2].map(|corner| &self.part.vertices[self.part.indices[3 * triangle + corner] as usize]);
        let material = self.materials[triangle];
        let color_factor = if self.is_color_shared { Vec3::ONE } else { material.color.saturated().to_linear().into() };
        SurfacePoint { corners, barycentrics, material, color_factor, pixel_size }
    }
}

pub(super) struct SurfacePoint<'a> {
    corners: [&'a Vertex; 3],
    barycentrics: Vec3,
    material: &'a Material,
    color_factor: Vec3,
    pixel_size: f32,
}

impl SurfacePoint<'_> {
    fn interpolate(&self, get_attribute: impl Fn(&Vertex) -> Vec3) -> Vec3 {
        (0..3).map(|corner| get_attribute(self.corners[corner]) * self.barycentrics[corner]).sum()
    }

    pub fn get_normal(&self) -> Vec3 {
        self.interpolate(|vertex| vertex.normal).normalize_or_zero()
    }

    pub fn compute_albedo(&self, taps: Taps) -> Vec3 {
        let vertex_color = self.interpolate(|vertex| Color::from_unorm16(vertex.color).to_linear().into());
        self.color_factor * vertex_color * self.sample_map(Map::Color, taps)
    }

    /// Estimates what a mipmap gives, from scattered texels of the full-size image. It is white without a texture.
    pub fn sample_map(&self, map: Map, taps: Taps) -> Vec3 {
        let Some(texture) = self.material.map(map) else { return Vec3::ONE };
        let image_from_uv = texture.image_from_uv();
        let [a, b, c] = self.corners.map(|vertex| image_from_uv.transform_point2(vertex.uvs[texture.uv_set]));
        let center = a * self.barycentrics.x + b * self.barycentrics.y + c * self.barycentrics.z;
        let [first, second, third] = self.corners.map(|vertex| vertex.position);
        let density = ((b - a).perp_dot(c - a).abs() / (second - first).cross(third - first).length()).sqrt();
        let footprint = if texture.sampling.mipmaps.is_some() { (self.pixel_size * density).min(1.0) } else { 0.0 };

        let decode_srgb = linear_from_srgb();
        let decode =
            |byte: u8| if map.is_color() { f32::from(decode_srgb(byte)) / 65535.0 } else { f32::from(byte) / 255.0 };
        let sample = |tap: usize| {
            let offset = (R2_STEP * (tap % Taps::PERIOD) as f32).fract() - 0.5;
            let [red, green, blue, _] = texture.sample_nearest(center + offset * footprint);
            Vec3::from([red, green, blue].map(decode))
        };
        (taps.first..).take(taps.count).map(sample).sum::<Vec3>() / taps.count as f32
    }
}

/// A range of the sequence of offsets within a pixel.
#[derive(Clone, Copy)]
pub(super) struct Taps {
    pub first: usize,
    pub count: usize,
}

impl Taps {
    /// Later offsets would lose their fractional digits.
    const PERIOD: usize = 4096;
}
