//! The arithmetic that arrays and backward functions ask of a number.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::number::Cast;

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
    /// Whether this carries a derivative along with its value.
    #[doc(hidden)]
    const IS_DUAL: bool = false;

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
    fn is_nan(self) -> bool {
        self.to_f64().is_nan()
    }
    /// Whether this is neither NaN nor infinite.
    fn is_finite(self) -> bool {
        self.to_f64().is_finite()
    }

    /// 1 / (1 + e⁻ˣ). For negative x it is eˣ / (1 + eˣ), so that nothing overflows.
    fn sigmoid(self) -> Self {
        let negative = self < Self::ZERO;
        let small = (if negative { self } else { -self }).exp();
        (if negative { small } else { Self::ONE }) / (Self::ONE + small)
    }
}

/// Each method that is named only calls the float's own method of that name.
macro_rules! float {
    ($float:ident: $($name:ident)*) => {
        impl Float for $float {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const MIN_POSITIVE: Self = $float::MIN_POSITIVE;

            #[inline]
            fn from_f64(x: f64) -> Self {
                x as Self
            }
            #[inline]
            fn to_f64(self) -> f64 {
                self.into()
            }
            fn powf(self, exponent: Self) -> Self {
                $float::powf(self, exponent)
            }
            $(#[inline]
            fn $name(self) -> Self {
                $float::$name(self)
            })*
        }
    };
}
float!(f32: exp ln ln_1p sqrt abs sin cos tanh);
float!(f64: exp ln ln_1p sqrt abs sin cos tanh);

/// d/dx |x|: −1 or 1, and 0 at 0.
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
