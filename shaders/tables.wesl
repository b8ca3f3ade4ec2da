// The tables that vertex shaders read. An entry of the first two is four words, which hold integers or the bits of floats.

import package::mesh_table::{MeshRow, unpack_color};
import package::options::{POSE_RECORD, READS_MATERIAL_COLOR};

// What deforms each mesh: joints, morph targets and terrain heights.
@group(2) @binding(0) var<storage> deformation_data: array<vec4u>;
// What belongs to this view's instances.
@group(2) @binding(1) var<storage> records: array<vec4u>;
@group(2) @binding(2) var<storage> mesh_rows: array<MeshRow>;
@group(2) @binding(3) var<storage> material_rows: array<MaterialRow>;

struct MaterialRow {
    // Sixteen bits to a channel.
    color: vec2u,
    // A byte for each texture: its layer in its array.
    layers: vec2u,
    metallic_roughness: u32,
    padding: u32,
}

fn load_record_floats(address: u32) -> vec4f {
    return bitcast<vec4f>(records[address]);
}

// The index of the mesh of a rigid part, from its instance's `record`. `deform.wesl` describes a pose's records.
fn find_mesh(record: u32) -> u32 {
    if POSE_RECORD {
        return records[record].z;
    }
    return record;
}

fn find_material_row(mesh: u32, part_index: u32) -> u32 {
    return mesh_rows[mesh].first_material_row + part_index;
}

// What the instance's colour does not include.
fn get_material_color(row: u32) -> vec4f {
    if READS_MATERIAL_COLOR {
        return unpack_color(material_rows[row].color);
    }
    return vec4f(1.0);
}
