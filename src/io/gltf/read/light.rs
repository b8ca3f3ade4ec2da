//! Turns glTF's lights, in lux and candelas, into [`Light`]s.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use foldhash::HashSet;
use glam::Vec3;

use super::error::{Result, invalid};
use super::schema;
use crate::math::Color;
use crate::node::Light;
use crate::scene::{Scene, SceneError};
use crate::tree::NodeId;

/// The most that automatic exposure lets a file's lights show a white surface at. It is above 1, so that a surface
/// that is turned half away is still bright.
const MAX_EXPOSED_BRIGHTNESS: f32 = 1.5;

pub(super) fn read(json: &schema::Light) -> Result<Light> {
    let color = json.color.map_or(Color::WHITE, Color::from_rgb) * (json.intensity.unwrap_or(1.0) / PI);
    let outer = json.spot.outer_cone_angle.unwrap_or(FRAC_PI_4).min(FRAC_PI_2);
    let light = match json.kind.as_str() {
        "directional" => Light::directional(color),
        "point" => Light::point(color),
        "spot" => Light::spot(color, json.spot.inner_cone_angle.unwrap_or(0.0).min(outer), outer),
        other => return Err(invalid(format_args!("{other:?} is not a type of light"))),
    };
    // Some exporters write a range of 0 for none.
    Ok(json.range.filter(|&range| range != 0.0).map_or(light, |range| light.range(range)))
}

/// Finds the exposure that suits `lights` for what lies under `top`, and gives it to each of them.
pub(super) fn meter_exposure(
    scene: &mut Scene,
    top: NodeId,
    lights: &[NodeId],
) -> std::result::Result<f32, SceneError> {
    if lights.is_empty() {
        return Ok(1.0);
    }
    scene.update();
    let Some(bounds) = scene.bounds(top)? else { return Ok(1.0) };
    // In one pass, since asking for each light would climb a deep tree again and again.
    let mut visible = HashSet::default();
    scene.walk_visible(scene.slot(top)?, |slot, _| _ = visible.insert(slot));
    let mut total = 0.0;
    for &node in lights {
        let light: Light = scene.get(node)?;
        let offset = bounds.center() - scene.world_position(node)?;
        let radius = bounds.size().length() / 2.0;
        let off_axis =
            offset.angle_between(scene.world(node)?.transform_vector3(Vec3::NEG_Z)) - (radius / offset.length()).asin();
        let falloff = match light {
            _ if !visible.contains(&scene.slot(node)?) => 0.0,
            Light::Directional { .. } => 1.0,
            _ if offset.length() - radius >= light.get_range() => 0.0,
            // Within the bounds the angle is NaN, and the light counts.
            Light::Spot { outer, .. } if off_axis > outer => 0.0,
            // A light among the meshes stands for one at a typical distance from them.
            _ => offset.length().max(radius / 2.0).powi(-2),
        };
        total += Vec3::from(light.color().to_linear()).max_element() * falloff;
    }
    let exposure = if total.is_finite() { MAX_EXPOSED_BRIGHTNESS / total.max(MAX_EXPOSED_BRIGHTNESS) } else { 1.0 };
    for &node in lights {
        scene.set_light_exposure(node, exposure)?;
    }
    Ok(exposure)
}
