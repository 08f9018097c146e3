//! Step 9: the matrix product.

use super::common::*;
use crate::fast;

impl<T: Float> Tensor<T> {
    /// The matrix product, for vectors, matrices and broadcast batches; see [`Array::matmul`].
    #[doc(alias = "dot", alias = "mm", alias = "bmm")]
    #[track_caller]
    pub fn matmul(&self, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().matmul(other.array());
        binary(Op::Matmul, self, &other, out, matmul_back0, matmul_back1)
    }
}

/// out[i, j] = Σₚ x[i, p]·y[p, j], so x[i, p] reaches all of row i, by the weights y[p, j].
/// Its gradient is Σⱼ grad_out[i, j]·y[p, j], which is grad_out · yᵀ.
fn matmul_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    let [grad_out, x_matrix, y] = as_matrices(grad_out, x, y);
    summed_product(&grad_out, &y.t(), x_matrix.shape()).reshape(x.shape())
}

/// Likewise y[p, j] reaches all of column j, and its gradient is xᵀ · grad_out.
fn matmul_back1<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    let [grad_out, x, y_matrix] = as_matrices(grad_out, x, y);
    summed_product(&x.t(), &grad_out, y_matrix.shape()).reshape(y.shape())
}

/// a · b, summed over the items of a batch that all used one matrix of `shape`.
fn summed_product<T: Float>(a: &Array<T>, b: &Array<T>, shape: &[usize]) -> Array<T> {
    if let Some(out) = fast::summed_product(a, b, shape) {
        return out;
    }
    unbroadcast(&a.matmul(b), shape)
}

/// Gives a vector, and `grad_out`, the axis of size 1 that the forward pass supplied and removed.
fn as_matrices<T: Float>(grad_out: &Array<T>, x: &Array<T>, y: &Array<T>) -> [Array<T>; 3] {
    let grad_out = if y.ndim() == 1 { grad_out.unsqueeze(-1) } else { grad_out.clone() };
    let grad_out = if x.ndim() == 1 { grad_out.unsqueeze(-2) } else { grad_out };
    // The array's method of this name does the same for x and y.
    match x.as_matrices(y) {
        // A batch times one matrix is one tall product, which is quicker. A port can skip this case.
        (x, y) if y.ndim() == 2 => [as_rows(&grad_out), as_rows(&x), y],
        (x, y) => [grad_out, x, y],
    }
}

/// Reshapes to a matrix, by merging all axes but the last.
pub(super) fn as_rows<T: Float>(x: &Array<T>) -> Array<T> {
    if x.ndim() == 1 { x.unsqueeze(0) } else { x.flatten(0, -2) }
}
