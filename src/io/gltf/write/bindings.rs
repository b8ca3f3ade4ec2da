//! Finds the clips that are to be saved, and the properties that they animate on each node.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::Vec4;

use super::Model;
use super::source::SourceNode;
use crate::animation::{Clip, Property};
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// The properties of one node that clips animate.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Animated {
    pub pose: bool,
    pub shear: bool,
    pub visibility: bool,
    pub weights: bool,
    pub color: bool,
    /// Whether that colour's alpha is ever below 1.
    pub alpha: bool,
    pub opacity: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct NodeAnimation {
    pub by_any_channel: Animated,
    /// By the channels that the model's source document does not have already.
    pub by_new_channels: Animated,
}

/// One channel of a clip, bound to a node.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    pub node: NodeId,
    pub property: Property,
    pub channel: usize,
    /// Whether the model's source document has this channel for this node.
    pub is_in_source: bool,
}

/// A clip with all the nodes that it drives. Copies that play it make one animation.
pub(super) struct BoundClip {
    pub clip: Clip,
    pub bindings: Vec<Binding>,
}

#[derive(Default)]
pub(super) struct Bindings {
    /// The model's own come first, each at the index of its animation.
    pub clips: Vec<BoundClip>,
    nodes: HashMap<NodeId, NodeAnimation>,
}

/// The node's origin, if a load of `model` spawned this very node.
pub(super) fn find_original<'a>(scene: &'a Scene, node: NodeId, model: Option<&Model>) -> Option<&'a SourceNode> {
    let source = scene.data::<Arc<SourceNode>>(node).ok()?;
    (source.original == node && Arc::ptr_eq(&source.file, &model?.source)).then_some(source)
}

impl Bindings {
    /// The model's clips, then those that were `requested`, then those that play on anything at or under `top`.
    pub fn collect(
        scene: &Scene,
        top: NodeId,
        model: Option<&Model>,
        requested: &[(NodeId, Clip)],
    ) -> Result<Self, SceneError> {
        let mut targets = Vec::new();
        for (model, clip) in model.iter().flat_map(|model| model.animations.iter().map(move |clip| (model, clip))) {
            // All that a clip drives may have been removed.
            targets.push((clip, scene.bind(model.top, clip).unwrap_or_default()));
        }
        let source_clip_count = targets.len();
        for (top, clip) in requested {
            targets.push((clip, scene.bind(*top, clip)?));
        }
        if scene.bindings().next().is_some() {
            let saved: HashSet<_> = scene.descendants(top)?.chain([top]).collect();
            targets
                .extend(scene.bindings().filter(|(_, nodes)| nodes.iter().flatten().any(|node| saved.contains(node))));
        }

        let mut collected = Self::default();
        let mut clip_indices = HashMap::default();
        let mut seen = HashSet::default();
        for (clip, nodes) in targets {
            let index = *clip_indices.entry(clip.address()).or_insert_with(|| {
                collected.clips.push(BoundClip { clip: clip.clone(), bindings: Vec::new() });
                collected.clips.len() - 1
            });
            for (channel, ((_, property), node)) in clip.channels().zip(nodes).enumerate() {
                let Some(node) = node else { continue };
                if seen.insert((index, node, property)) {
                    let is_in_source = index < source_clip_count && find_original(scene, node, model).is_some();
                    collected.add(index, Binding { node, property, channel, is_in_source });
                }
            }
        }
        Ok(collected)
    }

    fn add(&mut self, clip_index: usize, binding: Binding) {
        let BoundClip { clip, bindings } = &mut self.clips[clip_index];
        let animation = self.nodes.entry(binding.node).or_default();
        animation.by_any_channel.include(clip, binding);
        if !binding.is_in_source {
            animation.by_new_channels.include(clip, binding);
        }
        bindings.push(binding);
    }

    pub fn get_animation(&self, node: NodeId) -> NodeAnimation {
        self.nodes.get(&node).copied().unwrap_or_default()
    }
}

impl Animated {
    fn include(&mut self, clip: &Clip, Binding { property, channel, .. }: Binding) {
        let has_key = |predicate: &dyn Fn(Vec4) -> bool| {
            let keys = clip.portable_keys(channel);
            let stride = keys.interpolation.values_per_key();
            keys.values.into_iter().skip(stride / 2).step_by(stride).any(predicate)
        };
        match property {
            Property::Position | Property::Rotation | Property::Scale => self.pose = true,
            Property::Skew(axis) => self.shear |= has_key(&|value| value != Vec4::AXES[usize::from(axis)]),
            Property::Visible => self.visibility = true,
            Property::Color => {
                self.color = true;
                self.alpha = self.alpha || has_key(&|value| value.w < 1.0);
            }
            Property::Opacity => self.opacity = true,
            Property::Weights(_) => self.weights = true,
            Property::Switch => {}
        }
    }
}
