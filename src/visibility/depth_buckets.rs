//! The depth buckets by which particles are sorted.

use crate::node::Camera;

/// Few enough that each bucket's write position stays in the cache.
const MAX_BUCKETS: usize = 1 << 12;

/// With few particles, going through more buckets would take longer than sorting them.
const MIN_BUCKETS: usize = 1 << 10;

/// Maps depths to buckets, far to near. Under perspective, nearer buckets are thinner.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DepthBuckets {
    /// The depth of the near plane.
    pub near: f32,
    /// Makes all depths positive, so that their bits are in the same order as they are.
    bias: f32,
    /// The bits of the two ends, with the bias.
    nearest: i32,
    furthest: i32,
    shift: u32,
}

impl DepthBuckets {
    pub fn new(projection: Camera, [nearest, furthest]: [f32; 2], particles: usize) -> Self {
        let [near, far] = projection.range();
        let nearest = nearest.max(near).min(f32::MAX / 8.0);
        let furthest = furthest.min(far).min(f32::MAX / 8.0).max(nearest);
        let bias = if projection.is_perspective() { 0.0 } else { furthest - 2.0 * nearest + 1e-3 };
        let [nearest, furthest] = [nearest, furthest].map(|depth| (depth + bias).abs().to_bits() as i32);
        let (furthest, bucket_count) = (furthest.max(nearest), (particles / 16).clamp(MIN_BUCKETS, MAX_BUCKETS));
        let shift = furthest.abs_diff(nearest).bit_width().saturating_sub(bucket_count.ilog2());
        Self { near, bias, nearest, furthest, shift }
    }

    pub fn count(&self) -> usize {
        ((self.furthest - self.nearest) >> self.shift) as usize + 1
    }

    /// A depth beyond either end is in the bucket at that end.
    #[inline]
    pub fn find_bucket(&self, depth: f32) -> u16 {
        ((self.furthest - self.bits(depth).max(self.nearest).min(self.furthest)) >> self.shift) as u16
    }

    pub fn is_behind_all(&self, depth: f32) -> bool {
        self.bits(depth) > self.furthest
    }

    #[inline]
    fn bits(&self, depth: f32) -> i32 {
        (depth + self.bias).to_bits() as i32
    }
}
