// Tests boxes against the depth pyramid: first those of blocks of 64 rows, then the instances in the blocks that pass.
// A box fails only if no fragment in it could pass the depth test at any sample.

import package::billboard::{BillboardCamera, orient_row};
import package::depth_key::{encode_depth, get_max_component};
import package::instance::{MatrixRows, center_on_eye};
import package::mesh_table::MeshRow;

struct OcclusionUniforms {
    // With reversed depth, as the pyramid has.
    clip_from_centered: mat4x4f,
    eye: vec3f,
    // Two steps of the target's depth format, within which depths may tie.
    depth_tolerance: f32,
    target_size: vec2f,
    // The greatest offset of a sample from the centre of its pixel, along each axis.
    sample_offset: f32,
    padding: f32,
    billboard_camera: BillboardCamera,
}

// In centred space.
struct BlockBox {
    center: vec3f,
    block: u32,
    half_size: vec3f,
    padding: u32,
}

// As `compact.wesl` writes it.
struct Candidates {
    workgroup_counts: vec3u,
    count: u32,
}

// In pixels. Rasterisers snap vertices to a 256th of a pixel.
const SNAP_TOLERANCE = 1.0 / 64.0;
// Snapping lets an interpolated depth leave the range of its triangle by a fraction of that range.
const EXTRAPOLATION_TOLERANCE = 1.0 / 32.0;
// Several roundings of an f32.
const RELATIVE_TOLERANCE = 1.0 / 262144.0;

@group(0) @binding(0) var<uniform> view: OcclusionUniforms;
@group(0) @binding(1) var pyramid: texture_2d<u32>;

@group(1) @binding(0) var<storage> block_boxes: array<BlockBox>;
// The row mask, with the two words of each block as one element.
@group(1) @binding(1) var<storage, read_write> block_mask: array<vec2u>;

@group(1) @binding(0) var<storage> worlds: array<MatrixRows>;
@group(1) @binding(1) var<storage> meshes: array<u32>;
@group(1) @binding(2) var<storage> mesh_rows: array<MeshRow>;
@group(1) @binding(3) var<storage> candidate_rows: array<u32>;
@group(1) @binding(4) var<uniform> candidates: Candidates;
@group(1) @binding(5) var<storage, read_write> visible_mask: array<atomic<u32>>;
// Binding 6 is in `billboard.wesl`.

// The bounds of some points after the perspective divide, with their least clip-space w in `min.w`.
struct Projection {
    min: vec4f,
    max: vec4f,
}

fn project_edge(center: vec4f, half_edge: vec4f) -> Projection {
    let a = center - half_edge;
    let b = center + half_edge;
    let projected_a = vec4f(a.xyz / a.w, a.w);
    let projected_b = vec4f(b.xyz / b.w, b.w);
    return Projection(min(projected_a, projected_b), max(projected_a, projected_b));
}

fn project_face(center: vec4f, x: vec4f, y: vec4f) -> Projection {
    return unite(project_edge(center - y, x), project_edge(center + y, x));
}

fn unite(a: Projection, b: Projection) -> Projection {
    return Projection(min(a.min, b.min), max(a.max, b.max));
}

// The first and the last cell of a rectangle, at one level of the pyramid.
struct CellRange {
    first: vec2u,
    last: vec2u,
    level: u32,
}

// The keys of those cells of a texel that are in the range, and 0 for the others.
fn load_cells(range: CellRange, offset: vec2u) -> vec4u {
    let texel = range.first / 2u + offset;
    let cells = 2u * texel.xxyy + vec4u(0u, 1u, 0u, 1u);
    let is_inside = (cells >= range.first.xxyy) & (cells <= range.last.xxyy);
    return select(vec4u(0u), textureLoad(pyramid, min(texel, range.last / 2u), range.level), is_inside.xyxy & is_inside.zzww);
}

fn load_row(range: CellRange, row: u32) -> vec4u {
    return max(load_cells(range, vec2u(0u, row)), max(load_cells(range, vec2u(1u, row)), load_cells(range, vec2u(2u, row))));
}

// No nearer than any sample in a rectangle of pixels. It reads the finest level at which 3x3 texels cover that.
fn load_farthest_key(first_pixel: vec2u, last_pixel: vec2u) -> u32 {
    let span = last_pixel - first_pixel;
    var level = firstLeadingBit(max(max(span.x, span.y), 4u)) - 2u;
    level += u32(any((last_pixel >> vec2u(level + 1u)) - (first_pixel >> vec2u(level + 1u)) > vec2u(2u)));
    let range = CellRange(first_pixel >> vec2u(level), last_pixel >> vec2u(level), level);
    return get_max_component(max(load_row(range, 0u), max(load_row(range, 1u), load_row(range, 2u))));
}

// The box is in centred space, and the columns of `half_axes` run from its centre to three of its faces.
fn is_hidden(center: vec3f, half_axes: mat3x3f) -> bool {
    var clip_center = view.clip_from_centered * vec4f(center, 1.0);
    clip_center.z += RELATIVE_TOLERANCE * (abs(clip_center.z) + abs(view.clip_from_centered[3].z));
    let x = view.clip_from_centered * vec4f(half_axes[0], 0.0);
    let y = view.clip_from_centered * vec4f(half_axes[1], 0.0);
    let z = view.clip_from_centered * vec4f(half_axes[2], 0.0);
    let box = unite(project_face(clip_center - z, x, y), project_face(clip_center + z, x, y));
    // The projection of a box that extends behind the eye is not bounded by that of its corners.
    if !(box.min.w > 0.0) {
        return false;
    }

    // Pixel centres have whole coordinates here.
    let low = (0.5 + 0.5 * vec2f(box.min.x, -box.max.y)) * view.target_size - 0.5;
    let high = (0.5 + 0.5 * vec2f(box.max.x, -box.min.y)) * view.target_size - 0.5;
    let first_pixel = max(ceil(low - (view.sample_offset + SNAP_TOLERANCE)), vec2f(0.0));
    let last_pixel = min(floor(high + (view.sample_offset + SNAP_TOLERANCE)), view.target_size - 1.0);
    if any(first_pixel > last_pixel) {
        return true;
    }
    let nearest = box.max.z + EXTRAPOLATION_TOLERANCE * (box.max.z - box.min.z) + view.depth_tolerance;
    return encode_depth(abs(nearest)) > load_farthest_key(vec2u(first_pixel), vec2u(last_pixel));
}

fn create_diagonal(entries: vec3f) -> mat3x3f {
    return mat3x3f(entries.x, 0.0, 0.0, 0.0, entries.y, 0.0, 0.0, 0.0, entries.z);
}

@compute @workgroup_size(256)
fn test_blocks(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&block_boxes) {
        let box = block_boxes[id.x];
        block_mask[box.block] = vec2u(select(~0u, 0u, is_hidden(box.center, create_diagonal(box.half_size))));
    }
}

@compute @workgroup_size(256)
fn test_instances(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= candidates.count {
        return;
    }
    let row = candidate_rows[id.x];
    let matrix = orient_row(row, center_on_eye(worlds[row], view.eye), view.billboard_camera);
    let mesh = meshes[row];
    let linear = transpose(mat3x3f(matrix.x.xyz, matrix.y.xyz, matrix.z.xyz));
    let center = linear * mesh_rows[mesh].center + vec3f(matrix.x.w, matrix.y.w, matrix.z.w);
    if !is_hidden(center, linear * create_diagonal(mesh_rows[mesh].half_size)) {
        atomicOr(&visible_mask[row / 32u], 1u << (row % 32u));
    }
}
