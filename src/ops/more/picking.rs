//! Other ways to say which elements to take.

use std::sync::Arc;

use super::common::*;
use crate::array::{Index, Picks, resolve_axis};

impl<T: Float> Tensor<T> {
    /// Fixes `axis` at `index`, and removes it: `select(1, 2)` is Python's `x[:, 2]`.
    #[track_caller]
    pub fn select(&self, axis: impl Int, index: impl Int) -> Self {
        self.select_at(axis.int(), index.int())
    }

    #[track_caller]
    fn select_at(&self, axis: i128, index: i128) -> Self {
        let out = self.array().select(axis, index);
        let back = BackFuncs::for_part(move |grad, grad_out| {
            grad.zip_part_(|grad| grad.select(axis, index), grad_out, T::add);
        });
        wrap(Op::Select { axis, index }, [self], out, back)
    }

    /// One element, as a plain number, given an index for every axis.
    #[track_caller]
    pub fn get(&self, index: impl Ints) -> T {
        self.array().get(index)
    }

    /// NumPy's `take`: picks along `axis`, which is replaced by the shape of `index`.
    #[doc(alias = "index_select")]
    #[track_caller]
    pub fn take(&self, axis: impl Int, index: impl Index) -> Self {
        let picks = Arc::new(Picks::take(self.shape(), axis.int(), &index));
        self.pick(Op::PickAlong("take", axis.int(), picks.clone()), picks)
    }

    /// One element for each in `index`. For `axis` 1, `out[i, j] = self[i, index[i, j]]`.
    #[track_caller]
    pub fn gather(&self, axis: impl Int, index: &Array<usize>) -> Self {
        let picks = Arc::new(Picks::gather("gather", self.shape(), axis.int(), index));
        self.pick(Op::PickAlong("gather", axis.int(), picks.clone()), picks)
    }

    /// Reverses `axis`.
    #[track_caller]
    pub fn flip(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("flip", axis, self.shape());
        unary(Op::Flip(axis), self, self.array().flip(axis), move |grad_out, _, _| {
            grad_out.flip(axis)
        })
    }

    /// Cuts `axis` into pieces of `size`. The last may be shorter.
    #[track_caller]
    pub fn split(&self, axis: impl Int, size: usize) -> Vec<Self> {
        let mut pieces = Vec::new();
        for range in self.array().split_ranges(axis, size) {
            pieces.push(self.slice(axis, range));
        }
        pieces
    }
}
