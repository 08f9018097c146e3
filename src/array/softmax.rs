//! Step 11: softmax, which turns a classifier's scores into probabilities.
//!
//! eˣ overflows an f32 from x = 89 on. Subtracting each row's maximum first changes no softmax,
//! because the factor e⁻ᵐᵃˣ cancels, and it leaves no exponent above 0.

use super::{Array, Int, keepdim, resolve_axis};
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
        let shifted = self.less_its_maximum(axis);
        &shifted - shifted.exp().sum_over(keepdim(axis)).log()
    }

    /// An empty array has no maximum, and needs none.
    fn less_its_maximum(&self, axis: usize) -> Self {
        if self.is_empty() { self.clone() } else { self - self.max_over(keepdim(axis)) }
    }
}
