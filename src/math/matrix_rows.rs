//! The stored form of an affine matrix.

use bytemuck::{Pod, Zeroable};
use glam::{Affine2, Affine3A, Mat4, Vec3, Vec3A, Vec4};

/// The top three rows of an affine matrix: byte for byte what the shaders read.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub(crate) struct MatrixRows(pub [[f32; 4]; 3]);

impl MatrixRows {
    pub const IDENTITY: Self = Self([[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]]);

    #[inline]
    pub fn translation(&self) -> Vec3 {
        self.0.map(|row| row[3]).into()
    }

    /// The same matrix into a space whose origin lies at `origin`.
    #[inline]
    pub fn relative_to(mut self, origin: Vec3) -> Self {
        self.0.iter_mut().zip(origin.to_array()).for_each(|(row, offset)| row[3] -= offset);
        self
    }

    /// The 2D transform within the XY plane.
    #[inline]
    pub fn as_affine2(&self) -> Affine2 {
        let [[a, c, _, x], [b, d, _, y], _] = self.0;
        Affine2::from_cols_array(&[a, b, c, d, x, y])
    }

    /// The inverse of [`Self::as_affine2`], if it has one.
    pub fn invert_2d(&self) -> Option<Affine2> {
        Some(self.as_affine2().inverse()).filter(Affine2::is_finite)
    }

    #[inline]
    fn compute_squared_scales(&self) -> Vec3A {
        let [x, y, z] = self.0.map(|row| Vec3A::from_vec4(row.into()));
        x * x + y * y + z * z
    }

    /// The length of each axis.
    #[inline]
    pub fn compute_scales(&self) -> Vec3A {
        self.compute_squared_scales().sqrt()
    }

    /// The length of the longest axis.
    #[inline]
    pub fn largest_scale(&self) -> f32 {
        self.compute_squared_scales().max_element().sqrt()
    }

    /// Whether the determinant is negative, so that triangles wind the other way.
    #[inline]
    pub fn is_mirrored(&self) -> bool {
        let [x, y, z] = self.0.map(|row| Vec3A::from_vec4(row.into()));
        let determinant = x.cross(y).dot(z);
        if determinant.is_normal() {
            return determinant < 0.0;
        }
        // The cube of a scale beyond 1e13 either way does not fit an f32.
        std::hint::cold_path();
        x.as_dvec3().cross(y.as_dvec3()).dot(z.as_dvec3()) < 0.0
    }

    /// The factor that `compute_normal_scale` in `shaders/instance.wesl` gives.
    #[inline]
    pub fn compute_normal_scale(&self) -> f32 {
        let [x, y, z] = self.0.map(|row| Vec3A::from_vec4(row.into()));
        let largest_cofactor = y.cross(z).abs().max(z.cross(x).abs()).max(x.cross(y).abs()).max_element();
        (if self.is_mirrored() { -1.0 } else { 1.0 }) / largest_cofactor.clamp(1e-37, 1e37)
    }
}

impl From<Affine3A> for MatrixRows {
    #[inline]
    fn from(affine: Affine3A) -> Self {
        let [x, y, z, _] = Mat4::from(affine).transpose().to_cols_array_2d();
        Self([x, y, z])
    }
}

impl From<MatrixRows> for Affine3A {
    #[inline]
    fn from(MatrixRows([x, y, z]): MatrixRows) -> Self {
        let matrix = Mat4::from_cols(x.into(), y.into(), z.into(), Vec4::ZERO).transpose();
        let column = Vec3A::from_vec4;
        Self::from_cols(column(matrix.x_axis), column(matrix.y_axis), column(matrix.z_axis), column(matrix.w_axis))
    }
}
