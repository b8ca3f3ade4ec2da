//! Spawning, removing, reparenting and cloning nodes.

use super::render_attributes::Style;
use super::subtree::{AttachError, DroppedResource, Subtree};
use super::{Scene, SceneError};
use crate::math::Decomposed;
use crate::node::Node;
use crate::tree::{NodeId, Slot};

/// Which pose a node keeps when it changes parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias("ReparentMode", "worldPositionStays"))]
pub enum Keep {
    /// The local transform, so the node has the same pose relative to its new parent.
    Local,
    /// The world matrix, shear included, so the node stays where it is.
    World,
}

/// # The tree
impl Scene {
    /// Adds a node as the last child of `parent`.
    // Inlined down to the stores, so that what a `Node` leaves at its default is never checked.
    #[inline(always)]
    pub fn spawn(&mut self, parent: NodeId, node: Node) -> Result<NodeId, SceneError> {
        let slot = self.insert(Some(parent), node)?;
        Ok(self.id(slot))
    }

    /// Adds a node with no parent, to build on before attaching it.
    #[inline(always)]
    pub fn spawn_detached(&mut self, node: Node) -> Result<Subtree, SceneError> {
        let slot = self.insert(None, node)?;
        Ok(self.dropped.token(self.id(slot)))
    }

    /// Removes a node and its descendants. Their handles are rejected from then on.
    #[doc(alias = "despawn")]
    pub fn remove(&mut self, node: NodeId) -> Result<(), SceneError> {
        let (slot, parent) = self.resolve_with_parent(node)?;
        self.content.kinds.invalidate_children(&mut self.tree, parent);
        self.destroy(slot);
        Ok(())
    }

    /// Unlinks a node's subtree, so that it is not drawn, and transfers its ownership to the caller.
    pub fn detach(&mut self, node: NodeId) -> Result<Subtree, SceneError> {
        let (slot, _) = self.resolve_with_parent(node)?;
        self.relink(slot, None, None);
        Ok(self.dropped.token(node))
    }

    /// Makes a detached subtree the last child of `parent`, with its local transform, and returns its root.
    pub fn attach(&mut self, parent: NodeId, subtree: Subtree) -> Result<NodeId, AttachError> {
        let root = subtree.top();
        match self.slot(root).and_then(|slot| Ok((slot, self.check_new_parent(slot, self.slot(parent)?)?))) {
            Ok((slot, parent)) => {
                subtree.release();
                self.relink(slot, Some(parent), None);
                Ok(root)
            }
            Err(cause) => Err(AttachError { cause, subtree }),
        }
    }

    /// Makes a node, with its descendants, the last child of `parent`.
    pub fn reparent(&mut self, node: NodeId, parent: NodeId, keep: Keep) -> Result<(), SceneError> {
        let (slot, old_parent) = self.resolve_with_parent(node)?;
        let parent = self.check_new_parent(slot, self.slot(parent)?)?;
        if keep == Keep::World && parent != old_parent {
            let matrix = self.inverse_frame(slot, parent)? * self.world(node)?.as_daffine3();
            self.rebase_transform(slot, |scene| scene.set_matrix(node, matrix.as_affine3a()))?;
        }
        self.relink(slot, Some(parent), None);
        Ok(())
    }

    /// Puts a node just before `sibling` among that one's parent's children, with its local
    /// transform. To put it last, [`reparent`](Self::reparent) it to the parent it has.
    pub fn move_before(&mut self, node: NodeId, sibling: NodeId) -> Result<(), SceneError> {
        let (slot, old_parent) = self.resolve_with_parent(node)?;
        let (sibling, parent) = self.resolve_with_parent(sibling)?;
        if slot != sibling {
            let parent = if parent == old_parent { parent } else { self.check_new_parent(slot, parent)? };
            self.relink(slot, Some(parent), Some(sibling));
        }
        Ok(())
    }

    /// Copies a node and its descendants to the end of `parent`'s children, and returns the copy.
    /// `parent` may lie inside what is copied.
    ///
    /// The copies share the originals' meshes and clips, and have all else that those have, except
    /// user ids, live particles, and data that [`Self::allow_cloning`] was not called for.
    pub fn clone_subtree(&mut self, node: NodeId, parent: NodeId) -> Result<NodeId, SceneError> {
        let (root, parent) = (self.slot(node)?, self.slot(parent)?);
        let originals: Vec<_> = self.tree.slots().walk(root).collect();
        self.require_capacity(originals.len())?;

        let mut parents = vec![parent];
        let copy = |(original, depth): (Slot, usize)| {
            parents.truncate(depth + 1);
            (original, *parents.push_mut(self.link_new(Some(parents[depth]), self.tree.local(original))))
        };
        let pairs: Vec<_> = originals.into_iter().map(copy).collect();
        self.copy_content(&pairs);
        Ok(self.id(pairs[0].1))
    }

    /// The node's parent: `None` for the root and for the root of a detached subtree.
    pub fn parent(&self, node: NodeId) -> Result<Option<NodeId>, SceneError> {
        Ok(self.ancestors(node)?.next())
    }
}

impl Scene {
    #[inline(always)]
    fn insert(&mut self, parent: Option<NodeId>, node: Node) -> Result<Slot, SceneError> {
        let Node { kind, local: Decomposed { transform, skew }, name, color, tint, opacity, visible, extras } = node;
        let (transform, style) = (transform.checked()?, Style { color, tint, opacity, visible, ..Style::default() });
        self.check_content(&kind, style, extras.as_deref())?;
        self.require_capacity(1)?;
        // The parent is looked up last, so that its cache misses overlap with those of linking to it.
        let parent = parent.map(|parent| self.slot(parent)).transpose()?;
        let slot = self.link_new(parent, Decomposed { transform, skew });
        self.store_content(slot, kind, name, style);
        if let Some(extras) = extras {
            self.store_extras(slot, *extras);
        }
        Ok(slot)
    }

    #[inline(always)]
    pub(super) fn link_new(&mut self, parent: Option<Slot>, Decomposed { transform, skew }: Decomposed) -> Slot {
        if let Some(parent) = parent {
            self.content.kinds.invalidate_children(&mut self.tree, parent);
        }
        self.tree.spawn(parent, transform, skew)
    }

    #[inline]
    fn relink(&mut self, slot: Slot, parent: Option<Slot>, before: Option<Slot>) {
        self.content.kinds.note_move(&mut self.tree, slot, parent);
        self.tree.reparent(slot, parent, before);
    }

    #[inline]
    pub(super) fn require_capacity(&self, nodes: usize) -> Result<(), SceneError> {
        if nodes <= Self::MAX_NODES - self.node_count() { Ok(()) } else { Err(SceneError::Full) }
    }

    /// Rejects parentless nodes: the scene owns its root, and a [`Subtree`] owns each detached one.
    fn resolve_with_parent(&self, node: NodeId) -> Result<(Slot, Slot), SceneError> {
        let slot = self.slot(node)?;
        match self.tree.slots().parent(slot) {
            Some(parent) => Ok((slot, parent)),
            None if slot == Slot::ROOT => Err(SceneError::Root),
            None => Err(SceneError::Detached(node)),
        }
    }

    /// Returns `parent` if `slot` may become its child.
    fn check_new_parent(&self, slot: Slot, parent: Slot) -> Result<Slot, SceneError> {
        if self.tree.slots().is_within(parent, slot) {
            return Err(SceneError::Cycle { node: self.id(slot), parent: self.id(parent) });
        }
        Ok(parent)
    }

    pub(super) fn free_dropped(&mut self) {
        while let Some(resource) = self.dropped.pop() {
            match resource {
                DroppedResource::Subtree(root) => {
                    self.destroy(self.slot(root).expect("only its token removes a detached root"))
                }
                DroppedResource::Mesh(mesh) => self.meshes.release(mesh),
            }
        }
    }
}
