//! Sorts boxes into a BVH.
//!
//! The library's own builder merges neighbours, and makes one merge a pass where boxes are alike or grow steadily:
//! quadratic time, and a tree as deep as the scene is large. Halving at the median is balanced whatever the boxes.

use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::node::Bvh2Node;

/// Fewer boxes are not worth a task.
const MIN_PARALLEL: usize = 4096;

/// A box's centre and its index.
type Item = ([f32; 3], u32);

pub(super) fn build(boxes: &[Aabb]) -> Bvh2 {
    let mut items: Vec<Item> = boxes.iter().zip(0..).map(|(aabb, index)| (aabb.center().into(), index)).collect();
    let mut nodes = vec![Bvh2Node::default(); (2 * boxes.len()).saturating_sub(1)];
    if let Some((root, below)) = nodes.split_first_mut() {
        *root = build_subtree(boxes, &mut items, below, 1);
    }
    Bvh2 { nodes, primitive_indices: (0..boxes.len() as u32).collect(), ..Bvh2::default() }
}

/// The node over `items`. Its descendants fill `below`, which starts at node number `first`.
fn build_subtree(boxes: &[Aabb], items: &mut [Item], below: &mut [Bvh2Node], first: usize) -> Bvh2Node {
    if let [(_, index)] = *items {
        return Bvh2Node::new(boxes[index as usize], 1, index);
    }
    let centroid_bounds =
        items.iter().fold(Aabb::empty(), |all, &(centre, _)| all.union(&Aabb::from_point(centre.into())));
    let (axis, half) = (centroid_bounds.largest_axis(), items.len() / 2);
    items.select_nth_unstable_by(half, |a, b| a.0[axis].total_cmp(&b.0[axis]));

    let ((low, high), (children, below)) = (items.split_at_mut(half), below.split_at_mut(2));
    let (below_low, below_high) = below.split_at_mut(2 * half - 2);
    let mut low = || build_subtree(boxes, low, below_low, first + 2);
    let mut high = || build_subtree(boxes, high, below_high, first + 2 * half);
    let (low, high) = if half < MIN_PARALLEL { (low(), high()) } else { rayon::join(low, high) };
    children.copy_from_slice(&[low, high]);
    Bvh2Node::new(low.aabb().union(high.aabb()), 0, first as u32)
}
