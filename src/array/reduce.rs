//! Reductions: many elements into one, along any axes.

use std::ops::{Add, Mul};

use super::math::{is_nan, larger, smaller};
use super::{Array, Axes, Dims, Int, keepdim, resolve_axis};
use crate::element::Element;
use crate::float::Float;
use crate::kernel;

impl<T: Element> Array<T> {
    /// Combines the elements along `axes` with `combine`. `empty` is the result for no elements.
    #[track_caller]
    pub(super) fn reduce(
        &self,
        op: &str,
        axes: impl Axes,
        empty: Option<T>,
        combine: impl Fn(T, T) -> T + Sync + Copy,
    ) -> Self {
        let reduction = axes.resolve(op, self.shape());
        let out_shape = reduction.out_shape(self.shape());
        if self.is_empty() {
            assert!(
                empty.is_some() || reduction.count(self.shape()) > 0,
                "{}",
                self.no_elements(op, &reduction.axes)
            );
            return Self::from_elem(&out_shape[..], empty.unwrap_or_default());
        }
        // In a dense array, neighbouring axes act as one: the middle of [outer, len, inner].
        let mut result = self.contiguous();
        for group in reduction.axes.chunk_by(|a, b| a + 1 == *b).rev() {
            let (mut shape, middle) =
                (Dims::from(result.shape()), group[0]..group[0] + group.len());
            let parts = [&shape[..middle.start], &shape[middle.clone()], &shape[middle.end..]];
            let folded =
                kernel::fold(result.values(), parts.map(|part| part.iter().product()), combine);
            shape[middle].fill(1);
            result = Self::from_buffer(folded, &shape);
        }
        result.reshape(&out_shape[..])
    }

    fn no_elements(&self, op: &str, axes: &[usize]) -> String {
        format!("{op}: shape {:?} has no element to choose along axes {axes:?}", self.shape())
    }

    /// The largest element, as a 0-d array. NaN wins.
    #[track_caller]
    pub fn max(&self) -> Self {
        self.max_over(..)
    }

    /// The largest elements along `axes`. NaN wins.
    #[doc(alias = "amax")]
    #[track_caller]
    pub fn max_over(&self, axes: impl Axes) -> Self {
        self.reduce("max", axes, None, larger)
    }

    /// The smallest element, as a 0-d array. NaN wins.
    #[track_caller]
    pub fn min(&self) -> Self {
        self.min_over(..)
    }

    /// The smallest elements along `axes`. NaN wins.
    #[doc(alias = "amin")]
    #[track_caller]
    pub fn min_over(&self, axes: impl Axes) -> Self {
        self.reduce("min", axes, None, smaller)
    }

    /// Where the first largest element is along an axis. Over several axes, the index counts
    /// through them in row-major order. NaN wins.
    #[track_caller]
    pub fn argmax(&self, axes: impl Axes) -> Array<usize> {
        self.position_of_best("argmax", axes, |x, best| x > best)
    }

    /// Where the first smallest element is; otherwise like [`argmax`](Self::argmax).
    #[track_caller]
    pub fn argmin(&self, axes: impl Axes) -> Array<usize> {
        self.position_of_best("argmin", axes, |x, best| x < best)
    }

    #[track_caller]
    fn position_of_best(
        &self,
        op: &str,
        axes: impl Axes,
        beats: impl Fn(T, T) -> bool,
    ) -> Array<usize> {
        let reduction = axes.resolve(op, self.shape());
        let count = reduction.count(self.shape());
        assert!(count > 0, "{}", self.no_elements(op, &reduction.axes));
        let rows = self.permute(&reduction.reduced_last(self.ndim())[..]).contiguous();
        let best_of = |row: &[T]| {
            let best =
                || (0..count).fold(0, |best, i| if beats(row[i], row[best]) { i } else { best });
            row.iter().position(|&x| is_nan(x)).unwrap_or_else(best)
        };
        Array::from_vec(
            rows.values().chunks(count).map(best_of).collect(),
            &reduction.out_shape(self.shape())[..],
        )
    }
}

impl<T: Element + Add<Output = T>> Array<T> {
    /// The sum of all elements, as a 0-d array of the same element type. Integers overflow as
    /// they do anywhere in Rust, so [`cast`](Self::cast) pixels to a wider type first.
    pub fn sum(&self) -> Self {
        self.sum_over(..)
    }

    /// The sums along `axes`. Long sums are added as a tree, so rounding errors stay small.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let a = Array::new([[1.0, 2.0], [3.0, 4.0]]);
    /// assert_eq!(a.sum_over(0).to_vec(), [4.0, 6.0]);
    /// assert_eq!(a.sum_over(keepdim(-1)), Array::new([[3.0], [7.0]]));
    /// ```
    #[track_caller]
    pub fn sum_over(&self, axes: impl Axes) -> Self {
        self.reduce("sum", axes, Some(T::default()), T::add)
    }
}

impl<T: Float> Array<T> {
    /// The mean of all elements, as a 0-d array.
    pub fn mean(&self) -> Self {
        self.mean_over(..)
    }

    /// The means along `axes`.
    #[track_caller]
    pub fn mean_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("mean", self.shape());
        self.sum_over(&axes) / axes.count(self.shape()) as f64
    }

    /// The product of all elements, as a 0-d array.
    pub fn prod(&self) -> Self {
        self.prod_over(..)
    }

    /// The products along `axes`.
    #[track_caller]
    pub fn prod_over(&self, axes: impl Axes) -> Self {
        self.reduce("prod", axes, Some(T::ONE), <T as Mul>::mul)
    }

    /// The variance of all elements; see [`var_over`](Self::var_over).
    pub fn var(&self, correction: usize) -> Self {
        self.var_over(.., correction)
    }

    /// The variances along `axes`: Σ(x − mean)² / (n − `correction`). A correction of 0 gives the
    /// population variance, and 1, PyTorch's default, the sample variance.
    #[track_caller]
    pub fn var_over(&self, axes: impl Axes, correction: usize) -> Self {
        let axes = axes.resolve("var", self.shape());
        // Centre first. The shortcut, mean(x²) − mean(x)², cancels away every digit of a large x.
        let squares = (self - self.mean_over(keepdim(&axes))).powf(2.0);
        squares.sum_over(&axes) / axes.count(self.shape()).saturating_sub(correction) as f64
    }

    /// The standard deviation of all elements: the square root of [`var`](Self::var).
    pub fn std(&self, correction: usize) -> Self {
        self.var(correction).sqrt()
    }

    /// The standard deviations along `axes`: the square root of [`var_over`](Self::var_over).
    #[track_caller]
    pub fn std_over(&self, axes: impl Axes, correction: usize) -> Self {
        self.var_over(&axes.resolve("std", self.shape()), correction).sqrt()
    }

    /// The running totals along `axis`.
    #[track_caller]
    pub fn cumsum(&self, axis: impl Int) -> Self {
        self.map_rows(resolve_axis("cumsum", axis, self.shape()), |row, out| {
            // Kahan's summation: what one addition rounds away goes into the next.
            let (mut total, mut excess) = (T::ZERO, T::ZERO);
            for (out, &x) in out.iter_mut().zip(row) {
                let term = x - excess;
                *out = total + term;
                excess = if out.is_finite() { (*out - total) - term } else { T::ZERO };
                total = *out;
            }
        })
    }
}
