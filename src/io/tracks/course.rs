//! Which way an agent faces if the log does not say: the way that it moves.
//!
//! Its path is cut into legs when it is first asked for, so any moment gives the same attitude however
//! it was reached. The agent faces along each leg, and turns evenly from one to the next.

use glam::{DQuat, DVec3, Vec2};

use super::log::{Leg, Log, RowId, seek};

/// The longest that a turn takes on each side of its row, in seconds.
const HALF_TURN: f64 = 0.5;

/// A path that doubles back less often is taken at its word.
const LEAST_REVERSALS: usize = 4;

/// Noise seldom strays further than this many of its own steps.
const NOISE_STEPS: f64 = 4.0;

/// A move of so many metres is never noise.
const MAX_NOISE: f64 = 1.0;

/// The legs of one agent. One that stands still faces as it last moved, or else as it first will.
pub(super) struct Course<'a> {
    log: &'a Log,
    rows: &'a [RowId],
    legs: &'a [Leg],
}

impl Log {
    /// `None` if the agent has attitudes.
    pub(super) fn course(&self, agent: usize) -> Option<Course<'_>> {
        let rows = self.rows(agent);
        let legs = || self.agents[agent].legs.get_or_init(|| self.legs(rows));
        self.attitude(rows[0]).is_none().then(|| Course { log: self, rows, legs: legs() })
    }

    /// The move from each row to the next. There is none where the parent changes.
    fn steps(&self, rows: &[RowId]) -> impl Iterator<Item = Option<DVec3>> {
        let step = |&[from, to]: &[RowId; 2]| {
            (self.parent_at(from) == self.parent_at(to)).then(|| self.position(to) - self.position(from))
        };
        rows.array_windows().map(step)
    }

    /// How far the agent may stray while it hovers. Noise shows in steps that undo the one before.
    fn noise(&self, rows: &[RowId]) -> f64 {
        let (mut last, mut reversals, mut total) = (DVec3::ZERO, 0, 0.0);
        for step in self.steps(rows).flatten().filter(|&step| step != DVec3::ZERO) {
            if step.dot(last) < 0.0 && step.length() < MAX_NOISE {
                (reversals, total) = (reversals + 1, total + step.length());
            }
            last = step;
        }
        if reversals < LEAST_REVERSALS { 0.0 } else { (NOISE_STEPS * total / reversals as f64).min(MAX_NOISE) }
    }

    fn legs(&self, rows: &[RowId]) -> Box<[Leg]> {
        let ([forward, left, up], noise) = (self.up.axes(), self.noise(rows));
        let counts = |way: DVec3| way.length_squared() >= (noise * noise).max(f64::MIN_POSITIVE);
        // Since the last leg, and over the ground since the last heading.
        let (mut way, mut ground) = (DVec3::ZERO, DVec3::ZERO);
        let (mut legs, mut heading) = (Vec::<Leg>::new(), None);
        for (step, key) in self.steps(rows).zip(0..) {
            (way, ground) = step.map_or_default(|step| (way + step, ground + step * (1.0 - up)));
            if !counts(way) {
                continue;
            }
            if counts(ground) {
                let new = Vec2::new(ground.dot(forward) as f32, ground.dot(left) as f32);
                if heading.replace(new).is_none() {
                    legs.iter_mut().for_each(|leg| leg.heading = new);
                }
                ground = DVec3::ZERO;
            }
            let slope = (way.dot(up) / (way * (1.0 - up)).length()) as f32;
            legs.push(Leg { key, heading: heading.unwrap_or(Vec2::X), slope });
            way = DVec3::ZERO;
        }
        legs.into()
    }
}

impl Course<'_> {
    /// `hint` is the leg that the last call found.
    pub fn attitude(&self, time: f64, hint: &mut usize) -> DQuat {
        if self.legs.is_empty() {
            return DQuat::IDENTITY;
        }
        let leg = seek(self.legs, hint, |leg| self.time(leg) <= time);
        let turning = [leg, leg + 1].into_iter().find_map(|leg| {
            let [start, end] = self.turn(leg).filter(|[start, end]| (start..end).contains(&&time))?;
            Some(self.along(leg - 1).slerp(self.along(leg), (time - start) / (end - start)))
        });
        turning.unwrap_or_else(|| self.along(leg))
    }

    /// The start and the end of each turn. Between two of these times the attitude changes evenly.
    pub fn times(&self) -> impl Iterator<Item = f64> {
        (0..self.legs.len()).filter_map(|leg| self.turn(leg)).flatten()
    }

    fn time(&self, leg: &Leg) -> f64 {
        self.log.time(self.rows[leg.key as usize])
    }

    /// When the turn into a leg starts and ends. It takes at most half of each of its two legs.
    fn turn(&self, leg: usize) -> Option<[f64; 2]> {
        let (before, own) = (self.time(&self.legs[leg.checked_sub(1)?]), self.time(self.legs.get(leg)?));
        let after = self.legs.get(leg + 1).map_or(self.log.time(self.rows[self.rows.len() - 1]), |it| self.time(it));
        Some([before.midpoint(own).max(own - HALF_TURN), own.midpoint(after).min(own + HALF_TURN)])
    }

    fn along(&self, leg: usize) -> DQuat {
        let Leg { heading, slope, .. } = self.legs[leg];
        self.log.up.attitude(0.0, -f64::from(slope.atan()), heading.to_angle().into())
    }
}
