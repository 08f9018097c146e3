//! Where each element is: element `[i, j]` is at `offset + i·strides[0] + j·strides[1]`.

use std::ops::Range;

use super::args::{Dims, resolve_index};

#[derive(Clone)]
pub struct Layout {
    pub shape: Dims,
    pub strides: Dims,
    pub offset: usize,
}

impl Layout {
    /// Row-major order: the last axis has stride 1, and each axis steps over all those after it.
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

    #[track_caller]
    pub fn position(&self, op: &str, index: &[i128]) -> usize {
        let shape = &self.shape;
        assert!(
            index.len() == shape.len(),
            "{op}: shape {shape:?} needs one index for each axis, not {index:?}"
        );
        let mut position = self.offset;
        for (axis, &i) in index.iter().enumerate() {
            position += resolve_index(op, i, axis, shape) * self.strides[axis];
        }
        position
    }

    /// The stride along `axis` once this is broadcast to `ndim` axes. Broadcasting copies
    /// nothing: an axis that is missing or of size 1 gets stride 0, and so repeats its element.
    #[inline]
    pub fn broadcast_stride(&self, axis: usize, ndim: usize) -> usize {
        match (axis + self.shape.len()).checked_sub(ndim) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        }
    }
}

/// The number of elements in `shape`. Refuses a shape whose sizes, strides or bytes overflow.
#[track_caller]
pub fn checked_len<T>(op: &str, shape: &[usize]) -> usize {
    let bytes =
        shape.iter().try_fold(size_of::<T>(), |bytes, &size| bytes.checked_mul(size.max(1)));
    let fits = bytes.is_some_and(|bytes| isize::try_from(bytes).is_ok());
    assert!(fits, "{op}: shape {shape:?} is too large: its size overflows");
    shape.iter().product()
}

/// Whether `shape` can be stretched to `target`.
pub fn broadcasts_to(shape: &[usize], target: &[usize]) -> bool {
    let mut pairs = shape.iter().rev().zip(target.iter().rev());
    shape.len() <= target.len() && pairs.all(|(&from, &to)| from == to || from == 1)
}

/// The smallest shape that both `a` and `b` can be stretched to, if there is one.
pub fn common_shape(a: &[usize], b: &[usize]) -> Option<Dims> {
    let (long, short) = if a.len() >= b.len() { (a, b) } else { (b, a) };
    let mut shape = Dims::from(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        if *size == 1 {
            *size = other;
        }
    }
    broadcasts_to(short, &shape).then_some(shape)
}

#[track_caller]
pub fn broadcast_shapes(op: &str, a: &[usize], b: &[usize]) -> Dims {
    let Some(shape) = common_shape(a, b) else {
        panic!(
            "{op}: cannot broadcast shapes {a:?} and {b:?}: lined up from the right, sizes must be equal or 1"
        )
    };
    shape
}
