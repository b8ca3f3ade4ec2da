//! The simulation state of a scene's emitters, and its fixed step.

use glam::{Affine3A, Vec3, Vec4};

use super::{Emitter, Particles};
use crate::error::{InvalidValue, require_valid};
use crate::parallel;
use crate::tree::{NodeMap, Slot};

/// A step of an emitter that emits one or two particles costs about as much as this many rows of a dense sweep.
const STEP_COST: usize = 32;

#[derive(Debug)]
pub(crate) struct EmitterState {
    pub particles: Particles,
    /// The clock when the node became an emitter.
    start_time: f64,
}

impl EmitterState {
    fn new(slot: Slot, emitter: Emitter, start_time: f64) -> Self {
        Self { particles: Particles::new(emitter, slot.index() as u64), start_time }
    }
}

#[derive(Default)]
pub(crate) struct EmitterTable {
    pub states: NodeMap<EmitterState>,
}

impl EmitterTable {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    /// An existing emitter keeps its particles.
    pub fn insert(&mut self, slot: Slot, emitter: Emitter, time: f64) {
        match self.states.get_mut(slot) {
            Some(state) => state.particles.set_emitter(emitter, time),
            None => _ = self.states.insert(slot, EmitterState::new(slot, emitter, time)),
        }
    }

    /// Adds `count` particles to the emitter's next step.
    pub fn queue_burst(&mut self, slot: Slot, count: usize) -> Result<(), InvalidValue> {
        if let Some(state) = self.states.get_mut(slot) {
            let capacity = Emitter::MAX_PARTICLES - state.particles.queued_count;
            let expected = format_args!("at most {capacity}, for {} particles in one step", Emitter::MAX_PARTICLES);
            require_valid(count <= capacity, "count", count, expected)?;
            state.particles.queued_count += count;
        }
        Ok(())
    }

    /// The positions of the emitter's live particles at `time`, oldest first.
    pub fn collect_positions(&self, slot: Slot, time: f64) -> Vec<Vec3> {
        let Some(EmitterState { particles, .. }) = self.states.get(slot) else { return Vec::new() };
        let positions = particles.iter_ranges().flat_map(|chunk| particles.iter_positions(chunk, time)).flatten();
        positions.filter(|position| position.w < 1.0).map(Vec4::truncate).collect()
    }

    /// Infinite if there is no emitter.
    pub fn find_earliest_start(&self) -> f64 {
        self.states.entries().iter().map(|(_, state)| state.start_time).fold(f64::INFINITY, f64::min)
    }

    /// Resets each emitter to its state at its start time.
    pub fn restart(&mut self) {
        for (slot, state) in self.states.entries_mut() {
            *state = EmitterState::new(*slot, state.particles.emitter.clone(), state.start_time);
        }
    }

    /// Runs the step of `seconds` that ends at `time`. `get_world` returns `None` for a hidden node.
    pub fn step(&mut self, time: f64, seconds: f64, get_world: impl Fn(Slot) -> Option<Affine3A> + Sync) {
        let states = self.states.entries_mut();
        parallel::for_each_chunk(states.len() * STEP_COST, states, |_, states| {
            for (slot, state) in states {
                let world = if state.start_time < time { get_world(*slot) } else { None };
                state.particles.step(time, seconds, world);
            }
        });
    }
}
