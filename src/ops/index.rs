//! Indexing by integers and by arrays of them.

use std::sync::Arc;

use super::common::*;
use crate::array::{Index, Indices, Picks, resolve_axis};

impl<T: Float> Tensor<T> {
    /// Python's `x[i, j, …]`; see [`Array::getitem`].
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let x = Tensor::new([5.0, 6.0, 7.0]).requires_grad();
    /// x.getitem(Array::from([2, 0, 2])).sum().backward();
    /// assert_eq!(x.grad().unwrap().to_vec(), [1.0, 0.0, 2.0]);
    /// ```
    #[doc(alias = "index")]
    #[track_caller]
    pub fn getitem(&self, indices: impl Indices) -> Self {
        self.pick("getitem", &[], Picks::getitem(self.shape(), &indices.each()).into())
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
        self.pick(
            "take",
            &[("axis", &axis.int())],
            Picks::take(self.shape(), axis.int(), &index).into(),
        )
    }

    /// One element for each in `index`. For `axis` 1, `out[i, j] = self[i, index[i, j]]`.
    #[track_caller]
    pub fn gather(&self, axis: impl Int, index: &Array<usize>) -> Self {
        let picks = Picks::gather("gather", self.shape(), axis.int(), index);
        self.pick("gather", &[("axis", &axis.int())], picks.into())
    }

    #[track_caller]
    pub(crate) fn pick(&self, func: &'static str, kwargs: Kwargs, picks: Arc<Picks>) -> Self {
        let (out, saved) = (self.array().pick(&picks), picks.clone());
        let back = BackFuncs::for_part(move |grad, grad_out| getitem_back(grad, grad_out, &saved));
        wrap_forward_fn(func, [self], kwargs, out, back.marked(picks))
    }

    /// Reverses `axis`.
    #[track_caller]
    pub fn flip(&self, axis: impl Int) -> Self {
        let axis = resolve_axis("flip", axis, self.shape());
        let back = BackFuncs::unary(move |grad_out, _, _| grad_out.flip(axis));
        let back = back.marked(axis);
        wrap_forward_fn("flip", [self], &[("axis", &axis)], self.array().flip(axis), back)
    }
}

/// Each gradient goes back to the element of `grad` that was picked. One that was picked twice was
/// used twice, so the gradients must add, not overwrite.
pub fn getitem_back<T: Float>(grad: &mut Array<T>, grad_out: &Array<T>, picks: &Picks) {
    let totals = grad.as_mut_slice();
    for (position, incoming) in picks.positions().zip(grad_out.to_vec()) {
        totals[position] = totals[position] + incoming;
    }
}
