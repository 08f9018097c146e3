//! Step 9: ReLU, the simplest bend to put between a network's linear layers.

use super::common::*;

impl<T: Float> Tensor<T> {
    /// Replaces negative elements with zero. Its slope at 0 is taken to be 0.
    #[track_caller]
    pub fn relu(&self) -> Self {
        unary(Op::Relu, self, self.array().relu(), relu_back)
    }
}

/// The gradient passes where the input did: `out` is above 0 exactly where x is.
fn relu_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out.zip(out, |grad, out| if out <= T::ZERO { T::ZERO } else { grad })
}
