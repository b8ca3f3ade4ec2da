//! The parts of a local transform that can be written in bulk.

use glam::{Quat, Vec3};

use super::bitset::BLOCK_ROWS;
use super::locals::{LocalSliceMut, Locals};
use crate::math::{Transform, TransformError, check_rotation, check_vector, not_unit};

pub(crate) trait LocalPart {
    type Value: Copy + Sync;

    /// Returns `value` as it is to be stored, if it is valid.
    fn check(value: Self::Value) -> Result<Self::Value, TransformError>;

    /// Whether [`Self::check`] would return all of `values` unchanged.
    fn are_normalized(values: &[Self::Value]) -> bool;

    fn set(locals: &mut Locals, row: usize, value: Self::Value);

    /// As [`Self::set`], from a task. Returns false if `value` needs a column that is not allocated.
    fn try_set(locals: &mut LocalSliceMut<'_>, index: usize, value: Self::Value) -> bool;
}

pub(crate) struct Position;
pub(crate) struct Rotation;
pub(crate) struct Scale;

impl LocalPart for Position {
    type Value = Vec3;

    #[inline]
    fn check(position: Vec3) -> Result<Vec3, TransformError> {
        check_vector(position, "position")
    }

    #[inline]
    fn are_normalized(positions: &[Vec3]) -> bool {
        are_finite(positions)
    }

    #[inline]
    fn set(locals: &mut Locals, row: usize, position: Vec3) {
        locals.set_position(row, position);
    }

    #[inline]
    fn try_set(locals: &mut LocalSliceMut<'_>, index: usize, position: Vec3) -> bool {
        locals.position[index] = position;
        true
    }
}

impl LocalPart for Rotation {
    type Value = Quat;

    #[inline]
    fn check(rotation: Quat) -> Result<Quat, TransformError> {
        check_rotation(rotation)
    }

    #[inline]
    fn are_normalized(rotations: &[Quat]) -> bool {
        rotations.chunks(BLOCK_ROWS).all(|block| not_unit(block) == 0)
    }

    #[inline]
    fn set(locals: &mut Locals, row: usize, rotation: Quat) {
        locals.set_rotation(row, rotation);
    }

    #[inline]
    fn try_set(locals: &mut LocalSliceMut<'_>, index: usize, rotation: Quat) -> bool {
        locals.rotation[index] = rotation;
        true
    }
}

impl LocalPart for Scale {
    type Value = Vec3;

    #[inline]
    fn check(scale: Vec3) -> Result<Vec3, TransformError> {
        check_vector(scale, "scale")
    }

    #[inline]
    fn are_normalized(scales: &[Vec3]) -> bool {
        are_finite(scales)
    }

    #[inline]
    fn set(locals: &mut Locals, row: usize, scale: Vec3) {
        locals.set_scale(row, scale);
    }

    #[inline]
    fn try_set(locals: &mut LocalSliceMut<'_>, index: usize, scale: Vec3) -> bool {
        try_set_optional(locals.scale, index, scale, Transform::IDENTITY.scale)
    }
}

/// All parts at once, which also removes any shear.
impl LocalPart for Transform {
    type Value = Self;

    #[inline(always)]
    fn check(transform: Self) -> Result<Self, TransformError> {
        transform.checked()
    }

    #[inline]
    fn are_normalized(transforms: &[Self]) -> bool {
        transforms.iter().all(|transform| transform.checked().is_ok_and(|it| it.rotation == transform.rotation))
    }

    #[inline(always)]
    fn set(locals: &mut Locals, row: usize, transform: Self) {
        locals.set(row, transform.into());
    }

    #[inline(always)]
    fn try_set(locals: &mut LocalSliceMut<'_>, index: usize, transform: Self) -> bool {
        Position::try_set(locals, index, transform.position)
            && Rotation::try_set(locals, index, transform.rotation)
            && Scale::try_set(locals, index, transform.scale)
            && try_set_optional(locals.origin, index, transform.origin, Self::IDENTITY.origin)
            && try_set_optional(locals.skew, index, None, None)
    }
}

/// It has no early exit, so that the compiler vectorizes it.
#[inline]
fn are_finite(vectors: &[Vec3]) -> bool {
    bytemuck::cast_slice::<_, f32>(vectors).iter().fold(true, |are_finite, value| are_finite & value.is_finite())
}

/// An empty `column` holds `default` in every row.
#[inline(always)]
fn try_set_optional<T: PartialEq>(column: &mut [T], index: usize, value: T, default: T) -> bool {
    let Some(stored) = column.get_mut(index) else { return value == default };
    *stored = value;
    true
}
