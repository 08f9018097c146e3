//! The error function, the smooth activations, and rounding.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::Array;
use crate::fast;
use crate::number::{Float, sign};

impl<T: Float> Array<T> {
    /// The error function of each element: 2/√π times the area under e^(−t²) from 0 to x.
    pub fn erf(&self) -> Self {
        fast::erf(self).unwrap_or_else(|| self.map(erf))
    }

    /// x times the chance that a standard normal number is below x: ½x(1 + erf(x/√2)).
    /// This is PyTorch's default `gelu`, and BERT's; [`gelu`](Self::gelu) approximates it.
    pub fn gelu_exact(&self) -> Self {
        ((self * FRAC_1_SQRT_2).erf() + 1.0) * 0.5 * self
    }

    /// x·sigmoid(x) for each element.
    #[doc(alias = "swish")]
    pub fn silu(&self) -> Self {
        self.sigmoid() * self
    }

    /// ln(1 + eˣ) for each element: a smooth `relu` that is never negative.
    pub fn softplus(&self) -> Self {
        // For x ≥ 0 it is x + ln(1 + e⁻ˣ), so that nothing overflows.
        self.map(|x| if x < T::ZERO { x.exp().ln_1p() } else { x + (-x).exp().ln_1p() })
    }

    /// ln(1 + x) for each element, accurate even where 1 + x would round to 1.
    #[doc(alias = "ln_1p")]
    pub fn log1p(&self) -> Self {
        self.map(T::ln_1p)
    }

    /// Rounds each element down to a whole number.
    pub fn floor(&self) -> Self {
        self.map(|x| T::from_f64(x.to_f64().floor()))
    }

    /// Rounds each element to the nearest whole number. A tie goes to the even one: 2.5 gives 2.
    pub fn round(&self) -> Self {
        self.map(|x| T::from_f64(x.to_f64().round_ties_even()))
    }

    /// −1 for each negative element, 1 for each positive one, and 0 for zero or NaN.
    pub fn sign(&self) -> Self {
        self.map(sign)
    }
}

/// erf has no closed form, so take enough terms of an endless one to fill an f64. That is plain
/// arithmetic, which a dual number differentiates as it goes.
fn erf<T: Float>(x: T) -> T {
    let (number, square) = (T::from_f64, x * x);
    let slope = number(FRAC_2_SQRT_PI) * (-square).exp();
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
