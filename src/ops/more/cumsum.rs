//! Running totals.

use super::common::*;
use crate::array::resolve_axis;

impl<T: Float> Tensor<T> {
    /// The running totals along `axis`.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("cumsum", axis, self.shape());
        // An element is in its own total and in every later one: a running total from the far end.
        unary(Op::Cumsum(axis), self, self.array().cumsum(axis), move |grad_out, _, _| {
            grad_out.flip(axis).cumsum(axis).flip(axis)
        })
    }
}
