//! Iterators over the hierarchy.
//!
//! They are named types because the compiler assumes that an `impl Iterator` has a destructor. In
//! `for node in scene.descendants(root)?.collect::<Vec<_>>()`, that would borrow the scene for the whole loop.

use super::{Scene, SceneError};
use crate::tree::{NodeId, Slot};

/// # Traversal
///
/// These iterators borrow the scene. To edit it in a loop, collect them first.
impl Scene {
    /// The node's children, in order.
    pub fn children(&self, node: NodeId) -> Result<Children<'_>, SceneError> {
        Ok(Children { scene: self, next: self.tree.slots().first_child(self.slot(node)?) })
    }

    /// The node's parent, its grandparent, and so on to the root.
    pub fn ancestors(&self, node: NodeId) -> Result<Ancestors<'_>, SceneError> {
        Ok(Ancestors { scene: self, next: self.tree.slots().parent(self.slot(node)?) })
    }

    /// The node's descendants, in depth-first pre-order.
    pub fn descendants(&self, node: NodeId) -> Result<Descendants<'_>, SceneError> {
        self.descendants_with_depth(node).map(Descendants)
    }

    /// As [`Self::descendants`], with the depth of each below `node`, which is 1 for a child.
    pub fn descendants_with_depth(&self, node: NodeId) -> Result<DescendantsWithDepth<'_>, SceneError> {
        let root = self.slot(node)?;
        Ok(DescendantsWithDepth { scene: self, root, next: self.tree.slots().step(root, (root, 0), true) })
    }

    /// Every node with this name, depth first from `root` itself.
    pub fn find_all<'a>(&'a self, root: NodeId, name: &'a str) -> Result<NamedNodes<'a>, SceneError> {
        let root = self.slot(root)?;
        Ok(NamedNodes { scene: self, root, next: Some(root), name })
    }
}

/// The iterator that [`Scene::children`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct Children<'a> {
    scene: &'a Scene,
    next: Option<Slot>,
}

impl Iterator for Children<'_> {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        let slot = self.next?;
        self.next = self.scene.tree.slots().next_sibling(slot);
        Some(self.scene.id(slot))
    }
}

/// The iterator that [`Scene::ancestors`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct Ancestors<'a> {
    scene: &'a Scene,
    next: Option<Slot>,
}

impl Iterator for Ancestors<'_> {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        let slot = self.next?;
        self.next = self.scene.tree.slots().parent(slot);
        Some(self.scene.id(slot))
    }
}

/// The iterator that [`Scene::descendants_with_depth`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct DescendantsWithDepth<'a> {
    scene: &'a Scene,
    root: Slot,
    next: Option<(Slot, usize)>,
}

impl Iterator for DescendantsWithDepth<'_> {
    type Item = (NodeId, usize);

    #[inline]
    fn next(&mut self) -> Option<(NodeId, usize)> {
        let (slot, depth) = self.next?;
        self.next = self.scene.tree.slots().step(self.root, (slot, depth), true);
        Some((self.scene.id(slot), depth))
    }
}

/// The iterator that [`Scene::descendants`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct Descendants<'a>(DescendantsWithDepth<'a>);

impl Iterator for Descendants<'_> {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        self.0.next().map(|(node, _)| node)
    }
}

/// The iterator that [`Scene::find_all`] returns.
#[derive(Clone, Debug)]
#[must_use]
pub struct NamedNodes<'a> {
    scene: &'a Scene,
    root: Slot,
    next: Option<Slot>,
    name: &'a str,
}

impl Iterator for NamedNodes<'_> {
    type Item = NodeId;

    fn next(&mut self) -> Option<NodeId> {
        let Self { scene, root, name, .. } = *self;
        let get_next = |&slot: &Slot| scene.tree.slots().next_within(slot, root);
        let found =
            std::iter::successors(self.next.take(), get_next).find(|&slot| scene.get_name(slot) == Some(name))?;
        self.next = get_next(&found);
        Some(scene.id(found))
    }
}
