//! Groups that show only some of their children.

use std::collections::BTreeSet;

/// Which children a switch shows, by their indices in its list of children.
///
/// The others are hidden with their descendants. They stay in the tree and keep their world
/// transforms. An index that has no child shows nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Switch {
    /// No child.
    None,
    /// Every child.
    All,
    /// The child at this index, counted from 0.
    One(usize),
    /// The children at these indices: `Switch::Set([0, 2].into())`.
    Set(BTreeSet<usize>),
}

impl Switch {
    /// Whether it shows the child at this index.
    pub fn shows(&self, child: usize) -> bool {
        match self {
            Self::None => false,
            Self::All => true,
            Self::One(shown) => *shown == child,
            Self::Set(shown) => shown.contains(&child),
        }
    }
}
