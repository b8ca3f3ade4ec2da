//! The inspector's camera modes.

use glam::{Vec2, Vec3};
use winit::keyboard::KeyCode;

use super::InspectorContext;
use crate::tree::NodeId;
use crate::visibility::Orbit;

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::window) enum Mode {
    #[default]
    Orbit,
    Fly,
    Follow,
}

/// Each key with its direction in camera space.
const FLY_KEYS: [(KeyCode, Vec3); 6] = [
    (KeyCode::KeyW, Vec3::NEG_Z),
    (KeyCode::KeyS, Vec3::Z),
    (KeyCode::KeyA, Vec3::NEG_X),
    (KeyCode::KeyD, Vec3::X),
    (KeyCode::KeyQ, Vec3::NEG_Y),
    (KeyCode::KeyE, Vec3::Y),
];

#[derive(Default)]
pub(in crate::window) struct CameraController {
    pub(super) mode: Mode,
    /// The node that is followed, and where it last was.
    followed: Option<(NodeId, Vec3)>,
}

impl CameraController {
    pub fn is_flying(&self) -> bool {
        self.mode == Mode::Fly
    }

    /// Whether it moves the camera itself, so that the app should not.
    pub fn is_steering(&self) -> bool {
        self.mode != Mode::Orbit
    }

    /// Call this once the scene is posed for the frame.
    pub fn update(
        &mut self,
        InspectorContext { scene, inspector, orbit, .. }: &mut InspectorContext<'_>,
        keys: &[KeyCode],
        seconds: f32,
    ) {
        if self.mode == Mode::Fly {
            let direction: Vec3 =
                FLY_KEYS.iter().filter(|(key, _)| keys.contains(key)).map(|(_, direction)| direction).sum();
            let speed =
                if keys.contains(&KeyCode::ShiftLeft) || keys.contains(&KeyCode::ShiftRight) { 2.0 } else { 0.5 };
            orbit.target += orbit.rotation() * direction * orbit.distance * speed * seconds;
        }
        let node = inspector.selected.filter(|_| self.mode == Mode::Follow);
        let now = node.and_then(|node| Some((node, scene.world_position(node).ok()?)));
        match (std::mem::replace(&mut self.followed, now), now) {
            (Some((before, from)), Some((node, to))) if before == node => orbit.target += to - from,
            (_, Some((_, to))) => orbit.target = to,
            (_, None) => {}
        }
    }

    /// Fits a subtree into the `free` pixels in the middle of the image.
    pub(super) fn frame(&mut self, inspected: &mut InspectorContext<'_>, node: NodeId, free: Vec2) {
        let InspectorContext { scene, orbit, camera, size, .. } = inspected;
        let Ok(position) = scene.world_position(node) else { return };
        let narrowed = Orbit {
            fov_y: 2.0 * ((orbit.fov_y / 2.0).tan() * free.y / size[1] as f32).atan(),
            target: position,
            ..**orbit
        };
        let fitted = scene
            .bounds(node)
            .ok()
            .flatten()
            .map_or(narrowed, |bounds| narrowed.framing_bounds(bounds, free.as_uvec2().into()));
        if (fitted.target + fitted.distance).is_finite() {
            (**orbit, **camera, self.followed) = (Orbit { fov_y: orbit.fov_y, ..fitted }, None, Some((node, position)));
        }
    }
}
