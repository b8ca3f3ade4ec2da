//! The parallel visit over every local transform, in storage order.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError};

use glam::Vec3;

use super::bitset::{BLOCK_ROWS, BitSet, mask_of, rows_of};
use super::layout::{CACHED_ROWS, Layout};
use super::{Editor, LocalSliceMut, NodeId, Slot, Slots, Tree};
use crate::math::{Transform, TransformError, not_unit, unit_rotation};
use crate::parallel;

/// Writes that need more than a task can do: validation failed, or the column is not allocated yet.
type DeferredWrites = Vec<(Slot, Transform)>;

/// The state of one task.
struct TaskState {
    deferred_writes: DeferredWrites,
    /// What each changed row of the block held. Rotations are stored unchecked, and checked together
    /// at the end of the block, so a row may have to be restored.
    before: [Transform; BLOCK_ROWS],
}

impl TaskState {
    fn new() -> Self {
        Self { deferred_writes: DeferredWrites::new(), before: [Transform::IDENTITY; BLOCK_ROWS] }
    }
}

impl Tree {
    /// Calls `visit` to edit each node's transform. A node that it leaves invalid keeps its old
    /// transform, and the error names the lowest such slot.
    pub fn visit_locals(
        &mut self,
        visit: impl Fn(NodeId, &mut Transform) + Sync,
    ) -> Result<(), (Slot, TransformError)> {
        self.stale = true;
        // What the pool writes, the next sweep must fetch from its caches. In a small scene that
        // costs more than it saves, unless some level is wide enough for the pool to sweep too.
        let widest = || self.layout.levels.levels.iter().map(|level| level.live_count as usize).max().unwrap_or(0);
        let tasks = parallel::task_count(if self.layout.rows() < CACHED_ROWS { widest() } else { self.layout.rows() });
        if tasks > 1 {
            self.edited_by = Editor::Pool;
        }
        let mut all = self.locals.as_mut_slice();
        let task_rows = self.layout.rows().div_ceil(tasks).next_multiple_of(BLOCK_ROWS);
        let chunks = std::iter::from_fn(|| all.take(task_rows));
        let deferred_writes = Mutex::new(DeferredWrites::new());
        let visit_all = || {
            parallel::for_each(tasks, chunks, |chunk| {
                let more = chunk.visit(&self.layout, &self.world.dirty, &visit);
                if !more.is_empty() {
                    parallel::lock(&deferred_writes).extend(more);
                }
            })
        };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(visit_all)) {
            // Some rows were written, and not yet checked or marked.
            let rotations = self.locals.rotation.values.iter_mut();
            rotations.for_each(|rotation| *rotation = unit_rotation(*rotation).unwrap_or_default());
            self.world.dirty.insert_range(0..self.layout.rows());
            resume_unwind(panic);
        }

        let store = |(slot, transform): (Slot, Transform)| match transform.checked() {
            Ok(transform) => {
                self.locals.set_transform(self.layout.slots.row(slot), transform);
                None
            }
            Err(error) => Some((slot, error)),
        };
        let deferred_writes = deferred_writes.into_inner().unwrap_or_else(PoisonError::into_inner);
        deferred_writes.into_iter().filter_map(store).min_by_key(|&(slot, _)| slot).map_or(Ok(()), Err)
    }
}

/// Compares bits, so that the compiler can see that a part which the visit never writes is
/// unchanged, and neither loads nor checks its column.
#[inline(always)]
fn differs(a: Vec3, b: Vec3) -> bool {
    (a.x.to_bits() ^ b.x.to_bits()) | (a.y.to_bits() ^ b.y.to_bits()) | (a.z.to_bits() ^ b.z.to_bits()) != 0
}

impl LocalSliceMut<'_> {
    fn visit(mut self, layout: &Layout, dirty: &BitSet, visit: &impl Fn(NodeId, &mut Transform)) -> DeferredWrites {
        let (mut state, mut dirty) = (TaskState::new(), dirty.writer());
        while let Some(mut chunk) = self.take(BLOCK_ROWS) {
            let (block, len) = (chunk.first / BLOCK_ROWS, chunk.position.len());
            let (live_mask, slots_by_row) =
                (mask_of(&(0..len), 0) & !layout.free_rows(block), &layout.slots_by_row[chunk.first..][..len]);
            let unchanged = if live_mask == u64::MAX && chunk.scale.is_empty() && chunk.origin.is_empty() {
                // The same work, in a form from which the compiler can drop all checks of length.
                let (position, rotation) = (&mut chunk.position[..BLOCK_ROWS], &mut chunk.rotation[..BLOCK_ROWS]);
                let mut chunk = LocalSliceMut { position, rotation, scale: &mut [], origin: &mut [], ..chunk };
                chunk.edit_rows(0..BLOCK_ROWS, slots_by_row, &layout.slots, visit, &mut state)
            } else {
                chunk.edit_rows(rows_of(0, live_mask), slots_by_row, &layout.slots, visit, &mut state)
            };
            dirty.insert(block, live_mask & !unchanged);
        }
        state.deferred_writes
    }

    /// Returns the mask of the rows that stay as they were.
    #[inline(always)]
    fn edit_rows(
        &mut self,
        indices: impl Iterator<Item = usize>,
        slots_by_row: &[Slot],
        slots: &Slots,
        visit: &impl Fn(NodeId, &mut Transform),
        state: &mut TaskState,
    ) -> u64 {
        let (mut unchanged, mut shifted, mut any_rotated) = (0, 0_u64, false);
        for index in indices {
            let slot = slots_by_row[index];
            let old = Transform {
                position: self.position[index],
                rotation: self.rotation[index],
                scale: self.scale.get(index).copied().unwrap_or(Vec3::ONE),
                origin: self.origin.get(index).copied().unwrap_or(Vec3::ZERO),
            };
            let mut new = old;
            visit(slots.id(slot), &mut new);

            let rotated = bytemuck::cast::<_, u128>(new.rotation) != bytemuck::cast::<_, u128>(old.rotation);
            let (moved, scaled, pivoted) =
                (differs(new.position, old.position), differs(new.scale, old.scale), differs(new.origin, old.origin));
            let can_store = (!moved || new.position.is_finite())
                && (!scaled || (new.scale.is_finite() && !self.scale.is_empty()))
                && (!pivoted || (new.origin.is_finite() && !self.origin.is_empty()));
            if !can_store {
                std::hint::cold_path();
                state.deferred_writes.push((slot, new));
                continue;
            }

            if rotated {
                (state.before[index].rotation, self.rotation[index], any_rotated) = (old.rotation, new.rotation, true);
            }
            if moved || scaled || pivoted {
                (state.before[index], shifted) = (old, shifted | 1 << index);
                self.set_vectors(index, &new, [moved, scaled, pivoted]);
            } else if !rotated {
                unchanged |= 1 << index;
            }
        }

        for index in rows_of(0, if any_rotated { not_unit(self.rotation) } else { 0 }) {
            let (written, before) = (self.rotation[index], state.before[index]);
            self.rotation[index] = unit_rotation(written).unwrap_or_else(|| {
                let was_shifted = shifted >> index & 1 == 1;
                self.set_vectors(
                    index,
                    &before,
                    [true, !self.scale.is_empty(), !self.origin.is_empty()].map(|it| it && was_shifted),
                );
                state.deferred_writes.push((slots_by_row[index], Transform { rotation: written, ..before }));
                before.rotation
            });
        }
        unchanged
    }

    /// Sets the position, the scale and the origin, each if it is chosen.
    #[inline(always)]
    fn set_vectors(&mut self, index: usize, transform: &Transform, [position, scale, origin]: [bool; 3]) {
        if position {
            self.position[index] = transform.position;
        }
        if scale {
            self.scale[index] = transform.scale;
        }
        if origin {
            self.origin[index] = transform.origin;
        }
    }
}
