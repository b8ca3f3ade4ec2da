//! The tree of transforms. It is independent of meshes, cameras or colours.
//!
//! A [`NodeId`] leads to a *slot*, which never moves and holds the node's links. The slot leads to
//! a *row* of the columns, which are laid out breadth first. Edits change the links at once; the rows are updated in
//! [`Tree::update`]. Nothing recurses, so a chain a million deep is legal.

mod batch;
mod bitset;
mod compose;
mod defragment;
mod gather;
mod hierarchy_changes;
mod layout;
mod levels;
mod locals;
mod node_map;
mod parts;
mod propagate;
mod scatter;
mod slots;
#[cfg(test)]
mod tests;
mod visit;

use fearless_simd::Level;
use smallvec::SmallVec;

pub(crate) use batch::Rows;
pub(crate) use bitset::{BLOCK_ROWS, blocks_of, rows_of};
pub(crate) use gather::{IndexWriter, WriteIndex};
pub(crate) use layout::Layout;
pub(crate) use locals::{LocalSliceMut, Locals};
pub(crate) use node_map::NodeMap;
pub(crate) use parts::{LocalPart, Position, Rotation, Scale};
pub(crate) use propagate::{Editor, Inherited, ParentValues};
pub use slots::NodeId;
pub(crate) use slots::{Slot, Slots};

use crate::math::{Decomposed, Inherit, MatrixRows, Transform};
use compose::{compose, compose_rows};
use slots::NONE;

#[derive(Debug)]
pub(crate) struct Tree {
    pub layout: Layout,
    locals: Locals,
    world: Inherited<MatrixRows>,
    pending: hierarchy_changes::PendingChanges,
    defragmenter: defragment::Defragmenter,
    /// Whether anything was edited since the last update.
    stale: bool,
    edited_by: Editor,
    /// Counts the changes of parent, or of index among siblings.
    pub reparentings: u64,
    /// Counts the changes to any list of children.
    pub relinks: u64,
    pub simd: Level,
}

impl Tree {
    /// A tree that holds only [`Slot::ROOT`].
    pub fn new() -> Self {
        let mut tree = Self {
            layout: Layout::new(),
            locals: Locals::new(),
            world: Inherited::new(MatrixRows::IDENTITY),
            pending: hierarchy_changes::PendingChanges::default(),
            defragmenter: defragment::Defragmenter::default(),
            stale: true,
            edited_by: Editor::Caller,
            reparentings: 0,
            relinks: 0,
            simd: Level::new(),
        };
        tree.spawn(None, Transform::IDENTITY, None);
        tree
    }

    #[inline]
    pub fn slots(&self) -> &Slots {
        &self.layout.slots
    }

    #[inline]
    pub fn is_stale(&self) -> bool {
        self.stale
    }

    /// Adds a node as the last child of `parent`, or as a root.
    #[inline(always)]
    pub fn spawn(&mut self, parent: Option<Slot>, transform: Transform, skew: Option<Box<MatrixRows>>) -> Slot {
        let (slot, row) = self.add(parent);
        self.locals.set_transform(row, transform);
        self.locals.set_skew(row, skew);
        self.locals.set_inherit(row, Inherit::All);
        slot
    }

    /// A new node, and its row, in which the caller must set the local transform.
    fn add(&mut self, parent: Option<Slot>) -> (Slot, usize) {
        let level = self.layout.level_under(parent);
        let row = self.layout.levels.take_row(level);
        self.grow_columns();
        let slot = self.layout.slots.insert(row, level);
        self.layout.slots.link(slot, parent, None);
        self.layout.assign_row(slot, row);
        self.layout.update_parent_row(slot);
        self.pending.note_spawn();
        self.relinks += 1;
        self.edit(slot, |_, _| ());
        (slot, row)
    }

    /// Removes `root` and its subtree, and passes each of those slots to `on_free`.
    pub fn remove(&mut self, root: Slot, mut on_free: impl FnMut(Slot)) {
        self.layout.slots.unlink(root);
        self.relinks += 1;
        let mut next = Some(root);
        while let Some(slot) = next {
            next = self.slots().next_within(slot, root);
            self.layout.release_row(self.slots().row(slot), self.slots()[slot].level);
            self.layout.slots.free(slot);
            on_free(slot);
        }
        self.stale = true;
    }

    /// Moves `slot` under `parent`, which must lie outside its subtree, or makes it a root.
    /// It goes before the child `before`, or else last.
    pub fn reparent(&mut self, slot: Slot, parent: Option<Slot>, before: Option<Slot>) {
        let same_parent = self.slots().parent(slot) == parent;
        self.layout.slots.unlink(slot);
        self.layout.slots.link(slot, parent, before);
        (self.relinks, self.stale) = (self.relinks + 1, true);
        self.reparentings += 1;
        if !same_parent {
            self.pending.note_reparent(slot, self.layout.slots.len());
            self.edit(slot, |_, _| ());
            self.mark_attributes_dirty(slot);
        }
    }

    /// Marks the inherited attributes of `slot`, other than its transform, for the next update.
    #[inline]
    pub fn mark_attributes_dirty(&mut self, slot: Slot) {
        self.layout.dirty_attributes.insert(self.slots().row(slot));
        self.stale = true;
    }

    /// Makes the next update count as a change, although no row has changed.
    pub fn touch(&mut self) {
        self.stale = true;
    }

    /// Lengthens the columns to the rows that the levels have claimed.
    #[inline]
    fn grow_columns(&mut self) {
        let rows = self.layout.levels.rows();
        if rows > self.layout.rows() {
            std::hint::cold_path();
            self.layout.parents.resize(rows, NONE);
            self.layout.slots_by_row.resize(rows, Slot::NONE);
            self.layout.dirty_attributes.grow(rows);
            self.world.dirty.grow(rows);
            for column in self.locals.columns() {
                column.resize(rows);
            }
        }
    }

    #[inline]
    pub fn transform(&self, slot: Slot) -> Transform {
        self.locals.transform(self.slots().row(slot))
    }

    #[inline]
    pub fn origin(&self, slot: Slot) -> glam::Vec3 {
        self.get_row_origin(self.slots().row(slot))
    }

    #[inline]
    pub fn get_row_origin(&self, row: usize) -> glam::Vec3 {
        *self.locals.origin.get(row)
    }

    /// False only if every node's origin is zero.
    pub fn may_have_origins(&self) -> bool {
        !self.locals.origin.values.is_empty()
    }

    pub fn local(&self, slot: Slot) -> Decomposed {
        self.locals.get(self.slots().row(slot))
    }

    pub fn inherit(&self, slot: Slot) -> Inherit {
        *self.locals.inherit.get(self.slots().row(slot))
    }

    /// Whether the node's own transform was written since the last update.
    pub fn is_edited(&self, slot: Slot) -> bool {
        self.world.dirty.contains(self.slots().row(slot))
    }

    /// Lets `write` change the row of `slot`. It must leave finite values and a unit rotation.
    #[inline]
    pub fn edit(&mut self, slot: Slot, write: impl FnOnce(&mut Locals, usize)) {
        let row = self.slots().row(slot);
        write(&mut self.locals, row);
        self.world.dirty.insert(row);
        self.stale = true;
    }

    pub fn local_matrix(&self, slot: Slot) -> MatrixRows {
        let locals = self.locals.slice(0..self.layout.rows());
        compose(self.simd, &MatrixRows::IDENTITY, &locals, self.slots().row(slot))
    }

    /// The matrix that the local transform of `slot` is relative to, were it under `parent`.
    pub fn frame_under(&self, slot: Slot, parent: Slot) -> MatrixRows {
        self.locals.inherited(self.slots().row(slot), self.slots().row(parent), self.world(parent))
    }

    /// O(1) after an update, and O(depth) between an edit and the next.
    #[inline]
    pub fn world(&self, slot: Slot) -> MatrixRows {
        if self.stale { self.compose_world_from_links(slot) } else { self.world.values[self.slots().row(slot)] }
    }

    /// As [`Self::world`] for each of `slots`, with the staleness test outside the loop.
    #[inline]
    pub fn read_worlds(&self, slots: impl Iterator<Item = Slot>, worlds: &mut [glam::Affine3A]) {
        if self.stale {
            for (slot, world) in slots.zip(worlds) {
                *world = self.compose_world_from_links(slot).into();
            }
        } else {
            let rows = self.worlds();
            for (slot, world) in slots.zip(worlds) {
                *world = rows[self.slots().row(slot)].into();
            }
        }
    }

    fn compose_world_from_links(&self, slot: Slot) -> MatrixRows {
        let path: SmallVec<usize, 32> = self.slots().walk_up(slot).map(|slot| self.slots().row(slot)).collect();
        let outdated = path.iter().rposition(|&row| self.world.dirty.contains(row)).map_or(0, |highest| highest + 1);
        let root = (NONE as usize, MatrixRows::IDENTITY);
        self.compose_path(path.get(outdated).map_or(root, |&row| (row, self.world.values[row])), &path[..outdated])
    }

    /// Composes `rows`, which run from child to parent, onto the row above them and its world matrix.
    fn compose_path(&self, (mut parent, mut world): (usize, MatrixRows), rows: &[usize]) -> MatrixRows {
        let locals = self.locals.slice(0..self.layout.rows());
        for &row in rows.iter().rev() {
            world = compose(self.simd, &self.locals.inherited(row, parent, world), &locals, row);
            parent = row;
        }
        world
    }

    /// Calls `visit` with the world matrix of `root` and of each descendant, in linear time.
    /// Where it returns false, the node's descendants are skipped.
    pub fn walk_worlds(&self, root: Slot, mut visit: impl FnMut(Slot, MatrixRows) -> bool) {
        let (slots, mut path) = (self.slots(), Vec::<(Slot, MatrixRows)>::new());
        let mut next = Some((root, 0));
        while let Some((slot, depth)) = next {
            path.truncate(depth);
            let world = match path.last() {
                Some(&(parent, world)) if self.stale => {
                    self.compose_path((slots.row(parent), world), &[slots.row(slot)])
                }
                _ => self.world(slot),
            };
            path.push((slot, world));
            next = slots.step(root, (slot, depth), visit(slot, world));
        }
    }

    /// False if no world matrix can be a mirror, which takes a negative scale.
    pub fn may_mirror(&self) -> bool {
        !self.locals.scale.values.is_empty()
    }

    /// The world matrix of each row, as of the last update. It is undefined for a free row.
    pub fn worlds(&self) -> &[MatrixRows] {
        &self.world.values
    }

    /// Brings the rows and their world matrices up to date, and passes each block in which a
    /// matrix changed to `on_change`.
    pub fn update(&mut self, mut on_change: impl FnMut(usize)) {
        self.apply_hierarchy_changes();
        self.defragment();
        if self.world.values.is_empty() {
            // Untouched pages: the threads of the first sweep share the cost of faulting them in.
            self.world.values = bytemuck::zeroed_vec(self.layout.rows());
        }
        let (level, locals) = (self.simd, &self.locals);
        let rule =
            |rows: Rows<'_>, parent_values: ParentValues<'_, MatrixRows>, world: &mut [MatrixRows], first: usize| {
                compose_rows(level, locals, rows, parent_values, world, first);
            };
        self.defragmenter.add_credit(self.world.propagate(&self.layout, self.edited_by, rule));
        self.world.dirty.drain(|block, _| on_change(block));
        (self.stale, self.edited_by) = (false, Editor::Caller);
    }
}

/// Frees the spare capacity that doubling or removal left, if it is more than a sixteenth.
fn trim<T>(column: &mut Vec<T>) {
    if column.capacity() > column.len() + column.len() / 16 {
        column.shrink_to_fit();
    }
}
