//! Visiting every element of a layout, in row-major order, whatever its strides.
//!
//! The index counts like a car's odometer: the last axis turns fastest, and when it comes round to
//! 0 it moves the axis before it. Each turn of an axis moves the position by that axis's stride.
//! This is also all there is to broadcasting, since a stride of 0 stays on one element.

use super::{Array, Layout};
use crate::fast;
use crate::number::Element;

pub struct Odometer<'a> {
    shape: &'a [usize],
    strides: &'a [usize],
    /// Where we are on each axis.
    pub index: Vec<usize>,
    /// Where that is in the buffer.
    position: usize,
}

impl<'a> Odometer<'a> {
    /// Starts at the first element.
    pub fn new(layout: &'a Layout) -> Self {
        let Layout { shape, strides, offset } = layout;
        Self { shape, strides, index: vec![0; shape.len()], position: *offset }
    }

    /// Moves on to the next element.
    #[inline]
    pub fn advance(&mut self) {
        for axis in (0..self.shape.len()).rev() {
            self.index[axis] += 1;
            self.position += self.strides[axis];
            if self.index[axis] < self.shape[axis] {
                return;
            }
            // This axis is used up. Go back to its start, and carry to the axis before it.
            self.index[axis] = 0;
            self.position -= self.shape[axis] * self.strides[axis];
        }
    }
}

impl Layout {
    /// Where each element is in the buffer, in row-major order.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        let mut odometer = Odometer::new(self);
        (0..self.shape.iter().product()).map(move |_| {
            let position = odometer.position;
            odometer.advance();
            position
        })
    }
}

impl<T: Element> Array<T> {
    /// The elements in row-major order.
    pub fn iter(&self) -> impl Iterator<Item = T> {
        let buffer = &self.buffer[..];
        self.layout.positions().map(|position| buffer[position])
    }

    /// A copy of the elements in row-major order.
    pub fn to_vec(&self) -> Vec<T> {
        self.contiguous().values().to_vec()
    }

    /// The same elements in row-major order with no gaps: a copy only if they are not so already.
    pub fn contiguous(&self) -> Self {
        if self.as_slice().is_some() { self.clone() } else { self.copy() }
    }

    /// A dense array with a buffer of its own.
    pub(super) fn copy(&self) -> Self {
        if let Some(out) = fast::copy(self) {
            return out;
        }
        Self::from_vec(self.iter().collect(), self.shape())
    }
}
