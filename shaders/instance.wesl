// An instance's matrix, and the word that scales its normals.
//
// Normals are transformed by the cofactor matrix, which is the inverse transpose times the determinant. That needs
// no division, and still gives the normal of a mesh that a zero scale has flattened. But its entries go with the
// square of the scale, so normalizing the result would overflow or underflow beyond a scale of 1e9 or below 1e-9.

// The top three rows of an affine matrix.
struct MatrixRows {
    x: vec4f,
    y: vec4f,
    z: vec4f,
}

// The same matrix into a space whose origin lies at `eye`.
fn center_on_eye(world: MatrixRows, eye: vec3f) -> MatrixRows {
    return MatrixRows(world.x - vec4f(vec3f(), eye.x), world.y - vec4f(vec3f(), eye.y), world.z - vec4f(vec3f(), eye.z));
}

// A factor that brings the cofactors near to 1, with the sign of the determinant. The arguments are the matrix's rows.
fn compute_normal_scale(x: vec3f, y: vec3f, z: vec3f) -> f32 {
    let first_cofactors = cross(y, z);
    let largest = max(abs(first_cofactors), max(abs(cross(z, x)), abs(cross(x, y))));
    let scale = 1.0 / clamp(max(largest.x, max(largest.y, largest.z)), 1e-37, 1e37);
    return select(scale, -scale, dot(first_cofactors * scale, x) < 0.0);
}

// Only the sign and the magnitude of that factor matter, so its low 16 bits hold the factor of a mask's alpha.
fn pack_normal_scale(scale: f32, mask_alpha: f32) -> f32 {
    return bitcast<f32>((bitcast<u32>(scale) & 0xffff0000u) | pack2x16unorm(vec2f(mask_alpha, 0.0)));
}

fn unpack_mask_alpha(normal_scale: f32) -> f32 {
    return unpack2x16unorm(bitcast<u32>(normal_scale)).x;
}
