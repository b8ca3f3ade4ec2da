//! Particle emitters.

mod particles;
mod table;

use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::Vec3;

pub(crate) use particles::{ParticleRange, Particles};
pub(crate) use table::{EmitterState, EmitterTable};

use super::MeshId;
use crate::error::{InvalidValue, require_non_negative, require_valid};
use crate::math::Color;

/// The space in which particles move once they are born.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "SimulationSpace")]
pub enum Space {
    /// They are left behind when the emitter moves, as a trail.
    #[default]
    World,
    /// They move with the emitter, and its gravity rotates with it.
    Local,
}

/// A source of particles, which face the camera and are drawn from back to front.
///
/// It emits as the scene's [clock](crate::Scene::advance) runs, and only while its node is shown.
/// The node's colour, tint and opacity multiply those of its particles, and its scale their size.
///
/// ```
/// # use phalanx::{Color, Emitter};
/// let grey = Color::hex(0x555555);
/// let smoke = Emitter::new()
///     .rate(40.0)
///     .lifetime(2.0..=3.0)
///     .velocity([0.0, 1.0, 0.0])
///     .spread(0.3)
///     .sizes([0.2, 1.5])
///     .colors([grey, grey.with_alpha(0.0)]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
#[doc(alias = "ParticleSystem")]
pub struct Emitter(pub(crate) Arc<Settings>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    pub rate: f32,
    pub bursts: Vec<(f32, u32)>,
    pub lifetime: RangeInclusive<f32>,
    pub radius: f32,
    pub velocity: Vec3,
    pub spread: f32,
    pub gravity: Vec3,
    pub drag: f32,
    pub sizes: Vec<f32>,
    pub colors: Vec<Color>,
    pub space: Space,
    pub additive: bool,
    pub mesh: Option<MeshId>,
    pub seed: Option<u64>,
}

impl Emitter {
    /// The maximum number of particles that one emitter has alive, or emits in a second.
    pub const MAX_PARTICLES: usize = 1 << 24;

    /// An emitter of white, stationary particles of size 1 that live for a second. Give it a rate or bursts.
    pub fn new() -> Self {
        Self(Arc::new(Settings {
            rate: 0.0,
            bursts: Vec::new(),
            lifetime: 1.0..=1.0,
            radius: 0.0,
            velocity: Vec3::ZERO,
            spread: 0.0,
            gravity: Vec3::ZERO,
            drag: 0.0,
            sizes: vec![1.0],
            colors: vec![Color::WHITE],
            space: Space::World,
            additive: false,
            mesh: None,
            seed: None,
        }))
    }

    fn with(mut self, edit: impl FnOnce(&mut Settings)) -> Self {
        edit(Arc::make_mut(&mut self.0));
        self
    }

    /// Sets the particles born each second.
    pub fn rate(self, per_second: f32) -> Self {
        self.with(|it| it.rate = per_second)
    }

    /// Adds `count` particles at once, when the emitter has been shown for `seconds`.
    /// The count starts again each time that it is shown anew.
    pub fn burst(self, seconds: f32, count: u32) -> Self {
        self.with(|it| it.bursts.push((seconds, count)))
    }

    /// Sets the range from which each particle's life is drawn.
    pub fn lifetime(self, seconds: RangeInclusive<f32>) -> Self {
        self.with(|it| it.lifetime = seconds)
    }

    /// Sets the radius of the sphere in which particles are born.
    pub fn radius(self, radius: f32) -> Self {
        self.with(|it| it.radius = radius)
    }

    /// Sets the velocity at birth, in the node's local space.
    pub fn velocity(self, velocity: impl Into<Vec3>) -> Self {
        self.with(|it| it.velocity = velocity.into())
    }

    /// Adds to each particle's velocity one of up to this speed, in any direction.
    pub fn spread(self, speed: f32) -> Self {
        self.with(|it| it.spread = speed)
    }

    /// Sets the acceleration.
    pub fn gravity(self, acceleration: impl Into<Vec3>) -> Self {
        self.with(|it| it.gravity = acceleration.into())
    }

    /// Slows particles, to `exp(-per_second)` of their speed in each second.
    pub fn drag(self, per_second: f32) -> Self {
        self.with(|it| it.drag = per_second)
    }

    /// Sets the sizes that a particle passes through, evenly spaced from its birth to its death.
    pub fn sizes(self, sizes: impl IntoIterator<Item = f32>) -> Self {
        self.with(|it| it.sizes = sizes.into_iter().collect())
    }

    /// Sets the colours that a particle passes through, evenly spaced from its birth to its death.
    pub fn colors(self, colors: impl IntoIterator<Item = Color>) -> Self {
        self.with(|it| it.colors = colors.into_iter().collect())
    }

    /// Sets whether particles stay behind or follow the emitter.
    pub fn space(self, space: Space) -> Self {
        self.with(|it| it.space = space)
    }

    /// Adds the particles' light to what lies behind, as for sparks.
    pub fn additive(self) -> Self {
        self.with(|it| it.additive = true)
    }

    /// Draws each particle as this mesh, with its +Z to the camera, in place of a soft disc.
    /// Where particles of different meshes interleave, each change of mesh is another draw.
    /// On a canvas, a particle is a square that shows the mesh's texture.
    pub fn mesh(self, mesh: MeshId) -> Self {
        self.with(|it| it.mesh = Some(mesh))
    }

    /// Sets the seed. The default is the node's index, so that copies differ and runs repeat.
    pub fn seed(self, seed: u64) -> Self {
        self.with(|it| it.seed = Some(seed))
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        let settings = &*self.0;
        require_non_negative("rate", settings.rate)?;
        require_non_negative("radius", settings.radius)?;
        require_non_negative("spread", settings.spread)?;
        require_non_negative("drag", settings.drag)?;
        require_valid(settings.velocity.is_finite(), "velocity", settings.velocity, "a finite vector")?;
        require_valid(settings.gravity.is_finite(), "gravity", settings.gravity, "a finite vector")?;
        let (shortest, longest) = settings.lifetime.clone().into_inner();
        let is_lifetime_valid = 0.0 < shortest && shortest <= longest && longest.is_finite();
        require_valid(is_lifetime_valid, "lifetime", &settings.lifetime, "a finite range with 0 < start <= end")?;
        for &(seconds, _) in &settings.bursts {
            require_non_negative("burst", seconds)?;
        }
        require_valid(!settings.sizes.is_empty(), "sizes", &settings.sizes, "at least one size")?;
        for &size in &settings.sizes {
            require_non_negative("sizes", size)?;
        }
        require_valid(!settings.colors.is_empty(), "colors", &settings.colors, "at least one colour")?;
        for color in &settings.colors {
            require_valid(color.is_finite(), "colors", color, "a finite colour")?;
        }
        let limit = Self::MAX_PARTICLES;
        let burst_count: f32 = settings.bursts.iter().map(|&(_, count)| count as f32).sum();
        require_valid(
            burst_count <= limit as f32,
            "burst",
            burst_count,
            format_args!("at most {limit} particles in all"),
        )?;
        // Particles that die within a step are stored for the whole step, which may last a second.
        let peak_count = settings.rate * longest.max(1.0) + burst_count;
        let expected = format_args!("at most {limit} particles alive or born in a second, not {peak_count}");
        require_valid(peak_count <= limit as f32, "rate", settings.rate, expected)
    }
}

/// # Getters
impl Emitter {
    /// The particles born each second.
    pub fn get_rate(&self) -> f32 {
        self.0.rate
    }

    /// The time in seconds and the particle count of each burst.
    pub fn bursts(&self) -> &[(f32, u32)] {
        &self.0.bursts
    }

    /// The range of a particle's lifetime, in seconds.
    pub fn get_lifetime(&self) -> RangeInclusive<f32> {
        self.0.lifetime.clone()
    }

    /// The radius of the sphere in which particles are born.
    pub fn get_radius(&self) -> f32 {
        self.0.radius
    }

    /// The initial velocity, in the node's local space.
    pub fn get_velocity(&self) -> Vec3 {
        self.0.velocity
    }

    /// The maximum speed of the random velocity that is added at birth.
    pub fn get_spread(&self) -> f32 {
        self.0.spread
    }

    /// The acceleration.
    pub fn get_gravity(&self) -> Vec3 {
        self.0.gravity
    }

    /// The exponential decay rate of the speed, per second.
    pub fn get_drag(&self) -> f32 {
        self.0.drag
    }

    /// The sizes over a particle's lifetime.
    pub fn get_sizes(&self) -> &[f32] {
        &self.0.sizes
    }

    /// The colours over a particle's lifetime.
    pub fn get_colors(&self) -> &[Color] {
        &self.0.colors
    }

    /// The space in which particles are simulated.
    pub fn get_space(&self) -> Space {
        self.0.space
    }

    /// Whether particles use additive blending.
    pub fn is_additive(&self) -> bool {
        self.0.additive
    }

    /// The mesh of each particle, or `None` for the built-in one.
    pub fn get_mesh(&self) -> Option<MeshId> {
        self.0.mesh
    }

    /// The random seed, or `None` if it is the node's index.
    pub fn get_seed(&self) -> Option<u64> {
        self.0.seed
    }
}

impl Settings {
    /// A particle's size and colour when this fraction of its life has passed.
    pub fn sample_size_and_color(&self, life: f32) -> (f32, Color) {
        fn find_keys<T: Copy>(values: &[T], life: f32) -> (T, T, f32) {
            let at = life.clamp(0.0, 1.0) * (values.len() - 1) as f32;
            (values[at as usize], values[(at as usize + 1).min(values.len() - 1)], at.fract())
        }
        let (size, color) = (find_keys(&self.sizes, life), find_keys(&self.colors, life));
        (size.0 + (size.1 - size.0) * size.2, color.0.lerp(color.1, color.2))
    }
}

impl Default for Emitter {
    fn default() -> Self {
        Self::new()
    }
}
