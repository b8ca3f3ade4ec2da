//! Sorts the nodes of a canvas into draw order.

use super::LayeringTable;
use crate::math::ascending;
use crate::node::{Kind, KindTables};
use crate::tree::{Slot, Tree};

/// A node in a canvas's draw order, with the settings that it inherits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DrawEntry {
    pub slot: Slot,
    z: i32,
    /// The nearest node, itself or an ancestor, that follows a 3D node.
    pub follower: Option<Slot>,
}

impl KindTables {
    /// Lists the drawable nodes of `canvas` from back to front, including hidden ones.
    /// Returns false if the order depends on transforms, so that it cannot be cached.
    pub fn build_draw_order(
        &self,
        tree: &Tree,
        layerings: &LayeringTable,
        canvas: Slot,
        order: &mut Vec<DrawEntry>,
    ) -> bool {
        let mut is_cacheable = true;
        let mut stack = vec![DrawEntry { slot: canvas, z: 0, follower: None }];
        order.clear();
        while let Some(mut node) = stack.pop() {
            let layering = layerings.by_node.get(node.slot);
            if let Some(layering) = layering {
                node.z = layering.z.unwrap_or(node.z);
                node.follower = layering.follows.map(|_| node.slot).or(node.follower);
            }
            let kind = self.values.get(node.slot);
            match kind {
                Some(Kind::Canvas(_)) if node.slot != canvas => continue,
                Some(Kind::Sprite(_) | Kind::Shape(_) | Kind::Text(_) | Kind::Emitter(_)) => order.push(node),
                _ => {}
            }
            let first_child = stack.len();
            let max_children = if let Some(Kind::Lod(_)) = kind { 1 } else { usize::MAX };
            stack.extend(tree.slots().children(node.slot).take(max_children).map(|slot| DrawEntry { slot, ..node }));
            if layering.is_some_and(|layering| layering.sorts_by_y) {
                let get_world_y =
                    |slot: Slot| tree.world(slot).as_affine2().transform_point2(tree.origin(slot).truncate()).y;
                stack[first_child..].sort_by_cached_key(|child| ascending(get_world_y(child.slot)));
                is_cacheable = false;
            }
            stack[first_child..].reverse();
        }
        if !order.is_sorted_by_key(|node| node.z) {
            order.sort_by_key(|node| node.z);
        }
        is_cacheable
    }
}
