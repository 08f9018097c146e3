//! The heart of layer norm and batch norm. It could be composed of `mean`, `-`, `*` and `sqrt`,
//! but as one op it keeps no intermediate arrays alive.

use super::common::*;
use crate::fast;

/// (x − mean) / √(variance + eps) along the last axis, with the population variance.
#[track_caller]
pub fn standardize<T: Float>(x: &Tensor<T>, eps: f64) -> Tensor<T> {
    let out = standardize_forward(x.array(), eps);
    let back = BackFuncs::unary(move |grad_out, out, x| standardize_back(grad_out, out, x, eps));
    wrap_forward_fn("standardize", [x], &[("eps", &eps)], out, back.marked(eps))
}

fn standardize_forward<T: Float>(x: &Array<T>, eps: f64) -> Array<T> {
    if let Some(out) = fast::standardize(x, eps) {
        return out;
    }
    (x - mean(x)) / spread(x, eps)
}

/// Here g is `grad_out`, and y = (x − mean) / spread is the result. Each of a row's n elements acts
/// directly; through the mean, with ∂mean/∂xᵢ = 1/n; and through the spread, with ∂spread/∂xᵢ = yᵢ/n.
/// Those are the three terms of (g − mean(g) − y·mean(g·y)) / spread.
fn standardize_back<T: Float>(g: &Array<T>, y: &Array<T>, x: &Array<T>, eps: f64) -> Array<T> {
    if let Some(grad) = fast::standardize_back(g, y, x, eps) {
        return grad;
    }
    (g - mean(g) - y * mean(&(g * y))) / spread(x, eps)
}

fn mean<T: Float>(x: &Array<T>) -> Array<T> {
    x.mean_over(keepdim(-1))
}

fn spread<T: Float>(x: &Array<T>, eps: f64) -> Array<T> {
    (x.var_over(keepdim(-1), 0) + eps).sqrt()
}
