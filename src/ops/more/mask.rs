//! Ops that replace some elements. The gradient passes only to those that were kept.

use super::common::*;
use crate::autograd::Role;

impl<T: Float> Tensor<T> {
    /// Moves each element into the range from `min` to `max`.
    ///
    /// # Panics
    /// If `min` is above `max`, or either is NaN.
    #[doc(alias = "clip")]
    #[track_caller]
    pub fn clamp(&self, min: f64, max: f64) -> Self {
        // The gradient passes where the element was not moved.
        unary(Op::Clamp { min, max }, self, self.array().clamp(min, max), |grad_out, out, x| {
            grad_out.masked_fill(&x.ne(out), T::ZERO)
        })
    }

    /// This tensor where `mask` is true, and `other` elsewhere. All three broadcast.
    /// `where` is a keyword in Rust, hence the underscore.
    #[doc(alias = "where")]
    #[track_caller]
    pub fn where_(&self, mask: &Array<bool>, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().where_(mask, other.array());
        let (not_x, not_y) = (!mask, mask.clone());
        let back = BackFuncs::binary(
            move |grad_out, _, x, _| masked_fill_back(grad_out, x, &not_x),
            move |grad_out, _, _, y| masked_fill_back(grad_out, y, &not_y),
        );
        wrap(Op::Where(mask.clone().into()), [self, &other], out, back)
    }

    /// This tensor with `value` wherever `mask` is true. The two broadcast.
    #[track_caller]
    pub fn masked_fill(&self, mask: &Array<bool>, value: f64) -> Self {
        let (out, saved) = (self.array().masked_fill(mask, T::from_f64(value)), mask.clone());
        let mut back =
            BackFuncs::unary(move |grad_out, _, x| masked_fill_back(grad_out, x, &saved));
        back.extras.role = Role::Mask;
        wrap(Op::MaskedFill(mask.clone().into(), value), [self], out, back)
    }

    /// The lower triangle of each matrix; see [`Array::tril`].
    #[track_caller]
    pub fn tril(&self, diagonal: isize) -> Self {
        let out = self.array().tril(diagonal);
        unary(Op::Tril(diagonal), self, out, move |grad_out, _, _| grad_out.tril(diagonal))
    }

    /// The upper triangle of each matrix; see [`Array::triu`].
    #[track_caller]
    pub fn triu(&self, diagonal: isize) -> Self {
        let out = self.array().triu(diagonal);
        unary(Op::Triu(diagonal), self, out, move |grad_out, _, _| grad_out.triu(diagonal))
    }
}

/// An element that was replaced had no effect on the result.
fn masked_fill_back<T: Float>(
    grad_out: &Array<T>,
    x: &Array<T>,
    replaced: &Array<bool>,
) -> Array<T> {
    unbroadcast(&grad_out.masked_fill(replaced, T::ZERO), x.shape())
}
