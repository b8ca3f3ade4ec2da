//! The checked public API. It validates handles and values, and delegates to the tree and the tables.

mod ancestry;
mod appearance;
mod behaviours;
mod billboards;
mod bulk;
mod canvas;
mod clock;
mod component;
mod content;
mod data;
mod deformations;
mod dump;
mod edits;
mod emitters;
mod environment;
mod error;
mod hierarchy;
mod identity;
mod iterators;
mod joints;
mod kinds;
mod labels;
mod lights;
mod lod_error;
mod materials;
mod mesh_variants;
mod meshes;
mod players;
mod playing;
mod properties;
mod render_attributes;
mod samples;
mod search;
mod snapshot;
mod subtree;
mod table;
#[cfg(test)]
mod tests;
mod transforms;
mod versions;
mod visibility;
mod worlds;

use std::fmt;

pub use behaviours::Step;
pub use edits::Edits;
pub(crate) use environment::Environment;
pub use environment::{Background, Clouds, Sky};
pub use error::SceneError;
pub use hierarchy::Keep;
pub use iterators::{Ancestors, Children, Descendants, DescendantsWithDepth, NamedNodes};
pub(crate) use labels::CameraScope;
pub(crate) use render_attributes::NO_MESH;
pub(crate) use snapshot::Snapshot;
#[cfg(feature = "gltf")]
pub(crate) use subtree::MeshLease;
pub use subtree::{AttachError, Subtree};
pub(crate) use versions::{BlockVersions, Version};

use crate::error::InvalidValue;
use crate::tree::{NodeId, Slot, Tree, WriteIndex};

/// A tree of nodes, each with a transform relative to its parent, and the meshes that they show.
///
/// Nodes are described by a [`Node`](crate::Node) and accessed through [`NodeId`] handles. A call
/// that is [rejected](SceneError) leaves the scene as it was.
///
/// ```
/// use phalanx::{Node, Scene, glam::Vec3};
///
/// let mut scene = Scene::new();
/// let leader = scene.spawn(scene.root(), Node::group().at([10.0, 0.0, 0.0]))?;
/// let follower = scene.spawn(leader, Node::group().at([2.0, 0.0, 0.0]))?;
/// scene.translate(leader, [0.0, 5.0, 0.0])?;
/// assert_eq!(scene.world_position(follower)?, Vec3::new(12.0, 5.0, 0.0));
/// # Ok::<(), phalanx::SceneError>(())
/// ```
pub struct Scene {
    tree: Tree,
    meshes: meshes::Meshes,
    attributes: render_attributes::RenderAttributes,
    content: content::Content,
    environment: Environment,
    dropped: subtree::DropQueue,
    clock: clock::Clock,
    /// The last update that changed anything.
    version: Version,
    world_versions: BlockVersions,
    /// For the slice setters. Kept to save the allocation.
    write_index: WriteIndex<1>,
}

impl Scene {
    /// The maximum number of nodes that a scene holds. Rows, free ones included, are numbered in 32 bits.
    pub const MAX_NODES: usize = 1 << 28;

    /// A scene that holds only its root.
    pub fn new() -> Self {
        Self {
            tree: Tree::new(),
            meshes: meshes::Meshes::default(),
            attributes: render_attributes::RenderAttributes::new(),
            content: content::Content::default(),
            environment: Environment::default(),
            dropped: subtree::DropQueue::new(),
            clock: clock::Clock::default(),
            version: Version::default(),
            world_versions: BlockVersions::default(),
            write_index: WriteIndex::default(),
        }
    }

    /// The root node. It can be moved, tinted and hidden like any other.
    pub fn root(&self) -> NodeId {
        self.id(Slot::ROOT)
    }

    /// The number of nodes, counting the root and detached ones.
    #[inline]
    pub fn node_count(&self) -> usize {
        self.tree.slots().len()
    }

    /// Whether the handle names a live node of this scene.
    #[inline]
    pub fn contains(&self, node: NodeId) -> bool {
        self.tree.slots().resolve(node).is_some()
    }

    /// The handle whose [bits](NodeId::to_bits) these are.
    ///
    /// Fails with [`SceneError::Removed`] for a removed node, and with [`SceneError::Invalid`] for bits that this scene
    /// never issued. The bits hold only a hash of their scene: those of another scene name a live node of this one
    /// with a probability of about 2^-32.
    #[doc(alias = "from_bits")]
    pub fn node_from_bits(&self, bits: u64) -> Result<NodeId, SceneError> {
        let Some(node) = self.tree.slots().decode_id(bits) else {
            return Err(InvalidValue::new("bits", format_args!("{bits:#018x}"), "a handle from this scene").into());
        };
        self.slot(node)?;
        Ok(node)
    }

    /// Computes and stores every world matrix, visibility and tint that the edits since the last
    /// update affect. Its cost follows what changed.
    ///
    /// [`Renderer::render`](crate::Renderer::render) calls this. Call it yourself before reading
    /// many world transforms, which it makes a look-up each.
    pub fn update(&mut self) {
        self.free_dropped();
        if self.tree.is_stale() {
            self.content.kinds.update(&mut self.tree);
            self.version = self.version.next();
            self.tree.update(|block| self.world_versions.stamp(block, self.version));
            self.attributes.update(&mut self.tree.layout, &self.content, self.version);
        }
    }

    #[inline]
    pub(crate) fn slot(&self, node: NodeId) -> Result<Slot, SceneError> {
        let slots = self.tree.slots();
        let create_error =
            || if slots.has_issued(node) { SceneError::Removed(node) } else { SceneError::OtherScene(node) };
        slots.resolve(node).ok_or_else(create_error)
    }

    #[inline]
    fn id(&self, slot: Slot) -> NodeId {
        self.tree.slots().id(slot)
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Scene {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scene").field("nodes", &self.node_count()).finish_non_exhaustive()
    }
}
