//! Taking a part of a tensor as a view. The gradient goes to that part, and the rest gets zero.

use std::ops::Range;

use super::common::*;
use crate::array::{Span, resolve_axis};

impl<T: Float> Tensor<T> {
    /// Fixes `axis` at `index`, and removes it: `select(1, 2)` is Python's `x[:, 2]`.
    #[track_caller]
    pub fn select(&self, axis: impl Int, index: impl Int) -> Self {
        self.select_at(axis.int(), index.int())
    }

    #[track_caller]
    fn select_at(&self, axis: i128, index: i128) -> Self {
        let out = self.array().select(axis, index);
        let back = BackFuncs::for_part(move |grad, grad_out| {
            grad.zip_part_(|grad| grad.select(axis, index), grad_out, T::add);
        });
        let back = back.marked((axis, index));
        wrap_forward_fn("select", [self], &[("axis", &axis), ("index", &index)], out, back)
    }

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
        let (out, saved) = (self.array().slice_to(axis, range.clone(), step), range.clone());
        let back = BackFuncs::for_part(move |grad, grad_out| {
            grad.zip_part_(|grad| grad.slice_to(axis, saved.clone(), step), grad_out, T::add);
        });
        let kwargs: Kwargs = &[("axis", &axis), ("range", &range), ("step", &step)];
        wrap_forward_fn("slice", [self], kwargs, out, back.marked((axis, range.clone(), step)))
    }

    /// Cuts `axis` into pieces of `size`. The last may be shorter.
    #[track_caller]
    pub fn split(&self, axis: impl Int, size: usize) -> Vec<Self> {
        let mut pieces = Vec::new();
        for range in self.array().split_ranges(axis, size) {
            pieces.push(self.slice(axis, range));
        }
        pieces
    }
}
