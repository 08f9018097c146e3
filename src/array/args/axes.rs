//! The axes of a reduction.

use std::ops::RangeFull;

use super::{Ints, Reduction, resolve_axes};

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

impl<L: Ints> Axes for L {
    fn resolve(&self, op: &str, shape: &[usize]) -> Reduction {
        let mut axes = resolve_axes(op, &self.ints(), shape);
        axes.sort_unstable();
        Reduction { axes, keepdim: false }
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

/// The axes for a reduction that chooses one element, and so needs at least one.
#[track_caller]
pub fn resolve_choice(op: &str, given: &dyn Axes, shape: &[usize]) -> Reduction {
    let reduction = given.resolve(op, shape);
    let (axes, count) = (&reduction.axes, reduction.count(shape));
    assert!(count > 0, "{op}: shape {shape:?} has no element to choose along axes {axes:?}");
    reduction
}
