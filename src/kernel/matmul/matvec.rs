//! A matrix times a vector. Each value of the matrix is used once, so there is nothing to pack.

use super::Matrix;
use super::lanes::Lanes;
use crate::kernel::fold_row;
use crate::kernel::loops::in_pieces;

/// How many sums run side by side, whatever the width of the registers.
const SUMS: usize = 32;
/// The longest run that those sums take in.
const BLOCK: usize = 128 * SUMS;
/// How many rows, far apart, are read side by side. One stream cannot keep the memory busy.
const STREAMS: usize = 4;
/// Shorter rows are read one at a time: they spend longer on their totals than on memory.
const LONG_ROW: usize = 256;

/// Adds `matrix · vector` to `out`. The matrix's rows must be dense.
///
/// # Safety
/// The processor has the instructions of `V`.
pub unsafe fn add_product<V: Lanes>(
    matrix: Matrix<V::Real>,
    vector: &[V::Real],
    out: &mut [V::Real],
) {
    let (rows_per_piece, work) =
        ((1usize << 17).div_ceil(vector.len()), out.len() * vector.len() / 4);
    in_pieces(out, rows_per_piece, work, &|first, piece| {
        // SAFETY: passed on from the caller.
        unsafe {
            V::enable(
                #[inline(always)]
                || {
                    let row = |i| &matrix.values[(first + i) * matrix.strides[0]..][..vector.len()];
                    let gap = if (LONG_ROW..=BLOCK).contains(&vector.len()) {
                        piece.len() / STREAMS
                    } else {
                        0
                    };
                    for i in 0..gap {
                        let rows = std::array::from_fn(|stream| row(i + stream * gap));
                        let sums = dots::<V, STREAMS>(rows, vector);
                        for (stream, sum) in sums.into_iter().enumerate() {
                            piece[i + stream * gap] = piece[i + stream * gap] + sum;
                        }
                    }
                    for (i, out) in piece.iter_mut().enumerate().skip(STREAMS * gap) {
                        *out = *out
                            + if vector.len() <= BLOCK {
                                dots::<V, 1>([row(i)], vector)[0]
                            } else {
                                long_dot::<V>(row(i), vector)
                            };
                    }
                },
            );
        }
    });
}

/// # Safety
/// The processor has the instructions of `V`.
#[inline(always)]
unsafe fn long_dot<V: Lanes>(a: &[V::Real], b: &[V::Real]) -> V::Real {
    let mut partial = Vec::new();
    for (a, b) in a.chunks(BLOCK).zip(b.chunks(BLOCK)) {
        // SAFETY: passed on from the caller.
        partial.push(unsafe { dots::<V, 1>([a], b)[0] });
    }
    fold_row(&partial, |x, y| x + y)
}

/// # Safety
/// The processor has the instructions of `V`.
#[inline(always)]
unsafe fn dots<V: Lanes, const N: usize>(rows: [&[V::Real]; N], b: &[V::Real]) -> [V::Real; N] {
    let (b_chunks, b_tail) = b.as_chunks::<SUMS>();
    let mut sums = [[V::Real::default(); SUMS]; N];
    for (chunk, b) in b_chunks.iter().enumerate() {
        for (row, sums) in rows.iter().zip(&mut sums) {
            let a = &row.as_chunks::<SUMS>().0[chunk];
            for register in 0..SUMS / V::LEN {
                // SAFETY: the caller vouches for `V`, and the register lies within the three arrays.
                unsafe {
                    let at = register * V::LEN;
                    let (a, b, sum) =
                        (a.as_ptr().add(at), b.as_ptr().add(at), sums.as_mut_ptr().add(at));
                    V::load(a).mul_add(V::load(b), V::load(sum)).store(sum);
                }
            }
        }
    }
    std::array::from_fn(|i| {
        let tails = rows[i].as_chunks::<SUMS>().1.iter().zip(b_tail);
        tails.fold(fold_row(&sums[i], |x, y| x + y), |sum, (&a, &b)| sum + a * b)
    })
}
