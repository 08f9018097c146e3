//! Roots and powers.

use super::common::*;
use crate::number::{pow_slope0, pow_slope1};

impl<T: Float> Tensor<T> {
    /// The square root of each element.
    #[track_caller]
    pub fn sqrt(&self) -> Self {
        unary(Op::Sqrt, self, self.array().sqrt(), sqrt_back)
    }
}

/// d/dx √x = 1 / (2√x).
fn sqrt_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out.zip(out, |grad, root| grad / (root + root))
}

impl<T: Float> Tensor<T> {
    /// Each element to the power of a constant.
    #[track_caller]
    pub fn powf(&self, exponent: f64) -> Self {
        let out = self.array().powf(exponent);
        unary(Op::Powf(exponent), self, out, move |grad_out, _, x| powf_back(grad_out, x, exponent))
    }
}

/// d/dx xⁿ = n·xⁿ⁻¹. For n = 0 that would be 0·∞ at x = 0, but x⁰ is constant.
fn powf_back<T: Float>(grad_out: &Array<T>, x: &Array<T>, exponent: f64) -> Array<T> {
    if exponent == 0.0 { x.zeros_like() } else { x.powf(exponent - 1.0) * exponent * grad_out }
}

impl<T: Float> Tensor<T> {
    /// Each element to the power of its partner in `exponent`, with broadcasting.
    #[track_caller]
    pub fn pow(&self, exponent: impl Operand<Self>) -> Self {
        let exponent = exponent.operand();
        let out = self.array().pow(exponent.array());
        binary(Op::Pow, self, &exponent, out, pow_back0, pow_back1)
    }
}

/// ∂/∂x xʸ = y·xʸ⁻¹.
fn pow_back0<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    unbroadcast(&(x.zip(y, pow_slope0) * grad_out), x.shape())
}

/// ∂/∂y xʸ = xʸ·ln x.
fn pow_back1<T: Float>(
    grad_out: &Array<T>,
    _out: &Array<T>,
    x: &Array<T>,
    y: &Array<T>,
) -> Array<T> {
    unbroadcast(&(x.zip(y, pow_slope1) * grad_out), y.shape())
}
