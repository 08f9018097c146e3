//! The other reductions: extremes, products, variances and running totals.

use super::common::*;
use super::view::permute_back;
use crate::array::{Reduction, resolve_axis};

impl<T: Float> Tensor<T> {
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
        self.reduction("max", &axes, self.array().max_over(&axes), extreme_back)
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
        self.reduction("min", &axes, self.array().min_over(&axes), extreme_back)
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
}

/// The elements that equal the maximum, or the minimum, share its gradient.
fn extreme_back<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    axes: &Reduction,
) -> Array<T> {
    let winners = x.eq(out).cast::<T>();
    let share = grad_out / winners.sum_over(keepdim(axes));
    winners * share
}

impl<T: Float> Tensor<T> {
    /// The product of all elements, as a 0-d tensor.
    #[track_caller]
    pub fn prod(&self) -> Self {
        self.prod_over(..)
    }

    /// The products along `axes`.
    #[track_caller]
    pub fn prod_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("prod", self.shape());
        self.reduction("prod", &axes, self.array().prod_over(&axes), prod_back)
    }
}

/// A factor's slope is the product of the others. `out / x` would fail at a zero, so multiply
/// everything before the factor by everything after it.
fn prod_back<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    axes: &Reduction,
) -> Array<T> {
    let order = axes.reduced_last(x.ndim());
    let moved = x.permute(&order[..]);
    let others =
        moved.reshape([out.len(), axes.count(x.shape())]).map_rows(1, |row, others: &mut [T]| {
            let (mut before, mut after) = (T::ONE, T::ONE);
            for (other, &factor) in others.iter_mut().zip(row) {
                (*other, before) = (before, before * factor);
            }
            for (other, &factor) in others.iter_mut().zip(row).rev() {
                (*other, after) = (*other * after, after * factor);
            }
        });
    permute_back(&others.reshape(moved.shape()), &order) * grad_out
}

impl<T: Float> Tensor<T> {
    /// The variance of all elements; see [`var_over`](Self::var_over).
    #[track_caller]
    pub fn var(&self, correction: usize) -> Self {
        self.var_over(.., correction)
    }

    /// The variances along `axes`: Σ(x − mean)² / (n − `correction`). A correction of 0 gives the
    /// population variance, and 1, PyTorch's default, the sample variance.
    #[track_caller]
    pub fn var_over(&self, axes: impl Axes, correction: usize) -> Self {
        // Made of other ops, so it needs no backward function.
        let axes = axes.resolve("var", self.shape());
        // A shift changes no variance, and this constant one keeps a large mean from rounding.
        let near = self - self.array().mean_over(keepdim(&axes));
        let squares = (&near - near.mean_over(keepdim(&axes))).powf(2.0);
        squares.sum_over(&axes) / axes.count(self.shape()).saturating_sub(correction) as f64
    }

    /// The standard deviation of all elements: the square root of [`var`](Self::var).
    #[track_caller]
    pub fn std(&self, correction: usize) -> Self {
        self.std_over(.., correction)
    }

    /// The standard deviations along `axes`. Where one is 0, its gradient is taken to be 0.
    #[track_caller]
    pub fn std_over(&self, axes: impl Axes, correction: usize) -> Self {
        let variance = self.var_over(&axes.resolve("std", self.shape()), correction);
        // The mask changes no value, but it stops the root's infinite slope at 0.
        variance.masked_fill(&variance.eq(0.0), 0.0).sqrt()
    }

    /// The running totals along `axis`.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("cumsum", axis, self.shape());
        let back = BackFuncs::unary(move |grad_out, _, _| cumsum_back(grad_out, axis));
        let back = back.marked(axis);
        wrap_forward_fn("cumsum", [self], &[("axis", &axis)], self.array().cumsum(axis), back)
    }
}

/// An element is in its own total and in every later one: a running total from the far end.
fn cumsum_back<T: Float>(grad_out: &Array<T>, axis: usize) -> Array<T> {
    grad_out.flip(axis).cumsum(axis).flip(axis)
}
