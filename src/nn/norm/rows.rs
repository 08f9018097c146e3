//! The heart of layer norm and group norm. It could be composed of `mean`, `-`, `*` and `sqrt`,
//! but as one op it keeps no intermediate arrays alive.

use super::Norm;
use crate::fast;
use crate::nn::common::*;
use crate::ops::unbroadcast;

/// (x − mean) / √(variance + eps) · weight + bias along the last axis, with the population
/// variance, for `[x, weight, bias]`. The last two are vectors.
#[track_caller]
pub fn layer_norm_rows<T: Float>(args: [&Tensor<T>; 3], eps: f64) -> Tensor<T> {
    let out = layer_norm_forward(args.map(Tensor::array), eps);
    let back = jointly(args, move |g, _, [x, weight, _]| layer_norm_back([g, x, weight], eps));
    let rule = by_rerun(Norm { eps, by_channel: false });
    record("layer_norm", args, &[("eps", &eps)], out, back, rule)
}

/// The same with no weight and no bias.
#[track_caller]
pub fn standardize<T: Float>(x: &Tensor<T>, eps: f64) -> Tensor<T> {
    let ones = Tensor::from(Array::from_elem(x.size(-1), T::ONE));
    layer_norm_rows([x, &ones, &ones.zeros_like()], eps)
}

fn layer_norm_forward<T: Float>([x, weight, bias]: [&Array<T>; 3], eps: f64) -> Array<T> {
    if let Some(out) = fast::layer_norm([x, weight, bias], eps) {
        return out;
    }
    standardized(x, eps).0 * weight + bias
}

/// Here y = (x − mean) / spread, and g is its gradient. Each of a row's n elements acts directly;
/// through the mean, with ∂mean/∂xᵢ = 1/n; and through the spread, with ∂spread/∂xᵢ = yᵢ/n.
/// Those are the three terms of (g − mean(g) − y·mean(g·y)) / spread.
fn layer_norm_back<T: Float>([grad_out, x, weight]: [&Array<T>; 3], eps: f64) -> [Array<T>; 3] {
    if let Some(out) = fast::layer_norm_back([grad_out, x, weight], eps) {
        return out;
    }
    let ((y, spread), g) = (standardized(x, eps), grad_out * weight);
    let grad_x = (&g - mean(&g) - &y * mean(&(&g * &y))) / spread;
    [grad_x, unbroadcast(&(grad_out * y), weight.shape()), unbroadcast(grad_out, weight.shape())]
}

/// (x − mean) / spread, and the spread.
fn standardized<T: Float>(x: &Array<T>, eps: f64) -> (Array<T>, Array<T>) {
    // The mean is rounded, and in a constant row that error is all that is left, for a tiny spread
    // to magnify. The mean of what is left *is* the error, so subtract that too.
    let rough = x - mean(x);
    let centred = &rough - mean(&rough);
    let spread = (mean(&centred.powf(2.0)) + eps).sqrt();
    (centred / &spread, spread)
}

fn mean<T: Float>(x: &Array<T>) -> Array<T> {
    x.mean_over(keepdim(-1))
}
