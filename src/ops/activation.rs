//! Activations: the bends between a network's linear layers.

use super::common::*;
use crate::array::gelu_gate;

impl<T: Float> Tensor<T> {
    /// Replaces negative elements with zero. Its slope at 0 is taken to be 0.
    #[track_caller]
    pub fn relu(&self) -> Self {
        Self::unary("relu", self, self.array().relu(), relu_back)
    }
}

/// The gradient passes where the input did, and nowhere else.
fn relu_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out.zip(out, |grad, out| if out <= T::ZERO { T::ZERO } else { grad })
}

impl<T: Float> Tensor<T> {
    /// Multiplies negative elements by `slope`.
    #[track_caller]
    pub fn leaky_relu(&self, slope: f64) -> Self {
        let back = BackFuncs::unary(move |grad_out, _, x| {
            leaky_relu_back(grad_out, x, T::from_f64(slope))
        });
        wrap_forward_fn(
            "leaky_relu",
            [self],
            &[("slope", &slope)],
            self.array().leaky_relu(slope),
            back,
        )
    }
}

/// The slope is 1 above zero, and `slope` elsewhere.
fn leaky_relu_back<T: Float>(grad_out: &Array<T>, x: &Array<T>, slope: T) -> Array<T> {
    grad_out.zip(x, move |grad, x| if x > T::ZERO { grad } else { grad * slope })
}

impl<T: Float> Tensor<T> {
    /// The hyperbolic tangent of each element.
    #[track_caller]
    pub fn tanh(&self) -> Self {
        Self::unary("tanh", self, self.array().tanh(), tanh_back)
    }
}

/// d/dx tanh x = 1 − tanh² x.
fn tanh_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out.zip(out, |grad, y| grad * (T::ONE - y * y))
}

impl<T: Float> Tensor<T> {
    /// 1 / (1 + e⁻ˣ) for each element.
    #[track_caller]
    pub fn sigmoid(&self) -> Self {
        Self::unary("sigmoid", self, self.array().sigmoid(), sigmoid_back)
    }
}

/// d/dx σ(x) = σ(x)·(1 − σ(x)).
fn sigmoid_back<T: Float>(grad_out: &Array<T>, out: &Array<T>, _x: &Array<T>) -> Array<T> {
    grad_out.zip(out, |grad, y| grad * y * (T::ONE - y))
}

impl<T: Float> Tensor<T> {
    /// A smooth `relu`, in the form that GPT-2 uses: PyTorch's `gelu(approximate="tanh")`.
    #[track_caller]
    pub fn gelu(&self) -> Self {
        Self::unary("gelu", self, self.array().gelu(), gelu_back)
    }
}

/// GELU is x·σ(v) for a cubic v(x). By the product rule its slope is σ + x·σ(1 − σ)·v′.
fn gelu_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    grad_out.zip(
        x,
        #[inline(always)]
        |grad, x| {
            let (gate, v_slope) = gelu_gate(x);
            grad * (gate + x * gate * (T::ONE - gate) * v_slope)
        },
    )
}
