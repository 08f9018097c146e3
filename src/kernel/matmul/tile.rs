//! The innermost loop: one small tile of the result, held in registers.
//!
//! For each step along the inner axis, a 6×16 tile loads 6 values of A and 16 of B, and does 96
//! multiply-adds with them. The naive loop loads two values for each one.

use super::Target;
use super::lanes::{Lanes, prefetch};

/// The height of a full tile.
pub const ROWS: usize = 6;
/// The width of the widest tile: four AVX-512 registers of f32.
const MAX_COLUMNS: usize = 64;

/// A strip of A, `[rows, depth]`, times a panel of B, `[depth, columns]`.
pub struct Tile<T> {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub a: *const T,
    pub a_strides: [usize; 2],
    /// Each row of B is dense, and can be read up to a whole number of registers.
    pub b: *const T,
    pub b_stride: usize,
    pub target: Target<T>,
}

/// Computes a tile with the smallest loop that covers it.
///
/// # Safety
/// The processor has the instructions of `V`; the tile is not empty, and at most [`ROWS`] by
/// `V::PER_TILE` registers; its pointers are valid for its sizes.
#[inline(always)]
pub unsafe fn multiply<V: Lanes>(tile: &Tile<V::Real>) {
    // SAFETY: passed on from the caller; each arm's sizes cover the tile.
    unsafe {
        match tile.rows {
            ..=2 => with_rows::<V, 2>(tile),
            3 | 4 => with_rows::<V, 4>(tile),
            _ => with_rows::<V, ROWS>(tile),
        }
    }
}

#[inline(always)]
unsafe fn with_rows<V: Lanes, const R: usize>(tile: &Tile<V::Real>) {
    // SAFETY: passed on from the caller; each arm has just the registers that the columns need.
    unsafe {
        match tile.columns.div_ceil(V::LEN) {
            4 if V::PER_TILE >= 4 => in_registers::<V, R, 4>(tile),
            3 if V::PER_TILE >= 4 => in_registers::<V, R, 3>(tile),
            2 => in_registers::<V, R, 2>(tile),
            _ => in_registers::<V, R, 1>(tile),
        }
    }
}

/// The tile as `R` rows of `W` registers. Spare rows repeat the last one, and are not stored.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Loops over constant ranges are sure to be unrolled.
unsafe fn in_registers<V: Lanes, const R: usize, const W: usize>(tile: &Tile<V::Real>) {
    let Tile { rows, depth, columns, a, a_strides, b, b_stride, target } = *tile;
    // SAFETY: the caller vouches for the instructions and the pointers. A is read at rows below
    // `rows`, B in whole registers, and the target within `rows` by `columns`.
    unsafe {
        let zero = V::splat(Default::default());
        let mut a_rows = [a; R];
        for i in 0..R {
            a_rows[i] = a.add(i.min(rows - 1) * a_strides[0]);
            for w in 0..W {
                prefetch(target.at(i, w * V::LEN).out);
            }
        }

        let mut sums = [[zero; W]; R];
        for p in 0..depth {
            let mut b_row = [zero; W];
            for w in 0..W {
                b_row[w] = V::load(b.add(p * b_stride + w * V::LEN));
            }
            for i in 0..R {
                let a_value = V::splat(*a_rows[i].add(p * a_strides[1]));
                for w in 0..W {
                    sums[i][w] = a_value.mul_add(b_row[w], sums[i][w]);
                }
            }
        }

        if rows == R && columns == W * V::LEN {
            for i in 0..R {
                for w in 0..W {
                    let Target { out, onto, .. } = target.at(i, w * V::LEN);
                    let sum = sums[i][w];
                    (if target.onto.is_null() { sum } else { sum.add(V::load(onto)) }).store(out);
                }
            }
        } else {
            let mut spilled =
                [const { std::mem::MaybeUninit::<[V::Real; MAX_COLUMNS]>::uninit() }; R];
            let spilled = spilled.as_mut_ptr().cast::<V::Real>();
            for i in 0..R {
                for w in 0..W {
                    sums[i][w].store(spilled.add(i * MAX_COLUMNS + w * V::LEN));
                }
            }
            store_edge::<V>(spilled, [rows, columns], target);
        }
    }
}

/// Stores a tile that hangs over the edge of the result, from rows [`MAX_COLUMNS`] apart.
#[inline(always)]
unsafe fn store_edge<V: Lanes>(
    sums: *const V::Real,
    [rows, columns]: [usize; 2],
    target: Target<V::Real>,
) {
    let whole = columns / V::LEN * V::LEN;
    for i in 0..rows {
        // SAFETY: the caller vouches for `rows` by `columns` values in both places.
        unsafe {
            let (sums, Target { out, onto, .. }) = (sums.add(i * MAX_COLUMNS), target.at(i, 0));
            for j in (0..whole).step_by(V::LEN) {
                let sum = V::load(sums.add(j));
                (if onto.is_null() { sum } else { sum.add(V::load(onto.add(j))) })
                    .store(out.add(j));
            }
            for j in whole..columns {
                *out.add(j) =
                    if onto.is_null() { *sums.add(j) } else { *sums.add(j) + *onto.add(j) };
            }
        }
    }
}
