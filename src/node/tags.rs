//! Masks that sort nodes into the user's own classes.

use std::ops::BitOr;

/// A set of up to 64 tags, whose meaning is yours.
///
/// ```
/// # use phalanx::Tags;
/// const ENEMY: Tags = Tags(1 << 0);
/// const FLYING: Tags = Tags(1 << 1);
/// assert!((ENEMY | FLYING).matches(ENEMY));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[doc(alias = "LayerMask")]
pub struct Tags(pub u64);

impl Tags {
    /// Matches nothing.
    pub const NONE: Self = Self(0);
    /// Matches any tag.
    pub const ALL: Self = Self(u64::MAX);

    /// Whether the two have a tag in common.
    pub const fn matches(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Tags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}
