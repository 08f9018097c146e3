//! The other activations: the bends between a network's linear layers.

use super::common::*;
use crate::array::{gelu_cubic, gelu_slope};
use crate::fast;

impl<T: Float> Tensor<T> {
    /// Multiplies negative elements by `slope`.
    #[track_caller]
    pub fn leaky_relu(&self, slope: f64) -> Self {
        let back = BackFuncs::unary(move |grad_out, _, x| {
            leaky_relu_back(grad_out, x, T::from_f64(slope))
        });
        let out = self.array().leaky_relu(slope);
        wrap_forward_fn("leaky_relu", [self], &[("slope", &slope)], out, back.marked(slope))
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
        unary("tanh", self, self.array().tanh(), tanh_back)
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
        unary("sigmoid", self, self.array().sigmoid(), sigmoid_back)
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
        unary("gelu", self, self.array().gelu(), gelu_back)
    }
}

/// The tanh is computed again, which spares the graph an array as large as `x`.
fn gelu_back<T: Float>(grad_out: &Array<T>, _out: &Array<T>, x: &Array<T>) -> Array<T> {
    if let Some(grad) = fast::gelu_back(grad_out, x) {
        return grad;
    }
    x.zip(&x.map(gelu_cubic).tanh(), gelu_slope) * grad_out
}
