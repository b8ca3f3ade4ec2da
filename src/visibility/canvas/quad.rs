//! The one kind of instance that all of a canvas is made of. `shaders/canvas.wesl` explains the members.

use bytemuck::{Pod, Zeroable};
use glam::Vec2;

use crate::asset::{Picture, Shader};
use crate::node::Blend;

/// The low bits of [`QuadInstance::mode`]. A pipeline is made for those that its quads have between them.
pub(crate) mod features {
    pub const NEAREST: u32 = 1;
    pub const SMOOTH: u32 = 2;
    pub const REPEAT: u32 = 4;
    pub const ROUNDED: u32 = 8;
    pub const TRIANGLE: u32 = 16;
    /// Its texture holds linear light. Only a renderer knows, so no quad has this.
    pub const LINEAR: u32 = 32;
    /// Its colour is not plain white.
    pub const TINTED: u32 = 64;
    /// It covers nothing, and only adds its colour.
    pub const ADDED: u32 = 128;
    /// Its image may have pixels that are not opaque.
    pub const TRANSLUCENT: u32 = 256;
    /// Its texture is encoded, but was multiplied by its alpha as linear light. No quad has this either.
    pub const LINEAR_PREMULTIPLIED: u32 = 512;
    pub const ALL: u32 = 0xffff;

    /// Whether they are those of untinted images, with one filter.
    pub fn are_image_only(features: u32) -> bool {
        matches!(features & !TRANSLUCENT, NEAREST | SMOOTH)
    }

    /// `features` with those that cost next to nothing beside them, so that there are few pipelines to compile.
    pub fn select_pipeline_features(features: u32) -> u32 {
        let image_features = features | NEAREST | SMOOTH | TINTED | ADDED | TRANSLUCENT;
        match features & (ROUNDED | TRIANGLE) {
            _ if are_image_only(features) => features,
            0 => image_features,
            _ => image_features | REPEAT | ROUNDED | TRIANGLE,
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(crate) struct QuadInstance {
    pub points: [Vec2; 3],
    pub colors: [[u8; 4]; 3],
    pub mode: u32,
    pub cell: [u16; 4],
    pub extra: [f32; 4],
}

/// Quads that one call can draw.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Span {
    /// Never [`Blend::Add`], which is a feature of each quad.
    pub blend: Blend,
    pub shader: Option<Shader>,
    /// What they show, if it is not in the atlas.
    pub picture: Option<Picture>,
    /// The corner and the size of the pixels that they may touch.
    pub clip: [u32; 4],
    pub features: u32,
    pub len: usize,
}

impl Span {
    pub fn can_merge_with(&self, next: &Self) -> bool {
        (self.blend, &self.shader, &self.picture, self.clip) == (next.blend, &next.shader, &next.picture, next.clip)
    }
}
