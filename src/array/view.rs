//! Views: the same buffer under a new shape, strides or offset. No element is copied.

use super::args::{resolve_axes, resolve_axis, resolve_index, resolve_shape, wrap};
use super::layout::{Layout, broadcasts_to};
use super::{Array, Dims, Int, Ints, Span};
use crate::element::Element;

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
        let (asked, len) = (shape.ints(), self.len() as i128);
        let mut sizes = asked.clone();
        if let Some(unknown) = sizes.iter().position(|&size| size == -1) {
            sizes[unknown] = 1;
            let known = sizes.iter().fold(1i128, |product, &size| product.saturating_mul(size));
            assert!(
                known > 0 && !sizes.contains(&-1),
                "reshape: cannot turn shape {:?} into {asked:?}: beside a -1, all sizes must be positive",
                self.shape()
            );
            sizes[unknown] = len / known;
        }
        let shape = resolve_shape::<T>("reshape", &sizes);
        assert!(
            shape.iter().product::<usize>() == self.len(),
            "reshape: cannot turn shape {:?} into {asked:?}: the number of elements must stay {len}",
            self.shape()
        );
        if *shape == *self.shape() {
            return self.clone();
        }
        let dense = self.contiguous();
        Self { layout: Layout { offset: dense.layout.offset, ..Layout::dense(&shape) }, ..dense }
    }

    /// Merges the axes from `start` to `end`, both included, into one.
    #[track_caller]
    pub fn flatten(&self, start: impl Int, end: impl Int) -> Self {
        let shape = if self.ndim() == 0 { &[1] } else { self.shape() };
        let (start, end) =
            (resolve_axis("flatten", start, shape), resolve_axis("flatten", end, shape));
        assert!(start <= end, "flatten: axis {start} of shape {shape:?} comes after axis {end}");
        self.reshape(
            [&shape[..start], &[shape[start..=end].iter().product()], &shape[end + 1..]].concat(),
        )
    }

    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this array.
    #[track_caller]
    pub fn permute(&self, axes: impl Ints) -> Self {
        let (axes, shape) = (self.permutation(axes), self.shape());
        let reorder = |values: &[usize]| axes.iter().map(|&axis| values[axis]).collect();
        self.view(Layout {
            shape: reorder(shape),
            strides: reorder(self.strides()),
            offset: self.layout.offset,
        })
    }

    #[track_caller]
    pub(crate) fn permutation(&self, axes: impl Ints) -> Dims {
        let (given, shape) = (axes.ints(), self.shape());
        assert!(
            given.len() == shape.len(),
            "permute: axes {given:?} must name every axis of shape {shape:?}"
        );
        resolve_axes("permute", &given, shape)
    }

    /// Swaps two axes.
    #[doc(alias = "swapaxes")]
    #[track_caller]
    pub fn transpose(&self, a: impl Int, b: impl Int) -> Self {
        let (a, b) = (
            resolve_axis("transpose", a, self.shape()),
            resolve_axis("transpose", b, self.shape()),
        );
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

    /// Broadcasts to `shape`, by giving stride 0 to new leading axes and to axes of size 1.
    /// A size of `-1` leaves its axis as it is.
    #[doc(alias = "broadcast_to")]
    #[track_caller]
    pub fn expand(&self, shape: impl Ints) -> Self {
        let mut sizes = shape.ints();
        for (size, &own) in sizes.iter_mut().rev().zip(self.shape().iter().rev()) {
            if *size == -1 {
                *size = own.int();
            }
        }
        let (from, shape) = (self.shape(), resolve_shape::<T>("expand", &sizes));
        assert!(
            broadcasts_to(from, &shape),
            "expand: cannot broadcast shape {from:?} to {shape:?}: only an axis of size 1 can grow"
        );
        let strides =
            (0..shape.len()).map(|axis| self.layout.broadcast_stride(axis, shape.len())).collect();
        self.view(Layout { shape, strides, offset: self.layout.offset })
    }

    /// Inserts an axis of size 1, which is `axis` of the result.
    #[doc(alias = "expand_dims")]
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Int) -> Self {
        let axis = self.new_axis("unsqueeze", axis);
        let mut view = self.clone();
        view.layout.shape.insert(axis, 1);
        view.layout.strides.insert(axis, 0);
        view
    }

    #[track_caller]
    pub(crate) fn new_axis(&self, op: &str, axis: impl Int) -> usize {
        let Some(axis) = wrap(axis.int(), self.ndim() + 1) else {
            panic!("{op}: a new axis {} is out of range for shape {:?}", axis.int(), self.shape())
        };
        axis
    }

    /// Removes `axis` if its size is 1, and otherwise changes nothing.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("squeeze", axis, self.shape());
        if self.shape()[axis] == 1 { self.select(axis, 0) } else { self.clone() }
    }

    /// Fixes `axis` at `index`, and removes it: `select(1, 2)` is Python's `a[:, 2]`.
    #[track_caller]
    pub fn select(&self, axis: impl Int, index: impl Int) -> Self {
        let axis = resolve_axis("select", axis, self.shape());
        let index = resolve_index("select", index.int(), axis, self.shape());
        let mut view = self.slice(axis, index..=index);
        view.layout.shape.remove(axis);
        view.layout.strides.remove(axis);
        view
    }

    /// A range along one axis: `slice(1, 2..5)` is Python's `a[:, 2:5]`.
    #[doc(alias = "narrow")]
    #[track_caller]
    pub fn slice(&self, axis: impl Int, range: impl Span) -> Self {
        self.slice_step(axis, range, 1)
    }

    /// Every `step`th element of a range: `slice_step(0, 1.., 2)` is Python's `a[1::2]`.
    #[track_caller]
    pub fn slice_step(&self, axis: impl Int, range: impl Span, step: usize) -> Self {
        let axis = resolve_axis("slice", axis, self.shape());
        assert!(
            step > 0,
            "slice: the step along axis {axis} of shape {:?} must be positive",
            self.shape()
        );
        let range = range.within(self.shape()[axis]);
        let mut view = self.clone();
        view.layout.shape[axis] = range.len().div_ceil(step);
        view.layout.offset += range.start * self.strides()[axis];
        view.layout.strides[axis] *= step.min(range.len().max(1));
        view
    }

    /// Cuts `axis` into pieces of `size`. The last may be shorter.
    #[doc(alias = "chunk")]
    #[track_caller]
    pub fn split(&self, axis: impl Int, size: usize) -> Vec<Self> {
        self.split_ranges(axis, size).map(|range| self.slice(axis, range)).collect()
    }

    #[track_caller]
    pub(crate) fn split_ranges(
        &self,
        axis: impl Int,
        size: usize,
    ) -> impl Iterator<Item = std::ops::Range<usize>> {
        let len = self.shape()[resolve_axis("split", axis, self.shape())];
        assert!(size > 0, "split: cannot cut shape {:?} into pieces of size 0", self.shape());
        (0..len.max(1)).step_by(size).map(move |start| start..start.saturating_add(size))
    }
}
