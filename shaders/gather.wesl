// Copies the listed rows into a compact buffer that the draw takes as instance attributes, so a
// node's storage is read once for each instance and not once for each vertex.

import package::billboard::orient_row;
import package::instance::{MatrixRows, center_on_eye, compute_normal_scale, pack_normal_scale};
import package::mesh_table::{MeshRow, unpack_color};
import package::view::frame;

struct Instance {
    // From the mesh's space to centred space.
    matrix: MatrixRows,
    // Sixteen bits to a channel.
    color: vec2u,
    normal_scale: f32,
    // The index of its mesh.
    record: u32,
}

// One page of the scene's rows.
@group(1) @binding(0) var<uniform> first_row: u32;
@group(1) @binding(1) var<storage> worlds: array<MatrixRows>;
@group(1) @binding(2) var<storage> colors: array<vec2u>;
@group(1) @binding(3) var<storage> meshes: array<u32>;
// One page of the view's list.
@group(1) @binding(4) var<storage> list: array<u32>;
@group(1) @binding(5) var<storage, read_write> instances: array<Instance>;
// Binding 6 is in `billboard.wesl`.
@group(1) @binding(7) var<storage> mesh_rows: array<MeshRow>;

@compute @workgroup_size(256)
fn gather(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&list) {
        return;
    }
    // A row of an earlier page wraps around, so one test leaves all other pages' rows to them. It also
    // skips the instances that the CPU has built.
    let row = list[id.x] - first_row;
    if row >= arrayLength(&worlds) {
        return;
    }
    let matrix = orient_row(row, center_on_eye(worlds[row], frame.eye), frame.billboard_camera);
    let mesh = meshes[row];
    let material_color = unpack_color(mesh_rows[mesh].shared_color);
    let color = unpack_color(colors[row]) * vec4f(material_color.rgb, 1.0);
    let normal_scale = pack_normal_scale(compute_normal_scale(matrix.x.xyz, matrix.y.xyz, matrix.z.xyz), material_color.a);
    instances[id.x] = Instance(matrix, vec2u(pack2x16unorm(color.rg), pack2x16unorm(color.ba)), normal_scale, mesh);
}
