//! The other activations: the bends between a network's linear layers.

use std::f64::consts::FRAC_1_SQRT_2;

use super::common::*;
use crate::array::{gelu_cubic, gelu_slope};
use crate::fast;

impl<T: Float> Tensor<T> {
    /// Multiplies negative elements by `slope`.
    #[track_caller]
    pub fn leaky_relu(&self, slope: f64) -> Self {
        let (out, factor) = (self.array().leaky_relu(slope), T::from_f64(slope));
        let back = move |grad, x| if x > T::ZERO { grad } else { grad * factor };
        unary(Op::LeakyRelu(slope), self, out, move |grad_out, _, x| grad_out.zip(x, back))
    }

    /// The hyperbolic tangent of each element.
    #[track_caller]
    pub fn tanh(&self) -> Self {
        // d/dx tanh x = 1 − tanh² x.
        unary(Op::Tanh, self, self.array().tanh(), |grad_out, out, _| {
            grad_out.zip(out, |grad, y| grad * (T::ONE - y * y))
        })
    }

    /// 1 / (1 + e⁻ˣ) for each element.
    #[track_caller]
    pub fn sigmoid(&self) -> Self {
        // d/dx σ(x) = σ(x)·(1 − σ(x)).
        unary(Op::Sigmoid, self, self.array().sigmoid(), |grad_out, out, _| {
            grad_out.zip(out, |grad, y| grad * y * (T::ONE - y))
        })
    }

    /// A smooth `relu`, in the form that GPT-2 uses: PyTorch's `gelu(approximate="tanh")`.
    #[track_caller]
    pub fn gelu(&self) -> Self {
        unary(Op::Gelu, self, self.array().gelu(), gelu_back)
    }

    // The rest are made of other ops, so they need no backward function.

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
}

/// The tanh is computed again, which spares the graph an array as large as `x`.
fn gelu_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    if let Some(out) = fast::gelu_back(grad_out, x) {
        return out;
    }
    x.zip(&x.map(gelu_cubic).tanh(), gelu_slope) * grad_out
}
