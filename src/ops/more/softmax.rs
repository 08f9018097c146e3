//! Softmax and its relatives. Built from `exp`, `sum` and `log`, they would overflow.

use super::common::*;
use crate::array::resolve_axis;

impl<T: Float> Tensor<T> {
    /// eˣ / Σeˣ along `axis`: scores turned into probabilities.
    #[track_caller]
    pub fn softmax(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("softmax", axis, self.shape());
        let out = self.array().softmax(axis);
        // ∂pᵢ/∂xⱼ = pᵢ(δᵢⱼ − pⱼ). Weighted by the gradients gᵢ and summed over i, that is pⱼ(gⱼ − Σ gᵢpᵢ).
        unary(Op::Softmax(axis), self, out, move |grad_out, out, _| {
            out * (grad_out - (grad_out * out).sum_over(keepdim(axis)))
        })
    }

    /// The logarithm of [`softmax`](Self::softmax), finite even where a probability rounds to zero.
    #[track_caller]
    pub fn log_softmax(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("log_softmax", axis, self.shape());
        let out = self.array().log_softmax(axis);
        // outᵢ = xᵢ − ln Σeˣ, so ∂outᵢ/∂xⱼ = δᵢⱼ − pⱼ, and the gradient is gⱼ − pⱼ·Σ gᵢ.
        unary(Op::LogSoftmax(axis), self, out, move |grad_out, out, _| {
            grad_out - out.exp() * grad_out.sum_over(keepdim(axis))
        })
    }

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
        // ∂/∂xⱼ ln Σeˣ = eˣʲ / Σeˣ = e^(xⱼ − out): the softmax. A large `out` is rounded, so we make
        // the shares add up to 1 again. A row of −∞ has no shares at all, and not NaN for −∞ − −∞.
        unary(Op::Logsumexp(axes.clone()), self, out, move |grad_out, out, x| {
            let [grad_out, out] =
                [grad_out, out].map(|y| y.reshape(&axes.kept_shape(x.shape())[..]));
            let shares = (x - out.masked_fill(&out.eq(f64::NEG_INFINITY), T::ZERO)).exp();
            let total = shares.sum_over(keepdim(&axes));
            shares * (grad_out / total.where_(&total.gt(0.0), 1.0))
        })
    }
}
