//! Which node shows in each pixel, and how far away.

use super::BatchImages;
use crate::scene::Scene;
use crate::tree::NodeId;
use crate::visibility::CameraMatrices;

/// An id image and a depth image, from [`Renderer::survey`](crate::Renderer::survey). Both run row by row from the top.
///
/// Each pixel has what is nearest at its centre. Blended surfaces count unless they are nearly clear,
/// and particles, canvases and [annotations](Scene::set_annotation) do not.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias("depth_image", "segmentation"))]
pub struct Survey {
    camera: CameraMatrices,
    ids: Vec<u32>,
    depths: Vec<f32>,
    /// Ascending.
    nodes: Vec<(u32, NodeId)>,
}

impl Survey {
    /// Width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.camera.size
    }

    /// The pose and the projection with which it was drawn.
    pub fn camera(&self) -> &CameraMatrices {
        &self.camera
    }

    /// 0 for nothing, and else the node's [segmentation id](Scene::segmentation_id), which is the same in every frame.
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The distance from the camera along its axis, or infinity for nothing.
    pub fn depths(&self) -> &[f32] {
        &self.depths
    }

    /// Each id that shows, in ascending order, with its node. For an id that was set on several subtrees, that is
    /// the root of one of them.
    pub fn nodes(&self) -> &[(u32, NodeId)] {
        &self.nodes
    }

    /// From a batch of one camera, which has just drawn `scene`.
    pub(super) fn new(scene: &Scene, BatchImages { cameras, ids, depths, .. }: BatchImages) -> Self {
        let seen_ids = ids.chunk_by(|a, b| a == b).map(|run| run[0]).collect();
        Self { camera: cameras[0], nodes: scene.snapshot().find_segmentation_nodes(&seen_ids), ids, depths }
    }
}
