//! Activations: the bends between the layers of a network.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use super::*;

impl<T: Float> Array<T> {
    /// 1 / (1 + e⁻ˣ) for each element.
    pub fn sigmoid(&self) -> Self {
        if let Some(out) = fast::sigmoid(self) {
            return out;
        }
        self.map(T::sigmoid)
    }

    /// Replaces negative elements with zero.
    pub fn relu(&self) -> Self {
        self.map(|x| if x <= T::ZERO { T::ZERO } else { x })
    }

    /// Multiplies negative elements by `slope`.
    pub fn leaky_relu(&self, slope: f64) -> Self {
        let slope = T::from_f64(slope);
        self.map(move |x| if x > T::ZERO { x } else { slope * x })
    }

    /// A smooth `relu`, in the form that GPT-2 uses: PyTorch's `gelu(approximate="tanh")`.
    pub fn gelu(&self) -> Self {
        if let Some(out) = fast::gelu(self) {
            return out;
        }
        self.zip(&self.map(gelu_cubic).tanh(), gelu_of)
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
}

/// The coefficients of x and of x³ inside GELU's tanh.
pub const GELU_CUBIC: [f64; 2] = [ROOT_2_OVER_PI, ROOT_2_OVER_PI * 0.044715];
const ROOT_2_OVER_PI: f64 = FRAC_2_SQRT_PI * FRAC_1_SQRT_2;

/// u = √(2/π)·(x + 0.044715x³).
pub fn gelu_cubic<T: Float>(x: T) -> T {
    x * (T::from_f64(GELU_CUBIC[0]) + T::from_f64(GELU_CUBIC[1]) * x * x)
}

/// GELU is ½x(1 + t), where t = tanh u.
pub fn gelu_of<T: Float>(x: T, t: T) -> T {
    x * T::from_f64(0.5) * (T::ONE + t)
}

/// Its slope is ½(1 + t) + ½x(1 − t²)·u′.
pub fn gelu_slope<T: Float>(x: T, t: T) -> T {
    let cubic_slope = T::from_f64(GELU_CUBIC[0]) + T::from_f64(3.0 * GELU_CUBIC[1]) * x * x;
    T::from_f64(0.5) * (T::ONE + t + x * (T::ONE - t * t) * cubic_slope)
}
