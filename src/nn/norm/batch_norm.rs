//! Batch norm as one op, which keeps no array of the input's size but its result.
//! [`batch_norm`](crate::nn::batch_norm) has the lesson.
//!
//! The arithmetic sees the input as `[batch, channels, pixels]`, and a value for each channel as
//! `[channels, 1]`.

use crate::fast;
use crate::nn::common::*;

/// From `[x, weight, bias]`, whose shapes have been checked: the result, and each channel's mean
/// and population variance.
#[track_caller]
pub fn normalize_channels<T: Float>(args: [&Tensor<T>; 3], eps: f64) -> (Tensor<T>, [Array<T>; 2]) {
    let [x, weight, bias] = args.map(Tensor::array);
    let (x, weight, bias) = (planes(x), weight.unsqueeze(1), bias.unsqueeze(1));
    let [mean, variance] = moments(&x);
    let statistics = [mean.squeeze(1), variance.squeeze(1)];
    let spread = (variance + eps).sqrt();
    let scale = weight / &spread;
    let out = fast::batch_norm([&x, &mean, &scale, &bias])
        .unwrap_or_else(|| (&x - &mean) * scale + bias)
        .reshape(args[0].shape());
    let back = jointly(args, move |g, _, [x, weight, _]| {
        let [grad_x, grad_weight, grad_bias] =
            batch_norm_back([&planes(g), &planes(x), &mean, &spread, &weight.unsqueeze(1)]);
        [grad_x.reshape(x.shape()), grad_weight, grad_bias]
    });
    let out =
        record("batch_norm", args, &[("eps", &eps)], out, back, move |g, _, args, position| {
            batch_norm_rule(g, args, eps, position)
        });
    (out, statistics)
}

fn planes<T: Float>(x: &Array<T>) -> Array<T> {
    x.reshape([x.size(0), x.size(1), x.shape()[2..].iter().product()])
}

/// Each channel's mean and variance.
fn moments<T: Float>(x: &Array<T>) -> [Array<T>; 2] {
    if let Some(found) = fast::channel_moments(x) {
        return found;
    }
    let average = |x: &Array<T>| x.mean_over([0, 2]).unsqueeze(1);
    // Measured from its first value, a constant channel's mean is exact, and so its variance is 0.
    let first = x.select(0, 0).slice(1, ..1);
    let mean = average(&(x - &first)) + first;
    let variance = average(&(x - &mean).powf(2.0));
    [mean, variance]
}

/// With y = (x − mean) / spread, the result is y·weight + bias. The gradient of x is that of
/// `standardize`, and the two sums that it needs are the gradients of the weight and the bias.
fn batch_norm_back<T: Float>(args @ [g, x, mean, spread, weight]: [&Array<T>; 5]) -> [Array<T>; 3] {
    if let Some(grads) = fast::batch_norm_back(args) {
        return grads;
    }
    let (y, count) = ((x - mean) / spread, (x.size(0) * x.size(2)) as f64);
    let (sum_gy, sum_g) = ((g * &y).sum_over([0, 2]), g.sum_over([0, 2]));
    let (mean_gy, mean_g) = (sum_gy.unsqueeze(1) / count, sum_g.unsqueeze(1) / count);
    [(g - mean_g - y * mean_gy) * (weight / spread), sum_gy, sum_g]
}

/// The same in tensor ops, for the argument at `position`.
fn batch_norm_rule<T: Float>(
    g: &Tensor<T>,
    args: &[Tensor<T>],
    eps: f64,
    position: usize,
) -> Tensor<T> {
    let x = &args[0];
    let axes = Vec::from_iter((0..x.ndim()).filter(|&axis| axis != 1));
    let centred = x - x.mean_over(keepdim(&axes));
    let spread = (centred.var_over(keepdim(&axes), 0) + eps).sqrt();
    let y = (&centred - centred.mean_over(keepdim(&axes))) / &spread;
    match position {
        0 => {
            let shared = g.mean_over(keepdim(&axes)) + &y * (g * &y).mean_over(keepdim(&axes));
            (g - shared) * (args[1].reshape(spread.shape()) / spread)
        }
        1 => (g * y).sum_over(&axes),
        _ => g.sum_over(&axes),
    }
}
