//! Playback settings.

use crate::error::{InvalidValue, require_non_negative, require_valid};

/// How a clip runs: what happens at its ends, how fast, from where, and how strongly.
///
/// ```
/// # use phalanx::Playback;
/// let stroll = Playback::looping().speed(0.8).at(0.3).fade(0.25);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Playback {
    loop_mode: LoopMode,
    pub(super) speed: f32,
    start: Option<f64>,
    pub(super) weight: f32,
    pub(crate) fade: f32,
}

/// What a [`Playback`] does at the end of its clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoopMode {
    /// It holds the last pose.
    Once,
    /// It restarts.
    Loop,
    /// It reverses direction.
    PingPong,
}

impl Playback {
    const fn new(loop_mode: LoopMode) -> Self {
        Self { loop_mode, speed: 1.0, start: None, weight: 1.0, fade: 0.0 }
    }

    /// Plays to the end, and holds the last pose.
    pub const fn once() -> Self {
        Self::new(LoopMode::Once)
    }

    /// Starts again from the beginning, indefinitely.
    pub const fn looping() -> Self {
        Self::new(LoopMode::Loop)
    }

    /// Plays forwards, then backwards, indefinitely.
    pub const fn ping_pong() -> Self {
        Self::new(LoopMode::PingPong)
    }

    /// Sets the seconds of the clip that pass in a second. It may be zero or negative.
    pub const fn speed(self, speed: f32) -> Self {
        Self { speed, ..self }
    }

    /// Sets the time of the clip at which it starts. The default is 0, or backwards, its end.
    pub fn at(self, seconds: impl Into<f64>) -> Self {
        Self { start: Some(seconds.into()), ..self }
    }

    /// Sets its blend weight. The rest pose makes up what the weights lack of 1, and beyond 1
    /// they count relative to each other.
    pub const fn weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Lets the clip gain its weight over this time, while those that it replaces lose theirs.
    pub const fn fade(self, seconds: f32) -> Self {
        Self { fade: seconds, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), InvalidValue> {
        if let Some(start) = self.start {
            require_valid(start.is_finite(), "at", start, "a finite time")?;
        }
        require_valid(self.speed.is_finite(), "speed", self.speed, "a finite value")?;
        require_non_negative("weight", self.weight)?;
        require_non_negative("fade", self.fade)
    }

    /// How far a clip of `duration` has run, with no regard to its ends, `seconds` after the start.
    #[inline]
    pub(super) fn run(&self, seconds: f64, duration: f32) -> f64 {
        self.start.unwrap_or(if self.speed < 0.0 { duration.into() } else { 0.0 }) + seconds * f64::from(self.speed)
    }

    /// The time within a clip of `duration`, once it has `run` that many seconds of its own.
    #[inline]
    pub(super) fn time(&self, run: f64, duration: f32) -> f32 {
        let duration = f64::from(duration);
        let time = match self.loop_mode {
            LoopMode::Loop if duration > 0.0 => run.rem_euclid(duration),
            LoopMode::PingPong if duration > 0.0 => duration - (run.rem_euclid(2.0 * duration) - duration).abs(),
            _ => run.clamp(0.0, duration),
        };
        time as f32
    }

    pub(super) fn has_ended(&self, run: f64, duration: f32) -> bool {
        self.loop_mode == LoopMode::Once && if self.speed < 0.0 { run <= 0.0 } else { run >= duration.into() }
    }
}

/// # Getters
impl Playback {
    /// What it does at the end of the clip.
    pub fn loop_mode(&self) -> LoopMode {
        self.loop_mode
    }

    /// The seconds of the clip that pass in a second.
    pub fn get_speed(&self) -> f32 {
        self.speed
    }

    /// The time of the clip at which it starts, if [one was set](Self::at).
    pub fn start_time(&self) -> Option<f64> {
        self.start
    }

    /// The blend weight.
    pub fn get_weight(&self) -> f32 {
        self.weight
    }

    /// The duration of the cross-fade, in seconds.
    pub fn get_fade(&self) -> f32 {
        self.fade
    }
}
