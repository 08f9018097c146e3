//! Elementwise maths.

use super::*;

impl<T: Float> Array<T> {
    /// e to the power of each element.
    pub fn exp(&self) -> Self {
        if let Some(out) = fast::exp(self) {
            return out;
        }
        self.map(T::exp)
    }

    /// The natural logarithm of each element.
    #[doc(alias = "ln")]
    pub fn log(&self) -> Self {
        self.map(T::ln)
    }

    /// ln(1 + x) for each element, accurate even where 1 + x would round to 1.
    #[doc(alias = "ln_1p")]
    pub fn log1p(&self) -> Self {
        self.map(T::ln_1p)
    }

    /// The square root of each element.
    pub fn sqrt(&self) -> Self {
        self.map(T::sqrt)
    }

    /// The absolute value of each element.
    pub fn abs(&self) -> Self {
        self.map(T::abs)
    }

    /// −1 for each negative element, 1 for each positive one, and 0 for zero or NaN.
    pub fn sign(&self) -> Self {
        self.map(sign)
    }

    /// Rounds each element down to a whole number.
    pub fn floor(&self) -> Self {
        self.map(|x| T::from_f64(x.to_f64().floor()))
    }

    /// Rounds each element to the nearest whole number. A tie goes to the even one: 2.5 gives 2.
    pub fn round(&self) -> Self {
        self.map(|x| T::from_f64(x.to_f64().round_ties_even()))
    }

    /// The sine of each element.
    pub fn sin(&self) -> Self {
        self.map(T::sin)
    }

    /// The cosine of each element.
    pub fn cos(&self) -> Self {
        self.map(T::cos)
    }

    /// The hyperbolic tangent of each element.
    pub fn tanh(&self) -> Self {
        if let Some(out) = fast::tanh(self) {
            return out;
        }
        self.map(T::tanh)
    }

    /// The error function of each element: 2/√π times the area under e^(−t²) from 0 to x.
    pub fn erf(&self) -> Self {
        if let Some(out) = fast::erf(self) {
            return out;
        }
        self.map(erf)
    }

    /// Each element to the power of a constant.
    pub fn powf(&self, exponent: f64) -> Self {
        match exponent {
            1.0 => self.clone(),
            2.0 => self * self,
            _ => self.pow(exponent),
        }
    }

    /// Each element to the power of its partner in `exponent`, with broadcasting.
    #[track_caller]
    pub fn pow(&self, exponent: impl Operand<Self>) -> Self {
        self.zip_as("pow", &exponent.operand(), T::powf)
    }

    /// Moves each element into the range from `min` to `max`.
    ///
    /// # Panics
    /// If `min` is above `max`, or either is NaN.
    #[doc(alias = "clip")]
    #[track_caller]
    pub fn clamp(&self, min: f64, max: f64) -> Self {
        assert!(min <= max, "clamp: no number lies between min {min} and max {max}");
        let (min, max) = (T::from_f64(min), T::from_f64(max));
        self.map(move |x| smaller(larger(x, min), max))
    }

    /// `self += alpha * other`, in place and in one pass. As with [`map_`](Self::map_), no other
    /// array changes, not even one that this is a view of.
    #[doc(alias = "axpy")]
    #[track_caller]
    pub fn add_(&mut self, other: impl Operand<Self>, alpha: f64) {
        let alpha = T::from_f64(alpha);
        self.zip_in_place_as("add_", &other.operand(), move |a, b| a + alpha * b);
    }
}

/// erf has no closed form, so take enough terms of an endless one to fill an f64. That is plain
/// arithmetic, which a dual number differentiates as it goes.
fn erf<T: Float>(x: T) -> T {
    let (number, square) = (T::from_f64, x * x);
    let slope = number(std::f64::consts::FRAC_2_SQRT_PI) * (-square).exp();
    if slope == T::ZERO {
        sign(x)
    } else if square < number(4.0) {
        // A series in which nothing cancels: slope·x·(1 + 2x²/3·(1 + 2x²/5·(1 + …))).
        let nest = |rest, n| T::ONE + square * number(1.0 / (f64::from(n) + 0.5)) * rest;
        slope * x * (1..=32).rev().fold(T::ONE, nest)
    } else {
        // Further out, a continued fraction gives what is left of the area:
        // ½·slope / (x + ½/(x + 1/(x + 1½/(x + …)))).
        let nest = |rest, n| x + number(f64::from(n) / 2.0) / rest;
        sign(x) - number(0.5) * slope / (1..=50).rev().fold(x, nest)
    }
}
