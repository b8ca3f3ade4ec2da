//! Converts mouse input to orbit camera movement.

use std::f32::consts::PI;

use glam::Vec2;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};

use crate::visibility::Orbit;

/// What one notch of the wheel multiplies the distance by.
const ZOOM_PER_NOTCH: f32 = 0.87;

/// A touchpad scrolls by pixels; this many count as a notch.
const PIXELS_PER_NOTCH: f32 = 60.0;

/// A pointer that moves further between press and release was dragged.
const CLICK_PIXELS: f32 = 4.0;

#[derive(Debug, Default)]
pub(super) struct Controls {
    pub cursor: Option<Vec2>,
    pub held: Option<MouseButton>,
    /// Where the left button went down, while the pointer has stayed there.
    pressed_at: Option<Vec2>,
    /// Where it has just been clicked.
    pub click: Option<Vec2>,
    /// Whether dragging rotates the camera about its own position.
    pub is_free_look: bool,
}

impl Controls {
    /// `height` is the window's, in the pixels of the event.
    pub fn apply(&mut self, event: &WindowEvent, height: u32, orbit: &mut Orbit) {
        match *event {
            WindowEvent::MouseInput { state, button, .. } => {
                self.held = state.is_pressed().then_some(button);
                let pressed_at = self.cursor.filter(|_| self.held == Some(MouseButton::Left));
                self.click =
                    std::mem::replace(&mut self.pressed_at, pressed_at).filter(|_| !state.is_pressed()).or(self.click);
            }
            WindowEvent::Focused(false) => self.held = None,
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                let drag = (now - self.cursor.replace(now).unwrap_or(now)) / height.max(1) as f32;
                self.pressed_at.take_if(|position| position.distance(now) > CLICK_PIXELS);
                match self.held {
                    Some(MouseButton::Left) if self.is_free_look => orbit.look(-drag.x * PI / 2.0, drag.y * PI / 2.0),
                    Some(MouseButton::Left) => orbit.turn(-drag.x * PI, drag.y * PI),
                    Some(MouseButton::Right | MouseButton::Middle) => orbit.pan(-drag.x, drag.y),
                    _ => {}
                }
            }
            WindowEvent::MouseWheel { delta, .. } => orbit.zoom(ZOOM_PER_NOTCH.powf(match delta {
                MouseScrollDelta::LineDelta(_, notches) => notches,
                MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / PIXELS_PER_NOTCH,
            })),
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => orbit.zoom((-delta as f32).exp()),
            _ => {}
        }
    }
}
