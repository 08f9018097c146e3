//! Where each element is: element `[i, j]` is at `offset + i·strides[0] + j·strides[1]`.

use std::ops::Range;

use super::{Array, Dims, Int, Ints, resolve_axis, resolve_element};
use crate::number::Element;

/// Read `Dims` as `Vec<usize>`. The book's *dense* is PyTorch's *contiguous*, and we use both.
#[derive(Clone)]
pub struct Layout {
    pub shape: Dims,
    pub strides: Dims,
    pub offset: usize,
}

impl Layout {
    /// *Dense*, or *contiguous*, means in row-major order with no gaps. The last axis has stride 1,
    /// and each axis steps over all those after it.
    pub fn dense(shape: &[usize]) -> Self {
        let (mut strides, mut step) = (Dims::from(shape), 1);
        for (stride, size) in strides.iter_mut().zip(shape).rev() {
            *stride = step;
            step *= size;
        }
        Self { shape: shape.into(), strides, offset: 0 }
    }

    /// The part of the buffer that holds the elements, if they are in row-major order with no gaps.
    pub fn dense_range(&self) -> Option<Range<usize>> {
        if self.shape.contains(&0) {
            return Some(0..0);
        }
        let mut len = 1;
        for (&size, &stride) in self.shape.iter().zip(self.strides.iter()).rev() {
            // No step is ever taken along an axis of size 1, so its stride does not matter.
            if size != 1 && stride != len {
                return None;
            }
            len *= size;
        }
        Some(self.offset..self.offset + len)
    }

    /// Where the element at `index` is in the buffer.
    pub fn position(&self, index: &[usize]) -> usize {
        let steps = index.iter().zip(self.strides.iter()).map(|(i, stride)| i * stride);
        self.offset + steps.sum::<usize>()
    }

    /// The stride along `axis` once this is *broadcast* to `ndim` axes: lined up with them from
    /// the right, and repeated along any axis that it lacks or has at size 1. Such an axis gets
    /// stride 0, so nothing is copied: shape `[3]` seen as `[2, 3]` has strides `[0, 1]`.
    pub fn broadcast_stride(&self, axis: usize, ndim: usize) -> usize {
        let added = ndim - self.shape.len();
        if axis < added || self.shape[axis - added] == 1 { 0 } else { self.strides[axis - added] }
    }
}

impl<T> Array<T> {
    /// The size of each axis. A scalar's shape is empty.
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// How many elements of the buffer lie between neighbours along each axis.
    pub fn strides(&self) -> &[usize] {
        &self.layout.strides
    }

    /// The number of axes.
    #[doc(alias = "dim", alias = "rank")]
    pub fn ndim(&self) -> usize {
        self.shape().len()
    }

    /// The size of one axis.
    #[track_caller]
    pub fn size(&self, axis: impl Int) -> usize {
        self.shape()[resolve_axis("size", axis, self.shape())]
    }

    /// The number of elements, over all axes.
    #[doc(alias = "numel")]
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether some axis has size 0.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The elements in row-major order, if they lie that way in the buffer.
    /// After [`contiguous`](Self::contiguous) they always do.
    pub fn as_slice(&self) -> Option<&[T]> {
        self.layout.dense_range().map(|range| &self.buffer[range])
    }

    /// The elements of an array that is known to be contiguous. The book's values(x), which reads
    /// any layout, is `iter` or `to_vec`.
    pub(crate) fn values(&self) -> &[T] {
        self.as_slice().expect("the array is contiguous")
    }
}

impl<T: Element> Array<T> {
    /// The only element.
    #[track_caller]
    pub fn item(&self) -> T {
        let (shape, len) = (self.shape(), self.len());
        assert!(len == 1, "item: shape {shape:?} holds {len} elements, not one");
        self.buffer[self.layout.offset]
    }

    /// One element, given an index for every axis.
    #[track_caller]
    pub fn get(&self, index: impl Ints) -> T {
        self.buffer[self.layout.position(&resolve_element("get", &index.ints(), self.shape()))]
    }
}
