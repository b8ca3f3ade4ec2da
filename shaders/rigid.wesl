// The entry points for rigid meshes that need no material: depth alone, and lighting at each vertex.
// They are apart from `forward.wesl`, so that a scene which needs no more does not wait for that to be compiled.

import package::lambert::shade_lambertian;
import package::options::READS_MATERIAL_COLOR;
import package::output::{FragmentOutput, create_survey_output};
import package::tables::{find_material_row, find_mesh, get_material_color};
import package::vertex::{Instance, Vertex, compute_centered_position, compute_world_normal, transform_point};
import package::view::{apply_haze, frame, encode_output};

// Shadow maps and the occlusion prepass. Positions are invariant in all passes, so the prepass covers exactly the samples that they do.
@vertex
fn depth_vertex(
    @location(0) position: vec3f,
    @location(4) x: vec4f,
    @location(5) y: vec4f,
    @location(6) z: vec4f,
) -> @builtin(position) @invariant vec4f {
    return frame.clip_from_centered * vec4f(transform_point(x, y, z, vec4f(position, 1.0)), 1.0);
}

// Opaque, Lambertian, one-sided and untextured meshes under directional lights alone are lit at each vertex, so
// that a swarm pays nothing for each pixel.
//
// With FACETED, all corners of a triangle have the same colour and normal, so there is nothing to interpolate. Welded
// indices keep those only for the first corner.
struct RigidVaryings {
    @builtin(position) @invariant clip: vec4f,
    @if(FACETED) @location(0) @interpolate(flat, first) color: vec3f,
    @if(!FACETED) @location(0) color: vec3f,
    @if(FOG || SURVEY) @location(1) centered: vec3f,
    @if(SURVEY) @location(2) @interpolate(flat, either) id: u32,
    @if(SURVEY && FACETED) @location(3) @interpolate(flat, first) normal: vec3f,
    @if(SURVEY && !FACETED) @location(3) normal: vec3f,
}

@vertex
fn rigid_vertex(vertex: Vertex, instance: Instance) -> RigidVaryings {
    let centered = compute_centered_position(vertex, instance);
    let normal = compute_world_normal(vertex, instance);
    var albedo = vertex.color.rgb * instance.color.rgb;
    if READS_MATERIAL_COLOR {
        albedo *= get_material_color(find_material_row(find_mesh(instance.record), vertex.part_index)).rgb;
    }
    var out: RigidVaryings;
    out.clip = frame.clip_from_centered * vec4f(centered, 1.0);
    out.color = shade_lambertian(albedo, normal);
    @if(FOG || SURVEY) out.centered = centered;
    @if(SURVEY) out.id = instance.id;
    @if(SURVEY) out.normal = normal;
    return out;
}

@fragment
fn rigid_fragment(in: RigidVaryings) -> FragmentOutput {
    @if(FOG) let color = encode_output(apply_haze(in.color, in.centered));
    @if(!FOG) let color = encode_output(in.color);
    @if(SURVEY) return create_survey_output(color, in.id, in.centered, in.normal);
    @if(!SURVEY) return FragmentOutput(color);
}
