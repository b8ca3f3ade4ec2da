// glTF's metallic-roughness surface, the environment light that it reflects, and its tone curve.
// A light's colour is its illuminance over pi, so a white Lambertian surface shows just that colour.

import package::lambert::sample_ambient_light;
import package::material::material_factors;
import package::options::{PHYSICAL, SHEEN};
import package::vertex::safe_normalize;
import package::view::frame;

// One point of a surface.
struct SurfacePoint {
    normal: vec3f,
    toward_eye: vec3f,
    albedo: vec3f,
    metallic: f32,
    roughness: f32,
}

// What a dielectric with an index of refraction of 1.5 reflects at normal incidence.
const DIELECTRIC_REFLECTANCE = 0.04;

// A dielectric's reflectance at normal incidence, then at a grazing angle, as KHR_materials_specular defines them.
fn get_dielectric_f0_f90() -> vec4f {
    let specular = material_factors.specular;
    return vec4f(min(DIELECTRIC_REFLECTANCE * specular.rgb, vec3f(1.0)), 1.0) * specular.w;
}

fn get_f0_f90(point: SurfacePoint) -> vec4f {
    return mix(get_dielectric_f0_f90(), vec4f(point.albedo, 1.0), point.metallic);
}

fn get_max_channel(color: vec3f) -> f32 {
    return max(color.r, max(color.g, color.b));
}

// Roughly the fraction of all light that white sheen sends towards the eye.
fn estimate_sheen_albedo(n_dot_v: f32) -> f32 {
    return mix(0.05 + 0.25 * material_factors.sheen.w, 0.75, (1.0 - n_dot_v) * (1.0 - n_dot_v));
}

// Layers the sheen over `base`, which gets only the light that the sheen lets through.
fn apply_sheen_layer(base: vec3f, sheen: vec3f, n_dot_v: f32) -> vec3f {
    let color = material_factors.sheen.rgb;
    return base * (1.0 - get_max_channel(color) * estimate_sheen_albedo(n_dot_v)) + color * sheen;
}

// The fraction of a light's colour that reaches the eye: appendix B of the glTF specification.
fn evaluate_brdf(point: SurfacePoint, toward_light: vec3f) -> vec3f {
    let n_dot_l = saturate(dot(point.normal, toward_light));
    if !PHYSICAL {
        return point.albedo * n_dot_l;
    }
    let h = safe_normalize(toward_light + point.toward_eye);
    let n_dot_v = max(abs(dot(point.normal, point.toward_eye)), 1e-4);
    // At zero roughness a punctual light would have no highlight.
    let alpha_squared = pow(max(point.roughness, 0.06), 4.0);
    // GGX (Walter et al., "Microfacet Models for Refraction through Rough Surfaces", 2007), times pi. The sine comes
    // from a cross product, since 1 - cos^2 loses all its digits at a highlight.
    let n_cross_h = cross(point.normal, h);
    let ggx_denominator = mix(alpha_squared, 1.0, dot(n_cross_h, n_cross_h));
    let d_ggx = alpha_squared / (ggx_denominator * ggx_denominator);
    // Height-correlated Smith visibility (Heitz, "Understanding the Masking-Shadowing Function", 2014).
    let v_smith = 0.5 / (n_dot_l * sqrt(mix(n_dot_v * n_dot_v, 1.0, alpha_squared))
        + n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, alpha_squared)) + 1e-20);
    let specular = d_ggx * v_smith;
    // Schlick, "An Inexpensive BRDF Model for Physically-based Rendering", 1994.
    let schlick_weight = pow(1.0 - min(abs(dot(h, point.toward_eye)), 0.9999), 5.0);
    let dielectric = get_dielectric_f0_f90();
    let diffuse = point.albedo * (1.0 - point.metallic) * (1.0 - mix(get_max_channel(dielectric.rgb), dielectric.w, schlick_weight));
    let f0_f90 = get_f0_f90(point);
    var f_r = diffuse + specular * mix(f0_f90.rgb, f0_f90.www, schlick_weight);
    if SHEEN {
        // Estevez and Kulla, "Production Friendly Microfacet Sheen BRDF", 2017, with the visibility of Neubelt and Pettineo, 2013.
        let inverse_alpha = 1.0 / max(material_factors.sheen.w * material_factors.sheen.w, 0.005);
        let d_charlie = (1.0 + 0.5 * inverse_alpha) * pow(max(dot(n_cross_h, n_cross_h), 1e-6), 0.5 * inverse_alpha);
        f_r = apply_sheen_layer(f_r, vec3f(d_charlie / (4.0 * mix(n_dot_v, 1.0, n_dot_l))), n_dot_v);
    }
    return f_r * n_dot_l;
}

// A spherical Gaussian of this variance whose mean over all directions is 1.
fn evaluate_spherical_gaussian(ray: vec3f, toward: vec3f, variance: f32) -> f32 {
    return 2.0 / variance * exp((dot(ray, toward) - 1.0) / variance);
}

// The variance of the Gaussian that is nearest to a clamped cosine.
const DIFFUSE_VARIANCE = 0.47;

// The light along a ray, blurred by a Gaussian of this variance. Variances add, so it needs no
// prefiltered texture.
fn sample_environment_light(ray: vec3f, variance: f32) -> vec3f {
    let horizon = 0.03 + 2.0 * sqrt(variance);
    let hemisphere = mix(1.6 * frame.ambient_below.rgb, frame.ambient_above.rgb, smoothstep(-horizon, horizon, ray.y));
    let lobes = 0.35 * evaluate_spherical_gaussian(ray, vec3f(-0.48, 0.6, 0.64), 0.03 + variance)
        + 0.25 * evaluate_spherical_gaussian(ray, vec3f(0.8, 0.36, 0.48), 0.06 + variance)
        + 0.3 * evaluate_spherical_gaussian(ray, vec3f(0.0, 0.6, -0.8), 0.05 + variance);
    return hemisphere + 0.6 * frame.ambient_above.rgb * lobes;
}

fn reflect_ambient_light(point: SurfacePoint) -> vec3f {
    if !PHYSICAL {
        return point.albedo * sample_ambient_light(point.normal);
    }
    // A fit to the integral of the specular lobe (Karis, "Physically Based Shading on Mobile", 2014).
    let fit = point.roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let n_dot_v = abs(dot(point.normal, point.toward_eye));
    let a004 = min(fit.x * fit.x, exp2(-9.28 * n_dot_v)) * fit.x + fit.y;
    let dfg = vec2f(-1.04, 1.04) * a004 + fit.zw;
    // Multiple scattering between microfacets, without which rough metal is too dark.
    let f0_f90 = get_f0_f90(point);
    let specular = (f0_f90.rgb * dfg.x + f0_f90.w * dfg.y) * (1.0 + f0_f90.rgb * (1.0 / (dfg.x + dfg.y) - 1.0));

    let alpha = point.roughness * point.roughness;
    let ray = safe_normalize(mix(reflect(-point.toward_eye, point.normal), point.normal, alpha));
    let diffuse = point.albedo * (1.0 - point.metallic) * (1.0 - specular);
    let irradiance = sample_environment_light(point.normal, DIFFUSE_VARIANCE);
    let light = specular * sample_environment_light(ray, min(2.0 * alpha * alpha, DIFFUSE_VARIANCE)) + diffuse * irradiance;
    if SHEEN {
        return apply_sheen_layer(light, estimate_sheen_albedo(n_dot_v) * irradiance, n_dot_v);
    }
    return light;
}

// Khronos PBR Neutral: takes off what every dielectric reflects, leaves colours up to 0.76 as they
// are, and eases brighter ones towards white.
fn tone_map_pbr_neutral(light: vec3f) -> vec3f {
    const KNEE = 0.8 - DIELECTRIC_REFLECTANCE;
    let min_channel = min(light.r, min(light.g, light.b));
    let toe = min_channel - min_channel * min_channel / (4.0 * DIELECTRIC_REFLECTANCE);
    let color = light - select(DIELECTRIC_REFLECTANCE, toe, min_channel < 2.0 * DIELECTRIC_REFLECTANCE);
    let peak = max(KNEE, get_max_channel(color));
    let new_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3f(new_peak), color * (new_peak / peak), 1.0 / (1.0 + 0.15 * (peak - new_peak)));
}
