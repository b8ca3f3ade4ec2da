// Meshes that are shaded at each pixel.

import package::brdf::{SurfacePoint, tone_map_pbr_neutral, reflect_ambient_light};
import package::instance::unpack_mask_alpha;
import package::lights::reflect_direct_lights;
import package::material::{
    COLOR_MAP, EMISSIVE_MAP, METALLIC_ROUGHNESS_MAP, NORMAL_MAP, OCCLUSION_MAP, color_image, color_sampler,
    emissive_image, emissive_sampler, has_map, sample_map, material_factors, metallic_roughness_image,
    metallic_roughness_sampler, normal_image, normal_sampler, occlusion_image, occlusion_sampler
};
import package::options::{ADDITIVE, DECAL, HAZE, MAPS, PHYSICAL};
import package::tables::{find_material_row, get_material_color, material_rows};
import package::vertex::{Instance, Vertex, compute_centered_position, safe_normalize, compute_world_normal};
import package::view::{apply_haze, frame};

// The fraction of its distance by which a decal is moved to the eye: 2^-16, for the rounding of large triangles' vertices.
const DECAL_OFFSET = 1.0 / 65536.0;

// The vertex attributes that only texturing needs.
struct TextureAttributes {
    @location(3) uvs: vec4f,
    @location(11) tangent: vec4f,
}

struct SurfaceVaryings {
    @builtin(position) @invariant clip: vec4f,
    // With the material's alpha.
    @location(0) albedo: vec4f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) centered: vec3f,
    @location(4) tangent: vec4f,
    // The instance's opacity, then 0 if it only adds light, else 1.
    @location(5) @interpolate(flat, either) fade: vec2f,
    @location(6) @interpolate(flat, either) metallic_roughness: vec2f,
    @location(7) @interpolate(flat, either) layers: vec2u,
    @if(SURVEY) @location(8) @interpolate(flat, either) id: u32,
}

fn transform_vertex(vertex: Vertex, texture_attributes: TextureAttributes, instance: Instance, mesh: u32) -> SurfaceVaryings {
    let row = find_material_row(mesh, vertex.part_index);
    let centered = compute_centered_position(vertex, instance);
    let albedo = vertex.color * get_material_color(row) * vec4f(instance.color.rgb, unpack_mask_alpha(instance.normal_scale));
    // Under a perspective projection, a greater w moves the point along its ray, so only its depth changes.
    let clip = frame.clip_from_centered * vec4f(centered, 1.0 + select(0.0, DECAL_OFFSET * frame.toward_eye.w, DECAL));
    var out: SurfaceVaryings;
    out.clip = clip;
    out.albedo = albedo;
    out.normal = compute_world_normal(vertex, instance);
    out.uvs = texture_attributes.uvs;
    out.centered = centered;
    out.fade = vec2f(instance.color.a, f32(!ADDITIVE));
    if has_map(NORMAL_MAP) {
        let world_tangent = texture_attributes.tangent.xyz * mat3x3f(instance.x.xyz, instance.y.xyz, instance.z.xyz);
        out.tangent = vec4f(safe_normalize(world_tangent), texture_attributes.tangent.w * sign(instance.normal_scale));
    }
    out.metallic_roughness = vec2f(0.0, 1.0);
    if PHYSICAL {
        out.metallic_roughness = unpack2x16unorm(material_rows[row].metallic_roughness);
    }
    if MAPS != 0u {
        out.layers = material_rows[row].layers;
    }
    @if(SURVEY) out.id = instance.id;
    return out;
}

fn apply_normal_map(in: SurfaceVaryings, normal: vec3f) -> vec3f {
    if !has_map(NORMAL_MAP) {
        return normal;
    }
    let tangent_space_normal = 2.0 * sample_map(NORMAL_MAP, normal_image, normal_sampler, in.uvs, in.layers).xyz - 1.0;
    // Morphs and interpolation leave the tangent non-orthogonal to the normal.
    let right = safe_normalize(in.tangent.xyz - normal * dot(in.tangent.xyz, normal));
    let up = cross(normal, right) * sign(in.tangent.w);
    return safe_normalize((right * tangent_space_normal.x + up * tangent_space_normal.y) * material_factors.normal_scale + normal * tangent_space_normal.z);
}

fn get_emission(in: SurfaceVaryings) -> vec3f {
    return frame.exposure * material_factors.emissive.rgb * sample_map(EMISSIVE_MAP, emissive_image, emissive_sampler, in.uvs, in.layers).rgb;
}

fn shade_surface(in: SurfaceVaryings, front: bool, albedo: vec3f) -> vec3f {
    let side = select(-1.0, 1.0, front);
    let normal = safe_normalize(in.normal);
    let metallic_roughness = in.metallic_roughness * sample_map(METALLIC_ROUGHNESS_MAP, metallic_roughness_image, metallic_roughness_sampler, in.uvs, in.layers).bg;
    let toward_eye = safe_normalize(frame.toward_eye.xyz - frame.toward_eye.w * in.centered);
    let point = SurfacePoint(apply_normal_map(in, normal) * side, toward_eye, albedo, metallic_roughness.x, metallic_roughness.y);

    let ambient_occlusion = mix(1.0, sample_map(OCCLUSION_MAP, occlusion_image, occlusion_sampler, in.uvs, in.layers).r, material_factors.occlusion_strength);
    var light = get_emission(in) + ambient_occlusion * reflect_ambient_light(point) + reflect_direct_lights(point, in.centered, normal * side);
    if PHYSICAL {
        light = tone_map_pbr_neutral(light);
    }
    if HAZE {
        light = apply_haze(light, in.centered);
    }
    return light;
}

fn sample_base_color(in: SurfaceVaryings) -> vec4f {
    return in.albedo * sample_map(COLOR_MAP, color_image, color_sampler, in.uvs, in.layers);
}
