//! Finds the parts of a mesh that form one surface. Simplified apart, they would crack at their shared edges.

use crate::asset::{Deformation, Mesh, Part, Topology, to_hash_key};

/// A surface with no more triangles than this has one level.
const MAX_UNSIMPLIFIED_TRIANGLES: usize = 48;

fn count_simplifiable_triangles(part: &Part) -> usize {
    let is_fixed = part.topology != Topology::Triangles || matches!(part.deformation, Deformation::Terrain(_));
    if is_fixed { 0 } else { part.indices.len() / 3 }
}

impl Mesh {
    pub(crate) fn is_simplifiable(&self) -> bool {
        self.parts.iter().any(|part| count_simplifiable_triangles(part) > MAX_UNSIMPLIFIED_TRIANGLES)
            && self.get_radius().is_normal()
    }

    /// The indices of the parts of each surface that is worth simplifying. Parts that share a position are in one.
    pub(super) fn find_part_groups(&self) -> Vec<Vec<usize>> {
        let candidates = self.parts.iter().enumerate().filter(|(_, part)| count_simplifiable_triangles(part) > 0);
        // A disjoint-set forest, whose roots are their own parents.
        let mut parents = Vec::from_iter(0..self.parts.len());
        if self.parts.len() > 1 {
            let mut owners = foldhash::HashMap::default();
            for (index, part) in candidates.clone() {
                for vertex in part.vertices.iter() {
                    let owner = *owners.entry(to_hash_key(vertex.position)).or_insert(index);
                    let root = find_root(&mut parents, owner);
                    parents[root] = index;
                }
            }
        }
        let mut groups = vec![Vec::new(); self.parts.len()];
        candidates.for_each(|(index, _)| groups[find_root(&mut parents, index)].push(index));
        let count_triangles = |&index: &usize| count_simplifiable_triangles(&self.parts[index]);
        groups.retain(|group| group.iter().map(count_triangles).sum::<usize>() > MAX_UNSIMPLIFIED_TRIANGLES);
        groups
    }
}

fn find_root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn parts_are_grouped_through_the_positions_that_they_share() {
        let create_strip = |first: u16, triangle_count: u16| {
            let corners = (first..first + triangle_count).flat_map(|index| [index, index + 1, index + 2]);
            Mesh::builder(corners.map(|it| Vec3::new(f32::from(it / 2), f32::from(it % 2), 0.0))).build().unwrap()
        };
        let strips = [(0, 10), (500, 60), (40, 10), (300, 10), (10, 30)];
        let mesh = strips.map(|(first, count)| create_strip(first, count)).into_iter().reduce(Mesh::join).unwrap();
        assert_eq!(mesh.find_part_groups(), [vec![1], vec![0, 2, 4]]);
    }
}
