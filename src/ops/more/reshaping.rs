//! Short ways to write a `reshape` or a `permute`.

use super::common::*;
use crate::array::{Dims, resolve_axis};
use crate::ops::view::reshape_back;

impl<T: Float> Tensor<T> {
    /// Merges the axes from `start` to `end`, both included, into one.
    #[track_caller]
    pub fn flatten(&self, start: impl Int, end: impl Int) -> Self {
        unary(Op::Reshape("flatten"), self, self.array().flatten(start, end), reshape_back)
    }

    /// Inserts an axis of size 1, which is `axis` of the result.
    #[track_caller]
    pub fn unsqueeze(&self, axis: impl Int) -> Self {
        unary(Op::Reshape("unsqueeze"), self, self.array().unsqueeze(axis), reshape_back)
    }

    /// Removes `axis` if its size is 1, and otherwise changes nothing.
    #[track_caller]
    pub fn squeeze(&self, axis: impl Int) -> Self {
        unary(Op::Reshape("squeeze"), self, self.array().squeeze(axis), reshape_back)
    }

    /// The same elements in row-major order with no gaps. No op needs this of its arguments.
    #[track_caller]
    pub fn contiguous(&self) -> Self {
        unary(Op::Reshape("contiguous"), self, self.array().contiguous(), reshape_back)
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
