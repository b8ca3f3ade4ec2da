// A material's textures, and those of its factors that are not in the material table.

import package::options::MAPS;

const COLOR_MAP = 0u;
const METALLIC_ROUGHNESS_MAP = 1u;
const NORMAL_MAP = 2u;
const OCCLUSION_MAP = 3u;
const EMISSIVE_MAP = 4u;

// From both sets of UVs to the coordinates in one texture.
struct UvTransform {
    u_row: vec4f,
    v_row: vec4f,
    offset: vec4f,
}

struct Factors {
    uv_transforms: array<UvTransform, 5>,
    emissive: vec4f,
    // The tint of a dielectric's reflection, and its strength.
    specular: vec4f,
    // A colour and a roughness.
    sheen: vec4f,
    normal_scale: f32,
    occlusion_strength: f32,
    cutoff: f32,
    padding: f32,
}

@group(1) @binding(0) var<uniform> material_factors: Factors;
@group(1) @binding(1) var color_image: texture_2d_array<f32>;
@group(1) @binding(2) var color_sampler: sampler;
@group(1) @binding(3) var metallic_roughness_image: texture_2d_array<f32>;
@group(1) @binding(4) var metallic_roughness_sampler: sampler;
@group(1) @binding(5) var normal_image: texture_2d_array<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_image: texture_2d_array<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_image: texture_2d_array<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;

fn has_map(map: u32) -> bool {
    return ((MAPS >> map) & 1u) != 0u;
}

// White where there is no texture.
fn sample_map(map: u32, image: texture_2d_array<f32>, image_sampler: sampler, uvs: vec4f, layers: vec2u) -> vec4f {
    if !has_map(map) {
        return vec4f(1.0);
    }
    let uv_transform = material_factors.uv_transforms[map];
    let uv = vec2f(dot(uv_transform.u_row, uvs), dot(uv_transform.v_row, uvs)) + uv_transform.offset.xy;
    return textureSample(image, image_sampler, uv, extractBits(layers[map / 4u], 8u * (map % 4u), 8u));
}
