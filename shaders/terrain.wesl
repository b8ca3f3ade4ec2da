// Displaces one grid by a chunk of a terrain's heights.
//
// The deformation data: the sample counts and their spacing, along X and Z; then the heights, row by row.
// An instance's record: its first sample along X and Z; its level, with a bit from the 16th on for each side
// (-X, +X, -Z, +Z) on which its neighbour is coarser; and its mesh.

import package::surface::{TextureAttributes, SurfaceVaryings, transform_vertex};
import package::tables::{records, deformation_data};
import package::vertex::{Instance, Vertex, safe_normalize};

const CHUNK_CELLS: u32 = 32;

fn load_terrain_position(deformation_offset: u32, coordinates: vec2u) -> vec3f {
    let header = deformation_data[deformation_offset];
    let sample = min(coordinates, header.xy - 1u);
    let index = sample.y * header.x + sample.x;
    let horizontal = (vec2f(sample) - 0.5 * vec2f(header.xy - 1u)) * bitcast<vec2f>(header.zw);
    return vec3f(horizontal.x, bitcast<f32>(deformation_data[deformation_offset + 1u + index / 4u][index % 4u]), horizontal.y);
}

fn transform_terrain_vertex(grid: Vertex, texture_attributes: TextureAttributes, deformation_offset: u32, instance: Instance) -> SurfaceVaryings {
    let chunk = records[instance.record];
    let level = chunk.z & 0xffffu;
    let corner = vec2u(round(texture_attributes.uvs.xy * f32(CHUNK_CELLS)));
    // Beside a coarser chunk, each odd vertex joins the one before it, so both have the same edge.
    let on_side = corner.xxyy == vec4u(0u, CHUNK_CELLS, 0u, CHUNK_CELLS);
    let on_seam = select(vec4u(0u), (chunk.zzzz >> vec4u(16u, 17u, 18u, 19u)) & vec4u(1u), on_side);
    let stitched = corner & ~(on_seam.zx | on_seam.wy);

    let last = deformation_data[deformation_offset].xy - 1u;
    let sample = min(chunk.xy + (stitched << vec2u(level)), last);
    let before = max(sample, vec2u(1u)) - 1u;
    let along_x = load_terrain_position(deformation_offset, sample + vec2u(1u, 0u)) - load_terrain_position(deformation_offset, vec2u(before.x, sample.y));
    let along_z = load_terrain_position(deformation_offset, sample + vec2u(0u, 1u)) - load_terrain_position(deformation_offset, vec2u(sample.x, before.y));
    let vertex = Vertex(load_terrain_position(deformation_offset, sample), safe_normalize(cross(safe_normalize(along_z), safe_normalize(along_x))), grid.color, grid.part_index);
    let uv = vec2f(sample) / vec2f(last);
    return transform_vertex(vertex, TextureAttributes(uv.xyxy, vec4f(along_x, 1.0)), instance, chunk.w);
}
