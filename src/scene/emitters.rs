//! The API for particle emitters.

use super::{Scene, SceneError};
use crate::node::Emitter;
use crate::tree::{NodeId, Slot};

/// # Particles
impl Scene {
    /// Emits `count` more particles in the next step, if the emitter is shown then.
    pub fn emit(&mut self, emitter: NodeId, count: usize) -> Result<(), SceneError> {
        _ = self.get::<Emitter>(emitter)?;
        Ok(self.content.kinds.emitters.queue_burst(Slot::of_checked(emitter), count)?)
    }

    /// The position of each live particle of an emitter, in the emitter's [`Space`](crate::Space), oldest first.
    pub fn particles(&self, emitter: NodeId) -> Result<Vec<glam::Vec3>, SceneError> {
        _ = self.get::<Emitter>(emitter)?;
        Ok(self.content.kinds.emitters.collect_positions(Slot::of_checked(emitter), self.time()))
    }
}

impl Scene {
    pub(super) fn restart_emitters(&mut self) {
        if !self.content.kinds.emitters.is_empty() {
            self.content.kinds.emitters.restart();
            // The clock may return to a time that a view has drawn, with other particles.
            self.tree.touch();
        }
    }

    /// Runs the step of `seconds` that ends at the current time.
    pub(super) fn run_emitters(&mut self, seconds: f64) {
        if self.content.kinds.emitters.is_empty() {
            return;
        }
        self.update();
        let time = self.time();
        self.content.kinds.emitters.step(time, seconds, |slot| {
            let row = self.tree.slots().row(slot);
            self.attributes.is_shown(row).then(|| self.tree.worlds()[row].into())
        });
    }
}
