//! The matrix product, and the linear layer's function.

use super::common::*;
use crate::array::best_multiply;
use crate::kernel::matmul::Onto;

impl<T: Float> Tensor<T> {
    /// The matrix product, for vectors, matrices and broadcast batches; see [`Array::matmul`].
    #[doc(alias = "dot", alias = "mm", alias = "bmm")]
    #[track_caller]
    pub fn matmul(&self, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        Self::binary(
            "matmul",
            self,
            &other,
            self.array().matmul(other.array()),
            matmul_back0,
            matmul_back1,
        )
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
    unbroadcast(&grad_out.matmul(&y.t()), x_matrix.shape()).reshape(x.shape())
}

/// Likewise y[p, j] reaches all of column j, and its gradient is xᵀ · grad_out.
fn matmul_back1<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    let [grad_out, x, y_matrix] = as_matrices(grad_out, x, y);
    unbroadcast(&x.t().matmul(&grad_out), y_matrix.shape()).reshape(y.shape())
}

/// Gives a vector, and `grad_out`, the axis of size 1 that the forward pass supplied and removed.
/// A batch times one matrix becomes one tall matrix, whose product also sums over the batch.
fn as_matrices<T: Float>(grad_out: &Array<T>, x: &Array<T>, y: &Array<T>) -> [Array<T>; 3] {
    let grad_out = if y.ndim() == 1 { grad_out.unsqueeze(-1) } else { grad_out.clone() };
    let grad_out = if x.ndim() == 1 { grad_out.unsqueeze(-2) } else { grad_out };
    match x.as_matrices(y) {
        (x, y) if y.ndim() == 2 => [as_rows(&grad_out), as_rows(&x), y],
        (x, y) => [grad_out, x, y],
    }
}

/// Merges all axes but the last.
fn as_rows<T: Float>(x: &Array<T>) -> Array<T> {
    if x.ndim() == 1 { x.unsqueeze(0) } else { x.flatten(0, -2) }
}

/// `x · weightᵀ + bias`, for `x` of shape `[…, inputs]` and `weight` of shape `[outputs, inputs]`.
///
/// It is one op, so that the product can start from the bias and save a pass over the result.
#[track_caller]
pub fn linear<T: Float>(x: &Tensor<T>, weight: &Tensor<T>, bias: Option<&Tensor<T>>) -> Tensor<T> {
    assert!(
        weight.ndim() == 2 && x.shape().last() == weight.shape().last(),
        "linear: input shape {:?} does not fit weight shape {:?}: they must be […, inputs] and [outputs, inputs]",
        x.shape(),
        weight.shape()
    );
    let bias_row = checked_bias("linear", bias, weight);
    let onto = bias_row.as_ref().map_or(Onto::Zero, |row| Onto::Row(row.values()));
    let out = x.array().matmul_with(&weight.array().t(), onto, best_multiply());

    let mut back = BackFuncs::new();
    back.add(0, |grad_out, _, args| grad_out.matmul(args[1]));
    back.add(1, |grad_out, _, args| as_rows(grad_out).t().matmul(&as_rows(args[0])));
    back.add(2, |grad_out, _, args| unbroadcast(grad_out, args[2].shape()));
    wrap_forward_fn("linear", Vec::from_iter([x, weight].into_iter().chain(bias)), &[], out, back)
}

/// The values of a bias, which must hold one for each row or filter of `weight`.
#[track_caller]
pub(super) fn checked_bias<T: Float>(
    op: &str,
    bias: Option<&Tensor<T>>,
    weight: &Tensor<T>,
) -> Option<Array<T>> {
    let (got, want) = (bias?.shape(), &weight.shape()[..1]);
    assert!(
        got == want,
        "{op}: weight shape {:?} needs a bias of shape {want:?}, not {got:?}",
        weight.shape()
    );
    Some(bias?.array().contiguous())
}
