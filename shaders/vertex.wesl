// The attributes of a vertex and of its instance, and their transformation.

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec4f,
    @location(12) part_index: u32,
}

// As `gather.wesl` writes it.
struct Instance {
    @location(4) x: vec4f,
    @location(5) y: vec4f,
    @location(6) z: vec4f,
    @location(7) color: vec4f,
    @location(8) normal_scale: f32,
    // The index of its mesh, or else the address of records that hold that.
    @location(9) record: u32,
    // From a stream of its own.
    @if(SURVEY) @location(13) id: u32,
}

// By the matrix that has these rows.
fn transform_point(x: vec4f, y: vec4f, z: vec4f, point: vec4f) -> vec3f {
    return vec3f(dot(x, point), dot(y, point), dot(z, point));
}

fn compute_centered_position(vertex: Vertex, instance: Instance) -> vec3f {
    return transform_point(instance.x, instance.y, instance.z, vec4f(vertex.position, 1.0));
}

// `instance.wesl` explains the cofactors and their scale.
fn compute_world_normal(vertex: Vertex, instance: Instance) -> vec3f {
    let x = instance.x.xyz;
    let y = instance.y.xyz;
    let z = instance.z.xyz;
    let normal = vec3f(dot(cross(y, z), vertex.normal), dot(cross(z, x), vertex.normal), dot(cross(x, y), vertex.normal));
    return safe_normalize(normal * instance.normal_scale);
}

// Unlike `normalize`, this is defined at zero.
fn safe_normalize(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-37));
}
