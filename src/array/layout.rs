//! Where each element is: element `[i, j]` is at `offset + i·strides[0] + j·strides[1]`.

use std::ops::Range;

use super::shape::Dims;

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
        match (axis + self.shape.len()).checked_sub(ndim) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        }
    }
}
