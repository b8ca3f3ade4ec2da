//! What a view hands to the renderer, byte for byte as the shaders read it.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Vec3, Vec3A};

use crate::asset::DetailLevel;
use crate::math::MatrixRows;

/// So few opaque instances tend to be large on screen, and are worth sorting one by one.
pub(super) const FEW_INSTANCES: usize = 1024;

const SIGN_BIT: u32 = 1 << 31;
const MASK_ALPHA_BITS: u32 = 0xffff;

/// One copy of a mesh. `shaders/gather.wesl` writes the same for the rows that need nothing more.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct Instance {
    /// From the mesh's space to one that is centred on the eye.
    pub matrix: MatrixRows,
    pub color: [u16; 4],
    /// An f32 that is negative if the instance is mirrored, with the factor of a mask's alpha in its low
    /// 16 bits. `shaders/instance.wesl` explains it.
    pub normal_scale: u32,
    /// The index of its mesh; or the first [`Record`] of a pose or a terrain's chunk, which holds that index.
    pub record: u32,
}

impl Instance {
    #[inline]
    pub(super) fn new(world: &Affine3A, eye: Vec3A, color: [u16; 4]) -> Self {
        let matrix = MatrixRows::from(*world).relative_to(eye.into());
        Self { matrix, color, normal_scale: matrix.compute_normal_scale().to_bits() | MASK_ALPHA_BITS, record: 0 }
    }

    #[inline]
    pub(super) fn is_mirrored(&self) -> bool {
        self.normal_scale & SIGN_BIT != 0
    }

    #[inline]
    pub(super) fn set_mask_alpha(&mut self, alpha: u16) {
        self.normal_scale = self.normal_scale & !MASK_ALPHA_BITS | u32::from(alpha);
    }

    /// Multiplies the colour by that of the material, and the mask's factor by its alpha, as `shaders/gather.wesl` does.
    #[inline]
    pub(super) fn apply_material_color(&mut self, [red, green, blue, alpha]: [u16; 4]) {
        let multiply = |a: u16, b: u16| ((u32::from(a) * u32::from(b) + 0x7fff) / 0xffff) as u16;
        let factors = [red, green, blue, u16::MAX];
        self.color = std::array::from_fn(|channel| multiply(self.color[channel], factors[channel]));
        self.set_mask_alpha(multiply(self.normal_scale as u16, alpha));
    }

    pub(super) fn set_mirrored(&mut self, is_mirrored: bool) {
        self.normal_scale = self.normal_scale & !SIGN_BIT | if is_mirrored { SIGN_BIT } else { 0 };
    }
}

/// An instance's [segmentation id](crate::Scene::segmentation_id).
///
/// Ids are a vertex stream beside the instances, so a pass that writes none does not pay for them.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub(crate) struct InstanceId(pub u32);

/// One particle.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(crate) struct ParticleInstance {
    /// From the eye.
    pub position: Vec3,
    /// The fraction of its life that has passed.
    pub life: f32,
    /// The first [`Record`] of its emitter.
    pub record: u32,
}

/// Whatever else an instance needs, as whole numbers or the bits of floats. The shader for each kind
/// says what they hold.
pub(crate) type Record = [u32; 4];

/// The list that a batch's instances are in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stream {
    /// Rows, whose instances the GPU gathers.
    Rows,
    /// Dynamic instances, which the CPU has ordered one by one.
    Instances,
    Particles,
}

/// Which parts of a mesh a batch draws, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PartFilter {
    /// Those that hide what is behind them.
    Opaque,
    /// The others.
    Blended,
    /// All of them, blended.
    Faded,
}

/// Instances that one draw can take, for each part of their mesh.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DrawBatch {
    pub stream: Stream,
    pub mesh: u32,
    pub level: DetailLevel,
    pub mirrored: bool,
    pub parts: PartFilter,
    pub instances: Range<u32>,
}
