//! Step 9: the larger of two. The gradient goes to whichever side was chosen.

use super::common::*;

impl<T: Float> Tensor<T> {
    /// The larger of each pair, with broadcasting. A tie splits the gradient evenly.
    #[track_caller]
    pub fn maximum(&self, other: impl Operand<Self>) -> Self {
        let other = other.operand();
        let out = self.array().maximum(other.array());
        binary(Op::Maximum, self, &other, out, maximum_back0, maximum_back1)
    }
}

/// x gets all of the gradient where it won, half where it tied, and none where it lost.
pub(super) fn maximum_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    // `a.where_(mask, b)` is a where the mask is true, and b elsewhere.
    let halved_at_ties = (grad_out / 2.0).where_(&x.eq(y), grad_out);
    // `masked_fill` puts 0 where its mask is true. To multiply by 0 would turn an ∞ into NaN.
    unbroadcast(&halved_at_ties.masked_fill(&x.lt(y), T::ZERO), x.shape())
}

/// The maximum is symmetric in x and y.
pub(super) fn maximum_back1<T: Float>(
    grad_out: &Array<T>,
    out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    maximum_back0(grad_out, out, y, x)
}
