//! Reductions: many elements into one, along any axes.
//!
//! A [`Reduction`] is a list of axes, and whether to *keep* them in the result with size 1
//! (`keepdim`) or to drop them. Its `count` is how many elements go into each result. `..` is all axes.

use std::ops::{Add, BitAnd, BitOr, Mul};

use super::math::{is_nan, larger, smaller};
use super::{Array, Axes, Dims, Reduction, around, keepdim};
use crate::fast;
use crate::number::{Element, Float};

/// Combines the two halves, each combined in the same way: *pairwise summation*, for a sum.
///
/// One running total would grow until small terms rounded away; in f32, 2²⁴ + 1 is 2²⁴. Here each
/// addition is of two totals of about the same size.
fn pairwise<T: Element>(values: &[T], combine: impl Fn(T, T) -> T + Copy) -> T {
    if let [only] = values {
        return *only;
    }
    let (left, right) = values.split_at(values.len() / 2);
    combine(pairwise(left, combine), pairwise(right, combine))
}

impl<T: Element> Array<T> {
    /// Combines the elements along the axes with `combine`. No elements at all give `empty`.
    fn reduce(
        &self,
        axes: &Reduction,
        empty: T,
        combine: impl Fn(T, T) -> T + Sync + Copy,
    ) -> Self {
        let out_shape = axes.out_shape(self.shape());
        if self.is_empty() {
            return Self::from_elem(&out_shape[..], empty);
        }
        if let Some(out) = fast::reduce(self, axes, combine) {
            return out;
        }
        let mut out = self.clone();
        for &axis in axes.axes.iter() {
            out = out.reduce_axis(axis, combine);
        }
        out.reshape_to(&out_shape)
    }

    /// Reduces one axis to size 1. It is the middle one, when the array is seen as three.
    fn reduce_axis(&self, axis: usize, combine: impl Fn(T, T) -> T + Copy) -> Self {
        let [outer, len, inner] = around(self.shape(), axis..axis + 1);
        let (values, mut out) = (self.to_vec(), Vec::new());
        for o in 0..outer {
            for i in 0..inner {
                let line = Vec::from_iter((0..len).map(|j| values[(o * len + j) * inner + i]));
                out.push(pairwise(&line, combine));
            }
        }
        let mut shape = Dims::from(self.shape());
        shape[axis] = 1;
        Self::from_vec(out, &shape[..])
    }

    /// The axes for a reduction that chooses one element, and so needs at least one.
    #[track_caller]
    fn axes_to_choose_along(&self, op: &str, axes: &dyn Axes) -> Reduction {
        let (shape, axes) = (self.shape(), axes.resolve(op, self.shape()));
        assert!(
            axes.count(shape) > 0,
            "{op}: shape {shape:?} has no element to choose along axes {:?}",
            axes.axes
        );
        axes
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
        self.reduce(&self.axes_to_choose_along("max", &axes), T::default(), larger)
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
        self.reduce(&self.axes_to_choose_along("min", &axes), T::default(), smaller)
    }

    /// Where the first largest element is along an axis. Over several axes, the index counts
    /// through them in row-major order. NaN wins.
    #[track_caller]
    pub fn argmax(&self, axes: impl Axes) -> Array<usize> {
        self.position_of_best(&self.axes_to_choose_along("argmax", &axes), T::gt)
    }

    /// Where the first smallest element is; otherwise like [`argmax`](Self::argmax).
    #[track_caller]
    pub fn argmin(&self, axes: impl Axes) -> Array<usize> {
        self.position_of_best(&self.axes_to_choose_along("argmin", &axes), T::lt)
    }

    fn position_of_best(&self, axes: &Reduction, beats: impl Fn(&T, &T) -> bool) -> Array<usize> {
        // With the reduced axes moved to the end, each contest is one row.
        let rows = self.permute_to(&axes.reduced_last(self.ndim())).contiguous();
        let mut winners = Vec::new();
        for row in rows.values().chunks(axes.count(self.shape())) {
            let best =
                (0..row.len()).fold(0, |best, i| if beats(&row[i], &row[best]) { i } else { best });
            winners.push(row.iter().position(|&x| is_nan(x)).unwrap_or(best));
        }
        Array::from_vec(winners, &axes.out_shape(self.shape())[..])
    }
}

impl<T: Element + Add<Output = T>> Array<T> {
    /// The sum of all elements, as a 0-d array of the same element type. A sum of integers that
    /// does not fit that type panics, so [`cast`](Self::cast) pixels to a wider one first.
    #[track_caller]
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
        let axes = axes.resolve("sum", self.shape());
        match T::WIDENING {
            Some(widening) => self.sum_of_integers(&axes, widening),
            None => self.reduce(&axes, T::default(), T::add),
        }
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
        self.reduce(&axes.resolve("prod", self.shape()), T::ONE, <T as Mul>::mul)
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
        // And centre twice, since a large mean is rounded: equal elements must give exactly 0.
        let near = self - self.mean_over(keepdim(&axes));
        let squares = (&near - near.mean_over(keepdim(&axes))).powf(2.0);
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
}

impl Array<bool> {
    /// Whether every element is true.
    pub fn all(&self) -> bool {
        self.iter().all(|x| x)
    }

    /// Whether some element is true.
    pub fn any(&self) -> bool {
        self.iter().any(|x| x)
    }

    /// How many elements are true.
    pub fn count_nonzero(&self) -> usize {
        self.iter().filter(|&x| x).count()
    }

    /// Whether every element along `axes` is true.
    #[track_caller]
    pub fn all_over(&self, axes: impl Axes) -> Self {
        self.reduce(&axes.resolve("all", self.shape()), true, bool::bitand)
    }

    /// Whether some element along `axes` is true.
    #[track_caller]
    pub fn any_over(&self, axes: impl Axes) -> Self {
        self.reduce(&axes.resolve("any", self.shape()), false, bool::bitor)
    }
}
