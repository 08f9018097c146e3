//! A matrix times a vector. Each value of the matrix is used once, so there is nothing to pack.

use super::Matrix;
use super::lanes::Lanes;
use crate::kernel::fold_row;
use crate::kernel::loops::in_pieces;

/// How many sums run side by side, whatever the width of the registers.
const SUMS: usize = 32;
/// The longest run that those sums take in.
const BLOCK: usize = 128 * SUMS;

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
        ((1usize << 16).div_ceil(vector.len()), out.len() * vector.len() / 4);
    in_pieces(out, rows_per_piece, work, &|first, piece| {
        // SAFETY: passed on from the caller.
        unsafe {
            V::enable(
                #[inline(always)]
                || {
                    for (out, i) in piece.iter_mut().zip(first..) {
                        let row = &matrix.values[i * matrix.strides[0]..][..vector.len()];
                        *out = *out
                            + if row.len() <= BLOCK {
                                dot::<V>(row, vector)
                            } else {
                                long_dot::<V>(row, vector)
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
        partial.push(unsafe { dot::<V>(a, b) });
    }
    fold_row(&partial, |x, y| x + y)
}

/// # Safety
/// The processor has the instructions of `V`.
#[inline(always)]
unsafe fn dot<V: Lanes>(a: &[V::Real], b: &[V::Real]) -> V::Real {
    let ((a_chunks, a_tail), (b_chunks, b_tail)) = (a.as_chunks::<SUMS>(), b.as_chunks::<SUMS>());
    let mut sums = [V::Real::default(); SUMS];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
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
    a_tail.iter().zip(b_tail).fold(fold_row(&sums, |x, y| x + y), |sum, (&a, &b)| sum + a * b)
}
