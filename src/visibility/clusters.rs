//! Assigns punctual lights to the clusters of a grid, so that a surface point evaluates only the lights near it.
//!
//! Each axis of centred space is divided into slabs, and each slab has a mask with a bit for each light whose bounding
//! box intersects it. A cluster is the intersection of three slabs, and its mask is the AND of theirs. So time and
//! memory are linear in the light count, whatever the ranges, and lights keep their order, which keeps sums bit-identical.
//!
//! The grid follows the world's axes and not the frustum, so it holds for any projection and for points out of view.
//! Slabs widen with their distance from the eye, as pixels do. The first and the last extend to infinity.

use bytemuck::{Pod, Zeroable};
use glam::{IVec3, UVec3, Vec3A};

use super::PunctualLight;
use crate::math::Bounds;

/// For each axis. The masks then take 96 bytes for each light.
const SLAB_COUNT: usize = 256;

const LIGHTS_PER_WORD: usize = u32::BITS as usize;

/// `shaders/clusters.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub(crate) struct ClusterGrid {
    pub first_slab: IVec3,
    pub linear_extent: f32,
    pub key_shift: UVec3,
    pub word_count: u32,
}

impl ClusterGrid {
    /// The finest grid that covers the lights of finite range.
    fn fit(lights: &[PunctualLight]) -> Self {
        let bounded = || lights.iter().filter(|light| light.compute_max_coordinate().is_finite());
        let nearest = bounded().map(PunctualLight::compute_max_coordinate).fold(f32::MAX, f32::min);
        let linear_extent = nearest.max(f32::MIN_POSITIVE);
        // Ranges are limited to `linear_extent` here, so that one very long range does not coarsen the grid.
        let covered = bounded().map(|light| light.compute_bounds(linear_extent)).reduce(Bounds::union);
        let covered = covered.unwrap_or(Bounds::at(Vec3A::ZERO));
        let [min_key, max_key] = [covered.min, covered.max].map(|corner| compute_keys(corner, linear_extent));
        // The two unbounded slabs stay outside `covered`, and rounding its ends outwards takes up to two more.
        let keys_per_slab = max_key.wrapping_sub(min_key).as_uvec3() / (SLAB_COUNT as u32 - 4) + 1;
        let key_shift = keys_per_slab.map(|key_count| key_count.next_power_of_two().ilog2());
        let word_count = lights.len().div_ceil(LIGHTS_PER_WORD) as u32;
        Self { first_slab: (min_key >> key_shift) - 1, linear_extent, key_shift, word_count }
    }

    /// For each axis, the slab that contains a centred `position`. It never decreases as a coordinate increases.
    fn find_slabs(&self, position: Vec3A) -> [usize; 3] {
        let slabs = (compute_keys(position, self.linear_extent) >> self.key_shift).saturating_sub(self.first_slab);
        slabs.to_array().map(|slab| slab.clamp(0, SLAB_COUNT as i32 - 1) as usize)
    }
}

/// A signed, piecewise linear logarithm of each coordinate, from the bits of a float. Unlike `log2`, it gives the same
/// result in a shader, to within the rounding of one addition.
fn compute_keys(position: Vec3A, linear_extent: f32) -> IVec3 {
    IVec3::from(position.to_array().map(|coordinate| {
        let magnitude = ((coordinate.abs() + linear_extent).to_bits() - linear_extent.to_bits()).cast_signed();
        if coordinate < 0.0 { -magnitude } else { magnitude }
    }))
}

#[derive(Debug, Default)]
pub(crate) struct LightClusters {
    pub grid: ClusterGrid,
    /// Indexed by axis, then slab, then word.
    pub masks: Vec<u32>,
}

impl LightClusters {
    pub fn assign_lights(&mut self, lights: &[PunctualLight]) {
        self.masks.clear();
        self.grid = ClusterGrid::fit(lights);
        if lights.is_empty() {
            return;
        }
        let word_count = self.grid.word_count as usize;
        let axis_len = SLAB_COUNT * word_count;
        self.masks.resize(3 * axis_len, 0);

        // Each light toggles its bit in its first slab and after its last. A prefix XOR then fills the slabs between.
        for (index, light) in lights.iter().enumerate() {
            let bounds = light.compute_bounds(f32::INFINITY);
            let [first_slabs, last_slabs] = [bounds.min, bounds.max].map(|corner| self.grid.find_slabs(corner));
            for (axis, masks) in self.masks.chunks_exact_mut(axis_len).enumerate() {
                for slab in [first_slabs[axis], last_slabs[axis] + 1] {
                    if let Some(word) = masks.get_mut(slab * word_count + index / LIGHTS_PER_WORD) {
                        *word ^= 1 << (index % LIGHTS_PER_WORD);
                    }
                }
            }
        }
        for masks in self.masks.chunks_exact_mut(axis_len) {
            for index in word_count..axis_len {
                masks[index] ^= masks[index - word_count];
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f32::consts::FRAC_PI_2;

    use fastrand::Rng;
    use glam::Vec3;

    use super::*;
    use crate::math::Color;
    use crate::node::Light;

    fn create_clusters(lights: &[PunctualLight]) -> LightClusters {
        let mut clusters = LightClusters::default();
        clusters.assign_lights(lights);
        clusters
    }

    fn create_point_light(position: Vec3, range: f32) -> PunctualLight {
        PunctualLight::new(&Light::point(Color::WHITE).range(range), position, Vec3::Z)
    }

    fn is_in_cluster(clusters: &LightClusters, position: Vec3, light_index: usize) -> bool {
        clusters.grid.find_slabs(position.into()).into_iter().enumerate().all(|(axis, slab)| {
            let offset = (axis * SLAB_COUNT + slab) * clusters.grid.word_count as usize;
            clusters.masks[offset + light_index / LIGHTS_PER_WORD] >> (light_index % LIGHTS_PER_WORD) & 1 == 1
        })
    }

    /// Whether both attenuations of `reflect_punctual_light` are above 0.
    fn is_lit(light: &PunctualLight, position: Vec3) -> bool {
        let to_light = light.position_or_direction.truncate() - light.position_or_direction.w * position;
        to_light.length() * light.inverse_range < 1.0 && light.cone.dot(to_light.normalize_or_zero().extend(1.0)) > 0.0
    }

    fn generate_vector(rng: &mut Rng) -> Vec3 {
        Vec3::from([(); 3].map(|()| 2.0 * rng.f32() - 1.0))
    }

    #[test]
    fn a_cluster_has_every_light_that_reaches_it() {
        let mut lit_count = 0;
        for seed in 0..200 {
            let rng = &mut Rng::with_seed(seed);
            let scale = 10.0_f32.powi(rng.i32(-6..12));
            let center = generate_vector(rng) * scale * [0.0, 1.0, 1e4][rng.usize(..3)];
            let generate_light = |index| {
                let range = scale * 10.0_f32.powf(rng.f32() * 4.0 - 3.0);
                let range = [f32::INFINITY, f32::MAX, 1e30].get(index % 16).copied().unwrap_or(range);
                let outer = [1e-3, FRAC_PI_2, FRAC_PI_2 * rng.f32()][rng.usize(..3)];
                let light = if rng.bool() { Light::point(Color::WHITE) } else { Light::spot(Color::WHITE, 0.0, outer) };
                let back = if rng.bool() { Vec3::AXES[rng.usize(..3)] } else { generate_vector(rng).normalize() };
                PunctualLight::new(&light.range(range), center + generate_vector(rng) * scale, back)
            };
            let mut lights: Vec<_> = (0..8 + seed as usize % 90).map(generate_light).collect();
            lights.push(PunctualLight::new(&Light::directional(Color::WHITE), Vec3::ZERO, Vec3::Y));
            let clusters = create_clusters(&lights);

            for (index, light) in lights.iter().enumerate() {
                // A box is tight at the end of the range, along the axes and on the cone.
                let axes = Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
                let directions: Vec<_> = axes.chain((0..30).map(|_| generate_vector(rng).normalize())).collect();
                let cone_axis = -light.cone.truncate().normalize_or_zero();
                for direction in directions {
                    let distance = light.inverse_range.recip().min(1e5 * scale) * (1.0 - rng.f32().powi(16));
                    let direction = cone_axis.lerp(direction, 1.0 - rng.f32().powi(4)).normalize_or_zero();
                    let position = light.position_or_direction.truncate() + direction * distance;
                    if is_lit(light, position) {
                        lit_count += 1;
                        assert!(is_in_cluster(&clusters, position, index), "seed {seed}: {light:?} at {position}");
                    }
                }
            }
        }
        assert!(lit_count > 100_000, "{lit_count} samples were lit");
    }

    #[test]
    fn a_cluster_has_few_other_lights_despite_outliers() {
        let rng = &mut Rng::with_seed(1);
        let mut generate_position = || generate_vector(rng) * Vec3::new(50.0, 0.0, 50.0) - Vec3::new(0.0, 10.0, 60.0);
        let mut lights: Vec<_> = (0..1000).map(|_| create_point_light(generate_position(), 3.0)).collect();
        lights.extend([create_point_light(Vec3::NEG_Z * 1e4, 3.0), create_point_light(Vec3::ZERO, 1e30)]);
        let clusters = create_clusters(&lights);
        let (mut lit_count, mut assigned_count) = (0, 0);
        for position in (0..200).map(|_| generate_position()) {
            lit_count += lights.iter().filter(|light| is_lit(light, position)).count();
            assigned_count += (0..lights.len()).filter(|&index| is_in_cluster(&clusters, position, index)).count();
        }
        assert!(assigned_count < 2 * lit_count, "{assigned_count} lights were assigned, of which {lit_count} reach");
    }

    #[test]
    fn a_spot_light_is_assigned_only_around_its_cone() {
        let spot = PunctualLight::new(&Light::spot(Color::WHITE, 0.0, 0.3).range(10.0), Vec3::ZERO, Vec3::Y);
        let clusters = create_clusters(&[spot]);
        let positions = [[2.0, -9.0, 0.0], [4.0, -9.0, 0.0], [0.0, 1.0, 0.0], [0.0, -11.0, 0.0]];
        assert_eq!(positions.map(|position| is_in_cluster(&clusters, position.into(), 0)), [true, false, false, false]);
    }

    #[test]
    fn an_unbounded_light_is_in_every_cluster() {
        let clusters = create_clusters(&[create_point_light(Vec3::X, f32::INFINITY)]);
        for position in [Vec3::MIN, Vec3::NEG_ONE, Vec3::ZERO, Vec3::X, Vec3::MAX] {
            assert!(is_in_cluster(&clusters, position, 0), "{position}");
        }
    }
}
