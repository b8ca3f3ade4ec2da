//! The triangle of one node that a line hits first.

use foldhash::HashMap;
use glam::{Affine3A, UVec2, Vec3A};
use obvhs::bvh2::Bvh2;

use super::line::{self, Line};
use super::{Hit, QueryContext, alpha_test};
use crate::asset::{CHUNK_CELLS, Deform, Deformation, HeightField, Part, Topology, iter_grid_coordinates};
use crate::math::Bounds;
use crate::node::MeshId;

/// Fewer triangles are tested as quickly as a BVH is walked.
const MIN_TRIANGLES: usize = 64;

/// This many brute-force queries of a part take about as long as building its BVH.
const QUERIES_BEFORE_BUILDING: u32 = 8;

/// For each large, rigid part that has been queried: the query count, and eventually its BVH.
#[derive(Default)]
pub(super) struct Surfaces {
    parts: HashMap<(MeshId, usize), (u32, Option<Bvh2>)>,
    meshes_version: u64,
}

/// Keeps the nearest of the triangles that it tests, in the space of its line.
struct Search<'a> {
    line: Line,
    /// The side that counts, if only one does: true for the front in that space.
    side: Option<bool>,
    /// The part and its node's own alpha, if the line passes through alpha-tested texels.
    alpha_test: Option<(&'a Part, f32)>,
    best: Option<(f32, usize, [Vec3A; 3])>,
}

impl Search<'_> {
    fn test_candidate(&mut self, number: usize, corners: [Vec3A; 3]) -> f32 {
        let intersection = self
            .line
            .intersect_triangle(corners)
            .filter(|&(_, is_front)| self.side.is_none_or(|side| side == is_front));
        let is_discarded = |distance: f32| {
            let point = self.line.origin + self.line.direction * distance;
            self.alpha_test.is_some_and(|(part, alpha)| alpha_test::is_discarded(part, number, corners, point, alpha))
        };
        if let Some((distance, _)) = intersection
            && self.best.is_none_or(|best| (distance, number) < (best.0, best.1))
            && !is_discarded(distance)
        {
            (self.best, self.line.far) = (Some((distance, number, corners)), distance);
        }
        self.line.far
    }

    fn test_all_triangles(&mut self, part: &Part, vertex: impl Fn(usize) -> Vec3A) {
        (0..part.indices.len() / 3).for_each(|number| _ = self.test_candidate(number, corners(part, number, &vertex)));
    }

    /// Down the quadtree, to the cells of the chunks that the line enters.
    fn test_terrain(&mut self, field: &HeightField, to_world: impl Fn(Vec3A) -> Vec3A, world: &Affine3A) {
        let mut pending = vec![field.get_root_chunk()];
        while let Some(chunk) = pending.pop() {
            if !field.contains(chunk) || self.line.intersect_bounds(field.bounds(chunk).transformed(world)).is_none() {
                continue;
            }
            if chunk.level > 0 {
                pending.extend(chunk.get_children());
                continue;
            }
            let cells = (field.samples - 1 - chunk.first_sample()).min(UVec2::splat(CHUNK_CELLS));
            for cell in iter_grid_coordinates(cells).map(|cell| cell + chunk.first_sample()) {
                let [a, b, c, d] = [UVec2::ZERO, UVec2::Y, UVec2::ONE, UVec2::X]
                    .map(|it| to_world(field.get_position(cell + it).into()));
                let number = 2 * (cell.y as usize * (field.samples.x as usize - 1) + cell.x as usize);
                self.test_candidate(number, [a, b, c]);
                self.test_candidate(number + 1, [a, c, d]);
            }
        }
    }
}

fn corners(part: &Part, triangle: usize, vertex: impl Fn(usize) -> Vec3A) -> [Vec3A; 3] {
    [0, 1, 2].map(|corner| vertex(part.indices[3 * triangle + corner] as usize))
}

/// Where `shaders/deform.wesl` puts a vertex.
fn deform_vertex(
    rest: Vec3A,
    vertex: usize,
    deform: &Deform,
    weights: &[f32],
    joints: &[Affine3A],
    world: &Affine3A,
) -> Vec3A {
    let shifts =
        deform.targets.iter().zip(weights).map(|(target, &weight)| Vec3A::from(target[vertex].position) * weight);
    let (point, influence) = (rest + shifts.sum::<Vec3A>(), deform.influences[vertex]);
    let total: f32 = influence.weights.map(f32::from).iter().sum();
    if joints.is_empty() || total == 0.0 {
        return world.transform_point3a(point);
    }
    let influences = influence.joints.into_iter().zip(influence.weights);
    influences
        .map(|(joint, weight)| joints[usize::from(joint)].transform_point3a(point) * (f32::from(weight) / total))
        .sum()
}

impl Surfaces {
    pub fn hit(&mut self, context: QueryContext<'_>, row: usize, line: Line) -> Option<Hit> {
        let (scene, slot, billboard) =
            (context.scene, context.scene.get_row_slot(row), context.get_billboard_transform(row));
        if std::mem::replace(&mut self.meshes_version, scene.meshes().version) != scene.meshes().version {
            self.parts.retain(|&(mesh, _), _| scene.mesh(mesh).is_ok());
        }
        // Variants of a mesh differ only in materials, so they share its BVH.
        let mesh_index = scene.get_mesh_index(slot);
        let ((id, _), (_, mesh)) = (scene.meshes().get_base(mesh_index)?, scene.meshes().at(mesh_index)?);
        let own = Affine3A::from(scene.world_rows()[row]);
        let (world, mut joints) = (billboard * own, Vec::new());
        scene.pose(slot, mesh, &own, |joint| joints.push(billboard * *joint));
        let is_mirrored = scene.get_winding_matrix(slot, mesh).is_mirrored();

        let (mut best, mut first) = (None::<Hit>, 0);
        for (index, part) in mesh.parts.iter().enumerate().filter(|(_, part)| part.topology == Topology::Triangles) {
            let rest = |vertex: usize| Vec3A::from(part.vertices[vertex].position);
            // A rigid part is intersected in its own space, unless a scale of zero leaves it none.
            let local = line.transformed(&world.inverse()).filter(|_| matches!(part.deformation, Deformation::Rigid));
            let side =
                (context.view.is_some() && !part.material.double_sided).then_some(local.is_some() || !is_mirrored);
            let has_alpha_test = context.view.is_some() && !matches!(part.deformation, Deformation::Terrain(_));
            let alpha_test = has_alpha_test.then(|| (part, scene.get_alphas(slot, row).0));
            let mut search = Search { line: local.unwrap_or(line), side, alpha_test, best: None };
            match &part.deformation {
                Deformation::Rigid if local.is_some() => match self.bvh((id, index), part) {
                    Some(bvh) => { search.line }
                        .traverse(bvh, |number| search.test_candidate(number, corners(part, number, rest))),
                    None => search.test_all_triangles(part, rest),
                },
                Deformation::Rigid => search.test_all_triangles(part, |vertex| world.transform_point3a(rest(vertex))),
                Deformation::Terrain(field) => {
                    search.test_terrain(field, |point| world.transform_point3a(point), &world)
                }
                Deformation::SkinOrMorph(deform) => {
                    let deform_at = |vertex: usize| {
                        deform_vertex(rest(vertex), vertex, deform, scene.weights_of(slot), &joints, &world)
                    };
                    let posed: Vec<_> = (0..part.vertices.len()).map(deform_at).collect();
                    search.test_all_triangles(part, |vertex| posed[vertex]);
                }
            }
            if let Some((distance, number, corners)) =
                search.best.filter(|found| best.is_none_or(|best| found.0 < best.distance))
            {
                let [a, b, c] = corners
                    .map(|corner| if local.is_some() { world.transform_vector3a(corner) } else { corner }.as_dvec3());
                let normal =
                    ((b - a).cross(c - a).normalize_or_zero() * if is_mirrored { -1.0 } else { 1.0 }).as_vec3();
                let position = (line.origin + line.direction * distance).into();
                best = Some(Hit { node: context.node(row), distance, position, normal, triangle: first + number });
            }
            first += part.indices.len() / 3;
        }
        best
    }

    fn bvh(&mut self, key: (MeshId, usize), part: &Part) -> Option<&Bvh2> {
        let triangles = Some(part.indices.len() / 3).filter(|&count| count >= MIN_TRIANGLES)?;
        let (query_count, bvh) = self.parts.entry(key).or_default();
        *query_count = query_count.saturating_add(1);
        if *query_count == QUERIES_BEFORE_BUILDING {
            let around = |number| corners(part, number, |vertex| part.vertices[vertex].position.into()).map(Bounds::at);
            let boxes: Vec<_> =
                (0..triangles).map(around).map(|[a, b, c]| line::widened(a.union(b).union(c))).collect();
            *bvh = Some(super::bvh::build(&boxes));
        }
        bvh.as_ref()
    }
}
