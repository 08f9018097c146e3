//! Normalisation: shift and scale to mean 0 and variance 1, then by a learned weight and bias.
//! The norms differ in which values they take their statistics from.

mod batch_norm;
mod group_norm;
mod layer_norm;
mod rms_norm;
mod rows;

pub use {batch_norm::*, group_norm::*, layer_norm::*, rms_norm::*};

use crate::nn::common::*;

/// A fused norm of `[x, weight, bias]`: batch norm if `by_channel`, and otherwise layer norm.
struct Norm {
    eps: f64,
    by_channel: bool,
}

impl<T: Float> Definition<T> for Norm {
    fn compose(&self, args: &[Tensor<T>]) -> Tensor<T> {
        // With its channels last, batch norm takes its statistics along all the other axes.
        let x = if self.by_channel { args[0].transpose(1, -1) } else { args[0].clone() };
        let last = x.ndim() - 1;
        let axes = if self.by_channel { Vec::from_iter(0..last) } else { vec![last] };
        // The mean is rounded, so take off what is left of it too.
        let rough = &x - x.mean_over(keepdim(&axes));
        let centred = &rough - rough.mean_over(keepdim(&axes));
        let spread = ((&centred * &centred).mean_over(keepdim(&axes)) + self.eps).sqrt();
        let out = centred / spread * &args[1] + &args[2];
        if self.by_channel { out.transpose(1, -1) } else { out }
    }
}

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
