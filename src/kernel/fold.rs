//! Sums, maxima and the like, as a tree of short runs.
//!
//! One running f32 total stops growing at 2²⁴, where adding 1 rounds back to the same number.
//! Here no total takes in more than about [`DEPTH`] values; the partial results are then folded
//! in the same way. The independent totals are also what lets the loops use vector registers.

use std::hint::black_box;

use super::loops::in_pieces;
use super::{Buffer, Plain, vectorized};

const DEPTH: usize = 64;
/// How many totals run side by side along a row.
const LANES: usize = 32;
const BLOCK: usize = DEPTH * LANES;

/// Folds the middle axis of `values`, seen as `[outer, len, inner]`. No size may be zero.
pub fn fold<T: Plain>(
    values: &[T],
    [outer, len, inner]: [usize; 3],
    op: impl Fn(T, T) -> T + Sync + Copy,
) -> Buffer<T> {
    let block = if inner == 1 { BLOCK } else { DEPTH };
    let blocks = len.div_ceil(block);
    let mut partial = Buffer::stale(outer * blocks * inner);
    let piece_len = if inner == 1 { 16 * BLOCK / len.min(BLOCK) } else { 1024 };
    in_pieces(&mut partial, piece_len, values.len() / 2, &|start, mut piece| {
        vectorized(
            #[inline(always)]
            || {
                let mut column = start % inner;
                let (mut slab, mut first) =
                    (start / inner / blocks, start / inner % blocks * block);
                while !piece.is_empty() {
                    let rows = &values[slab * len * inner..]
                        [first * inner..len.min(first + block) * inner];
                    let out = piece.split_off_mut(..piece.len().min(inner - column)).unwrap();
                    if inner == 1 {
                        out[0] = fold_block(rows, op);
                    } else {
                        fold_columns(&rows[column..], inner, out, op);
                    }
                    column = 0;
                    (slab, first) =
                        if first + block < len { (slab, first + block) } else { (slab + 1, 0) };
                }
            },
        )
    });
    if blocks == 1 { partial } else { fold(&partial, [outer, blocks, inner], op) }
}

/// Folds one row, which must not be empty.
#[inline(always)]
pub fn fold_row<T: Plain>(row: &[T], op: impl Fn(T, T) -> T + Sync + Copy) -> T {
    if row.len() <= BLOCK { fold_block(row, op) } else { fold(row, [1, row.len(), 1], op)[0] }
}

#[inline(always)]
fn fold_block<T: Copy>(row: &[T], op: impl Fn(T, T) -> T) -> T {
    let (chunks, mut tail) = row.as_chunks::<LANES>();
    let mut total = if let Some((&(mut lanes), chunks)) = chunks.split_first() {
        for chunk in chunks {
            for i in 0..LANES {
                lanes[i] = op(lanes[i], chunk[i]);
            }
        }
        // Unless its view is blocked, the compiler vectorises all of this two lanes wide, as the end is.
        let lanes: [T; 8] = black_box(halve(halve::<T, LANES, 16>(lanes, &op), &op));
        let [a, b] = halve(halve::<T, 8, 4>(lanes, &op), &op);
        op(a, b)
    } else {
        *tail.split_off_first().expect("the row is not empty")
    };
    for &x in tail {
        total = op(total, x);
    }
    total
}

#[inline(always)]
fn halve<T: Copy, const N: usize, const HALF: usize>(
    x: [T; N],
    op: impl Fn(T, T) -> T,
) -> [T; HALF] {
    let mut out = [x[0]; HALF];
    for i in 0..HALF {
        out[i] = op(x[i], x[i + HALF]);
    }
    out
}

/// Folds rows that start `stride` apart into `out`, reading `out.len()` values of each.
#[inline(always)]
fn fold_columns<T: Copy>(rows: &[T], stride: usize, out: &mut [T], op: impl Fn(T, T) -> T) {
    out.copy_from_slice(&rows[..out.len()]);
    for row in rows.chunks(stride).skip(1) {
        for (total, &x) in out.iter_mut().zip(row) {
            *total = op(*total, x);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_a_plain_loop_around_every_block_edge() {
        let lens = [1, 2, 31, 32, 33, 63, 64, 65, BLOCK - 1, BLOCK, BLOCK + 1, DEPTH * DEPTH + 1];
        for (outer, inner) in [(1, 1), (37, 1), (3, 2), (2, 19), (1, 1030)] {
            for len in lens {
                let values: Vec<u64> =
                    (0..(outer * len * inner) as u64).map(|i| i * i % 1009).collect();
                let want = (0..outer * inner).map(|i| {
                    (0..len).map(|j| values[(i / inner * len + j) * inner + i % inner]).sum::<u64>()
                });
                let got = fold(&values, [outer, len, inner], |a, b| a + b);
                assert!(got.iter().copied().eq(want), "{outer} × {len} × {inner}");
            }
        }
    }
}
