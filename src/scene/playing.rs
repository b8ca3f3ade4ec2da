//! Starting and controlling clips, and finding the nodes that they drive.

use super::error::require_finite;
use super::{Scene, SceneError};
use crate::animation::{Clip, Output, Playback, Property};
use crate::node::Switch;
use crate::tree::{NodeId, Slot};

/// # Animation
///
/// A clip plays on the subtree under a node, as the [clock](Self::advance) runs. Each of these
/// calls names that node, and its effect shows at once. A copy of the subtree continues in sync.
impl Scene {
    /// Plays a clip in place of those that play on `root`. With [`Playback::fade`], it is a cross-fade.
    ///
    /// Each name in the clip refers to the first node that has it, depth first from `root`.
    pub fn play(&mut self, root: NodeId, clip: &Clip, playback: Playback) -> Result<(), SceneError> {
        self.start_clip(root, clip, playback, None)
    }

    /// Plays a clip beside the others that play on `root`. Where they animate the same property, their
    /// [weights](Playback::weight) mix them.
    pub fn play_also(&mut self, root: NodeId, clip: &Clip, playback: Playback) -> Result<(), SceneError> {
        self.start_clip(root, clip, playback, Some(clip))
    }

    /// Changes the weight of a clip that plays on `root`.
    pub fn set_clip_weight(&mut self, root: NodeId, clip: &Clip, weight: f32) -> Result<(), SceneError> {
        Playback::once().weight(weight).check()?;
        let is_playing = self.adjust_player(root, |player, clock| player.set_weight(clip, weight, clock))?;
        is_playing.ok_or(SceneError::NotPlaying(root))
    }

    /// Ends one clip on `root`, whose weight fades out over `fade` seconds. The others play on.
    pub fn stop_clip(&mut self, root: NodeId, clip: &Clip, fade: f32) -> Result<(), SceneError> {
        Playback::once().fade(fade).check()?;
        self.clip_time(root, clip)?;
        self.edit_player(root, |player, clock| player.fade_out(Some(clip), fade, clock))
    }

    /// Ends every clip on `root`, and restores the properties that they animated.
    pub fn stop(&mut self, root: NodeId) -> Result<(), SceneError> {
        let slot = self.slot(root)?;
        if self.content.players.by_node.get(slot).is_some() {
            self.edit_player(root, |player, clock| player.fade_out(None, 0.0, clock))?;
            self.content.players.by_node.remove(slot);
        }
        Ok(())
    }

    /// Pauses the clips on `root`, and their fades.
    pub fn pause(&mut self, root: NodeId) -> Result<(), SceneError> {
        self.adjust_player(root, |player, clock| player.set_paused(true, clock))
    }

    /// Resumes paused clips. So does playing another.
    pub fn resume(&mut self, root: NodeId) -> Result<(), SceneError> {
        self.adjust_player(root, |player, clock| player.set_paused(false, clock))
    }

    /// Moves each clip on `root` to this time of its own.
    pub fn set_clip_time(&mut self, root: NodeId, seconds: impl Into<f64>) -> Result<(), SceneError> {
        let seconds = seconds.into();
        require_finite(seconds.is_finite(), "seconds", seconds)?;
        self.adjust_player(root, |player, clock| player.retime(clock, |playback| playback.at(seconds)))
    }

    /// Changes the speed of each clip on `root`, from where it is.
    pub fn set_clip_speed(&mut self, root: NodeId, speed: f32) -> Result<(), SceneError> {
        require_finite(speed.is_finite(), "speed", speed)?;
        self.adjust_player(root, |player, clock| player.retime(clock, |playback| playback.speed(speed)))
    }

    /// The time within a clip that plays on `root`.
    pub fn clip_time(&self, root: NodeId, clip: &Clip) -> Result<f32, SceneError> {
        let player = self.content.players.by_node.get(self.slot(root)?);
        player.and_then(|player| player.time_of(clip, self.time())).ok_or(SceneError::NotPlaying(root))
    }

    /// Whether some clip on `root` is neither paused nor held at its end.
    pub fn is_playing(&self, root: NodeId) -> Result<bool, SceneError> {
        Ok(self.content.players.by_node.get(self.slot(root)?).is_some_and(|player| player.is_running(self.time())))
    }
}

impl Scene {
    /// Fades out what `playback` replaces: the layers of one clip, or else all.
    fn start_clip(
        &mut self,
        root: NodeId,
        clip: &Clip,
        playback: Playback,
        replaced: Option<&Clip>,
    ) -> Result<(), SceneError> {
        playback.check()?;
        let (slot, targets) = (self.slot(root)?, self.find_targets(root, clip)?);
        let bind = |(target, property): (usize, Property)| {
            let Some(slot) = targets[target] else { return Ok(None) };
            if property == Property::Switch {
                self.get::<Switch>(self.id(slot))?;
            }
            Ok(Some((Output { node: self.id(slot), property }, self.read_property(slot, property))))
        };
        let channels = clip.channels().map(bind).collect::<Result<_, SceneError>>()?;

        self.content.players.by_node.get_or_default(slot);
        self.edit_player(root, |player, clock| {
            player.set_paused(false, clock);
            player.fade_out(replaced, playback.fade, clock);
            player.add(clip, playback, channels, clock);
        })
    }

    /// The node for each of the clip's channels, if it were played on `root`.
    #[cfg(feature = "gltf")]
    pub(crate) fn bind(&self, root: NodeId, clip: &Clip) -> Result<Vec<Option<NodeId>>, SceneError> {
        let targets = self.find_targets(root, clip)?;
        Ok(clip.channels().map(|(target, _)| targets[target].map(|slot| self.id(slot))).collect())
    }

    /// The same for each clip that plays anywhere.
    #[cfg(feature = "gltf")]
    pub(crate) fn bindings(&self) -> impl Iterator<Item = (&Clip, Vec<Option<NodeId>>)> {
        self.content.players.by_node.entries().iter().flat_map(|(_, player)| player.bindings())
    }

    /// The node for each of the clip's targets.
    fn find_targets(&self, root: NodeId, clip: &Clip) -> Result<Vec<Option<Slot>>, SceneError> {
        let (targets, root_slot) = (clip.targets(), self.slot(root)?);
        let (mut marked, mut named) = (vec![None; targets.len()], vec![None; targets.len()]);
        let mut unresolved_count = targets.len();
        let mut record_match = |list: &mut [Option<Slot>], target: Option<usize>, slot: Slot, by_mark: bool| {
            if let Some(target) = target.filter(|&target| list[target].is_none()) {
                list[target] = Some(slot);
                unresolved_count -= usize::from(by_mark == targets[target].mark.is_some());
            }
            unresolved_count
        };
        record_match(
            &mut named,
            clip.target_named(Clip::TOP).filter(|&it| targets[it].mark.is_none()),
            root_slot,
            false,
        );
        for slot in self.tree.slots().subtree(root_slot) {
            let mark = self.content.identities.marks.get(slot);
            record_match(&mut marked, mark.and_then(|&mark| clip.target_marked(mark)), slot, true);
            if record_match(&mut named, self.get_name(slot).and_then(|name| clip.target_named(name)), slot, false) == 0
            {
                break;
            }
        }

        // A file's clip binds by name only on a subtree from another source, and may bind partially.
        let nodes = if marked.iter().any(Option::is_some) { marked } else { named };
        let is_partial = nodes.iter().any(Option::is_some);
        match targets.iter().zip(&nodes).find(|(target, node)| node.is_none() && !(is_partial && target.mark.is_some()))
        {
            Some((target, _)) => Err(SceneError::NotFound { top: root, name: target.label() }),
            None => Ok(nodes),
        }
    }
}
