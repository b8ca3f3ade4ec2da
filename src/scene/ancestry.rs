//! The depths and the common ancestor of many nodes, in time proportional to the union of their paths.

use crate::tree::{NodeMap, Slot, Slots};

pub(super) struct Ancestry<'a> {
    slots: &'a Slots,
    cached_depths: NodeMap<Option<u32>>,
    path: Vec<Slot>,
}

impl<'a> Ancestry<'a> {
    pub fn new(slots: &'a Slots) -> Self {
        let mut cached_depths = NodeMap::default();
        cached_depths.insert(Slot::ROOT, Some(0));
        Self { slots, cached_depths, path: Vec::new() }
    }

    /// The number of the node's ancestors, or `None` in a detached subtree.
    pub fn depth(&mut self, slot: Slot) -> Option<u32> {
        self.path.extend(self.slots.walk_up(slot).take_while(|&ancestor| self.cached_depths.get(ancestor).is_none()));
        let cached_slot = self.path.last().map_or(Some(slot), |&highest| self.slots.parent(highest));
        let mut depth = cached_slot.and_then(|cached_slot| *self.cached_depths.get(cached_slot)?);
        for ancestor in self.path.drain(..).rev() {
            depth = depth.map(|depth| depth + 1);
            if ancestor != slot {
                self.cached_depths.insert(ancestor, depth);
            }
        }
        depth
    }
}

#[cfg(feature = "gltf")]
impl super::Scene {
    /// The deepest node whose subtree contains all of `nodes`, if there is one, and the number of nodes visited.
    pub(crate) fn find_common_ancestor(
        &self,
        mut nodes: impl Iterator<Item = crate::NodeId>,
    ) -> Result<(Option<crate::NodeId>, usize), super::SceneError> {
        let slots = self.tree.slots();
        let Some(first) = nodes.next() else { return Ok((None, 0)) };
        let first_path: Vec<_> = slots.walk_up(self.slot(first)?).collect();
        // For each node visited, the index at which its path joins the first one.
        let mut junctions: foldhash::HashMap<Slot, usize> = first_path.iter().copied().zip(0..).collect();
        let mut highest = 0;
        for node in nodes {
            let path: Vec<_> = slots.walk_up(self.slot(node)?).take_while(|it| !junctions.contains_key(it)).collect();
            let visited = path.last().map_or(Some(self.slot(node)?), |&root| slots.parent(root));
            let junction = visited.map_or(usize::MAX, |slot| junctions[&slot]);
            junctions.extend(path.into_iter().map(|slot| (slot, junction)));
            highest = highest.max(junction);
        }
        Ok((first_path.get(highest).map(|&slot| self.id(slot)), junctions.len()))
    }
}
