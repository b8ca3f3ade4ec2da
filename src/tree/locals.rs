//! The local transform of every row, a column for each part.

use std::ops::Range;

use glam::{Quat, Vec3};

use crate::math::{Decomposed, Inherit, MatrixRows, Transform};

/// A column that stays empty until some row differs from the default, so that a scene pays
/// neither memory nor arithmetic for a part that it does not use.
#[derive(Debug)]
pub(super) struct Column<T> {
    pub values: Vec<T>,
    default: T,
}

impl<T: Clone + PartialEq> Column<T> {
    fn new(default: T) -> Self {
        Self { values: Vec::new(), default }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &T {
        self.values.get(row).unwrap_or(&self.default)
    }

    #[inline(always)]
    fn set(&mut self, row: usize, value: T, rows: usize) {
        if let Some(stored) = self.values.get_mut(row) {
            *stored = value;
        } else if value != self.default {
            self.fill_in(row, value, rows);
        }
    }

    #[cold]
    fn fill_in(&mut self, row: usize, value: T, rows: usize) {
        self.values.resize(rows, self.default.clone());
        self.values[row] = value;
    }
}

/// The ways in which rows are rearranged, which are the same for every column.
pub(super) trait Rearrange: Send {
    fn resize(&mut self, rows: usize);
    /// Swaps each pair of rows.
    fn swap_rows(&mut self, pairs: &[(u32, u32)]);
    /// Makes row `i` what row `sources[i]` was, or a default if there was no such row.
    fn gather(&mut self, sources: &[u32]);
    fn trim(&mut self);
}

impl<T: Clone + Send> Rearrange for Column<T> {
    fn resize(&mut self, rows: usize) {
        if !self.values.is_empty() {
            self.values.resize(rows, self.default.clone());
        }
    }

    fn swap_rows(&mut self, pairs: &[(u32, u32)]) {
        if !self.values.is_empty() {
            pairs.iter().for_each(|&(a, b)| self.values.swap(a as usize, b as usize));
        }
    }

    fn gather(&mut self, sources: &[u32]) {
        if !self.values.is_empty() {
            let source = |&row: &u32| self.values.get(row as usize).unwrap_or(&self.default).clone();
            self.values = sources.iter().map(source).collect();
        }
    }

    fn trim(&mut self) {
        super::trim(&mut self.values);
    }
}

#[derive(Debug)]
pub(crate) struct Locals {
    pub(super) position: Column<Vec3>,
    pub(super) rotation: Column<Quat>,
    pub(super) scale: Column<Vec3>,
    pub(super) origin: Column<Vec3>,
    pub(super) skew: Column<Option<Box<MatrixRows>>>,
    pub(super) inherit: Column<Inherit>,
}

impl Locals {
    /// Columns with one row, in which positions and rotations are always present.
    pub(super) fn new() -> Self {
        Self {
            position: Column { values: vec![Vec3::ZERO], default: Vec3::ZERO },
            rotation: Column { values: vec![Quat::IDENTITY], default: Quat::IDENTITY },
            scale: Column::new(Vec3::ONE),
            origin: Column::new(Vec3::ZERO),
            skew: Column::new(None),
            inherit: Column::new(Inherit::All),
        }
    }

    pub(super) fn columns(&mut self) -> [&mut dyn Rearrange; 6] {
        [&mut self.position, &mut self.rotation, &mut self.scale, &mut self.origin, &mut self.skew, &mut self.inherit]
    }

    #[inline]
    fn rows(&self) -> usize {
        self.position.values.len()
    }

    #[inline]
    pub fn transform(&self, row: usize) -> Transform {
        Transform {
            position: *self.position.get(row),
            rotation: *self.rotation.get(row),
            scale: *self.scale.get(row),
            origin: *self.origin.get(row),
        }
    }

    pub fn get(&self, row: usize) -> Decomposed {
        Decomposed { transform: self.transform(row), skew: self.skew.get(row).clone() }
    }

    #[inline]
    pub fn set_position(&mut self, row: usize, position: Vec3) {
        self.position.values[row] = position;
    }

    #[inline]
    pub fn set_rotation(&mut self, row: usize, rotation: Quat) {
        self.rotation.values[row] = rotation;
    }

    #[inline]
    pub fn set_scale(&mut self, row: usize, scale: Vec3) {
        self.scale.set(row, scale, self.rows());
    }

    #[inline]
    pub fn set_origin(&mut self, row: usize, origin: Vec3) {
        self.origin.set(row, origin, self.rows());
    }

    #[inline(always)]
    pub fn set_transform(&mut self, row: usize, transform: Transform) {
        self.set_position(row, transform.position);
        self.set_rotation(row, transform.rotation);
        self.set_scale(row, transform.scale);
        self.set_origin(row, transform.origin);
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, Decomposed { transform, skew }: Decomposed) {
        self.set_transform(row, transform);
        self.set_skew(row, skew);
    }

    #[inline(always)]
    pub fn set_inherit(&mut self, row: usize, inherit: Inherit) {
        self.inherit.set(row, inherit, self.rows());
    }

    /// What `row` takes over from `world`, which is the matrix of row `parent`.
    #[inline]
    pub(super) fn inherited(&self, row: usize, parent: usize, world: MatrixRows) -> MatrixRows {
        self.inherit.get(row).filter(world, *self.origin.get(parent))
    }

    #[inline(always)]
    pub fn set_skew(&mut self, row: usize, skew: Option<Box<MatrixRows>>) {
        self.skew.set(row, skew, self.rows());
    }

    #[inline(always)]
    pub(super) fn slice(&self, rows: Range<usize>) -> LocalSlice<'_> {
        LocalSlice {
            position: &self.position.values[rows.clone()],
            rotation: &self.rotation.values[rows.clone()],
            scale: self.scale.values.get(rows.clone()).unwrap_or_default(),
            origin: self.origin.values.get(rows.clone()).unwrap_or_default(),
            skew: self.skew.values.get(rows).unwrap_or_default(),
        }
    }

    #[inline]
    pub(super) fn as_mut_slice(&mut self) -> LocalSliceMut<'_> {
        LocalSliceMut {
            first: 0,
            position: &mut self.position.values,
            rotation: &mut self.rotation.values,
            scale: &mut self.scale.values,
            origin: &mut self.origin.values,
            skew: &mut self.skew.values,
        }
    }
}

/// A range of rows, for a kernel. An unused column is an empty slice.
#[derive(Clone, Copy)]
pub(super) struct LocalSlice<'a> {
    pub position: &'a [Vec3],
    pub rotation: &'a [Quat],
    pub scale: &'a [Vec3],
    pub origin: &'a [Vec3],
    pub skew: &'a [Option<Box<MatrixRows>>],
}

impl LocalSlice<'_> {
    /// The optional columns from `row` on.
    #[inline(always)]
    pub fn rest_from(&self, row: usize) -> Self {
        let (scale, origin) = (self.scale.get(row..).unwrap_or_default(), self.origin.get(row..).unwrap_or_default());
        Self { scale, origin, skew: self.skew.get(row..).unwrap_or_default(), ..*self }
    }

    #[inline(always)]
    pub fn has_pivots_or_shear(&self) -> bool {
        !self.origin.is_empty() || !self.skew.is_empty()
    }
}

/// A range of rows, for one task to write. An unused column is an empty slice.
pub(crate) struct LocalSliceMut<'a> {
    /// The row at index 0.
    pub(super) first: usize,
    pub(super) position: &'a mut [Vec3],
    pub(super) rotation: &'a mut [Quat],
    pub(super) scale: &'a mut [Vec3],
    pub(super) origin: &'a mut [Vec3],
    pub(super) skew: &'a mut [Option<Box<MatrixRows>>],
}

impl LocalSliceMut<'_> {
    /// Takes up to `rows` rows off the front.
    #[inline(always)]
    pub(super) fn take(&mut self, rows: usize) -> Option<Self> {
        fn take_front<'a, T>(column: &mut &'a mut [T], rows: usize) -> &'a mut [T] {
            column.split_off_mut(..rows.min(column.len())).unwrap_or_default()
        }
        let front = Self {
            first: self.first,
            position: take_front(&mut self.position, rows),
            rotation: take_front(&mut self.rotation, rows),
            scale: take_front(&mut self.scale, rows),
            origin: take_front(&mut self.origin, rows),
            skew: take_front(&mut self.skew, rows),
        };
        self.first += rows;
        (!front.position.is_empty()).then_some(front)
    }
}
