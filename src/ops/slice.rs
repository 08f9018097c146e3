//! Step 9: taking a part of a tensor as a view. The gradient goes to that part, and the rest gets zero.

use std::ops::Range;

use super::common::*;
use crate::array::{Span, resolve_axis};

impl<T: Float> Tensor<T> {
    /// A range along one axis: `slice(1, 2..5)` is Python's `x[:, 2:5]`. For a tensor with that
    /// range replaced, see [`slice_scatter`](Self::slice_scatter).
    #[doc(alias = "narrow")]
    #[track_caller]
    pub fn slice(&self, axis: impl Int, range: impl Span) -> Self {
        self.slice_step(axis, range, 1)
    }

    /// Every `step`th element of a range: `slice_step(0, 1.., 2)` is Python's `x[1::2]`.
    #[track_caller]
    pub fn slice_step(&self, axis: impl Int, range: impl Span, step: usize) -> Self {
        let axis = resolve_axis("slice", axis, self.shape());
        self.slice_to(axis, range.within(self.shape()[axis]), step)
    }

    #[track_caller]
    fn slice_to(&self, axis: usize, range: Range<usize>, step: usize) -> Self {
        let out = self.array().slice_to(axis, range.clone(), step);
        let op = Op::Slice { axis, range: range.clone(), step };
        // Slice the zeros in the same way, and add `grad_out` there.
        let back = BackFuncs::for_part(move |grad, grad_out| {
            grad.zip_part_(|grad| grad.slice_to(axis, range.clone(), step), grad_out, T::add);
        });
        wrap(op, [self], out, back)
    }
}
