//! The arithmetic that arrays and backward functions ask of a number.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::element::Cast;
use crate::kernel::math;

/// `f32`, `f64`, or a [`Dual`](crate::Dual) of either. Other crates cannot add more.
///
/// Write a function for any `T: Float`, and it runs in f32 for training, in f64 for
/// [`gradcheck`](crate::inspect::gradcheck), and on dual numbers for second derivatives.
pub trait Float:
    Cast
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// The smallest positive number that is not subnormal.
    const MIN_POSITIVE: Self;

    /// The constant nearest to `x`.
    fn from_f64(x: f64) -> Self;
    /// The value as an f64. This drops a dual number's derivative, so a backward function must
    /// not compute with the result.
    fn to_f64(self) -> f64;

    /// eˣ.
    fn exp(self) -> Self;
    /// The natural logarithm.
    fn ln(self) -> Self;
    /// ln(1 + x), accurate for x near 0.
    fn ln_1p(self) -> Self;
    /// The square root.
    fn sqrt(self) -> Self;
    /// The absolute value.
    fn abs(self) -> Self;
    /// The sine, of radians.
    fn sin(self) -> Self;
    /// The cosine, of radians.
    fn cos(self) -> Self;
    /// The hyperbolic tangent.
    fn tanh(self) -> Self;
    /// x to the power of `exponent`.
    fn powf(self, exponent: Self) -> Self;
    /// Whether this is NaN.
    fn is_nan(self) -> bool;
    /// Whether this is neither NaN nor infinite.
    fn is_finite(self) -> bool;

    /// 1 / (1 + e⁻ˣ). For negative x it is eˣ / (1 + eˣ), so that nothing overflows.
    #[inline(always)]
    fn sigmoid(self) -> Self {
        let negative = self < Self::ZERO;
        let small = (if negative { self } else { -self }).exp();
        (if negative { small } else { Self::ONE }) / (Self::ONE + small)
    }
}

macro_rules! float {
    ($float:ident: $($name:ident($($arg:ident)?) -> $out:ty = $function:path;)*) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;

            #[inline(always)]
            fn from_f64(x: f64) -> Self {
                x as Self
            }
            $(#[inline(always)]
            fn $name(self $(, $arg: Self)?) -> $out {
                $function(self $(, $arg)?)
            })*
        }
    };
    ($float:ident, $exp:path, $tanh:path) => {
        float! { $float:
            to_f64() -> f64 = f64::from;
            exp() -> Self = $exp;
            ln() -> Self = $float::ln;
            ln_1p() -> Self = $float::ln_1p;
            sqrt() -> Self = $float::sqrt;
            abs() -> Self = $float::abs;
            sin() -> Self = $float::sin;
            cos() -> Self = $float::cos;
            tanh() -> Self = $tanh;
            powf(exponent) -> Self = $float::powf;
            is_nan() -> bool = $float::is_nan;
            is_finite() -> bool = $float::is_finite;
        }
    };
}
float!(f32, math::exp, math::tanh);
float!(f64, f64::exp, f64::tanh);

/// d/dx |x|: −1 or 1, and 0 at 0.
#[inline(always)]
pub fn sign<T: Float>(x: T) -> T {
    let step = |holds: bool| if holds { T::ONE } else { T::ZERO };
    step(x > T::ZERO) - step(x < T::ZERO)
}

/// ∂/∂a aᵇ = b·aᵇ⁻¹. At a = b = 0 that is 0·∞, but a⁰ is constant, so the slope is 0.
pub fn pow_slope0<T: Float>(a: T, b: T) -> T {
    let power = a.powf(b - T::ONE);
    if b == T::ZERO && !power.is_finite() { T::ZERO } else { b * power }
}

/// ∂/∂b aᵇ = aᵇ·ln a. At a = 0 that is 0·∞, but 0ᵇ is constant for b > 0, so the slope is 0.
pub fn pow_slope1<T: Float>(a: T, b: T) -> T {
    if a == T::ZERO && b >= T::ZERO { T::ZERO } else { a.powf(b) * a.ln() }
}
