//! The axes of a reduction.

use std::ops::RangeFull;

use super::{Ints, resolve_axes};
use crate::array::shape::Dims;

/// The axes of a reduction: `0`, `-1`, `[0, 2]`, `..` for all, or any of those in [`keepdim`].
/// An empty list reduces nothing, as in NumPy.
#[diagnostic::on_unimplemented(
    note = "write an axis such as `-1`, a list such as `[0, 2]`, `..`, or `keepdim(…)`"
)]
pub trait Axes {
    #[doc(hidden)]
    #[track_caller]
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction;
}

/// Checked axes, in rising order.
#[derive(Clone)]
pub struct Reduction {
    pub axes: Dims,
    pub keepdim: bool,
}

impl Reduction {
    #[track_caller]
    fn new(op: &str, given: &[i128], shape: &[usize]) -> Self {
        let mut axes = resolve_axes(op, given, shape);
        axes.sort_unstable();
        Self { axes, keepdim: false }
    }

    /// `shape` with size 1 on each reduced axis.
    pub fn kept_shape(&self, shape: &[usize]) -> Dims {
        (0..shape.len())
            .map(|axis| if self.axes.contains(&axis) { 1 } else { shape[axis] })
            .collect()
    }

    /// The shape of the result.
    pub fn out_shape(&self, shape: &[usize]) -> Dims {
        let stays = |axis: &usize| self.keepdim || !self.axes.contains(axis);
        let kept = self.kept_shape(shape);
        (0..shape.len()).filter(stays).map(|axis| kept[axis]).collect()
    }

    /// How many elements go into each element of the result.
    pub fn count(&self, shape: &[usize]) -> usize {
        self.axes.iter().map(|&axis| shape[axis]).product()
    }

    /// An order of the axes that puts the reduced ones last.
    pub fn reduced_last(&self, ndim: usize) -> Dims {
        (0..ndim)
            .filter(|axis| !self.axes.contains(axis))
            .chain(self.axes.iter().copied())
            .collect()
    }
}

impl<L: Ints> Axes for L {
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction {
        Reduction::new(op, &self.ints(), shape)
    }
}

impl Axes for RangeFull {
    fn resolve(&self, _op: &str, shape: &[usize]) -> Reduction {
        Reduction { axes: (0..shape.len()).collect(), keepdim: false }
    }
}

impl Axes for &Reduction {
    fn resolve(&self, _op: &str, _shape: &[usize]) -> Reduction {
        (*self).clone()
    }
}

/// Axes that stay in the result with size 1. [`keepdim`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct Keepdim<A>(A);

/// Keeps the reduced axes, with size 1, so that the result broadcasts against the input.
///
/// ```
/// # use ndgrad::prelude::*;
/// assert_eq!(Array::ones([2, 3]).sum_over(keepdim(-1)).shape(), [2, 1]);
/// ```
#[doc(alias = "keepdims")]
pub fn keepdim<A: Axes>(axes: A) -> Keepdim<A> {
    Keepdim(axes)
}

impl<A: Axes> Axes for Keepdim<A> {
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction {
        Reduction { keepdim: true, ..self.0.resolve(op, shape) }
    }
}
