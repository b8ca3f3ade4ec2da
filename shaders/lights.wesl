// All the light that one pixel's surface reflects.

import package::brdf::{SurfacePoint, evaluate_brdf};
import package::clusters::find_mask_offsets;
import package::options::{DIRECTIONAL_COUNT, PUNCTUAL_LIGHTS, SHADOWS};
import package::view::{DirectionalLight, frame};

struct PunctualLight {
    // Its centred position and 1, or the direction to a directional light and 0.
    position_or_direction: vec4f,
    color: vec3f,
    inverse_range: f32,
    // Its dot product with (direction to the light, 1) is 0 at the outer cone angle and 1 at the inner one.
    cone: vec4f,
}

@group(0) @binding(1) var<storage> punctual_lights: array<PunctualLight>;
@group(0) @binding(2) var shadow_maps: texture_depth_2d_array;
@group(0) @binding(3) var shadow_sampler: sampler_comparison;
@group(0) @binding(4) var<storage> slab_masks: array<u32>;

fn reflect_directional_light(point: SurfacePoint, light: DirectionalLight) -> vec3f {
    return light.color.rgb * evaluate_brdf(point, light.toward.xyz);
}

// The falloffs are those that KHR_lights_punctual recommends.
fn reflect_punctual_light(point: SurfacePoint, centered: vec3f, light: PunctualLight) -> vec3f {
    let to_light = light.position_or_direction.xyz - light.position_or_direction.w * centered;
    let distance_squared = max(dot(to_light, to_light), 1e-37);
    let toward = to_light * inverseSqrt(distance_squared);
    let range_fraction_squared = distance_squared * light.inverse_range * light.inverse_range;
    let spot_attenuation = saturate(dot(light.cone, vec4f(toward, 1.0)));
    // The limit keeps a surface that touches the light finite.
    let irradiance = min(light.color / distance_squared, vec3f(1e12));
    return irradiance * (saturate(1.0 - range_fraction_squared * range_fraction_squared) * spot_attenuation * spot_attenuation) * evaluate_brdf(point, toward);
}

// Adds to `sum` in the order of `punctual_lights`. The lights that a cluster omits would add exactly 0.
fn accumulate_punctual_lights(sum: vec3f, point: SurfacePoint, centered: vec3f) -> vec3f {
    var light = sum;
    let offsets = find_mask_offsets(frame.clusters, centered);
    for (var word = 0u; word < frame.clusters.word_count; word++) {
        var mask = slab_masks[offsets.x + word] & slab_masks[offsets.y + word] & slab_masks[offsets.z + word];
        for (; mask != 0u; mask &= mask - 1u) {
            light += reflect_punctual_light(point, centered, punctual_lights[32u * word + firstTrailingBit(mask)]);
        }
    }
    return light;
}

// The visibility of the first directional light at a point, from the finest cascade that contains it.
fn sample_shadow_maps(centered: vec3f, normal: vec3f) -> f32 {
    let texel = 1.0 / f32(textureDimensions(shadow_maps).x);
    for (var cascade = 0u; cascade < frame.cascades; cascade++) {
        // A normal offset of the PCF radius prevents shadow acne.
        let biased = centered + normal * (2.0 * frame.shadow_texels[cascade]);
        let clip = frame.shadow_from_centered[cascade] * vec4f(biased, 1.0);
        if max(abs(clip.x), abs(clip.y)) < 1.0 - 4.0 * texel && clip.z > 0.0 {
            let uv = clip.xy * vec2f(0.5, -0.5) + 0.5;
            let step = vec2f(0.5, -0.5) * texel;
            return 0.25 * (textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + step.xx, cascade, clip.z)
                + textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + step.xy, cascade, clip.z)
                + textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + step.yx, cascade, clip.z)
                + textureSampleCompareLevel(shadow_maps, shadow_sampler, uv + step.yy, cascade, clip.z));
        }
    }
    return 1.0;
}

// `geometric_normal` is the normal before normal mapping.
fn reflect_direct_lights(point: SurfacePoint, centered: vec3f, geometric_normal: vec3f) -> vec3f {
    var light = vec3f(0.0);
    if DIRECTIONAL_COUNT > 0 { light += reflect_directional_light(point, frame.directional[0]); }
    if SHADOWS { light *= sample_shadow_maps(centered, geometric_normal); }
    if DIRECTIONAL_COUNT > 1 { light += reflect_directional_light(point, frame.directional[1]); }
    if DIRECTIONAL_COUNT > 2 { light += reflect_directional_light(point, frame.directional[2]); }
    if DIRECTIONAL_COUNT > 3 { light += reflect_directional_light(point, frame.directional[3]); }
    if PUNCTUAL_LIGHTS { light = accumulate_punctual_lights(light, point, centered); }
    return light;
}
