//! The read-only interface through which culling, rendering, picking and saving access a scene's storage.

use std::collections::BTreeSet;
#[cfg(feature = "gltf")]
use std::hint::black_box;
use std::ops::Deref;
use std::sync::Mutex;

use bytemuck::TransparentWrapper;

use super::meshes::Meshes;
use super::render_attributes::Context;
use super::{BlockVersions, Environment, Scene, Version};
use crate::math::MatrixRows;
use crate::node::{Billboard, EmitterState, Kind, Layering, Terrain, TextLayout, Typesetter};
#[cfg(feature = "gltf")]
use crate::tree::NodeId;
use crate::tree::{NodeMap, Slot, Slots, Tree};

/// A borrowed scene, with its columns and tables. What is indexed by row is as of the last [update](Scene::update).
#[derive(TransparentWrapper)]
#[repr(transparent)]
pub(crate) struct Snapshot(Scene);

impl Scene {
    #[inline]
    pub(crate) fn snapshot(&self) -> &Snapshot {
        Snapshot::wrap_ref(self)
    }
}

impl Deref for Snapshot {
    type Target = Scene;

    #[inline]
    fn deref(&self) -> &Scene {
        &self.0
    }
}

/// The hierarchy and the transforms.
impl Snapshot {
    #[inline]
    pub fn tree(&self) -> &Tree {
        &self.tree
    }

    #[inline]
    pub fn slots(&self) -> &Slots {
        self.tree.slots()
    }

    /// The slot of the node in `row`.
    #[inline]
    pub fn get_row_slot(&self, row: usize) -> Slot {
        self.tree.layout.slot_of_row(row)
    }

    /// By row.
    #[inline]
    pub fn world_rows(&self) -> &[MatrixRows] {
        self.tree.worlds()
    }

    /// The last update that changed anything.
    #[inline]
    pub fn version(&self) -> Version {
        self.version
    }

    /// The last update that changed a world matrix in each block.
    #[inline]
    pub fn world_versions(&self) -> &BlockVersions {
        &self.world_versions
    }
}

/// What each row draws. These columns are empty in a scene of bare transforms.
impl Snapshot {
    /// The index of each row's mesh, or [`NO_MESH`](super::NO_MESH) unless it shows one instance.
    #[inline]
    pub fn mesh_rows(&self) -> &[u32] {
        &self.attributes.meshes
    }

    /// Each row's colour times all tints, as the GPU reads it. It is transparent if hidden.
    #[inline]
    pub fn color_rows(&self) -> &[[u16; 4]] {
        &self.attributes.colors
    }

    /// By row. It is empty until the scene has a LOD or a billboard.
    #[inline]
    pub fn context_rows(&self) -> &[Context] {
        self.attributes.contexts()
    }

    /// The last update that changed those three columns in each block.
    #[inline]
    pub fn attribute_versions(&self) -> &BlockVersions {
        &self.attributes.versions
    }

    /// The nearest billboard above the node in `slot`.
    #[inline]
    pub fn find_ancestor_billboard(&self, slot: Slot) -> Option<Slot> {
        self.context_rows().get(self.slots().row(self.slots().parent(slot)?))?.billboard
    }

    #[inline]
    pub fn is_row_shown(&self, row: usize) -> bool {
        self.attributes.is_shown(row)
    }

    /// The alpha of the row's own colour, and the product of its inherited alphas.
    #[inline]
    pub fn get_alphas(&self, slot: Slot, row: usize) -> (f32, f32) {
        self.attributes.get_alphas(slot, row)
    }

    /// The index of the mesh that a node shows, as one instance or as a template.
    #[inline]
    pub fn get_mesh_index(&self, slot: Slot) -> u32 {
        self.attributes.get_mesh_index(slot)
    }

    /// The mesh of a mesh node, with the materials that the node was given. The handle must not be exposed to users.
    #[cfg(feature = "gltf")]
    #[inline]
    pub fn get_drawn_mesh(&self, slot: Slot) -> Option<(crate::MeshId, &crate::Mesh)> {
        self.meshes.at(self.get_mesh_index(slot)).filter(|_| self.kinds().get(slot).is_none())
    }
}

/// Loads the data of nodes into the cache.
///
/// Depth-first order is random access to every table. A long loop body waits for each cache miss in turn, whereas these
/// loops are short enough for the processor to overlap many. They use plain loads, as `hint::prefetch_read` is unstable.
#[cfg(feature = "gltf")]
impl Snapshot {
    /// Few enough for their data to stay in the L1 cache.
    pub const PREFETCH_NODE_COUNT: usize = 64;

    /// The nodes must be alive.
    pub fn prefetch_styles(&self, nodes: impl Iterator<Item = NodeId>) {
        for slot in nodes.map(Slot::of_checked) {
            black_box((*self.attributes.styles.get(slot), self.slots().row(slot)));
        }
    }

    /// The nodes must be alive.
    pub fn prefetch_transforms(&self, nodes: impl Iterator<Item = NodeId>) {
        for slot in nodes.map(Slot::of_checked) {
            black_box(self.tree.transform(slot));
        }
    }

    /// The nodes must be alive.
    pub fn prefetch_names(&self, nodes: impl Iterator<Item = NodeId>) {
        for slot in nodes.map(Slot::of_checked) {
            black_box(self.get_name(slot).map(|name| (name.bytes().next(), name.bytes().next_back())));
        }
    }
}

/// The tables by slot, and what belongs to the whole scene.
impl Snapshot {
    #[inline]
    pub fn meshes(&self) -> &Meshes {
        &self.meshes
    }

    #[inline]
    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    /// Of every node but groups and meshes.
    #[inline]
    pub fn kinds(&self) -> &NodeMap<Kind> {
        &self.content.kinds.values
    }

    #[inline]
    pub fn billboards(&self) -> &NodeMap<Billboard> {
        &self.content.billboards
    }

    #[inline]
    pub fn emitters(&self) -> &NodeMap<EmitterState> {
        &self.content.kinds.emitters.states
    }

    pub fn terrains(&self) -> impl Iterator<Item = (Slot, &Terrain)> {
        self.content.kinds.iter_terrains()
    }

    pub fn canvases(&self) -> &BTreeSet<Slot> {
        &self.content.kinds.canvases
    }

    #[inline]
    pub fn text_layouts(&self) -> &NodeMap<TextLayout> {
        &self.content.kinds.texts.text_layouts
    }

    #[inline]
    pub fn layerings(&self) -> &NodeMap<Layering> {
        &self.content.layerings.by_node
    }

    pub fn typesetter(&self) -> &Mutex<Typesetter> {
        &self.content.kinds.texts.typesetter
    }
}
