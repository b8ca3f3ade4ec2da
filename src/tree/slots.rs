//! Handles, and the parent, child and sibling links. Every edit here is O(1).

use std::fmt;
use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU32, Ordering};

/// The sentinel for no slot or no row.
pub(crate) const NONE: u32 = u32::MAX;

/// A handle to a node.
///
/// It is valid until the node is removed. After that, and in any other scene, it is rejected: it never refers to
/// another node.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId {
    slot: u32,
    generation: u32,
    tree: u32,
}

impl NodeId {
    /// A small number for indexing your own per-node arrays.
    ///
    /// No two live nodes of a scene share one. The root's is 0, and new nodes count up from
    /// there, except that the number of a removed node is used again.
    #[inline]
    pub fn index(self) -> usize {
        self.slot as usize
    }

    /// The handle as an integer, for foreign code and GPU buffers. The low 32 bits are its [index](Self::index).
    ///
    /// [`Scene::node_from_bits`](crate::Scene::node_from_bits) converts it back. Like the handle, it has no meaning in
    /// another process: use a [user id](crate::Scene::set_user_id) for that.
    #[inline]
    #[doc(alias("u64", "raw"))]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation.wrapping_add(get_generation_offset(self.tree))) << 32 | u64::from(self.slot)
    }
}

/// A `u64` has no room for the tree's number beside a slot and a generation, so its hash offsets the generation.
///
/// Fibonacci hashing keeps the offsets of any 1,000 consecutive trees over a million apart. So another tree's bits
/// decode to a generation that is far from any in use, and no generation has to wrap earlier to make room.
#[inline]
fn get_generation_offset(tree: u32) -> u32 {
    // The 1 keeps zero from naming the first tree's root.
    tree.wrapping_add(1).wrapping_mul(0x9e37_79b9)
}

impl fmt::Debug for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NodeId({self})")
    }
}

impl fmt::Display for NodeId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.slot, self.generation)
    }
}

/// The permanent index of a live node: what a checked [`NodeId`] becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Slot(pub(super) u32);

impl Slot {
    pub const ROOT: Self = Self(0);
    pub(super) const NONE: Self = Self(NONE);

    /// The slot of a handle that [`Slots::resolve`] has accepted.
    #[inline]
    pub fn of_checked(id: NodeId) -> Self {
        Self(id.slot)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline]
    fn some(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }

    /// The inverse of [`Self::index`].
    pub fn at(index: u32) -> Self {
        Self(index)
    }
}

/// All that a setter reads, apart from the links so that it takes few cache lines.
#[derive(Clone, Copy, Debug)]
struct SlotEntry {
    generation: u32,
    /// [`NONE`] in a free slot.
    row: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Links {
    parent: Slot,
    first_child: Slot,
    last_child: Slot,
    next: Slot,
    previous: Slot,
    /// The level of the node's row: its depth, once hierarchy changes are applied.
    pub(super) level: u32,
}

#[derive(Debug)]
pub(crate) struct Slots {
    entries: Vec<SlotEntry>,
    links: Vec<Links>,
    /// The first and last of the nodes that have no parent, which are linked like siblings.
    roots: [Slot; 2],
    free: Vec<Slot>,
    len: usize,
    tree: u32,
}

impl Slots {
    pub(super) fn new() -> Self {
        static TREES: AtomicU32 = AtomicU32::new(0);
        let tree = TREES.fetch_add(1, Ordering::Relaxed);
        Self { entries: Vec::new(), links: Vec::new(), roots: [Slot::NONE; 2], free: Vec::new(), len: 0, tree }
    }

    /// Identifies this tree within the process.
    pub fn tree(&self) -> u32 {
        self.tree
    }

    /// The number of live nodes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// The number of slots, free ones included.
    pub(super) fn capacity(&self) -> usize {
        self.entries.len()
    }

    pub fn has_issued(&self, id: NodeId) -> bool {
        id.tree == self.tree
    }

    #[inline]
    pub fn resolve(&self, id: NodeId) -> Option<Slot> {
        let assign_row = self.entries.get(id.index())?;
        (assign_row.generation == id.generation && id.tree == self.tree).then_some(Slot(id.slot))
    }

    /// The inverse of [`NodeId::to_bits`], if this tree has issued that handle. Its node may have been removed.
    pub fn decode_id(&self, bits: u64) -> Option<NodeId> {
        let generation = ((bits >> 32) as u32).wrapping_sub(get_generation_offset(self.tree));
        let id = NodeId { slot: bits as u32, generation, tree: self.tree };
        let current = self.entries.get(id.index())?.generation;
        // A free slot already holds the generation of its next node, which `resolve` would accept.
        let is_issued = generation < current || (generation == current && self.is_alive(Slot(id.slot)));
        is_issued.then_some(id)
    }

    #[inline]
    pub fn id(&self, slot: Slot) -> NodeId {
        // No indexing, so that the load disappears for a caller that only wants `NodeId::index`.
        let generation = self.entries.get(slot.index()).map_or(0, |assign_row| assign_row.generation);
        NodeId { slot: slot.0, generation, tree: self.tree }
    }

    #[inline]
    pub fn row(&self, slot: Slot) -> usize {
        self.entries[slot.index()].row as usize
    }

    #[inline]
    pub(super) fn set_row(&mut self, slot: Slot, row: usize) {
        self.entries[slot.index()].row = row as u32;
    }

    pub(super) fn is_alive(&self, slot: Slot) -> bool {
        self.entries[slot.index()].row != NONE
    }

    /// A node that is not linked yet.
    #[inline]
    pub(super) fn insert(&mut self, row: usize, level: u32) -> Slot {
        let none = Slot::NONE;
        let links = Links { parent: none, first_child: none, last_child: none, next: none, previous: none, level };
        self.len += 1;
        if let Some(slot) = self.free.pop() {
            self.set_row(slot, row);
            self[slot] = links;
            return slot;
        }
        self.entries.push(SlotEntry { generation: 0, row: row as u32 });
        self.links.push(links);
        Slot(self.entries.len() as u32 - 1)
    }

    /// Leaves the links readable, so that a walk can go on past a slot that it has just freed.
    pub(super) fn free(&mut self, slot: Slot) {
        let assign_row = &mut self.entries[slot.index()];
        *assign_row = SlotEntry { generation: assign_row.generation + 1, row: NONE };
        self.len -= 1;
        // A slot that has exhausted its generations is not reused, or stale handles would become valid again.
        if assign_row.generation < u32::MAX {
            self.free.push(slot);
        }
    }

    pub(super) fn trim(&mut self) {
        super::trim(&mut self.entries);
        super::trim(&mut self.links);
    }

    /// Makes the unlinked `child` a child of `parent`, or else a root: before `before`, or else last.
    #[inline]
    pub(super) fn link(&mut self, child: Slot, parent: Option<Slot>, before: Option<Slot>) {
        let (parent, next) = (parent.unwrap_or(Slot::NONE), before.unwrap_or(Slot::NONE));
        let previous = std::mem::replace(self.link_before(next, parent), child);
        *self.link_after(previous, parent) = child;
        let links = &mut self[child];
        (links.parent, links.previous, links.next) = (parent, previous, next);
    }

    #[inline]
    pub(super) fn unlink(&mut self, child: Slot) {
        let Links { parent, next, previous, .. } = self[child];
        *self.link_after(previous, parent) = next;
        *self.link_before(next, parent) = previous;
    }

    /// The link to the child of `parent` that follows `sibling`, or to the first if that is none.
    #[inline]
    fn link_after(&mut self, sibling: Slot, parent: Slot) -> &mut Slot {
        match (sibling.some(), parent.some()) {
            (Some(sibling), _) => &mut self[sibling].next,
            (None, Some(parent)) => &mut self[parent].first_child,
            (None, None) => &mut self.roots[0],
        }
    }

    /// The link to the child of `parent` that precedes `sibling`, or to the last if that is none.
    #[inline]
    fn link_before(&mut self, sibling: Slot, parent: Slot) -> &mut Slot {
        match (sibling.some(), parent.some()) {
            (Some(sibling), _) => &mut self[sibling].previous,
            (None, Some(parent)) => &mut self[parent].last_child,
            (None, None) => &mut self.roots[1],
        }
    }

    #[inline]
    pub fn parent(&self, slot: Slot) -> Option<Slot> {
        self[slot].parent.some()
    }

    #[inline]
    pub fn first_child(&self, slot: Slot) -> Option<Slot> {
        self[slot].first_child.some()
    }

    #[inline]
    pub fn next_sibling(&self, slot: Slot) -> Option<Slot> {
        self[slot].next.some()
    }

    #[inline]
    pub fn children(&self, slot: Slot) -> impl Iterator<Item = Slot> + Clone {
        std::iter::successors(self.first_child(slot), |&child| self.next_sibling(child))
    }

    /// The scene's root, and the root of each detached subtree.
    pub(super) fn roots(&self) -> impl Iterator<Item = Slot> {
        std::iter::successors(self.roots[0].some(), |&root| self.next_sibling(root))
    }

    /// `slot`, its parent, and so on to the root.
    pub fn walk_up(&self, slot: Slot) -> impl Iterator<Item = Slot> + Clone {
        std::iter::successors(Some(slot), |&slot| self.parent(slot))
    }

    /// The index of each ancestor among its siblings, then that of `slot`. These sort depth first.
    pub fn get_sibling_path(&self, slot: Slot) -> Vec<usize> {
        let count_siblings_up_to =
            |slot: Slot| std::iter::successors(Some(slot), |&slot| self[slot].previous.some()).count();
        let mut path: Vec<_> = self.walk_up(slot).map(count_siblings_up_to).collect();
        path.reverse();
        path
    }

    /// `root` and its descendants, depth first.
    pub fn subtree(&self, root: Slot) -> impl Iterator<Item = Slot> + Clone {
        std::iter::successors(Some(root), move |&slot| self.next_within(slot, root))
    }

    /// The same, each with its depth below `root`.
    pub fn walk(&self, root: Slot) -> impl Iterator<Item = (Slot, usize)> {
        std::iter::successors(Some((root, 0)), move |&(slot, depth)| self.step(root, (slot, depth), true))
    }

    /// The node after `slot` in a depth-first walk of `root`'s subtree.
    #[inline]
    pub fn next_within(&self, slot: Slot, root: Slot) -> Option<Slot> {
        self.first_child(slot).or_else(|| self.skip_within(slot, root))
    }

    /// As [`Self::next_within`], skipping the descendants of `slot`.
    #[inline]
    pub fn skip_within(&self, slot: Slot, root: Slot) -> Option<Slot> {
        self.step(root, (slot, usize::MAX), false).map(|(next, _)| next)
    }

    /// Either of those, with the depths of both nodes.
    #[inline]
    pub fn step(
        &self,
        root: Slot,
        (mut slot, mut depth): (Slot, usize),
        enters_children: bool,
    ) -> Option<(Slot, usize)> {
        if let Some(child) = self.first_child(slot).filter(|_| enters_children) {
            return Some((child, depth + 1));
        }
        while slot != root {
            if let Some(sibling) = self.next_sibling(slot) {
                return Some((sibling, depth));
            }
            (slot, depth) = (self[slot].parent, depth - 1);
        }
        None
    }

    /// Whether `slot` is `root` or one of its descendants, in min(depth, size of the subtree) steps.
    pub fn is_within(&self, slot: Slot, root: Slot) -> bool {
        // No path inside a subtree is longer than the subtree has nodes.
        self.walk_up(slot).zip(self.subtree(root)).any(|(ancestor, _)| ancestor == root)
    }
}

impl Index<Slot> for Slots {
    type Output = Links;

    #[inline]
    fn index(&self, slot: Slot) -> &Links {
        &self.links[slot.index()]
    }
}

impl IndexMut<Slot> for Slots {
    #[inline]
    fn index_mut(&mut self, slot: Slot) -> &mut Links {
        &mut self.links[slot.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_retired_before_its_generation_wraps() {
        let mut slots = Slots::new();
        let slot = slots.insert(0, 0);
        slots.entries[slot.index()].generation = u32::MAX - 1;
        let last = slots.id(slot);
        slots.free(slot);
        assert_ne!(slots.insert(0, 0), slot);
        assert_eq!(slots.resolve(last), None);
    }
}
