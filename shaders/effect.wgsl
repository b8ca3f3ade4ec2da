// Calls the user's `paint`, which stands before all of this so that its errors keep their lines.

const HAS_EFFECT = true;

struct Pixel {
    color: vec4f,
    uv: vec2f,
    position: vec2f,
    parameters: array<vec4f, 4>,
}

@group(3) @binding(0) var<uniform> effect_parameters: array<vec4f, 4>;

fn apply_effect(color: vec4f, uv: vec2f, position: vec2f) -> vec4f {
    return paint(Pixel(color, uv, position, effect_parameters));
}
