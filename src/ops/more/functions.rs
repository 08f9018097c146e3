//! More functions of one number, each beside its slope.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::common::*;
use crate::number::sign;

impl<T: Float> Tensor<T> {
    /// The absolute value of each element. Its slope at 0 is taken to be 0.
    #[track_caller]
    pub fn abs(&self) -> Self {
        // d/dx |x| is the sign of x.
        unary(Op::Abs, self, self.array().abs(), |grad_out, _, x| {
            grad_out.zip(x, |grad, x| grad * sign(x))
        })
    }

    /// The sine of each element.
    #[track_caller]
    pub fn sin(&self) -> Self {
        // d/dx sin x = cos x.
        unary(Op::Sin, self, self.array().sin(), |grad_out, _, x| x.cos() * grad_out)
    }

    /// The cosine of each element.
    #[track_caller]
    pub fn cos(&self) -> Self {
        // d/dx cos x = −sin x.
        unary(Op::Cos, self, self.array().cos(), |grad_out, _, x| -x.sin() * grad_out)
    }

    /// The error function of each element: 2/√π times the area under e^(−t²) from 0 to x.
    #[track_caller]
    pub fn erf(&self) -> Self {
        // An area grows at the height of its curve: d/dx erf x = 2/√π·e^(−x²).
        unary(Op::Erf, self, self.array().erf(), |grad_out, _, x| {
            (-x * x).exp() * FRAC_2_SQRT_PI * grad_out
        })
    }

    /// ln(1 + x) for each element, accurate even where 1 + x would round to 1.
    #[doc(alias = "ln_1p")]
    #[track_caller]
    pub fn log1p(&self) -> Self {
        // d/dx ln(1 + x) = 1 / (1 + x).
        unary(Op::Log1p, self, self.array().log1p(), |grad_out, _, x| grad_out / (x + 1.0))
    }
}
