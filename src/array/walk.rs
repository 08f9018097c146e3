//! The broadcasting iterator: visits several arrays in step, a whole run at a time.
//!
//! Stepping an N-d index for every element would be slow, and could not be vectorised. So
//! neighbouring axes are first merged wherever every array allows it, and the last axis that is
//! left becomes a *run* for a plain loop. Dense arrays of one shape make a single run.

use std::ops::Range;

use super::Dims;
use super::layout::Layout;
use crate::kernel::SmallVec;

/// A way through `N` arrays that are broadcast to one shape, in row-major order.
pub struct Walk<const N: usize> {
    /// The merged axes before the last, innermost first.
    outer: SmallVec<Axis<N>>,
    inner: Axis<N>,
    offsets: [usize; N],
}

#[derive(Clone, Copy)]
struct Axis<const N: usize> {
    size: usize,
    strides: [usize; N],
}

impl<const N: usize> Default for Axis<N> {
    fn default() -> Self {
        Self { size: 1, strides: [1; N] }
    }
}

impl<const N: usize> Walk<N> {
    #[inline(never)]
    pub fn new(shape: &[usize], layouts: [&Layout; N]) -> Self {
        let mut axes = SmallVec::<Axis<N>>::new();
        for (axis, &size) in shape.iter().enumerate().rev().filter(|(_, size)| **size > 1) {
            let strides = layouts.map(|layout| layout.broadcast_stride(axis, shape.len()));
            match axes.last_mut() {
                // One step on this axis lands just past the end of the next, so they are one axis.
                Some(next) if strides == next.strides.map(|s| s * next.size) => next.size *= size,
                _ => axes.push(Axis { size, strides }),
            }
        }
        let inner = axes.first().copied().unwrap_or_default();
        let outer = axes.iter().skip(1).copied().collect();
        Self { outer, inner, offsets: layouts.map(|layout| layout.offset) }
    }

    /// The runs that cover these elements, counted in row-major order.
    #[inline(never)]
    pub fn runs(&self, elements: Range<usize>) -> Runs<N> {
        let (mut rest, mut index, mut starts) =
            (elements.start / self.inner.size, Dims::new(), self.offsets);
        for axis in self.outer.iter() {
            let i = rest % axis.size;
            index.push(i);
            starts = std::array::from_fn(|k| starts[k] + i * axis.strides[k]);
            rest /= axis.size;
        }
        let (skip, left) = (elements.start % self.inner.size, elements.len());
        Runs { outer: self.outer.clone(), inner: self.inner, index, starts, skip, left }
    }

    /// Cuts `piece`, a part of a dense result that begins at `start`, into the runs.
    #[inline(always)]
    pub fn split<'a, U>(
        &self,
        start: usize,
        mut piece: &'a mut [U],
    ) -> impl Iterator<Item = (&'a mut [U], Run<N>)> {
        let runs = self.runs(start..start + piece.len());
        runs.map(move |run| {
            (piece.split_off_mut(..run.len).expect("the runs cover the piece"), run)
        })
    }
}

pub struct Runs<const N: usize> {
    outer: SmallVec<Axis<N>>,
    inner: Axis<N>,
    /// Where we are on each outer axis, and so where the next row starts in each buffer.
    index: Dims,
    starts: [usize; N],
    /// How much of the next row to leave out.
    skip: usize,
    left: usize,
}

impl<const N: usize> Iterator for Runs<N> {
    type Item = Run<N>;

    #[inline(always)]
    fn next(&mut self) -> Option<Run<N>> {
        if self.left == 0 {
            return None;
        }
        let (skip, steps) = (std::mem::take(&mut self.skip), self.inner.strides);
        let starts = std::array::from_fn(|k| self.starts[k] + skip * steps[k]);
        let len = self.left.min(self.inner.size - skip);
        self.left -= len;
        // Count like an odometer: step the innermost axis, and carry when it is used up.
        for (i, axis) in self.index.iter_mut().zip(self.outer.iter()) {
            if *i + 1 < axis.size {
                *i += 1;
                self.starts = std::array::from_fn(|k| self.starts[k] + axis.strides[k]);
                break;
            }
            self.starts = std::array::from_fn(|k| self.starts[k] - *i * axis.strides[k]);
            *i = 0;
        }
        Some(Run { len, starts, steps })
    }
}

/// `len` elements of each array, evenly spaced in its buffer.
#[derive(Clone, Copy)]
pub struct Run<const N: usize> {
    pub len: usize,
    starts: [usize; N],
    steps: [usize; N],
}

/// One array's part of a run, in the forms that deserve a loop of their own.
pub enum Lane<'a, T> {
    /// Stride 1.
    Dense(&'a [T]),
    /// Stride 0.
    Repeated(T),
    /// Any other stride: use [`Run::position`].
    Strided,
}

impl<const N: usize> Run<N> {
    /// Where the run's element `i` is in the buffer of array `k`.
    #[inline(always)]
    pub fn position(&self, k: usize, i: usize) -> usize {
        self.starts[k] + i * self.steps[k]
    }

    #[inline(always)]
    pub fn lane<'a, T: Copy>(&self, k: usize, buffer: &'a [T]) -> Lane<'a, T> {
        match self.steps[k] {
            1 => Lane::Dense(&buffer[self.starts[k]..][..self.len]),
            0 => Lane::Repeated(buffer[self.starts[k]]),
            _ => Lane::Strided,
        }
    }
}
