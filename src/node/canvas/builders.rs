//! Describing 2D nodes.

use glam::{Quat, Vec2};

use super::{Blend, Canvas, Shape, Sprite, Text};
use crate::asset::Shader;
use crate::node::Node;
use crate::tree::NodeId;

/// # In 2D
impl Node {
    /// The root of a 2D tree.
    pub fn canvas(canvas: Canvas) -> Self {
        Self::new(canvas.into())
    }

    /// A node that shows an image, under a canvas.
    pub fn sprite(sprite: Sprite) -> Self {
        Self::new(sprite.into())
    }

    /// A node that shows a shape, under a canvas.
    pub fn shape(shape: Shape) -> Self {
        Self::new(shape.into())
    }

    /// A node that shows text, under a canvas.
    pub fn text(text: Text) -> Self {
        Self::new(text.into())
    }

    /// Sets the position.
    pub fn xy(self, position: impl Into<Vec2>) -> Self {
        let z = self.local.transform.position.z;
        self.at(position.into().extend(z))
    }

    /// Sets the rotation angle, clockwise.
    pub fn angle(self, radians: f32) -> Self {
        self.rotation(Quat::from_rotation_z(radians))
    }

    /// Sets the scale along the local X and Y.
    pub fn scale_xy(self, scale: impl Into<Vec2>) -> Self {
        let z = self.local.transform.scale.z;
        self.scale(scale.into().extend(z))
    }

    /// Sets the pivot.
    pub fn origin_xy(self, origin: impl Into<Vec2>) -> Self {
        let z = self.local.transform.origin.z;
        self.origin(origin.into().extend(z))
    }

    /// As [`Scene::set_z_index`](crate::Scene::set_z_index).
    pub fn z_index(self, z: i32) -> Self {
        self.with_extra(|extras| extras.layering.z = Some(z))
    }

    /// As [`Scene::set_sort_by_y`](crate::Scene::set_sort_by_y).
    pub fn sort_by_y(self) -> Self {
        self.with_extra(|extras| extras.layering.sorts_by_y = true)
    }

    /// As [`Scene::set_blend`](crate::Scene::set_blend).
    pub fn blend(self, blend: Blend) -> Self {
        self.with_extra(|extras| extras.layering.blend = blend)
    }

    /// As [`Scene::set_shader`](crate::Scene::set_shader).
    pub fn shader(self, shader: Shader) -> Self {
        self.with_extra(|extras| extras.layering.shader = Some(shader))
    }

    /// As [`Scene::set_follow`](crate::Scene::set_follow).
    pub fn follow(self, node: NodeId) -> Self {
        self.with_extra(|extras| extras.layering.follows = Some(node))
    }
}
