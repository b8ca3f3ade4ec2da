//! The formats and conventions of a render pass.

use glam::{Mat4, Vec4};
use wgpu::TextureFormat;

use crate::math::Color;
use crate::visibility::Pass;

/// The formats of a render pass. The default is 8-bit sRGB with 4x MSAA.
///
/// Light is computed in linear space and encoded to sRGB once: by the hardware for an sRGB format,
/// by the shader for any other format of up to 10 bits, and not at all for a floating-point one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Format {
    pub(super) color: TextureFormat,
    pub(super) depth: TextureFormat,
    pub(super) samples: u32,
    pub(super) is_reversed: bool,
    linear: bool,
    pub(super) outputs: Outputs,
}

/// The images that a pass writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Outputs {
    pub has_color: bool,
    /// Ids and depths.
    pub has_survey: bool,
    /// Only with those.
    pub has_normals: bool,
}

impl Outputs {
    pub const COLOR: Self = Self { has_color: true, has_survey: false, has_normals: false };
}

impl Default for Format {
    fn default() -> Self {
        Self {
            color: TextureFormat::Rgba8UnormSrgb,
            depth: TextureFormat::Depth32Float,
            samples: 4,
            is_reversed: true,
            linear: false,
            outputs: Outputs::COLOR,
        }
    }
}

impl Format {
    /// Sets the format of the colour texture.
    pub fn color(self, color: TextureFormat) -> Self {
        Self { color, ..self }
    }

    /// Sets the format of the depth texture. The default is `Depth32Float`.
    pub fn depth(self, depth: TextureFormat) -> Self {
        Self { depth, ..self }
    }

    /// Sets the samples for each pixel: 1 for no MSAA, or 4. A device with features of its own may allow others.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples, ..self }
    }

    /// For a pass that clears depth to 1 and takes less as nearer, as most apps and egui do. By default
    /// depth is reversed, which is far more precise: it is cleared to 0, and greater is nearer.
    pub fn standard_depth(self) -> Self {
        Self { is_reversed: false, ..self }
    }

    /// Stores linear light with no sRGB encoding, in the non-sRGB variant of the colour format.
    /// A format that is set after this, or that a wrapped texture has, is not changed to that variant.
    pub fn linear(self) -> Self {
        Self { color: self.color.remove_srgb_suffix(), linear: true, ..self }
    }

    pub(super) fn with_outputs(self, outputs: Outputs) -> Self {
        Self { outputs, ..self }
    }

    /// Of the colour, the ids, the depths and the normals, in the order of `shaders/output.wesl`.
    pub(super) fn get_target_formats(&self) -> [Option<TextureFormat>; 4] {
        let Outputs { has_color, has_survey, has_normals } = self.outputs;
        [
            has_color.then_some(self.color),
            has_survey.then_some(TextureFormat::R32Uint),
            has_survey.then_some(TextureFormat::R32Float),
            has_normals.then_some(TextureFormat::Rgba32Float),
        ]
    }

    /// The pass in which a camera draws into it.
    pub(super) fn get_pass(&self) -> Pass {
        match (self.outputs.has_color, self.outputs.has_survey) {
            (_, false) => Pass::Color,
            (false, true) => Pass::Survey,
            (true, true) => Pass::ColorAndSurvey,
        }
    }

    pub(super) fn shader_encodes(&self) -> bool {
        use TextureFormat::{Bgra8Unorm, R8Unorm, Rg8Unorm, Rgb10a2Unorm, Rgba8Unorm};
        !self.linear && matches!(self.color, R8Unorm | Rg8Unorm | Rgba8Unorm | Bgra8Unorm | Rgb10a2Unorm)
    }

    /// The format of the occlusion prepass, whose depth a shader reads.
    pub(super) fn for_prepass(self) -> Self {
        self.depth(TextureFormat::Depth32Float)
    }

    pub(super) fn far_depth(&self) -> f32 {
        (!self.is_reversed).into()
    }

    /// Goes before a projection whose depth is reversed.
    pub(super) fn depth_from_reversed(&self) -> Mat4 {
        if self.is_reversed {
            Mat4::IDENTITY
        } else {
            Mat4::from_cols(Vec4::X, Vec4::Y, Vec4::NEG_Z, Vec4::Z + Vec4::W)
        }
    }

    pub(super) fn clear_value(&self, color: Color) -> wgpu::Color {
        let [r, g, b] = if self.shader_encodes() { color.to_encoded() } else { color.to_linear() }.map(f64::from);
        wgpu::Color { r, g, b, a: color.alpha().into() }
    }
}
