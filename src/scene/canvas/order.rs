//! The order in which a canvas paints, and the settings that change it.

use crate::asset::Shader;
use crate::node::{Blend, DrawEntry, Layering};
use crate::scene::{Keep, Scene, SceneError};
use crate::tree::{NodeId, Slot};

/// # Order and blending in 2D
///
/// A canvas paints a node, then its children in their order, then its next sibling.
impl Scene {
    /// Puts the node last among its siblings, so that it is painted over them.
    pub fn raise(&mut self, node: NodeId) -> Result<(), SceneError> {
        self.parent(node)?.map_or(Ok(()), |parent| self.reparent(node, parent, Keep::Local))
    }

    /// Puts the node first among its siblings, so that they are painted over it.
    pub fn lower(&mut self, node: NodeId) -> Result<(), SceneError> {
        let first = self.parent(node)?.and_then(|parent| self.children(parent).ok()?.next());
        first.map_or(Ok(()), |first| self.move_before(node, first))
    }

    /// The node's own z index, if it has one.
    pub fn z_index(&self, node: NodeId) -> Result<Option<i32>, SceneError> {
        Ok(self.layering(node)?.and_then(|it| it.z))
    }

    /// Draws the node and its descendants over everything on the canvas that has a lower z index.
    /// With `None` it has its parent's, which is 0 for the canvas.
    pub fn set_z_index(&mut self, node: NodeId, z: impl Into<Option<i32>>) -> Result<(), SceneError> {
        self.edit_layering(node, |it| it.z = z.into())
    }

    /// Whether the node's children are painted by their Y.
    pub fn sort_by_y(&self, node: NodeId) -> Result<bool, SceneError> {
        Ok(self.layering(node)?.is_some_and(|it| it.sorts_by_y))
    }

    /// Draws the node's children in ascending order of world Y, as they move.
    pub fn set_sort_by_y(&mut self, node: NodeId, sort: bool) -> Result<(), SceneError> {
        self.edit_layering(node, |it| it.sorts_by_y = sort)
    }

    /// How the node is blended with what is behind it.
    pub fn blend(&self, node: NodeId) -> Result<Blend, SceneError> {
        Ok(self.layering(node)?.map_or(Blend::Alpha, |it| it.blend))
    }

    /// Sets how a sprite, a shape or a text is blended with what is behind it. A mesh has [`Alpha`](crate::Alpha)
    /// instead.
    pub fn set_blend(&mut self, node: NodeId, blend: Blend) -> Result<(), SceneError> {
        self.edit_layering(node, |it| it.blend = blend)
    }

    /// The shader that changes the node's own content, if any.
    pub fn shader(&self, node: NodeId) -> Result<Option<&Shader>, SceneError> {
        Ok(self.layering(node)?.and_then(|it| it.shader.as_ref()))
    }

    /// Applies a custom shader to a sprite, a shape or a text. A mesh has [`Material::shader`](crate::Material::shader)
    /// instead.
    pub fn set_shader(&mut self, node: NodeId, shader: impl Into<Option<Shader>>) -> Result<(), SceneError> {
        self.edit_layering(node, |it| it.shader = shader.into())
    }

    /// The node in 3D that this one is painted from, if any.
    pub fn follow(&self, node: NodeId) -> Result<Option<NodeId>, SceneError> {
        Ok(self.layering(node)?.and_then(|it| it.follows))
    }

    /// Draws the node and its descendants relative to the screen position of `target` in a 3D view, in place of
    /// the world's (0, 0). They are skipped while it is hidden, removed or behind the camera, and
    /// queries do not find them.
    pub fn set_follow(&mut self, node: NodeId, target: impl Into<Option<NodeId>>) -> Result<(), SceneError> {
        let target = target.into();
        target.iter().try_for_each(|&target| self.slot(target).map(drop))?;
        self.edit_layering(node, |it| it.follows = target)
    }
}

impl Scene {
    fn layering(&self, node: NodeId) -> Result<Option<&Layering>, SceneError> {
        Ok(self.content.layerings.by_node.get(self.slot(node)?))
    }

    fn edit_layering(&mut self, node: NodeId, edit: impl FnOnce(&mut Layering)) -> Result<(), SceneError> {
        let slot = self.slot(node)?;
        let mut layering = self.content.layerings.by_node.remove(slot).unwrap_or_default();
        edit(&mut layering);
        self.content.layerings.set(slot, layering);
        self.invalidate_draw_order();
        Ok(())
    }

    /// Makes views rebuild their draw orders.
    pub(in crate::scene) fn invalidate_draw_order(&mut self) {
        self.tree.relinks += 1;
        self.tree.touch();
    }

    /// See [`KindTables::build_draw_order`](crate::node::KindTables::build_draw_order).
    pub(crate) fn build_draw_order(&self, canvas: Slot, order: &mut Vec<DrawEntry>) -> bool {
        self.content.kinds.build_draw_order(&self.tree, &self.content.layerings, canvas, order)
    }

    pub(crate) fn is_on_canvas(&self, slot: Slot) -> bool {
        self.content.kinds.is_on_canvas(self.tree.slots(), slot)
    }
}
