//! Spatial queries on a canvas.

use glam::Vec2;

use super::broad_phase::{Body, find_pairs};
use crate::math::Rect;
use crate::node::{Canvas, DrawEntry, Kind, Tags};
use crate::scene::{Scene, SceneError};
use crate::tree::{NodeId, Slot};

/// # Queries in 2D
///
/// They find the sprites, shapes and text that are shown, and take points of the world. Those that search update the
/// scene first.
impl Scene {
    /// The rectangle around the node's own content in its own space, or `None` if it has none.
    /// For text it is exactly that of the ink.
    pub fn local_rect(&self, node: NodeId) -> Result<Option<Rect>, SceneError> {
        Ok(self.content.kinds.get_local_rect(self.slot(node)?))
    }

    /// The axis-aligned rectangle around that one in the world.
    pub fn world_rect(&self, node: NodeId) -> Result<Option<Rect>, SceneError> {
        Ok(self.get_world_rect(self.slot(node)?))
    }

    /// The topmost node at a point. A shape counts only where it is painted. It looks at each node.
    pub fn node_at(&mut self, canvas: NodeId, point: impl Into<Vec2>) -> Result<Option<NodeId>, SceneError> {
        self.update();
        let point = point.into();
        let covers = |slot: Slot| {
            let local = self.tree.world(slot).invert_2d()?.transform_point2(point);
            match self.content.kinds.values.get(slot)? {
                Kind::Shape(shape) => Some(shape.data.covers(local)),
                _ => Some(self.content.kinds.get_local_rect(slot)?.contains(local)),
            }
        };
        Ok(self.iter_drawn_nodes(canvas, |slot| covers(slot) == Some(true))?.next_back())
    }

    /// The nodes whose [rectangles](Self::world_rect) overlap `area`, from back to front.
    pub fn nodes_in(&mut self, canvas: NodeId, area: Rect) -> Result<Vec<NodeId>, SceneError> {
        self.update();
        Ok(self
            .iter_drawn_nodes(canvas, |slot| self.get_world_rect(slot).is_some_and(|rect| rect.overlaps(&area)))?
            .collect())
    }

    /// Each pair of a node with any of `first` and another with any of `second` whose
    /// [rectangles](Self::world_rect) overlap. Two nodes that each have both are listed once.
    pub fn overlaps(&mut self, first: Tags, second: Tags) -> Vec<(NodeId, NodeId)> {
        self.update();
        let tagged = self.content.identities.tags.entries().iter().filter(|(_, tags)| tags.matches(first | second));
        let body =
            |&(slot, tags): &(Slot, Tags)| {
                let rect = self.get_world_rect(slot).filter(|rect| rect.size().is_finite())?;
                let sides = [first, second].map(|side| tags.matches(side));
                (self.is_row_shown(slot) && !self.content.layerings.is_follower(self.tree.slots(), slot))
                    .then(|| Body { rect, node: self.id(slot), sides })
            };
        let mut pairs = find_pairs(tagged.filter_map(body).collect());
        pairs.sort_unstable();
        pairs
    }
}

impl Scene {
    /// For a drawable node, in an updated scene.
    fn is_row_shown(&self, slot: Slot) -> bool {
        self.attributes.is_shown(self.tree.slots().row(slot))
    }

    fn get_world_rect(&self, slot: Slot) -> Option<Rect> {
        Some(self.content.kinds.get_local_rect(slot)?.transformed(&self.tree.world(slot).as_affine2()))
    }

    fn iter_drawn_nodes(
        &self,
        canvas: NodeId,
        test: impl Fn(Slot) -> bool,
    ) -> Result<impl DoubleEndedIterator<Item = NodeId>, SceneError> {
        _ = self.get::<Canvas>(canvas)?;
        let mut order = Vec::new();
        self.build_draw_order(Slot::of_checked(canvas), &mut order);
        let found = move |node: &DrawEntry| node.follower.is_none() && test(node.slot) && self.is_row_shown(node.slot);
        Ok(order.into_iter().filter(found).map(|node| self.id(node.slot)))
    }
}
