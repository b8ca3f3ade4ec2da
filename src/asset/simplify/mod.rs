//! Builds the automatic levels of detail of a mesh.
//!
//! Each level continues the edge collapses of the one before, and then gets back the projected area that those have cost.

mod attributes;
mod groups;
mod silhouette;
mod working_mesh;

use glam::Vec3A;
use meshoptimizer_rs::{Error, Workspace};

use super::merged_parts::MergedParts;
use super::{DetailLevel, Mesh, Part};
use crate::math::Bounds;
use crate::parallel;
use silhouette::{DirectionalAreas, measure_mean_area, restore_mean_area};
use working_mesh::WorkingMesh;

/// A level with a greater fraction of the triangles of the one before is not worth its memory.
const MAX_TRIANGLE_FRACTION: f32 = 0.8;

#[derive(Clone, Copy)]
pub(super) struct LevelSettings {
    pub normal_weight: f32,
    /// The greatest relative error of the projected area in any one direction, or `None` to keep only its mean.
    pub max_direction_error: Option<f32>,
}

/// Other surfaces may hide one from some directions, so only its mean projected area is kept.
const SURFACE_SETTINGS: LevelSettings = LevelSettings { normal_weight: 0.5, max_direction_error: None };

/// Values from fine to coarse, each with the finest level that may show it.
#[derive(Debug)]
pub(crate) struct Levels<T>(pub Vec<(DetailLevel, T)>);

impl<T> Default for Levels<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Levels<T> {
    /// What `level` shows, or `None` if it is finer than all.
    pub fn find(&self, level: DetailLevel) -> Option<&T> {
        self.0.iter().rfind(|(finest, _)| *finest <= level).map(|(_, value)| value)
    }
}

/// The simplified geometry of each part of each of `meshes`, within that mesh's bounds. Each surface is one task.
pub(crate) fn simplify_meshes(meshes: &[&Mesh]) -> Vec<Vec<Levels<Part>>> {
    let mut surfaces = Vec::new();
    for (mesh_index, mesh) in meshes.iter().enumerate() {
        surfaces.extend(mesh.find_part_groups().into_iter().map(|group| (mesh_index, group, Vec::new())));
    }
    parallel::for_each(surfaces.len(), surfaces.iter_mut(), |(mesh_index, group, levels)| {
        let mesh = meshes[*mesh_index];
        let parts: Vec<_> = group.iter().map(|&index| &mesh.parts[index]).collect();
        // Below this level there are too few triangles for each pixel to save many.
        let index_count = parts.iter().map(|part| part.indices.len()).sum::<usize>();
        let first_level = DetailLevel::from_relative_error(0.25 / (index_count as f32).sqrt());
        *levels = simplify_surface(mesh, &parts, first_level.max(DetailLevel::from_index(1)), SURFACE_SETTINGS);
    });

    let mut results: Vec<_> = meshes.iter().map(|mesh| Vec::from_fn(mesh.parts.len(), |_| Levels::default())).collect();
    for (mesh_index, group, levels) in surfaces {
        group.into_iter().zip(levels).for_each(|(index, levels)| results[mesh_index][index] = levels);
    }
    results
}

/// The levels of each of `parts`, which are simplified as one surface of `mesh`.
pub(super) fn simplify_surface(
    mesh: &Mesh,
    parts: &[&Part],
    first_level: DetailLevel,
    settings: LevelSettings,
) -> Vec<Levels<Part>> {
    let mut levels = Vec::from_fn(parts.len(), |_| Levels::default());
    // The simplifier fails only past its limits on memory and work. The levels up to then are valid.
    _ = append_levels(&mut levels, mesh, parts, first_level, settings);
    levels
}

fn append_levels(
    levels: &mut [Levels<Part>],
    mesh: &Mesh,
    parts: &[&Part],
    first_level: DetailLevel,
    settings: LevelSettings,
) -> Result<(), Error> {
    let merged = &MergedParts::new(mesh, parts);
    let workspace = &mut Workspace::default();
    let (center, radius) = (mesh.bounds.center(), mesh.get_radius());
    let [min, max] = [mesh.bounds.min, mesh.bounds.max].map(|corner| (corner - Vec3A::from(center)) / radius);
    let mut current = WorkingMesh::new(merged, parts, center, radius).compact(workspace)?;
    let weights = &attributes::choose_weights(&current.attributes, settings.normal_weight);
    let mean_area = measure_mean_area(&current.positions, &current.indices);
    let directional_areas = settings
        .max_direction_error
        .map(|max_error| DirectionalAreas::measure(&current.positions, &current.indices, max_error));

    for level in (first_level.index()..DetailLevel::COUNT).map(DetailLevel::from_index) {
        let max_error = level.get_relative_error();
        let candidate = current.simplify(max_error, weights, workspace)?;
        if candidate.indices.len() as f32 > MAX_TRIANGLE_FRACTION * current.indices.len() as f32 {
            continue;
        }
        let indices = &candidate.indices;
        let rescaled = directional_areas.map(|it| it.restore_proportions(&candidate.positions, indices, max_error));
        let positions = rescaled.as_ref().unwrap_or(&candidate.positions);
        let restored = restore_mean_area(positions, indices, mean_area, max_error, Bounds { min, max })
            .filter(|positions| directional_areas.is_none_or(|it| it.are_kept_by(positions, indices)));
        if let Some(mut positions) = restored {
            positions
                .iter_mut()
                .for_each(|it| *it = (*it * radius + center).max(mesh.bounds.min()).min(mesh.bounds.max()));
            let simplified_parts = candidate.split_into_parts(merged, parts, &positions);
            levels.iter_mut().zip(simplified_parts).for_each(|(levels, part)| levels.0.push((level, part)));
            current = candidate;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::f32::consts::TAU;

    use glam::{Quat, Vec3};

    use super::*;
    use crate::asset::to_hash_key;

    /// The quads of a torus that `includes_cell` selects by their two coordinates, which are below 32.
    fn create_torus_part(includes_cell: impl Fn(u32, u32) -> bool) -> Mesh {
        let get_position = |index: u32| {
            let [major, minor] = [index / 32, index % 32].map(|step| step as f32 / 32.0 * TAU);
            Quat::from_rotation_z(major) * (Vec3::X * 3.0 + Quat::from_rotation_y(minor) * Vec3::X)
        };
        let cells = (0..32 * 32).map(|cell| (cell / 32, cell % 32)).filter(|&(u, v)| includes_cell(u, v));
        let corners = [(0, 0), (0, 1), (1, 1), (0, 0), (1, 1), (1, 0)];
        let indices = cells.flat_map(|(u, v)| corners.map(|(du, dv)| (u + du) % 32 * 32 + (v + dv) % 32));
        Mesh::builder(indices.map(get_position)).build().unwrap()
    }

    #[test]
    fn a_closed_surface_of_several_parts_stays_closed_at_each_level() {
        let get_part = |u: u32, v: u32| if u == 5 && v < 3 { 2 } else { (u + v) / 8 % 2 };
        let [first, second, small] = [0, 1, 2].map(|part| create_torus_part(|u, v| get_part(u, v) == part));
        let levels = simplify_meshes(&[&first.join(second).join(small)]).remove(0);
        assert!(levels[0].0.len() >= 3);
        for index in 0..levels[0].0.len() {
            // Each directed edge must cancel one in the other direction.
            let mut windings = foldhash::HashMap::<_, i32>::default();
            for part in levels.iter().map(|levels| &levels.0[index].1) {
                for corners in part.indices.as_chunks::<3>().0 {
                    let [a, b, c] = corners.map(|corner| to_hash_key(part.vertices[corner as usize].position));
                    for (from, to) in [(a, b), (b, c), (c, a)] {
                        *windings.entry((from.min(to), from.max(to))).or_default() += from.cmp(&to) as i32;
                    }
                }
            }
            assert!(windings.values().all(|&winding| winding == 0), "level {index} has a gap");
        }
    }
}
