// What every stage knows about the view. It heads each of the other shaders.
// "Centred" space has the world's axes and its origin at the eye. Colours are linear.

import package::billboard::BillboardCamera;
import package::clusters::ClusterGrid;
import package::options::ENCODE_SRGB;
import package::srgb::encode_srgb;

struct DirectionalLight {
    toward: vec4f,
    color: vec4f,
}

struct ViewUniforms {
    clip_from_centered: mat4x4f,
    // Takes (x, y, 1, 1) in clip space to the direction in which that pixel sees the sky.
    ray_from_clip: mat4x4f,
    eye: vec3f,
    // Halvings of contrast for each unit of distance.
    haze: f32,
    ambient_above: vec4f,
    ambient_below: vec4f,
    directional: array<DirectionalLight, 4>,
    zenith: vec4f,
    horizon: vec4f,
    ground: vec4f,
    cloud_color: vec4f,
    // The eye's position above the clouds, in cloud widths. No clouds show unless y is positive.
    eye_over_clouds: vec4f,
    // The direction to the eye is `xyz - w * centered`, which serves perspective and orthographic projections.
    toward_eye: vec4f,
    // For each shadow cascade, its projection and the width of its texels.
    shadow_from_centered: array<mat4x4f, 4>,
    shadow_texels: vec4f,
    clusters: ClusterGrid,
    cascades: u32,
    // The lights' colours include it already.
    exposure: f32,
    // Where the target lies in the whole image, in pixels.
    tile_corner: vec2f,
    billboard_camera: BillboardCamera,
}

@group(0) @binding(0) var<uniform> frame: ViewUniforms;

fn encode_output(linear: vec3f) -> vec4f {
    if ENCODE_SRGB {
        return vec4f(encode_srgb(linear), 1.0);
    }
    return vec4f(linear, 1.0);
}

// It is not linear in the position, so it must be computed for each pixel.
fn apply_haze(color: vec3f, centered: vec3f) -> vec3f {
    return mix(frame.horizon.rgb, color, exp2(-length(frame.haze * centered)));
}
