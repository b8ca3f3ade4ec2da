//! Builds the proxy of a mesh: one untextured part that stands for all of its parts where it covers only a few pixels.
//!
//! The parts are merged and simplified together, with their textures as vertex colours. Each triangle of
//! each level then gets the colour and normal that the mesh shows there from all sides, which keeps its mean colour.

mod reference;
mod surface;

use glam::Vec3;

use super::simplify::{LevelSettings, simplify_surface};
use super::{Alpha, DetailLevel, Levels, Map, Mesh, Part, Topology, Vertex};
use crate::math::Color;
use reference::Reference;
use surface::{MergedSurface, Taps};

/// The width over which a texture is filtered, in errors of the level. A pixel is 2 to 4 of those, and more at a slant.
const FILTER_WIDTH: f32 = 6.0;

/// The simplifier reads each vertex colour by itself, so that must have little noise.
const VERTEX_TAPS: Taps = Taps { first: 0, count: 32 };

/// Normals count for little, since they are fitted afterwards.
const SETTINGS: LevelSettings = LevelSettings { normal_weight: 0.1, max_direction_error: Some(0.1) };

/// Simplification starts at this error, in radii, so that there is a level even if the coarser ones lose their shape.
const FIRST_ERROR: f32 = 1.0 / 16.0;

impl Mesh {
    /// Whether one opaque material can stand for those of all parts. A part that emits must remain a distinct light.
    pub(crate) fn allows_proxy(&self) -> bool {
        let get_lighting = |part: &Part| (part.material.shading_model, part.material.emissive);
        self.parts.iter().all(|part| {
            (part.topology, part.alpha()) == (Topology::Triangles, Alpha::Opaque)
                && get_lighting(part) == get_lighting(&self.parts[0])
                && part.material.map(Map::Emissive).is_none()
                && part.material.shader.is_none()
        })
    }
}

impl Levels<Part> {
    /// The levels of the proxy of a mesh that [allows one](Mesh::allows_proxy). All have the same material.
    /// `geometries` has that of each of its parts, at any level finer than the proxy's.
    pub fn create_proxy(mesh: &Mesh, geometries: &[&Part]) -> Self {
        let get_pixel_size = |level: DetailLevel| FILTER_WIDTH * level.get_relative_error() * mesh.get_radius();
        let surface = MergedSurface::new(mesh, geometries);
        let baked = bake_vertex_colors(&surface, get_pixel_size(DetailLevel::FINEST_PROXY));
        let first_level = DetailLevel::from_relative_error(FIRST_ERROR);
        let Self(mut levels) = simplify_surface(mesh, &[&baked], first_level, SETTINGS).remove(0);
        levels.iter_mut().for_each(|(level, _)| *level = DetailLevel::FINEST_PROXY.max(*level));
        levels.drain(..levels.partition_point(|(level, _)| *level == DetailLevel::FINEST_PROXY).saturating_sub(1));

        let reference = Reference::new(&surface);
        let material = reference.create_mean_material(get_pixel_size(DetailLevel::FINEST_PROXY));
        for (level, part) in &mut levels {
            part.material = material.clone();
            reference.fit_facets(part, get_pixel_size(*level));
        }
        Self(levels)
    }
}

fn bake_vertex_colors(surface: &MergedSurface<'_>, pixel_size: f32) -> Part {
    let mut colors = vec![None; surface.part.vertices.len()];
    for (corner, &index) in surface.part.indices.iter().enumerate() {
        colors[index as usize].get_or_insert_with(|| {
            surface.get_point(corner / 3, Vec3::AXES[corner % 3], pixel_size).compute_albedo(VERTEX_TAPS)
        });
    }
    let bake = |(vertex, color): (&Vertex, Option<Vec3>)| Vertex {
        color: Color::from_rgb(color.unwrap_or_default()).to_unorm16(),
        ..*vertex
    };
    Part { vertices: surface.part.vertices.iter().zip(colors).map(bake).collect(), ..surface.part.clone() }
}
