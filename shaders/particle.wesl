// Draws a camera-facing copy of a mesh at each particle.
//
// An emitter's records: the counts of its colours and of its sizes; the alpha of its material in 16 bits, below a bit
// that is set if it only adds light; and its mesh. Then the colours, and then the sizes.

import package::instance::pack_normal_scale;
import package::surface::{TextureAttributes, SurfaceVaryings, transform_vertex};
import package::tables::{load_record_floats, records};
import package::vertex::{Instance, Vertex};
import package::view::frame;

// The value at `life`, from 0 to 1, among `count` evenly spaced ones.
fn sample_lifetime_curve(first: u32, count: u32, life: f32) -> vec4f {
    let key_position = saturate(life) * f32(count - 1u);
    let key_index = u32(key_position);
    return mix(load_record_floats(first + key_index), load_record_floats(first + min(key_index + 1u, count - 1u)), key_position - f32(key_index));
}

fn transform_particle_vertex(vertex: Vertex, texture_attributes: TextureAttributes, particle: vec4f, record: u32) -> SurfaceVaryings {
    let emitter = records[record];
    let color = sample_lifetime_curve(record + 1u, emitter.x, particle.w);
    let size = sample_lifetime_curve(record + 1u + emitter.x, emitter.y, particle.w).x;
    let rays = frame.ray_from_clip;
    let rows = transpose(mat4x3f(size * normalize(rays[0].xyz), size * normalize(rays[1].xyz), -size * rays[2].xyz, particle.xyz));
    var instance: Instance;
    instance.x = rows[0];
    instance.y = rows[1];
    instance.z = rows[2];
    instance.color = color;
    instance.normal_scale = pack_normal_scale(1.0 / clamp(size * size, 1e-37, 1e37), unpack2x16unorm(emitter.z).x);
    var varyings = transform_vertex(vertex, texture_attributes, instance, emitter.w);
    varyings.fade.y *= f32(emitter.z >> 16u == 0u);
    return varyings;
}
