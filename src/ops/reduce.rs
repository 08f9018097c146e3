//! Sums and means. Many elements went into one, so one gradient is spread back over many.

use super::common::*;
use crate::array::Reduction;

/// The backward function of a reduction: `(grad_out, out, x, axes)`. Both `grad_out` and `out`
/// come with the reduced axes kept, so that they broadcast against `x`.
type ReductionBack<T> = fn(&Array<T>, &Array<T>, &Array<T>, &Reduction) -> Array<T>;

impl<T: Float> Tensor<T> {
    #[track_caller]
    pub(super) fn reduction(
        &self,
        func: &'static str,
        axes: &Reduction,
        out: Array<T>,
        back: ReductionBack<T>,
    ) -> Self {
        let saved = axes.clone();
        let back = BackFuncs::unary(move |grad_out, out, x| {
            let kept = &saved.kept_shape(x.shape())[..];
            back(&grad_out.reshape(kept), &out.reshape(kept), x, &saved)
        });
        let kwargs: Kwargs = &[("axes", &axes.axes), ("keepdim", &axes.keepdim)];
        wrap_forward_fn(func, [self], kwargs, out, back.marked(axes.clone()))
    }

    /// The sum of all elements, as a 0-d tensor.
    #[track_caller]
    pub fn sum(&self) -> Self {
        self.sum_over(..)
    }

    /// The sums along `axes`: `0`, `-1`, `[0, 1]`, or any of those in [`keepdim`].
    #[track_caller]
    pub fn sum_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("sum", self.shape());
        self.reduction("sum", &axes, self.array().sum_over(&axes), sum_back)
    }
}

/// Each term of a sum has slope 1, so each gets the sum's gradient: the reverse of a sum is a broadcast.
fn sum_back<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    _axes: &Reduction,
) -> Array<T> {
    grad_out.expand(x.shape())
}

impl<T: Float> Tensor<T> {
    /// The mean of all elements, as a 0-d tensor.
    #[track_caller]
    pub fn mean(&self) -> Self {
        self.mean_over(..)
    }

    /// The means along `axes`.
    #[track_caller]
    pub fn mean_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("mean", self.shape());
        self.reduction("mean", &axes, self.array().mean_over(&axes), mean_back)
    }
}

/// Each of the n terms has slope 1/n.
fn mean_back<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    axes: &Reduction,
) -> Array<T> {
    (grad_out / axes.count(x.shape()) as f64).expand(x.shape())
}
