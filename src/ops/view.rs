//! Ops that move elements without changing them. Backward moves each gradient back again.

use super::common::*;
use crate::array::{Dims, Span, resolve_axis};

impl<T: Float> Tensor<T> {
    /// The same elements under a new shape, in which one size may be `-1`.
    #[doc(alias = "view")]
    #[track_caller]
    pub fn reshape(&self, shape: impl Ints) -> Self {
        Self::unary("reshape", self, self.array().reshape(shape), reshape_back)
    }

    /// Merges the axes from `start` to `end`, both included, into one.
    #[track_caller]
    pub fn flatten(&self, start: impl Int, end: impl Int) -> Self {
        Self::unary("flatten", self, self.array().flatten(start, end), reshape_back)
    }

    /// Inserts an axis of size 1, which is `axis` of the result.
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Int) -> Self {
        Self::unary("unsqueeze", self, self.array().unsqueeze(axis), reshape_back)
    }

    /// Removes `axis` if its size is 1, and otherwise changes nothing.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Int) -> Self {
        Self::unary("squeeze", self, self.array().squeeze(axis), reshape_back)
    }

    /// The same elements in row-major order with no gaps. No op needs this of its arguments.
    #[track_caller]
    pub fn contiguous(&self) -> Self {
        Self::unary("contiguous", self, self.array().contiguous(), reshape_back)
    }
}

/// The elements kept their order, so their gradients need only the old shape.
fn reshape_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out.reshape(x.shape())
}

impl<T: Float> Tensor<T> {
    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this tensor.
    #[track_caller]
    pub fn permute(&self, axes: impl Ints) -> Self {
        let axes = self.array().permutation(axes);
        let (out, saved) = (self.array().permute(&axes[..]), axes.clone());
        let back = BackFuncs::unary(move |grad_out, _, _| permute_back(grad_out, &saved));
        wrap_forward_fn("permute", [self], &[("axes", &axes)], out, back)
    }

    /// Swaps two axes.
    #[track_caller]
    pub fn transpose(&self, a: impl Int, b: impl Int) -> Self {
        let mut axes: Dims = (0..self.ndim()).collect();
        axes.swap(
            resolve_axis("transpose", a, self.shape()),
            resolve_axis("transpose", b, self.shape()),
        );
        self.permute(&axes[..])
    }

    /// Swaps the last two axes. A vector or a scalar stays as it is.
    #[doc(alias = "mT")]
    #[track_caller]
    pub fn t(&self) -> Self {
        if self.ndim() < 2 { self.clone() } else { self.transpose(-2, -1) }
    }
}

/// The inverse permutation sends each axis back to where it came from.
pub(super) fn permute_back<T: Float>(grad_out: &Array<T>, axes: &[usize]) -> Array<T> {
    let mut inverse = vec![0; axes.len()];
    for (new, &old) in axes.iter().enumerate() {
        inverse[old] = new;
    }
    grad_out.permute(inverse)
}

impl<T: Float> Tensor<T> {
    /// Broadcasts to `shape`, without copying. A size of `-1` leaves its axis as it is.
    #[doc(alias = "broadcast_to")]
    #[track_caller]
    pub fn expand(&self, shape: impl Ints) -> Self {
        Self::unary("expand", self, self.array().expand(shape), expand_back)
    }
}

/// Expanding is broadcasting and nothing else.
fn expand_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    unbroadcast(grad_out, x.shape())
}

impl<T: Float> Tensor<T> {
    /// Fixes `axis` at `index`, and removes it: `select(1, 2)` is Python's `x[:, 2]`.
    #[track_caller]
    pub fn select(&self, axis: impl Int, index: impl Int) -> Self {
        let (axis, index) = (axis.int(), index.int());
        let back = BackFuncs::unary(move |grad_out, _, x| {
            part_back(grad_out, x, |x| x.select(axis, index))
        });
        let out = self.array().select(axis, index);
        wrap_forward_fn("select", [self], &[("axis", &axis), ("index", &index)], out, back)
    }

    /// A range along one axis: `slice(1, 2..5)` is Python's `x[:, 2:5]`.
    #[doc(alias = "narrow")]
    #[track_caller]
    pub fn slice(&self, axis: impl Int, range: impl Span) -> Self {
        self.slice_step(axis, range, 1)
    }

    /// Every `step`th element of a range: `slice_step(0, 1.., 2)` is Python's `x[1::2]`.
    #[track_caller]
    pub fn slice_step(&self, axis: impl Int, range: impl Span, step: usize) -> Self {
        let axis = resolve_axis("slice", axis, self.shape());
        let range = range.within(self.shape()[axis]);
        let (out, saved) = (self.array().slice_step(axis, range.clone(), step), range.clone());
        let part = move |x: &Array<T>| x.slice_step(axis, saved.clone(), step);
        let back = BackFuncs::unary(move |grad_out, _, x| part_back(grad_out, x, &part));
        wrap_forward_fn(
            "slice",
            [self],
            &[("axis", &axis), ("range", &range), ("step", &step)],
            out,
            back,
        )
    }

    /// Cuts `axis` into pieces of `size`. The last may be shorter.
    #[doc(alias = "chunk")]
    #[track_caller]
    pub fn split(&self, axis: impl Int, size: usize) -> Vec<Self> {
        let mut pieces = Vec::new();
        for range in self.array().split_ranges(axis, size) {
            pieces.push(self.slice(axis, range));
        }
        pieces
    }
}

/// The gradient goes to the part of `x` that was taken, and the rest gets zero.
fn part_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    part: impl Fn(&Array<T>) -> Array<T>,
) -> Array<T> {
    let mut grad = x.zeros_like();
    grad.assign(part, grad_out);
    grad
}
