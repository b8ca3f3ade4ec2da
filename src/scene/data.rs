//! The user's own values on nodes, in a table for each type.

use std::any::{Any, TypeId};

use super::component::{Component, NodeRemap, Tables};
use super::{Scene, SceneError};
use crate::math::Transform;
use crate::tree::{NodeId, NodeMap, Slot};

struct Table<T> {
    values: NodeMap<T>,
    clone: Option<fn(&T) -> T>,
}

trait AnyTable: Any + Send + Sync {
    fn remove(&mut self, slot: Slot);
    fn copy(&mut self, from: Slot, to: Slot);
}

impl<T: Any + Send + Sync> AnyTable for Table<T> {
    fn remove(&mut self, slot: Slot) {
        self.values.remove(slot);
    }

    fn copy(&mut self, from: Slot, to: Slot) {
        if let Some((clone, value)) = self.clone.zip(self.values.get(from)) {
            self.values.insert(to, clone(value));
        }
    }
}

/// A program has few types, so a list is quicker than a map.
#[derive(Default)]
pub(super) struct UserData(Vec<(TypeId, Box<dyn AnyTable>)>);

impl UserData {
    fn find_table<T: Any>(&self) -> Option<usize> {
        self.0.iter().position(|(id, _)| *id == TypeId::of::<T>())
    }

    fn values<T: Any>(&self) -> Option<&NodeMap<T>> {
        let table: &dyn Any = &*self.0[self.find_table::<T>()?].1;
        table.downcast_ref().map(|table: &Table<T>| &table.values)
    }

    fn table<T: Any + Send + Sync>(&mut self) -> &mut Table<T> {
        let index = self.find_table::<T>().unwrap_or_else(|| {
            self.0.push((TypeId::of::<T>(), Box::new(Table::<T> { values: NodeMap::default(), clone: None })));
            self.0.len() - 1
        });
        let table: &mut dyn Any = &mut *self.0[index].1;
        table.downcast_mut().expect("each table is stored under its own type")
    }
}

/// # Your own data
///
/// A node holds at most one value of each type, which is dropped with the node. Iteration covers
/// detached nodes too, in unspecified order, and is linear in the number of values.
impl Scene {
    /// Attaches a value to the node, and returns the one of that type that it had.
    pub fn set_data<T: Any + Send + Sync>(&mut self, node: NodeId, value: T) -> Result<Option<T>, SceneError> {
        let slot = self.slot(node)?;
        Ok(self.content.data.table().values.insert(slot, value))
    }

    /// The node's value of this type.
    pub fn data<T: Any>(&self, node: NodeId) -> Result<&T, SceneError> {
        let slot = self.slot(node)?;
        self.content.data.values().and_then(|values| values.get(slot)).ok_or_else(|| create_no_data_error::<T>(node))
    }

    /// The node's value of this type, to change.
    pub fn data_mut<T: Any + Send + Sync>(&mut self, node: NodeId) -> Result<&mut T, SceneError> {
        let slot = self.slot(node)?;
        self.content.data.table().values.get_mut(slot).ok_or_else(|| create_no_data_error::<T>(node))
    }

    /// Removes and returns the node's value of this type.
    pub fn take_data<T: Any + Send + Sync>(&mut self, node: NodeId) -> Result<T, SceneError> {
        let slot = self.slot(node)?;
        self.content.data.table().values.remove(slot).ok_or_else(|| create_no_data_error::<T>(node))
    }

    /// Makes [`Self::clone_subtree`] clone values of this type. It skips all other types.
    pub fn allow_cloning<T: Any + Send + Sync + Clone>(&mut self) {
        self.content.data.table().clone = Some(T::clone);
    }

    /// Each node that has a value of this type, with that value.
    pub fn each_data<T: Any>(&self) -> impl Iterator<Item = (NodeId, &T)> {
        let entries = self.content.data.values().map_or_default(NodeMap::entries);
        entries.iter().map(|(slot, value)| (self.id(*slot), value))
    }

    /// As [`Self::each_data`], to change the values.
    pub fn each_data_mut<T: Any + Send + Sync>(&mut self) -> impl Iterator<Item = (NodeId, &mut T)> {
        let slots = self.tree.slots();
        self.content.data.table().values.entries_mut().iter_mut().map(|(slot, value)| (slots.id(*slot), value))
    }

    /// Calls `visit` to edit each value of this type together with its node's transform, as
    /// [`Self::visit_transforms`] does. Queue any other change through [`Edits`](crate::Edits).
    pub fn visit_data<T: Any + Send + Sync>(
        &mut self,
        mut visit: impl FnMut(NodeId, &mut T, &mut Transform),
    ) -> Result<(), SceneError> {
        let mut result = Ok(());
        for (slot, value) in self.content.data.table().values.entries_mut() {
            let (node, old) = (self.tree.slots().id(*slot), self.tree.transform(*slot));
            let mut new = old;
            visit(node, value, &mut new);
            match new.checked() {
                Ok(new) if new == old => {}
                Ok(new) => self.tree.edit(*slot, |locals, row| locals.set_transform(row, new)),
                Err(error) => result = result.and(Err(SceneError::from_bad_visit(node, error))),
            }
        }
        self.content.joints.constrain_edited(&mut self.tree);
        result
    }
}

fn create_no_data_error<T>(node: NodeId) -> SceneError {
    SceneError::NoData { node, type_name: std::any::type_name::<T>() }
}

impl Component for UserData {
    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        for (_, table) in &mut scene.content.data.0 {
            table.copy(original, copy);
        }
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        for (_, table) in &mut tables.content.data.0 {
            table.remove(slot);
        }
    }
}
