//! Elementwise maths.
//!
//! For `out = f(x)`, `grad_out` is ∂loss/∂out, in the shape of `out`. A backward function returns
//! ∂loss/∂x, in the shape of `x`; here, that is `grad_out` times the slope at each element.
//! The `impl Tensor` blocks hand these functions to the engine: skip them until you have read it.

use super::common::*;
use crate::number::sign;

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
        unary("log", self, self.array().log(), log_back)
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
        unary("exp", self, self.array().exp(), exp_back)
    }
}

/// d/dx eˣ = eˣ, which the forward pass has already computed.
fn exp_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out * out
}

impl<T: Float> Tensor<T> {
    /// The absolute value of each element. Its slope at 0 is taken to be 0.
    #[track_caller]
    pub fn abs(&self) -> Self {
        unary("abs", self, self.array().abs(), abs_back)
    }
}

/// d/dx |x| is the sign of x.
fn abs_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out.zip(x, |grad, x| grad * sign(x))
}

impl<T: Float> Tensor<T> {
    /// The sine of each element.
    #[track_caller]
    pub fn sin(&self) -> Self {
        unary("sin", self, self.array().sin(), sin_back)
    }
}

/// d/dx sin x = cos x.
fn sin_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    x.cos() * grad_out
}

impl<T: Float> Tensor<T> {
    /// The cosine of each element.
    #[track_caller]
    pub fn cos(&self) -> Self {
        unary("cos", self, self.array().cos(), cos_back)
    }
}

/// d/dx cos x = −sin x.
fn cos_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    -x.sin() * grad_out
}
