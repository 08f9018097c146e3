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

/// A strip of A, `[rows, depth]`, times one or more panels of B, `[depth, columns]` in all.
#[derive(Clone, Copy)]
pub struct Strip<T> {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    pub a: *const T,
    pub a_strides: [usize; 2],
    /// Each row of a panel is dense, and can be read up to a whole number of registers.
    pub b: *const T,
    pub b_stride: usize,
    pub panel_stride: usize,
    pub target: Target<T>,
}

/// Computes a strip of the result, each tile with the smallest loop that covers it.
///
/// # Safety
/// The processor has the instructions of `V`; the strip has 1 to [`ROWS`] rows; its pointers are
/// valid for its sizes.
#[inline(always)]
pub unsafe fn multiply<V: Lanes>(strip: Strip<V::Real>) {
    // SAFETY: passed on from the caller; each arm's rows cover the strip.
    unsafe {
        match strip.rows {
            ..=2 => with_rows::<V, 2>(strip),
            3 | 4 => with_rows::<V, 4>(strip),
            _ => with_rows::<V, ROWS>(strip),
        }
    }
}

#[inline(always)]
unsafe fn with_rows<V: Lanes, const R: usize>(mut rest: Strip<V::Real>) {
    // SAFETY: passed on from the caller. Each call leaves no more columns than the next can take.
    unsafe {
        if const { V::PER_TILE == 4 } {
            tiles::<V, R, 4>(&mut rest);
            tiles::<V, R, 3>(&mut rest);
        }
        tiles::<V, R, 2>(&mut rest);
        tiles::<V, R, 1>(&mut rest);
    }
}

/// Loop 5: takes panels off the front of `strip` for as long as they are `W` registers wide.
#[inline(always)]
unsafe fn tiles<V: Lanes, const R: usize, const W: usize>(strip: &mut Strip<V::Real>) {
    while strip.columns > (W - 1) * V::LEN {
        let columns = strip.columns.min(W * V::LEN);
        // Each tile asks for a different part of the next strip of A, which is still far away.
        for i in ROWS..ROWS + R {
            prefetch(strip.a.wrapping_add(i * strip.a_strides[0] + strip.columns - columns));
        }
        // SAFETY: passed on from the caller, for the first panel.
        unsafe { in_registers::<V, R, W>(Strip { columns, ..*strip }) };
        strip.columns -= columns;
        strip.b = strip.b.wrapping_add(strip.panel_stride);
        strip.target = strip.target.at(0, columns);
    }
}

/// The tile as `R` rows of `W` registers. Spare rows repeat the last one, and are not stored.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Loops over constant ranges are sure to be unrolled.
unsafe fn in_registers<V: Lanes, const R: usize, const W: usize>(tile: Strip<V::Real>) {
    let Strip { rows, depth, columns, a, a_strides, b, b_stride, target, .. } = tile;
    // SAFETY: the caller vouches for the instructions and the pointers. A is read at rows below
    // `rows`, B in whole registers, and the target within `rows` by `columns`.
    unsafe {
        let zero = V::splat(Default::default());
        let mut a_rows = [a; R];
        for i in 0..R {
            a_rows[i] = a.add(i.min(rows - 1) * a_strides[0]);
            for line in (0..W * V::LEN).step_by(64 / size_of::<V::Real>()) {
                prefetch(target.at(i, line).out);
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
