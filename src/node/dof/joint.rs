//! Clamps a local transform to a joint's limits.

use std::f32::consts::{PI, TAU};

use glam::{EulerRot, Mat3A, Quat, Vec3};

use super::Dof;

/// A node's limits, with their rest pose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Joint {
    pub dof: Dof,
    rest_position: Vec3,
    pub rest_rotation: Quat,
    /// Pitch, yaw and roll. A rotation alone would not tell one revolution from the next.
    pub angles: Vec3,
}

fn convert_euler_angles(angles: Vec3) -> Quat {
    Quat::from_euler(EulerRot::YXZ, angles.y, angles.x, angles.z)
}

impl Joint {
    pub fn new(dof: Dof, rest_position: Vec3, rest_rotation: Quat) -> Self {
        Self { dof, rest_position, rest_rotation, angles: Vec3::ZERO }
    }

    pub fn rotation(&self) -> Quat {
        (self.rest_rotation * convert_euler_angles(self.angles)).normalize()
    }

    pub fn set_angles(&mut self, angles: Vec3) {
        self.angles = angles.clamp(self.dof.angle_limits[0], self.dof.angle_limits[1]);
    }

    /// Takes the allowed local pose that is nearest to this one, and returns it.
    #[inline(never)]
    pub fn constrain(&mut self, position: Vec3, rotation: Quat) -> (Vec3, Quat) {
        if rotation != self.rotation() {
            self.rotate_towards(rotation);
        }
        (self.limit_position(position), self.rotation())
    }

    fn rotate_towards(&mut self, rotation: Quat) {
        let target = self.rest_rotation.inverse() * rotation;
        let compute_error = |angles: Vec3| (convert_euler_angles(angles).inverse() * target).xyz().length();
        self.angles = self.find_nearest_angles(target, self.angles.z);
        if self.dof.angle_limits[0].z < self.dof.angle_limits[1].z {
            // Two sets of angles give any rotation. Straight up or down, the roll may as well stay.
            let (_, _, roll) = target.to_euler(EulerRot::YXZ);
            let others = [roll, roll + PI].map(|roll| self.find_nearest_angles(target, roll));
            let nearer = |best, next| if compute_error(next) < compute_error(best) - 1e-6 { next } else { best };
            self.angles = others.into_iter().fold(self.angles, nearer);
        }
    }

    fn find_nearest_angles(&self, target: Quat, roll: f32) -> Vec3 {
        let roll = self.clamp_angle(2, roll);
        let Mat3A { x_axis: right, y_axis: up, z_axis: back } = Mat3A::from_quat(target * Quat::from_rotation_z(-roll));
        // No pitch moves the right axis, and no yaw changes a height.
        Vec3::new(self.clamp_angle(0, (-back.y).atan2(up.y)), self.clamp_angle(1, (-right.z).atan2(right.x)), roll)
    }

    /// The allowed angle about `axis` that points most nearly as `angle` does.
    fn clamp_angle(&self, axis: usize, angle: f32) -> f32 {
        let [min, max] = self.dof.angle_limits.map(|limits| limits[axis]);
        let near = if max - min <= TAU { min.midpoint(max) } else { self.angles[axis] };
        (angle - ((angle - near) / TAU).round() * TAU).clamp(min, max)
    }

    /// Moves the rest pose, so that a node that was at `from` has the same angles and offset in a new pose.
    pub fn rebase(&mut self, from: Vec3, position: Vec3, rotation: Quat) {
        let offset = self.rest_rotation.inverse() * (from - self.rest_position);
        self.rest_rotation = (rotation * convert_euler_angles(self.angles).inverse()).normalize();
        self.rest_position = position - self.rest_rotation * offset;
    }

    fn limit_position(&self, position: Vec3) -> Vec3 {
        let offset = self.rest_rotation.inverse() * (position - self.rest_position);
        let allowed = offset.max(self.dof.slide[0]).min(self.dof.slide[1]);
        if allowed == offset { position } else { self.rest_position + self.rest_rotation * allowed }
    }
}
