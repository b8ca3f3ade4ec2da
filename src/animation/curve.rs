//! The arithmetic of sampling. Every value, of whatever property, is four floats.

use glam::{Quat, Vec4};

use super::keys::{Interpolation, Keys};

/// A moment on a list of key times.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor {
    /// The last key that is not later, or else the first.
    key: u32,
    /// The interpolation factor towards the next key. It is 0 before the first key and from the last on.
    fraction: f32,
    /// The seconds from that key to the next.
    span: f32,
}

impl Cursor {
    /// Time mostly moves little, so it looks at its own and the neighbouring keys before it searches.
    #[inline]
    pub fn seek(&mut self, times: &[f32], time: f32) {
        let contains_time = |&key: &usize| {
            times.get(key).is_some_and(|&start| start <= time) && times.get(key + 1).is_none_or(|&end| time < end)
        };
        let here = self.key as usize;
        let key = [here, here + 1, here.wrapping_sub(1)].into_iter().find(contains_time);
        let key = key.unwrap_or_else(|| times.partition_point(|&start| start <= time).saturating_sub(1));
        let span = times.get(key + 1).map_or(0.0, |end| end - times[key]);
        let fraction = if span > 0.0 { ((time - times[key]) / span).max(0.0) } else { 0.0 };
        *self = Self { key: key as u32, fraction, span };
    }
}

#[derive(Debug)]
pub(super) struct Curve {
    pub values: Box<[Vec4]>,
    pub interpolation: Interpolation,
    is_rotation: bool,
}

impl Curve {
    /// The keys must have been checked.
    pub fn new(Keys { times, mut values, interpolation }: Keys<Vec4>, is_rotation: bool) -> Self {
        // A spline with tangents of its own means its quaternions just as they are.
        if is_rotation && !matches!(interpolation, Interpolation::Cubic) {
            let mut before = Vec4::W;
            for value in &mut values {
                *value = value.as_dvec4().normalize().as_vec4() * value.dot(before).signum();
                before = *value;
            }
        }
        if let Interpolation::Smooth = interpolation {
            values = with_tangents(&times, &values, is_rotation);
        }
        Self { values: values.into(), interpolation, is_rotation }
    }

    /// A rotation comes out at unit length, or not finite.
    #[inline(always)]
    pub fn sample(&self, Cursor { key, fraction, span }: Cursor) -> Vec4 {
        let key = key as usize;
        let fraction = match self.interpolation {
            Interpolation::Smooth | Interpolation::Cubic => return self.spline(3 * key, fraction, span),
            _ if fraction == 0.0 => return self.values[key],
            Interpolation::Step => return self.values[key],
            Interpolation::Linear => fraction,
            Interpolation::Eased(easing) => easing.apply(fraction),
        };
        let (from, to) = (self.values[key], self.values[key + 1]);
        if self.is_rotation { slerp(from, to, fraction) } else { from + (to - from) * fraction }
    }

    /// Hermite's cubic, as in appendix C of the glTF specification.
    #[inline(never)]
    fn spline(&self, first: usize, fraction: f32, span: f32) -> Vec4 {
        let value = match self.values[first + 1..] {
            [from, out_tangent, in_tangent, to, ..] => {
                let (rest, smoothstep) = (1.0 - fraction, fraction * fraction * (3.0 - 2.0 * fraction));
                from + (to - from) * smoothstep
                    + (out_tangent * rest - in_tangent * fraction) * (span * fraction * rest)
            }
            _ => self.values[first + 1],
        };
        if self.is_rotation { value.normalize_or(Vec4::NAN) } else { value }
    }
}

/// Between unit quaternions that lie on the same side.
#[inline(always)]
fn slerp(from: Vec4, to: Vec4, fraction: f32) -> Vec4 {
    let below_one = from.dot(to) - 1.0;
    if below_one < -0.08 || !(0.0..=1.0).contains(&fraction) {
        return Quat::from_vec4(from).slerp(Quat::from_vec4(to), fraction).normalize().into();
    }
    // For rotations of up to 46 degrees, four terms of the series of sin(t a) / sin(a) in cos(a) - 1
    // are exact in f32 (Eberly, "A Fast and Accurate Algorithm for Computing SLERP").
    let fractions = Vec4::new(1.0 - fraction, fraction, 0.0, 0.0);
    let term =
        |rest: Vec4, i: f32| 1.0 + (fractions * fractions - i * i) * (below_one * (i * (2.0 * i + 1.0)).recip()) * rest;
    let weights = fractions * [4.0, 3.0, 2.0, 1.0].into_iter().fold(Vec4::ONE, term);
    from * weights.x + to * weights.y
}

/// Gives each key the slope between its neighbours (Catmull and Rom).
fn with_tangents(times: &[f32], values: &[Vec4], is_rotation: bool) -> Vec<Vec4> {
    let last = values.len() - 1;
    let get_segment = |key: usize| (values[key + 1] - values[key], times[key + 1] - times[key]);
    // A quaternion is negated after one revolution.
    let signs = if is_rotation { &[1.0, -1.0][..] } else { &[1.0] };
    let closing = signs.iter().find(|&&sign| last > 0 && values[0].abs_diff_eq(values[last] * sign, 1e-5));
    let across_seam =
        |key: usize| closing.map_or((Vec4::ZERO, 0.0), |&sign| (get_segment(key).0 * sign, get_segment(key).1));
    let key = |key: usize| {
        let before = if key > 0 { get_segment(key - 1) } else { across_seam(last.saturating_sub(1)) };
        let after = if key < last { get_segment(key) } else { across_seam(0) };
        let seconds = before.1 + after.1;
        let tangent = if seconds > 0.0 { (before.0 + after.0) / seconds } else { Vec4::ZERO };
        [tangent, values[key], tangent]
    };
    (0..=last).flat_map(key).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slerp_is_exact_at_any_angle() {
        for (degrees, tenths) in (0..180_u8).flat_map(|degrees| (0..=10_u8).map(move |tenths| (degrees, tenths))) {
            let (angle, fraction) = (f32::from(degrees).to_radians(), f32::from(tenths) / 10.0);
            let [from, to, between] = [0.0, angle, angle * fraction].map(|it| Quat::from_rotation_y(1.0 + it).into());
            assert!(slerp(from, to, fraction).abs_diff_eq(between, 1e-6), "{fraction} of {degrees} degrees");
        }
    }

    #[test]
    fn a_cursor_finds_what_a_search_would_from_anywhere() {
        let (mut rng, times) = (fastrand::Rng::with_seed(1), [0.5, 1.0, 1.0, 2.0, 2.25, 4.0]);
        let mut cursor = Cursor::default();
        for _ in 0..1000 {
            let time = f32::from(rng.u8(..20)) / 4.0;
            cursor.seek(&times, time);
            assert_eq!(cursor.key as usize, times.iter().rposition(|&start| start <= time).unwrap_or(0));
            assert_eq!(times[cursor.key as usize] + cursor.fraction * cursor.span, time.clamp(0.5, 4.0));
        }
    }
}
