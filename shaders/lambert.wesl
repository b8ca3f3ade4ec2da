// Lambertian lighting by the ambient and the directional lights, which is cheap enough to do for each vertex of a swarm.

import package::options::{DIRECTIONAL_COUNT, LIT};
import package::view::{DirectionalLight, frame};

fn sample_ambient_light(normal: vec3f) -> vec3f {
    return mix(frame.ambient_below.rgb, frame.ambient_above.rgb, normal.y * 0.5 + 0.5);
}

fn compute_directional_irradiance(light: DirectionalLight, normal: vec3f) -> vec3f {
    return light.color.rgb * max(dot(normal, light.toward.xyz), 0.0);
}

fn shade_lambertian(albedo: vec3f, normal: vec3f) -> vec3f {
    if !LIT {
        return albedo;
    }
    var light = sample_ambient_light(normal);
    // Not a loop: wgpu adds a counter to each loop, which keeps drivers from unrolling it.
    if DIRECTIONAL_COUNT > 0 { light += compute_directional_irradiance(frame.directional[0], normal); }
    if DIRECTIONAL_COUNT > 1 { light += compute_directional_irradiance(frame.directional[1], normal); }
    if DIRECTIONAL_COUNT > 2 { light += compute_directional_irradiance(frame.directional[2], normal); }
    if DIRECTIONAL_COUNT > 3 { light += compute_directional_irradiance(frame.directional[3], normal); }
    return albedo * light;
}
