//! The keys that are down, and what has been typed.

use winit::event::{KeyEvent, WindowEvent};
use winit::keyboard::{KeyCode, PhysicalKey};

#[derive(Debug, Default)]
pub(super) struct Keyboard {
    pub typed: String,
    pub keys: Vec<KeyCode>,
    /// Those of `keys` that are up again, so that a tap between two frames still counts for one.
    released: Vec<KeyCode>,
}

impl Keyboard {
    pub fn apply(&mut self, event: &WindowEvent) {
        match event {
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key, state, repeat, text, .. },
                is_synthetic,
                ..
            } => {
                // A synthetic press is a key that was already down when the window got the focus.
                self.typed.extend(text.as_deref().filter(|_| state.is_pressed() && !repeat && !is_synthetic));
                let &PhysicalKey::Code(key) = physical_key else { return };
                self.released.retain(|&other| other != key);
                if !state.is_pressed() {
                    self.released.push(key);
                } else if !self.keys.contains(&key) {
                    self.keys.push(key);
                }
            }
            WindowEvent::Focused(false) => self.released.clone_from(&self.keys),
            _ => {}
        }
    }

    pub fn end_frame(&mut self) {
        self.typed.clear();
        self.keys.retain(|key| !self.released.contains(key));
        self.released.clear();
    }
}
