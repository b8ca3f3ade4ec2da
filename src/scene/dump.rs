//! Formats a subtree as human-readable text.

use std::fmt::{self, Display, Write};

use glam::Vec3;

use super::{Scene, SceneError};
use crate::node::Kind;
use crate::tree::{NodeId, Slot};

/// Deeper nodes are indented no further, so that a long chain prints in linear time.
const MAX_INDENT: usize = 32;

/// # Listing nodes
impl Scene {
    /// A line for `root` and for each descendant, indented by depth. Text is quoted and escaped.
    ///
    /// ```
    /// # use phalanx::{Node, Scene, Switch};
    /// # let mut scene = Scene::new();
    /// let door = scene.spawn(scene.root(), Node::switch(Switch::One(1)).name("door").at([1.0, 0.0, 0.0]))?;
    /// scene.spawn(door, Node::group().name("whole"))?;
    /// assert_eq!(scene.dump(door)?.to_string(), "switch \"door\" One(1) at [1, 0, 0]\n  group \"whole\" (switched off)\n");
    /// # Ok::<(), phalanx::SceneError>(())
    /// ```
    pub fn dump(&self, root: NodeId) -> Result<impl Display, SceneError> {
        let (root, slots) = (self.slot(root)?, self.tree.slots());
        Ok(fmt::from_fn(move |f| {
            // Each ancestor, with the number of its children that have been listed.
            let mut path: Vec<(Slot, usize)> = Vec::new();
            for (slot, depth) in slots.walk(root) {
                path.truncate(depth);
                write!(f, "{:1$}", "", 2 * depth.min(MAX_INDENT))?;
                self.summarize(slot, f)?;
                if let Some((parent, listed)) = path.last_mut() {
                    let is_off = self.content.kinds.get_switch(*parent).is_some_and(|switch| !switch.shows(*listed));
                    f.write_str(if is_off { " (switched off)" } else { "" })?;
                    *listed += 1;
                }
                f.write_char('\n')?;
                path.push((slot, 0));
            }
            Ok(())
        }))
    }

    fn summarize(&self, slot: Slot, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, identities) = (self.get_kind(slot), &self.content.identities);
        f.write_str(kind.name())?;
        self.get_name(slot).iter().try_for_each(|name| write!(f, " {name:?}"))?;
        if let Kind::Switch(switch) = kind {
            write!(f, " {switch:?}")?;
        }
        let position = self.tree.transform(slot).position;
        if position != Vec3::ZERO {
            write!(f, " at {position}")?;
        }
        identities.user_ids.get(slot).iter().try_for_each(|id| write!(f, " id {id}"))?;
        identities.tags.get(slot).iter().try_for_each(|tags| write!(f, " tags {:#b}", tags.0))?;
        identities.descriptions.get(slot).iter().try_for_each(|text| write!(f, " note {text:?}"))?;
        f.write_str(if self.attributes.styles.get(slot).visible { "" } else { " (hidden)" })
    }
}
