//! Colour, tint, opacity and visibility.

use super::error::require_finite;
use super::render_attributes::Style;
use super::{Scene, SceneError};
use crate::math::Color;
use crate::tree::{NodeId, Slot};

/// # Appearance
impl Scene {
    /// The node's own colour.
    pub fn color(&self, node: NodeId) -> Result<Color, SceneError> {
        Ok(self.style(node)?.color)
    }

    /// Multiplies the colour of the node's mesh, alpha included. Children do not inherit it.
    pub fn set_color(&mut self, node: NodeId, color: Color) -> Result<(), SceneError> {
        require_finite(color.is_finite(), "color", color)?;
        self.edit_style(self.slot(node)?, |style| style.color = color);
        Ok(())
    }

    /// The node's own tint, without those of its ancestors.
    pub fn tint(&self, node: NodeId) -> Result<Color, SceneError> {
        Ok(self.style(node)?.tint)
    }

    /// Multiplies the colour of the node's mesh and of every descendant mesh. Its alpha acts as an opacity.
    pub fn set_tint(&mut self, node: NodeId, tint: Color) -> Result<(), SceneError> {
        require_finite(tint.is_finite(), "tint", tint)?;
        self.edit_style(self.slot(node)?, |style| style.tint = tint);
        Ok(())
    }

    /// The node's own opacity, without those of its ancestors.
    pub fn opacity(&self, node: NodeId) -> Result<f32, SceneError> {
        Ok(self.style(node)?.opacity)
    }

    /// Fades the node and its descendants: 1 is opaque, and 0 is not drawn. Other values are clamped.
    pub fn set_opacity(&mut self, node: NodeId, opacity: f32) -> Result<(), SceneError> {
        require_finite(opacity.is_finite(), "opacity", opacity)?;
        self.edit_style(self.slot(node)?, |style| style.opacity = opacity);
        Ok(())
    }

    /// The node's own setting. See [`Self::is_shown`] for its effective visibility.
    pub fn visible(&self, node: NodeId) -> Result<bool, SceneError> {
        Ok(self.style(node)?.visible)
    }

    /// Shows or hides the node and its descendants. Hidden nodes still have world transforms.
    pub fn set_visible(&mut self, node: NodeId, visible: bool) -> Result<(), SceneError> {
        self.edit_style(self.slot(node)?, |style| style.visible = visible);
        Ok(())
    }

    /// Whether the node is attached, it and all its ancestors are visible, and no switch hides it.
    /// LOD selection depends on the view, and does not count. O(depth).
    #[doc(alias = "effective_visibility")]
    pub fn is_shown(&self, node: NodeId) -> Result<bool, SceneError> {
        Ok(self.shows(self.slot(node)?))
    }
}

impl Scene {
    fn style(&self, node: NodeId) -> Result<&Style, SceneError> {
        Ok(self.attributes.styles.get(self.slot(node)?))
    }

    #[inline]
    pub(super) fn edit_style(&mut self, slot: Slot, edit: impl FnOnce(&mut Style)) {
        let old = *self.attributes.styles.get(slot);
        let mut new = old;
        edit(&mut new);
        if new != old {
            self.attributes.styles.replace(slot, new);
            // Increment first, or an unchanged transient mesh would be freed.
            self.meshes.add_users(new.mesh, 1);
            self.meshes.add_users(old.mesh, -1);
            self.tree.mark_attributes_dirty(slot);
        }
    }
}
