//! Layer norm: statistics from the features of one example.

use super::checked_eps;
use super::rows::layer_norm_rows;
use crate::nn::common::*;

/// Normalises over the last axes of `x`, which must have the shape of `weight` and `bias`.
///
/// ```text
/// out = (x − mean) / √(variance + eps) × weight + bias      the variance is over n, not n − 1
/// ```
///
/// The lesson is "Tokens, softmax and layer norm", in the repository's `examples/course/PART2.md`.
#[track_caller]
pub fn layer_norm<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: &Tensor<T>,
    eps: f64,
) -> Tensor<T> {
    assert!(
        x.shape().ends_with(weight.shape()) && weight.shape() == bias.shape(),
        "layer_norm: input shape {:?} must end with the shape of both weight {:?} and bias {:?}",
        x.shape(),
        weight.shape(),
        bias.shape()
    );
    if weight.ndim() == 1 {
        return layer_norm_rows([x, weight, bias], checked_eps(eps));
    }
    let rows =
        x.reshape([&x.shape()[..x.ndim() - weight.ndim()], &[weight.array().len()]].concat());
    let args = [&rows, &weight.flatten(0, -1), &bias.flatten(0, -1)];
    layer_norm_rows(args, checked_eps(eps)).reshape(x.shape())
}

/// [`layer_norm`] as a layer.
#[derive(Clone, Debug)]
#[must_use]
pub struct LayerNorm<T: Float = f32> {
    /// The scale, at first all ones.
    pub weight: Parameter<T>,
    /// The shift, at first all zeros.
    pub bias: Parameter<T>,
    eps: f64,
}

impl LayerNorm {
    /// Normalises over last axes of this shape: usually one number, the width.
    #[track_caller]
    pub fn new(shape: impl Ints) -> Self {
        let ones = Array::ones(shape);
        Self { bias: Parameter::new(ones.zeros_like()), weight: Parameter::new(ones), eps: 1e-5 }
    }
}

impl<T: Float> LayerNorm<T> {
    /// Sets what is added to the variance. The default is 1e-5.
    #[track_caller]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: checked_eps(eps), ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> LayerNorm<U> {
        LayerNorm { weight: self.weight.cast(), bias: self.bias.cast(), eps: self.eps }
    }
}

impl<T: Float> Module<T> for LayerNorm<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        layer_norm(x, &self.weight.tensor(), &self.bias.tensor(), self.eps)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight).parameter("bias", &self.bias)
    }

    fn describe(&self) -> String {
        format!("LayerNorm({:?})", self.weight.shape())
    }
}
