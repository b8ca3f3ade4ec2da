//! When, where and how a 2D node is painted.

use crate::asset::Shader;
use crate::tree::{NodeId, NodeMap, Slot, Slots};

/// How a 2D node's colour is blended with the destination, in encoded sRGB.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// It covers as much as its alpha says.
    #[default]
    Alpha,
    /// It is added, as light is. This shares a draw call with `Alpha`.
    Add,
    /// It darkens, as a filter does.
    Multiply,
    /// It replaces what was there, alpha included.
    None,
}

/// The settings that are the default for most 2D nodes.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layering {
    pub z: Option<i32>,
    pub sorts_by_y: bool,
    pub blend: Blend,
    pub shader: Option<Shader>,
    pub follows: Option<NodeId>,
}

#[derive(Default)]
pub(crate) struct LayeringTable {
    pub by_node: NodeMap<Layering>,
}

impl LayeringTable {
    /// The default is not stored, so that most nodes have no entry.
    pub fn set(&mut self, slot: Slot, layering: Layering) {
        self.by_node.set(slot, Some(layering).filter(|layering| *layering != Layering::default()));
    }

    /// Whether the node or an ancestor follows a 3D node.
    pub fn is_follower(&self, slots: &Slots, slot: Slot) -> bool {
        let follows = |ancestor: Slot| self.by_node.get(ancestor).is_some_and(|layering| layering.follows.is_some());
        !self.by_node.is_empty() && slots.walk_up(slot).any(follows)
    }
}
