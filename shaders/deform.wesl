// Morphing and linear blend skinning.
//
// A vertex's deformation data: four joints and four weights of 16 bits each; then for each morph target, what
// it adds to the position and to the normal.
// An instance's records: the number of morphs in use, whether it has a skin, and its mesh; each morph's
// target and weight; then three matrix rows for each joint, from the mesh to centred space.

import package::instance::{compute_normal_scale, pack_normal_scale, unpack_mask_alpha};
import package::surface::{TextureAttributes, SurfaceVaryings, transform_vertex};
import package::tables::{load_record_floats, records, deformation_data};
import package::vertex::{Instance, Vertex};

fn blend_joint_rows(joints: vec4u, weights: vec4f) -> vec4f {
    return mat4x4f(load_record_floats(joints.x), load_record_floats(joints.y), load_record_floats(joints.z), load_record_floats(joints.w)) * weights;
}

fn deform(rest: Vertex, texture_attributes: TextureAttributes, deformation_offset: u32, node: Instance) -> SurfaceVaryings {
    var vertex = rest;
    let record = node.record;
    let header = records[record];
    let morphs = header.x;
    for (var i = 1u; i <= morphs; i++) {
        let morph = records[record + i];
        let weight = bitcast<f32>(morph.y);
        vertex.position += weight * bitcast<vec3f>(deformation_data[deformation_offset + 1u + 2u * morph.x].xyz);
        vertex.normal += weight * bitcast<vec3f>(deformation_data[deformation_offset + 2u + 2u * morph.x].xyz);
    }

    var instance = node;
    let influence = deformation_data[deformation_offset];
    let raw_weights = vec4f(unpack2x16unorm(influence.z), unpack2x16unorm(influence.w));
    let total = dot(raw_weights, vec4f(1.0));
    if total > 0.0 && header.y != 0u {
        let joints = record + 1u + morphs + 3u * ((influence.xxyy >> vec4u(0u, 16u, 0u, 16u)) & vec4u(0xffffu));
        let weights = raw_weights / total;
        instance.x = blend_joint_rows(joints, weights);
        instance.y = blend_joint_rows(joints + 1u, weights);
        instance.z = blend_joint_rows(joints + 2u, weights);
        let scale = compute_normal_scale(instance.x.xyz, instance.y.xyz, instance.z.xyz);
        instance.normal_scale = pack_normal_scale(scale, unpack_mask_alpha(node.normal_scale));
    }
    return transform_vertex(vertex, texture_attributes, instance, header.z);
}
