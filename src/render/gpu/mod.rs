//! The device, and the ways to move data to and from it. Nothing here knows of scenes.

pub(super) mod arena;
pub(super) mod device;
pub(super) mod pages;
pub(super) mod queue;
pub(super) mod readback;
pub(super) mod staging;
pub(super) mod timestamps;
