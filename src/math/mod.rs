//! Transforms, bounds and colour. Right-handed, Y up, angles in radians.

mod bounds;
mod color;
mod frustum;
mod inherit;
mod matrix_rows;
mod ray;
mod rect;
mod transform;

pub use bounds::Bounds;
pub use color::{Color, ParseColorError};
pub(crate) use color::{linear_from_srgb, premultiplied_srgb, srgb_from_linear};
pub(crate) use frustum::Frustum;
pub use inherit::Inherit;
pub(crate) use matrix_rows::MatrixRows;
pub use ray::Ray;
pub use rect::Rect;
pub use transform::Transform;
pub(crate) use transform::{
    Decomposed, TransformError, check_rotation, check_vector, looking_along, not_unit, orientation, unit_rotation,
};

/// Bits that are in the same order as the floats.
#[inline]
pub(crate) fn ascending(value: f32) -> u32 {
    value.to_bits() ^ ((value.to_bits() as i32 >> 31) as u32 | 1 << 31)
}
