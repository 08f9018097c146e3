//! Views: the same buffer under a new shape, strides or offset. None of these copies an element,
//! except to reshape an array that is not contiguous.
//!
//! Each of the book's four views is a pair: `permute` checks its arguments, and `permute_to` does
//! the work. After those come the views that swap, add or drop single axes.

use std::ops::Range;

use super::{Array, Int, Ints, Layout, Span, resolve_axis, resolve_expand, resolve_index};
use super::{resolve_new_axis, resolve_permutation, resolve_reshape};
use crate::number::Element;

impl<T: Element> Array<T> {
    /// The same elements, in the same row-major order, under a new shape. One size may be `-1`,
    /// and is then worked out. This is a view if the array is contiguous, and otherwise a copy.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let batch: usize = 2;
    /// assert_eq!(Array::zeros([2, 3, 4]).reshape((batch, -1)).shape(), [2, 12]);
    /// ```
    #[doc(alias = "view")]
    #[track_caller]
    pub fn reshape(&self, shape: impl Ints) -> Self {
        self.reshape_to(&resolve_reshape(&shape.ints(), self.shape()))
    }

    /// A contiguous array is its elements in order, so any shape of that length fits it.
    pub(crate) fn reshape_to(&self, shape: &[usize]) -> Self {
        if shape == self.shape() {
            return self.clone();
        }
        let dense = self.contiguous();
        Self { layout: Layout { offset: dense.layout.offset, ..Layout::dense(shape) }, ..dense }
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this array.
    #[track_caller]
    pub fn permute(&self, axes: impl Ints) -> Self {
        self.permute_to(&resolve_permutation(&axes.ints(), self.shape()))
    }

    /// Each axis takes its size and its stride along with it.
    pub(crate) fn permute_to(&self, axes: &[usize]) -> Self {
        let shape = axes.iter().map(|&axis| self.shape()[axis]).collect();
        let strides = axes.iter().map(|&axis| self.strides()[axis]).collect();
        self.view(Layout { shape, strides, offset: self.layout.offset })
    }

    /// Broadcasts to `shape`, by giving stride 0 to new leading axes and to axes of size 1.
    /// A size of `-1` leaves its axis as it is.
    #[doc(alias = "broadcast_to")]
    #[track_caller]
    pub fn expand(&self, shape: impl Ints) -> Self {
        self.expand_to(&resolve_expand::<T>(&shape.ints(), self.shape()))
    }

    /// A step along a stretched axis stays on the same element.
    pub(crate) fn expand_to(&self, shape: &[usize]) -> Self {
        let ndim = shape.len();
        let strides = (0..ndim).map(|axis| self.layout.broadcast_stride(axis, ndim)).collect();
        self.view(Layout { shape: shape.into(), strides, offset: self.layout.offset })
    }

    /// A range along one axis: `slice(1, 2..5)` is Python's `a[:, 2:5]`.
    ///
    /// Unlike in Python, a write to a view never shows in `a`: `a.slice(1, 1..).fill_(0.0)` changes
    /// nothing. Write `a.set_slice(1, 1.., 0.0)`; see [`set_slice`](Self::set_slice).
    #[doc(alias = "narrow")]
    #[track_caller]
    pub fn slice(&self, axis: impl Int, range: impl Span) -> Self {
        self.slice_step(axis, range, 1)
    }

    /// Every `step`th element of a range: `slice_step(0, 1.., 2)` is Python's `a[1::2]`.
    #[track_caller]
    pub fn slice_step(&self, axis: impl Int, range: impl Span, step: usize) -> Self {
        let axis = resolve_axis("slice", axis, self.shape());
        self.slice_to(axis, range.within(self.shape()[axis]), step)
    }

    /// Starting later moves the offset, and a step multiplies the stride.
    #[track_caller]
    pub(crate) fn slice_to(&self, axis: usize, range: Range<usize>, step: usize) -> Self {
        let shape = self.shape();
        assert!(step > 0, "slice: the step along axis {axis} of shape {shape:?} must be positive");
        let mut view = self.clone();
        view.layout.shape[axis] = range.len().div_ceil(step);
        view.layout.offset += range.start * self.strides()[axis];
        // A step longer than the range is never taken, and could make the stride overflow.
        view.layout.strides[axis] *= step.min(range.len().max(1));
        view
    }

    /// Swaps two axes.
    #[doc(alias = "swapaxes")]
    #[track_caller]
    pub fn transpose(&self, a: impl Int, b: impl Int) -> Self {
        let a = resolve_axis("transpose", a, self.shape());
        let b = resolve_axis("transpose", b, self.shape());
        let mut view = self.clone();
        view.layout.shape.swap(a, b);
        view.layout.strides.swap(a, b);
        view
    }

    /// Swaps the last two axes: the transpose of a matrix, or of each matrix in a batch.
    /// A vector or a scalar stays as it is.
    #[doc(alias = "mT")]
    pub fn t(&self) -> Self {
        if self.ndim() < 2 { self.clone() } else { self.transpose(-2, -1) }
    }

    /// Inserts an axis of size 1, which is `axis` of the result.
    #[doc(alias = "expand_dims")]
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Int) -> Self {
        let axis = resolve_new_axis("unsqueeze", axis, self.shape());
        let mut view = self.clone();
        view.layout.shape.insert(axis, 1);
        view.layout.strides.insert(axis, 0);
        view
    }

    /// Removes `axis` if its size is 1, and otherwise changes nothing.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("squeeze", axis, self.shape());
        if self.shape()[axis] == 1 { self.select(axis, 0) } else { self.clone() }
    }

    /// Fixes `axis` at `index`, and removes it: `select(1, 2)` is Python's `a[:, 2]`.
    /// A write to the result never shows in `a`; for that, see [`set_slice`](Self::set_slice).
    #[track_caller]
    pub fn select(&self, axis: impl Int, index: impl Int) -> Self {
        let axis = resolve_axis("select", axis, self.shape());
        let index = resolve_index("select", index.int(), axis, self.shape());
        let mut view = self.slice_to(axis, index..index + 1, 1);
        view.layout.shape.remove(axis);
        view.layout.strides.remove(axis);
        view
    }
}
