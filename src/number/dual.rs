//! Dual numbers: a value that carries its own derivative. This is forward-mode differentiation.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::number::{Cast, Element, Float, Number, pow_slope0, pow_slope1, sign};

/// The number `value + tangent·ε`, where ε² = 0.
///
/// Taylor's series then stops after one term, f(x + tε) = f(x) + f′(x)·tε, so any computation on
/// duals also computes a derivative. Comparisons look at the value alone, so a program takes the
/// same branches as it would on plain numbers.
///
/// ```
/// # use ndgrad::prelude::*;
/// let x = Dual::new(3.0, 1.0);
/// assert_eq!((x * x).tangent, 6.0);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Dual<T = f32> {
    /// The ordinary value.
    pub value: T,
    /// How fast the value changes as the inputs move along their tangents.
    pub tangent: T,
}

impl<T: Float> Dual<T> {
    /// `value + tangent·ε`.
    pub const fn new(value: T, tangent: T) -> Self {
        Self { value, tangent }
    }

    /// A number that does not change.
    pub const fn constant(value: T) -> Self {
        Self::new(value, T::ZERO)
    }

    /// The chain rule: f(self), given f and f′ at the value.
    fn chain(self, value: T, slope: T) -> Self {
        Self::new(value, self.tangent_times(slope))
    }

    /// A constant contributes nothing, even where the slope is infinite and 0·∞ would be NaN.
    fn tangent_times(self, slope: T) -> T {
        let constant = self.tangent == T::ZERO && !slope.is_finite();
        if constant { T::ZERO } else { self.tangent * slope }
    }
}

impl<T: Float> Add for Dual<T> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self::new(self.value + other.value, self.tangent + other.tangent)
    }
}

impl<T: Float> Sub for Dual<T> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self::new(self.value - other.value, self.tangent - other.tangent)
    }
}

impl<T: Float> Mul for Dual<T> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let tangent = self.tangent_times(other.value) + other.tangent_times(self.value);
        Self::new(self.value * other.value, tangent)
    }
}

impl<T: Float> Div for Dual<T> {
    type Output = Self;
    fn div(self, other: Self) -> Self {
        let value = self.value / other.value;
        Self::new(value, (self.tangent - other.tangent_times(value)) / other.value)
    }
}

impl<T: Float> Neg for Dual<T> {
    type Output = Self;
    fn neg(self) -> Self {
        Self::new(-self.value, -self.tangent)
    }
}

impl<T: Float> Float for Dual<T> {
    const ZERO: Self = Self::constant(T::ZERO);
    const ONE: Self = Self::constant(T::ONE);
    const MIN_POSITIVE: Self = Self::constant(T::MIN_POSITIVE);
    const IS_DUAL: bool = true;

    fn from_f64(x: f64) -> Self {
        Self::constant(T::from_f64(x))
    }
    fn to_f64(self) -> f64 {
        self.value.to_f64()
    }
    fn exp(self) -> Self {
        let y = self.value.exp();
        self.chain(y, y)
    }
    fn ln(self) -> Self {
        self.chain(self.value.ln(), T::ONE / self.value)
    }
    fn ln_1p(self) -> Self {
        self.chain(self.value.ln_1p(), T::ONE / (T::ONE + self.value))
    }
    fn sqrt(self) -> Self {
        let y = self.value.sqrt();
        self.chain(y, T::ONE / (y + y))
    }
    fn abs(self) -> Self {
        self.chain(self.value.abs(), sign(self.value))
    }
    fn sin(self) -> Self {
        self.chain(self.value.sin(), self.value.cos())
    }
    fn cos(self) -> Self {
        self.chain(self.value.cos(), -self.value.sin())
    }
    fn tanh(self) -> Self {
        let y = self.value.tanh();
        self.chain(y, T::ONE - y * y)
    }
    fn powf(self, exponent: Self) -> Self {
        let (a, b) = (self.value, exponent.value);
        let (by_base, by_exponent) = (pow_slope0(a, b), pow_slope1(a, b));
        Self::new(a.powf(b), self.tangent_times(by_base) + exponent.tangent_times(by_exponent))
    }
}

impl<T: Float> Element for Dual<T> {}

impl<T: Float> Cast for Dual<T> {
    fn widen(self) -> Number {
        self.value.widen()
    }
    fn narrow(number: Number) -> Self {
        Self::constant(T::narrow(number))
    }
}

impl<T: Float> PartialEq for Dual<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Float> PartialOrd for Dual<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.value.partial_cmp(&other.value)
    }
}

impl<T: Float> fmt::Display for Dual<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f.precision() {
            Some(digits) => write!(f, "{:.digits$}{:+.digits$}ε", self.value, self.tangent),
            None => write!(f, "{}{:+}ε", self.value, self.tangent),
        }
    }
}
