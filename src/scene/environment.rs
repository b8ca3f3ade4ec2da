//! The scene's environment: the background, the ambient light and shadows.

use super::error::require_finite;
use super::{Scene, SceneError};
use crate::error::require_valid;
use crate::math::Color;

/// What shows where no node is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Background {
    /// One colour, which is written to the image unchanged.
    Color(Color),
    /// A sky, which rotates with the camera.
    Sky(Sky),
    /// Nothing. A target then holds colours multiplied by their alpha, and an image read from it plain ones.
    Transparent,
}

impl From<Color> for Background {
    fn from(color: Color) -> Self {
        Self::Color(color)
    }
}

impl From<Sky> for Background {
    fn from(sky: Sky) -> Self {
        Self::Sky(sky)
    }
}

/// A gradient from the zenith to the ground, which glows around the scene's first light.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Sky {
    pub(crate) zenith: Color,
    pub(crate) horizon: Color,
    pub(crate) ground: Color,
    pub(crate) clouds: Option<Clouds>,
    pub(crate) haze_distance: Option<f32>,
}

/// The cloud layer of a [`Sky`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Clouds {
    /// The colour of the clouds.
    pub color: Color,
    /// The layer's height in world space.
    pub altitude: f32,
    /// The approximate width of one cloud.
    pub size: f32,
}

impl Sky {
    /// A clear sky with these colours straight up, level, and straight down.
    pub const fn new(zenith: Color, horizon: Color, ground: Color) -> Self {
        Self { zenith, horizon, ground, clouds: None, haze_distance: None }
    }

    /// Adds a cloud layer at a world height, each about `size` wide, to fly over.
    /// They are part of the background, and show only from above.
    pub const fn clouds(self, color: Color, altitude: f32, size: f32) -> Self {
        Self { clouds: Some(Clouds { color, altitude, size }), ..self }
    }

    /// Fades lit surfaces into the horizon's colour, by half at `distance`.
    #[doc(alias = "fog")]
    pub const fn haze(self, distance: f32) -> Self {
        Self { haze_distance: Some(distance), ..self }
    }

    fn check(&self) -> Result<(), SceneError> {
        // The shaders divide by these, so infinity is valid and zero is not.
        let check_divisor = |parameter, value: f32| {
            require_valid(value.recip().is_finite(), parameter, value, "a value with a finite reciprocal")
                .map_err(SceneError::NotFinite)
        };
        for (parameter, color) in [("zenith", self.zenith), ("horizon", self.horizon), ("ground", self.ground)] {
            require_finite(color.is_finite(), parameter, color)?;
        }
        if let Some(Clouds { color, altitude, size }) = self.clouds {
            require_finite(color.is_finite(), "color", color)?;
            require_finite(altitude.is_finite(), "altitude", altitude)?;
            check_divisor("size", size)?;
        }
        self.haze_distance.map_or(Ok(()), |distance| check_divisor("haze", distance))
    }
}

/// # Getters
impl Sky {
    /// The colour straight up.
    pub fn zenith(&self) -> Color {
        self.zenith
    }

    /// The colour at the horizon.
    pub fn horizon(&self) -> Color {
        self.horizon
    }

    /// The colour straight down.
    pub fn ground(&self) -> Color {
        self.ground
    }

    /// The cloud layer, if there is one.
    pub fn get_clouds(&self) -> Option<Clouds> {
        self.clouds
    }

    /// The distance at which fog is half opaque, if there is fog.
    pub fn get_haze(&self) -> Option<f32> {
        self.haze_distance
    }
}

impl Default for Sky {
    /// A clear day over a grey-blue sea.
    fn default() -> Self {
        Self::new(Color::hex(0x3a6bb5), Color::hex(0xb9cde0), Color::hex(0x46586e))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Environment {
    pub background: Background,
    pub ambient_above: Color,
    pub ambient_below: Color,
    pub shadows: bool,
    /// `None` is automatic.
    pub exposure: Option<f32>,
    /// In pixels.
    pub lod_error: f32,
    pub survey_lod_error: f32,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            background: Sky::default().into(),
            ambient_above: Color::linear(0.3, 0.32, 0.35),
            ambient_below: Color::linear(0.13, 0.125, 0.12),
            shadows: false,
            exposure: None,
            lod_error: Scene::DEFAULT_LOD_ERROR,
            survey_lod_error: 0.0,
        }
    }
}

/// # Environment
impl Scene {
    /// What shows where no node is drawn.
    pub fn background(&self) -> Background {
        self.environment.background
    }

    /// Sets what shows where no node is drawn: a [`Color`], a [`Sky`] or [nothing](Background::Transparent). The
    /// default is a sky.
    pub fn set_background(&mut self, background: impl Into<Background>) -> Result<(), SceneError> {
        let background = background.into();
        match background {
            Background::Color(color) => require_finite(color.is_finite(), "background", color)?,
            Background::Sky(sky) => sky.check()?,
            Background::Transparent => {}
        }
        self.environment.background = background;
        Ok(())
    }

    /// Whether [shadows](Self::set_shadows) are on.
    pub fn has_shadows(&self) -> bool {
        self.environment.shadows
    }

    /// Makes the first directional light that is shown, in depth-first order, or else the default one, cast shadows.
    /// Opaque triangles cast them, and all lit surfaces receive them. They are off by default.
    pub fn set_shadows(&mut self, on: bool) {
        self.environment.shadows = on;
    }

    /// The ambient light from above, and from below.
    pub fn ambient(&self) -> [Color; 2] {
        [self.environment.ambient_above, self.environment.ambient_below]
    }

    /// Sets the ambient light on every lit surface: `above` if it faces up, `below` if it faces
    /// down, and a mix in between. [Physical](crate::Material::pbr) surfaces get it as an environment light: a floor, a
    /// ceiling and three soft area lights in these colours.
    pub fn set_ambient(&mut self, above: Color, below: Color) -> Result<(), SceneError> {
        require_finite(above.is_finite(), "above", above)?;
        require_finite(below.is_finite(), "below", below)?;
        self.environment = Environment { ambient_above: above, ambient_below: below, ..self.environment };
        Ok(())
    }
}
