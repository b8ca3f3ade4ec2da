//! Validates, stores, copies and removes all that a node has besides its transform.

use std::sync::Arc;

use super::behaviours::Behaviours;
use super::component::{AllComponents, Component, NodeRemap, Tables};
use super::data::UserData;
use super::error::require_finite;
use super::identity::Identities;
use super::labels::LabelTable;
use super::players::Players;
use super::render_attributes::Style;
use super::{Scene, SceneError};
use crate::node::{BillboardTable, DeformationTable, Extras, JointTable, Kind, KindTables, LayeringTable};
use crate::tree::Slot;

/// Side tables, so that a node pays only for what it has.
#[derive(Default)]
pub(super) struct Content {
    pub identities: Identities,
    pub labels: LabelTable,
    pub kinds: KindTables,
    pub billboards: BillboardTable,
    pub layerings: LayeringTable,
    pub joints: JointTable,
    pub deformations: DeformationTable,
    pub players: Players,
    pub behaviours: Behaviours,
    pub data: UserData,
}

impl Scene {
    #[inline(always)]
    pub(super) fn check_content(&self, kind: &Kind, style: Style, extras: Option<&Extras>) -> Result<(), SceneError> {
        require_finite(style.color.is_finite(), "color", style.color)?;
        require_finite(style.tint.is_finite(), "tint", style.tint)?;
        require_finite(style.opacity.is_finite(), "opacity", style.opacity)?;
        self.check_kind(kind)?;
        extras.map_or(Ok(()), |extras| AllComponents::validate(self, extras))
    }

    /// Fills in a new slot, with values that have been checked.
    #[inline(always)]
    pub(super) fn store_content(&mut self, slot: Slot, kind: Kind, name: Option<Arc<str>>, style: Style) {
        let style = style.with_mesh_use(self.store_kind(slot, kind));
        if style != Style::default() {
            self.edit_style(slot, |own| *own = style);
        }
        if name.is_some() {
            self.content.identities.names.replace(slot, name);
        }
    }

    /// As [`Self::store_content`], for many new slots.
    pub(super) fn store_shared_content(&mut self, slots: &[Slot], kind: &Kind, name: &Option<Arc<str>>, style: Style) {
        let Some((&first, rest)) = slots.split_first() else { return };
        if !matches!(kind, Kind::Group | Kind::Mesh(_)) {
            for &slot in slots {
                self.store_content(slot, kind.clone(), name.clone(), style);
            }
            return;
        }
        // A group or a mesh is only a style, so the first node's is copied. New rows are already marked as changed.
        self.store_content(first, kind.clone(), name.clone(), style);
        let style = *self.attributes.styles.get(first);
        if style != Style::default() {
            for &slot in rest {
                *self.attributes.styles.get_mut(slot) = style;
            }
            self.meshes.add_users(style.mesh, rest.len().cast_signed());
        }
        if name.is_some() {
            for &slot in rest {
                self.content.identities.names.replace(slot, name.clone());
            }
        }
    }

    pub(super) fn store_extras(&mut self, slot: Slot, mut extras: Extras) {
        AllComponents::store(self, slot, &mut extras);
    }

    /// Copies each original's components. A handle to one of the originals becomes a handle to its copy.
    pub(super) fn copy_content(&mut self, originals_and_copies: &[(Slot, Slot)]) {
        let mut remap = NodeRemap::new(originals_and_copies);
        for &(original, copy) in originals_and_copies {
            AllComponents::copy_node(self, original, copy, &mut remap);
        }
    }

    /// Removes the subtree of `root`, with its components.
    pub(super) fn destroy(&mut self, root: Slot) {
        let mut tables =
            Tables { content: &mut self.content, attributes: &mut self.attributes, meshes: &mut self.meshes };
        self.tree.remove(root, |slot| AllComponents::remove_node(&mut tables, slot));
    }
}
