//! Reads the target of an animation's channel.

use super::codes::{BASE_COLOR_PATH, VISIBLE_PATH};
use super::schema::ChannelTarget;
use crate::animation::Property;

/// What a channel drives, with the index of the node or the material.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Driven {
    Node(usize, Property),
    Weights(usize),
    /// One of them, by its index.
    Weight(usize, usize),
    Color(usize),
}

impl Driven {
    /// The specification has a channel with no node, or a path that is not known, ignored.
    pub fn of(target: &ChannelTarget) -> Option<Self> {
        let (list, index, path) = match &target.extensions.pointer {
            Some(json) => {
                let (list, rest) = json.pointer.strip_prefix('/')?.split_once('/')?;
                let (index, path) = rest.split_once('/')?;
                (list, array_index(index)?, path)
            }
            None if target.path.contains('/') => return None,
            None => ("nodes", target.node?.0, &*target.path),
        };
        Some(match (list, path) {
            ("nodes", "translation") => Self::Node(index, Property::Position),
            ("nodes", "rotation") => Self::Node(index, Property::Rotation),
            ("nodes", "scale") => Self::Node(index, Property::Scale),
            ("nodes", VISIBLE_PATH) => Self::Node(index, Property::Visible),
            ("nodes", "weights") => Self::Weights(index),
            ("nodes", _) => Self::Weight(index, array_index(path.strip_prefix("weights/")?)?),
            ("materials", BASE_COLOR_PATH) => Self::Color(index),
            _ => return None,
        })
    }
}

/// A JSON pointer has no signs and no leading zeros.
fn array_index(text: &str) -> Option<usize> {
    text.parse().ok().filter(|_| text == "0" || !text.starts_with(['0', '+']))
}
