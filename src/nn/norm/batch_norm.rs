//! Batch norm: statistics from one channel of the whole batch.
//!
//! It is one op, which keeps no array of the input's size but its result. The arithmetic sees the
//! input as `[batch, channels, pixels]`, and a value for each channel as `[channels, 1]`.

use std::sync::atomic::Ordering::Relaxed;

use super::{Norm, check_channels, checked_eps, per_channel};
use crate::fast;
use crate::nn::common::*;
use crate::nn::{Counter, Entry, Mode};

/// Normalises each channel of `x`, `[batch, channels, …]`, by the statistics of this batch.
/// `weight` and `bias` have shape `[channels]`.
///
/// # The idea
/// This is [`layer_norm`](crate::nn::layer_norm) along other axes: the mean and variance are those of one channel, over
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
    with_statistics([x, weight, bias], eps).0
}

/// [`batch_norm`] of `[x, weight, bias]`, and each channel's mean and population variance.
#[track_caller]
fn with_statistics<T: Float>(args: [&Tensor<T>; 3], eps: f64) -> (Tensor<T>, [Array<T>; 2]) {
    let [x, weight, bias] = args;
    check_channels("batch_norm", weight, x);
    check_channels("batch_norm", bias, x);
    assert!(
        values_per_channel(x) > 1,
        "batch_norm: shape {:?} has too few values in each channel for a variance; use a larger batch, or eval mode",
        x.shape()
    );
    let (eps, input) = (checked_eps(eps), planes(x.array()));
    let [mean, variance] = moments(&input);
    let statistics = [mean.squeeze(1), variance.squeeze(1)];
    let spread = (variance + eps).sqrt();
    let (scale, shift) = (weight.array().unsqueeze(1) / &spread, bias.array().unsqueeze(1));
    let out = batch_norm_forward([&input, &mean, &scale, &shift]).reshape(x.shape());
    let back = jointly(args, move |g, _, [x, weight, _]| {
        let [grad_x, grad_weight, grad_bias] =
            batch_norm_back([&planes(g), &planes(x), &mean, &spread, &weight.unsqueeze(1)]);
        [grad_x.reshape(x.shape()), grad_weight, grad_bias]
    });
    let rule = by_rerun(Norm { eps, by_channel: true });
    (record("batch_norm", args, &[("eps", &eps)], out, back, rule), statistics)
}

fn values_per_channel<T>(x: &Tensor<T>) -> usize {
    x.size(0) * x.shape()[2..].iter().product::<usize>()
}

fn planes<T: Float>(x: &Array<T>) -> Array<T> {
    x.reshape([x.size(0), x.size(1), x.shape()[2..].iter().product()])
}

/// Each channel's mean and variance.
fn moments<T: Float>(x: &Array<T>) -> [Array<T>; 2] {
    if let Some(out) = fast::channel_moments(x) {
        return out;
    }
    let average = |x: &Array<T>| x.mean_over([0, 2]).unsqueeze(1);
    // Measured from its first value, a constant channel's mean is exact, and so its variance is 0.
    let first = x.select(0, 0).slice(1, ..1);
    let mean = average(&(x - &first)) + first;
    let variance = average(&(x - &mean).powf(2.0));
    [mean, variance]
}

fn batch_norm_forward<T: Float>([x, mean, scale, shift]: [&Array<T>; 4]) -> Array<T> {
    if let Some(out) = fast::batch_norm([x, mean, scale, shift]) {
        return out;
    }
    (x - mean) * scale + shift
}

/// With y = (x − mean) / spread, the result is y·weight + bias. The gradient of x is that of
/// `standardize`, and the two sums that it needs are the gradients of the weight and the bias.
fn batch_norm_back<T: Float>([g, x, mean, spread, weight]: [&Array<T>; 5]) -> [Array<T>; 3] {
    if let Some(out) = fast::batch_norm_back([g, x, mean, spread, weight]) {
        return out;
    }
    let (y, count) = ((x - mean) / spread, (x.size(0) * x.size(2)) as f64);
    let (sum_gy, sum_g) = ((g * &y).sum_over([0, 2]), g.sum_over([0, 2]));
    let (mean_gy, mean_g) = (sum_gy.unsqueeze(1) / count, sum_g.unsqueeze(1) / count);
    [(g - mean_g - y * mean_gy) * (weight / spread), sum_gy, sum_g]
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
            let (out, statistics) = with_statistics([x, &weight, &bias], self.eps);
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
