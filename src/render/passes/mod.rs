//! One file for each pass, with the state that a view keeps for it.

pub(super) mod canvas;
pub(super) mod forward;
pub(super) mod gather;
pub(super) mod occlusion;
pub(super) mod shadow;
pub(super) mod sky;
