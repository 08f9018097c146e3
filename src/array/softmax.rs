//! Softmax and its relatives.
//!
//! eˣ overflows an f32 from x = 89 on. Subtracting each row's maximum first changes no softmax,
//! because the factor e⁻ᵐᵃˣ cancels, and it leaves no exponent above 0.

use super::{Array, Axes, Int, keepdim, resolve_axis};
use crate::fast;
use crate::number::Float;

impl<T: Float> Array<T> {
    /// eˣ / Σeˣ along `axis`: scores turned into probabilities.
    #[track_caller]
    pub fn softmax(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("softmax", axis, self.shape());
        if let Some(out) = fast::softmax(self, axis) {
            return out;
        }
        let powers = self.less_its_maximum(axis).exp();
        &powers / powers.sum_over(keepdim(axis))
    }

    /// x − ln Σeˣ along `axis`: the logarithm of [`softmax`](Self::softmax), finite even where
    /// the probability rounds to zero.
    #[track_caller]
    pub fn log_softmax(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("log_softmax", axis, self.shape());
        if let Some(out) = fast::log_softmax(self, axis) {
            return out;
        }
        let shifted = self.less_its_maximum(axis);
        &shifted - shifted.exp().sum_over(keepdim(axis)).log()
    }

    fn less_its_maximum(&self, axis: usize) -> Self {
        if self.is_empty() { self.clone() } else { self - self.max_over(keepdim(axis)) }
    }

    /// ln Σeˣ of all elements, as a 0-d array.
    pub fn logsumexp(&self) -> Self {
        self.logsumexp_over(..)
    }

    /// ln Σeˣ along `axes`, without overflow.
    #[track_caller]
    pub fn logsumexp_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("logsumexp", self.shape());
        if self.is_empty() {
            return self.sum_over(&axes).log();
        }
        // An infinite maximum would give ∞ − ∞. Such a row needs no shift.
        let shift = self.max_over(keepdim(&axes)).map(finite_or_zero);
        let shifted = (self - &shift).exp().sum_over(&axes).log();
        &shifted + shift.reshape(shifted.shape())
    }
}

fn finite_or_zero<T: Float>(x: T) -> T {
    if x.is_finite() { x } else { T::ZERO }
}
