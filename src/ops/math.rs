//! Steps 1 and 9: the logarithm and the exponential.
//!
//! For `out = f(x)`, `grad_out` is ∂loss/∂out, in the shape of `out`. A backward function returns
//! ∂loss/∂x, in the shape of `x`; here, that is `grad_out` times the slope at each element.
//! Whatever takes a `Tensor`, here and in the other files, hands them to the engine: leave that
//! until step 7.

use super::common::*;

impl<T: Float> Tensor<T> {
    /// The natural logarithm of each element.
    ///
    /// ```
    /// # use ndgrad::prelude::*;
    /// let x = Tensor::new([2.0, 8.0]).requires_grad();
    /// x.log().sum().backward();
    /// assert_eq!(x.grad().unwrap().to_vec(), [0.5, 0.125]);
    /// ```
    #[doc(alias = "ln")]
    #[track_caller]
    pub fn log(&self) -> Self {
        unary(Op::Log, self, self.array().log(), log_back)
    }
}

/// The gradient of `x` in `out = x.log()`: d/dx ln x = 1/x.
pub fn log_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out / x
}

impl<T: Float> Tensor<T> {
    /// e to the power of each element.
    #[track_caller]
    pub fn exp(&self) -> Self {
        unary(Op::Exp, self, self.array().exp(), exp_back)
    }
}

/// d/dx eˣ = eˣ, which the forward pass has already computed.
fn exp_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out * out
}
