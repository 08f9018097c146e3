//! The other activations: the bends between a network's linear layers.

use super::common::*;
use crate::array::GELU_CUBIC;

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
        let (out, tanh) = self.array().gelu_and_tanh();
        unary("gelu", self, out, move |grad_out, _, x| gelu_back(grad_out, x, &tanh))
    }
}

/// GELU is ½x(1 + t), with t = tanh u for a cubic u(x). Its slope is ½(1 + t) + ½x(1 − t²)·u′.
fn gelu_back<T: Float>(grad_out: &Array<T>, x: &Array<T>, tanh: &Array<T>) -> Array<T> {
    let [linear, cubic, half] = [GELU_CUBIC[0], 3.0 * GELU_CUBIC[1], 0.5].map(T::from_f64);
    let slope = move |x, t| half * (T::ONE + t + x * (T::ONE - t * t) * (linear + cubic * x * x));
    x.zip(tanh, slope) * grad_out
}
