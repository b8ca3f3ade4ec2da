// All of a canvas: images, rounded rectangles and triangles, as instances of one strip.
// Colours are encoded sRGB, multiplied by their alpha.

import package::options::{DECODE, FEATURES, STRAIGHT};
import package::srgb::{decode_srgb, encode_srgb};

const NEAREST = 1u;
const SMOOTH = 2u;
const REPEAT = 4u;
const ROUNDED = 8u;
const TRIANGLE = 16u;
const LINEAR = 32u;
const TINTED = 64u;
const ADDED = 128u;
const LINEAR_PREMULTIPLIED = 512u;

struct CanvasFrame {
    // 2 over the target's size in pixels, then 1 over the texture's.
    scales: vec4f,
    // Where the target lies in the whole image, in pixels.
    tile_corner: vec4f,
}

@group(0) @binding(0) var<uniform> canvas_frame: CanvasFrame;
@group(0) @binding(1) var canvas_texture: texture_2d_array<f32>;
@group(0) @binding(2) var canvas_smooth: sampler;
@group(0) @binding(3) var canvas_nearest: sampler;

// An image has a corner and two sides, in the whole image's pixels. `extra` is the first texel of its
// cell that it shows, and how many.
// A rounded rectangle has its centre and the pixels to a unit along its two axes; a fill and an
// outline colour; and in `extra` half its size, its radius and the outline's width.
// A triangle has three corners and colours, and in `extra` three UVs of 16 bits.
struct CanvasQuad {
    @location(0) first_points: vec4f,
    @location(1) last_point: vec2f,
    // Three colours, then the features with the texture's layer above them.
    @location(2) colors_and_mode: vec4u,
    // The corner and the size of what it shows of the texture.
    @location(3) cell: vec2u,
    @location(4) extra: vec4u,
}

struct CanvasVaryings {
    @builtin(position) clip: vec4f,
    // In texels from the corner of the cell, or in units from the centre of a rounded rectangle.
    @location(0) @interpolate(linear) local_position: vec2f,
    @location(1) @interpolate(linear) color: vec4f,
    // For a rounded rectangle, the pixels to a unit.
    @location(2) @interpolate(flat, either) cell: vec4f,
    @location(3) @interpolate(flat, either) extra: vec4f,
    @location(4) @interpolate(flat, either) mode_and_outline: vec2u,
}

fn has_feature(mode: u32, feature: u32) -> bool {
    return (FEATURES & feature) != 0u && (mode & feature) != 0u;
}

fn canvas_transform_corner(index: u32, in: CanvasQuad) -> CanvasVaryings {
    let mode = in.colors_and_mode.w;
    let corner = vec2f(vec2u(index & 1u, index >> 1u));
    let sides = mat2x2f(in.first_points.zw, in.last_point);
    var out: CanvasVaryings;
    out.extra = bitcast<vec4f>(in.extra);
    out.cell = vec4f((in.cell.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu));
    out.local_position = out.extra.xy + corner * out.extra.zw;
    out.mode_and_outline = in.colors_and_mode.wy;
    var pixel = in.first_points.xy + sides * corner;
    var color = in.colors_and_mode.x;

    if has_feature(mode, ROUNDED) {
        let scale = vec2f(length(sides[0]), length(sides[1]));
        out.local_position = (2.0 * corner - 1.0) * (out.extra.xy + 0.5 * out.extra.w + 1.0 / scale);
        out.cell = vec4f(scale, 0.0, 0.0);
        pixel = in.first_points.xy + sides * out.local_position;
    }
    if has_feature(mode, TRIANGLE) {
        // The fourth corner is the third again, so the strip's second triangle has no area.
        pixel = select(select(in.last_point, sides[0], index == 1u), in.first_points.xy, index == 0u);
        color = select(select(in.colors_and_mode.z, in.colors_and_mode.y, index == 1u), color, index == 0u);
        out.extra = vec4f(0.0, 0.0, max(out.cell.zw, vec2f(1.0)));
        out.local_position = unpack2x16unorm(select(select(in.extra.z, in.extra.y, index == 1u), in.extra.x, index == 0u)) * out.extra.zw;
    }
    out.color = unpack4x8unorm(color);
    out.clip = vec4f(((pixel - canvas_frame.tile_corner.xy) * canvas_frame.scales.xy - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0);
    return out;
}

@vertex
fn canvas_vertex(@builtin(vertex_index) index: u32, in: CanvasQuad) -> CanvasVaryings {
    return canvas_transform_corner(index, in);
}

// Never from beyond the cell, so that its neighbours in a sheet do not bleed in.
fn canvas_sample_cell(texel_position: vec2f, cell: vec4f, mode: u32) -> vec4f {
    var local_position = texel_position;
    if has_feature(mode, REPEAT) {
        local_position -= floor(local_position / cell.zw) * cell.zw;
    }
    local_position = cell.xy + clamp(local_position, vec2f(0.5), max(cell.zw - 0.5, vec2f(0.5)));
    if has_feature(mode, NEAREST) {
        local_position = floor(local_position) + 0.5;
    }
    return textureSampleLevel(canvas_texture, canvas_smooth, local_position * canvas_frame.scales.zw, mode >> 16u, 0.0);
}

// From linear light that was multiplied by its alpha. Light that was only added gets the least alpha that can carry it.
fn canvas_encode_premultiplied(light: vec3f, alpha: f32) -> vec4f {
    let min_alpha = clamp(max(max(light.r, light.g), max(light.b, alpha)), 1e-6, 1.0);
    return vec4f(encode_srgb(light / min_alpha) * min_alpha, alpha);
}

// The fraction of a pixel at `local_position` that lies within each of two distances from 0.
fn canvas_compute_slab_coverage(local_position: f32, half_extents: vec2f) -> vec2f {
    return saturate(min(half_extents, vec2f(local_position + 0.5)) - max(-half_extents, vec2f(local_position - 0.5)));
}

// The fraction of this pixel that lies within the edge, with that moved out by half the outline, and in.
fn canvas_compute_coverage(in: CanvasVaryings) -> vec2f {
    let radius = in.extra.z;
    let corner_offset = abs(in.local_position) - in.extra.xy + radius;
    let edge_offsets = vec2f(0.5, -0.5) * in.extra.w;
    if radius > 0.0 && min(corner_offset.x, corner_offset.y) > 0.0 {
        let distance = length(corner_offset);
        // A dot that is smaller than a pixel covers no more than its own width.
        let max_coverage = saturate(2.0 * (min(in.extra.x, in.extra.y) + edge_offsets) * max(in.cell.x, in.cell.y));
        // The pixels to a unit, along the outward normal.
        let scale = distance / length(corner_offset / in.cell.xy);
        return max_coverage * saturate(0.5 - (distance - radius - edge_offsets) * scale);
    }
    return canvas_compute_slab_coverage(in.local_position.x * in.cell.x, (in.extra.x + edge_offsets) * in.cell.x)
        * canvas_compute_slab_coverage(in.local_position.y * in.cell.y, (in.extra.y + edge_offsets) * in.cell.y);
}

@fragment
fn canvas_fragment(in: CanvasVaryings) -> @location(0) vec4f {
    let mode = in.mode_and_outline.x;
    var color = select(vec4f(1.0), in.color, (FEATURES & TINTED) != 0u);
    var uv = (in.local_position - in.extra.xy) / in.extra.zw;
    if (FEATURES & (ROUNDED | TRIANGLE)) == 0u || has_feature(mode, NEAREST | SMOOTH) {
        let texel = canvas_sample_cell(in.local_position, in.cell, mode);
        if (FEATURES & (LINEAR | LINEAR_PREMULTIPLIED)) == 0u {
            color *= texel;
        } else {
            color *= canvas_encode_premultiplied(select(decode_srgb(texel.rgb), texel.rgb, (FEATURES & LINEAR) != 0u), texel.a);
        }
    }
    var coverage = vec2f(1.0);
    if has_feature(mode, ROUNDED) {
        coverage = canvas_compute_coverage(in);
        color = mix(unpack4x8unorm(in.mode_and_outline.y), in.color, coverage.y / max(coverage.x, 1e-6));
        uv = 0.5 + 0.5 * in.local_position / in.extra.xy;
    }
    if HAS_EFFECT || DECODE || STRAIGHT {
        color = apply_effect(vec4f(color.rgb / max(color.a, 1e-6), color.a), uv, in.clip.xy + canvas_frame.tile_corner.xy);
        color = vec4f(select(color.rgb, decode_srgb(color.rgb), DECODE) * select(color.a, 1.0, STRAIGHT), color.a);
    }
    // What replaces a pixel cannot do so in part.
    if STRAIGHT && coverage.x < 0.5 {
        discard;
    }
    return vec4f(color.rgb, select(color.a, 0.0, has_feature(mode, ADDED))) * select(coverage.x, 1.0, STRAIGHT);
}

// For a draw of only untinted images, with one filter. It leaves each pixel one look-up.
struct CanvasImageVaryings {
    @builtin(position) clip: vec4f,
    // In the whole texture, and then its layer.
    @location(0) @interpolate(linear) uv: vec3f,
    // The centres of the cell's first and last texels.
    @location(1) @interpolate(flat, either) limits: vec4f,
}

@vertex
fn canvas_image_vertex(@builtin(vertex_index) index: u32, in: CanvasQuad) -> CanvasImageVaryings {
    let out = canvas_transform_corner(index, in);
    let uv = vec3f((out.cell.xy + out.local_position) * canvas_frame.scales.zw, f32(out.mode_and_outline.x >> 16u) + 0.5);
    return CanvasImageVaryings(out.clip, uv, (out.cell.xyxy + vec4f(vec2f(0.5), out.cell.zw - 0.5)) * canvas_frame.scales.zwzw);
}

@fragment
fn canvas_image_fragment(in: CanvasImageVaryings) -> @location(0) vec4f {
    let uv = clamp(in.uv.xy, in.limits.xy, in.limits.zw);
    if (FEATURES & NEAREST) != 0u {
        return textureSample(canvas_texture, canvas_nearest, uv, i32(in.uv.z));
    }
    return textureSample(canvas_texture, canvas_smooth, uv, i32(in.uv.z));
}
