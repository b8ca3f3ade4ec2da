//! Clips, and the sampling of them. It yields local values, and a scene writes those.

mod builder;
mod clip;
mod curve;
mod keys;
mod playback;
mod player;
#[cfg(feature = "gltf")]
mod portable;

#[cfg(feature = "gltf")]
pub(crate) use builder::is_time;
pub use builder::{ClipBuilder, ClipError};
pub use clip::Clip;
pub(crate) use clip::{Mark, NO_CHILD, Property, Target};
#[cfg(feature = "gltf")]
pub(crate) use keys::Interpolation;
pub use keys::{Easing, Keys};
pub use playback::{LoopMode, Playback};
pub(crate) use player::{Output, Player};

/// The furthest from 0 that a key or a clock can be.
pub(crate) const MAX_SECONDS: f64 = 4e9;
