//! Writes clips as animations. Those of the edited document keep each channel that still describes its node.

use foldhash::HashMap;
use glam::Vec4;

use super::Writer;
use super::bindings::{Binding, Bindings, BoundClip};
use super::codes::{BASE_COLOR_PATH, POINTER, VISIBLE_PATH};
use super::driven::Driven;
use super::json::Json;
use super::mesh::{AnimatedMaterial, MeshCache};
use super::output::Output;
use super::plan::Entry;
use super::references::List;
use super::schema::{self, ChannelTarget, Whole};
use super::source::{OmittedChannel, Role};
use crate::animation::{Clip, Interpolation, Keys, Property};
use crate::node::Kind;
use crate::scene::Scene;

const POINTER_PATH: &str = "target/extensions/KHR_animation_pointer/pointer";

pub(super) fn write_animations(writer: &mut Writer<'_, '_>, bindings: &Bindings, meshes: &MeshCache) {
    let source_count = writer.output.lists[List::Animations].len();
    let mut timelines = HashMap::default();
    for (index, BoundClip { clip, bindings }) in bindings.clips.iter().enumerate() {
        let is_in_source = index < source_count;
        let mut json = if is_in_source { retarget_source_channels(writer, index, meshes) } else { describe_clip(clip) };
        if let Some(OmittedChannel(pointer)) = clip.notes().origin.get().filter(|_| !is_in_source) {
            writer.output.report_loss("animation channel outside its own file", pointer);
        }
        let mut take_items = |name| json.remove(name).and_then(|mut items| items.as_array().map(std::mem::take));
        let mut animation = AnimationWriter {
            output: &mut writer.output,
            clip,
            channels: take_items("channels").unwrap_or_default(),
            samplers: take_items("samplers").unwrap_or_default(),
            timelines: &mut timelines,
            shared_samplers: HashMap::default(),
            end_time: is_in_source.then_some(clip.duration()),
        };
        for (position, binding) in bindings.iter().enumerate() {
            let Some(entry) = writer.plan.get_entry(binding.node) else { continue };
            if binding.property == Property::Color {
                for material in meshes.animated_materials.get(&binding.node).into_iter().flatten() {
                    animation.write_color(binding.channel, material);
                }
            } else if !binding.is_in_source || needs_new_channel(writer.scene, entry, binding.property) {
                animation.write_node_channel(writer.scene, entry, &bindings[position..]);
            }
        }
        animation.finish(&mut json);
        match writer.output.lists[List::Animations].get_mut(index) {
            Some(source) => *source = json,
            None => _ = writer.output.add_json(List::Animations, json),
        }
    }
}

fn describe_clip<'a>(clip: &Clip) -> Json<'a> {
    let notes = clip.notes();
    Json::new(&schema::Animation { name: notes.name.clone(), extras: notes.to_extras(), ..Default::default() })
}

/// Whether the property has moved away from the glTF node that the source's channel targets.
fn needs_new_channel(scene: &Scene, entry: &Entry<'_>, property: Property) -> bool {
    match (property, entry.source) {
        (Property::Position | Property::Rotation | Property::Scale, _) => entry.pose_index != entry.index,
        (Property::Weights(_), Some(source)) => match source.role {
            Role::Node { mesh_child_count: 0 } => scene.kind(entry.node).is_ok_and(|kind| kind != source.kind),
            Role::Node { .. } => entry.merged_children.as_ref().is_none_or(|merged| merged.mesh.is_empty()),
            _ => !entry.is_merged,
        },
        _ => false,
    }
}

/// The edited document's animation, with its targets renumbered, and without the channels that have lost theirs.
fn retarget_source_channels<'a>(writer: &mut Writer<'a, '_>, index: usize, meshes: &MeshCache) -> Json<'a> {
    let mut json = std::mem::take(&mut writer.output.lists[List::Animations][index]);
    let Some((model, channels)) = writer.model.zip(json.get("channels").and_then(Json::as_array)) else { return json };
    let indices = &writer.importers.get(&model.source).indices;
    let find_output_index = |list: List, index: usize| indices[list].get(index).copied().unwrap_or(Some(Whole(index)));
    let typed_channels = &model.source.document.animations[index].channels;
    for (mut channel, schema::Channel { target, .. }) in std::mem::take(channels).into_iter().zip(typed_channels) {
        let driven = match Driven::of(target) {
            Some(Driven::Node(node, property)) => Some((node, property)),
            Some(Driven::Weights(node) | Driven::Weight(node, _)) => Some((node, Property::Weights(0))),
            _ => None,
        };
        let is_replaced = driven.is_some_and(|(node, property)| {
            let entry = model.nodes.get(node).and_then(|&node| writer.plan.get_entry(node?));
            entry.is_some_and(|entry| needs_new_channel(writer.scene, entry, property))
        });
        if is_replaced {
            continue;
        }
        if let Some(Whole(node)) = target.node {
            let Some(output_index) = find_output_index(List::Nodes, node) else { continue };
            if output_index.0 != node {
                channel.set("target/node", &output_index);
            }
        }
        let pointer = target.extensions.pointer.as_ref().and_then(|json| List::split_pointer(&json.pointer));
        if let Some((list, object, path)) = pointer {
            let Some(output_index) = find_output_index(list, object) else { continue };
            let is_shared_with_copies = list == List::Materials && path != BASE_COLOR_PATH;
            let copies = meshes.recolored_materials.get(&output_index).filter(|_| is_shared_with_copies);
            for copy in copies.into_iter().flatten() {
                channels.push_mut(channel.clone()).set(POINTER_PATH, &list.format_pointer(copy.0, path));
            }
            if output_index.0 != object {
                channel.set(POINTER_PATH, &list.format_pointer(output_index.0, path));
            }
        }
        channels.push(channel);
    }
    json
}

/// Where a spline overflows, or takes a quaternion through zero, the last value holds, as it does in play.
fn get_finite_keys(clip: &Clip, channel: usize) -> Keys<Vec4> {
    let mut keys = clip.portable_keys(channel);
    let mut held = keys.values.iter().copied().find(|value| value.is_finite()).unwrap_or(Vec4::W);
    for value in &mut keys.values {
        held = if value.is_finite() { *value } else { held };
        *value = held;
    }
    keys
}

fn target_node(node: Whole, path: &str) -> ChannelTarget {
    ChannelTarget { node: Some(node), path: path.into(), ..Default::default() }
}

struct AnimationWriter<'a, 'writer> {
    output: &'writer mut Output<'a>,
    clip: &'writer Clip,
    channels: Vec<Json<'a>>,
    samplers: Vec<Json<'a>>,
    /// Accessors, by the bits of their key times.
    timelines: &'writer mut HashMap<Vec<u32>, Whole>,
    /// By the clip's channel.
    shared_samplers: HashMap<usize, Whole>,
    /// The time of the last key written.
    end_time: Option<f32>,
}

impl<'a> AnimationWriter<'a, '_> {
    /// Writes the first of `bindings`. Morph weights continue in those that follow it.
    fn write_node_channel(&mut self, scene: &Scene, entry: &Entry<'_>, bindings: &[Binding]) {
        let Some((index, pose_index)) = entry.index.zip(entry.pose_index) else { return };
        let Binding { node, property, channel, .. } = bindings[0];
        match property {
            Property::Position => self.write_vectors::<3>(channel, target_node(pose_index, "translation")),
            Property::Rotation => self.write_vectors::<4>(channel, target_node(pose_index, "rotation")),
            Property::Scale => self.write_vectors::<3>(channel, target_node(pose_index, "scale")),
            Property::Visible => self.write_visibility(channel, index),
            Property::Weights(0) => {
                let Ok(Kind::Mesh(mesh)) = scene.kind(node) else { return };
                let groups = bindings.iter().zip(0..);
                let groups =
                    groups.take_while(|&(it, group)| (it.node, it.property) == (node, Property::Weights(group)));
                let channels: Vec<_> = groups.map(|(binding, _)| binding.channel).collect();
                self.write_weights(&channels, scene.mesh(mesh).map_or(0, |mesh| mesh.morph_count()), index);
            }
            _ => {}
        }
    }

    fn add_sampler<T>(&mut self, keys: &Keys<T>, output: Whole) -> Whole {
        let write_times = || self.output.add_bounded_accessor(keys.times.iter().map(|&time| [time]), None);
        let input = *self.timelines.entry(bytemuck::cast_slice(&keys.times).to_vec()).or_insert_with(write_times);
        self.end_time = keys.times.last().copied().into_iter().chain(self.end_time).reduce(f32::max);
        let interpolation = match keys.interpolation {
            Interpolation::Step => "STEP",
            Interpolation::Cubic => "CUBICSPLINE",
            _ => "LINEAR",
        };
        let sampler = schema::AnimationSampler { input, output, interpolation: Some(interpolation.into()) };
        self.samplers.push(Json::new(&sampler));
        Whole(self.samplers.len() - 1)
    }

    fn add_channel(&mut self, sampler: Whole, target: ChannelTarget) {
        self.channels.push(Json::new(&schema::Channel { sampler, target }));
    }

    /// Adds a channel with a sampler that all copies of a subtree share.
    fn add_shared_channel(
        &mut self,
        channel: usize,
        target: ChannelTarget,
        write_values: impl FnOnce(&mut Output<'a>, &[Vec4]) -> Whole,
    ) {
        let sampler = self.shared_samplers.get(&channel).copied().unwrap_or_else(|| {
            let keys = get_finite_keys(self.clip, channel);
            let values = write_values(self.output, &keys.values);
            self.add_sampler(&keys, values)
        });
        self.shared_samplers.insert(channel, sampler);
        self.add_channel(sampler, target);
    }

    fn target_pointer(&mut self, list: List, index: Whole, path: &str) -> ChannelTarget {
        self.output.use_extension(POINTER);
        let pointer = Some(schema::Pointer { pointer: list.format_pointer(index.0, path) });
        ChannelTarget { node: None, path: "pointer".into(), extensions: schema::TargetExtensions { pointer } }
    }

    fn write_vectors<const N: usize>(&mut self, channel: usize, target: ChannelTarget) {
        self.add_shared_channel(channel, target, |output, values| {
            output.add_accessor::<f32, N>(values.iter().map(|value| std::array::from_fn(|i| value[i])), None)
        });
    }

    fn write_visibility(&mut self, channel: usize, node: Whole) {
        let target = self.target_pointer(List::Nodes, node, VISIBLE_PATH);
        self.add_shared_channel(channel, target, |output, values| {
            output.add_accessor(values.iter().map(|value| [u8::from(value.x != 0.0)]), None)
        });
    }

    fn write_color(&mut self, channel: usize, &AnimatedMaterial { index, factor }: &AnimatedMaterial) {
        let keys = get_finite_keys(self.clip, channel);
        let colors = keys.values.iter().map(|&color| (color * factor.to_vec4()).to_array());
        let values = self.output.add_accessor(colors, None);
        let sampler = self.add_sampler(&keys, values);
        let target = self.target_pointer(List::Materials, index, BASE_COLOR_PATH);
        self.add_channel(sampler, target);
    }

    /// `channels` each hold four weights, at the same times.
    fn write_weights(&mut self, channels: &[usize], target_count: usize, node: Whole) {
        let groups: Vec<_> = channels.iter().map(|&channel| get_finite_keys(self.clip, channel)).collect();
        let Some(first) = groups.first().filter(|_| target_count > 0) else { return };
        let get_weight = |index: usize| {
            let (key, target) = (index / target_count, index % target_count);
            [groups.get(target / 4).map_or(0.0, |keys| keys.values[key][target % 4])]
        };
        let values = self.output.add_accessor((0..first.values.len() * target_count).map(get_weight), None);
        let sampler = self.add_sampler(first, values);
        self.add_channel(sampler, target_node(node, "weights"));
    }

    /// An animation must have a channel, and lasts until its last key. One with no node, which
    /// players ignore, makes up for either.
    fn finish(mut self, json: &mut Json<'a>) {
        if self.channels.is_empty() || self.end_time.is_none_or(|end| end < self.clip.duration()) {
            let values = self.output.add_accessor([[0.0_f32; 3]], None);
            let sampler = self.add_sampler(&Keys::step([(self.clip.duration(), ())]), values);
            self.add_channel(sampler, ChannelTarget { path: "translation".into(), ..Default::default() });
        }
        json.insert("channels", Json::Array(self.channels));
        json.insert("samplers", Json::Array(self.samplers));
    }
}
