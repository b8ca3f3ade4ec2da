//! Checks the user's keys and makes a clip of them.

use std::fmt::Display;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, Quat, Vec3, Vec4};

use super::clip::{Channel, Tracks};
use super::curve::Curve;
use super::keys::Interpolation;
use super::{Clip, Keys, MAX_SECONDS, NO_CHILD, Property, Target};
use crate::math::{Color, Decomposed, MatrixRows};

/// Why keyframes are invalid. Its message names the node, the property and the first invalid key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the {property} keys of {target:?} {cause}")]
pub struct ClipError {
    target: Arc<str>,
    property: &'static str,
    cause: String,
}

/// A builder for a [`Clip`].
///
/// Each method takes the name of the node that it drives, or [`Clip::TOP`]. Later keys for the same
/// property of the same node replace earlier ones.
///
/// ```
/// # use phalanx::{Clip, Easing, Keys, glam::Quat};
/// let wave = Clip::builder()
///     .rotation("arm", Keys::eased(Easing::InOut, [(0.0, Quat::IDENTITY), (0.5, Quat::from_rotation_z(1.2))]))
///     .position(Clip::TOP, Keys::linear([(0.0, [0.0, 0.0, 0.0]), (2.0, [0.0, 0.0, -3.0])]))
///     .build()?;
/// assert_eq!(wave.duration(), 2.0);
/// # Ok::<(), phalanx::ClipError>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct ClipBuilder {
    tracks: Tracks,
    targets: HashMap<Target, usize>,
    timelines: HashMap<Vec<u32>, usize>,
    channels: HashMap<(usize, Property), usize>,
    error: Option<ClipError>,
}

impl std::fmt::Debug for ClipBuilder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClipBuilder").field("error", &self.error).finish_non_exhaustive()
    }
}

impl Clip {
    /// Starts a clip with no keys.
    pub fn builder() -> ClipBuilder {
        ClipBuilder::default()
    }
}

fn create_named_target(name: &str) -> Target {
    Target { mark: None, name: Some(name.into()) }
}

impl ClipBuilder {
    /// Names the clip.
    pub fn name(mut self, name: impl Into<Arc<str>>) -> Self {
        self.tracks.notes.name = Some(name.into());
        self
    }

    /// Drives the node's position.
    pub fn position(self, node: &str, keys: Keys<impl Into<Vec3> + Copy>) -> Self {
        self.channel(create_named_target(node), Property::Position, keys.map(|&it| it.into().extend(0.0)))
    }

    /// Drives the node's rotation.
    pub fn rotation(self, node: &str, keys: Keys<Quat>) -> Self {
        self.channel(create_named_target(node), Property::Rotation, keys.map(|&it| it.into()))
    }

    /// Drives the node's scale.
    pub fn scale(self, node: &str, keys: Keys<impl Into<Vec3> + Copy>) -> Self {
        self.channel(create_named_target(node), Property::Scale, keys.map(|&it| it.into().extend(0.0)))
    }

    /// Drives position, rotation, scale and shear. Each matrix is decomposed into those, and each is interpolated
    /// separately, so a rotating node keeps its shape. The node's origin still applies. [`Keys::cubic`] is rejected.
    pub fn matrix(self, node: &str, keys: Keys<Affine3A>) -> Self {
        if let Interpolation::Cubic = keys.interpolation {
            return self.record_error(&create_named_target(node), "matrix", "cannot have tangents: use Keys::smooth");
        }
        if let Some(index) = keys.values.iter().position(|matrix| !matrix.is_finite()) {
            return self.record_error(
                &create_named_target(node),
                "matrix",
                describe_non_finite(index, keys.values[index]),
            );
        }
        let parts = keys.map(|&matrix| Decomposed::new(matrix, Vec3::ZERO));
        let rigid = self
            .position(node, parts.map(|it| it.transform.position))
            .rotation(node, parts.map(|it| it.transform.rotation))
            .scale(node, parts.map(|it| it.transform.scale));
        let skews = parts.map(|it| Affine3A::from(it.skew.as_deref().copied().unwrap_or(MatrixRows::IDENTITY)));
        (0..2).fold(rigid, |builder, axis| {
            builder.channel(
                create_named_target(node),
                Property::Skew(axis),
                skews.map(|it| it.matrix3.col(axis.into()).extend(0.0)),
            )
        })
    }

    /// Drives the node's own colour, in linear light.
    pub fn color(self, node: &str, keys: Keys<Color>) -> Self {
        self.channel(create_named_target(node), Property::Color, keys.map(|it| it.to_vec4()))
    }

    /// Drives the opacity of the node and its descendants.
    pub fn opacity(self, node: &str, keys: Keys<f32>) -> Self {
        self.channel(create_named_target(node), Property::Opacity, keys.map(|&it| Vec4::splat(it)))
    }

    /// Shows and hides the node.
    pub fn visible(self, node: &str, keys: impl IntoIterator<Item = (f32, bool)>) -> Self {
        self.channel(create_named_target(node), Property::Visible, Keys::step(keys).map(|&it| Vec4::splat(it.into())))
    }

    /// Drives a switch: it shows one child, or none.
    pub fn switch(self, node: &str, keys: impl IntoIterator<Item = (f32, Option<usize>)>) -> Self {
        let keys = Keys::step(keys).map(|child| Vec4::splat(child.map_or(NO_CHILD, |child| child as f32)));
        self.channel(create_named_target(node), Property::Switch, keys)
    }

    /// Drives the weights of the node's morph targets. Those that a key leaves out are 0.
    pub fn morph_weights(self, node: &str, keys: Keys<impl AsRef<[f32]>>) -> Self {
        self.weight_channels(create_named_target(node), &keys)
    }

    /// The clip, or the first error in its keys.
    pub fn build(mut self) -> Result<Clip, ClipError> {
        let Tracks { channels, timelines, duration, .. } = &mut self.tracks;
        *duration = channels.iter().filter_map(|it| timelines[it.timeline].last().copied()).fold(*duration, f32::max);
        self.error.map_or_else(|| Ok(Clip(Arc::new(self.tracks))), Err)
    }
}

impl ClipBuilder {
    #[cfg(feature = "gltf")]
    pub(crate) fn notes(mut self, notes: crate::asset::Notes) -> Self {
        self.tracks.notes = notes;
        self
    }

    #[cfg(feature = "gltf")]
    pub(crate) fn lasting(mut self, seconds: f32) -> Self {
        self.tracks.duration = self.tracks.duration.max(seconds);
        self
    }

    pub(crate) fn weight_channels(self, target: Target, keys: &Keys<impl AsRef<[f32]>>) -> Self {
        let longest = keys.values.iter().map(|weights| weights.as_ref().len()).max().unwrap_or(0);
        let Ok(fours) = u16::try_from(longest.div_ceil(4).max(1)) else {
            return self.record_error(
                &target,
                "morph weight",
                format!("drive {longest} targets, expected at most 262140"),
            );
        };
        // Earlier keys may have driven more targets.
        let known = self.targets.get(&target).copied();
        let is_driven =
            |four| known.is_some_and(|target| self.channels.contains_key(&(target, Property::Weights(four))));
        let fours = (fours..u16::MAX).find(|&four| !is_driven(four)).unwrap_or(u16::MAX);
        (0..fours).fold(self, |builder, four| {
            let weight = |weights: &[f32], i: usize| weights.get(4 * usize::from(four) + i).copied().unwrap_or(0.0);
            let keys = keys.map(|weights| Vec4::from_array(std::array::from_fn(|i| weight(weights.as_ref(), i))));
            builder.channel(target.clone(), Property::Weights(four), keys)
        })
    }

    pub(crate) fn channel(mut self, target: Target, property: Property, keys: Keys<Vec4>) -> Self {
        if let Some(cause) = describe_invalid_key(&keys, property) {
            return self.record_error(&target, get_property_name(property), cause);
        }
        let tracks = &mut self.tracks;
        let timeline = *self.timelines.entry(bytemuck::cast_slice(&keys.times).to_vec()).or_insert_with(|| {
            tracks.timelines.push(keys.times[..].into());
            tracks.timelines.len() - 1
        });
        let target = *self.targets.entry(target).or_insert_with_key(|target| {
            let index = tracks.targets.len();
            tracks.by_mark.extend(target.mark.map(|mark| (mark, index)));
            if let Some(name) = &target.name {
                tracks.by_name.entry(name.clone()).or_insert(index);
            }
            tracks.targets.push(target.clone());
            index
        });
        let channel = Channel { target, property, timeline, curve: Curve::new(keys, property == Property::Rotation) };
        let index = *self.channels.entry((target, property)).or_insert(tracks.channels.len());
        match tracks.channels.get_mut(index) {
            Some(earlier) => *earlier = channel,
            None => tracks.channels.push(channel),
        }
        self
    }

    fn record_error(mut self, target: &Target, property: &'static str, cause: impl Into<String>) -> Self {
        self.error.get_or_insert(ClipError { target: target.label(), property, cause: cause.into() });
        self
    }
}

/// The end of the error message for the first invalid key, if there is one.
fn describe_invalid_key(keys: &Keys<Vec4>, property: Property) -> Option<String> {
    let Keys { times, values, .. } = keys;
    let Some(values_per_key) = values.len().checked_div(times.len()) else { return Some("are empty".into()) };
    if let Some(index) = times.iter().position(|&time| !is_time(time)) {
        return Some(format!("have the time {:?} at key {index}, expected one within ±{MAX_SECONDS} s", times[index]));
    }
    if let Some(index) = (1..times.len()).find(|&index| times[index] < times[index - 1]) {
        return Some(format!(
            "have the time {:?} at key {index}, expected one >= {:?}",
            times[index],
            times[index - 1]
        ));
    }
    if let Some(index) = values.iter().position(|value| !value.is_finite()) {
        let component = values[index].to_array().into_iter().find(|component| !component.is_finite())?;
        return Some(describe_non_finite(index / values_per_key, component));
    }
    if property != Property::Rotation {
        return None;
    }
    // Tangents may be zero.
    let index =
        values.iter().skip(values_per_key / 2).step_by(values_per_key).position(|&value| value == Vec4::ZERO)?;
    Some(format!("hold a zero quaternion at key {index}, expected a non-zero one"))
}

fn describe_non_finite(key_index: usize, value: impl Display) -> String {
    format!("hold {value} at key {key_index}, expected a finite value")
}

pub(crate) fn is_time(seconds: f32) -> bool {
    f64::from(seconds).abs() <= MAX_SECONDS
}

fn get_property_name(property: Property) -> &'static str {
    match property {
        Property::Position => "position",
        Property::Rotation => "rotation",
        Property::Scale => "scale",
        Property::Skew(_) => "matrix",
        Property::Color => "colour",
        Property::Opacity => "opacity",
        Property::Visible => "visibility",
        Property::Switch => "switch",
        Property::Weights(_) => "morph weight",
    }
}
