// What the depth pyramid holds.

// Of a reversed depth that is not negative. A farther depth has a greater key, and 0, which a texel that was never
// written holds, is nearer than any.
fn encode_depth(depth: f32) -> u32 {
    return ~bitcast<u32>(depth);
}

fn get_max_component(keys: vec4u) -> u32 {
    return max(max(keys.x, keys.y), max(keys.z, keys.w));
}
