//! The user's own last word on a pixel's colour.

use std::sync::{Arc, Mutex};

use glam::Vec4;

use crate::parallel::lock;

/// A WGSL function that changes the colour of each pixel of a 2D node or a material.
///
/// ```
/// # use phalanx::{Shader, glam::Vec4};
/// let flash = Shader::new("
///     fn paint(pixel: Pixel) -> vec4f {
///         return vec4f(mix(pixel.color.rgb, vec3f(1.0), pixel.parameters[0].x), pixel.color.a);
///     }")?;
/// flash.set_parameters([Vec4::splat(0.5)]);
/// # Ok::<(), phalanx::ShaderError>(())
/// ```
///
/// | `Pixel` has | |
/// | --- | --- |
/// | `color: vec4f` | What would be drawn, not multiplied by its alpha: encoded sRGB on a canvas, and lit, linear colour in 3D. |
/// | `uv: vec2f` | From 0 to 1 across a sprite, a glyph or a rectangle, or else the vertices' own. |
/// | `position: vec2f` | In the target's pixels. |
/// | `parameters: array<vec4f, 4>` | What [`Shader::set_parameters`] last set. |
///
/// Clones share their parameters.
#[derive(Clone, Debug)]
pub struct Shader {
    pub(crate) program: Arc<Program>,
    pub(crate) parameters: Arc<Mutex<[Vec4; 4]>>,
}

#[derive(Debug)]
pub(crate) struct Program {
    /// Never given out twice in a process.
    pub serial: u64,
    pub source: String,
}

impl Shader {
    /// Sets up to four vectors, for all that use this shader, from the next frame on. Those left out are zero.
    pub fn set_parameters<const N: usize>(&self, parameters: [Vec4; N]) {
        const { assert!(N <= 4, "a shader has four parameters") };
        *lock(&self.parameters) = std::array::from_fn(|index| parameters.get(index).copied().unwrap_or_default());
    }

    /// The same code with parameters of its own.
    #[must_use]
    pub fn with_parameters<const N: usize>(&self, parameters: [Vec4; N]) -> Self {
        let shader = Self { program: Arc::clone(&self.program), parameters: Arc::default() };
        shader.set_parameters(parameters);
        shader
    }
}

/// Clones are equal.
impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.parameters, &other.parameters)
    }
}
