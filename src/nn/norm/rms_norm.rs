//! RMS norm: layer norm without the mean.

use super::checked_eps;
use crate::nn::common::*;

/// x / √(mean(x²) + eps) · weight, over the last axes of `x`, which must have the shape of `weight`.
///
/// # The idea
/// Most of the good that [`layer_norm`](crate::nn::layer_norm) does comes from fixing the scale. So
/// leave the mean alone, and only divide by the *root mean square*, r = √(mean(x²) + eps).
///
/// # The derivation
/// Let y = x / r, and let g be its gradient. Each of the n elements acts directly, and through r,
/// with ∂r/∂xᵢ = yᵢ/n. So the gradient of x is (g − y·mean(g·y)) / r: layer norm's, less one term.
///
/// # The usual mistake
/// is to divide by the standard deviation, which equals r only where the mean is 0.
#[track_caller]
pub fn rms_norm<T: Float>(x: &Tensor<T>, weight: &Tensor<T>, eps: f64) -> Tensor<T> {
    assert!(
        weight.ndim() > 0 && x.shape().ends_with(weight.shape()),
        "rms_norm: input shape {:?} must end with weight shape {:?}, of at least one axis",
        x.shape(),
        weight.shape()
    );
    let last_axes = Vec::from_iter(x.ndim() - weight.ndim()..x.ndim());
    x / ((x * x).mean_over(keepdim(last_axes)) + checked_eps(eps)).sqrt() * weight
}

/// [`rms_norm`] as a layer.
#[doc(alias = "RMSNorm")]
#[derive(Clone, Debug)]
#[must_use]
pub struct RmsNorm<T: Float = f32> {
    /// The scale, at first all ones.
    pub weight: Parameter<T>,
    eps: f64,
}

impl RmsNorm {
    /// Normalises over last axes of this shape: usually one number, the width.
    #[track_caller]
    pub fn new(shape: impl Ints) -> Self {
        Self { weight: Parameter::new(Array::ones(shape)), eps: f32::EPSILON.into() }
    }
}

impl<T: Float> RmsNorm<T> {
    /// Sets what is added to the mean square. The default is `f32::EPSILON`, even after a cast.
    #[track_caller]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: checked_eps(eps), ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> RmsNorm<U> {
        RmsNorm { weight: self.weight.cast(), eps: self.eps }
    }
}

impl<T: Float> Module<T> for RmsNorm<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        rms_norm(x, &self.weight.tensor(), self.eps)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new().parameter("weight", &self.weight)
    }

    fn describe(&self) -> String {
        format!("RmsNorm({:?})", self.weight.shape())
    }
}
