//! Step 10: the linear layer's function. It could be composed, as `x.matmul(weight.t()) + bias`.
//! It is one op for speed, and its backward functions are those of the product and of the sum.

use super::common::*;
use super::matmul::as_rows;
use super::more::{check_linear, extras};
use crate::fast;

/// `x · weightᵀ + bias`, for `x` of shape `[…, inputs]` and `weight` of shape `[outputs, inputs]`.
#[track_caller]
pub fn linear<T: Float>(x: &Tensor<T>, weight: &Tensor<T>, bias: Option<&Tensor<T>>) -> Tensor<T> {
    check_linear(x, weight, bias);
    let out = linear_forward(x.array(), weight.array(), bias.map(Tensor::array));
    let mut back = BackFuncs::new();
    // With args = [x, weight, bias]: grad_out · weight, and grad_outᵀ · x, and a sum over the batch.
    back.add(0, |grad_out, _, args| grad_out.matmul(args[1]));
    back.add(1, |grad_out, _, args| as_rows(grad_out).t().matmul(&as_rows(args[0])));
    back.add(2, |grad_out, _, args| unbroadcast(grad_out, args[2].shape()));
    back.extras.add_into(1, extras::add_weight_grad);
    let args = if let Some(bias) = bias { vec![x, weight, bias] } else { vec![x, weight] };
    wrap(Op::Linear, args, out, back)
}

#[track_caller]
fn linear_forward<T: Float>(x: &Array<T>, weight: &Array<T>, bias: Option<&Array<T>>) -> Array<T> {
    if let Some(out) = fast::linear(x, weight, bias) {
        return out;
    }
    let product = x.matmul(&weight.t());
    if let Some(bias) = bias { product + bias } else { product }
}
