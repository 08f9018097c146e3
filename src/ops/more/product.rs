//! The product of many factors.

use super::common::*;
use crate::array::Reduction;
use crate::ops::view::permute_back;

impl<T: Float> Tensor<T> {
    /// The product of all elements, as a 0-d tensor.
    #[track_caller]
    pub fn prod(&self) -> Self {
        self.prod_over(..)
    }

    /// The products along `axes`.
    #[track_caller]
    pub fn prod_over(&self, axes: impl Axes) -> Self {
        let axes = axes.resolve("prod", self.shape());
        let out = self.array().prod_over(&axes);
        unary(Op::Prod(axes.clone()), self, out, move |grad_out, _, x| {
            prod_back(grad_out, x, &axes)
        })
    }
}

/// A factor's slope is the product of the others. `out / x` would fail at a zero, so multiply
/// everything before the factor by everything after it.
fn prod_back<T: Float>(grad_out: &Array<T>, x: &Array<T>, axes: &Reduction) -> Array<T> {
    let order = axes.reduced_last(x.ndim());
    let moved = x.permute(&order[..]);
    let rows = moved.reshape([grad_out.len(), axes.count(x.shape())]);
    let others = rows.map_rows(1, |row, others: &mut [T]| {
        let (mut before, mut after) = (T::ONE, T::ONE);
        for (other, &factor) in others.iter_mut().zip(row) {
            (*other, before) = (before, before * factor);
        }
        for (other, &factor) in others.iter_mut().zip(row).rev() {
            (*other, after) = (*other * after, after * factor);
        }
    });
    let grad_out = grad_out.reshape(&axes.kept_shape(x.shape())[..]);
    permute_back(&others.reshape(moved.shape()), &order) * grad_out
}
