//! The largest and the smallest. The gradient goes to whichever elements were chosen.

use super::common::*;
use crate::array::Reduction;
use crate::ops::maximum::{maximum_back0, maximum_back1};

impl<T: Float> Tensor<T> {
    /// The smaller of each pair, with broadcasting. A tie splits the gradient evenly.
    #[track_caller]
    pub fn minimum(&self, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().minimum(other.array());
        // x is the minimum of x and y exactly where −x is the maximum of −x and −y.
        let back = BackFuncs::binary(
            |grad_out, out, x, y| maximum_back0(grad_out, out, &-x, &-y),
            |grad_out, out, x, y| maximum_back1(grad_out, out, &-x, &-y),
        );
        wrap(Op::Minimum, [self, &other], out, back)
    }

    /// The largest element, as a 0-d tensor.
    #[track_caller]
    pub fn max(&self) -> Self {
        self.max_over(..)
    }

    /// The largest elements along `axes`. Ties share the gradient evenly.
    #[doc(alias = "amax")]
    #[track_caller]
    pub fn max_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("max", self.shape());
        self.extreme("max", self.array().max_over(&axes), axes)
    }

    /// The smallest element, as a 0-d tensor.
    #[track_caller]
    pub fn min(&self) -> Self {
        self.min_over(..)
    }

    /// The smallest elements along `axes`. Ties share the gradient evenly.
    #[doc(alias = "amin")]
    #[track_caller]
    pub fn min_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("min", self.shape());
        self.extreme("min", self.array().min_over(&axes), axes)
    }

    /// Where the first largest element is along an axis. An index has no gradient, so the result
    /// is a plain array.
    #[track_caller]
    pub fn argmax(&self, axes: impl Axes) -> Array<usize> {
        self.array().argmax(axes)
    }

    /// Where the first smallest element is along an axis.
    #[track_caller]
    pub fn argmin(&self, axes: impl Axes) -> Array<usize> {
        self.array().argmin(axes)
    }

    #[track_caller]
    fn extreme(&self, name: &'static str, out: Array<T>, axes: Reduction) -> Self {
        unary(Op::Extreme(name, axes.clone()), self, out, move |grad_out, out, x| {
            // The elements that equal the maximum, or the minimum, share its gradient.
            let kept = &axes.kept_shape(x.shape())[..];
            let winners = x.eq(out.reshape(kept)).cast::<T>();
            let share = grad_out.reshape(kept) / winners.sum_over(keepdim(&axes));
            winners * share
        })
    }
}
