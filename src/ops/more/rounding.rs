//! Staircases. One is flat between its jumps, and we take its slope to be 0 at those too.

use super::common::*;

impl<T: Float> Tensor<T> {
    /// Rounds each element down to a whole number. The gradient is 0.
    #[track_caller]
    pub fn floor(&self) -> Self {
        unary(Op::Staircase("floor"), self, self.array().floor(), |_, _, x| x.zeros_like())
    }

    /// Rounds each element to the nearest whole number, and a tie to the even one. The gradient
    /// is 0. To train through it, use the *straight-through estimator*, `x + (x.round() - x).detach()`.
    #[track_caller]
    pub fn round(&self) -> Self {
        unary(Op::Staircase("round"), self, self.array().round(), |_, _, x| x.zeros_like())
    }

    /// −1 for each negative element, 1 for each positive one, and otherwise 0. The gradient is 0.
    #[track_caller]
    pub fn sign(&self) -> Self {
        unary(Op::Staircase("sign"), self, self.array().sign(), |_, _, x| x.zeros_like())
    }
}
