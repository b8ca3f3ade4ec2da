// Turns the matrix of a row whose own node is a billboard towards the camera.
//
// `Billboard::compute_correction` is the same formula on the CPU, for picking and for the rows that the GPU does not
// orient. `tests/suite/billboards.rs` compares the two.

import package::instance::MatrixRows;
import package::options::BILLBOARDS;

struct BillboardRow {
    // In the node's own space. It is zero for a free billboard.
    axis: vec3f,
    // The fraction of the view's height that one unit of its Y spans, or 0 if it keeps its size.
    screen_size: f32,
    origin: vec3f,
    is_billboard: u32,
}

struct BillboardCamera {
    rotation: mat3x3f,
    // Of the view: at the eye, and for each unit of depth. The second is 0 unless there is perspective.
    heights: vec2f,
    padding: vec2f,
}

// The first rows of a page of the instance table. Each pass that orients billboards binds it here.
@group(1) @binding(6) var<storage> billboards: array<BillboardRow>;

// The matrix with which `row` is drawn, given its world matrix in centred space.
fn orient_row(row: u32, centered: MatrixRows, camera: BillboardCamera) -> MatrixRows {
    if BILLBOARDS && row < arrayLength(&billboards) && billboards[row].is_billboard != 0u {
        return orient_billboard(centered, billboards[row], camera);
    }
    return centered;
}

// The rotation about `local_axis` from the Z of `facing` to `toward`, or none if either is parallel to it.
fn rotate_about_axis(local_axis: vec3f, facing: mat3x3f, toward: vec3f) -> mat3x3f {
    let axis = facing * local_axis;
    let target_side = cross(axis, toward);
    // In the node's own space this product is exact, so it is zero for the Z axis however a driver rounds.
    let side = facing * cross(local_axis, vec3f(0.0, 0.0, 1.0));
    if min(dot(side, side), dot(target_side, target_side)) < 1e-37 {
        return mat3x3f(1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0);
    }
    return create_frame(normalize(target_side), axis) * transpose(create_frame(normalize(side), axis));
}

fn create_frame(x: vec3f, y: vec3f) -> mat3x3f {
    return mat3x3f(x, y, cross(x, y));
}

// The Y and Z axes of `centered` must span a plane.
fn orient_billboard(centered: MatrixRows, billboard: BillboardRow, camera: BillboardCamera) -> MatrixRows {
    let rows = mat3x4f(centered.x, centered.y, centered.z);
    let axes = transpose(mat3x3f(centered.x.xyz, centered.y.xyz, centered.z.xyz));
    let pivot = vec4f(billboard.origin, 1.0) * rows;
    let z = normalize(axes[2]);
    let x = normalize(cross(axes[1], z));
    let facing = mat3x3f(x, cross(z, x), z);

    var correction = camera.rotation * transpose(facing);
    if any(billboard.axis != vec3f()) {
        let toward = select(camera.rotation[2], -pivot, camera.heights.y > 0.0);
        correction = rotate_about_axis(billboard.axis, facing, toward);
    }
    if billboard.screen_size > 0.0 {
        let height = camera.heights.x - camera.heights.y * dot(pivot, camera.rotation[2]);
        correction *= billboard.screen_size * max(height, 0.0) / length(axes[1]);
    }
    let linear = transpose(correction * axes);
    let translation = pivot - billboard.origin * linear;
    return MatrixRows(vec4f(linear[0], translation.x), vec4f(linear[1], translation.y), vec4f(linear[2], translation.z));
}
