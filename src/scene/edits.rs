//! A command buffer for edits that are deferred until a traversal ends.

use std::fmt;
use std::sync::Mutex;

use super::{Keep, Scene, SceneError};
use crate::node::Node;
use crate::parallel::lock;
use crate::tree::NodeId;

type Edit = Box<dyn FnOnce(&mut Scene) -> Result<(), SceneError> + Send>;

/// Edits that are queued while a scene is borrowed, for [`Scene::apply`] to run afterwards.
///
/// Queuing takes `&self`, so it works inside any iterator or parallel visit. Edits keep the order in
/// which they were queued, which is unspecified between threads.
///
/// ```
/// # use phalanx::{Edits, Node, Scene};
/// # let mut scene = Scene::new();
/// # scene.spawn(scene.root(), Node::group().at([0.0, -1.0, 0.0]))?;
/// let later = Edits::new();
/// for node in scene.descendants(scene.root())? {
///     if scene.world_position(node)?.y < 0.0 {
///         later.remove(node);
///     }
/// }
/// scene.apply(later)?;
/// # assert_eq!(scene.node_count(), 1);
/// # Ok::<(), phalanx::SceneError>(())
/// ```
#[derive(Default)]
#[must_use = "edits do nothing until Scene::apply gets them"]
#[doc(alias("CommandBuffer", "Commands"))]
pub struct Edits(Mutex<Vec<Edit>>);

impl Edits {
    /// An empty list.
    pub fn new() -> Self {
        Self::default()
    }

    /// Queues any change.
    pub fn push(&self, edit: impl FnOnce(&mut Scene) -> Result<(), SceneError> + Send + 'static) {
        lock(&self.0).push(Box::new(edit));
    }

    /// Queues [`Scene::spawn`].
    pub fn spawn(&self, parent: NodeId, node: Node) {
        self.push(move |scene| scene.spawn(parent, node).map(drop));
    }

    /// Queues [`Scene::remove`].
    pub fn remove(&self, node: NodeId) {
        self.push(move |scene| scene.remove(node));
    }

    /// Queues [`Scene::reparent`].
    pub fn reparent(&self, node: NodeId, parent: NodeId, keep: Keep) {
        self.push(move |scene| scene.reparent(node, parent, keep));
    }
}

impl fmt::Debug for Edits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Edits({})", lock(&self.0).len())
    }
}

impl Scene {
    /// Runs each edit. One whose node has been removed is skipped, as when
    /// two shots hit one target. Any other error stops none of the rest, and the first is returned.
    pub fn apply(&mut self, edits: Edits) -> Result<(), SceneError> {
        let edits = std::mem::take(&mut *lock(&edits.0));
        let results = edits.into_iter().map(|edit| edit(self));
        results.filter(|result| !matches!(result, Err(SceneError::Removed(_)))).fold(Ok(()), Result::and)
    }
}
