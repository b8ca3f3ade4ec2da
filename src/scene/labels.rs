//! What subtrees mean to cameras: segmentation ids, annotations, partitions, and what a camera leaves out.

use foldhash::HashSet;

use super::component::{Component, NodeRemap, Tables};
use super::table::SlotTable;
use super::{Scene, SceneError, Snapshot};
use crate::error::InvalidValue;
use crate::node::Camera;
use crate::tree::{NodeId, NodeMap, Slot};

/// The default ids of reused slots start here, past those of all new slots.
const FIRST_RENEWED_ID: u32 = Scene::MAX_NODES as u32 + 1;

/// Set in a default id that would otherwise equal an assigned one.
const DISPLACED_BIT: u32 = Scene::MAX_SEGMENTATION_ID + 1;

/// A node's own labels, or with [`Self::inherit`] those in effect for it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Labels {
    pub segmentation_id: Option<u32>,
    /// The root of its partition.
    pub partition: Option<Slot>,
    pub is_annotation: bool,
}

impl Labels {
    #[inline]
    pub(super) fn inherit(self, parent: Self) -> Self {
        Self {
            segmentation_id: self.segmentation_id.or(parent.segmentation_id),
            partition: self.partition.or(parent.partition),
            is_annotation: self.is_annotation || parent.is_annotation,
        }
    }
}

/// Which nodes a camera sees.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct CameraScope {
    pub partition: Option<Slot>,
    /// The root of a subtree that it does not draw.
    pub excluded: Option<Slot>,
}

#[derive(Debug, Default)]
pub(super) struct LabelTable {
    pub by_node: NodeMap<Labels>,
    /// By camera.
    exclusions: NodeMap<NodeId>,
    /// Every id that has been assigned, in use or not, so that a default id changes at most once.
    assigned_ids: HashSet<u32>,
    /// The default id of each slot that has been freed, or 0.
    renewed_ids: SlotTable<u32>,
    renewal_count: u32,
}

impl LabelTable {
    #[inline]
    fn get_default_id(&self, slot: Slot) -> u32 {
        let id = (*self.renewed_ids.get(slot)).max(slot.index() as u32 + 1);
        if !self.assigned_ids.is_empty() && self.assigned_ids.contains(&id) { id | DISPLACED_BIT } else { id }
    }
}

/// # Segmentation and partitions
impl Scene {
    /// The greatest id that [`Self::set_segmentation_id`] accepts.
    pub const MAX_SEGMENTATION_ID: u32 = (1 << 31) - 1;

    /// The value that an id image holds for the node: that which was set on it or on its nearest ancestor, or else its
    /// default id. O(depth).
    ///
    /// No other node of the scene has had that default id, until 1.8 billion nodes have been removed. It is one more
    /// than the node's [index](NodeId::index), unless an earlier node had that index or that value has been set as an id.
    pub fn segmentation_id(&self, node: NodeId) -> Result<u32, SceneError> {
        let slot = self.slot(node)?;
        Ok(self.resolve_labels(slot).segmentation_id.unwrap_or_else(|| self.content.labels.get_default_id(slot)))
    }

    /// Gives the node and its descendants one value in id images, as for a vehicle or a class. Several subtrees may
    /// have the same. With 0 they count as background there, and still have depth. `None` restores the default.
    ///
    /// The scene keeps each distinct id that has been set, at about 10 bytes each.
    #[doc(alias("mask", "class", "instance_id"))]
    pub fn set_segmentation_id(&mut self, node: NodeId, id: impl Into<Option<u32>>) -> Result<(), SceneError> {
        let (slot, id) = (self.slot(node)?, id.into());
        if let Some(id) = id.filter(|&id| id > Self::MAX_SEGMENTATION_ID) {
            return Err(InvalidValue::new("id", id, "an id below 2^31").into());
        }
        self.content.labels.assigned_ids.extend(id);
        self.edit_labels(slot, |labels| labels.segmentation_id = id);
        Ok(())
    }

    /// Whether the node itself is marked as an annotation.
    pub fn is_annotation(&self, node: NodeId) -> Result<bool, SceneError> {
        Ok(self.get_own_labels(self.slot(node)?).is_annotation)
    }

    /// Keeps the node and its descendants out of depth, id and normal images. They still show in colour.
    pub fn set_annotation(&mut self, node: NodeId, is_annotation: bool) -> Result<(), SceneError> {
        self.edit_labels(self.slot(node)?, |labels| labels.is_annotation = is_annotation);
        Ok(())
    }

    /// Whether the node is the root of a partition.
    pub fn is_partition(&self, node: NodeId) -> Result<bool, SceneError> {
        Ok(self.get_own_labels(self.slot(node)?).partition.is_some())
    }

    /// Makes the node's subtree a world of its own, so that many can overlap.
    ///
    /// A camera in it sees, and is lit by, only that subtree and the nodes that are in no partition. A camera in no
    /// partition sees all. A node belongs to the nearest partition at or above it.
    #[doc(alias("world", "environment", "layer"))]
    pub fn set_partition(&mut self, node: NodeId, is_partition: bool) -> Result<(), SceneError> {
        let slot = self.slot(node)?;
        self.edit_labels(slot, |labels| labels.partition = is_partition.then_some(slot));
        Ok(())
    }

    /// The root of the subtree that `camera` leaves out, unless there is none or it has been removed.
    pub fn excluded_subtree(&self, camera: NodeId) -> Result<Option<NodeId>, SceneError> {
        Ok(self.content.labels.exclusions.get(self.slot(camera)?).copied().filter(|&root| self.contains(root)))
    }

    /// Hides a subtree from one camera, such as the vehicle that carries it. Its lights and its shadows remain.
    pub fn set_excluded_subtree(&mut self, camera: NodeId, root: impl Into<Option<NodeId>>) -> Result<(), SceneError> {
        let root = root.into();
        self.get::<Camera>(camera)?;
        root.map(|root| self.slot(root)).transpose()?;
        self.content.labels.exclusions.set(Slot::of_checked(camera), root);
        Ok(())
    }
}

impl Scene {
    fn get_own_labels(&self, slot: Slot) -> Labels {
        self.content.labels.by_node.get(slot).copied().unwrap_or_default()
    }

    /// It needs no update.
    fn resolve_labels(&self, slot: Slot) -> Labels {
        let first = (!self.content.labels.by_node.is_empty()).then_some(slot);
        let path = std::iter::successors(first, |&slot| self.tree.slots().parent(slot));
        path.fold(Labels::default(), |labels, slot| labels.inherit(self.get_own_labels(slot)))
    }

    fn edit_labels(&mut self, slot: Slot, edit: impl FnOnce(&mut Labels)) {
        let mut labels = self.get_own_labels(slot);
        edit(&mut labels);
        self.content.labels.by_node.set(slot, Some(labels).filter(|&labels| labels != Labels::default()));
        self.tree.mark_attributes_dirty(slot);
    }
}

impl Snapshot {
    /// As of the last update.
    #[inline]
    pub fn get_row_labels(&self, row: usize) -> Labels {
        self.attributes.labels().get(row).copied().unwrap_or_default()
    }

    /// Whether any row can have other labels than the default.
    pub fn has_labels(&self) -> bool {
        !self.attributes.labels().is_empty()
    }

    /// Changes whenever a default id may have.
    pub fn count_assigned_ids(&self) -> usize {
        self.content.labels.assigned_ids.len()
    }

    /// As of the last update.
    #[inline]
    pub fn get_row_segmentation_id(&self, row: usize) -> u32 {
        let get_default = || self.content.labels.get_default_id(self.get_row_slot(row));
        self.get_row_labels(row).segmentation_id.unwrap_or_else(get_default)
    }

    pub fn find_camera_scope(&self, camera: NodeId) -> Result<CameraScope, SceneError> {
        let excluded = self.excluded_subtree(camera)?.map(Slot::of_checked);
        Ok(CameraScope { partition: self.resolve_labels(Slot::of_checked(camera)).partition, excluded })
    }

    /// Each of `ids`, which an id image has shown since the last edit, with its node, in ascending order. For an
    /// assigned id, that is the node of least index among those that it is set on.
    pub fn find_segmentation_nodes(&self, ids: &HashSet<u32>) -> Vec<(u32, NodeId)> {
        let table = &self.content.labels;
        let new_slots = ids.iter().filter_map(|id| (id & !DISPLACED_BIT).checked_sub(1)).map(Slot::at);
        let new_slots = new_slots.filter(|slot| slot.index() < Scene::MAX_NODES);
        let reused_slots = table.renewed_ids.iter().filter(|&(_, &id)| id != 0).map(|(slot, _)| slot);
        let defaults = new_slots.chain(reused_slots).map(|slot| (table.get_default_id(slot), slot));
        let assigned = table.by_node.entries().iter().filter_map(|&(slot, it)| Some((it.segmentation_id?, slot)));
        let mut owners: Vec<_> = defaults.chain(assigned).filter(|(id, _)| *id != 0 && ids.contains(id)).collect();
        owners.sort_unstable();
        owners.dedup_by_key(|(id, _)| *id);
        owners.into_iter().map(|(id, slot)| (id, self.slots().id(slot))).collect()
    }
}

impl Component for LabelTable {
    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, remap: &mut NodeRemap<'_>) {
        if let Some(labels) = scene.content.labels.by_node.copy(original, copy) {
            labels.partition = labels.partition.and(Some(copy));
        }
        if let Some(root) = scene.content.labels.exclusions.copy(original, copy) {
            remap.apply(scene.tree.slots(), root);
        }
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        let table = &mut tables.content.labels;
        table.by_node.remove(slot);
        table.exclusions.remove(slot);
        *table.renewed_ids.get_mut(slot) = FIRST_RENEWED_ID + table.renewal_count;
        table.renewal_count = (table.renewal_count + 1) % (DISPLACED_BIT - FIRST_RENEWED_ID);
    }
}
