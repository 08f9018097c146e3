//! The error function, the smooth activations, rounding and the norm. Those that are made of other
//! ops need no backward function.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::common::*;

impl<T: Float> Tensor<T> {
    /// The error function of each element: 2/√π times the area under e^(−t²) from 0 to x.
    #[track_caller]
    pub fn erf(&self) -> Self {
        unary("erf", self, self.array().erf(), erf_back)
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
        unary("log1p", self, self.array().log1p(), log1p_back)
    }
}

/// d/dx ln(1 + x) = 1 / (1 + x).
fn log1p_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out / (x + 1.0)
}

impl<T: Float> Tensor<T> {
    /// Rounds each element down to a whole number. The gradient is 0.
    #[track_caller]
    pub fn floor(&self) -> Self {
        unary("floor", self, self.array().floor(), staircase_back)
    }

    /// Rounds each element to the nearest whole number, and a tie to the even one. The gradient
    /// is 0. To train through it, use the *straight-through estimator*, `x + (x.round() - x).detach()`.
    #[track_caller]
    pub fn round(&self) -> Self {
        unary("round", self, self.array().round(), staircase_back)
    }

    /// −1 for each negative element, 1 for each positive one, and otherwise 0. The gradient is 0.
    #[track_caller]
    pub fn sign(&self) -> Self {
        unary("sign", self, self.array().sign(), staircase_back)
    }
}

/// A staircase is flat between its jumps, and we take its slope to be 0 at those too.
fn staircase_back<T: Float>(_grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    x.zeros_like()
}

impl<T: Float> Tensor<T> {
    /// x times the chance that a standard normal number is below x: ½x(1 + erf(x/√2)).
    /// This is PyTorch's default `gelu`, and BERT's; [`gelu`](Self::gelu) approximates it.
    #[track_caller]
    pub fn gelu_exact(&self) -> Self {
        ((self * FRAC_1_SQRT_2).erf() + 1.0) * 0.5 * self
    }

    /// x·sigmoid(x) for each element.
    #[doc(alias = "swish")]
    #[track_caller]
    pub fn silu(&self) -> Self {
        self.sigmoid() * self
    }

    /// ln(1 + eˣ) for each element: a smooth `relu` that is never negative.
    #[track_caller]
    pub fn softplus(&self) -> Self {
        // For x ≥ 0 it is x + ln(1 + e⁻ˣ), so that nothing overflows. One mask chooses for both
        // terms. `relu` and `abs` would give the same values, but their corners a wrong slope at 0.
        let negative = self.lt(0.0);
        self.masked_fill(&negative, 0.0) + self.where_(&negative, -self).exp().log1p()
    }

    /// The Euclidean length of all elements, as a 0-d tensor; see [`norm_over`](Self::norm_over).
    #[track_caller]
    pub fn norm(&self) -> Self {
        self.norm_over(..)
    }

    /// The Euclidean lengths √Σx² along `axes`. Where one is 0, its gradient is taken to be 0.
    #[doc(alias = "vector_norm")]
    #[track_caller]
    pub fn norm_over(&self, axes: impl Axes) -> Self {
        let squares = self.powf(2.0).sum_over(&axes.resolve("norm", self.shape()));
        // The root's slope at 0 is infinite, so take the root of 1 there, and put the 0 back.
        let zero = squares.eq(0.0);
        squares.masked_fill(&zero, 1.0).sqrt().masked_fill(&zero, 0.0)
    }
}
