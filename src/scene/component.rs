//! The trait for per-node data other than the transform, and the one list of its implementations.
//!
//! To add a node attribute: add its table to [`Content`], implement [`Component`] for it, and add it to the list below.
//! Dispatch is static, so an empty table costs a removal or a copy one branch.

use foldhash::HashMap;

use super::Scene;
use super::behaviours::Behaviours;
use super::content::Content;
use super::data::UserData;
use super::error::SceneError;
use super::identity::Identities;
use super::labels::LabelTable;
use super::meshes::Meshes;
use super::players::Players;
use super::render_attributes::RenderAttributes;
use crate::math::Inherit;
use crate::node::{Billboard, DeformationTable, Extras, JointTable, KindTables, Layering, MaterialId};
use crate::tree::{NodeId, Slot, Slots};

/// The life cycle of one kind of per-node data.
pub(super) trait Component {
    /// Checks its part of a node's description, before anything is stored.
    #[inline]
    fn validate(_scene: &Scene, _extras: &Extras) -> Result<(), SceneError> {
        Ok(())
    }

    /// Moves its part of a validated description to the new node at `slot`.
    #[inline]
    fn store(_scene: &mut Scene, _slot: Slot, _extras: &mut Extras) {}

    /// Copies the data of `original` to the new node at `copy`, and passes each handle in it through `remap`.
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, remap: &mut NodeRemap<'_>);

    /// Drops the data of a removed node, so that the next node in `slot` does not inherit it.
    fn remove_node(tables: &mut Tables<'_>, slot: Slot);
}

/// Runs each method for every component in the list, in order.
pub(super) struct AllComponents;

macro_rules! list_components {
    ($($component:ty),*) => {
        impl Component for AllComponents {
            fn validate(scene: &Scene, extras: &Extras) -> Result<(), SceneError> {
                $(<$component as Component>::validate(scene, extras)?;)*
                Ok(())
            }

            fn store(scene: &mut Scene, slot: Slot, extras: &mut Extras) {
                $(<$component as Component>::store(scene, slot, extras);)*
            }

            #[inline]
            fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, remap: &mut NodeRemap<'_>) {
                $(<$component as Component>::copy_node(scene, original, copy, remap);)*
            }

            #[inline]
            fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
                $(<$component as Component>::remove_node(tables, slot);)*
            }
        }
    };
}

list_components!(
    KindTables,
    RenderAttributes,
    Billboard,
    MaterialId,
    Identities,
    LabelTable,
    Inherit,
    JointTable,
    Layering,
    DeformationTable,
    Players,
    Behaviours,
    UserData
);

/// The parts of a scene that can be edited while its tree is removing nodes.
pub(super) struct Tables<'a> {
    pub content: &'a mut Content,
    pub attributes: &'a mut RenderAttributes,
    pub meshes: &'a mut Meshes,
}

/// Maps each node of a cloned subtree to its copy.
pub(super) struct NodeRemap<'a> {
    originals_and_copies: &'a [(Slot, Slot)],
    /// Built on first use, since most subtrees hold no handles.
    copies: Option<HashMap<NodeId, NodeId>>,
}

impl<'a> NodeRemap<'a> {
    pub fn new(originals_and_copies: &'a [(Slot, Slot)]) -> Self {
        Self { originals_and_copies, copies: None }
    }

    /// Replaces `node` by its copy, unless it is outside the subtree.
    pub fn apply(&mut self, slots: &Slots, node: &mut NodeId) {
        let pairs = self.originals_and_copies.iter().map(|&(original, copy)| (slots.id(original), slots.id(copy)));
        if let Some(&copy) = self.copies.get_or_insert_with(|| pairs.collect()).get(node) {
            *node = copy;
        }
    }
}
