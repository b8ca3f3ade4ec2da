//! The arithmetic of propagation: `world = parent * local`, written once for every SIMD level.
//!
//! A vector holds the same matrix row of two nodes. Eight nodes to a vector measured slower, since
//! the transposes cost what the width saves. A node alone fills both halves, so a dense sweep, a
//! scattered list, a deep chain and a single query all run the very same operations, and their
//! results are bit-identical.

use fearless_simd::{Level, Simd, dispatch, f32x4, f32x8, mask32x8, prelude::*, u8x32};
use glam::{Quat, Vec3};

use super::batch::Rows;
use super::locals::{LocalSlice, Locals};
use super::propagate::ParentValues;
use crate::math::{Inherit, MatrixRows};

/// Two matrices.
type Pair<S> = [f32x8<S>; 3];

#[inline(always)]
fn join<S: Simd>(simd: S, first: &[f32; 4], second: &[f32; 4]) -> f32x8<S> {
    f32x4::load_array_ref(simd, first).combine(f32x4::load_array_ref(simd, second))
}

#[inline(always)]
fn duplicate<S: Simd>(simd: S, [x, y, z, w]: [f32; 4]) -> f32x8<S> {
    f32x8::load_array(simd, [x, y, z, w, x, y, z, w])
}

#[inline(always)]
fn load<S: Simd>(simd: S, [MatrixRows(a), MatrixRows(b)]: [&MatrixRows; 2]) -> Pair<S> {
    [join(simd, &a[0], &b[0]), join(simd, &a[1], &b[1]), join(simd, &a[2], &b[2])]
}

#[inline(always)]
fn store<S: Simd>([x, y, z]: Pair<S>) -> [MatrixRows; 2] {
    let (x, y, z) = (x.split(), y.split(), z.split());
    [
        MatrixRows([x.0.to_array(), y.0.to_array(), z.0.to_array()]),
        MatrixRows([x.1.to_array(), y.1.to_array(), z.1.to_array()]),
    ]
}

/// The lanes of each half in the given order. The constant indices fold into one shuffle.
#[inline(always)]
fn shuffle<S: Simd, const A: u8, const B: u8, const C: u8, const D: u8>(vector: f32x8<S>) -> f32x8<S> {
    let bytes = const {
        let (mut bytes, mut i) = ([0; 32], 0);
        while i < 32 {
            bytes[i] = [A, B, C, D][i / 4 % 4] * 4 + i as u8 % 4;
            i += 1;
        }
        bytes
    };
    vector.swizzle_dyn_within_blocks(u8x32::load_array(vector.simd, bytes))
}

/// Broadcasts one lane of each half across that half.
#[inline(always)]
fn broadcast_lane<S: Simd, const LANE: u8>(vector: f32x8<S>) -> f32x8<S> {
    shuffle::<S, LANE, LANE, LANE, LANE>(vector)
}

/// In each half, `xyz` and then that half's entry of `w`.
#[inline(always)]
fn append_w<S: Simd>(simd: S, [x, y, z]: [f32; 3], w: [f32; 2]) -> f32x8<S> {
    let first = mask32x8::from_bitmask(simd, 0x08).select(f32x8::splat(simd, w[0]), duplicate(simd, [x, y, z, 0.0]));
    mask32x8::from_bitmask(simd, 0x80).select(f32x8::splat(simd, w[1]), first)
}

/// `translate(position) * rotation`, for unit quaternions.
#[inline(always)]
fn rigid<S: Simd>(simd: S, [p, q]: [&Vec3; 2], rotations: [&Quat; 2]) -> Pair<S> {
    let quaternion = join(simd, rotations[0].as_ref(), rotations[1].as_ref());
    let (x, y, z) =
        (broadcast_lane::<S, 0>(quaternion), broadcast_lane::<S, 1>(quaternion), broadcast_lane::<S, 2>(quaternion));
    // The usual nine entries, grouped so that each of three signed vectors serves two rows.
    let a = shuffle::<S, 1, 0, 3, 2>(quaternion) * duplicate(simd, [-2.0, 2.0, 2.0, 0.0]);
    let b = shuffle::<S, 2, 3, 0, 1>(quaternion) * duplicate(simd, [-2.0, -2.0, 2.0, 0.0]);
    let c = shuffle::<S, 3, 2, 1, 0>(quaternion) * duplicate(simd, [2.0, -2.0, 2.0, 0.0]);
    [
        y.mul_add(a, z.mul_add(b, append_w(simd, [1.0, 0.0, 0.0], [p.x, q.x]))),
        (-x).mul_add(a, z.mul_add(c, append_w(simd, [0.0, 1.0, 0.0], [p.y, q.y]))),
        (-x).mul_add(b, (-y).mul_add(c, append_w(simd, [0.0, 0.0, 1.0], [p.z, q.z]))),
    ]
}

#[inline(always)]
fn row_times<S: Simd>(row: f32x8<S>, right: &Pair<S>) -> f32x8<S> {
    let translation = mask32x8::from_bitmask(row.simd, 0x88).select(row, f32x8::splat(row.simd, 0.0));
    let sum = right[0].mul_add(broadcast_lane::<S, 0>(row), translation);
    right[2].mul_add(broadcast_lane::<S, 2>(row), right[1].mul_add(broadcast_lane::<S, 1>(row), sum))
}

#[inline(always)]
fn product<S: Simd>([x, y, z]: Pair<S>, right: &Pair<S>) -> Pair<S> {
    [row_times(x, right), row_times(y, right), row_times(z, right)]
}

/// `translate(position) * rotation * skew * scale * translate(-origin)` for two rows.
#[inline(always)]
fn local<S: Simd>(simd: S, locals: &LocalSlice<'_>, [a, b]: [usize; 2]) -> Pair<S> {
    let mut local = rigid(simd, [&locals.position[a], &locals.position[b]], [&locals.rotation[a], &locals.rotation[b]]);
    if !locals.skew.is_empty() {
        let skew = |row: usize| locals.skew[row].as_deref().unwrap_or(&MatrixRows::IDENTITY);
        local = product(local, &load(simd, [skew(a), skew(b)]));
    }
    if !locals.scale.is_empty() {
        let (a, b) = (locals.scale[a], locals.scale[b]);
        let scale = join(simd, &[a.x, a.y, a.z, 1.0], &[b.x, b.y, b.z, 1.0]);
        local = [local[0] * scale, local[1] * scale, local[2] * scale];
    }
    if !locals.origin.is_empty() {
        let (a, b) = (-locals.origin[a], -locals.origin[b]);
        let x = append_w(simd, [1.0, 0.0, 0.0], [a.x, b.x]);
        local = product(
            local,
            &[x, append_w(simd, [0.0, 1.0, 0.0], [a.y, b.y]), append_w(simd, [0.0, 0.0, 1.0], [a.z, b.z])],
        );
    }
    local
}

/// The world matrices of two rows.
#[inline(always)]
fn compose_two<S: Simd>(
    simd: S,
    parents: [&MatrixRows; 2],
    locals: &LocalSlice<'_>,
    rows: [usize; 2],
) -> [MatrixRows; 2] {
    store(product(load(simd, parents), &local(simd, locals, rows)))
}

/// The world matrix of one row.
#[inline(never)]
pub(super) fn compose(level: Level, parent: &MatrixRows, locals: &LocalSlice<'_>, row: usize) -> MatrixRows {
    dispatch!(level, simd => compose_two(simd, [parent; 2], locals, [row; 2])[0])
}

/// Computes the world matrices of `rows`, into `world`, whose first entry is row `first`.
#[inline]
pub(super) fn compose_rows(
    level: Level,
    locals: &Locals,
    rows: Rows<'_>,
    parent_values: ParentValues<'_, MatrixRows>,
    world: &mut [MatrixRows],
    first: usize,
) {
    let all = || locals.slice(0..parent_values.parents.len());
    match rows.clone() {
        Rows::Run(run) => {
            let even = run.start..run.end - run.len() % 2;
            if even.end < run.end {
                world[even.end - first] = compose(level, parent_values.parent_of(even.end), &all(), even.end);
            }
            let world = &mut world[even.start - first..even.end - first];
            let (parents, locals) = (&parent_values.parents[even.clone()], locals.slice(even));
            // Each arm tells the compiler which columns are absent, so it drops their branches.
            if locals.has_pivots_or_shear() {
                dispatch!(level, simd => sweep(simd, &locals, parents, parent_values, world));
            } else if locals.scale.is_empty() {
                dispatch!(level, simd => {
                    sweep(simd, &LocalSlice { scale: &[], origin: &[], skew: &[], ..locals }, parents, parent_values, world);
                });
            } else {
                dispatch!(level, simd => {
                    sweep(simd, &LocalSlice { origin: &[], skew: &[], ..locals }, parents, parent_values, world);
                });
            }
        }
        Rows::List(list) => dispatch!(level, simd => {
            let locals = all();
            for pair in list.chunks(2) {
                let (a, b) = (pair[0] as usize, pair[pair.len() - 1] as usize);
                let parents = [parent_values.parent_of(a), parent_values.parent_of(b)];
                [world[a - first], world[b - first]] = compose_two(simd, parents, &locals, [a, b]);
            }
        }),
    }
    // Those that follow only a part of their parent are done again, which keeps that out of the sweep.
    if !locals.inherit.values.is_empty() {
        rows.for_each(|row| {
            if locals.inherit.values[row] != Inherit::All {
                let frame = locals.inherited(row, parent_values.parents[row] as usize, *parent_values.parent_of(row));
                world[row - first] = compose(level, &frame, &all(), row);
            }
        });
    }
}

/// Over an even number of rows.
#[inline(always)]
fn sweep<S: Simd>(
    simd: S,
    locals: &LocalSlice<'_>,
    parents: &[u32],
    parent_values: ParentValues<'_, MatrixRows>,
    world: &mut [MatrixRows],
) {
    let pairs = world.as_chunks_mut::<2>().0;
    let columns = locals.position.as_chunks::<2>().0.iter().zip(locals.rotation.as_chunks::<2>().0);
    for (pair, ((world, &[a, b]), (position, rotation))) in
        pairs.iter_mut().zip(parents.as_chunks().0).zip(columns).enumerate()
    {
        // Columns of two, whose lengths the compiler knows.
        let two = LocalSlice { position, rotation, ..locals.rest_from(2 * pair) };
        *world = compose_two(simd, [parent_values.at(a), parent_values.at(b)], &two, [0, 1]);
    }
}
