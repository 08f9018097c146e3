//! The heart of layer norm and group norm. It could be composed of `mean`, `-`, `*` and `sqrt`,
//! but as one op it keeps no intermediate arrays alive.

use crate::nn::common::*;
use crate::ops::unbroadcast;
use crate::{fast, higher_order};

/// (x − mean) / √(variance + eps) along the last axis, with the population variance.
#[track_caller]
pub fn standardize<T: Float>(x: &Tensor<T>, eps: f64) -> Tensor<T> {
    let out = standardize_forward(x.array(), eps);
    let back = BackFuncs::unary(move |grad_out, out, x| standardize_back(grad_out, out, x, eps));
    record("standardize", [x], &[("eps", &eps)], out, back, StandardizeRule(eps))
}

fn standardize_forward<T: Float>(x: &Array<T>, eps: f64) -> Array<T> {
    if let Some(out) = fast::standardize(x, eps) {
        return out;
    }
    centred(x) / spread(x, eps)
}

/// Here g is `grad_out`, and y = (x − mean) / spread is the result. Each of a row's n elements acts
/// directly; through the mean, with ∂mean/∂xᵢ = 1/n; and through the spread, with ∂spread/∂xᵢ = yᵢ/n.
/// Those are the three terms of (g − mean(g) − y·mean(g·y)) / spread.
fn standardize_back<T: Float>(g: &Array<T>, y: &Array<T>, x: &Array<T>, eps: f64) -> Array<T> {
    if let Some(out) = fast::standardize_back(g, y, x, eps) {
        return out;
    }
    (g - mean(g) - y * mean(&(g * y))) / spread(x, eps)
}

/// The same in tensor ops, for this eps.
struct StandardizeRule(f64);

impl<T: Float> Rule<T> for StandardizeRule {
    fn at(&self, _: usize, g: &Tensor<T>, y: &Tensor<T>, args: &[Tensor<T>]) -> Tensor<T> {
        let (x, eps) = (&args[0], self.0);
        let spread = ((x - x.mean_over(keepdim(-1))).var_over(keepdim(-1), 0) + eps).sqrt();
        (g - g.mean_over(keepdim(-1)) - y * (g * y).mean_over(keepdim(-1))) / spread
    }
}

fn mean<T: Float>(x: &Array<T>) -> Array<T> {
    x.mean_over(keepdim(-1))
}

/// x − mean. The mean is rounded, and in a constant row that error is all that is left, for a tiny
/// spread to magnify. The mean of what is left *is* the error, so subtract that too.
fn centred<T: Float>(x: &Array<T>) -> Array<T> {
    let rough = x - mean(x);
    &rough - mean(&rough)
}

fn spread<T: Float>(x: &Array<T>, eps: f64) -> Array<T> {
    (mean(&centred(x).powf(2.0)) + eps).sqrt()
}

/// `standardize(x) * weight + bias` for `[x, weight, bias]`, where the last two are vectors.
/// As one op, it keeps one array where those three would keep three.
#[track_caller]
pub fn layer_norm_rows<T: Float>(args: [&Tensor<T>; 3], eps: f64) -> Tensor<T> {
    let out = layer_norm_forward(args.map(Tensor::array), eps);
    let back = jointly(args, move |g, _, [x, weight, _]| layer_norm_back([g, x, weight], eps));
    record("layer_norm", args, &[("eps", &eps)], out, back, LayerNormRule(eps))
}

fn layer_norm_forward<T: Float>([x, weight, bias]: [&Array<T>; 3], eps: f64) -> Array<T> {
    if let Some(out) = fast::layer_norm([x, weight, bias], eps) {
        return out;
    }
    standardize_forward(x, eps) * weight + bias
}

/// The gradients of x, the weight, and the bias, which has the weight's shape.
fn layer_norm_back<T: Float>([g, x, weight]: [&Array<T>; 3], eps: f64) -> [Array<T>; 3] {
    if let Some(out) = fast::layer_norm_back([g, x, weight], eps) {
        return out;
    }
    let y = standardize_forward(x, eps);
    let grad_x = standardize_back(&(g * weight), &y, x, eps);
    [grad_x, unbroadcast(&(g * y), weight.shape()), unbroadcast(g, weight.shape())]
}

/// The same in tensor ops, for this eps.
struct LayerNormRule(f64);

impl<T: Float> Rule<T> for LayerNormRule {
    fn at(&self, position: usize, g: &Tensor<T>, _: &Tensor<T>, args: &[Tensor<T>]) -> Tensor<T> {
        let (x, weight, eps) = (&args[0], &args[1], self.0);
        match position {
            0 => StandardizeRule(eps).at(0, &(g * weight), &standardize(x, eps), args),
            1 => higher_order::unbroadcast(g * standardize(x, eps), weight.shape()),
            _ => higher_order::unbroadcast(g.clone(), weight.shape()),
        }
    }
}
