// A row of the mesh table.

struct MeshRow {
    // Of a box around the mesh, in its own space.
    center: vec3f,
    first_material_row: u32,
    half_size: vec3f,
    padding: u32,
    // The material colour that all parts share, or else white. Instances carry it, and the material table omits it.
    shared_color: vec2u,
    end_padding: vec2u,
}

// From sixteen bits to a channel.
fn unpack_color(color: vec2u) -> vec4f {
    return vec4f(unpack2x16unorm(color.x), unpack2x16unorm(color.y));
}
