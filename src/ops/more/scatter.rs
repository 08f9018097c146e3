//! Reading by a mask, and writing by index or by slice. A tensor never changes, so to write to
//! one is to make another.

use std::sync::Arc;

use super::common::*;
use crate::array::{Picks, Span, broadcast_shapes, resolve_axis};
use crate::ops::getitem_back;

impl<T: Float> Tensor<T> {
    /// A vector of the elements where `mask` is true, in row-major order. The two broadcast.
    #[track_caller]
    pub fn masked_select(&self, mask: &Array<bool>) -> Self {
        let shape = &broadcast_shapes("masked_select", self.shape(), mask.shape())[..];
        let positions = mask.expand(shape).flatten(0, -1).nonzero().squeeze(1);
        self.expand(shape).flatten(0, -1).take(0, positions)
    }

    /// The reverse of [`gather`](Self::gather): adds each element of `source` to the place that
    /// `index`, of the same shape, names. For `axis` 1, `out[i, index[i, j]] += source[i, j]`.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let (bins, amounts) = (Array::from([2, 0, 2]), Tensor::new([1.0, 2.0, 4.0]));
    /// assert_eq!(Tensor::zeros([3]).scatter_add(0, &bins, &amounts).to_vec(), [2.0, 0.0, 5.0]);
    /// ```
    #[track_caller]
    pub fn scatter_add(
        &self,
        axis: impl Int,
        index: &Array<usize>,
        source: impl Operand<Self>,
    ) -> Self {
        self.scatter_add_along(axis.int(), index, &source.operand())
    }

    #[track_caller]
    fn scatter_add_along(&self, axis: i128, index: &Array<usize>, source: &Self) -> Self {
        let (got, want) = (source.shape(), index.shape());
        assert!(got == want, "scatter_add: source shape {got:?} must equal index shape {want:?}");
        let picks = Arc::new(Picks::gather("scatter_add", self.shape(), axis, index));
        // This op and `gather` are each other's backward function.
        let (mut out, saved) = (self.array().clone(), picks.clone());
        getitem_back(&mut out, source.array(), &picks);
        let back = BackFuncs::binary(
            |grad_out, _, _, _| grad_out.clone(),
            move |grad_out, _, _, _| grad_out.pick(&saved),
        );
        wrap(Op::ScatterAdd(axis, picks), [self, source], out, back)
    }

    /// This tensor with `source` in place of `self.slice(axis, range)`, whose shape it must have.
    #[track_caller]
    pub fn slice_scatter(
        &self,
        source: impl Operand<Self>,
        axis: impl Int,
        range: impl Span,
    ) -> Self {
        let (source, axis) = (source.operand(), resolve_axis("slice_scatter", axis, self.shape()));
        let range = range.within(self.shape()[axis]);
        let replaced = self.array().slice(axis, range.clone());
        let (got, want) = (source.shape(), replaced.shape());
        assert!(got == want, "slice_scatter: shape {got:?} does not fit a slice of shape {want:?}");
        let (before, after) = (self.slice(axis, ..range.start), self.slice(axis, range.end..));
        Self::concat([&before, &source, &after], axis)
    }
}
