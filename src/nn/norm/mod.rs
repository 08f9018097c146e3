//! Normalisation: shift and scale to mean 0 and variance 1, then by a learned weight and bias.
//! The norms differ in which values they take their statistics from.

mod batch_norm;
mod group_norm;
mod layer_norm;
mod rms_norm;
mod rows;

pub use {batch_norm::*, group_norm::*, layer_norm::*, rms_norm::*};

use crate::nn::common::*;

/// Shapes `[channels]` so that it broadcasts along axis 1 of `x`.
#[track_caller]
fn per_channel<T: Float>(op: &str, values: &Tensor<T>, x: &Tensor<T>) -> Tensor<T> {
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
fn checked_eps(eps: f64) -> f64 {
    assert!(eps >= 0.0 && eps.is_finite(), "the eps must be finite and not negative, but is {eps}");
    eps
}
