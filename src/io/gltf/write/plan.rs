//! Decides which nodes go into the file, and at which indices.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;

use super::base::NodeState;
use super::bindings::{Animated, Bindings, NodeAnimation, find_original};
use super::generated::{self, MergedChildren};
use super::schema::Whole;
use super::skin::SavedSkin;
use super::source::{Role, SourceNode};
use super::{Model, Unsupported, pose, unsupported};
use crate::math::Color;
use crate::node::Kind;
use crate::scene::{Scene, SceneError, Snapshot};
use crate::tree::NodeId;

pub(super) struct Entry<'a> {
    pub node: NodeId,
    /// An index into the entries.
    pub parent: Option<usize>,
    /// The index of the first entry after its descendants.
    subtree_end: u32,
    /// Its own and its ancestors', with their opacity.
    pub tint: Color,
    pub animation: NodeAnimation,
    pub source: Option<&'a SourceNode>,
    /// Whether it has a shear that its source's `matrix` does not express.
    pub has_new_shear: bool,
    /// Whether the load of the model whose document is being edited spawned it.
    pub is_original: bool,
    /// Whether it is a generated child that its parent's glTF node expresses.
    pub is_merged: bool,
    pub merged_children: Option<Box<MergedChildren>>,
    /// Its index in the file. There is none for a merged child, or for a top that becomes the file's scene.
    pub index: Option<Whole>,
    /// The index of the node that takes its pose: the same, or that of a parent that is added for the purpose.
    pub pose_index: Option<Whole>,
}

impl<'a> Entry<'a> {
    /// Its origin, if that is a node of a file and not a generated child.
    pub fn get_source_node(&self) -> Option<&'a SourceNode> {
        self.source.filter(|source| matches!(source.role, Role::Node { .. }))
    }

    /// The index of the node of the edited document that it replaces.
    pub fn get_base_index(&self) -> Option<usize> {
        self.get_source_node().filter(|_| self.is_original).map(|source| source.index)
    }
}

#[derive(Default)]
pub(super) struct Plan<'a> {
    /// Depth first from the top, unless that is left out.
    pub entries: Vec<Entry<'a>>,
    /// By [`NodeId::index`]. Those of nodes that are not saved are 0.
    entry_indices: Vec<u32>,
    /// Each with the index of its entry.
    skins: Vec<(usize, SavedSkin<'a>)>,
    /// The indices of the entries that a load generated as children of a file's node.
    generated_children: Vec<usize>,
    /// The number of the file's nodes.
    pub node_count: usize,
}

impl<'a> Plan<'a> {
    pub fn new(
        scene: &'a Scene,
        top: NodeId,
        bindings: &Bindings,
        model: Option<&Model>,
    ) -> Result<(Self, Vec<Unsupported>), SceneError> {
        let mut rejected = BTreeMap::new();
        // Leaving out a joint takes its skins along, and beneath those there may be further joints.
        let (mut plan, joints) = loop {
            let plan = Self::collect_entries(scene, top, bindings, model, &mut rejected)?;
            let rejected_count = rejected.len();
            let mut all_joints = HashSet::default();
            for (index, skin) in &plan.skins {
                if let Some(feature) = unsupported::find_skin_feature(skin, |joint| plan.get_entry(joint).is_some()) {
                    rejected.insert(plan.entries[*index].node, feature);
                }
                all_joints.extend(skin.iter_joints());
            }
            if rejected.len() == rejected_count {
                break (plan, all_joints);
            }
        };
        generated::merge_children(scene, &mut plan.entries, &plan.generated_children, &joints)?;
        let unsupported = rejected.into_iter().map(|(node, feature)| Unsupported::new(scene, node, feature));
        Ok((plan, unsupported.collect::<Result<_, _>>()?))
    }

    /// Walks the subtree, adds its unsupported nodes to `rejected`, and leaves out all at or beneath a rejected node.
    fn collect_entries(
        scene: &'a Scene,
        top: NodeId,
        bindings: &Bindings,
        model: Option<&Model>,
        rejected: &mut BTreeMap<NodeId, &'static str>,
    ) -> Result<Self, SceneError> {
        let mut plan = Self::default();
        // The entry of each ancestor, by depth, as far as they are saved.
        let mut ancestors = Vec::new();
        let mut nodes = std::iter::once((top, 0)).chain(scene.descendants_with_depth(top)?).peekable();
        let mut batch = Vec::new();
        while nodes.peek().is_some() {
            batch.extend(nodes.by_ref().take(Snapshot::PREFETCH_NODE_COUNT));
            scene.snapshot().prefetch_styles(batch.iter().map(|&(node, _)| node));
            scene.snapshot().prefetch_transforms(batch.iter().map(|&(node, _)| node));
            for (node, depth) in batch.drain(..) {
                plan.close_subtrees(&mut ancestors, depth);
                let parent = ancestors.last().copied().filter(|_| ancestors.len() == depth);
                let entry = plan.create_entry(scene, node, parent, bindings, model)?;
                if let Some(feature) = unsupported::find_node_feature(scene, &entry)? {
                    rejected.insert(node, feature);
                }
                if ancestors.len() == depth && !rejected.contains_key(&node) {
                    ancestors.push(plan.entries.len());
                    plan.push(entry, SavedSkin::of(scene, node)?);
                }
            }
        }
        plan.close_subtrees(&mut ancestors, 0);
        Ok(plan)
    }

    /// Removes the `ancestors` at `depth` and below, whose descendants have all been pushed.
    fn close_subtrees(&mut self, ancestors: &mut Vec<usize>, depth: usize) {
        for index in ancestors.drain(depth.min(ancestors.len())..) {
            self.entries[index].subtree_end = self.entries.len() as u32;
        }
    }

    fn find_entry_index(&self, node: NodeId) -> Option<usize> {
        let index = *self.entry_indices.get(node.index())? as usize;
        (self.entries[index].node == node).then_some(index)
    }

    pub fn get_entry(&self, node: NodeId) -> Option<&Entry<'a>> {
        self.find_entry_index(node).map(|index| &self.entries[index])
    }

    /// The file's indices of the children of the entry at `parent`.
    pub fn iter_child_indices(&self, parent: usize) -> impl Iterator<Item = Whole> {
        let subtree = &self.entries[..self.entries[parent].subtree_end as usize];
        let children = std::iter::successors(subtree.get(parent + 1), |child| subtree.get(child.subtree_end as usize));
        children.filter_map(|child| child.pose_index)
    }

    fn create_entry(
        &self,
        scene: &'a Scene,
        node: NodeId,
        parent: Option<usize>,
        bindings: &Bindings,
        model: Option<&Model>,
    ) -> Result<Entry<'a>, SceneError> {
        let fade = Color::WHITE.with_alpha(scene.opacity(node)?.clamp(0.0, 1.0));
        let mut entry = Entry {
            node,
            parent,
            subtree_end: 0,
            tint: parent.map_or(Color::WHITE, |parent| self.entries[parent].tint) * scene.tint(node)? * fade,
            animation: bindings.get_animation(node),
            source: scene.data::<Arc<SourceNode>>(node).ok().map(Arc::as_ref),
            has_new_shear: false,
            is_original: model.is_some() && find_original(scene, node, model).is_some(),
            is_merged: false,
            merged_children: None,
            index: None,
            pose_index: None,
        };
        entry.has_new_shear = pose::is_sheared(scene, node)? && !pose::keeps_source_pose(scene, &entry)?;
        Ok(entry)
    }

    fn push(&mut self, entry: Entry<'a>, skin: Option<SavedSkin<'a>>) {
        let index = self.entries.len();
        self.skins.extend(skin.map(|skin| (index, skin)));
        if entry.source.is_some() && entry.get_source_node().is_none() {
            self.generated_children.push(index);
        }
        self.entry_indices.resize(self.entry_indices.len().max(entry.node.index() + 1), 0);
        self.entry_indices[entry.node.index()] = index as u32;
        self.entries.push(entry);
    }

    pub fn get_source_node_states(&self, model: &Model) -> Vec<NodeState> {
        let get_state = |node: &Option<NodeId>| match node.map(|node| self.get_entry(node)) {
            None => NodeState::NotLoaded,
            Some(None) => NodeState::Removed,
            Some(Some(_)) => NodeState::Saved,
        };
        model.nodes.iter().map(get_state).collect()
    }

    /// Nodes of the edited document get their `base_indices`. Others follow its `base_count`, and then added parents.
    pub fn assign_indices(
        &mut self,
        scene: &Scene,
        base_indices: &[Option<Whole>],
        base_count: usize,
    ) -> Result<(), SceneError> {
        let first = usize::from(!self.entries.is_empty() && self.is_top_bare(scene)?);
        let mut new_indices = (base_count..).map(Whole);
        let mut added_parents = Vec::new();
        for entry in self.entries[first..].iter_mut().filter(|entry| !entry.is_merged) {
            entry.index = entry.get_base_index().map_or_else(|| new_indices.next(), |index| base_indices[index]);
            entry.pose_index = entry.index;
            if pose::needs_parent(scene, entry)? {
                added_parents.push(&mut entry.pose_index);
            }
        }
        for pose_index in added_parents {
            *pose_index = new_indices.next();
        }
        self.node_count = new_indices.next().map_or(0, |next| next.0);
        Ok(())
    }

    /// Whether the top does nothing but hold its children. A skin's joints must have a node above them all.
    fn is_top_bare(&self, scene: &Scene) -> Result<bool, SceneError> {
        let top = &self.entries[0];
        let is_bare = top.animation.by_any_channel == Animated::default()
            && scene.matrix(top.node)? == glam::Affine3A::IDENTITY
            && scene.kind(top.node)? == Kind::Group
            && scene.visible(top.node)?
            && top.get_base_index().is_none()
            && top.merged_children.is_none();
        if !is_bare || self.skins.is_empty() {
            return Ok(is_bare);
        }
        // For each entry, the child of the top that it is or lies under.
        let mut branches = vec![0; self.entries.len()];
        for (index, entry) in self.entries.iter().enumerate() {
            branches[index] = entry.parent.filter(|&parent| parent != 0).map_or(index, |parent| branches[parent]);
        }
        for (index, skin) in &self.skins {
            let find_branch = |joint| Some(branches[self.find_entry_index(joint)?]);
            let joint_branches: Vec<_> = skin.iter_joints().filter_map(find_branch).collect();
            // A document that has no common root of its own is kept as it is.
            let is_as_loaded = skin.skin.skeleton == Some(top.node) && self.entries[*index].is_original;
            if !is_as_loaded && joint_branches.iter().any(|&branch| branch == 0 || branch != joint_branches[0]) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
