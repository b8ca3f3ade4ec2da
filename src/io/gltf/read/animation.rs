//! Turns a glTF animation into a [`Clip`].

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use glam::{Vec3, Vec4};

use super::driven::Driven;
use super::error::{Result, Within, invalid, lookup};
use super::material::LoadedMaterial;
use super::schema::{Animation, AnimationSampler, Channel};
use super::source::OmittedChannel;
use super::spawn::Spawner;
use super::weights::{self, Lanes};
use crate::animation::{Clip, ClipBuilder, Interpolation, Keys, MAX_SECONDS, Mark, Property, Target, is_time};
use crate::asset::{Notes, Origin};
use crate::tree::NodeId;

/// What a clip, or one of its channels, takes with no keys.
const CHANNEL_BYTES: usize = 512;

/// Each of the file's animations. It marks the nodes that they drive.
pub(super) fn read_all(spawner: &mut Spawner<'_>, materials: &[LoadedMaterial]) -> Result<Vec<Clip>> {
    let mut carriers: HashMap<Driven, Vec<(NodeId, usize)>> = HashMap::default();
    for (carrier_index, carrier) in spawner.carriers.iter().enumerate() {
        let is_own = spawner.nodes[carrier.owner] == Some(carrier.node);
        let number = if is_own { carrier.owner } else { spawner.nodes.len() + carrier_index };
        for driven in carrier.animated_material.map(Driven::Color).into_iter().chain([Driven::Weights(carrier.owner)]) {
            carriers.entry(driven).or_default().push((carrier.node, number));
        }
    }
    let animations = spawner.source.document.animations.iter().enumerate();
    spawner.source.budget.spend(animations.len(), CHANNEL_BYTES)?;
    let meshes = spawner.source.document.meshes.iter();
    let morph_counts = meshes.map(|it| it.primitives.iter().map(|it| it.targets.len()).max().unwrap_or(0)).collect();
    let mut reader =
        Reader { spawner, materials, load: Mark::next_load(), carriers, morph_counts, lanes: BTreeMap::new() };
    animations.map(|(index, json)| reader.clip(json).within("animation", index)).collect()
}

struct Reader<'a, 'b> {
    spawner: &'a mut Spawner<'b>,
    materials: &'a [LoadedMaterial],
    load: u32,
    /// The nodes that take weights and colours, each with the number for its mark.
    carriers: HashMap<Driven, Vec<(NodeId, usize)>>,
    /// For each of the file's meshes.
    morph_counts: Vec<usize>,
    /// What the present animation does to single weights, by node.
    lanes: BTreeMap<usize, Lanes>,
}

impl Reader<'_, '_> {
    fn clip(&mut self, json: &Animation) -> Result<Clip> {
        let source = self.spawner.source;
        let mut undriven = json.channels.iter().filter(|channel| Driven::of(&channel.target).is_none());
        let pointer = undriven.find_map(|channel| channel.target.extensions.pointer.as_ref());
        let origin = pointer.map_or_default(|json| Origin::new(OmittedChannel(json.pointer.clone())));
        let mut builder = Clip::builder().notes(Notes { origin, ..Notes::read(&json.name, &json.extras) });
        let mut timelines = HashMap::default();
        for sampler in &json.samplers {
            lookup(&source.document.accessors, "accessor", sampler.output.0)?;
            if let std::collections::hash_map::Entry::Vacant(entry) = timelines.entry(sampler.input.0) {
                let times = entry.insert(source.floats::<1>(sampler.input.0)?.into_flattened());
                if let Some(time) = times.iter().find(|&&time| !is_time(time)) {
                    return Err(invalid(format_args!("the time {time:e} is not within the limit of {MAX_SECONDS} s")));
                }
                // Samplers that drive nothing here still count towards the length.
                builder = builder.lasting(times.iter().copied().fold(0.0, f32::max));
            }
        }
        for (index, Channel { sampler, target }) in json.channels.iter().enumerate() {
            let sampler = lookup(&json.samplers, "sampler", sampler.0).within("channel", index)?;
            if let Some(driven) = Driven::of(target) {
                builder = self.add(builder, driven, sampler, &timelines[&sampler.input.0]).within("channel", index)?;
            }
        }
        for (node, lanes) in std::mem::take(&mut self.lanes) {
            builder = self.add_lanes(builder, node, &lanes).within("node", node)?;
        }
        builder.build().map_err(|error| invalid("invalid keyframes").with_source(error))
    }

    fn add(
        &mut self,
        mut builder: ClipBuilder,
        driven: Driven,
        sampler: &AnimationSampler,
        times: &[f32],
    ) -> Result<ClipBuilder> {
        let (source, output) = (self.spawner.source, sampler.output.0);
        // Scalars are widened to four floats, and the keys are copied on their way.
        source.budget.check_scratch([source.count(output)? as u64 * 4 * size_of::<Vec4>() as u64])?;
        let (index, property) = match driven {
            Driven::Node(index, property) => (index, property),
            Driven::Weights(index) => return self.add_weights(builder, index, sampler, times),
            Driven::Weight(index, weight) => return self.note_lane(index, weight, sampler, times).map(|()| builder),
            Driven::Color(index) => (index, Property::Color),
        };
        let mut keys = keys(
            sampler,
            times,
            match property {
                Property::Position | Property::Scale => {
                    source.floats(output)?.into_iter().map(|it| Vec3::from(it).extend(0.0)).collect()
                }
                Property::Visible => {
                    source.floats(output)?.into_iter().map(|[it]| Vec4::splat((it != 0.0).into())).collect()
                }
                _ => source.floats(output)?.into_iter().map(Vec4::from).collect(),
            },
        )?;
        if property == Property::Visible && !matches!(keys.interpolation, Interpolation::Step) {
            return Err(invalid("visibility can only be animated in steps"));
        }
        let nodes = if property == Property::Color {
            if !lookup(self.materials, "material", index)?.uses_alpha() {
                let each = keys.interpolation.values_per_key();
                keys.values.iter_mut().enumerate().for_each(|(i, it)| it.w = (i % each == each / 2).into());
            }
            self.carriers.get(&driven).cloned().unwrap_or_default()
        } else {
            lookup(&self.spawner.nodes, "node", index)?.iter().map(|&node| (node, index)).collect()
        };
        for node in nodes {
            builder = builder.channel(self.target(node, 1, keys.values.len())?, property, keys.clone());
        }
        Ok(builder)
    }

    fn morph_count(&self, node: usize) -> Result<usize> {
        let json = lookup(&self.spawner.source.document.nodes, "node", node)?;
        Ok(json.mesh.map_or(0, |mesh| self.morph_counts[mesh.0]))
    }

    fn add_weights(
        &mut self,
        builder: ClipBuilder,
        node: usize,
        sampler: &AnimationSampler,
        times: &[f32],
    ) -> Result<ClipBuilder> {
        let targets @ 1.. = self.morph_count(node)? else { return Ok(builder) };
        let weights = self.spawner.source.floats::<1>(sampler.output.0)?.into_flattened();
        if !weights.len().is_multiple_of(targets) {
            return Err(invalid(format_args!("its sampler has {} weights for {targets} targets", weights.len())));
        }
        self.weigh(builder, node, targets, &keys(sampler, times, weights.chunks(targets).collect())?)
    }

    fn note_lane(&mut self, node: usize, weight: usize, sampler: &AnimationSampler, times: &[f32]) -> Result<()> {
        if weight >= self.morph_count(node)? {
            return Err(invalid(format_args!("node {node} has no morph weight {weight}")));
        }
        if times.is_empty() || !times.is_sorted() {
            return Err(invalid("it has no times, or they run backwards"));
        }
        let keys = keys(sampler, times, self.spawner.source.floats::<1>(sampler.output.0)?.into_flattened())?;
        self.lanes.entry(node).or_default().push((weight, keys));
        Ok(())
    }

    fn add_lanes(&mut self, builder: ClipBuilder, node: usize, lanes: &Lanes) -> Result<ClipBuilder> {
        let (source, targets) = (self.spawner.source, self.morph_count(node)?);
        let distinct: HashSet<_> = lanes.iter().flat_map(|(_, keys)| &keys.times).map(|time| time.to_bits()).collect();
        // A time may have two keys, each of three lists.
        source.budget.spend(6 * distinct.len(), size_of::<Vec<f32>>() + targets.max(lanes.len()) * size_of::<f32>())?;
        let mut rest = source.document.rest_weights(node, targets).to_vec();
        rest.resize(targets, 0.0);
        self.weigh(builder, node, targets, &weights::join(lanes, &rest))
    }

    fn weigh(
        &mut self,
        mut builder: ClipBuilder,
        node: usize,
        targets: usize,
        keys: &Keys<impl AsRef<[f32]>>,
    ) -> Result<ClipBuilder> {
        for node in self.carriers.get(&Driven::Weights(node)).cloned().unwrap_or_default() {
            builder = builder.weight_channels(self.target(node, targets.div_ceil(4), keys.values.len())?, keys);
        }
        Ok(builder)
    }

    /// Marks a node, and pays for the channels that it is about to get, of so many values each.
    fn target(&mut self, (node, number): (NodeId, usize), channels: usize, values: usize) -> Result<Target> {
        let target = self.spawner.scene.mark(node, Mark { load: self.load, node: number as u32 })?;
        // Each channel hashes the name, so a long one costs time.
        let name = target.name.as_ref().map_or(0, |name| name.len());
        self.spawner.source.budget.spend(channels, CHANNEL_BYTES + name + values * size_of::<Vec4>())?;
        Ok(target)
    }
}

fn keys<T>(sampler: &AnimationSampler, times: &[f32], values: Vec<T>) -> Result<Keys<T>> {
    let interpolation = match sampler.interpolation.as_deref() {
        None | Some("LINEAR") => Interpolation::Linear,
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        Some(other) => return Err(invalid(format_args!("{other:?} is not an interpolation"))),
    };
    if values.len() != interpolation.values_per_key() * times.len() {
        return Err(invalid(format_args!("its sampler has {} values for {} times", values.len(), times.len())));
    }
    Ok(Keys { times: times.to_vec(), values, interpolation })
}
