//! A node's pose relative to its parent, and its decomposition from a matrix.

use glam::{Affine3A, DMat3, DQuat, DVec3, Mat3A, Mat4, Quat, Vec3, Vec4};

use super::MatrixRows;
use crate::error::InvalidValue;

/// A pose relative to a parent: `translate(position) * rotation * scale * translate(-origin)`.
///
/// `origin` is the point of the node's local space that maps to `position`, and about which the
/// node rotates and scales. It shifts the node's children too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    /// The origin's position in the parent's space.
    pub position: Vec3,
    /// Any length but zero is accepted; a scene stores it normalised.
    pub rotation: Quat,
    /// The scale factor along each local axis. Zero and negative values are allowed.
    pub scale: Vec3,
    /// The pivot, in the node's local space.
    pub origin: Vec3,
}

impl Transform {
    /// The pose of the parent itself.
    pub const IDENTITY: Self =
        Self { position: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE, origin: Vec3::ZERO };

    /// The identity, moved to `position`.
    pub fn at(position: impl Into<Vec3>) -> Self {
        Self { position: position.into(), ..Self::IDENTITY }
    }

    /// Interpolates towards `other` by `fraction`, as between two fixed steps. The rotation takes the shortest arc.
    #[inline]
    #[must_use]
    pub fn lerp(self, other: Self, fraction: f32) -> Self {
        Self {
            position: self.position.lerp(other.position, fraction),
            rotation: self.rotation.lerp(other.rotation, fraction),
            scale: self.scale.lerp(other.scale, fraction),
            origin: self.origin.lerp(other.origin, fraction),
        }
    }

    /// The transform with its rotation normalised, if all its components are valid.
    #[inline(always)]
    pub(crate) fn checked(self) -> Result<Self, TransformError> {
        Ok(Self {
            origin: check_vector(self.origin, "origin")?,
            position: check_vector(self.position, "position")?,
            scale: check_vector(self.scale, "scale")?,
            rotation: check_rotation(self.rotation)?,
        })
    }
}

/// An invalid component of a transform. Each variant becomes the `SceneError` of the same name.
#[derive(Debug)]
pub(crate) enum TransformError {
    NotFinite(InvalidValue),
    BadRotation(InvalidValue),
}

#[inline]
pub(crate) fn check_vector(vector: Vec3, parameter: &'static str) -> Result<Vec3, TransformError> {
    if vector.is_finite() {
        Ok(vector)
    } else {
        Err(TransformError::NotFinite(InvalidValue::new(parameter, vector, "a finite vector")))
    }
}

/// Returns `rotation` at unit length.
#[inline]
pub(crate) fn check_rotation(rotation: Quat) -> Result<Quat, TransformError> {
    unit_rotation(rotation).ok_or_else(move || {
        TransformError::BadRotation(InvalidValue::new("rotation", rotation, "a finite, non-zero quaternion"))
    })
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

/// How far f32 rounding may take the square of a unit length from 1.
const UNIT_TOLERANCE: f32 = 4.0 * f32::EPSILON;

/// Whether `rotation` has unit length to within f32 rounding. False for NaN.
#[inline]
fn is_unit(rotation: Quat) -> bool {
    (rotation.length_squared() - 1.0).abs() <= UNIT_TOLERANCE
}

/// A bit for each of up to 64 rotations that is not of unit length, or NaN. Four at once take a
/// third of the time of one after another.
#[inline]
pub(crate) fn not_unit(rotations: &[Quat]) -> u64 {
    let (fours, rest) = rotations.as_chunks::<4>();
    let last = rest.iter().rev().fold(0, |mask, &rotation| mask << 1 | u64::from(!is_unit(rotation)));
    fours.iter().rev().fold(last, |mask, four| {
        let [a, b, c, d] = four.map(|rotation| Vec4::from(rotation) * Vec4::from(rotation));
        let parts = Mat4::from_cols(a, b, c, d).transpose();
        let squares = (parts.x_axis + parts.z_axis) + (parts.y_axis + parts.w_axis);
        mask << 4 | u64::from((squares - 1.0).abs().cmple(Vec4::splat(UNIT_TOLERANCE)).bitmask() ^ 0b1111)
    })
}

/// `rotation` at unit length, or `None` if it is zero or not finite.
#[inline]
pub(crate) fn unit_rotation(rotation: Quat) -> Option<Quat> {
    if is_unit(rotation) {
        return Some(rotation);
    }
    std::hint::cold_path();
    // In f64 the square of no finite f32 overflows or vanishes.
    Vec4::from(rotation).as_dvec4().try_normalize().map(|unit| Quat::from_vec4(unit.as_vec4()))
}

/// The rotation that points -Z along `forward` with +Y closest to `up`.
///
/// Where those do not determine the result, it stays as close to `current` as it can.
pub(crate) fn looking_along(forward: DVec3, up: DVec3, current: Quat) -> Quat {
    let Some(back) = (-forward).try_normalize() else { return current };
    let y = perpendicular_part(up, back).unwrap_or_else(|| {
        let current = current.as_dquat();
        DQuat::from_rotation_arc((current * DVec3::Z).normalize(), back) * current * DVec3::Y
    });
    from_y_and_z(y.normalize(), back)
}

/// The orientation of a matrix, ignoring its scale and shear: the rotation of its [`Decomposed`].
#[inline(always)]
pub(crate) fn orientation(matrix: &Affine3A) -> Mat3A {
    #[cold]
    fn from_singular(matrix: &Affine3A) -> Mat3A {
        Mat3A::from_quat(Decomposed::new(*matrix, Vec3::ZERO).transform.rotation)
    }
    let z = matrix.z_axis.normalize_or_zero();
    match matrix.y_axis.cross(z).try_normalize() {
        Some(x) => Mat3A::from_cols(x, z.cross(x), z),
        None => from_singular(matrix),
    }
}

/// The direction of the part of `vector` that is perpendicular to the unit `axis`, if it has one.
fn perpendicular_part(vector: DVec3, axis: DVec3) -> Option<DVec3> {
    let part = vector.normalize_or_zero().reject_from_normalized(axis);
    (part.length() > 1e-6).then(|| part.normalize())
}

fn from_y_and_z(y: DVec3, z: DVec3) -> Quat {
    DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize().as_quat()
}

/// Any affine matrix, singular ones too, as `translate * rotation * skew * scale * translate(-origin)`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Decomposed {
    pub transform: Transform,
    /// Unit axes that are not orthogonal. `None` unless the matrix shears, which is rare
    /// enough to be worth a box.
    pub skew: Option<Box<MatrixRows>>,
}

impl Decomposed {
    /// Axes closer to orthogonal than this are f32 rounding, not shear.
    const SKEW_TOLERANCE: f64 = 1e-6;

    /// The scale is the length of each axis, with X negative for a mirror. Z keeps its direction,
    /// so a camera or a light still points where the matrix points it.
    pub fn new(matrix: Affine3A, origin: Vec3) -> Self {
        let linear = matrix.as_daffine3().matrix3;
        let axes = [linear.x_axis, linear.y_axis, linear.z_axis];
        let mut scale = DVec3::from(axes.map(DVec3::length));
        if linear.determinant() < 0.0 {
            scale.x = -scale.x;
        }

        let [x, y, z] = axes.map(DVec3::normalize_or_zero);
        let z = [z, x.cross(y), x.cross(DVec3::Y), DVec3::X.cross(y), x.cross(DVec3::Z), DVec3::Z.cross(y)]
            .into_iter()
            .find_map(DVec3::try_normalize)
            .unwrap_or(DVec3::Z);
        let y = [y, z.cross(x), DVec3::Y].into_iter().find_map(|hint| perpendicular_part(hint, z));
        let rotation = from_y_and_z(y.unwrap_or_else(|| z.any_orthonormal_vector()), z);

        let inverse_rotation = rotation.as_dquat().normalize().inverse();
        let [x, y, z] =
            [0, 1, 2].map(|i| if scale[i] == 0.0 { DVec3::AXES[i] } else { inverse_rotation * axes[i] / scale[i] });
        let skew = DMat3::from_cols(x, y, z);
        let position = matrix.transform_point3(origin);
        Self {
            transform: Transform { position, rotation, scale: scale.as_vec3(), origin },
            skew: (!skew.abs_diff_eq(DMat3::IDENTITY, Self::SKEW_TOLERANCE))
                .then(|| Box::new(Affine3A::from_mat3(skew.as_mat3()).into())),
        }
    }
}

impl From<Transform> for Decomposed {
    #[inline]
    fn from(transform: Transform) -> Self {
        Self { transform, skew: None }
    }
}

#[cfg(test)]
mod tests {
    use glam::Mat3;

    use super::*;

    #[test]
    fn every_matrix_of_small_integers_survives_decomposition() {
        // All 3^9 of them: every rank, mirror and zero axis is among them.
        for code in 0..3u32.pow(9) {
            let linear = Mat3::from_cols_array(&std::array::from_fn(|i| (code / 3u32.pow(i as u32) % 3) as f32 - 1.0));
            let Decomposed { transform, skew } = Decomposed::new(Affine3A::from_mat3(linear), Vec3::ZERO);
            let again = Mat3::from_quat(transform.rotation)
                * skew.map_or(Mat3::IDENTITY, |skew| Affine3A::from(*skew).matrix3.into())
                * Mat3::from_diagonal(transform.scale);
            assert!(again.abs_diff_eq(linear, 1e-5), "{linear} became {again}");
        }
    }

    #[test]
    fn a_matrix_without_shear_has_no_skew() {
        let rotation = Quat::from_scaled_axis(Vec3::new(0.3, -1.0, 2.0));
        for scale in [[2.0, 3.0, 4.0], [-2.0, 3.0, 4.0], [0.0, 1.0, 1.0], [1.0, 0.0, 0.0], [0.0; 3]] {
            let matrix = Affine3A::from_scale_rotation_translation(scale.into(), rotation, Vec3::X);
            let parts = Decomposed::new(matrix, Vec3::ZERO);
            assert_eq!(parts.skew, None);
            assert!(parts.transform.scale.abs_diff_eq(scale.into(), 1e-5));
        }
    }
}
