//! Limiting the size of a step.

use super::checked;
use crate::nn::Parameters;
use crate::{Array, Float};

/// Takes all the gradients as one long vector and, if it is longer than `max_norm`, scales it
/// down to that length. Its direction is kept. Returns the length that it had.
///
/// # Panics
/// If `max_norm` is negative or not finite.
#[track_caller]
pub fn clip_grad_norm<T: Float>(parameters: impl Into<Parameters<T>>, max_norm: f64) -> f64 {
    let tensors = parameters.into().tensors();
    let grads = Vec::from_iter(tensors.iter().filter_map(|tensor| Some((tensor, tensor.grad()?))));
    let norm = grads.iter().fold(0.0, |total, (_, grad)| total + sum_of_squares(grad)).sqrt();
    // The small term is PyTorch's, and spares us a division by zero.
    let scale = checked("largest norm", max_norm) / (norm + 1e-6);
    if scale < 1.0 {
        grads.into_iter().for_each(|(tensor, grad)| tensor.set_grad(grad * scale));
    }
    norm
}

/// An f32 square overflows from about 2·10¹⁹ on, just when clipping is needed most. Then f64 takes over.
fn sum_of_squares<T: Float>(grad: &Array<T>) -> f64 {
    let sum = (grad * grad).sum().item().to_f64();
    if sum.is_infinite() { grad.iter().map(|x| x.to_f64().powi(2)).sum() } else { sum }
}
