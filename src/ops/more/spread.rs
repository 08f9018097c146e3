//! Variances and lengths: sums of squares. They are made of other ops, so they need no backward function.

use super::common::*;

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

    /// The Euclidean length of all elements, as a 0-d tensor; see [`norm_over`](Self::norm_over).
    #[track_caller]
    pub fn norm(&self) -> Self {
        self.norm_over(..)
    }

    /// The Euclidean lengths √Σx² along `axes`. Where one is 0, its gradient is taken to be 0.
    #[doc(alias = "vector_norm")]
    #[track_caller]
    pub fn norm_over(&self, axes: impl Axes) -> Self {
        let squares = self.powf(2.0).sum_over(&axes.resolve("norm", self.shape()));
        // The root's slope at 0 is infinite, so take the root of 1 there, and put the 0 back.
        let zero = squares.eq(0.0);
        squares.masked_fill(&zero, 1.0).sqrt().masked_fill(&zero, 0.0)
    }
}
