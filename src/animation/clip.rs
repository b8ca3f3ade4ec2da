//! A finished animation, which any number of subtrees can play.

use std::fmt;
use std::sync::Arc;

use foldhash::HashMap;

use super::curve::Curve;
use crate::asset::Notes;

/// Keys for the nodes of a subtree. It holds no handles, so it serves every copy of that subtree,
/// in any scene. Clones share the keys.
///
/// Make one with [`Clip::builder`] or load one from glTF, and start it with
/// [`Scene::play`](crate::Scene::play).
#[derive(Clone)]
pub struct Clip(pub(super) Arc<Tracks>);

/// Which node of which loaded file a node is, or is a copy of. Files need not name their nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Mark {
    pub load: u32,
    pub node: u32,
}

#[cfg(any(feature = "gltf", feature = "tracks"))]
impl Mark {
    /// Unique within the process.
    pub fn next_load() -> u32 {
        use std::sync::atomic::{AtomicU32, Ordering};
        static LOADS: AtomicU32 = AtomicU32::new(0);
        LOADS.fetch_add(1, Ordering::Relaxed)
    }
}

/// The node that a channel drives: the one with the mark, or else the first with the name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    pub mark: Option<Mark>,
    pub name: Option<Arc<str>>,
}

impl Target {
    /// What to call it in a message.
    pub fn label(&self) -> Arc<str> {
        let number = || self.mark.map(|mark| format!("node {}", mark.node).into());
        self.name.clone().or_else(number).unwrap_or_default()
    }
}

/// The value of [`Property::Switch`] that shows nothing.
pub(crate) const NO_CHILD: f32 = -1.0;

/// What a channel drives, and how that is packed into four floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Property {
    Position,
    Rotation,
    Scale,
    /// The X or the Y axis of the shear, whose Z axis is fixed.
    Skew(u8),
    Color,
    /// In `x`, as are the next two.
    Opacity,
    /// 0 or 1.
    Visible,
    /// The child that shows, or [`NO_CHILD`].
    Switch,
    /// Four morph weights, from four times this on.
    Weights(u16),
}

impl Property {
    /// Whether it has no values in between.
    pub(super) fn is_discrete(self) -> bool {
        matches!(self, Self::Visible | Self::Switch)
    }
}

pub(super) struct Channel {
    pub target: usize,
    pub property: Property,
    pub timeline: usize,
    pub curve: Curve,
}

#[derive(Default)]
pub(super) struct Tracks {
    pub notes: Notes,
    pub duration: f32,
    pub targets: Vec<Target>,
    pub by_mark: HashMap<Mark, usize>,
    pub by_name: HashMap<Arc<str>, usize>,
    /// Channels with the same key times share a list of them, and so a cursor.
    pub timelines: Vec<Box<[f32]>>,
    /// No two drive the same property of the same target.
    pub channels: Vec<Channel>,
}

impl Clip {
    /// In place of a node's name: the node that the clip is played on.
    pub const TOP: &'static str = "";

    /// The clip's name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.0.notes.name.as_deref()
    }

    /// The time of its last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.0.duration
    }

    pub(crate) fn targets(&self) -> &[Target] {
        &self.0.targets
    }

    pub(crate) fn target_marked(&self, mark: Mark) -> Option<usize> {
        self.0.by_mark.get(&mark).copied()
    }

    pub(crate) fn target_named(&self, name: &str) -> Option<usize> {
        self.0.by_name.get(name).copied()
    }

    /// The target and the property of each channel.
    pub(crate) fn channels(&self) -> impl Iterator<Item = (usize, Property)> {
        self.0.channels.iter().map(|channel| (channel.target, channel.property))
    }
}

/// Clones are equal.
impl PartialEq for Clip {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Clip {}

impl fmt::Debug for Clip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Clip").field("name", &self.name()).field("duration", &self.duration()).finish_non_exhaustive()
    }
}
