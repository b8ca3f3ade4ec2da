//! Sources of light.

mod table;

use std::f32::consts::FRAC_PI_2;

pub(crate) use table::{AttachedLight, LightTable};

use crate::error::{InvalidValue, require_valid};
use crate::math::Color;

/// A source of light. It shines only while its node is shown, and ignores scale.
///
/// A scene with no light node under its root is lit by a default directional light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Light {
    /// Parallel rays, as from the sun.
    #[non_exhaustive]
    Directional {
        /// What a white surface that faces the light shows, ambient light aside.
        color: Color,
    },
    /// Rays from one point, which weaken with the square of the distance.
    #[non_exhaustive]
    Point {
        /// What a white surface that faces the light from one unit away shows.
        color: Color,
        /// The distance at which it has faded to nothing. It may be infinite.
        range: f32,
    },
    /// A cone of such rays.
    #[non_exhaustive]
    Spot {
        /// As for a point.
        color: Color,
        /// As for a point.
        range: f32,
        /// The angle from the axis at which it starts to fade.
        inner: f32,
        /// The angle at which it ends, up to a right angle.
        outer: f32,
    },
}

impl Light {
    /// Parallel rays of this colour and brightness.
    pub const fn directional(color: Color) -> Self {
        Self::Directional { color }
    }

    /// A point light with this intensity at a distance of one unit.
    pub const fn point(color: Color) -> Self {
        Self::Point { color, range: f32::INFINITY }
    }

    /// A spot light that fades between two angles from its axis.
    pub const fn spot(color: Color, inner: f32, outer: f32) -> Self {
        Self::Spot { color, range: f32::INFINITY, inner, outer }
    }

    /// The same light, fading to nothing at this distance. Pixels well beyond it then do not evaluate the light.
    /// A directional light has no range.
    #[must_use]
    pub const fn range(mut self, distance: f32) -> Self {
        if let Self::Point { range, .. } | Self::Spot { range, .. } = &mut self {
            *range = distance;
        }
        self
    }

    pub(crate) fn color(&self) -> Color {
        let (Self::Directional { color } | Self::Point { color, .. } | Self::Spot { color, .. }) = *self;
        color
    }

    pub(crate) fn get_range(&self) -> f32 {
        if let Self::Point { range, .. } | Self::Spot { range, .. } = *self { range } else { f32::INFINITY }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        require_valid(self.get_range() > 0.0, "range", self.get_range(), "a value > 0")?;
        if let Self::Spot { inner, outer, .. } = *self {
            require_valid(outer > 0.0 && outer <= FRAC_PI_2, "outer", outer, "an angle > 0 and <= π/2")?;
            let expected = format_args!("an angle from 0 to `outer`, which is {outer}");
            require_valid((0.0..=outer).contains(&inner), "inner", inner, expected)?;
        }
        Ok(())
    }
}
