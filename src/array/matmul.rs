//! The matrix product, two ways: naive and cache-blocked.
//!
//! Each multiplies one pair of dense matrices, `[m, k]` by `[k, n]`. The rest of the file brings
//! vectors and batches down to that case. `naive` is the definition. `blocked` has the book's order
//! of loops, with j innermost, and cuts `b` into blocks besides, which can wait until after MNIST.

use super::{Array, Dims, common_shape, room_for};
use crate::fast;
use crate::number::Float;

/// From `(a, b, [m, k, n])`, the product in row-major order.
type Multiply<T> = fn(&[T], &[T], [usize; 3]) -> Vec<T>;

/// The definition: out[i, j] = Σₚ a[i, p]·b[p, j].
fn naive<T: Float>(a: &[T], b: &[T], [m, k, n]: [usize; 3]) -> Vec<T> {
    let mut out = vec![T::ZERO; m * n];
    for i in 0..m {
        for j in 0..n {
            for p in 0..k {
                out[i * n + j] = out[i * n + j] + a[i * k + p] * b[p * n + j];
            }
        }
    }
    out
}

/// The same sums in a kinder order. The naive loop walks down a column of `b`, touching a new
/// cache line at every step, and does so again for every row of `a`. Here one small block of
/// `b` serves all rows of `a` while it is in the cache, and the inner loop runs along its rows.
fn blocked<T: Float>(a: &[T], b: &[T], [m, k, n]: [usize; 3]) -> Vec<T> {
    const BLOCK: usize = 64;
    let mut out = vec![T::ZERO; m * n];
    for left in (0..n).step_by(BLOCK) {
        let width = BLOCK.min(n - left);
        for top in (0..k).step_by(BLOCK) {
            // A copy lies in one piece, where the rows of `b` may be far apart.
            let mut block = Vec::with_capacity(BLOCK * BLOCK);
            for p in top..k.min(top + BLOCK) {
                block.extend_from_slice(&b[p * n + left..p * n + left + width]);
            }
            for i in 0..m {
                // What this block adds to row i of the result.
                let mut sums = [T::ZERO; BLOCK];
                for (p, b_row) in block.chunks(width).enumerate() {
                    let a_value = a[i * k + top + p];
                    for (sum, &b_value) in sums.iter_mut().zip(b_row) {
                        *sum = *sum + a_value * b_value;
                    }
                }
                for (total, sum) in out[i * n + left..i * n + left + width].iter_mut().zip(sums) {
                    *total = *total + sum;
                }
            }
        }
    }
    out
}

/// Multiplies each matrix of `a` by its partner in `b`, and appends the products to `out`.
/// The two have the same batch axes, and each call takes off the first, until a matrix is left.
fn multiply_each<T: Float>(a: &Array<T>, b: &Array<T>, multiply: Multiply<T>, out: &mut Vec<T>) {
    if let (&[m, k], &[_, n]) = (a.shape(), b.shape()) {
        out.extend(multiply(a.contiguous().values(), b.contiguous().values(), [m, k, n]));
        return;
    }
    for i in 0..a.size(0) {
        multiply_each(&a.select(0, i), &b.select(0, i), multiply, out);
    }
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
        let (a, b, shape) = self.lined_up_with(other);
        if let Some(out) = fast::matmul(&a, &b, &shape) {
            return out;
        }
        self.matmul_blocked(other)
    }

    /// [`matmul`](Self::matmul) by the textbook triple loop, to learn from and to test against.
    #[track_caller]
    pub fn matmul_naive(&self, other: &Self) -> Self {
        self.matmul_with(other, naive)
    }

    /// [`matmul`](Self::matmul) by plain cache-blocked loops: the step between naive and tuned.
    #[track_caller]
    pub fn matmul_blocked(&self, other: &Self) -> Self {
        self.matmul_with(other, blocked)
    }

    #[track_caller]
    fn matmul_with(&self, other: &Self, multiply: Multiply<T>) -> Self {
        let (a, b, shape) = self.lined_up_with(other);
        let mut values = Vec::new();
        // An empty result, such as one of shape [10¹⁵, 0, 3], is not worth a loop over its batch.
        if !shape.contains(&0) {
            multiply_each(&a, &b, multiply, &mut values);
        }
        Self::from_vec(values, &shape[..])
    }

    /// The operands as `[batch…, m, k]` and `[batch…, k, n]`, and the shape of their product.
    #[track_caller]
    pub(crate) fn lined_up_with(&self, other: &Self) -> (Self, Self, Dims) {
        let (x, y) = (self.shape(), other.shape());
        let cannot = || format!("matmul: cannot multiply shapes {x:?} and {y:?}");
        let (a, b) = self.as_matrices(other);
        let ([a_batch @ .., m, k], [b_batch @ .., b_rows, n]) = (a.shape(), b.shape()) else {
            panic!("{}: each needs at least one axis", cannot())
        };
        assert!(k == b_rows, "{}: the inner sizes {k} and {b_rows} must be equal", cannot());
        let Some(batch) = common_shape(a_batch, b_batch) else {
            panic!("{}: the batch axes {a_batch:?} and {b_batch:?} must broadcast", cannot())
        };
        let stack_of = |rows, cols| Dims::from_iter(batch.iter().copied().chain([rows, cols]));
        // The axis that made a vector into a matrix does not appear in the result.
        let mut shape = batch.clone();
        if self.ndim() > 1 {
            shape.push(*m);
        }
        if other.ndim() > 1 {
            shape.push(*n);
        }
        room_for::<T>("matmul", &shape, &[x, y]);
        (a.expand_to(&stack_of(*m, *k)), b.expand_to(&stack_of(*k, *n)), shape)
    }

    /// The operands of a matmul, with a vector made a row on the left and a column on the right.
    pub(crate) fn as_matrices(&self, other: &Self) -> (Self, Self) {
        let a = if self.ndim() == 1 { self.unsqueeze(0) } else { self.clone() };
        let b = if other.ndim() == 1 { other.unsqueeze(1) } else { other.clone() };
        (a, b)
    }
}
