//! What a viewer plays, and its current time.

use std::ops::RangeInclusive;

/// The clock that an [`Inspector`](super::Inspector) shows and controls. Your code fills in what there is
/// to play, and poses the scene for `time`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timeline {
    /// In seconds. The viewer moves it on before each frame, and the user may drag it.
    pub time: f64,
    /// The times between which it loops. With `None` it is unbounded.
    pub span: Option<RangeInclusive<f64>>,
    /// Whether it is paused. The space bar changes this.
    pub paused: bool,
    /// The seconds that pass in a second.
    pub speed: f32,
    /// The names to choose among.
    pub animations: Vec<String>,
    /// The one that is chosen.
    pub animation: Option<usize>,
}

impl Default for Timeline {
    fn default() -> Self {
        Self { time: 0.0, span: None, paused: false, speed: 1.0, animations: Vec::new(), animation: None }
    }
}

impl Timeline {
    pub(super) fn is_stopped(&self) -> bool {
        self.paused || self.speed == 0.0 || self.span.as_ref().is_some_and(|span| span.start() >= span.end())
    }

    /// Returns the seconds that have passed on it.
    pub(super) fn advance(&mut self, real_seconds: f32) -> f32 {
        let seconds = if self.is_stopped() { return 0.0 } else { real_seconds * self.speed };
        self.time += f64::from(seconds);
        if let Some((start, end)) =
            self.span.clone().filter(|span| !span.contains(&self.time)).map(RangeInclusive::into_inner)
        {
            self.time = start + (self.time - start).rem_euclid(end - start);
        }
        seconds
    }
}
