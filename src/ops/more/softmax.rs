//! Softmax and its relatives. Built from `exp`, `sum` and `log`, they would overflow.

use super::common::*;
use crate::array::{Reduction, resolve_axis};
use crate::fast;

impl<T: Float> Tensor<T> {
    /// eˣ / Σeˣ along `axis`: scores turned into probabilities.
    #[track_caller]
    pub fn softmax(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("softmax", axis, self.shape());
        let out = self.array().softmax(axis);
        unary(Op::Softmax(axis), self, out, move |g, out, _| softmax_back(g, out, axis))
    }
}

/// ∂pᵢ/∂xⱼ = pᵢ(δᵢⱼ − pⱼ). Weighted by the gradients gᵢ and summed over i, that is pⱼ(gⱼ − Σ gᵢpᵢ).
fn softmax_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, axis: usize) -> Array<T> {
    if let Some(out) = fast::softmax_back(grad_out, out, axis) {
        return out;
    }
    out * (grad_out - (grad_out * out).sum_over(keepdim(axis)))
}

impl<T: Float> Tensor<T> {
    /// The logarithm of [`softmax`](Self::softmax), finite even where a probability rounds to zero.
    #[track_caller]
    pub fn log_softmax(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("log_softmax", axis, self.shape());
        let out = self.array().log_softmax(axis);
        unary(Op::LogSoftmax(axis), self, out, move |g, out, _| log_softmax_back(g, out, axis))
    }
}

/// outᵢ = xᵢ − ln Σeˣ, so ∂outᵢ/∂xⱼ = δᵢⱼ − pⱼ, and the gradient is gⱼ − pⱼ·Σ gᵢ.
fn log_softmax_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, axis: usize) -> Array<T> {
    grad_out - out.exp() * grad_out.sum_over(keepdim(axis))
}

impl<T: Float> Tensor<T> {
    /// ln Σeˣ of all elements, as a 0-d tensor.
    #[track_caller]
    pub fn logsumexp(&self) -> Self {
        self.logsumexp_over(..)
    }

    /// ln Σeˣ along `axes`, without overflow.
    #[track_caller]
    pub fn logsumexp_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("logsumexp", self.shape());
        let out = self.array().logsumexp_over(&axes);
        unary(Op::Logsumexp(axes.clone()), self, out, move |grad_out, out, x| {
            let kept = &axes.kept_shape(x.shape())[..];
            logsumexp_back(&grad_out.reshape(kept), &out.reshape(kept), x, &axes)
        })
    }
}

/// ∂/∂xⱼ ln Σeˣ = eˣʲ / Σeˣ = e^(xⱼ − out): the softmax. A large `out` is rounded, so we make
/// the shares add up to 1 again. A row of −∞ has no shares at all, and not NaN for −∞ − −∞.
fn logsumexp_back<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    axes: &Reduction,
) -> Array<T> {
    let shares = (x - out.masked_fill(&out.eq(f64::NEG_INFINITY), T::ZERO)).exp();
    let total = shares.sum_over(keepdim(axes));
    shares * (grad_out / total.where_(&total.gt(0.0), 1.0))
}
