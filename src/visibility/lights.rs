//! The lights that affect a view.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::Viewpoint;
use super::view_context::ViewContext;
use super::viewpoint::get_world_rotation;
use crate::math::{Bounds, Color, Frustum};
use crate::node::{AttachedLight, Light};
use crate::scene::Snapshot;

/// So many directional lights are cheap enough to be worked out for each vertex of a swarm.
pub(crate) const MAX_DIRECTIONAL_LIGHTS: usize = 4;

pub(crate) const MAX_PUNCTUAL_LIGHTS: usize = 4096;

/// What a light's bounds allow for rounding in the shader: 256 ULPs, of its coordinates and of its cone's cosine.
const ROUNDING_MARGIN: f32 = 256.0 * f32::EPSILON;

/// A directional light.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct DirectionalLight {
    /// The unit direction from a surface to the light.
    pub toward: Vec4,
    pub color: Vec4,
}

/// Any other light. `shaders/lights.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct PunctualLight {
    pub position_or_direction: Vec4,
    pub color: Vec3,
    pub inverse_range: f32,
    pub cone: Vec4,
}

impl PunctualLight {
    /// `position` is centred, and `back` is the opposite of the light's direction.
    pub fn new(light: &Light, position: Vec3, back: Vec3) -> Self {
        let (position_or_direction, cone) = match *light {
            Light::Directional { .. } => (back.extend(0.0), Vec4::W),
            Light::Point { .. } => (position.extend(1.0), Vec4::W),
            Light::Spot { inner, outer, .. } => {
                (position.extend(1.0), back.extend(-outer.cos()) / (inner.cos() - outer.cos()).max(1e-3))
            }
        };
        let color = light.color().to_linear().into();
        Self { position_or_direction, color, inverse_range: light.get_range().recip(), cone }
    }

    /// The greatest absolute coordinate within its range. It is not finite for an unbounded light.
    pub(super) fn compute_max_coordinate(&self) -> f32 {
        self.position_or_direction.truncate().abs().max_element() + self.inverse_range.recip()
    }

    /// A centred box around all the points within `max_range` that it lights.
    pub(super) fn compute_bounds(&self, max_range: f32) -> Bounds {
        let position = Vec3A::from_vec4(self.position_or_direction);
        let range = self.inverse_range.recip().min(max_range);
        let margin = ROUNDING_MARGIN * (position.abs().max_element() + range);
        if !(position + margin).is_finite() {
            return Bounds { min: Vec3A::NEG_INFINITY, max: Vec3A::INFINITY };
        }
        // For a point light, `cone_scale` is 0, so `cos_outer` is -1.
        let (back, cone_scale) = Vec3A::from_vec4(self.cone).normalize_and_length();
        let cos_outer = (-self.cone.w / cone_scale - ROUNDING_MARGIN).max(-1.0);
        let [below, above] = [back, -back].map(|axis| range * compute_sector_extents(axis, cos_outer) + margin);
        Bounds { min: position - below, max: position + above }
    }
}

/// The greatest x, y and z in the sector of the unit sphere that is within an angle of `axis`.
fn compute_sector_extents(axis: Vec3A, cos_angle: f32) -> Vec3A {
    // The cosine of the angle between each coordinate axis and the nearest direction on the cone.
    let sin_squared = (axis * axis).yzx() + (axis * axis).zxy();
    let on_cone = axis * cos_angle + (sin_squared * (1.0 - cos_angle * cos_angle)).map(f32::sqrt);
    Vec3A::select(axis.cmpge(Vec3A::splat(cos_angle)), Vec3A::ONE, on_cone.max(Vec3A::ZERO))
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Lights {
    pub directional: smallvec::SmallVec<DirectionalLight, MAX_DIRECTIONAL_LIGHTS>,
    pub punctual: Vec<PunctualLight>,
    /// Whether the scene has any light that would be a punctual light, so that its shading need not change as they come and go.
    pub may_have_punctual: bool,
    /// The factor that the colours above include, and that emission needs.
    pub exposure: f32,
}

impl Lights {
    /// Those that are shown and whose range intersects the view, or the default directional light if no attached light node
    /// is shared or in the camera's partition.
    pub fn new(scene: &Snapshot, viewpoint: &Viewpoint) -> Self {
        let mut lights = Self::default();
        let view = ViewContext::new(scene, viewpoint);
        let mut automatic_exposure = 1.0_f32;
        let mut has_light_node = false;
        for AttachedLight { slot, light, exposure } in scene.iter_attached_lights() {
            lights.may_have_punctual |= !matches!(light, Light::Directional { .. });
            let row = scene.slots().row(slot);
            has_light_node |= view.is_in_partition(row);
            if view.is_in_partition(row) && scene.shows(slot) && view.is_selected_by_lod(row) {
                let position = scene.tree().world(slot).translation();
                lights.add(light, position, get_world_rotation(scene, slot) * Vec3::Z, viewpoint.eye, &view.frustum);
                automatic_exposure = automatic_exposure.min(exposure);
            }
        }
        if !has_light_node {
            lights.add_directional(Vec3::new(-0.3, 0.75, 0.6).normalize(), Color::linear(0.76, 0.73, 0.68));
        }
        lights.exposure = scene.exposure().unwrap_or(automatic_exposure);
        lights.directional.iter_mut().for_each(|light| light.color *= lights.exposure);
        lights.punctual.iter_mut().for_each(|light| light.color *= lights.exposure);
        lights
    }

    fn add_directional(&mut self, toward: Vec3, color: Color) {
        if self.directional.len() < MAX_DIRECTIONAL_LIGHTS {
            return self.directional.push(DirectionalLight { toward: toward.extend(0.0), color: color.to_vec4() });
        }
        self.may_have_punctual = true;
        self.punctual.push(PunctualLight::new(&Light::directional(color), Vec3::ZERO, toward));
    }

    /// `back` is the opposite of the light's direction.
    fn add(&mut self, light: &Light, position: Vec3, back: Vec3, eye: Vec3, frustum: &Frustum) {
        if let Light::Directional { color } = *light {
            return self.add_directional(back, color);
        }
        let range = light.get_range();
        let bounds = Bounds::at(position - range).union(Bounds::at(position + range));
        if !bounds.size().is_finite() || frustum.touches(&bounds) {
            self.punctual.push(PunctualLight::new(light, position - eye, back));
        }
    }
}
