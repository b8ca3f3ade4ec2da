//! The clips that play on one subtree.
//!
//! Times and weights are functions of the scene's clock, not sums of steps, so with the same
//! clips playing, the pose depends only on the time.

use foldhash::HashMap;
use glam::Vec4;

use super::curve::Cursor;
use super::{Clip, Playback, Property};
use crate::tree::NodeId;

/// One property of one node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Output {
    pub node: NodeId,
    pub property: Property,
}

/// In place of an output's index, for a channel whose node is missing.
const UNBOUND: u32 = u32::MAX;

#[derive(Clone, Debug)]
struct Layer {
    clip: Clip,
    /// Its start is how far the clip had run at `start_clock`.
    playback: Playback,
    start_clock: f64,
    /// The weight goes from this to the playback's, starting at `fade_start_clock`.
    first_weight: f32,
    fade_start_clock: f64,
    /// Whether it is removed when its weight is 0.
    is_fading_out: bool,
    /// For each channel.
    outputs: Box<[u32]>,
    /// For each timeline.
    cursors: Box<[Cursor]>,
    /// The time and the weight of the last sample.
    sampled: [f32; 2],
}

impl Layer {
    fn run(&self, now: f64) -> f64 {
        self.playback.run(now - self.start_clock, self.clip.duration())
    }

    fn time(&self, now: f64) -> f32 {
        self.playback.time(self.run(now), self.clip.duration())
    }

    fn weight(&self, now: f64) -> f32 {
        let (Playback { weight, fade, .. }, passed) = (self.playback, (now - self.fade_start_clock).max(0.0) as f32);
        if passed >= fade { weight } else { self.first_weight + (weight - self.first_weight) * passed / fade }
    }

    fn fade_to(&mut self, weight: f32, seconds: f32, now: f64) {
        (self.first_weight, self.fade_start_clock) = (self.weight(now), now);
        self.playback = self.playback.weight(weight).fade(seconds);
    }

    fn has_faded_out(&self) -> bool {
        self.is_fading_out && self.sampled[1] == 0.0
    }

    /// Calls `visit` with the output and the value of each bound channel.
    #[inline]
    fn sample(&mut self, mut visit: impl FnMut(usize, Vec4)) {
        let tracks = &*self.clip.0;
        self.cursors.iter_mut().zip(&tracks.timelines).for_each(|(cursor, times)| cursor.seek(times, self.sampled[0]));
        for (channel, &output) in tracks.channels.iter().zip(&self.outputs).filter(|&(_, &it)| it != UNBOUND) {
            visit(output as usize, channel.curve.sample(self.cursors[channel.timeline]));
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Player {
    layers: Vec<Layer>,
    pub outputs: Vec<Output>,
    /// For each output, its value before any clip drove it.
    rest_values: Vec<Vec4>,
    /// For each output, what the scene held after the last step's pose, if behaviours may change that.
    pub last_written: Vec<Vec4>,
    /// Whether its last pose was one between steps, which leaves out what behaviours have overridden.
    pub is_between_steps: bool,
    /// Whether it drives some emitter, or a node above one.
    pub moves_emitters: bool,
    /// The seconds by which pauses have put it behind the scene's clock.
    delay: f64,
    /// Its own time, if it is paused.
    paused_at: Option<f64>,
}

impl Player {
    fn get_local_time(&self, clock: f64) -> f64 {
        self.paused_at.unwrap_or(clock - self.delay)
    }

    pub fn set_paused(&mut self, paused: bool, clock: f64) {
        let now = self.get_local_time(clock);
        (self.delay, self.paused_at) = (clock - now, paused.then_some(now));
    }

    /// Makes the next sample count as new if the last was only written in part. Otherwise a clip that ends
    /// between two steps would write its last pose or not, by whether the clock had stopped there.
    pub fn begin_whole_pose(&mut self) {
        if self.is_between_steps {
            self.layers.iter_mut().for_each(|layer| layer.sampled[0] = f32::NAN);
        }
    }

    /// Records which kind of pose is written. Only one between steps needs to know what was written before.
    #[inline]
    pub fn begin_write(&mut self, is_between_steps: bool) {
        self.is_between_steps = is_between_steps;
        if !is_between_steps {
            self.last_written.clear();
        }
    }

    /// Fades out every layer, or only those of `clip`.
    pub fn fade_out(&mut self, clip: Option<&Clip>, seconds: f32, clock: f64) {
        let now = self.get_local_time(clock);
        for layer in self.layers.iter_mut().filter(|layer| clip.is_none_or(|clip| layer.clip == *clip)) {
            // A fade-out that is in progress must not restart, or the layer would never be removed.
            let left = (f64::from(layer.playback.fade) - (now - layer.fade_start_clock)).max(0.0) as f32;
            layer.fade_to(0.0, if layer.is_fading_out { seconds.min(left) } else { seconds }, now);
            (layer.is_fading_out, layer.sampled[0]) = (true, f32::NAN);
        }
    }

    /// Adds a layer. `channels` has the output of each of the clip's, with its present value.
    pub fn add(&mut self, clip: &Clip, playback: Playback, channels: Vec<Option<(Output, Vec4)>>, clock: f64) {
        let known: HashMap<Output, u32> = self.outputs.iter().copied().zip(0..).collect();
        let mut index_of = |(output, rest): (Output, Vec4)| {
            known.get(&output).copied().unwrap_or_else(|| {
                self.outputs.push(output);
                self.rest_values.push(rest);
                self.outputs.len() as u32 - 1
            })
        };
        let outputs = channels.into_iter().map(|channel| channel.map_or(UNBOUND, &mut index_of)).collect();
        let now = self.get_local_time(clock);
        self.layers.push(Layer {
            clip: clip.clone(),
            playback,
            start_clock: now,
            first_weight: 0.0,
            fade_start_clock: now,
            is_fading_out: false,
            outputs,
            cursors: vec![Cursor::default(); clip.0.timelines.len()].into(),
            sampled: [f32::NAN; 2],
        });
    }

    fn find_active_layer(&self, clip: &Clip) -> Option<usize> {
        self.layers.iter().position(|layer| layer.clip == *clip && !layer.is_fading_out)
    }

    /// Returns false if the clip is not playing here.
    pub fn set_weight(&mut self, clip: &Clip, weight: f32, clock: f64) -> bool {
        let now = self.get_local_time(clock);
        self.find_active_layer(clip).map(|layer| self.layers[layer].fade_to(weight, 0.0, now)).is_some()
    }

    /// Lets `edit` change each playback, whose start is how far its clip has run by now.
    pub fn retime(&mut self, clock: f64, edit: impl Fn(Playback) -> Playback) {
        let now = self.get_local_time(clock);
        for layer in &mut self.layers {
            // A clip that holds at an end must not have to run back all the time that it has waited.
            let has_ended = layer.playback.has_ended(layer.run(now), layer.clip.duration());
            let run = if has_ended { layer.time(now).into() } else { layer.run(now) };
            (layer.playback, layer.start_clock, layer.sampled[0]) = (edit(layer.playback.at(run)), now, f32::NAN);
        }
    }

    /// Each clip that plays, with the node for each of its channels.
    #[cfg(feature = "gltf")]
    pub fn bindings(&self) -> impl Iterator<Item = (&Clip, Vec<Option<NodeId>>)> {
        let node = |&output: &u32| self.outputs.get(output as usize).map(|output| output.node);
        self.layers
            .iter()
            .filter(|layer| !layer.is_fading_out)
            .map(move |layer| (&layer.clip, layer.outputs.iter().map(node).collect()))
    }

    pub fn time_of(&self, clip: &Clip, clock: f64) -> Option<f32> {
        self.find_active_layer(clip).map(|layer| self.layers[layer].time(self.get_local_time(clock)))
    }

    pub fn is_running(&self, clock: f64) -> bool {
        let runs =
            |layer: &Layer| !layer.playback.has_ended(layer.run(self.get_local_time(clock)), layer.clip.duration());
        self.paused_at.is_none() && self.layers.iter().any(|layer| !layer.is_fading_out && runs(layer))
    }

    /// Fills in a value for each output. Returns false, and does not, if they are as last time.
    /// A value that is not finite is not to be written.
    pub fn sample(&mut self, clock: f64, values: &mut [Vec4], weights: &mut Vec<f32>) -> bool {
        let (now, mut changed) = (self.get_local_time(clock), false);
        for layer in &mut self.layers {
            let sample = [layer.time(now), layer.weight(now)];
            changed |= std::mem::replace(&mut layer.sampled, sample) != sample;
        }
        match &mut self.layers[..] {
            _ if !changed => {}
            [only] if only.sampled[1] >= 1.0 => only.sample(|output, value| values[output] = value),
            _ => self.blend(values, weights),
        }
        changed
    }

    fn blend(&mut self, values: &mut [Vec4], weights: &mut Vec<f32>) {
        weights.clear();
        weights.resize(values.len(), 0.0);
        for layer in self.layers.iter_mut().filter(|layer| layer.sampled[1] > 0.0) {
            let weight = layer.sampled[1];
            layer
                .sample(|at, value| mix(self.outputs[at].property, (&mut values[at], &mut weights[at]), value, weight));
        }
        for (((value, weight), output), &rest) in
            values.iter_mut().zip(weights).zip(&self.outputs).zip(&self.rest_values)
        {
            let remaining_weight = 1.0 - *weight;
            if remaining_weight > 0.0 {
                mix(output.property, (value, weight), rest, remaining_weight);
            }
            if output.property == Property::Rotation {
                *value /= value.length();
            }
        }
    }

    /// Drops the layers that have faded out, and the outputs that only they drove. Call it once
    /// the last sample has been written, which put those back at rest.
    #[inline]
    pub fn prune(&mut self) {
        if !self.layers.iter().any(Layer::has_faded_out) {
            return;
        }
        self.layers.retain(|layer| !layer.has_faded_out());
        // With nothing left to fade from, an earlier time must not fade in again.
        for layer in self.layers.iter_mut().filter(|layer| layer.sampled[1] == layer.playback.weight) {
            layer.playback.fade = 0.0;
        }
        let last_written = std::mem::take(&mut self.last_written);
        let (outputs, rest_values) = (std::mem::take(&mut self.outputs), std::mem::take(&mut self.rest_values));
        let mut renumbered = vec![UNBOUND; outputs.len()];
        for index in self.layers.iter_mut().flat_map(|layer| &mut layer.outputs).filter(|index| **index != UNBOUND) {
            let old = *index as usize;
            if renumbered[old] == UNBOUND {
                renumbered[old] = self.outputs.len() as u32;
                self.outputs.push(outputs[old]);
                self.rest_values.push(rest_values[old]);
                self.last_written.extend(last_written.get(old));
            }
            *index = renumbered[old];
        }
    }
}

/// Adds `value` to a running weighted mean. A discrete value is kept if it outweighs all before it.
fn mix(property: Property, (mean, total): (&mut Vec4, &mut f32), value: Vec4, weight: f32) {
    if *total == 0.0 || (property.is_discrete() && weight > *total) {
        *mean = value;
    } else if !property.is_discrete() {
        let value = if property == Property::Rotation && mean.dot(value) < 0.0 { -value } else { value };
        *mean += (value - *mean) * (weight / (*total + weight));
    }
    *total += weight;
}
