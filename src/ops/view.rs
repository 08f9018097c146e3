//! Step 9: ops that move elements without changing them. Backward moves each gradient back again.

use super::common::*;
use crate::array::{Dims, resolve_permutation};

impl<T: Float> Tensor<T> {
    /// The same elements under a new shape, in which one size may be `-1`.
    #[doc(alias = "view")]
    #[track_caller]
    pub fn reshape(&self, shape: impl Ints) -> Self {
        unary(Op::Reshape("reshape"), self, self.array().reshape(shape), reshape_back)
    }
}

/// The elements kept their order, so their gradients need only the old shape.
pub(super) fn reshape_back<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
) -> Array<T> {
    grad_out.reshape(x.shape())
}

impl<T: Float> Tensor<T> {
    /// Reorders the axes: axis `i` of the result is axis `axes[i]` of this tensor.
    #[track_caller]
    pub fn permute(&self, axes: impl Ints) -> Self {
        self.permute_to(resolve_permutation(&axes.ints(), self.shape()))
    }

    #[track_caller]
    pub(super) fn permute_to(&self, axes: Dims) -> Self {
        let out = self.array().permute_to(&axes);
        unary(Op::Permute(axes.clone()), self, out, move |grad_out, _, _| {
            permute_back(grad_out, &axes)
        })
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
        unary(Op::Expand, self, self.array().expand(shape), expand_back)
    }
}

/// Expanding is broadcasting and nothing else.
fn expand_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    unbroadcast(grad_out, x.shape())
}
