//! Reductions: many elements into one, along any axes.
//!
//! `axes.resolve` makes a [`Reduction`] of what the caller wrote, such as `keepdim(-1)`, or `..` for
//! all axes.

use std::ops::Add;

use super::{Array, Axes, Dims, Reduction, around, resolve_choice};
use crate::fast;
use crate::number::{Element, Float, is_nan, larger};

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
    pub(super) fn reduce(
        &self,
        axes: &Reduction,
        empty: T,
        combine: impl Fn(T, T) -> T + Sync + Copy,
    ) -> Self {
        if let Some(out) = fast::reduce(self, axes, combine) {
            return out;
        }
        let out_shape = axes.out_shape(self.shape());
        if self.is_empty() {
            return Self::from_elem(&out_shape[..], empty);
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

    /// The largest element, as a 0-d array. NaN wins.
    #[track_caller]
    pub fn max(&self) -> Self {
        self.max_over(..)
    }

    /// The largest elements along `axes`. NaN wins.
    #[doc(alias = "amax")]
    #[track_caller]
    pub fn max_over(&self, axes: impl Axes) -> Self {
        self.reduce(&resolve_choice("max", &axes, self.shape()), T::default(), larger)
    }

    /// Where the first largest element is along an axis. Over several axes, the index counts
    /// through them in row-major order. NaN wins.
    #[track_caller]
    pub fn argmax(&self, axes: impl Axes) -> Array<usize> {
        self.arg_of(&resolve_choice("argmax", &axes, self.shape()), T::gt)
    }

    /// Where the first element is that no other `beats`, or the first NaN if there is one.
    pub(super) fn arg_of(&self, axes: &Reduction, beats: impl Fn(&T, &T) -> bool) -> Array<usize> {
        // With the reduced axes moved to the end, each contest is one row.
        let rows = self.permute_to(&axes.reduced_last(self.ndim())).contiguous();
        let mut winners = Vec::new();
        for row in rows.values().chunks(axes.count(self.shape())) {
            let better = |best: usize, j: usize| if beats(&row[j], &row[best]) { j } else { best };
            let first_nan = row.iter().position(|&x| is_nan(x));
            winners.push(first_nan.unwrap_or((0..row.len()).fold(0, better)));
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
            None => self.reduce(&axes, T::default(), T::add),
            // Only for integers, which the course never sums: the same, with a check for overflow.
            Some(widening) => self.sum_of_integers(&axes, widening),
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
}
