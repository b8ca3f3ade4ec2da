//! Joins channels that each drive one morph weight, since a clip drives all of a node's together.
//!
//! Steps and straight lines are cubic too, so one spline through all their times holds each exactly.

use crate::animation::{Interpolation, Keys};

/// The keys of each weight that moves, by its index. Their times ascend.
pub(super) type Lanes = Vec<(usize, Keys<f32>)>;

#[derive(Clone, Copy)]
enum Side {
    Before,
    After,
}

/// Weights that have no lane stay as they are in `rest`.
pub(super) fn join(lanes: &Lanes, rest: &[f32]) -> Keys<Vec<f32>> {
    let mut times: Vec<_> = lanes.iter().flat_map(|(_, keys)| &keys.times).copied().collect();
    times.sort_by(f32::total_cmp);
    times.dedup();
    let at = |time: f32, side: Side| {
        let (mut values, mut slopes) = (rest.to_vec(), vec![0.0; rest.len()]);
        lanes.iter().for_each(|(index, keys)| [values[*index], slopes[*index]] = value_and_slope(keys, time, side));
        (values, slopes)
    };
    let key = |time: f32| {
        let [(before, arriving), (after, leaving)] = [Side::Before, Side::After].map(|side| at(time, side));
        // A jump is two keys at one time.
        let jump = (before != after).then(|| (time, [arriving.clone(), before, arriving.clone()]));
        jump.into_iter().chain([(time, [arriving, after, leaving])])
    };
    Keys::cubic(times.into_iter().flat_map(key))
}

fn value_and_slope(Keys { times, values, interpolation }: &Keys<f32>, time: f32, side: Side) -> [f32; 2] {
    let each = interpolation.values_per_key();
    let value = |key: usize| values[each * key + each / 2];
    let next = times.partition_point(|&other| if let Side::Before = side { other < time } else { other <= time });
    let key = next.saturating_sub(1);
    if next == 0 || next == times.len() {
        return [value(key), 0.0];
    }
    let (from, to, span) = (value(key), value(next), times[next] - times[key]);
    let (fraction, mean) = ((time - times[key]) / span, (to - from) / span);
    let [leaving, arriving] = match interpolation {
        Interpolation::Step => return [from, 0.0],
        Interpolation::Cubic => [values[3 * key + 2] - mean, values[3 * next] - mean],
        _ => [0.0; 2],
    };
    // The straight line, and what Hermite's cubic adds for slopes that differ from it.
    let rest = 1.0 - fraction;
    [
        from * rest + to * fraction + (leaving * rest - arriving * fraction) * (span * fraction * rest),
        mean + leaving * rest * (1.0 - 3.0 * fraction) + arriving * fraction * (3.0 * fraction - 2.0),
    ]
}
