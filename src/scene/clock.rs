//! The scene's time. Clips follow it directly; behaviours and particles run in fixed steps.

use super::players::PoseMode;
use super::{Scene, SceneError};
use crate::error::{InvalidValue, require_valid};

/// Time is counted in whole flicks, which every common frame rate divides, so it never drifts.
const FLICKS_PER_SECOND: f64 = 705_600_000.0;

/// A time this close to the end of a step is that end. It covers the rounding of a frame's time as an `f32`.
const ROUNDING_FLICKS: i64 = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Clock {
    now: i64,
    step: i64,
}

impl Default for Clock {
    fn default() -> Self {
        Self { now: 0, step: FLICKS_PER_SECOND as i64 / 60 }
    }
}

fn convert_to_flicks(seconds: f64) -> Result<i64, SceneError> {
    let expected = format_args!("a time that keeps the clock within ±{} seconds", Scene::MAX_SECONDS);
    require_valid(seconds.abs() <= Scene::MAX_SECONDS, "seconds", seconds, expected)?;
    Ok((seconds * FLICKS_PER_SECOND).round() as i64)
}

fn convert_to_seconds(flicks: i64) -> f64 {
    flicks as f64 / FLICKS_PER_SECOND
}

/// # Time
///
/// Only these calls move time; drawing never does. So the state at a given time is the same after one call or many.
impl Scene {
    /// The maximum number of fixed steps that one call runs: over four hours at the default rate.
    pub const MAX_STEPS: u32 = 1_000_000;

    /// The maximum absolute value of the clock. Twice as many flicks still fit an `i64`.
    pub const MAX_SECONDS: f64 = crate::animation::MAX_SECONDS;

    /// The clock, in seconds. It starts at 0.
    pub fn time(&self) -> f64 {
        convert_to_seconds(self.clock.now)
    }

    /// Advances the clock: runs behaviours and emitters for each fixed step that ends on the way,
    /// then poses every clip for the new time. Negative seconds go back, as [`Self::seek`] does.
    ///
    /// If a behaviour fails, its step is completed, the clock stays there, and the error is returned.
    pub fn advance(&mut self, seconds: impl Into<f64>) -> Result<(), SceneError> {
        let to = self.clock.now + convert_to_flicks(seconds.into())?;
        convert_to_flicks(convert_to_seconds(to))?;
        self.advance_to(to)
    }

    /// Sets the clock. Going forwards is the same as [`Self::advance`]. Going back runs each
    /// emitter again from its start, and is rejected if any node has a behaviour. It undoes no call:
    /// the clips that play now are posed for the earlier time.
    pub fn seek(&mut self, seconds: impl Into<f64>) -> Result<(), SceneError> {
        self.advance_to(convert_to_flicks(seconds.into())?)
    }

    /// The number of fixed steps in a second.
    pub fn step_rate(&self) -> u32 {
        convert_to_seconds(self.clock.step).recip().round() as u32
    }

    /// Sets the number of fixed steps in a second, from 1 to 100,000. The default is 60.
    pub fn set_step_rate(&mut self, per_second: u32) -> Result<(), SceneError> {
        require_valid((1..=100_000).contains(&per_second), "per_second", per_second, "a rate from 1 to 100000")?;
        self.require_outside_step()?;
        self.clock.step = convert_to_flicks(f64::from(per_second).recip())?;
        Ok(())
    }

    fn require_outside_step(&self) -> Result<(), SceneError> {
        if self.content.behaviours.are_running() { Err(SceneError::ReentrantClock) } else { Ok(()) }
    }

    fn advance_to(&mut self, to: i64) -> Result<(), SceneError> {
        self.require_outside_step()?;
        self.free_dropped();
        let Clock { now, step } = self.clock;
        let nearest_end = (to + step / 2).div_euclid(step) * step;
        let to = if (to - nearest_end).abs() <= ROUNDING_FLICKS { nearest_end } else { to };
        if to < now && !self.content.behaviours.is_empty() {
            let expected =
                format_args!("a time >= {}: a scene with behaviours cannot go back", convert_to_seconds(now));
            return Err(InvalidValue::new("seconds", convert_to_seconds(to), expected).into());
        }
        let from = if to < now {
            convert_to_flicks(self.content.kinds.emitters.find_earliest_start().min(convert_to_seconds(to)))?
        } else {
            now
        };
        let (first, last) = (from.div_euclid(step) + 1, to.div_euclid(step));
        if self.needs_steps() && last - first >= Self::MAX_STEPS.into() {
            let step_count = last - first + 1;
            let expected = format_args!("a time at most {} fixed steps away, not {step_count}", Self::MAX_STEPS);
            return Err(InvalidValue::new("seconds", convert_to_seconds(to), expected).into());
        }
        if to < now {
            self.restart_emitters();
        }

        let mut has_marked_players = false;
        for end in (first..=last).map(|number| number * step) {
            if !self.needs_steps() {
                break;
            }
            // Only a behaviour can change the tree between steps.
            if self.content.behaviours.is_empty() && !std::mem::replace(&mut has_marked_players, true) {
                self.mark_players_that_move_emitters();
            }
            self.clock.now = end;
            self.animate(match self.content.behaviours.is_empty() {
                true if end == to => PoseMode::All,
                true => PoseMode::ForEmitters,
                false => PoseMode::ForBehaviours,
            });
            let result = self.run_behaviours(convert_to_seconds(step) as f32);
            self.run_emitters(convert_to_seconds(step));
            result?;
        }
        self.clock.now = to;
        self.animate(if self.content.behaviours.is_empty() { PoseMode::All } else { PoseMode::AfterBehaviours });
        Ok(())
    }

    fn needs_steps(&self) -> bool {
        !self.content.behaviours.is_empty() || !self.content.kinds.emitters.is_empty()
    }
}
