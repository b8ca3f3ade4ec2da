//! An agent's pose at any time. Before its first row and after its last, it stays as it is there.

use std::ops::Mul;

use glam::{DAffine3, DQuat, DVec3};

use super::log::{Log, RowId, seek};
use crate::math::Color;

#[derive(Clone, Copy, Debug)]
pub(super) struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
    pub scale: f64,
}

impl Pose {
    const IDENTITY: Self = Self { position: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: 1.0 };

    fn inverse(self) -> Option<Self> {
        let (rotation, scale) = (self.rotation.inverse(), self.scale.recip());
        scale.is_finite().then(|| Self { position: rotation * -self.position * scale, rotation, scale })
    }

    /// To a millimetre, a thousandth of a radian, and a thousandth of the scale.
    pub fn is_near(self, other: Self) -> bool {
        self.position.distance(other.position) < 1e-3
            && self.rotation.angle_between(other.rotation) < 1e-3
            && (self.scale - other.scale).abs() <= 1e-3 * self.scale.abs()
    }

    pub fn lerp(self, to: Self, fraction: f64) -> Self {
        Self {
            position: self.position + (to.position - self.position) * fraction,
            rotation: self.rotation.slerp(to.rotation, fraction),
            scale: self.scale + (to.scale - self.scale) * fraction,
        }
    }
}

impl Mul for Pose {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        let position = self.position + self.rotation * child.position * self.scale;
        Self { position, rotation: self.rotation * child.rotation, scale: self.scale * child.scale }
    }
}

impl From<Pose> for DAffine3 {
    fn from(Pose { position, rotation, scale }: Pose) -> Self {
        Self::from_scale_rotation_translation(DVec3::splat(scale), rotation, position)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Sample {
    /// Relative to `parent`.
    pub pose: Pose,
    pub parent: Option<usize>,
    pub color: Option<Color>,
}

/// What one agent's last sample found. It saves searches, and changes no result.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    key: usize,
    leg: usize,
}

impl Log {
    pub(super) fn sample(&self, agent: usize, time: f64, cursor: &mut Cursor) -> Sample {
        self.sample_with(agent, time, cursor, true)
    }

    /// The identity for no agent.
    pub(super) fn world_pose(&self, agent: Option<usize>, time: f64) -> Pose {
        self.world_with(agent, time, true)
    }

    fn world_with(&self, mut agent: Option<usize>, time: f64, bridges: bool) -> Pose {
        let mut pose = Pose::IDENTITY;
        while let Some(sample) = agent.map(|agent| self.sample_with(agent, time, &mut Cursor::default(), bridges)) {
            (pose, agent) = (sample.pose * pose, sample.parent);
        }
        pose
    }

    /// Between rows with different parents, it heads for where the later one lies in the world, if
    /// it `bridges`, and else waits. The parents themselves wait for that purpose, so nothing recurses further.
    fn sample_with(&self, agent: usize, time: f64, cursor: &mut Cursor, bridges: bool) -> Sample {
        let rows = self.rows(agent);
        let key = seek(rows, &mut cursor.key, |&row| self.time(row) <= time);
        let course = self.course(agent).map(|course| course.attitude(time, &mut cursor.leg));
        let from = self.sample_of(rows[key], course);
        let Some(&next) = rows.get(key + 1).filter(|_| time > self.time(rows[key])) else { return from };

        let (to, [start, end]) = (self.sample_of(next, course), [rows[key], next].map(|row| self.time(row)));
        let goal = if to.parent == from.parent {
            to.pose
        } else {
            let [old, new] =
                [from.parent, to.parent].map(|parent| bridges.then(|| self.world_with(parent, end, false)));
            let goal = old.and_then(Pose::inverse).zip(new).map_or(from.pose, |(back, new)| back * new * to.pose);
            Pose { rotation: course.unwrap_or(goal.rotation), ..goal }
        };
        let fraction = (time - start) / (end - start);
        let color = from.color.zip(to.color).map(|(from, to)| from.lerp(to, fraction as f32));
        Sample { pose: from.pose.lerp(goal, fraction), parent: from.parent, color }
    }

    fn sample_of(&self, row: RowId, course: Option<DQuat>) -> Sample {
        let scale = self.cell(row, |block| &block.scales).filter(|scale| !scale.is_nan()).unwrap_or(1.0);
        let rotation = course.or_else(|| self.rotation(row)).unwrap_or_default();
        Sample {
            pose: Pose { position: self.position(row), rotation, scale: scale.into() },
            parent: self.parent_at(row),
            color: self.cell(row, |block| &block.colors).filter(|color| !color.is_nan()).map(Color::from_encoded),
        }
    }

    pub(super) fn attitude(&self, row: RowId) -> Option<glam::DVec4> {
        self.cell(row, |block| &block.attitudes).filter(|it| !it.is_nan()).map(|it| it.as_dvec4())
    }

    fn rotation(&self, row: RowId) -> Option<DQuat> {
        Some(self.up.decode_attitude(self.attitude(row)?, self.has_quaternions))
    }
}
