//! Time-stamped values, and their interpolation.

/// The easing function between two keys.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Easing {
    /// Starts slowly.
    In,
    /// Ends slowly.
    Out,
    /// Starts and ends slowly.
    InOut,
    /// Your own map from the fraction of the time to the interpolation factor. It may overshoot.
    Custom(fn(f32) -> f32),
}

impl Easing {
    pub(super) fn apply(self, fraction: f32) -> f32 {
        match self {
            Self::In => fraction * fraction,
            Self::Out => fraction * (2.0 - fraction),
            Self::InOut => fraction * fraction * (3.0 - 2.0 * fraction),
            Self::Custom(ease) => ease(fraction),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Interpolation {
    Step,
    Linear,
    Eased(Easing),
    /// A cubic spline whose tangents are not computed yet.
    Smooth,
    /// Each key has three values: the tangent in, the value, and the tangent out.
    Cubic,
}

#[cfg(feature = "gltf")]
impl Interpolation {
    pub fn values_per_key(self) -> usize {
        if let Self::Cubic = self { 3 } else { 1 }
    }
}

/// Values at times in seconds, which must not run backwards.
///
/// The first value holds before its time, and the last after. Rotations take the shortest arc.
#[derive(Clone, Debug)]
#[must_use]
#[doc(alias = "Keyframes")]
pub struct Keys<T> {
    pub(crate) times: Vec<f32>,
    pub(crate) values: Vec<T>,
    pub(crate) interpolation: Interpolation,
}

impl<T> Keys<T> {
    fn new(interpolation: Interpolation, keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        let (times, values) = keys.into_iter().unzip();
        Self { times, values, interpolation }
    }

    /// Each value holds until the next key.
    pub fn step(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        Self::new(Interpolation::Step, keys)
    }

    /// Interpolates linearly.
    pub fn linear(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        Self::new(Interpolation::Linear, keys)
    }

    /// Interpolates with an easing function.
    pub fn eased(easing: Easing, keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        Self::new(Interpolation::Eased(easing), keys)
    }

    /// A cubic spline through the values, with no corners. If the last value is the first again,
    /// there is no corner there either.
    pub fn smooth(keys: impl IntoIterator<Item = (f32, T)>) -> Self {
        Self::new(Interpolation::Smooth, keys)
    }

    /// A cubic spline as glTF has it. Each key is `[tangent in, value, tangent out]`, with the
    /// tangents in units a second.
    pub fn cubic(keys: impl IntoIterator<Item = (f32, [T; 3])>) -> Self {
        let Keys { times, values, interpolation } = Keys::new(Interpolation::Cubic, keys);
        Self { times, values: values.into_flattened(), interpolation }
    }

    pub(super) fn map<U>(&self, convert: impl FnMut(&T) -> U) -> Keys<U> {
        let values = self.values.iter().map(convert).collect();
        Keys { times: self.times.clone(), values, interpolation: self.interpolation }
    }
}
