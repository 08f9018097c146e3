//! The linear layer's function, as one op.

use super::common::*;
use super::matmul::as_rows;
use crate::fast;

/// `x · weightᵀ + bias`, for `x` of shape `[…, inputs]` and `weight` of shape `[outputs, inputs]`.
#[track_caller]
pub fn linear<T: Float>(x: &Tensor<T>, weight: &Tensor<T>, bias: Option<&Tensor<T>>) -> Tensor<T> {
    assert!(
        weight.ndim() == 2 && x.shape().last() == weight.shape().last(),
        "linear: input shape {:?} does not fit weight shape {:?}: they must be […, inputs] and [outputs, inputs]",
        x.shape(),
        weight.shape()
    );
    let out = linear_forward(x.array(), weight.array(), checked_bias("linear", bias, weight));
    let mut back = BackFuncs::new();
    back.add(0, |grad_out, _, args| grad_out.matmul(args[1]));
    back.add(1, |grad_out, _, args| as_rows(grad_out).t().matmul(&as_rows(args[0])));
    back.add(2, |grad_out, _, args| unbroadcast(grad_out, args[2].shape()));
    let back = back.adding_into(1, add_weight_grad).marked(());
    wrap_forward_fn("linear", Vec::from_iter([x, weight].into_iter().chain(bias)), &[], out, back)
}

/// A recurrent network uses one weight at every step, and each use adds to its gradient.
fn add_weight_grad<T: Float>(
    total: &mut Option<Array<T>>,
    grad_out: &Array<T>,
    args: &[Tensor<T>],
) {
    let (a, b) = (as_rows(grad_out).t(), as_rows(args[0].array()));
    let Some(total) = total else { return *total = Some(a.matmul(&b)) };
    if fast::add_product(total, &a, &b).is_none() {
        *total += a.matmul(&b);
    }
}

#[track_caller]
fn linear_forward<T: Float>(x: &Array<T>, weight: &Array<T>, bias: Option<&Array<T>>) -> Array<T> {
    if let Some(out) = fast::linear(x, weight, bias) {
        return out;
    }
    let product = x.matmul(&weight.t());
    if let Some(bias) = bias { product + bias } else { product }
}

/// The values of a bias, which must hold one for each row or filter of `weight`.
#[track_caller]
pub fn checked_bias<'a, T: Float>(
    op: &str,
    bias: Option<&'a Tensor<T>>,
    weight: &Tensor<T>,
) -> Option<&'a Array<T>> {
    let (got, want) = (bias?.shape(), &weight.shape()[..1]);
    assert!(
        got == want,
        "{op}: weight shape {:?} needs a bias of shape {want:?}, not {got:?}",
        weight.shape()
    );
    Some(bias?.array())
}
