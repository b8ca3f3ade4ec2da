// The background: one triangle at the far plane, drawn last so that covered pixels cost nothing.

import package::options::{CLOUDS, FAR_DEPTH};
import package::view::{frame, encode_output};

struct Pixel {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

@vertex
fn sky_vertex(@builtin(vertex_index) corner: u32) -> Pixel {
    let clip = vec2f(f32(corner & 1u), f32(corner >> 1u)) * 4.0 - 1.0;
    return Pixel(vec4f(clip, FAR_DEPTH, 1.0), (frame.ray_from_clip * vec4f(clip, 1.0, 1.0)).xyz);
}

// Four numbers from -0.5 to 0.5, one for each pair of cell coordinates. Integers alone, so every
// GPU agrees. The multipliers are odd, with well-mixed bits.
fn hash_cells(x: vec4u, y: vec4u) -> vec4f {
    var bits = (x * 0x9e3779b1u) ^ (y * 0x85ebca6bu);
    bits = (bits ^ (bits >> vec4u(15u))) * 0x2c1b3c6du;
    return vec4f(bitcast<vec4i>(bits)) / 4294967296.0;
}

// Value noise: the value, then its slope along x and y.
fn sample_value_noise(point: vec2f) -> vec3f {
    let cell = bitcast<vec2u>(vec2i(floor(point)));
    let corner = hash_cells(cell.x + vec4u(0u, 1u, 0u, 1u), cell.y + vec4u(0u, 0u, 1u, 1u));
    let fraction = fract(point);
    let blend = fraction * fraction * (3.0 - 2.0 * fraction);
    let edges = mix(corner.xz, corner.yw, blend.x);
    let slope = vec2f(mix(corner.y - corner.x, corner.w - corner.z, blend.y), edges.y - edges.x);
    return vec3f(mix(edges.x, edges.y, blend.y), slope * 6.0 * fraction * (1.0 - fraction));
}

// Blends the clouds over `ground`, for a ray that points down.
fn blend_clouds(ray: vec3f, ground: vec3f) -> vec3f {
    let distance = frame.eye_over_clouds.y / max(-ray.y, 0.01);
    let point = frame.eye_over_clouds.xz + ray.xz * distance;
    // Octaves are rotated against each other to hide the grid, and fine ones fade before they alias.
    let rotation = mat2x2f(0.8, 0.6, -0.6, 0.8);
    let detail = saturate(-ray.y * 7.0);
    let coarse = sample_value_noise(point);
    let medium = sample_value_noise(rotation * point * 2.3);
    let fine = sample_value_noise(point.yx * 5.1) * detail;
    let grain = sample_value_noise(rotation * point * 12.7) * detail * detail;
    let height = coarse.x + 0.5 * medium.x + 0.24 * fine.x + 0.11 * grain.x;
    let slope = coarse.yz + (0.75 * medium.yz + 0.36 * grain.yz) * rotation + 0.55 * fine.zy;

    let lit_fraction = saturate(0.6 + 0.6 * height - 0.3 * dot(slope, frame.directional[0].toward.xz));
    let shadow = mix(frame.zenith.rgb, frame.cloud_color.rgb, 0.3);
    return mix(ground, mix(shadow, frame.cloud_color.rgb, lit_fraction), smoothstep(-0.22, 0.2, height));
}

@fragment
fn sky_fragment(in: Pixel) -> @location(0) vec4f {
    let ray = normalize(in.ray);
    var far = select(frame.ground.rgb, frame.zenith.rgb, ray.y > 0.0);
    if CLOUDS && ray.y < 0.0 {
        far = blend_clouds(ray, far);
    }
    // Fog is densest along the horizon, and the ground is nearer than the top of the sky.
    let elevation = select(-3.5, 1.8, ray.y > 0.0) * ray.y;
    let fog_fraction = 1.0 / (1.0 + 6.0 * elevation + 40.0 * elevation * elevation);
    // Mixing square roots keeps a bright horizon from greying all that lies near it.
    let root = mix(sqrt(far), sqrt(frame.horizon.rgb), fog_fraction);
    let one_minus_cos_theta = 1.0 - dot(ray, frame.directional[0].toward.xyz);
    let glow = 0.3 / (1.0 + 30.0 * one_minus_cos_theta) + 1.5 / (1.0 + 2500.0 * one_minus_cos_theta);
    let color = root * root + frame.directional[0].color.rgb * glow * select(fog_fraction, 1.0, ray.y > 0.0);

    // A dither of under one 8-bit step (the R2 sequence) breaks up banding.
    let dither = fract(dot(in.clip.xy + frame.tile_corner, vec2f(0.7548777, 0.5698403))) - 0.5;
    return encode_output(color * (1.0 + 0.014 * dither));
}
