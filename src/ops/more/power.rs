//! Roots and powers.

use super::common::*;
use crate::number::{pow_slope0, pow_slope1};

impl<T: Float> Tensor<T> {
    /// The square root of each element.
    #[track_caller]
    pub fn sqrt(&self) -> Self {
        // d/dx √x = 1 / (2√x).
        unary(Op::Sqrt, self, self.array().sqrt(), |grad_out, out, _| {
            grad_out.zip(out, |grad, root| grad / (root + root))
        })
    }

    /// Each element to the power of a constant.
    #[track_caller]
    pub fn powf(&self, exponent: f64) -> Self {
        let out = self.array().powf(exponent);
        // d/dx xⁿ = n·xⁿ⁻¹. For n = 0 that would be 0·∞ at x = 0, but x⁰ is constant.
        unary(Op::Powf(exponent), self, out, move |grad_out, _, x| {
            if exponent == 0.0 {
                x.zeros_like()
            } else {
                x.powf(exponent - 1.0) * exponent * grad_out
            }
        })
    }

    /// Each element to the power of its partner in `exponent`, with broadcasting.
    #[track_caller]
    pub fn pow(&self, exponent: impl Operand<Self>) -> Self {
        let exponent = exponent.operand();
        let out = self.array().pow(exponent.array());
        // ∂/∂x xʸ = y·xʸ⁻¹, and ∂/∂y xʸ = xʸ·ln x.
        let back = BackFuncs::binary(
            |grad_out, _, x, y| unbroadcast(&(x.zip(y, pow_slope0) * grad_out), x.shape()),
            |grad_out, _, x, y| unbroadcast(&(x.zip(y, pow_slope1) * grad_out), y.shape()),
        );
        wrap(Op::Pow, [self, &exponent], out, back)
    }
}
