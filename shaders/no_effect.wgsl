// In place of `effect.wgsl`, where the user has given no shader.

const HAS_EFFECT = false;

fn apply_effect(color: vec4f, uv: vec2f, position: vec2f) -> vec4f {
    return color;
}
