//! Fits a directional light's shadow maps around what a camera sees: a fine one near by, and coarser ones beyond.

use glam::camera::rh::proj::directx::orthographic;
use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec3Swizzles};

use super::Viewpoint;
use crate::math::Bounds;

pub(crate) const MAX_CASCADES: usize = 4;

/// Texels along the side of each map.
pub(crate) const SHADOW_SIDE: u32 = 2048;

/// Each cascade extends this many times as far as the one before.
const GROWTH: f32 = 4.0;

/// How many of its own widths towards the light a map looks for casters. Depth is reversed, so the
/// precision stays with the receivers.
const CASTER_WIDTHS: f32 = 1e4;

/// Padding at each edge, in texels, for snapping and for the filter.
const MARGIN: f32 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cascade {
    pub clip_from_centered: Mat4,
    /// In world units.
    pub texel: f32,
}

impl Cascade {
    /// From the nearest to the furthest. `visible_bounds` encloses all that the camera draws.
    pub fn fit_all(camera: &Viewpoint, toward_light: Vec3, visible_bounds: Bounds) -> Vec<Self> {
        let [near, far] = camera.projection.range();
        let centered = Affine3A::from_translation(-camera.eye);
        let in_view = visible_bounds.transformed(&(Affine3A::from_quat(camera.rotation.inverse()) * centered));
        let (near, far) = (near.max(-in_view.max().z), far.min(-in_view.min().z));
        if visible_bounds.is_empty() || !visible_bounds.size().is_finite() || near > far {
            return Vec::new();
        }
        let count = if camera.projection.is_perspective() {
            ((far / near).log(GROWTH).ceil() as usize).clamp(1, MAX_CASCADES)
        } else {
            1
        };
        let light_from_world = Quat::from_rotation_arc(toward_light, Vec3::Z);
        let visible_bounds = visible_bounds.transformed(&(Affine3A::from_quat(light_from_world) * centered));
        let end = |cascade: usize| far / GROWTH.powi((count - 1 - cascade) as i32);
        let fit = |cascade: usize| {
            let depths = [cascade.checked_sub(1).map_or(near, end), end(cascade)];
            let corners = depths.into_iter().flat_map(|depth| get_frustum_corners(camera, depth));
            let slice = Bounds::around(corners.map(|corner| light_from_world * corner))?;
            Self::fit_bounds(
                slice.min().max(visible_bounds.min()),
                slice.max().min(visible_bounds.max()),
                light_from_world,
                camera.eye,
            )
        };
        (0..count).filter_map(fit).collect()
    }

    /// The width goes in steps, and the corner by whole texels of the world, so that edges do not crawl.
    fn fit_bounds(min: Vec3, max: Vec3, light_from_world: Quat, eye: Vec3) -> Option<Self> {
        let min_texel = (max - min).xy().max_element() / (SHADOW_SIDE as f32 - 2.0 * MARGIN);
        let texel = ((min_texel.log2() * 4.0).ceil() / 4.0).exp2();
        let (eye, width) = ((light_from_world * eye).xy(), texel * SHADOW_SIDE as f32);
        let phase = eye.rem_euclid(Vec2::splat(texel));
        let Vec2 { x: left, y: bottom } = (((min.xy() + phase) / texel).floor() - MARGIN / 2.0) * texel - phase;
        let (nearest, furthest) = (-max.z - CASTER_WIDTHS * width, -min.z + MARGIN * texel);
        let projection = orthographic(left, left + width, bottom, bottom + width, furthest, nearest);
        let clip_from_centered = projection * Mat4::from_quat(light_from_world);
        clip_from_centered.is_finite().then_some(Self { clip_from_centered, texel })
    }
}

/// The corners of the view frustum at this depth, from the eye.
fn get_frustum_corners(camera: &Viewpoint, depth: f32) -> [Vec3; 4] {
    camera
        .get_unprojection()
        .get_corner_rays()
        .map(|[origin, direction]| camera.rotation * (origin + direction * depth))
}
