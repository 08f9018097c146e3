//! Ops that move elements without changing them. Backward moves each gradient back again.

use super::common::*;
use crate::array::{Dims, resolve_axis, resolve_permutation};

impl<T: Float> Tensor<T> {
    /// The same elements under a new shape, in which one size may be `-1`.
    #[doc(alias = "view")]
    #[track_caller]
    pub fn reshape(&self, shape: impl Ints) -> Self {
        unary("reshape", self, self.array().reshape(shape), reshape_back)
    }

    /// Merges the axes from `start` to `end`, both included, into one.
    #[track_caller]
    pub fn flatten(&self, start: impl Int, end: impl Int) -> Self {
        unary("flatten", self, self.array().flatten(start, end), reshape_back)
    }

    /// Inserts an axis of size 1, which is `axis` of the result.
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Int) -> Self {
        unary("unsqueeze", self, self.array().unsqueeze(axis), reshape_back)
    }

    /// Removes `axis` if its size is 1, and otherwise changes nothing.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Int) -> Self {
        unary("squeeze", self, self.array().squeeze(axis), reshape_back)
    }

    /// The same elements in row-major order with no gaps. No op needs this of its arguments.
    #[track_caller]
    pub fn contiguous(&self) -> Self {
        unary("contiguous", self, self.array().contiguous(), reshape_back)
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
        self.permute_to(resolve_permutation(&axes.ints(), self.shape()))
    }

    #[track_caller]
    fn permute_to(&self, axes: Dims) -> Self {
        let (out, saved) = (self.array().permute_to(&axes), axes.clone());
        let back = BackFuncs::unary(move |grad_out, _, _| permute_back(grad_out, &saved));
        wrap_forward_fn("permute", [self], &[("axes", &axes)], out, back.marked(axes.clone()))
    }

    /// Swaps two axes.
    #[track_caller]
    pub fn transpose(&self, a: impl Int, b: impl Int) -> Self {
        let a = resolve_axis("transpose", a, self.shape());
        let b = resolve_axis("transpose", b, self.shape());
        let mut axes: Dims = (0..self.ndim()).collect();
        axes.swap(a, b);
        self.permute_to(axes)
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
    grad_out.permute(&inverse[..])
}

impl<T: Float> Tensor<T> {
    /// Broadcasts to `shape`, without copying. A size of `-1` leaves its axis as it is.
    #[doc(alias = "broadcast_to")]
    #[track_caller]
    pub fn expand(&self, shape: impl Ints) -> Self {
        unary("expand", self, self.array().expand(shape), expand_back)
    }
}

/// Expanding is broadcasting and nothing else.
fn expand_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    unbroadcast(grad_out, x.shape())
}
