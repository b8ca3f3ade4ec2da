//! Ownership of detached nodes, and of a file's meshes, by tokens that tell the scene when they are dropped.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, PoisonError};

use super::SceneError;
use crate::node::MeshId;
use crate::tree::NodeId;

/// Owns a subtree that has no parent.
///
/// Its nodes stay in their scene, keep their handles and can be edited, but are not drawn. Pass
/// it to [`Scene::attach`](crate::Scene::attach), or drop it: the next update then removes them.
#[derive(Debug)]
#[must_use = "dropping a Subtree removes its nodes"]
pub struct Subtree {
    top: NodeId,
    on_drop: Option<Sender<DroppedResource>>,
}

impl Subtree {
    /// The subtree's root node.
    pub fn top(&self) -> NodeId {
        self.top
    }

    /// Gives up ownership without removing the nodes.
    pub(super) fn release(mut self) {
        self.on_drop = None;
    }
}

impl Drop for Subtree {
    fn drop(&mut self) {
        if let Some(scene) = &self.on_drop {
            // If the scene was dropped, so were the nodes.
            _ = scene.send(DroppedResource::Subtree(self.top));
        }
    }
}

/// A rejected [`Scene::attach`](crate::Scene::attach), which returns the subtree.
#[derive(Debug, thiserror::Error)]
#[error("cannot attach the subtree of node {}", subtree.top)]
#[non_exhaustive]
pub struct AttachError {
    /// Why it was rejected.
    #[source]
    pub cause: SceneError,
    /// The subtree, still whole and detached.
    pub subtree: Subtree,
}

impl From<AttachError> for SceneError {
    fn from(error: AttachError) -> Self {
        error.cause
    }
}

/// Keeps meshes in their scene. Once it is dropped, each is freed as soon as no node uses it.
#[cfg(feature = "gltf")]
#[derive(Debug)]
pub(crate) struct MeshLease(Vec<MeshId>, Sender<DroppedResource>);

#[cfg(feature = "gltf")]
impl MeshLease {
    pub fn new(scene: &super::Scene, meshes: Vec<MeshId>) -> Self {
        Self(meshes, scene.dropped.sender.clone())
    }
}

#[cfg(feature = "gltf")]
impl Drop for MeshLease {
    fn drop(&mut self) {
        self.0.iter().for_each(|&mesh| _ = self.1.send(DroppedResource::Mesh(mesh)));
    }
}

pub(super) enum DroppedResource {
    Subtree(NodeId),
    #[cfg_attr(not(feature = "gltf"), expect(dead_code, reason = "only a file's meshes are leased"))]
    Mesh(MeshId),
}

/// The resources whose tokens have been dropped.
#[derive(Debug)]
pub(super) struct DropQueue {
    sender: Sender<DroppedResource>,
    /// Never locked: the mutex only lets a scene be shared between threads.
    receiver: Mutex<Receiver<DroppedResource>>,
}

impl DropQueue {
    pub fn new() -> Self {
        let (sender, receiver) = channel();
        Self { sender, receiver: Mutex::new(receiver) }
    }

    pub fn token(&self, top: NodeId) -> Subtree {
        Subtree { top, on_drop: Some(self.sender.clone()) }
    }

    pub fn pop(&mut self) -> Option<DroppedResource> {
        self.receiver.get_mut().unwrap_or_else(PoisonError::into_inner).try_recv().ok()
    }
}
