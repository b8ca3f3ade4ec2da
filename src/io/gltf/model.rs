//! Remembers which part of a file became what in a scene.

use std::path::PathBuf;
use std::sync::Arc;

use super::source::SourceFile;
use crate::animation::Clip;
use crate::node::MeshId;
use crate::scene::MeshLease;
use crate::tree::NodeId;

/// What a glTF file became in a scene. Indices are positions in the file's own arrays.
///
/// The file's meshes and images stay in the scene while this lives, and after that while any node shows them.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) top: NodeId,
    pub(super) nodes: Vec<Option<NodeId>>,
    pub(super) cameras: Vec<Option<NodeId>>,
    pub(super) meshes: Vec<Option<MeshId>>,
    pub(super) _lease: Arc<MeshLease>,
    pub(super) animations: Vec<Clip>,
    pub(super) omitted: Vec<String>,
    pub(super) exposure: f32,
    pub(super) source_paths: Vec<PathBuf>,
    pub(super) source: Arc<SourceFile>,
}

impl Model {
    /// The group that holds all that was loaded. Move, clone or remove this.
    pub fn top(&self) -> NodeId {
        self.top
    }

    /// The node for each of the file's, or `None` for one outside the default scene.
    pub fn nodes(&self) -> &[Option<NodeId>] {
        &self.nodes
    }

    /// A node for each of the file's cameras, or `None` for one that the default scene does not place.
    pub fn cameras(&self) -> &[Option<NodeId>] {
        &self.cameras
    }

    /// The mesh for each of the file's, or `None` for one with nothing to draw. Primitives whose
    /// colour is animated apart from the first one's are meshes of their own.
    pub fn meshes(&self) -> &[Option<MeshId>] {
        &self.meshes
    }

    /// The file's animations, to [play](crate::Scene::play) on [`Self::top`] or on any copy of it.
    /// On a subtree from another load, they find their nodes by name.
    pub fn animations(&self) -> &[Clip] {
        &self.animations
    }

    /// The first animation with this name.
    pub fn animation(&self, name: &str) -> Option<&Clip> {
        self.animations.iter().find(|clip| clip.name() == Some(name))
    }

    /// What the file has that was not loaded, in words for a message: an optional extension, a second scene,
    /// an image that cannot be decoded, or non-finite normals, say. [`Saver::like`](super::Saver::like) keeps them all.
    pub fn omitted(&self) -> &[String] {
        &self.omitted
    }

    /// The canonical paths of the file, unless it was a stream, and of each buffer and image file that was read with it.
    pub fn source_paths(&self) -> &[PathBuf] {
        &self.source_paths
    }

    /// The file's notice of copyright, if it has one.
    pub fn copyright(&self) -> Option<&str> {
        self.source.document.asset.as_ref()?.copyright.as_deref()
    }

    /// The [exposure](crate::Scene::set_exposure) that suits the file's lights. It is below 1 where they would
    /// overexpose the image, as the physical candelas and lux that Blender writes do.
    pub fn exposure(&self) -> f32 {
        self.exposure
    }
}
