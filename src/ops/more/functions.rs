//! More functions of one number, each beside its slope.

use std::f64::consts::FRAC_2_SQRT_PI;

use super::common::*;
use crate::number::sign;

impl<T: Float> Tensor<T> {
    /// The absolute value of each element. Its slope at 0 is taken to be 0.
    #[track_caller]
    pub fn abs(&self) -> Self {
        unary(Op::Abs, self, self.array().abs(), abs_back)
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
        unary(Op::Sin, self, self.array().sin(), sin_back)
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
        unary(Op::Cos, self, self.array().cos(), cos_back)
    }
}

/// d/dx cos x = −sin x.
fn cos_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    -x.sin() * grad_out
}

impl<T: Float> Tensor<T> {
    /// The error function of each element: 2/√π times the area under e^(−t²) from 0 to x.
    #[track_caller]
    pub fn erf(&self) -> Self {
        unary(Op::Erf, self, self.array().erf(), erf_back)
    }
}

/// An area grows at the height of its curve: d/dx erf x = 2/√π·e^(−x²).
fn erf_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    (-x * x).exp() * FRAC_2_SQRT_PI * grad_out
}

impl<T: Float> Tensor<T> {
    /// ln(1 + x) for each element, accurate even where 1 + x would round to 1.
    #[doc(alias = "ln_1p")]
    #[track_caller]
    pub fn log1p(&self) -> Self {
        unary(Op::Log1p, self, self.array().log1p(), log1p_back)
    }
}

/// d/dx ln(1 + x) = 1 / (1 + x).
fn log1p_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out / (x + 1.0)
}
