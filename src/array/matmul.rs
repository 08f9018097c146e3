//! The matrix product, three ways: naive, cache-blocked, and tuned (in `kernel/`).
//!
//! Each multiplies one pair of matrices. [`Array::matmul_with`] brings vectors and batches down
//! to that case.

use super::layout::{Layout, checked_len, common_shape};
use super::walk::Walk;
use super::{Array, Dims};
use crate::float::Float;
use crate::kernel::matmul::{Matrix, Multiply, Onto, tuned};
use crate::kernel::{self, Buffer};

/// The definition: out[i, j] = Σₚ a[i, p]·b[p, j].
fn naive<T: Float>(a: Matrix<T>, b: Matrix<T>, onto: Onto<T>, out: &mut [T]) {
    let ([m, k], n) = (a.shape, b.shape[1]);
    onto.write(out);
    for i in 0..m {
        for j in 0..n {
            for p in 0..k {
                out[i * n + j] = out[i * n + j] + a.at(i, p) * b.at(p, j);
            }
        }
    }
}

/// The same sums in a kinder order. The naive loop walks down a column of `b`, touching a new
/// cache line at every step, and does so again for every row of `a`. Here one small block of
/// `b` serves all rows of `a` while it is in the cache, and the inner loop runs along its rows.
fn blocked<T: Float>(a: Matrix<T>, b: Matrix<T>, onto: Onto<T>, out: &mut [T]) {
    const BLOCK: usize = 64;
    let ([m, k], n) = (a.shape, b.shape[1]);
    onto.write(out);
    let mut block = Vec::new();
    for left in (0..n).step_by(BLOCK) {
        let width = BLOCK.min(n - left);
        for top in (0..k).step_by(BLOCK) {
            block.clear();
            for p in top..k.min(top + BLOCK) {
                block.extend((left..left + width).map(|j| b.at(p, j)));
            }
            for i in 0..m {
                let mut sums = [T::ZERO; BLOCK];
                for (b_row, p) in block.chunks(width).zip(top..) {
                    let a_value = a.at(i, p);
                    sums.iter_mut().zip(b_row).for_each(|(sum, &b)| *sum = *sum + a_value * b);
                }
                let out_row = &mut out[i * n + left..][..width];
                out_row.iter_mut().zip(sums).for_each(|(out, sum)| *out = *out + sum);
            }
        }
    }
}

/// The tuned product for f32 and f64, and the blocked one for any other `Float`.
pub fn best_multiply<T: Float>() -> Multiply<T> {
    tuned().unwrap_or(blocked)
}

impl<T: Float> Array<T> {
    /// The matrix product, with NumPy's rules: `[m, k]` times `[k, n]` gives `[m, n]`; a vector
    /// is a row on the left and a column on the right; and any axes before the last two are a
    /// batch, which broadcasts.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let a = Array::new([[1.0, 2.0], [3.0, 4.0]]);
    /// assert_eq!(a.matmul(&Array::new([1.0, 10.0])).to_vec(), [21.0, 43.0]);
    /// ```
    #[doc(alias = "dot", alias = "mm", alias = "bmm")]
    #[track_caller]
    pub fn matmul(&self, other: &Self) -> Self {
        self.matmul_with(other, Onto::Zero, best_multiply())
    }

    /// [`matmul`](Self::matmul) by the textbook triple loop, to learn from and to test against.
    #[track_caller]
    pub fn matmul_naive(&self, other: &Self) -> Self {
        self.matmul_with(other, Onto::Zero, naive)
    }

    /// [`matmul`](Self::matmul) by plain cache-blocked loops: the step between naive and tuned.
    #[track_caller]
    pub fn matmul_blocked(&self, other: &Self) -> Self {
        self.matmul_with(other, Onto::Zero, blocked)
    }

    #[track_caller]
    pub(crate) fn matmul_with(&self, other: &Self, onto: Onto<T>, multiply: Multiply<T>) -> Self {
        let shapes =
            || format!("matmul: cannot multiply shapes {:?} and {:?}", self.shape(), other.shape());
        assert!(self.ndim() > 0 && other.ndim() > 0, "{}: each needs at least one axis", shapes());
        let (a, b) = self.as_matrices(other);
        let ((a_batch, [m, k]), (b_batch, [depth, n])) =
            (a.batch_and_matrix(), b.batch_and_matrix());
        assert!(k == depth, "{}: the inner sizes {k} and {depth} must be equal", shapes());
        let Some(batch) = common_shape(&a_batch.shape, &b_batch.shape) else {
            panic!(
                "{}: the batch axes {:?} and {:?} must broadcast",
                shapes(),
                a_batch.shape,
                b_batch.shape
            )
        };
        let (rows, columns) = ((self.ndim() > 1).then_some(m), (other.ndim() > 1).then_some(n));
        let shape: Dims = batch.iter().copied().chain(rows).chain(columns).collect();

        let mut out = Buffer::stale(checked_len::<T>("matmul", &shape));
        if a.is_empty() || b.is_empty() {
            onto.write(&mut out);
        } else if let (Some(rows), 2) = (a.as_slice(), b.ndim()) {
            // A dense batch times one matrix is one tall product.
            multiply(
                Matrix::dense(rows, [rows.len() / k, k]),
                b.matrix_at(b_batch.offset),
                onto,
                &mut out,
            );
        } else {
            let runs = Walk::new(&batch, [&a_batch, &b_batch]).runs(0..batch.iter().product());
            let starts = runs.flat_map(|run| {
                (0..run.len).map(move |i| [0, 1].map(|side| run.position(side, i)))
            });
            kernel::for_each(
                out.len().saturating_mul(k) / 16,
                out.chunks_mut(m * n).zip(starts),
                |(out, [i, j])| {
                    multiply(a.matrix_at(i), b.matrix_at(j), onto, out);
                },
            );
        }
        Self::from_buffer(out, &shape)
    }

    /// The operands of a matmul, with a vector made a row on the left and a column on the right.
    pub(crate) fn as_matrices(&self, other: &Self) -> (Self, Self) {
        let a = if self.ndim() == 1 { self.unsqueeze(0) } else { self.clone() };
        let b = if other.ndim() == 1 { other.unsqueeze(1) } else { other.clone() };
        (a, b)
    }

    /// Where each matrix of the batch starts, and the shape of one.
    fn batch_and_matrix(&self) -> (Layout, [usize; 2]) {
        let (batch, &matrix) = self.shape().split_last_chunk().expect("there are two axes");
        let strides = self.strides()[..batch.len()].into();
        (Layout { shape: batch.into(), strides, offset: self.layout.offset }, matrix)
    }

    fn matrix_at(&self, start: usize) -> Matrix<'_, T> {
        let last_two = |values: &[usize]| *values.last_chunk().expect("there are two axes");
        Matrix {
            values: &self.buffer[start..],
            shape: last_two(self.shape()),
            strides: last_two(self.strides()),
        }
    }
}
