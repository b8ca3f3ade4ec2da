//! Levels of detail.

use std::sync::Arc;

use crate::error::{InvalidValue, require_positive, require_valid};

/// Shows one child, chosen for each view by how much of that view's height the node spans.
///
/// Children run from the finest to the coarsest. Child `i` shows from `thresholds[i]` up to the
/// threshold before. Below the last threshold the next child shows, or nothing if there is none.
/// The size on screen follows from the distance between the eye and the node, so rotating the camera changes no
/// selection. Descendant lights are active at any size.
///
/// ```
/// # use phalanx::Lod;
/// // A tree 12 tall: the first child from a fifth of the screen, the second from a fiftieth.
/// let lod = Lod::new(12.0, [0.2, 0.02]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Lod {
    size: f32,
    thresholds: Arc<[f32]>,
}

impl Lod {
    /// `size` is the object's size in local units. The thresholds must descend.
    pub fn new(size: f32, thresholds: impl IntoIterator<Item = f32>) -> Self {
        Self { size, thresholds: thresholds.into_iter().collect() }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        require_positive("size", self.size)?;
        let mut previous = f32::INFINITY;
        for &threshold in self.thresholds.iter() {
            let expected = format_args!("a value from 0 to {previous}, in descending order");
            require_valid((0.0..=previous).contains(&threshold), "thresholds", threshold, expected)?;
            previous = threshold;
        }
        Ok(())
    }

    /// The half-open range in which `child` is drawn, as the fraction of the view's height that one local unit spans.
    pub(crate) fn get_range(&self, child: usize) -> [f32; 2] {
        let edge = |index: usize| self.thresholds.get(index).map_or(0.0, |threshold| threshold / self.size);
        [edge(child), child.checked_sub(1).map_or(f32::INFINITY, edge)]
    }
}

/// # Getters
impl Lod {
    /// The size of the object, in the node's local units.
    pub fn size(&self) -> f32 {
        self.size
    }

    /// For each child, the minimum fraction of the view's height at which it is drawn.
    pub fn thresholds(&self) -> &[f32] {
        &self.thresholds
    }
}
