//! Sorting is a `gather` in the right order, so each gradient goes back to where its value was.

use super::common::*;
use crate::array::resolve_axis;

impl<T: Float> Tensor<T> {
    /// The values in order along `axis`, and the index that each came from; see [`Array::sort`].
    #[track_caller]
    pub fn sort(&self, axis: impl Int, descending: bool) -> (Self, Array<usize>) {
        let order = self.argsort(resolve_axis("sort", axis, self.shape()), descending);
        (self.gather(axis, &order), order)
    }

    /// The indices of [`sort`](Self::sort) alone. An index has no gradient.
    #[track_caller]
    pub fn argsort(&self, axis: impl Int, descending: bool) -> Array<usize> {
        self.array().argsort(axis, descending)
    }

    /// The `k` largest values along `axis`, largest first, and the index that each came from.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let (values, indices) = Tensor::new([6.0, 5.0, 7.0]).topk(2, -1);
    /// assert_eq!((values.to_vec(), indices.to_vec()), (vec![7.0, 6.0], vec![2, 0]));
    /// ```
    #[track_caller]
    pub fn topk(&self, k: usize, axis: impl Int) -> (Self, Array<usize>) {
        let order = self.array().topk_indices(k, axis.int());
        (self.gather(axis, &order), order)
    }
}
