//! The uniform block that describes a view: camera, lights and sky.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};

use super::Format;
use super::resources::meshes::PartSummary;
use super::tiles::Tile;
use crate::math::Color;
use crate::node::Camera;
use crate::scene::{Background, Environment, Snapshot};
use crate::visibility::{
    BillboardCamera, Cascade, ClusterGrid, DirectionalLight, Lights, MAX_CASCADES, MAX_DIRECTIONAL_LIGHTS, Viewpoint,
};

/// `shaders/view.wesl` explains the members.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(super) struct ViewUniforms {
    clip_from_centered: Mat4,
    ray_from_clip: Mat4,
    pub eye: Vec3,
    haze: f32,
    ambient_above: Vec4,
    ambient_below: Vec4,
    directional: [DirectionalLight; MAX_DIRECTIONAL_LIGHTS],
    zenith: Vec4,
    horizon: Vec4,
    ground: Vec4,
    cloud_color: Vec4,
    eye_over_clouds: Vec4,
    toward_eye: Vec4,
    shadow_from_centered: [Mat4; MAX_CASCADES],
    shadow_texels: Vec4,
    clusters: ClusterGrid,
    cascades: u32,
    exposure: f32,
    tile_corner: Vec2,
    billboard_camera: BillboardCamera,
}

/// What chooses among shader variants for a whole view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Lighting {
    pub directional_count: usize,
    pub has_punctual_lights: bool,
    pub has_shadows: bool,
    pub has_haze: bool,
    pub parts: PartSummary,
}

impl Lighting {
    /// Whether even Lambertian, untextured surfaces must be lit at each pixel.
    pub fn needs_pixel_lighting(&self) -> bool {
        self.has_punctual_lights || self.has_shadows
    }
}

fn to_linear_vec4(color: Color) -> Vec4 {
    Vec3::from(color.to_linear()).extend(1.0)
}

impl ViewUniforms {
    pub fn new(
        scene: &Snapshot,
        viewpoint: &Viewpoint,
        lights: &Lights,
        clusters: ClusterGrid,
        cascades: &[Cascade],
        parts: PartSummary,
    ) -> (Self, Lighting) {
        let Environment { background, ambient_above, ambient_below, shadows, exposure, .. } = *scene.environment();
        let ambient_exposure = exposure.unwrap_or(1.0);
        let mut uniforms = Self {
            ambient_above: to_linear_vec4(ambient_above * ambient_exposure),
            ambient_below: to_linear_vec4(ambient_below * ambient_exposure),
            exposure: lights.exposure,
            clusters,
            cascades: cascades.len() as u32,
            ..Self::unlit(viewpoint)
        };
        uniforms.directional[..lights.directional.len()].copy_from_slice(&lights.directional);
        for (index, cascade) in cascades.iter().enumerate() {
            (uniforms.shadow_from_centered[index], uniforms.shadow_texels[index]) =
                (cascade.clip_from_centered, cascade.texel);
        }
        if let Background::Sky(sky) = background {
            [uniforms.zenith, uniforms.horizon, uniforms.ground] =
                [sky.zenith, sky.horizon, sky.ground].map(to_linear_vec4);
            uniforms.haze = sky.haze_distance.map_or(0.0, f32::recip);
            if let Some(clouds) = sky.clouds {
                uniforms.cloud_color = to_linear_vec4(clouds.color);
                uniforms.eye_over_clouds =
                    ((viewpoint.eye - Vec3::Y * clouds.altitude) / clouds.size.abs()).extend(0.0);
            }
        }
        let lighting = Lighting {
            directional_count: lights.directional.len(),
            has_punctual_lights: lights.may_have_punctual,
            has_shadows: shadows,
            has_haze: uniforms.haze > 0.0,
            parts,
        };
        (uniforms, lighting)
    }

    /// All that it takes to transform vertices and measure depth.
    pub fn unlit(viewpoint: &Viewpoint) -> Self {
        let is_perspective = viewpoint.projection.is_perspective();
        Self {
            toward_eye: if is_perspective { Vec4::W } else { -viewpoint.forward().extend(0.0) },
            clip_from_centered: viewpoint.clip_from_centered(),
            ray_from_clip: ray_from_clip(viewpoint),
            eye: viewpoint.eye,
            billboard_camera: BillboardCamera::new(viewpoint),
            ..Self::zeroed()
        }
    }

    pub fn for_pass(self, format: Format, tile: Tile) -> Self {
        Self {
            clip_from_centered: tile.get_crop_matrix() * format.depth_from_reversed() * self.clip_from_centered,
            ray_from_clip: self.ray_from_clip * tile.get_crop_matrix().inverse(),
            tile_corner: tile.corner.as_vec2() - tile.viewport_corner.as_vec2(),
            ..self
        }
    }

    pub fn shows_clouds(&self) -> bool {
        self.eye_over_clouds.y > 0.0
    }
}

fn ray_from_clip(viewpoint: &Viewpoint) -> Mat4 {
    // The parallel rays of an orthographic projection would all see one point of the sky.
    let projection = if viewpoint.projection.is_perspective() { viewpoint.projection } else { Camera::default() };
    let Mat3 { x_axis, y_axis, z_axis } = Viewpoint { projection, ..*viewpoint }.get_unprojection().direction;
    // The shaders take the third column as the view's axis, so the shift of an off-centre image is in the fourth.
    let view_from_clip =
        Mat4::from_cols(x_axis.extend(0.0), y_axis.extend(0.0), Vec4::NEG_Z, z_axis.with_z(0.0).extend(1.0));
    Mat4::from_quat(viewpoint.rotation) * view_from_clip
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::pipelines::shaders::{HostShader, SKY, assert_layout};
    use crate::visibility::PunctualLight;

    #[test]
    fn layouts_match_wgsl() {
        assert_layout!(SKY, DirectionalLight: toward, color);
        assert_layout!(SKY, ClusterGrid: first_slab, linear_extent, key_shift, word_count);
        assert_layout!(SKY, ViewUniforms: clip_from_centered, ray_from_clip, eye, haze, ambient_above, ambient_below,
            directional, zenith, horizon, ground, cloud_color, eye_over_clouds, toward_eye, shadow_from_centered, shadow_texels,
            clusters, cascades, exposure, tile_corner, billboard_camera);
        assert_layout!(&HostShader::Forward.get_source(None), PunctualLight: position_or_direction, color, inverse_range, cone);
    }
}
