//! A scene too simple to be wrong: a map of nodes, f64, and plain recursion.

use std::collections::BTreeMap;

use glam::{DAffine3, DMat3};

use crate::{Color, NodeId, Transform};

#[derive(Clone)]
pub struct ReferenceNode {
    pub parent: Option<NodeId>,
    pub children: Vec<NodeId>,
    pub transform: Transform,
    pub skew: DMat3,
    pub has_mesh: bool,
    pub tint: Color,
    pub visible: bool,
}

impl ReferenceNode {
    pub fn new(transform: Transform, has_mesh: bool) -> Self {
        let (children, skew) = (Vec::new(), DMat3::IDENTITY);
        Self { parent: None, children, transform, skew, has_mesh, tint: Color::WHITE, visible: true }
    }

    pub fn local(&self) -> DAffine3 {
        let Transform { position, rotation, scale, origin } = self.transform;
        DAffine3::from_rotation_translation(rotation.as_dquat().normalize(), position.as_dvec3())
            * DAffine3::from_mat3(self.skew)
            * DAffine3::from_scale(scale.as_dvec3())
            * DAffine3::from_translation(-origin.as_dvec3())
    }
}

pub struct ReferenceScene {
    pub root: NodeId,
    pub nodes: BTreeMap<NodeId, ReferenceNode>,
}

impl ReferenceScene {
    pub fn new(root: NodeId) -> Self {
        Self { root, nodes: [(root, ReferenceNode::new(Transform::IDENTITY, false))].into() }
    }

    pub fn node(&mut self, id: NodeId) -> &mut ReferenceNode {
        self.nodes.get_mut(&id).unwrap()
    }

    pub fn insert(&mut self, id: NodeId, parent: NodeId, node: ReferenceNode) {
        assert!(self.nodes.insert(id, ReferenceNode { parent: None, children: Vec::new(), ..node }).is_none());
        self.set_parent(id, Some(parent), None);
    }

    pub fn set_parent(&mut self, id: NodeId, parent: Option<NodeId>, before: Option<NodeId>) {
        if let Some(old) = std::mem::replace(&mut self.node(id).parent, parent) {
            self.node(old).children.retain(|&child| child != id);
        }
        if let Some(parent) = parent {
            let children = &mut self.node(parent).children;
            let index = before.and_then(|before| children.iter().position(|&child| child == before));
            children.insert(index.unwrap_or(children.len()), id);
        }
    }

    pub fn remove(&mut self, id: NodeId) {
        self.set_parent(id, None, None);
        self.subtree(id).iter().for_each(|id| _ = self.nodes.remove(id));
    }

    pub fn subtree(&self, id: NodeId) -> Vec<NodeId> {
        [id].into_iter().chain(self.nodes[&id].children.iter().flat_map(|&child| self.subtree(child))).collect()
    }

    pub fn is_within(&self, id: NodeId, root: NodeId) -> bool {
        id == root || self.nodes[&id].parent.is_some_and(|parent| self.is_within(parent, root))
    }

    pub fn world(&self, id: NodeId) -> DAffine3 {
        let node = &self.nodes[&id];
        node.parent.map_or(DAffine3::IDENTITY, |parent| self.world(parent)) * node.local()
    }

    /// The tint with those of all ancestors, or `None` if the node is hidden or detached.
    pub fn shown_tint(&self, id: NodeId) -> Option<Color> {
        let node = &self.nodes[&id];
        let above = node.parent.map_or((id == self.root).then_some(Color::WHITE), |parent| self.shown_tint(parent));
        above.filter(|_| node.visible).map(|above| above * node.tint)
    }
}
