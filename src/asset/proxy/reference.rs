//! Samples what a mesh shows from all sides, and fits a proxy's material and triangles to that.

use std::sync::Arc;

use glam::Vec3;

use super::surface::{MergedSurface, SurfacePoint, Taps};
use crate::asset::projection::{DIRECTIONS, Hit, Projection};
use crate::asset::{Alpha, Deformation, Image, Map, Material, Part, Texture, Vertex};
use crate::math::Color;

/// The samples along each side of a projection.
const GRID_SIDE: usize = 32;

/// A fit averages many samples, so each needs few texels.
const SAMPLE_TAP_COUNT: usize = 2;

fn collect_positions(part: &Part) -> Vec<Vec3> {
    part.vertices.iter().map(|vertex| vertex.position).collect()
}

/// What the mesh shows in each projection.
pub(super) struct Reference<'a> {
    surface: &'a MergedSurface<'a>,
    views: Vec<(Projection, Vec<Option<Hit>>)>,
}

impl<'a> Reference<'a> {
    pub fn new(surface: &'a MergedSurface<'a>) -> Self {
        let positions = collect_positions(&surface.part);
        let is_double_sided = |triangle: usize| surface.materials[triangle].double_sided;
        let views = DIRECTIONS.map(|direction| {
            let projection = Projection::fit(&positions, direction, GRID_SIDE);
            let hits = projection.cast_rays(&positions, &surface.part.indices, is_double_sided);
            (projection, hits)
        });
        Self { surface, views: views.into() }
    }

    fn get_point(&self, hit: Hit, pixel_size: f32) -> SurfacePoint<'_> {
        self.surface.get_point(hit.triangle, hit.barycentrics, pixel_size)
    }

    /// The material that shows most, with no colour of its own, and with the mean of the other factors.
    pub fn create_mean_material(&self, pixel_size: f32) -> Material {
        let mut areas = foldhash::HashMap::<_, (f32, &Material)>::default();
        let (mut sums, mut total_area) = (Vec3::ZERO, f32::MIN_POSITIVE);
        for (projection, hits) in &self.views {
            for (first, &hit) in hits.iter().flatten().enumerate() {
                let (point, taps) = (self.get_point(hit, pixel_size), Taps { first, count: 1 });
                let material = self.surface.materials[hit.triangle];
                let texel = point.sample_map(Map::MetallicRoughness, taps);
                let occlusion = material.occlusion_strength * (1.0 - point.sample_map(Map::Occlusion, taps).x);
                let factors = Vec3::new(material.metallic * texel.z, material.roughness * texel.y, occlusion);
                sums += projection.get_cell_area() * factors;
                total_area += projection.get_cell_area();
                areas.entry(std::ptr::from_ref(material)).or_insert((0.0, material)).0 += projection.get_cell_area();
            }
        }
        let [metallic, roughness, occlusion] = (sums / total_area).to_array();
        // Parts lie in order in memory, so the address breaks ties in the same way in each run.
        let dominant = areas.into_iter().max_by(|a, b| a.1.0.total_cmp(&b.1.0).then(a.0.cmp(&b.0)));
        let material = Material {
            color: Color::WHITE,
            metallic,
            roughness,
            maps: Default::default(),
            alpha: Some(Alpha::Opaque),
            double_sided: self.surface.materials.iter().any(|material| material.double_sided),
            ..dominant.map_or(self.surface.materials[0], |(_, (_, material))| material).clone()
        };
        match Image::new([1, 1], vec![0; 4]) {
            Ok(black) if occlusion > 0.0 => material.occlusion_texture(Texture::new(black), occlusion),
            _ => material,
        }
    }

    /// Gives each triangle of `part` the mean colour and normal of what the mesh shows there.
    ///
    /// They are constant, because MSAA extrapolates a gradient far beyond a triangle that is smaller than a pixel.
    pub fn fit_facets(&self, part: &mut Part, pixel_size: f32) {
        let positions = collect_positions(part);
        let mut facets = vec![FacetSums::default(); part.indices.len() / 3];
        for (projection, expected_hits) in &self.views {
            let hits = projection.cast_rays(&positions, &part.indices, |_| part.material.double_sided);
            let pairs = hits.into_iter().zip(expected_hits).filter_map(|(hit, &expected)| hit.zip(expected));
            for (index, (hit, expected)) in pairs.enumerate() {
                let (point, area) = (self.get_point(expected, pixel_size), projection.get_cell_area());
                let taps = Taps { first: SAMPLE_TAP_COUNT * index, count: SAMPLE_TAP_COUNT };
                let facet = &mut facets[hit.triangle];
                facet.albedo += area * point.compute_albedo(taps);
                facet.normal += area * expected.facing * hit.facing * point.get_normal();
                facet.area += area;
            }
        }

        let sources: Vec<_> = part.indices.iter().map(|&index| index as usize).collect();
        let create_vertex = |corner: usize| {
            let (FacetSums { albedo, normal, area }, first) =
                (facets[corner / 3], &part.vertices[sources[corner / 3 * 3]]);
            // A triangle that no sample shows takes after its first corner.
            let color = if area > 0.0 { Color::from_rgb(albedo / area).to_unorm16() } else { first.color };
            Vertex { color, normal: normal.normalize_or(first.normal), ..part.vertices[sources[corner]] }
        };
        part.vertices = (0..sources.len()).map(create_vertex).collect();
        part.indices = (0..sources.len() as u32).collect();
        if let Deformation::SkinOrMorph(deform) = &mut part.deformation {
            *deform = Arc::new(deform.picked(&sources));
        }
    }
}

/// Over the samples that show one triangle, weighted by their area.
#[derive(Clone, Copy, Default)]
struct FacetSums {
    albedo: Vec3,
    normal: Vec3,
    area: f32,
}
