//! The live particles of one emitter.
//!
//! Gravity and drag have a closed form, so a particle is written once, at birth, and any later
//! moment is one multiply-add away. Those born close together form a cohort, which shares the factors.

use std::collections::VecDeque;
use std::ops::Range;

use glam::{Affine3A, Vec3, Vec3A, Vec4};

use super::{Emitter, Settings, Space};
use crate::math::Bounds;

/// Cohorts are cut at this size, so that threads can share a burst.
const MAX_COHORT: usize = 4096;

/// A cohort that is smaller than this also receives the particles of later steps.
const MIN_COHORT: u32 = 64;

/// As of its cohort's time, even if it was born later.
/// `w` is the fraction of its life that has passed, and that fraction's rate.
#[derive(Clone, Copy, Debug)]
struct Particle {
    position: Vec4,
    velocity: Vec4,
}

#[derive(Clone, Copy, Debug)]
struct Cohort {
    time: f64,
    /// The seconds from then until the last one has died.
    life: f32,
    len: u32,
}

/// Bounds over the lifetime of some cohorts, and when the last of them has died.
#[derive(Clone, Copy, Debug)]
struct Epoch {
    bounds: Bounds,
    end: f64,
}

impl Epoch {
    const EMPTY: Self = Self { bounds: Bounds::EMPTY, end: f64::NEG_INFINITY };
}

/// The closed-form effect of gravity and drag over a duration.
struct Trajectory {
    seconds: f32,
    /// The distance covered for each unit of speed at the start.
    velocity_factor: f32,
    /// The distance covered for each unit of acceleration.
    acceleration_factor: f32,
}

impl Trajectory {
    #[inline]
    fn new(settings: &Settings, seconds: f32) -> Self {
        let decay = settings.drag * seconds;
        // Below this the exact form cancels, and its series is exact in f32.
        let (velocity_factor, acceleration_factor) = if decay.abs() < 0.05 {
            let acceleration_factor = 0.5 - decay * (1.0 / 6.0 - decay * (1.0 / 24.0 - decay / 120.0));
            (1.0 - decay * acceleration_factor, acceleration_factor)
        } else {
            let velocity_factor = (1.0 - (-decay).exp()) / decay;
            (velocity_factor, (1.0 - velocity_factor) / decay)
        };
        Self {
            seconds,
            velocity_factor: velocity_factor * seconds,
            acceleration_factor: acceleration_factor * seconds * seconds,
        }
    }

    #[inline]
    fn get_position_fn(&self, settings: &Settings) -> impl Fn(&Particle) -> Vec4 + Copy + use<> {
        let (factors, gravity_offset) = (
            Vec3::splat(self.velocity_factor).extend(self.seconds),
            (settings.gravity * self.acceleration_factor).extend(0.0),
        );
        move |particle| particle.position + gravity_offset + particle.velocity * factors
    }

    fn advance(&self, settings: &Settings, particle: &Particle) -> Particle {
        let velocity = particle.velocity.truncate();
        let velocity = velocity + (settings.gravity - velocity * settings.drag) * self.velocity_factor;
        Particle { position: self.get_position_fn(settings)(particle), velocity: velocity.extend(particle.velocity.w) }
    }
}

/// SplitMix64 (Steele, Lea and Flood), written out so that a seed means the same in every release.
#[derive(Clone, Copy, Debug)]
struct Random(u64);

impl Random {
    /// Three numbers from 0 up to 1.
    fn next(&mut self) -> Vec3 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        [0, 21, 42].map(|shift| ((bits ^ (bits >> 31)) >> shift & 0x1f_ffff) as f32 / (1 << 21) as f32).into()
    }

    fn sample_ball(&mut self, radius: f32) -> Vec3 {
        let mut point = Vec3::ONE;
        while radius > 0.0 && point.length_squared() > 1.0 {
            point = self.next() * 2.0 - 1.0;
        }
        point * radius
    }
}

/// Whole cohorts, as one task of evaluating particle positions.
#[derive(Clone, Debug)]
pub(crate) struct ParticleRange {
    cohorts: Range<usize>,
    pub particles: Range<usize>,
}

#[derive(Debug)]
pub(crate) struct Particles {
    pub emitter: Emitter,
    /// Oldest first, as are the cohorts.
    particles: VecDeque<Particle>,
    cohorts: VecDeque<Cohort>,
    /// The older one, then the one that new cohorts join.
    epochs: [Epoch; 2],
    random: Random,
    /// The seconds for which it has been shown without a break.
    age: f64,
    /// The fraction of a particle that the rate has accumulated.
    fractional_count: f64,
    /// Queued by `Scene::emit` for the next step.
    pub queued_count: usize,
    /// Its world matrix at the last step, if it was shown then.
    last_world: Option<Affine3A>,
}

impl Particles {
    pub fn new(emitter: Emitter, default_seed: u64) -> Self {
        Self {
            random: Random(emitter.0.seed.unwrap_or(default_seed)),
            emitter,
            particles: VecDeque::new(),
            cohorts: VecDeque::new(),
            epochs: [Epoch::EMPTY; 2],
            age: 0.0,
            fractional_count: 0.0,
            queued_count: 0,
            last_world: None,
        }
    }

    /// The number held, of which some may have died.
    pub fn len(&self) -> usize {
        self.particles.len()
    }

    /// Changes the settings. Live particles continue from where they are at `now`, if the space is the same.
    pub fn set_emitter(&mut self, emitter: Emitter, now: f64) {
        let old = std::mem::replace(&mut self.emitter, emitter).0;
        let new = &self.emitter.0;
        if let Some(seed) = new.seed.filter(|_| new.seed != old.seed) {
            self.random = Random(seed);
        }
        if new.space != old.space {
            self.particles.clear();
            self.cohorts.clear();
        } else if (new.gravity, new.drag) != (old.gravity, old.drag) {
            for cohort in std::mem::take(&mut self.cohorts) {
                let trajectory = Trajectory::new(&old, (now - cohort.time) as f32);
                self.particles.rotate_left(cohort.len as usize);
                let first = self.len() - cohort.len as usize;
                self.particles.range_mut(first..).for_each(|particle| *particle = trajectory.advance(&old, particle));
                self.push_cohort(first, Cohort { time: now, life: 0.0, len: 0 });
            }
        }
    }

    /// Runs the step that ends at `now`. `world` is `None` while the emitter is not shown.
    pub fn step(&mut self, now: f64, seconds: f64, world: Option<Affine3A>) {
        while let Some(dead) = self.cohorts.pop_front_if(|cohort| cohort.time + f64::from(cohort.life) <= now) {
            self.particles.drain(..dead.len as usize);
        }
        if self.epochs[0].end <= now {
            self.epochs = [self.epochs[1], Epoch::EMPTY];
        }
        let (last_world, queued_count) =
            (std::mem::replace(&mut self.last_world, world), std::mem::take(&mut self.queued_count));
        let Some(world) = world else {
            (self.age, self.fractional_count) = (0.0, 0.0);
            return;
        };
        let settings = &self.emitter.0;
        let path = match settings.space {
            Space::World => [last_world.unwrap_or(world), world],
            Space::Local => [Affine3A::IDENTITY; 2],
        };
        let ages = self.age..self.age + seconds;
        let due = settings.bursts.iter().filter(|burst| ages.contains(&burst.0.into()));
        let burst = due.fold(queued_count, |sum, burst| sum.saturating_add(burst.1 as usize));
        let (fractional_count, emitted_per_step) = (self.fractional_count, f64::from(settings.rate) * seconds);
        // Rounding must not delay a particle that is due at the very end of the step.
        let continuous_count = (fractional_count + emitted_per_step + 1e-6).floor();
        (self.age, self.fractional_count) = (ages.end, fractional_count + emitted_per_step - continuous_count);

        // Continuous emission is spread over the step, so that a fast emitter leaves an even trail.
        let fractions = (1..=continuous_count as usize)
            .map(|nth| ((nth as f64 - fractional_count) / emitted_per_step).min(1.0) as f32);
        let mut births =
            fractions.chain(std::iter::repeat_n(1.0, burst)).take(Emitter::MAX_PARTICLES - self.len()).peekable();
        // Running a particle back through much drag would cost it its precision.
        let recently = now - f64::from((settings.lifetime.end() / 4.0).min(settings.drag.recip()).min(1.0));
        while births.peek().is_some() {
            let open = self.cohorts.pop_back_if(|cohort| cohort.len < MIN_COHORT && cohort.time > recently);
            let (cohort, first) = (open.unwrap_or(Cohort { time: now, life: 0.0, len: 0 }), self.len());
            for fraction in births.by_ref().take(MAX_COHORT - cohort.len as usize) {
                self.spawn_particle(&path, fraction, (1.0 - fraction) * seconds as f32 - (now - cohort.time) as f32);
            }
            self.push_cohort(first, cohort);
        }
    }

    /// Adds a particle that was born at `fraction`, from 0 to 1, of a step along `path`, as it is at `age`.
    #[inline]
    fn spawn_particle(&mut self, path: &[Affine3A; 2], fraction: f32, age: f32) {
        let (settings, random) = (&*self.emitter.0, &mut self.random);
        let (offset, velocity) =
            (random.sample_ball(settings.radius), settings.velocity + random.sample_ball(settings.spread));
        let (shortest, longest) = settings.lifetime.clone().into_inner();
        let life = shortest + (longest - shortest) * random.next().x;
        let [from, to] = path.map(|it| (it.transform_point3a(offset.into()), it.transform_vector3a(velocity.into())));
        let born = Particle {
            position: from.0.lerp(to.0, fraction).extend(0.0),
            velocity: from.1.lerp(to.1, fraction).extend(life.recip()),
        };
        self.particles.push_back(Trajectory::new(settings, age).advance(settings, &born));
    }

    /// Adds the particles from `first` on to `cohort`, and lists that last.
    fn push_cohort(&mut self, first: usize, Cohort { time, life: longest, len }: Cohort) {
        let (mut positions, mut velocities, mut life) = (Bounds::EMPTY, Bounds::at(Vec3::ZERO), 0.0_f32);
        for Particle { position, velocity } in self.particles.range(first..) {
            positions = positions.union(Bounds::at(Vec3A::from_vec4(*position)));
            velocities = velocities.union(Bounds::at(Vec3A::from_vec4(*velocity)));
            life = life.max((1.0 - position.w) / velocity.w);
        }
        self.cohorts.push_back(Cohort { time, life: life.max(longest), len: len + (self.len() - first) as u32 });

        let (settings, epoch) = (&self.emitter.0, &mut self.epochs[1]);
        let (trajectory, gravity_bounds) =
            (Trajectory::new(settings, life), Bounds::at(Vec3::ZERO).union(Bounds::at(settings.gravity)));
        epoch.bounds = epoch.bounds.union(
            positions
                .shifted(velocities, trajectory.velocity_factor)
                .shifted(gravity_bounds, trajectory.acceleration_factor),
        );
        epoch.end = epoch.end.max(time + f64::from(life));
    }

    /// A box around the centres of all live particles, in the emitter's [`Space`].
    pub fn bounds(&self) -> Bounds {
        self.epochs[0].bounds.union(self.epochs[1].bounds)
    }

    /// All particles, in pieces that are worth a task each.
    pub fn iter_ranges(&self) -> impl Iterator<Item = ParticleRange> {
        let mut rest = ParticleRange { cohorts: 0..self.cohorts.len(), particles: 0..self.len() };
        std::iter::from_fn(move || {
            let mut particle_range = rest.clone();
            if rest.particles.len() > 2 * MAX_COHORT {
                (particle_range.cohorts.end, particle_range.particles.end) = (rest.cohorts.start, rest.particles.start);
                while particle_range.particles.len() < MAX_COHORT {
                    particle_range.particles.end += self.cohorts[particle_range.cohorts.end].len as usize;
                    particle_range.cohorts.end += 1;
                }
            }
            (rest.cohorts.start, rest.particles.start) = (particle_range.cohorts.end, particle_range.particles.end);
            (!particle_range.particles.is_empty()).then_some(particle_range)
        })
    }

    /// The position of each particle of `particle_range` at `now`, one slice at a time. `w` is the fraction of its
    /// life that has passed: 1 or more if it has died.
    #[inline]
    pub fn iter_positions(
        &self,
        particle_range: ParticleRange,
        now: f64,
    ) -> impl Iterator<Item = impl ExactSizeIterator<Item = Vec4>> {
        let ((front, back), mut end) = (self.particles.as_slices(), particle_range.particles.start);
        self.cohorts.range(particle_range.cohorts).flat_map(move |cohort| {
            let (start, settings) = (end, &*self.emitter.0);
            end += cohort.len as usize;
            let get_position = Trajectory::new(settings, (now - cohort.time) as f32).get_position_fn(settings);
            let in_front = &front[start.min(front.len())..end.min(front.len())];
            let in_back = &back[start.saturating_sub(front.len())..end.saturating_sub(front.len())];
            [in_front, in_back].map(|slice| slice.iter().map(get_position))
        })
    }
}
