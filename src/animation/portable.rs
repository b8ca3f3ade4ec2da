//! A clip's keys in a form that other programs can play.

use glam::Vec4;

use super::curve::Cursor;
use super::keys::Interpolation;
use super::{Clip, Keys, Property};
use crate::asset::Notes;

/// Linear segments for each interval of a curve that a file cannot hold as it is. The built-in
/// easings then deviate by under 0.1% of the interval's range.
const SEGMENT_COUNT: u8 = 32;

/// How far from unit length other programs let a key's quaternion be.
const UNIT_TOLERANCE: f32 = 5e-3;

impl Clip {
    /// The same for clones, and for nothing else while one of them lives.
    pub(crate) fn address(&self) -> usize {
        std::sync::Arc::as_ptr(&self.0).addr()
    }

    pub(crate) fn notes(&self) -> &Notes {
        &self.0.notes
    }

    /// A channel's keys: step, linear, or cubic and at least two. Their times rise strictly, from no earlier than 0.
    pub(crate) fn portable_keys(&self, channel: usize) -> Keys<Vec4> {
        let channel = &self.0.channels[channel];
        let (curve, mut times) = (&channel.curve, self.0.timelines[channel.timeline].to_vec());
        // A jump has two keys at one time, at which the later one counts.
        for key in (1..times.len()).rev() {
            let earlier_time = times[key].next_down().min(times[key] - 1e-6);
            if times[key - 1] >= times[key] {
                times[key - 1] = earlier_time;
            }
        }
        let interpolation = match curve.interpolation {
            Interpolation::Smooth => Interpolation::Cubic,
            other => other,
        };
        let is_unit =
            |value: &Vec4| channel.property != Property::Rotation || (value.length() - 1.0).abs() < UNIT_TOLERANCE;
        let is_portable = match interpolation {
            Interpolation::Cubic => times.len() > 1 && curve.values.iter().skip(1).step_by(3).all(is_unit),
            other => !matches!(other, Interpolation::Eased(_)),
        };
        if is_portable && times[0] >= 0.0 {
            return Keys { times, values: curve.values.to_vec(), interpolation };
        }

        let (segment_count, interpolation) = match interpolation {
            Interpolation::Step | Interpolation::Linear => (1, interpolation),
            _ => (SEGMENT_COUNT, Interpolation::Linear),
        };
        let between = |&[from, to]: &[f32; 2]| {
            (0..segment_count).map(move |it| from + (to - from) * (f32::from(it) / f32::from(segment_count)))
        };
        let mut dense: Vec<_> =
            times.array_windows().flat_map(between).chain(times.last().copied()).map(|it| it.max(0.0)).collect();
        dense.dedup_by(|later, earlier| later <= earlier);
        let mut cursor = Cursor::default();
        let sample = |&time: &f32| {
            cursor.seek(&times, time);
            curve.sample(cursor)
        };
        Keys { values: dense.iter().map(sample).collect(), times: dense, interpolation }
    }
}
