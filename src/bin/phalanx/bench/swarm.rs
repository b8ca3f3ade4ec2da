//! A workload as a phalanx scene, built and moved through the public API.

use clap::ValueEnum;
use phalanx::glam::Quat;
use phalanx::{Keep, MeshId, Node, NodeId, Scene, SceneError, Subtree};
use serde::Serialize;

use super::workload::{Edits, Workload};

/// How every node is rotated. Other motions always go one handle at a time.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Variant {
    /// Scene::visit_transforms
    Visit,
    /// Scene::set_rotation in a loop
    Handles,
    /// Scene::set_rotations
    Slices,
}

/// The order in which the tree is put together.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Order {
    /// Each node is spawned under its parent
    Down,
    /// All nodes are spawned apart, then attached from the last to the first
    Up,
}

pub struct Swarm {
    pub scene: Scene,
    /// What each node shows, if anything.
    mesh: Option<MeshId>,
    pub ids: Vec<NodeId>,
    rotations: Vec<Quat>,
}

#[inline(always)]
fn describe_node(mesh: Option<MeshId>, workload: &Workload, node: usize, frame: usize) -> Node {
    let (position, rotation) = (workload.offsets[node], workload.rotation(node, frame));
    mesh.map_or_else(Node::group, Node::mesh).at(position).rotation(rotation)
}

impl Swarm {
    /// Adds the workload's nodes, the first of them under the scene's root.
    pub fn build(
        mut scene: Scene,
        mesh: Option<MeshId>,
        workload: &Workload,
        order: Order,
    ) -> Result<Self, SceneError> {
        let (root, nodes) = (scene.root(), workload.parents.len());
        let parent = |ids: &[NodeId], node: usize| if node == 0 { root } else { ids[workload.parents[node] as usize] };
        let mut ids = Vec::with_capacity(nodes);
        match order {
            Order::Down => {
                for node in 0..nodes {
                    ids.push(scene.spawn(parent(&ids, node), describe_node(mesh, workload, node, 0))?);
                }
            }
            Order::Up => {
                let mut subtrees = Vec::with_capacity(nodes);
                for node in 0..nodes {
                    subtrees.push(scene.spawn_detached(describe_node(mesh, workload, node, 0))?);
                }
                ids.extend(subtrees.iter().map(Subtree::top));
                for (node, subtree) in subtrees.into_iter().enumerate().rev() {
                    scene.attach(parent(&ids, node), subtree)?;
                }
            }
        }
        scene.update();
        Ok(Self { scene, mesh, ids, rotations: Vec::new() })
    }

    /// Nodes that something other than [`Self::edit`] moves.
    pub fn of(mut scene: Scene, ids: Vec<NodeId>) -> Self {
        scene.update();
        Self { scene, mesh: None, ids, rotations: Vec::new() }
    }

    pub fn edit(
        &mut self,
        workload: &Workload,
        edits: &Edits,
        variant: Variant,
        frame: usize,
    ) -> Result<(), SceneError> {
        if edits.rotate_all {
            self.rotate_all(workload, variant, frame)?;
        }
        for &node in &edits.rotate {
            self.scene.set_rotation(self.ids[node], workload.rotation(node, frame))?;
        }
        for &(node, parent) in &edits.reparent {
            self.scene.reparent(self.ids[node], self.ids[parent], Keep::Local)?;
        }
        for &(node, parent) in &edits.respawn {
            self.scene.remove(self.ids[node])?;
            self.ids[node] = self.scene.spawn(self.ids[parent], describe_node(self.mesh, workload, node, frame))?;
        }
        Ok(())
    }

    fn rotate_all(&mut self, workload: &Workload, variant: Variant, frame: usize) -> Result<(), SceneError> {
        match variant {
            Variant::Visit => {
                // The root, the camera and the light come first, and the workload counts up from there.
                let first = self.ids[0].index();
                self.scene.visit_transforms(|id, local| {
                    if let Some(node) = id.index().checked_sub(first) {
                        local.rotation = workload.rotation(node, frame);
                    }
                })
            }
            Variant::Handles => {
                let mut numbered = self.ids.iter().enumerate();
                numbered.try_for_each(|(node, &id)| self.scene.set_rotation(id, workload.rotation(node, frame)))
            }
            Variant::Slices => {
                self.rotations.clear();
                self.rotations.extend((0..self.ids.len()).map(|node| workload.rotation(node, frame)));
                self.scene.set_rotations(&self.ids, &self.rotations)
            }
        }
    }

    /// The sum of every world translation, and that of the nine other entries.
    pub fn compute_checksums(&self) -> Result<[f64; 2], SceneError> {
        self.ids.iter().try_fold([0.0; 2], |[translations, bases], &id| {
            let entries = self.scene.world(id)?.to_cols_array().map(f64::from);
            Ok([translations + entries[9..].iter().sum::<f64>(), bases + entries[..9].iter().sum::<f64>()])
        })
    }
}
