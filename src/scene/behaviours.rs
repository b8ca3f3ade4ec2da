//! The user's code, run for its node in each fixed step.

use std::sync::Arc;

use super::ancestry::Ancestry;
use super::component::{Component, NodeRemap, Tables};
use super::{Edits, Scene, SceneError};
use crate::tree::{NodeId, NodeMap, Slot};

/// The argument of a [behaviour](Scene::set_behaviour).
#[derive(Debug)]
#[non_exhaustive]
#[doc(alias = "FixedUpdate")]
pub struct Step<'a> {
    /// The whole scene. Any edit is safe, even the removal of `node`. Only its clock cannot be moved.
    pub scene: &'a mut Scene,
    /// The node whose behaviour this is.
    pub node: NodeId,
    /// The length of the step, in seconds.
    pub dt: f32,
    /// The clock at the end of the step.
    pub time: f64,
    /// For changes that the other behaviours of this step should not see yet.
    pub later: &'a Edits,
}

trait Behaviour: Send + Sync {
    fn run(&mut self, step: &mut Step<'_>) -> Result<(), SceneError>;
    fn boxed_clone(&self) -> Box<dyn Behaviour>;
}

impl<F: FnMut(&mut Step<'_>) -> Result<(), SceneError> + Clone + Send + Sync + 'static> Behaviour for F {
    fn run(&mut self, step: &mut Step<'_>) -> Result<(), SceneError> {
        self(step)
    }

    fn boxed_clone(&self) -> Box<dyn Behaviour> {
        Box::new(self.clone())
    }
}

#[derive(Default)]
pub(super) struct Behaviours {
    /// `None` while it runs.
    by_node: NodeMap<Option<Box<dyn Behaviour>>>,
    /// The attached ones, shallowest first. Some may have been removed since.
    order: Vec<(u32, NodeId)>,
    /// The tree's count of reparentings for which `order` holds, unless a behaviour has been added.
    ordered_at: Option<u64>,
    /// Has a clone while they run, which a panic drops too.
    running: Arc<()>,
}

impl Behaviours {
    pub fn is_empty(&self) -> bool {
        self.by_node.is_empty()
    }

    pub fn are_running(&self) -> bool {
        Arc::strong_count(&self.running) > 1
    }

    fn insert(&mut self, slot: Slot, behaviour: Box<dyn Behaviour>) {
        self.by_node.insert(slot, Some(behaviour));
        self.ordered_at = None;
    }
}

/// # Behaviours
impl Scene {
    /// Runs `behaviour` in each fixed step of the [clock](Self::advance), in place of any that
    /// the node had. Parents run before their children, and after the clips have posed them,
    /// so a behaviour can override a clip.
    ///
    /// Hidden nodes run too, and those that were detached before the step do not. A copy of the node gets
    /// a clone, unless the behaviour makes that copy itself.
    ///
    /// ```
    /// # use phalanx::{Node, Scene};
    /// # let mut scene = Scene::new();
    /// let shot = scene.spawn(scene.root(), Node::group())?;
    /// scene.set_behaviour(shot, |step| {
    ///     step.scene.translate(step.node, [0.0, 0.0, -50.0 * step.dt])?;
    ///     if step.time >= 2.0 { step.scene.remove(step.node) } else { Ok(()) }
    /// })?;
    /// scene.advance(3.0)?;
    /// assert!(!scene.contains(shot));
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    pub fn set_behaviour(
        &mut self,
        node: NodeId,
        behaviour: impl FnMut(&mut Step<'_>) -> Result<(), SceneError> + Clone + Send + Sync + 'static,
    ) -> Result<(), SceneError> {
        self.content.behaviours.insert(self.slot(node)?, Box::new(behaviour));
        Ok(())
    }

    /// Removes the node's behaviour, if it has one.
    pub fn remove_behaviour(&mut self, node: NodeId) -> Result<(), SceneError> {
        self.content.behaviours.by_node.remove(self.slot(node)?);
        Ok(())
    }

    /// Runs every behaviour, even after an error, and returns the first error.
    pub(super) fn run_behaviours(&mut self, dt: f32) -> Result<(), SceneError> {
        let (order, later, time) = (self.take_order(), Edits::new(), self.time());
        let (mut result, _running) = (Ok(()), Arc::clone(&self.content.behaviours.running));
        for &(_, node) in &order {
            let Some(mut behaviour) = self.get_behaviour_mut(node).and_then(Option::take) else { continue };
            result = result.and(behaviour.run(&mut Step { scene: self, node, dt, time, later: &later }));
            if let Some(entry @ None) = self.get_behaviour_mut(node) {
                *entry = Some(behaviour);
            }
        }
        self.content.behaviours.order = order;
        result.and(self.apply(later))
    }

    fn get_behaviour_mut(&mut self, node: NodeId) -> Option<&mut Option<Box<dyn Behaviour>>> {
        self.content.behaviours.by_node.get_mut(self.tree.slots().resolve(node)?)
    }

    fn take_order(&mut self) -> Vec<(u32, NodeId)> {
        let (behaviours, slots) = (&mut self.content.behaviours, self.tree.slots());
        let mut order = std::mem::take(&mut behaviours.order);
        let outdated = behaviours.ordered_at.replace(self.tree.reparentings) != Some(self.tree.reparentings);
        // It is also empty if a behaviour has panicked, and so never restored it.
        if (outdated || order.is_empty()) && !behaviours.is_empty() {
            let mut ancestry = Ancestry::new(slots);
            let nodes = behaviours.by_node.entries().iter();
            order.clear();
            order.extend(nodes.filter_map(|&(slot, _)| Some((ancestry.depth(slot)?, slots.id(slot)))));
            order.sort_unstable();
        }
        order
    }
}

impl Component for Behaviours {
    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, _: &mut NodeRemap<'_>) {
        let behaviours = &mut scene.content.behaviours;
        if let Some(Some(behaviour)) = behaviours.by_node.get(original) {
            behaviours.insert(copy, behaviour.boxed_clone());
        }
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.behaviours.by_node.remove(slot);
    }
}
