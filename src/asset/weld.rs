//! Re-indexes triangles for a pipeline that reads only the position of each corner, and the normal and colour of the
//! provoking vertex, which is the first. Corners can then share vertices across hard edges: a cube needs 8 of its 24.

use std::hash::Hash;

use smallvec::SmallVec;

use super::{Vertex, to_hash_key};

/// Consecutive triangles that can have the same provoking vertex.
struct Facet {
    triangle_count: usize,
    /// The vertices that can be it. The first is the one that is chosen.
    candidates: SmallVec<usize, 3>,
}

/// The same triangles in the same order and with the same winding, on few of `vertices`.
pub(crate) fn weld_triangles(vertices: &[Vertex], indices: &[u32]) -> Vec<[u32; 3]> {
    let get_shading = |vertex: &Vertex| (to_hash_key(vertex.normal), vertex.color);
    let by_position = &find_first_equal(vertices, |vertex| to_hash_key(vertex.position));
    let by_shading = find_first_equal(vertices, |vertex| (to_hash_key(vertex.position), get_shading(vertex)));
    let triangles = indices.as_chunks::<3>().0.iter().map(|corners| corners.map(|index| by_shading[index as usize]));

    let mut facets = Vec::<Facet>::new();
    for corners in triangles.clone() {
        let [a, b, c] = corners.map(|index| get_shading(&vertices[index]));
        let candidates = &corners[..if a == b && a == c { 3 } else { 1 }];
        match facets.last_mut().filter(|last| last.candidates.iter().any(|it| candidates.contains(it))) {
            Some(last) => {
                last.triangle_count += 1;
                last.candidates.retain(|it| candidates.contains(it));
            }
            None => facets.push(Facet { triangle_count: 1, candidates: candidates.into() }),
        }
    }
    let owners = match_positions(&mut facets, by_position);

    let get_shared =
        |index: usize| owners[by_position[index]].map_or(by_position[index], |it| facets[it].candidates[0]);
    let provoking = facets.iter().flat_map(|facet| std::iter::repeat_n(facet.candidates[0], facet.triangle_count));
    let weld = |(mut corners, provoking): ([usize; 3], usize)| {
        let first = corners.iter().position(|&it| it == provoking).unwrap_or_default();
        corners.rotate_left(first);
        [provoking, get_shared(corners[1]), get_shared(corners[2])].map(|index| index as u32)
    };
    triangles.zip(provoking).map(weld).collect()
}

/// Chooses candidates at as many distinct positions as it can, so that other corners can share them. It is a bipartite
/// matching whose augmenting paths pass through one other facet. Returns the facet that owns each position.
fn match_positions(facets: &mut [Facet], by_position: &[usize]) -> Vec<Option<usize>> {
    let mut owners = vec![None; by_position.len()];
    let claim_free_position = |facets: &mut [Facet], owners: &mut [Option<usize>], index: usize| {
        let candidates = &mut facets[index].candidates;
        let free = candidates.iter().position(|&it| owners[by_position[it]].is_none())?;
        owners[by_position[candidates[0]]].take_if(|owner| *owner == index);
        candidates.swap(0, free);
        owners[by_position[candidates[0]]] = Some(index);
        Some(())
    };
    for index in 0..facets.len() {
        claim_free_position(facets, &mut owners, index).or_else(|| {
            let candidates = facets[index].candidates.clone();
            candidates.iter().find_map(|&it| {
                let owner_index = owners[by_position[it]]?;
                claim_free_position(facets, &mut owners, owner_index)
            })?;
            claim_free_position(facets, &mut owners, index)
        });
    }
    owners
}

/// For each vertex, the index of the first that has the same key.
fn find_first_equal<K: Eq + Hash>(vertices: &[Vertex], get_key: impl Fn(&Vertex) -> K) -> Vec<usize> {
    let mut firsts = foldhash::HashMap::with_capacity_and_hasher(vertices.len(), Default::default());
    vertices.iter().enumerate().map(|(index, vertex)| *firsts.entry(get_key(vertex)).or_insert(index)).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::Mesh;

    #[test]
    fn welding_keeps_each_triangle_and_the_shading_of_its_provoking_vertex() {
        for mesh in [Mesh::cube(), Mesh::aircraft(), Mesh::cylinder(), Mesh::sphere()] {
            let part = &mesh.parts[0];
            let welded = weld_triangles(&part.vertices, &part.indices);
            assert_eq!(3 * welded.len(), part.indices.len());
            for (welded, original) in welded.iter().zip(part.indices.as_chunks::<3>().0) {
                let [actual, expected] = [welded, original].map(|it| it.map(|index| part.vertices[index as usize]));
                let matches_from =
                    |first: usize| (0..3).all(|it| actual[it].position == expected[(first + it) % 3].position);
                assert!((0..3).any(matches_from));
                assert_eq!((actual[0].normal, actual[0].color), (expected[0].normal, expected[0].color));
            }
        }
    }

    #[test]
    fn a_welded_cube_has_one_vertex_at_each_corner() {
        let part = &Mesh::cube().parts[0];
        assert_eq!(BTreeSet::from_iter(weld_triangles(&part.vertices, &part.indices).into_flattened()).len(), 8);
    }
}
