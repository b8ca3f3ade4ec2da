//! The values that players have sampled, and the two ways to write them: in order, or gathered on all cores.

use glam::{Quat, Vec4};

use super::Scene;
use super::players::PoseMode;
use crate::animation::{Output, Player, Property};
use crate::node::JointTable;
use crate::tree::{IndexWriter, LocalPart, Position, Rotation, Scale, Slot, WriteIndex};

// The parts of a transform in a `PoseIndex`.
const POSITION: usize = 0;
const ROTATION: usize = 1;
const SCALE: usize = 2;
const PART_COUNT: usize = 3;

pub(super) type PoseIndex = WriteIndex<PART_COUNT>;

/// The samples of a contiguous chunk of players.
///
/// Each task writes its own, so it is aligned to a pair of cache lines.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Samples {
    /// The indices among them of those whose values changed.
    changed: Vec<usize>,
    /// The values of those, one after another.
    values: Vec<Vec4>,
    weights: Vec<f32>,
    /// The writes that [`Self::add_to_index`] left for the caller.
    unindexed: Vec<(Output, Vec4)>,
}

impl Samples {
    pub fn take(&mut self, players: &mut [(Slot, Player)], clock: f64, mode: PoseMode) {
        self.changed.clear();
        let mut first = 0;
        for (player_index, (_, player)) in players.iter_mut().enumerate() {
            if mode == PoseMode::ForEmitters && !player.moves_emitters {
                continue;
            }
            if mode != PoseMode::AfterBehaviours {
                player.begin_whole_pose();
            }
            let end = first + player.outputs.len();
            self.values.resize(self.values.len().max(end), Vec4::ZERO);
            if player.sample(clock, &mut self.values[first..end], &mut self.weights) {
                self.changed.push(player_index);
                first = end;
            }
        }
    }

    /// Adds the positions, rotations and scales of nodes that have no joint. Values are numbered from `first_index`.
    pub fn add_to_index(
        &mut self,
        players: &[(Slot, Player)],
        joints: &JointTable,
        mut writer: IndexWriter<'_, PART_COUNT>,
        first_index: usize,
    ) {
        self.unindexed.clear();
        let (has_joints, mut first) = (!joints.by_node.is_empty(), 0);
        for &player_index in &self.changed {
            let outputs = &players[player_index].1.outputs;
            for ((&output, &value), index) in outputs.iter().zip(&self.values[first..]).zip(first_index + first..) {
                let part = match output.property {
                    Property::Position => Some(POSITION),
                    Property::Rotation => Some(ROTATION),
                    Property::Scale => Some(SCALE),
                    _ => None,
                };
                let is_constrained = has_joints && joints.by_node.get(Slot::of_checked(output.node)).is_some();
                match part {
                    Some(part) if value.is_finite() && !is_constrained => _ = writer.insert(output.node, part, index),
                    _ => self.unindexed.push((output, value)),
                }
            }
            first += outputs.len();
        }
    }

    /// What [`Self::write`] does to the players in [`PoseMode::All`], for when the values were written from an index.
    pub fn finish_poses(&self, players: &mut [(Slot, Player)]) {
        for &player_index in &self.changed {
            let player = &mut players[player_index].1;
            player.begin_write(false);
            player.prune();
        }
    }

    pub fn write(&self, players: &mut [(Slot, Player)], scene: &mut Scene, mode: PoseMode) {
        let mut rest = &self.values[..];
        for &player_index in &self.changed {
            let player = &mut players[player_index].1;
            let values = rest.split_off(..player.outputs.len()).unwrap_or_default();
            player.begin_write(mode == PoseMode::AfterBehaviours);
            if let PoseMode::ForBehaviours | PoseMode::AfterBehaviours = mode {
                write_unless_overridden(player, values, scene);
            } else {
                player.outputs.iter().zip(values).for_each(|(&output, &value)| scene.write_output(output, value));
            }
            if !player.is_between_steps {
                player.prune();
            }
        }
    }
}

/// Skips each output that has changed since the player last wrote it.
fn write_unless_overridden(player: &mut Player, values: &[Vec4], scene: &mut Scene) {
    let known = player.last_written.len();
    player.last_written.resize(values.len(), Vec4::NAN);
    for (index, ((&output, &value), last_written)) in
        player.outputs.iter().zip(values).zip(&mut player.last_written).enumerate()
    {
        let Some(slot) = scene.tree.slots().resolve(output.node) else { continue };
        if index >= known || scene.read_property(slot, output.property) == *last_written {
            scene.write_output(output, value);
            *last_written = scene.read_property(slot, output.property);
        }
    }
}

impl Scene {
    #[inline(always)]
    fn write_output(&mut self, Output { node, property }: Output, value: Vec4) {
        if let Some(slot) = self.tree.slots().resolve(node).filter(|_| value.is_finite()) {
            self.write_property(slot, property, value);
            self.content.joints.constrain(&mut self.tree, slot);
        }
    }

    /// Writes all `samples`, which were added to `index` with their own index shifted left by `task_shift`.
    /// If it returns false, they must all be [written in order](Samples::write).
    pub(super) fn try_write_indexed(&mut self, index: &mut PoseIndex, samples: &[Samples], task_shift: u32) -> bool {
        let is_written = self.tree.try_gather(index, move |locals, index, part, value_index| {
            let value = samples[value_index >> task_shift].values[value_index & ((1 << task_shift) - 1)];
            match part {
                POSITION => Position::try_set(locals, index, value.truncate()),
                ROTATION => Rotation::try_set(locals, index, Quat::from_vec4(value)),
                _ => Scale::try_set(locals, index, value.truncate()),
            }
        });
        if is_written {
            for &(output, value) in samples.iter().flat_map(|samples| &samples.unindexed) {
                self.write_output(output, value);
            }
        }
        is_written
    }
}
