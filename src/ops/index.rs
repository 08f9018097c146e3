//! Step 9: indexing by integers and by arrays of them.

use std::sync::Arc;

use super::common::*;
use crate::array::{Indices, Picks};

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
        let picks = Arc::new(Picks::getitem(self.shape(), &indices.each()));
        self.pick(Op::Getitem(picks.clone()), picks)
    }

    #[track_caller]
    pub(crate) fn pick(&self, op: Op, picks: Arc<Picks>) -> Self {
        let out = self.array().pick(&picks);
        let back = BackFuncs::for_part(move |grad, grad_out| getitem_back(grad, grad_out, &picks));
        wrap(op, [self], out, back)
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
