// Builds one level of a hierarchical depth buffer (Greene, Kass and Miller 1993).
//
// A cell of level n covers 2^n by 2^n pixels, and holds the key of the farthest of their samples. A texel holds 2x2
// cells, row by row, so that one load reads four.

import package::depth_key::{encode_depth, get_max_component};
import package::options::FAR_DEPTH;

@group(0) @binding(0) var destination: texture_storage_2d<rgba32uint, write>;
// A pipeline has only one of these three.
@group(0) @binding(1) var depth: texture_2d<f32>;
@group(0) @binding(1) var multisampled_depth: texture_multisampled_2d<f32>;
@group(0) @binding(1) var finer_level: texture_2d<u32>;

// The columns and then the rows of the four source texels.
fn find_sources(texel: vec2u, source_size: vec2u) -> vec4u {
    return min(2u * texel.xxyy + vec4u(0u, 1u, 0u, 1u), source_size.xxyy - 1u);
}

fn encode_sample(sample: vec4f) -> u32 {
    return encode_depth(abs(sample.r - FAR_DEPTH));
}

fn store_cells(texel: vec2u, keys: vec4u) {
    if all(texel < textureDimensions(destination)) {
        textureStore(destination, texel, keys);
    }
}

@compute @workgroup_size(16, 16)
fn copy_depth(@builtin(global_invocation_id) id: vec3u) {
    let sources = find_sources(id.xy, textureDimensions(depth));
    store_cells(id.xy, vec4u(
        encode_sample(textureLoad(depth, sources.xz, 0)),
        encode_sample(textureLoad(depth, sources.yz, 0)),
        encode_sample(textureLoad(depth, sources.xw, 0)),
        encode_sample(textureLoad(depth, sources.yw, 0)),
    ));
}

@compute @workgroup_size(16, 16)
fn reduce_samples(@builtin(global_invocation_id) id: vec3u) {
    let sources = find_sources(id.xy, textureDimensions(multisampled_depth));
    var keys = vec4u(0u);
    for (var sample = 0u; sample < textureNumSamples(multisampled_depth); sample++) {
        keys = max(keys, vec4u(
            encode_sample(textureLoad(multisampled_depth, sources.xz, sample)),
            encode_sample(textureLoad(multisampled_depth, sources.yz, sample)),
            encode_sample(textureLoad(multisampled_depth, sources.xw, sample)),
            encode_sample(textureLoad(multisampled_depth, sources.yw, sample)),
        ));
    }
    store_cells(id.xy, keys);
}

@compute @workgroup_size(16, 16)
fn reduce_level(@builtin(global_invocation_id) id: vec3u) {
    let sources = find_sources(id.xy, textureDimensions(finer_level));
    store_cells(id.xy, vec4u(
        get_max_component(textureLoad(finer_level, sources.xz, 0)),
        get_max_component(textureLoad(finer_level, sources.yz, 0)),
        get_max_component(textureLoad(finer_level, sources.xw, 0)),
        get_max_component(textureLoad(finer_level, sources.yw, 0)),
    ));
}
