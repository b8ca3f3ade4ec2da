//! Poses subtrees by their clips: all cores sample, and then what changed is written.

use super::component::{Component, NodeRemap, Tables};
use super::samples::{PoseIndex, Samples};
use super::{Scene, SceneError};
use crate::animation::Player;
use crate::parallel;
use crate::tree::{NodeId, NodeMap, Slot};

/// Sampling one output costs about as much as this many rows of a dense sweep.
const SAMPLE_COST: usize = 3;

/// The purpose of a pose, which determines the outputs that are written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PoseMode {
    All,
    /// A step that is not drawn, and in which only emitters read the scene.
    ForEmitters,
    /// A step whose behaviours may override the clips.
    ForBehaviours,
    /// A time after such a step. Outputs that the behaviours overrode are not written.
    AfterBehaviours,
}

#[derive(Default)]
pub(super) struct Players {
    pub by_node: NodeMap<Player>,
    /// One for each task, kept to save the allocations.
    samples: Vec<Samples>,
    write_index: PoseIndex,
}

impl Scene {
    /// Runs `command` on the player of `root`, and writes the pose that results.
    pub(super) fn edit_player<T>(
        &mut self,
        root: NodeId,
        command: impl FnOnce(&mut Player, f64) -> T,
    ) -> Result<T, SceneError> {
        self.command_player(root, PoseMode::ForBehaviours, command)
    }

    /// The same for a change of times or weights, which skips the outputs that behaviours have overridden.
    pub(super) fn adjust_player<T>(
        &mut self,
        root: NodeId,
        command: impl FnOnce(&mut Player, f64) -> T,
    ) -> Result<T, SceneError> {
        self.command_player(root, PoseMode::AfterBehaviours, command)
    }

    fn command_player<T>(
        &mut self,
        root: NodeId,
        mode_with_behaviours: PoseMode,
        command: impl FnOnce(&mut Player, f64) -> T,
    ) -> Result<T, SceneError> {
        let (slot, clock) = (self.slot(root)?, self.time());
        let player = self.content.players.by_node.get_mut(slot).ok_or(SceneError::NotPlaying(root))?;
        let outcome = command(player, clock);
        let (mut players, mut samples) = ([(slot, std::mem::take(player))], Samples::default());
        let mode = if self.content.behaviours.is_empty() { PoseMode::All } else { mode_with_behaviours };
        samples.take(&mut players, clock, mode);
        samples.write(&mut players, self, mode);
        let [(_, player)] = players;
        self.content.players.by_node.insert(slot, player);
        Ok(outcome)
    }

    /// Poses the players for the present time.
    pub(super) fn animate(&mut self, mode: PoseMode) {
        if self.content.players.by_node.is_empty() {
            return;
        }
        let (clock, Players { by_node, samples, write_index }) = (self.time(), &mut self.content.players);
        let players = by_node.entries_mut();
        let output_counts = players.iter().map(|(_, player)| player.outputs.len());
        let (output_count, max_count) = output_counts.fold((0, 0), |(sum, max), count| (sum + count, count.max(max)));
        let (_, chunk_len) = parallel::plan_chunks(output_count * SAMPLE_COST, players.len());
        let task_count = players.len().div_ceil(chunk_len);
        samples.resize_with(task_count, Samples::default);

        // In the index, a value is numbered by its task in the high bits, and within that task in the low ones.
        let task_shift = (chunk_len * max_count).bit_width();
        let is_indexed =
            mode == PoseMode::All && write_index.begin(&self.tree.layout, output_count, task_count << task_shift);
        let (slots, joints) = (self.tree.slots(), &self.content.joints);
        let tasks = players.chunks_mut(chunk_len).zip(samples).enumerate();
        parallel::for_each(task_count, tasks, |(task, (players, samples))| {
            samples.take(players, clock, mode);
            if is_indexed && let Some(writer) = write_index.writer(slots) {
                samples.add_to_index(players, joints, writer, task << task_shift);
            }
        });

        // Taken out only now, since sampling runs the user's easings, which may panic.
        let mut all = std::mem::take(&mut self.content.players);
        let chunks = all.by_node.entries_mut().chunks_mut(chunk_len).zip(&all.samples);
        if is_indexed && self.try_write_indexed(&mut all.write_index, &all.samples, task_shift) {
            parallel::for_each(task_count, chunks, |(players, samples)| samples.finish_poses(players));
        } else {
            chunks.for_each(|(players, samples)| samples.write(players, self, mode));
        }
        self.content.players = all;
    }

    /// Finds the players that [`Posing::ForEmitters`] must pose.
    pub(super) fn mark_players_that_move_emitters(&mut self) {
        if self.content.players.by_node.is_empty() {
            return;
        }
        let mut emitter_ancestors = NodeMap::default();
        for &(emitter, _) in self.content.kinds.emitters.states.entries() {
            _ = self.tree.slots().walk_up(emitter).find(|&slot| emitter_ancestors.insert(slot, ()).is_some());
        }
        for (_, player) in self.content.players.by_node.entries_mut() {
            player.moves_emitters =
                player.outputs.iter().any(|output| emitter_ancestors.get(Slot::of_checked(output.node)).is_some());
        }
    }
}

impl Component for Players {
    #[inline]
    fn copy_node(scene: &mut Scene, original: Slot, copy: Slot, remap: &mut NodeRemap<'_>) {
        if let Some(player) = scene.content.players.by_node.copy(original, copy) {
            for output in &mut player.outputs {
                remap.apply(scene.tree.slots(), &mut output.node);
            }
        }
    }

    #[inline]
    fn remove_node(tables: &mut Tables<'_>, slot: Slot) {
        tables.content.players.by_node.remove(slot);
    }
}
