//! Finding nodes by name, id and tag.

use super::ancestry::Ancestry;
use super::{Scene, SceneError};
use crate::node::Tags;
use crate::tree::NodeId;

/// # Finding nodes
impl Scene {
    /// The first node with this name, depth first from `root` itself.
    pub fn find(&self, root: NodeId, name: &str) -> Result<NodeId, SceneError> {
        self.find_all(root, name)?.next().ok_or_else(|| SceneError::NotFound { top: root, name: name.into() })
    }

    /// The first node that a path such as `"body/door/handle"` leads to: each name is that of a
    /// child of the node before, starting with a child of `root`.
    pub fn find_path(&self, root: NodeId, path: &str) -> Result<NodeId, SceneError> {
        let mut matches = vec![self.slot(root)?];
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let children = matches.iter().flat_map(|&slot| self.tree.slots().children(slot));
            matches = children.filter(|&child| self.get_name(child) == Some(name)).collect();
        }
        matches.first().map(|&slot| self.id(slot)).ok_or_else(|| SceneError::NotFound { top: root, name: path.into() })
    }

    /// The node that has this [user id](Self::set_user_id). O(1).
    pub fn find_user_id(&self, id: u64) -> Option<NodeId> {
        self.content.identities.by_user_id.get(&id).map(|&slot| self.id(slot))
    }

    /// Every attached node that has any of `tags`, in unspecified order. It looks only at tagged nodes.
    pub fn tagged(&self, tags: Tags) -> impl Iterator<Item = NodeId> {
        let mut ancestry = Ancestry::new(self.tree.slots());
        let matching = self.content.identities.tags.entries().iter().filter(move |(_, own)| own.matches(tags));
        matching.filter(move |&&(slot, _)| ancestry.depth(slot).is_some()).map(|&(slot, _)| self.id(slot))
    }

    /// Runs `action` for each of the [tagged](Self::tagged) nodes, until it fails. It may edit the
    /// scene freely: nodes that it removes are skipped, and those that it adds are not visited.
    pub fn broadcast(
        &mut self,
        tags: Tags,
        mut action: impl FnMut(&mut Self, NodeId) -> Result<(), SceneError>,
    ) -> Result<(), SceneError> {
        let nodes: Vec<_> = self.tagged(tags).collect();
        nodes.into_iter().try_for_each(|node| if self.contains(node) { action(self, node) } else { Ok(()) })
    }
}
