//! Step 9: sums and means. Many elements went into one, so one gradient is spread back over many.

use super::common::*;
use crate::array::Reduction;

impl<T: Float> Tensor<T> {
    /// The sum of all elements, as a 0-d tensor.
    #[track_caller]
    pub fn sum(&self) -> Self {
        self.sum_over(..)
    }

    /// The sums along `axes`: `0`, `-1`, `[0, 1]`, or any of those in [`keepdim`].
    #[track_caller]
    pub fn sum_over(&self, axes: impl Axes) -> Self {
        self.sum_of(axes.resolve("sum", self.shape()))
    }

    #[track_caller]
    fn sum_of(&self, axes: Reduction) -> Self {
        let out = self.array().sum_over(&axes);
        unary(Op::Sum(axes.clone()), self, out, move |grad_out, _, x| sum_back(grad_out, x, &axes))
    }
}

/// Each term of a sum has slope 1, so each gets the sum's gradient: the reverse of a sum is a broadcast.
fn sum_back<T: Float>(grad_out: &Array<T>, x: &Array<T>, axes: &Reduction) -> Array<T> {
    grad_out.reshape(&axes.kept_shape(x.shape())[..]).expand(x.shape())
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
        self.mean_of(axes.resolve("mean", self.shape()))
    }

    #[track_caller]
    fn mean_of(&self, axes: Reduction) -> Self {
        let out = self.array().mean_over(&axes);
        unary(Op::Mean(axes.clone()), self, out, move |grad_out, _, x| {
            mean_back(grad_out, x, &axes)
        })
    }
}

/// Each of the n terms has slope 1/n.
fn mean_back<T: Float>(grad_out: &Array<T>, x: &Array<T>, axes: &Reduction) -> Array<T> {
    sum_back(&(grad_out / axes.count(x.shape()) as f64), x, axes)
}
