// Finds the light cluster of a point. `src/visibility/clusters.rs` describes the grid and builds its masks.

const SLAB_COUNT = 256;

struct ClusterGrid {
    // For each axis, the shifted key of slab 0.
    first_slab: vec3i,
    // Slabs double in width at 1, 3, 7... times this distance from the eye.
    linear_extent: f32,
    // For each axis, the base-2 logarithm of the number of keys in a slab.
    key_shift: vec3u,
    // The length of a slab's mask.
    word_count: u32,
}

// For each axis, the index of the first mask word of the slab that contains `centered`.
fn find_mask_offsets(grid: ClusterGrid, centered: vec3f) -> vec3u {
    let magnitude = bitcast<vec3i>(abs(centered) + grid.linear_extent) - bitcast<i32>(grid.linear_extent);
    let key = select(magnitude, -magnitude, centered < vec3f(0.0));
    let slab = clamp((key >> grid.key_shift) - grid.first_slab, vec3i(0), vec3i(SLAB_COUNT - 1));
    return vec3u(slab + vec3i(0, 1, 2) * SLAB_COUNT) * grid.word_count;
}
