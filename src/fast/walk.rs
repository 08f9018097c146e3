//! The odometer, a whole run at a time.
//!
//! Neighbouring axes are first merged wherever the strides allow, and the last axis that is left
//! becomes a *run* for a simple loop. A dense array is a single run.

use std::ops::Range;

use crate::array::{Dims, Layout};
use crate::kernel::SmallVec;

/// A way through a layout that is broadcast to some shape, in row-major order.
pub struct Walk {
    /// The merged axes before the last, innermost first.
    outer: SmallVec<Axis>,
    pub inner: Axis,
    pub offset: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Axis {
    pub size: usize,
    pub stride: usize,
}

impl Walk {
    pub fn new(layout: &Layout, shape: &[usize]) -> Self {
        let mut axes = SmallVec::<Axis>::new();
        for (axis, &size) in shape.iter().enumerate().rev().filter(|(_, size)| **size > 1) {
            let stride = layout.broadcast_stride(axis, shape.len());
            match axes.last_mut() {
                // One step on this axis lands just past the end of the next, so they are one axis.
                Some(next) if stride == next.stride * next.size => next.size *= size,
                _ => axes.push(Axis { size, stride }),
            }
        }
        let inner = axes.first().copied().unwrap_or(Axis { size: 1, stride: 1 });
        Self { outer: axes.iter().skip(1).copied().collect(), inner, offset: layout.offset }
    }

    /// Whether all the elements lie side by side.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.outer.is_empty() && self.inner.stride == 1
    }

    /// After how many elements the same ones come again, because of broadcasting.
    pub fn period(&self) -> usize {
        let moving = self.outer.iter().rposition(|axis| axis.stride != 0);
        match moving {
            None if self.inner.stride == 0 => 1,
            None => self.inner.size,
            Some(last) => self.outer[..=last].iter().fold(self.inner.size, |n, axis| n * axis.size),
        }
    }

    /// Where an element, counted in row-major order, is in the buffer.
    #[inline]
    pub fn position(&self, element: usize) -> usize {
        if self.outer.is_empty() {
            return self.offset + element * self.inner.stride;
        }
        let Axis { size, stride } = self.inner;
        let (mut rest, mut position) = (element / size, self.offset + element % size * stride);
        let (last, between) = self.outer.split_last().expect("there is an outer axis");
        for axis in between {
            position += rest % axis.size * axis.stride;
            rest /= axis.size;
        }
        position + rest * last.stride
    }

    /// Calls `visit(position, len)` for each run of those that cover `elements`.
    #[inline]
    pub fn for_each_run(&self, elements: Range<usize>, mut visit: impl FnMut(usize, usize)) {
        let (mut rest, mut skip) =
            (elements.start / self.inner.size, elements.start % self.inner.size);
        let (mut index, mut start, mut left) = (Dims::new(), self.offset, elements.len());
        for axis in self.outer.iter() {
            index.push(rest % axis.size);
            start += rest % axis.size * axis.stride;
            rest /= axis.size;
        }
        let (index, outer) = (&mut index[..], &self.outer[..]);
        while left > 0 {
            let len = left.min(self.inner.size - skip);
            visit(start + skip * self.inner.stride, len);
            (left, skip) = (left - len, 0);
            for (i, axis) in index.iter_mut().zip(outer) {
                if *i + 1 < axis.size {
                    (*i, start) = (*i + 1, start + axis.stride);
                    break;
                }
                (*i, start) = (0, start - *i * axis.stride);
            }
        }
    }

    /// Copies the elements from `start` on out of `buffer`, until `out` is full.
    pub fn gather<T: Copy>(&self, buffer: &[T], start: usize, mut out: &mut [T]) {
        self.for_each_run(start..start + out.len(), |position, len| {
            let out = out.split_off_mut(..len).expect("the runs cover the output");
            match self.inner.stride {
                0 => out.fill(buffer[position]),
                1 => out.copy_from_slice(&buffer[position..][..len]),
                stride => super::set_each(out, |i, _| buffer[position + i * stride]),
            }
        });
    }
}
