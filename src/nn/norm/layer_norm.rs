//! Normalisation: shift and scale to mean 0 and variance 1, then by a learned weight and bias.
//!
//! Layer norm takes its statistics over each example's features; batch norm takes them over the
//! batch, for each channel.

use std::sync::atomic::Ordering::Relaxed;

use super::batch_norm::normalize_channels;
use super::standardize::{layer_norm_rows, standardize};
use crate::nn::common::*;
use crate::nn::{Counter, Entry, Mode};

/// Normalises over the last axes of `x`, which must have the shape of `weight` and `bias`.
///
/// # The idea
/// Each layer changes the scale of its input a little, and over many layers that compounds. A norm
/// resets it: shift each example's features to mean 0, and scale them to variance 1. A learned
/// weight and bias then let the network choose another scale, on purpose.
///
/// ```text
/// spread = √(variance + eps)      y = (x − mean) / spread      out = y × weight + bias
/// ```
///
/// # The derivation
/// Let g = grad_out × weight be the gradient of y. Each of the n features acts on y in three ways:
/// directly; through the mean, with ∂mean/∂xᵢ = 1/n; and through the spread, with ∂spread/∂xᵢ = yᵢ/n.
/// Each way gives one term:
///
/// ```text
/// grad_x = (g − mean(g) − y × mean(g × y)) / spread
/// ```
///
/// # The usual mistake
/// is to treat the mean and the spread as constants, which loses the last two terms. To check, add
/// up one example's gradient: shifting all its features changes nothing, so the sum must be 0.
/// The other is to divide the variance by n − 1; here it is n.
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
    standardize(&rows, checked_eps(eps)).reshape(x.shape()) * weight + bias
}

/// Normalises each channel of `x`, `[batch, channels, …]`, by the statistics of this batch.
/// `weight` and `bias` have shape `[channels]`.
///
/// # The idea
/// This is [`layer_norm`] along other axes: the mean and variance are those of one channel, over
/// all the examples and pixels. So each example's result depends on the rest of its batch. A
/// prediction should not, so [`BatchNorm`] keeps moving averages of both to use after training.
///
/// # The derivation
/// Lay each channel out as one row, and it is layer norm's. Through the mean and the variance, each
/// example gets gradient from the losses of all the others.
///
/// # The usual mistake
/// is to test a model without calling [`eval`](Module::eval). Its answers then depend on how the
/// test set is batched, and the test set leaks into the moving averages.
///
/// # Panics
/// If the shapes do not fit, or each channel has only one value.
#[track_caller]
pub fn batch_norm<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: &Tensor<T>,
    eps: f64,
) -> Tensor<T> {
    with_statistics(x, weight, bias, eps).0
}

/// [`batch_norm`], and the mean and variance that it found for each channel.
#[track_caller]
fn with_statistics<T: Float>(
    x: &Tensor<T>,
    weight: &Tensor<T>,
    bias: &Tensor<T>,
    eps: f64,
) -> (Tensor<T>, [Array<T>; 2]) {
    check_channels("batch_norm", weight, x);
    check_channels("batch_norm", bias, x);
    assert!(
        values_per_channel(x) > 1,
        "batch_norm: shape {:?} has too few values in each channel for a variance; use a larger batch, or eval mode",
        x.shape()
    );
    normalize_channels([x, weight, bias], checked_eps(eps))
}

/// Shapes `[channels]` so that it broadcasts along axis 1 of `x`.
#[track_caller]
pub(super) fn per_channel<T: Float>(op: &str, values: &Tensor<T>, x: &Tensor<T>) -> Tensor<T> {
    check_channels(op, values, x);
    values.reshape([values.shape(), &vec![1; x.ndim() - 2]].concat())
}

#[track_caller]
fn check_channels<T: Float>(op: &str, values: &Tensor<T>, x: &Tensor<T>) {
    assert!(
        x.shape().get(1..2) == Some(values.shape()),
        "{op}: shapes {:?} and {:?} must be [batch, channels, …] and [channels]",
        x.shape(),
        values.shape()
    );
}

#[track_caller]
pub(super) fn checked_eps(eps: f64) -> f64 {
    assert!(eps >= 0.0 && eps.is_finite(), "the eps must be finite and not negative, but is {eps}");
    eps
}

fn values_per_channel<T>(x: &Tensor<T>) -> usize {
    x.size(0) * x.shape()[2..].iter().product::<usize>()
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

/// [`batch_norm`] as a layer, for inputs of shape `[batch, channels, …]`. Training keeps running
/// statistics, and eval mode uses them in place of the batch's.
#[doc(alias = "BatchNorm1d", alias = "BatchNorm2d")]
#[derive(Clone, Debug)]
#[must_use]
pub struct BatchNorm<T: Float = f32> {
    /// The scale of each channel, at first 1.
    pub weight: Parameter<T>,
    /// The shift of each channel, at first 0.
    pub bias: Parameter<T>,
    /// A moving average of the batches' means.
    pub running_mean: Parameter<T>,
    /// A moving average of the batches' sample variances, which divide by n − 1.
    pub running_var: Parameter<T>,
    batches: Counter,
    momentum: f64,
    eps: f64,
    mode: Mode,
}

impl BatchNorm {
    /// A layer for this many channels.
    #[track_caller]
    pub fn new(channels: usize) -> Self {
        Self {
            weight: Parameter::new(Array::ones(channels)),
            bias: Parameter::new(Array::zeros(channels)),
            running_mean: Parameter::frozen(Array::zeros(channels)),
            running_var: Parameter::frozen(Array::ones(channels)),
            batches: Counter::default(),
            momentum: 0.1,
            eps: 1e-5,
            mode: Mode::new(),
        }
    }
}

impl<T: Float> BatchNorm<T> {
    /// Sets the weight of each new batch in the running statistics. The default is 0.1.
    #[track_caller]
    pub fn momentum(self, momentum: f64) -> Self {
        assert!(
            (0.0..=1.0).contains(&momentum),
            "BatchNorm: momentum {momentum} must be from 0 to 1"
        );
        Self { momentum, ..self }
    }

    /// Sets what is added to the variance. The default is 1e-5.
    #[track_caller]
    pub fn eps(self, eps: f64) -> Self {
        Self { eps: checked_eps(eps), ..self }
    }

    /// A separate copy in another float type.
    pub fn cast<U: Float>(&self) -> BatchNorm<U> {
        let mode = Mode::new();
        mode.set_training(self.mode.is_training());
        BatchNorm {
            weight: self.weight.cast(),
            bias: self.bias.cast(),
            running_mean: self.running_mean.cast(),
            running_var: self.running_var.cast(),
            batches: Counter::new(self.batches.load(Relaxed).into()),
            momentum: self.momentum,
            eps: self.eps,
            mode,
        }
    }

    fn remember(&self, [mean, variance]: [Array<T>; 2], count: f64) {
        let variance = variance * (count / (count - 1.0));
        for (running, new) in [(&self.running_mean, mean), (&self.running_var, variance)] {
            running.set(running.array() * (1.0 - self.momentum) + new * self.momentum);
        }
        self.batches.fetch_add(1, Relaxed);
    }
}

impl<T: Float> Module<T> for BatchNorm<T> {
    fn forward(&self, x: &Tensor<T>) -> Tensor<T> {
        let (weight, bias) = (self.weight.tensor(), self.bias.tensor());
        if self.mode.is_training() {
            let (out, statistics) = with_statistics(x, &weight, &bias, self.eps);
            self.remember(statistics, values_per_channel(x) as f64);
            return out;
        }
        let scale = weight / (self.running_var.array() + self.eps).sqrt();
        let mean = per_channel("batch_norm", &self.running_mean.tensor(), x);
        (x - mean) * per_channel("batch_norm", &scale, x) + per_channel("batch_norm", &bias, x)
    }

    fn parameters(&self) -> Parameters<T> {
        Parameters::new()
            .parameter("weight", &self.weight)
            .parameter("bias", &self.bias)
            .buffer("running_mean", &self.running_mean)
            .buffer("running_var", &self.running_var)
            .entry("num_batches_tracked", Entry::Counter(self.batches.clone()))
            .mode(&self.mode)
    }

    fn describe(&self) -> String {
        format!("BatchNorm({})", self.weight.array().len())
    }
}
